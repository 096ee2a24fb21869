package optimize

import (
	"slices"

	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// relaxOrder finds the nodes whose order nothing above can tell. A sort among them is dropped, and a join or a group is marked,
// so that it need not restore its order and may be turned round.
func (o *Optimizer) relaxOrder(plan logical.Node) logical.Node {
	r := relaxer{}
	plan = r.relax(plan, o.Goal == Rows || o.Goal == UnorderedRows && !endsInJoinOrGroup(plan))
	for _, s := range logical.Subplans(plan) {
		s.Root = r.relax(s.Root, r[s])
	}
	return plan
}

// relaxer has the subplans whose order some reader requires.
type relaxer map[*logical.Subplan]bool

// endsInJoinOrGroup reports whether only filters and projections follow one. Only its order may be given up: that of an earlier
// verb could decide which rows come out, as it does before a head. --unordered is not offered for a cross, a lookup or a dedup.
func endsInJoinOrGroup(node logical.Node) bool {
	switch n := node.(type) {
	case *logical.Filter, *logical.Project:
		return endsInJoinOrGroup(*n.Inputs()[0])
	case *logical.Join:
		return !n.Lookup && n.Summary.Kind != spec.CrossKind
	case *logical.Aggregate:
		return !n.PicksRows
	default:
		return false
	}
}

// relax is told whether the order of node's rows is required.
func (r relaxer) relax(node logical.Node, required bool) logical.Node {
	ofInputs := true
	switch n := node.(type) {
	case *logical.Filter, *logical.Project, *logical.Unnest, *logical.Unpivot, *logical.Changes:
		ofInputs = required
	case *logical.Union:
		ofInputs = required || n.MergeBy != nil
	case *logical.Sort:
		if !required && n.Top == 0 {
			return r.relax(n.Input, false)
		}
		ofInputs = !leavesNoTies(n)
	case *logical.Aggregate:
		n.Unordered = !required
		ofInputs = required && len(n.Keys) > 0 || n.FollowsOrder() || n.SortedBy != nil
	case *logical.Join:
		n.Unordered = !required
		for side := range n.Sides {
			// Of right's rows that tie, an as-of join takes the last, and a similar one the first.
			matters := n.Unmatched(side) != nil || (n.AsOf != nil || n.Options.Similar != nil) && side == right || n.Options.Sorted || n.Options.Algorithm == spec.MergeJoin
			n.Sides[side] = r.relax(n.Sides[side], matters || required && (side == left || !n.Kind.LeftOnly() && !n.Single))
		}
		return node
	case *logical.Shared:
		r[n.Plan] = r[n.Plan] || required
	case *logical.Scan, *logical.Working, *logical.Recursive, *logical.Number, *logical.Limit, *logical.Sample, *logical.Window, *logical.Program, *logical.Describe, *logical.Pivot, *logical.Transpose, *logical.Profile, *logical.Cluster:
	}
	for _, input := range node.Inputs() {
		*input = r.relax(*input, ofInputs)
	}
	return node
}

// leavesNoTies reports whether a sort is by all the keys of groups. Untyped text may tie though it differs, as 1,000 does with 1000.
func leavesNoTies(sort *logical.Sort) bool {
	keys := logical.Set{}
	for _, k := range sort.Keys {
		keys[k.ID] = !k.Type.Untyped() && !k.Type.Kind.IsNested()
	}
	below := belowProjections(sort.Input)
	if filter, ok := below.(*logical.Filter); ok {
		below = filter.Input
	}
	groups, ok := below.(*logical.Aggregate)
	return ok && !slices.ContainsFunc(groups.Keys, func(c logical.Column) bool { return !keys[c.ID] })
}
