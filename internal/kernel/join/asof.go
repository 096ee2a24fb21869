package join

import (
	"iter"
	"math"
	"sort"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/simd"
)

// AsOf says which one build row a probe takes: the closest in the allowed directions. An equal coordinate counts in both.
// Of rows with one coordinate, the last is taken; of two as close, the one behind.
type AsOf struct {
	Backward, Forward bool
	Tolerance         *column.Coordinate // the greatest distance, if there is one
	Floats            bool               // the coordinates are ordered floats
}

// AsOfMatcher returns a matcher whose probes have one coordinate.
func (o *Ordered) AsOfMatcher(rule AsOf) Matcher { return &asOfMatcher{Ordered: o, AsOf: rule} }

type asOfMatcher struct {
	*Ordered
	AsOf
	searcher
	windows []window
	above   []uint32
	buffer  Buffer
}

func (m *asOfMatcher) Candidates(leaders []uint32, coordinates []*column.Vector, limit int) iter.Seq[*Pairs] {
	return func(yield func(*Pairs) bool) {
		targets := column.Values[column.Coordinate](coordinates[0])
		m.windows = m.groups(m.windows, leaders, coordinates)
		m.above = m.search(m.Ordered, m.above, m.windows, targets, false)
		m.ahead.Addresses = column.Resize(m.ahead.Addresses, len(m.above))
		for row, above := range m.above {
			m.ahead.Addresses[row] = simd.Address(&m.rows[:cap(m.rows)][max(above, 1)-1])
		}
		simd.Prefetch(m.ahead.Addresses)
		m.buffer.Start(limit, yield)
		for row, group := range m.windows {
			if place, ok := m.closest(group, m.above[row], targets[row]); ok && !m.buffer.Add(uint32(row), m.rows[place]) {
				return
			}
		}
		m.buffer.Flush()
	}
}

func (m *asOfMatcher) closest(group window, above uint32, target column.Coordinate) (place uint32, ok bool) {
	var distance column.Coordinate
	if above > group.from && (m.Backward || m.coordinates[above-1] == target) {
		place, distance, ok = above-1, m.distance(m.coordinates[above-1], target), true
	}
	if m.Forward && above < group.to {
		if ahead := m.distance(target, m.coordinates[above]); !ok || ahead.Less(distance) {
			place, distance, ok = m.lastEqual(above, group.to), ahead, true
		}
	}
	return place, ok && (m.Tolerance == nil || !m.Tolerance.Less(distance))
}

func (m *asOfMatcher) lastEqual(place, end uint32) uint32 {
	if place+1 == end || m.coordinates[place+1] != m.coordinates[place] {
		return place
	}
	return place - 1 + uint32(sort.Search(int(end-place), func(i int) bool { return m.coordinates[int(place)+i] != m.coordinates[place] }))
}

// Replaces reports whether a later build row's coordinate is taken over an earlier one's. Both are in an allowed direction.
func (m AsOf) Replaces(target, earlier, later column.Coordinate) bool {
	gap := func(p column.Coordinate) column.Coordinate {
		if p.Less(target) {
			return m.distance(p, target)
		}
		return m.distance(target, p)
	}
	if target.Less(earlier) == target.Less(later) { // on one side, where a float's distance may not tell them apart
		return later == earlier || later.Less(earlier) == target.Less(later)
	}
	return gap(later).Less(gap(earlier)) || gap(later) == gap(earlier) && !target.Less(later)
}

func (m AsOf) distance(low, high column.Coordinate) column.Coordinate {
	if low == high {
		return column.Coordinate{}
	}
	if m.Floats {
		return column.Coordinate{Whole: column.OrderedFloat(column.FloatOf(high.Whole) - column.FloatOf(low.Whole))}
	}
	d := column.Coordinate{Whole: high.Whole - low.Whole, Fraction: high.Fraction - low.Fraction}
	if high.Fraction < low.Fraction {
		d = column.Coordinate{Whole: d.Whole - 1, Fraction: d.Fraction + column.CoordinateScale}
	}
	if d.Whole < 0 { // it overflowed
		d.Whole = math.MaxInt64
	}
	return d
}
