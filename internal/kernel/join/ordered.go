package join

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/radix"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/simd"
)

// Ordered is an index whose groups are each sorted by a coordinate, and then by row. It serves range and as-of joins.
// It is safe for concurrent use.
type Ordered struct {
	pool        *memory.Pool
	starts      []uint32 // by leader, as in Index
	rows        []uint32
	coordinates []column.Coordinate
	// guide spares most steps of a search. A group's range of values is cut evenly into no more buckets than it has rows,
	// and guide has, at the group's places, where each bucket starts.
	guide []uint32
}

// NewOrdered sorts the groups of index. coordinates is empty or has an entry for each row; a row whose bit in usable is clear is left out.
func NewOrdered(ctx context.Context, index *Index, coordinates []column.Coordinate, usable column.Bitmap, threads int) (_ *Ordered, err error) {
	o, n := &Ordered{pool: index.keys.pool}, index.Len()
	entries, err := memory.Zeros[radix.Entry](o.pool, 2*len(coordinates))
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
	if o.coordinates, err = memory.Zeros[column.Coordinate](o.pool, len(coordinates)+1); err != nil { // a search may look one past the end
		return nil, err
	}
	if o.guide, err = memory.Zeros[uint32](o.pool, len(coordinates)); err != nil {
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
	if len(coordinates) == 0 {
		return o, nil
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(threads, 1+n/insertRows) {
		workers.Go(func() {
			var s groupSorter
			const step = 64 // leaders: few, since the first rows tend to lead all the large groups
			for from := int(next.Add(step) - step); from < n && ctx.Err() == nil; from = int(next.Add(step) - step) {
				for leader := from; leader < min(from+step, n); leader++ {
					if from, to := int(o.starts[leader]), int(o.starts[leader+1]); from < to {
						o.sortGroup(ctx, from, to, coordinates, s.room(from, to, entries))
					}
				}
			}
		})
	}
	workers.Wait()
	return o, ctx.Err()
}

// stopsAt looks at ctx once in many rows, since one group may have them all.
func stopsAt(ctx context.Context, row int) bool {
	return uint16(row) == math.MaxUint16 && ctx.Err() != nil
}

// groupSorter is one worker's memory for sorting.
type groupSorter struct{ small []radix.Entry }

// room returns two entries for each place of a group. Only a large one touches its share of all, since fresh pages are slow.
func (s *groupSorter) room(from, to int, all []radix.Entry) []radix.Entry {
	const mostSmall = 16 << 10
	if to-from > mostSmall {
		return all[2*from : 2*to]
	}
	s.small = column.Resize(s.small, 2*(to-from))
	return s.small
}

// sortGroup leaves the group unusable if ctx ends.
func (o *Ordered) sortGroup(ctx context.Context, from, to int, coordinates []column.Coordinate, room []radix.Entry) {
	entries, spare := room[:to-from], room[to-from:]
	for i, row := range o.rows[from:to] {
		entries[i] = radix.Entry{Word: uint64(coordinates[row].Whole) ^ 1<<63, Ref: uint64(row)}
	}
	radix.SortWithin(ctx, entries, spare, func(tied []radix.Entry, depth int) bool {
		for i := range tied {
			tied[i].Word = coordinates[tied[i].Ref].Fraction
		}
		return depth == 1
	})
	for i, e := range entries {
		if stopsAt(ctx, i) {
			return
		}
		o.rows[from+i], o.coordinates[from+i] = uint32(e.Ref), coordinates[e.Ref]
	}
	group, next := window{uint32(from), uint32(to)}, uint32(from)
	for place := group.from; place < group.to; place++ {
		for bucket := o.bucket(group, o.coordinates[place]); next <= bucket; next++ {
			o.guide[next] = place
		}
	}
	for ; next < group.to; next++ {
		o.guide[next] = group.to
	}
}

// bucket returns the place in guide for a coordinate, in a group that is not empty.
func (o *Ordered) bucket(group window, coordinate column.Coordinate) uint32 {
	low, high := o.coordinates[group.from].Whole, o.coordinates[group.to-1].Whole
	shift := max(bits.Len64(uint64(high-low))-bits.Len32(group.to-group.from)+1, 0)
	return group.from + uint32(uint64(min(max(coordinate.Whole, low), high)-low)>>shift)
}

// AllEven reports whether the Fraction of every coordinate is even, or was before it was reversed.
func (o *Ordered) AllEven(reversed bool) bool {
	return !slices.ContainsFunc(o.coordinates[:o.starts[len(o.rows)]], func(p column.Coordinate) bool { return (p.Fraction&1 == 1) != reversed })
}

// Release frees the index.
func (o *Ordered) Release() {
	memory.Free(o.pool, o.starts)
	memory.Free(o.pool, o.rows)
	memory.Free(o.pool, o.coordinates)
	memory.Free(o.pool, o.guide)
}

// window is a range of places in an Ordered.
type window struct{ from, to uint32 }

// groups returns the places of each probe row's group, or none where one of coordinates is null, in the memory of dst.
func (o *Ordered) groups(dst []window, leaders []uint32, coordinates []*column.Vector) []window {
	dst = column.Resize(dst, len(leaders))
	for i, leader := range leaders {
		if dst[i] = (window{}); leader != None {
			dst[i] = window{o.starts[leader], o.starts[leader+1]}
		}
	}
	for _, v := range coordinates {
		for i := range v.Valid.Zeros(v.Len) {
			dst[i] = window{}
		}
	}
	return dst
}

// searcher is one worker's memory for searching.
type searcher struct {
	ahead simd.Lookahead
	ends  []uint32
}

// search returns, for each group, its first place whose coordinate is above the row's or, with orEqual, not below it.
// It works in passes, so that the cache misses of each overlap.
func (s *searcher) search(o *Ordered, found []uint32, groups []window, targets []column.Coordinate, orEqual bool) []uint32 {
	found = column.Resize(found, len(groups))
	for i, group := range groups {
		if found[i] = group.from; group.from < group.to {
			found[i] = o.bucket(group, targets[i])
		}
	}
	s.ends = column.Resize(s.ends, len(groups))
	for from, to := range simd.Aim(&s.ahead, o.guide, found).Rows(len(groups)) {
		for i := from; i < to; i++ {
			if bucket, group := found[i], groups[i]; group.from == group.to {
				s.ends[i] = group.to
			} else if found[i], s.ends[i] = o.guide[bucket], group.to; bucket+1 < group.to {
				s.ends[i] = o.guide[bucket+1]
			}
		}
	}
	var slack uint64
	if !orEqual {
		slack = 1
	}
	for from, to := range simd.Aim(&s.ahead, o.coordinates, found).Rows(len(groups)) {
		bisect(found[from:to], s.ends[from:], o.coordinates, targets[from:], slack)
	}
	return found
}

// bisect moves each start up to its end, past the coordinates that are below its target.
func bisect(starts, ends []uint32, coordinates, targets []column.Coordinate, slack uint64) {
	for i, from := range starts {
		for to := ends[i]; from < to; {
			middle := from + (to-from)/2
			passed := -coordinates[middle].Below(targets[i], slack)
			from, to = from+(middle+1-from)&passed, middle+(to-middle)&passed
		}
		starts[i] = from
	}
}
