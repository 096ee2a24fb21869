package optimize

import (
	"slices"

	"github.com/tenon/tenon/internal/logical"
)

// inlineShared puts a subplan that is read only once in the place of its reader, where the other rules can reach it. What every
// round of a recursion reads alike is read many times.
func inlineShared(plan logical.Node) logical.Node {
	reads := map[*logical.Subplan]int{}
	var count func(node logical.Node, within *logical.Recursive)
	count = func(node logical.Node, within *logical.Recursive) {
		switch n := node.(type) {
		case *logical.Shared:
			if reads[n.Plan]++; reads[n.Plan] == 1 {
				count(n.Plan.Root, onlyIf(within != nil && within.Feeds(n), within))
			}
			if within != nil && !within.Feeds(n) {
				reads[n.Plan]++
			}
		case *logical.Recursive:
			count(n.Base, within)
			count(n.Step, n)
		default:
			for _, input := range node.Inputs() {
				count(*input, within)
			}
		}
	}
	count(plan, nil)
	inline := func(node logical.Node) logical.Node {
		n, ok := node.(*logical.Shared)
		if !ok || reads[n.Plan] > 1 {
			return node
		}
		p := &logical.Project{Unary: logical.Over(n.Plan.Root), Output: n.Output, Implicit: true}
		columns := p.Input.Columns()
		positionOf := columns.Positions()
		for _, id := range n.From {
			p.Values = append(p.Values, columns[positionOf(id)].Reference())
		}
		return p
	}
	for _, s := range slices.Backward(logical.Subplans(plan)) {
		s.Root = logical.Rewrite(s.Root, inline)
	}
	return logical.Rewrite(plan, inline)
}
