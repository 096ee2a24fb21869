package join

import (
	"slices"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/bloom"
	"github.com/tenon/tenon/internal/spec"
)

// Filters travel down with a request, so that a scan can pass over what would only be dropped. They are never needed.

// mayPassOver reports whether the join may leave rows uncounted.
func (n *Join) mayPassOver() bool { return !n.Exact && !n.Options.Sorted }

// dropsUnmatched reports whether a side's rows that match nothing are of no use.
func (n *Join) dropsUnmatched(side int) bool { return n.mayPassOver() && !n.Kind.Keeps(side == left) }

// passing returns the filters on the result that hold for a side.
func (r *run) passing(side int, filters format.Filters) format.Filters {
	// Without a row, its partners might come out with nulls, or with the next closest row.
	if !r.mayPassOver() || r.Kind.Keeps(side == right) || r.AsOf != nil && side == right {
		return nil
	}
	if r.OnCluster || r.canFail() {
		filters = filters.Bounds()
	}
	// Where a condition could go below a join, the plan has put it there.
	filters = slices.DeleteFunc(filters.Costly(), func(f format.Filter) bool { return f.Test != nil && f.Test.Condition })
	return filters.Watched(r.cutShort).Moved(func(c int) int {
		if r.From[c][1-side] != exec.Absent {
			return exec.Absent
		}
		return r.From[c][side]
	})
}

func (r *run) cutShort(int64) (counted bool) {
	r.total.cut.Store(true)
	return false
}

// canFail reports whether a row or a pair can be an error, or can change how others are read.
func (n *Join) canFail() bool {
	for side, s := range n.Sides {
		schema := n.reading(side, nil, false).node.Schema()
		for i, rule := range s.Rules {
			if rule.CanFail(schema[s.Keys[i]].Type) || rule.IsMixed() {
				return true
			}
		}
	}
	return n.CheckBuild != nil || slices.ContainsFunc(n.Residual, (*expr.Expr).CanFail)
}

// bound tells a side that its first key is wanted only within a range.
func (r *run) bound(side int, b format.Bound) {
	b.Column = r.Sides[side].Keys[0]
	r.filters[side] = append(format.Filters{b.Filter()}.Watched(r.cutShort), r.filters[side]...)
}

// sendKeys gives the probe side a Bloom filter of the build side's keys, if that may pay. The rows that it drops just below the join
// are counted as unmatched.
func (r *run) sendKeys(built *BuildSide) (release func()) {
	const (
		leastBatches = 16       // of the probe side
		cachedRows   = 64 << 10 // of the build side, up to which a probe costs about as much as a test
	)
	probe := 1 - r.Build
	s, own := &r.Sides[probe], format.Filter{Dropped: func(rows int64, counted bool) { r.countDropped(probe, rows, counted) }}
	if !r.Env.SendsTests() || r.OnCluster || r.rest != nil || !r.dropsUnmatched(probe) ||
		s.Rows < float64(max(4*built.Len(), leastBatches*r.Env.Settings.BatchRows)) || r.canFail() {
		return func() {}
	}
	var parts []bloom.Part
	for i, position := range s.Keys {
		if hidden := position - len(s.Schema()); hidden >= 0 {
			var isColumn bool
			if position, isColumn = s.Hidden[hidden].Column(); !isColumn {
				continue
			}
		}
		own.Columns, parts = append(own.Columns, s.Keys[i]), append(parts, bloom.Part{Index: i, Type: s.Schema()[position].Type})
	}
	if parts == nil {
		return func() {}
	}
	keys, err := bloom.New(r.Env.Pool, built.keys.Runs(), built.Len(), s.Rules, parts)
	if err != nil { // there is no memory to spare
		return func() {}
	}
	own.Test = &format.Test{Start: func() format.Select { return keys.Tester().Select }, Costly: built.Len() > cachedRows}
	r.filters[probe] = append(format.Filters{own}, r.filters[probe]...)
	return keys.Release
}

func (r *run) countDropped(side int, rows int64, counted bool) {
	var report spec.JoinReport
	if dropped := [2]*spec.SideReport{&report.Left, &report.Right}[side]; counted {
		dropped.Rows, dropped.Unmatched = rows, rows
		r.total.add(report)
	} else {
		r.total.cut.Store(true)
	}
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
		if r.Merge.Keys[0] == 0 && r.dropsUnmatched(side) && s.Schema()[s.Keys[0]].Type.Equal(other.Schema()[other.Keys[0]].Type) {
			r.bound(side, other.Span)
		}
	}
}
