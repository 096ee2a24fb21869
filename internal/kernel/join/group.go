package join

import (
	"math/bits"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/memory"
)

// group sorts rows by leader, by counting. A row with an ignored key leads a group that no search finds.
//
// Each worker has some of the leaders to itself, and picks their rows out of all. Picking costs far less than the cache misses
// that are shared out, and needs no memory, lock or later sort.
func (x *Index) group(followed []uint32, threads int) (err error) {
	if x.starts, err = memory.Zeros[uint32](x.keys.pool, len(followed)+1); err != nil {
		return err
	}
	if x.members, err = memory.Zeros[uint32](x.keys.pool, len(followed)); err != nil {
		return err
	}
	if x.repeated, err = memory.Zeros[uint64](x.keys.pool, column.BitmapWords(len(followed))); err != nil {
		return err
	}
	const mostWorkers = 8 // beyond which picking is most of the work
	workers := 1 << (bits.Len(uint(min(threads, mostWorkers, 1+len(followed)/insertRows))) - 1)
	starts, members := x.starts, x.members
	together(workers, func(worker int) {
		pick(followed, worker, workers, func(picked []member) {
			for _, m := range picked {
				starts[m.leader]++
			}
		})
	})
	x.sizesToEnds(workers)
	together(workers, func(worker int) {
		pick(followed, worker, workers, func(picked []member) {
			for _, m := range picked {
				end := starts[m.leader] - 1
				starts[m.leader], members[end] = end, m.row
			}
		})
	})
	return nil
}

type member struct{ row, leader uint32 }

// pick passes on the rows of a worker's leaders, from the last to the first. The workers, who number a power of two, have
// the leaders by turns, a few cache lines at a time, since the first rows tend to lead all the large groups.
func pick(followed []uint32, worker, workers int, use func([]member)) {
	const runShift = 6
	var picked [pickRows]member
	for to := len(followed); to > 0; to -= pickRows {
		from := max(to-pickRows, 0)
		use(picked[:pickRun(&picked, followed[from:to], uint32(from), uint32(workers-1)<<runShift, uint32(worker)<<runShift)])
	}
}

const pickRows = 1024

// pickRun takes the rows whose leaders have some bits, and returns how many. No branch depends on the data, since none could
// be predicted.
func pickRun(picked *[pickRows]member, followed []uint32, first, mask, want uint32) (n uint32) {
	for i := len(followed) - 1; i >= 0; i-- {
		row, leader := first+uint32(i), followed[i]-1
		leader ^= (leader ^ row) & uint32(int32(leader)>>31)
		picked[n%pickRows] = member{row, leader}
		n += ((leader&mask ^ want) - 1) >> 31
	}
	return n
}

// sizesToEnds replaces each group's size, in starts, by where it ends, and marks those that repeat.
func (x *Index) sizesToEnds(workers int) {
	sizes := x.starts[:len(x.members)]
	share := (len(x.repeated) + workers - 1) / workers * 64
	part := func(worker int) []uint32 {
		return sizes[min(worker*share, len(sizes)):min((worker+1)*share, len(sizes))]
	}
	before := make([]uint32, workers+1)
	together(workers, func(worker int) {
		var rows uint32
		for own, at := part(worker), worker*share/64; len(own) > 0; own, at = own[min(64, len(own)):], at+1 {
			var word uint64
			for i, size := range own[:min(64, len(own))] {
				rows, word = rows+size, word|uint64((1-size)>>31)<<(i&63)
			}
			x.repeated[at] = word
		}
		before[worker+1] = rows
	})
	for worker := range workers {
		before[worker+1] += before[worker]
	}
	together(workers, func(worker int) {
		own, end := part(worker), before[worker]
		for i, size := range own {
			end += size
			own[i] = end
		}
	})
	x.starts[len(sizes)] = before[workers]
}
