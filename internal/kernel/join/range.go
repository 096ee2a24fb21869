package join

import (
	"iter"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/simd"
)

// Ranges finds the build rows whose first point is at most a probe's, optionally also at least another of the probe's,
// and optionally whose second point is at least yet another. It is safe for concurrent use.
//
// The first conditions are a window of the ordered rows. Within it, the second is met by walking down, and skipping
// aligned blocks whose greatest second point is too small: the time goes with the matches, not with the window.
type Ranges struct {
	*Ordered
	banded  bool
	seconds []second // nil if there is no second point
}

type second struct {
	point column.Point
	block column.Point // the greatest in the block that ends here, whose size is the lowest set bit of place+1
	sofar column.Point // the greatest in the group up to here
}

// NewRanges takes over ordered. seconds, if not nil, has an entry for each row.
func NewRanges(ordered *Ordered, banded bool, seconds []column.Point) (_ *Ranges, err error) {
	r := &Ranges{Ordered: ordered, banded: banded}
	if seconds == nil {
		return r, nil
	}
	if r.seconds, err = memory.Zeros[second](r.pool, len(r.rows)+1); err != nil {
		return nil, err
	}
	for leader := range len(r.rows) {
		for place := r.starts[leader]; place < r.starts[leader+1]; place++ {
			point := seconds[r.rows[place]]
			s := second{point, point, point}
			if place > r.starts[leader] {
				s.sofar = s.sofar.Max(r.seconds[place-1].sofar)
			}
			for size := uint32(1); (place+1)&size == 0; size *= 2 {
				s.block = s.block.Max(r.seconds[place-size].block)
			}
			r.seconds[place] = s
		}
	}
	return r, nil
}

// Release frees the index.
func (r *Ranges) Release() {
	r.Ordered.Release()
	memory.Free(r.pool, r.seconds)
}

// Matcher returns a matcher whose probes have the points in the order in which Ranges lists them.
func (r *Ranges) Matcher() Matcher { return &rangeMatcher{Ranges: r} }

type rangeMatcher struct {
	*Ranges
	searcher
	windows      []window
	ends, begins []uint32
	found        []uint32
	buffer       Buffer
}

func (m *rangeMatcher) Candidates(leaders []uint32, points []*column.Vector, limit int) iter.Seq[*Pairs] {
	return func(yield func(*Pairs) bool) {
		m.windows = m.groups(m.windows, leaders, points)
		m.ends = m.search(m.Ordered, m.ends, m.windows, column.Values[column.Point](points[0]), false)
		if m.banded {
			m.begins = m.search(m.Ordered, m.begins, m.windows, column.Values[column.Point](points[1]), true)
		}
		least := column.Values[column.Point](points[len(points)-1])
		if m.seconds != nil {
			m.addresses = m.addresses[:0]
			for _, end := range m.ends { // a walk down usually meets two or three places
				last := simd.Address(&m.seconds[end]) - 1
				m.addresses = append(m.addresses, last, last-simd.CacheLine, last-2*simd.CacheLine, simd.Address(&m.rows[:cap(m.rows)][max(end, 1)-1]))
			}
			simd.Prefetch(m.addresses)
		}
		m.buffer.Start(limit, yield)
		for row, end := range m.ends {
			begin := m.windows[row].from
			if m.banded {
				begin = m.begins[row]
			}
			m.collect(begin, end, least[row])
			if !m.buffer.Add(uint32(row), m.found...) {
				return
			}
		}
		m.buffer.Flush()
	}
}

// collect sets found to the matching rows at the places from up to to, in row order.
func (m *rangeMatcher) collect(from, to uint32, least column.Point) {
	if m.found = m.found[:0]; m.seconds == nil && from < to {
		m.found = append(m.found, m.rows[from:to]...)
	}
	for m.seconds != nil && to > from && !m.seconds[to-1].sofar.Less(least) {
		s := &m.seconds[to-1]
		if s.block.Less(least) {
			to &= to - 1
			continue
		}
		if to--; !s.point.Less(least) {
			m.found = append(m.found, m.rows[to])
		}
	}
	if len(m.found) > 1 {
		slices.Sort(m.found)
	}
}
