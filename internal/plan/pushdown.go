package plan

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// Bounds travel down with a request, so that a scan can pass over what would only be dropped. They are never needed.

// boundsOf returns the ranges that conditions such as "day >= '2024-01-01'" put on typed columns.
func boundsOf(schema column.Schema, conditions []*expr.Expr) (bounds []format.Bound) {
	for _, e := range conditions {
		c, ok := e.Comparison()
		if !ok {
			continue
		}
		position, outcomes, text, ok := c.WithConstant()
		if !ok || schema[position].Type.Kind == column.Text {
			continue
		}
		var b column.Builder
		b.Start(column.Of(column.Text), 1)
		b.SetBytes(0, text)
		value, err := (&column.Caster{To: schema[position].Type}).Cast(b.Finish())
		if err != nil { // such as 2.5 beside integers
			continue
		}
		bound, limit := format.Bound{Column: position}, key.Order{}.Append(nil, value, 0)
		if outcomes&expr.Less == 0 {
			bound.Low = limit
		}
		if outcomes&expr.Greater == 0 {
			bound.High = limit
		}
		bounds = append(bounds, bound)
	}
	return bounds
}

// moveBounds returns the bounds that an input can take, given where each column is in it, or exec.Absent.
func moveBounds(bounds []format.Bound, source func(int) int) (moved []format.Bound) {
	for _, b := range bounds {
		if b.Column = source(b.Column); b.Column != exec.Absent {
			moved = append(moved, b)
		}
	}
	return moved
}

// takesBounds reports whether the join may leave rows uncounted.
func (n *joinNode) takesBounds() bool { return !n.mustFinish() && !n.spec.Sorted }

// dropsUnmatched reports whether a side's rows that match nothing are of no use.
func (n *joinNode) dropsUnmatched(side int) bool {
	keeping := [2][]spec.JoinKind{{spec.Full, spec.Left, spec.Anti}, {spec.Full, spec.Right}}
	return n.takesBounds() && !slices.Contains(keeping[side], n.kind)
}

// sideBounds returns the bounds on the result that hold for a side. If a row is passed over, its partners may come out
// with nulls in its columns, which the bound's owner drops too.
func (n *joinNode) sideBounds(side int, bounds []format.Bound) []format.Bound {
	if !n.takesBounds() || n.asOf != nil && side == right { // another row would be the closest
		return nil
	}
	return moveBounds(bounds, func(c int) int {
		if n.from[c][1-side] != exec.Absent {
			return exec.Absent
		}
		return n.from[c][side]
	})
}

// keyRange returns a sink that finds the range of the build side's first key, if the probe's rows outside it are not
// wanted, and may be enough to pay for the finding.
func (r *joinRun) keyRange() *join.Extremes {
	probe, build := &r.sides[1-r.build], &r.sides[r.build]
	if j := r.spec; r.rest != nil || !r.dropsUnmatched(1-r.build) || len(j.Keys) == 0 || j.Keys[0].Type != "" || j.LoosensText() || j.NullsEqual ||
		traitsOf(build.Node).rows*10 > traitsOf(probe.Node).rows {
		return nil
	}
	if t := build.Schema()[build.keys[0]].Type; t.Kind == column.Text || !t.Equal(probe.Schema()[probe.keys[0]].Type) {
		return nil
	}
	return &join.Extremes{Position: r.readings[r.build].side.Keys[0]}
}

// skipAhead lets each side of a merge join pass over the rows before the other side's first key, and after its last.
func (r *joinRun) skipAhead() {
	for side := range r.sides {
		s, other := &r.sides[side], &r.sides[1-side]
		span := traitsOf(other.Node).span
		if span.Column = s.keys[0]; r.dropsUnmatched(side) && s.Schema()[s.keys[0]].Type.Equal(other.Schema()[other.keys[0]].Type) {
			r.bounds[side] = append(r.bounds[side], span)
		}
	}
}
