package join

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/radix"
	"github.com/tenon/tenon/internal/memory"
)

// Ordered is an index whose groups are each sorted by a point, and then by row. It serves range and as-of joins.
// It is safe for concurrent use.
type Ordered struct {
	pool   *memory.Pool
	starts []uint32 // by leader, as in Index
	rows   []uint32
	points []column.Point
}

// NewOrdered sorts the groups of index. points has an entry for each row; a row whose bit in usable is clear is left out.
func NewOrdered(ctx context.Context, index *Index, points []column.Point, usable column.Bitmap, threads int) (_ *Ordered, err error) {
	o, n := &Ordered{pool: index.keys.pool}, index.Len()
	entries, err := memory.Zeros[radix.Entry](o.pool, 2*n)
	if err != nil {
		return nil, err
	}
	defer memory.Free(o.pool, entries)
	if o.starts, err = memory.Zeros[uint32](o.pool, n+1); err != nil {
		return nil, err
	}
	if o.rows, err = memory.Zeros[uint32](o.pool, n); err != nil {
		return nil, err
	}
	if o.points, err = memory.Zeros[column.Point](o.pool, n+1); err != nil { // a search may look one past the end
		return nil, err
	}
	var size uint32
	for leader := range uint32(n) {
		group := []uint32{leader}
		if !index.Unique() {
			group = index.Group(leader)
		}
		for _, row := range group {
			if usable.Get(int(row)) {
				o.rows[size] = row
				size++
			}
		}
		o.starts[leader+1] = size
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(threads, 1+n/insertRows) {
		workers.Go(func() {
			const step = 64 // leaders: few, since the first rows tend to lead all the large groups
			for from := int(next.Add(step) - step); from < n && ctx.Err() == nil; from = int(next.Add(step) - step) {
				for leader := from; leader < min(from+step, n); leader++ {
					o.sortGroup(int(o.starts[leader]), int(o.starts[leader+1]), points, entries[:n], entries[n:])
				}
			}
		})
	}
	workers.Wait()
	return o, ctx.Err()
}

func (o *Ordered) sortGroup(from, to int, points []column.Point, entries, spare []radix.Entry) {
	if from == to {
		return
	}
	entries = entries[from:to]
	for i, row := range o.rows[from:to] {
		entries[i] = radix.Entry{Word: uint64(points[row].Whole) ^ 1<<63, Ref: uint64(row)}
	}
	radix.Sort(entries, spare[from:to], func(tied []radix.Entry, depth int) bool {
		for i := range tied {
			tied[i].Word = points[tied[i].Ref].Fraction
		}
		return depth == 1
	})
	for i, e := range entries {
		o.rows[from+i], o.points[from+i] = uint32(e.Ref), points[e.Ref]
	}
}

// Release frees the index.
func (o *Ordered) Release() {
	memory.Free(o.pool, o.starts)
	memory.Free(o.pool, o.rows)
	memory.Free(o.pool, o.points)
}

// window is a range of places in an Ordered.
type window struct{ from, to uint32 }

// groups returns the places of each probe row's group, or none where one of points is null, in the memory of dst.
func (o *Ordered) groups(dst []window, leaders []uint32, points []*column.Vector) []window {
	dst = column.Resize(dst, len(leaders))
	for i, leader := range leaders {
		if dst[i] = (window{}); leader != None {
			dst[i] = window{o.starts[leader], o.starts[leader+1]}
		}
	}
	for _, v := range points {
		for i := range v.Valid.Zeros(v.Len) {
			dst[i] = window{}
		}
	}
	return dst
}

// search returns, for each window, its first place whose point is above the row's or, with orEqual, not below it.
// The searches advance together and without branches, so that their cache misses overlap.
func (o *Ordered) search(found, windows []window, targets []column.Point, orEqual bool) []window {
	found = append(found[:0], windows...)
	var slack uint64
	if !orEqual {
		slack = 1
	}
	for open := uint32(1); open != 0; {
		open = 0
		for i, w := range found {
			middle := w.from + (w.to-w.from)/2
			passed := -(o.points[middle].Below(targets[i], slack) & uint32(uint64(int64(w.from)-int64(w.to))>>63))
			w = window{w.from + (middle+1-w.from)&passed, middle + (w.to-middle)&passed}
			found[i], open = w, open|(w.to-w.from)
		}
	}
	return found
}
