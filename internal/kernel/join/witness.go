package join

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/memory"
)

// Witnesses finds which rows of each side have a match, and tries few pairs to do so. A probe row is tried until it has one,
// and after that only against the build rows that are still open: that have none yet. It is safe for concurrent use.
type Witnesses struct {
	pool    *memory.Pool
	matched column.Bitmap // by build row
}

// NewWitnesses returns witnesses for a search of some ranges, which are of the rows of index.
func NewWitnesses(index *Index, ranges []*Ranges) (_ *Witnesses, err error) {
	w := &Witnesses{pool: index.keys.pool}
	for _, r := range ranges {
		if r.open.tree, err = memory.Zeros[uint32](w.pool, 2<<bits.Len(uint(max(len(r.rows), 1)-1))); err != nil {
			return nil, err
		}
	}
	w.matched, err = memory.Zeros[uint64](w.pool, column.BitmapWords(index.Len()))
	return w, err
}

// Release frees the witnesses.
func (w *Witnesses) Release() { memory.Free(w.pool, w.matched) }

func (w *Witnesses) has(row uint32) bool {
	return atomic.LoadUint64(&w.matched[row/64])>>(row%64)&1 != 0
}

// Find passes pairs of the batch that u has sought, in any order, to try. That must leave those that match, or report false to stop.
// Find sets each of leaders to None where the row has no match, and returns how many have one.
func (w *Witnesses) Find(u *Union, leaders []uint32, limit int, try func(*Pairs) bool) (matched int) {
	for row := range leaders {
		leaders[row] = None
	}
	u.buffer.Start(limit, func(pairs *Pairs) bool {
		if !try(pairs) {
			return false
		}
		for i, row := range pairs.Build {
			if !w.has(row) {
				atomic.OrUint64(&w.matched[row/64], 1<<(row%64))
			}
			matched += int(1 - isFound(leaders[pairs.Probe[i]]))
			leaders[pairs.Probe[i]] = row
		}
		return true
	})
	for most, more := 4, true; more; most *= 2 {
		more = false
		for _, c := range u.Cursors {
			for row := range leaders {
				if leaders[row] != None {
					continue
				}
				if u.found = c.take(u.found[:0], row, most); !u.buffer.Add(uint32(row), u.found...) {
					return matched
				}
				more = more || len(u.found) == most
			}
		}
		if !u.buffer.Flush() {
			return matched
		}
	}
	for _, c := range u.Cursors {
		for row, rest := range c.windows {
			if rest.from >= rest.to {
				continue
			}
			c.open.once.Do(c.plant)
			walk := walk{Cursor: c, witnesses: w, buffer: &u.buffer, row: uint32(row), window: rest}
			height := bits.Len32(rest.from ^ (rest.to - 1))
			if !walk.down((len(c.open.tree)/2+int(rest.from))>>height, height) {
				return matched
			}
		}
	}
	u.buffer.Flush()
	return matched
}

// openRows is a tournament tree over the places of some Ranges. A node is 0 if no row below it is open, and otherwise one more than
// the place of the one with the greatest second coordinate. It may lag, and so name a row that has closed since, but never hides one.
type openRows struct {
	once sync.Once
	tree []uint32
}

func (r *Ranges) plant() {
	leaves := len(r.open.tree) / 2
	for place := range r.starts[len(r.rows)] {
		r.open.tree[leaves+int(place)] = place + 1
	}
	for node := leaves - 1; node > 0; node-- {
		r.open.tree[node] = r.winner(node)
	}
}

func (r *Ranges) winner(node int) uint32 {
	a, b := atomic.LoadUint32(&r.open.tree[2*node]), atomic.LoadUint32(&r.open.tree[2*node+1])
	if a == 0 || b != 0 && r.seconds != nil && r.seconds[a-1].coordinate.Less(r.seconds[b-1].coordinate) {
		return b
	}
	return a
}

// walk pairs a probe row with the open rows in its window, and prunes those that it finds closed.
type walk struct {
	*Cursor
	window
	witnesses *Witnesses
	buffer    *Buffer
	row       uint32
}

// down reports false once the buffer has.
func (w *walk) down(node, height int) bool {
	tree := w.open.tree
	first, best := node<<height-len(tree)/2, atomic.LoadUint32(&tree[node])
	if best == 0 || first >= int(w.to) || first+1<<height <= int(w.from) || w.seconds != nil && w.seconds[best-1].coordinate.Less(w.least[w.row]) {
		return true
	}
	var now uint32
	if height > 0 {
		if !w.down(2*node, height-1) || !w.down(2*node+1, height-1) {
			return false
		}
		now = w.winner(node)
	} else if build := w.rows[first]; !w.witnesses.has(build) {
		return w.buffer.Add(w.row, build)
	}
	if now != best {
		atomic.StoreUint32(&tree[node], now)
	}
	return true
}
