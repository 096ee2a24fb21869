package plan

import (
	"math"
	"slices"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/spec"
)

// Of the orders in which three inputs can be joined, one other gives the rows in the promised order: a with (b with c),
// in place of (a with b) with c. It streams a past one held side in place of two.

// plain reports whether the join is an inner one on keys alone, which compare as they are, and owes no account.
func (n *joinNode) plain() bool {
	j := n.spec
	return n.report.Kind == spec.Inner && j.Where.Text == "" && j.AsOf == nil && j.Indicator == "" && j.Algorithm == "" && !j.Sorted &&
		!j.LoosensText() && !j.NullsEqual && !j.EmptyIsValue && !n.mustFinish() && n.cluster == nil &&
		!slices.ContainsFunc(j.Keys, func(k spec.Key) bool { return k.Type != "" })
}

// keyInRight returns the column of the join's right side whose values a column of its result has, or exec.Absent.
func (n *joinNode) keyInRight(c int) int {
	l, r := &n.sides[left], &n.sides[right]
	if i := slices.Index(l.keys, n.from[c][left]); i >= 0 && l.Schema()[l.keys[i]].Type.Equal(r.Schema()[r.keys[i]].Type) {
		return r.keys[i]
	}
	return n.from[c][right]
}

func (n *joinNode) cost() float64 { return n.bids[n.chosen].cost(1, 1) }

// regroup returns second, whose inputs are the latest two steps, or a cheaper join with the same rows.
func (p *Plan) regroup(second *joinNode) (*joinNode, error) {
	firstStep, c := p.steps[len(p.steps)-2], p.steps[len(p.steps)-1]
	first, ok := firstStep.Node.(*joinNode)
	if !ok || !first.plain() || !second.plain() {
		return second, nil
	}
	a, b := firstStep.inputs[left], firstStep.inputs[right]
	inner := &joinNode{env: p.env, spec: second.spec, kind: spec.Inner, report: second.report, sides: second.sides}
	inner.sides[left].Node, inner.sides[left].keys, inner.schema = b, nil, slices.Concat(b.Schema(), c.Schema())
	for _, key := range second.sides[left].keys {
		inner.sides[left].keys = append(inner.sides[left].keys, first.keyInRight(key))
	}
	if slices.Contains(inner.sides[left].keys, exec.Absent) {
		return second, nil
	}
	inner.from = sideBySide(len(b.Schema()), len(c.Schema()))
	if err := inner.choose(nil, math.Inf(1)); err != nil {
		return nil, err
	}
	outer := &joinNode{env: p.env, spec: first.spec, kind: spec.Inner, report: first.report, sides: first.sides, schema: second.schema}
	innerStep := &step{Node: inner, env: p.env, inputs: []*step{b, c}, traits: traitsOf(inner)}
	outer.sides[right].Node = innerStep
	for _, from := range second.from {
		if from[left] == exec.Absent {
			outer.from = append(outer.from, [2]int{exec.Absent, len(b.Schema()) + from[right]})
		} else {
			outer.from = append(outer.from, first.from[from[left]])
		}
	}
	// The summaries then count other joins than were asked for, so the gain must be a large one.
	const worthwhile = 0.7
	const leastCost = 1e8
	asked := first.cost() + second.cost()
	if err := outer.choose(nil, p.wantedRows); err != nil ||
		!p.env.Settings.PreferReorder && (asked < leastCost || inner.cost()+outer.cost() > worthwhile*asked) {
		return second, err
	}
	p.notes.Addf("%s was joined to %s first, which gives the same rows for less work", b.Name(), c.Name())
	p.steps = append(p.steps[:len(p.steps)-2], a, innerStep)
	p.joins[slices.Index(p.joins, first)] = inner
	return outer, nil
}

// sideBySide returns the sources of all left's columns and then all right's.
func sideBySide(leftColumns, rightColumns int) (from [][2]int) {
	for position := range leftColumns {
		from = append(from, [2]int{position, exec.Absent})
	}
	for position := range rightColumns {
		from = append(from, [2]int{exec.Absent, position})
	}
	return from
}
