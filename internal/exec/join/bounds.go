package join

import (
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
)

// Bounds travel down with a request, so that a scan can pass over what would only be dropped. They are never needed.

// takesBounds reports whether the join may leave rows uncounted.
func (n *Join) takesBounds() bool { return !n.Exact && !n.Options.Sorted }

// dropsUnmatched reports whether a side's rows that match nothing are of no use.
func (n *Join) dropsUnmatched(side int) bool { return n.takesBounds() && !n.Kind.Keeps(side == left) }

// sideBounds returns the bounds on the result that hold for a side. If a row is passed over, its partners may come out
// with nulls in its columns, which the bound's owner drops too.
func (n *Join) sideBounds(side int, bounds []format.Bound) []format.Bound {
	if !n.takesBounds() || n.AsOf != nil && side == right { // another row would be the closest
		return nil
	}
	return exec.MoveBounds(bounds, func(c int) int {
		if n.From[c][1-side] != exec.Absent {
			return exec.Absent
		}
		return n.From[c][side]
	})
}

// keyRange returns a sink that finds the range of the build side's first key, if the probe's rows outside it are not
// wanted, and may be enough to pay for the finding.
func (r *run) keyRange() *Extremes {
	if r.rest != nil || !r.RangesKey || !r.dropsUnmatched(1-r.Build) || r.Sides[r.Build].Rows*10 > r.Sides[1-r.Build].Rows {
		return nil
	}
	return &Extremes{Position: r.readings[r.Build].side.Keys[0]}
}

// skipAhead lets each side of a merge join pass over the rows before the other side's first key, and after its last.
func (r *run) skipAhead() {
	for side := range r.Sides {
		s, other := &r.Sides[side], &r.Sides[1-side]
		span := other.Span
		if span.Column = s.Keys[0]; r.dropsUnmatched(side) && s.Schema()[s.Keys[0]].Type.Equal(other.Schema()[other.Keys[0]].Type) {
			r.bounds[side] = append(r.bounds[side], span)
		}
	}
}
