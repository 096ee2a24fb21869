package join

import (
	"iter"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/simd"
)

// Ranges finds the build rows of a group: all of them, or those whose first coordinate is at most a probe's, optionally also at least
// another of the probe's, and optionally whose second coordinate is at least yet another. It is safe for concurrent use.
//
// The first conditions are a window of the ordered rows. Within it, the second is met by walking down, and skipping
// aligned blocks whose greatest second coordinate is too small: the time goes with the matches, not with the window.
type Ranges struct {
	*Ordered
	seconds []second // nil if there is no second coordinate
	open    openRows
}

type second struct {
	coordinate column.Coordinate
	block      column.Coordinate // the greatest in the block that ends here, whose size is the lowest set bit of place+1
	sofar      column.Coordinate // the greatest in the group up to here
}

// NewRanges takes over ordered. seconds, if not nil, has an entry for each row.
func NewRanges(ordered *Ordered, seconds []column.Coordinate) (_ *Ranges, err error) {
	r := &Ranges{Ordered: ordered}
	if seconds == nil {
		return r, nil
	}
	if r.seconds, err = memory.Zeros[second](r.pool, len(r.rows)+1); err != nil {
		return nil, err
	}
	for leader := range len(r.rows) {
		for place := r.starts[leader]; place < r.starts[leader+1]; place++ {
			coordinate := seconds[r.rows[place]]
			s := second{coordinate, coordinate, coordinate}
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
	memory.Free(r.pool, r.open.tree)
}

// Cursor is the window of each row of a probe batch in some Ranges. It serves one goroutine.
type Cursor struct {
	*Ranges
	searcher
	windows   []window
	places    []uint32
	addresses []uintptr
	least     []column.Coordinate // by row, if there is a second coordinate
}

// Cursor returns a new cursor.
func (r *Ranges) Cursor() *Cursor { return &Cursor{Ranges: r} }

// Seek begins a batch, whose coordinates are in the order in which Ranges lists them.
func (c *Cursor) Seek(leaders []uint32, coordinates []*column.Vector) {
	c.windows = c.groups(c.windows, leaders, coordinates)
	if c.seconds != nil {
		c.least, coordinates = column.Values[column.Coordinate](coordinates[len(coordinates)-1]), coordinates[:len(coordinates)-1]
	}
	var found [2][]uint32
	c.places = column.Resize(c.places, len(coordinates)*len(leaders))
	for i, v := range coordinates {
		found[i] = c.search(c.Ordered, c.places[i*len(leaders):][:len(leaders)], c.windows, column.Values[column.Coordinate](v), i == 1)
	}
	for row, end := range found[0] {
		c.windows[row].to = end
	}
	for row, begin := range found[1] {
		c.windows[row].from = begin
	}
}

// Pairs returns how many rows the windows have in all.
func (c *Cursor) Pairs() (n int) {
	for _, w := range c.windows {
		n += int(max(w.to, w.from) - w.from)
	}
	return n
}

// prefetch loads the ends of some windows, where a walk down usually meets two or three places.
func (c *Cursor) prefetch(windows []window) {
	c.addresses = c.addresses[:0]
	for _, w := range windows {
		if c.addresses = append(c.addresses, simd.Address(&c.rows[:cap(c.rows)][max(w.to, 1)-1])); c.seconds != nil {
			last := simd.Address(&c.seconds[w.to]) - 1
			c.addresses = append(c.addresses, last, last-simd.CacheLine, last-2*simd.CacheLine)
		}
	}
	simd.Prefetch(c.addresses)
}

// take appends up to most of a probe row's candidates to found, from the end of its window, which then has only the rest.
func (c *Cursor) take(found []uint32, row, most int) []uint32 {
	const ahead = 8
	if row%ahead == 0 && len(c.rows) > cachedRows {
		c.prefetch(c.windows[min(row+ahead, len(c.windows)):min(row+2*ahead, len(c.windows))])
	}
	w := &c.windows[row]
	if w.from >= w.to {
		return found
	}
	if c.seconds == nil {
		to := w.to
		w.to -= uint32(min(int(to-w.from), most))
		return append(found, c.rows[w.to:to]...)
	}
	to, least := w.to, c.least[row]
	for to > w.from && most > 0 {
		switch s := &c.seconds[to-1]; {
		case s.sofar.Less(least):
			to = w.from
		case s.block.Less(least):
			to &= to - 1
		default:
			if to--; !s.coordinate.Less(least) {
				found, most = append(found, c.rows[to]), most-1
			}
		}
	}
	w.to = to
	return found
}

// Union is the Matcher of the rows that any of some cursors finds. They must have sought the batch.
type Union struct {
	Cursors []*Cursor
	found   []uint32
	buffer  Buffer
}

// Candidates implements Matcher.
func (u *Union) Candidates(leaders []uint32, _ []*column.Vector, limit int) iter.Seq[*Pairs] {
	return func(yield func(*Pairs) bool) {
		u.buffer.Start(limit, yield)
		for row := range leaders {
			u.found = u.found[:0]
			for _, c := range u.Cursors {
				u.found = c.take(u.found, row, MaxBuildRows)
			}
			if len(u.found) > 1 {
				slices.Sort(u.found)
				u.found = slices.Compact(u.found)
			}
			if !u.buffer.Add(uint32(row), u.found...) {
				return
			}
		}
		u.buffer.Flush()
	}
}
