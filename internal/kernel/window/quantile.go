package window

import (
	"math"
	"slices"
	"sort"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/aggregate"
)

// FrameQuantile is a quantile of the float64 values in the frame.
func FrameQuantile(position int, q aggregate.Quantile) Function {
	return collecting(column.Of(column.Float64), position, position, func(*Frame) collection {
		return &ranked{Quantile: q, blocks: [][]int64{nil}}
	})
}

// rankedBlock is the length at which a block splits: moving half of one costs about as much as finding it.
const rankedBlock = 512

// ranked keeps ordered floats ascending, in blocks, so that adding or removing one moves only a few others.
type ranked struct {
	aggregate.Quantile
	blocks [][]int64 // none is empty, unless it is the only one
	n      int
	// A quantile moves little from frame to frame, so the search for a rank starts at the block that had the last.
	cursor, before int // that block, and how many values the earlier ones have
}

func (r *ranked) reset() {
	clear(r.blocks[1:])
	r.blocks, r.n, r.cursor, r.before = append(r.blocks[:0], r.blocks[0][:0]), 0, 0, 0
}

func (r *ranked) size() int { return 8 * rankedBlock * len(r.blocks) }

// find returns a row's value, and the first place where it is or could go.
func (r *ranked) find(v *column.Vector, row int) (value int64, block, at int) {
	flat, entry := v.Entry(row)
	value = column.OrderedFloat(flat.Float(entry))
	block = sort.Search(len(r.blocks)-1, func(b int) bool { return r.blocks[b][len(r.blocks[b])-1] >= value })
	at, _ = slices.BinarySearch(r.blocks[block], value)
	return value, block, at
}

func (r *ranked) add(v *column.Vector, row int) {
	if v.IsNull(row) {
		return
	}
	value, b, at := r.find(v, row)
	if r.blocks[b], r.n = slices.Insert(r.blocks[b], at, value), r.n+1; b < r.cursor {
		r.before++
	}
	if block := r.blocks[b]; len(block) == rankedBlock {
		r.blocks[b] = block[:rankedBlock/2]
		if r.blocks = slices.Insert(r.blocks, b+1, slices.Clone(block[rankedBlock/2:])); b < r.cursor {
			r.cursor++
		}
	}
}

func (r *ranked) remove(v *column.Vector, row int) {
	if v.IsNull(row) {
		return
	}
	_, b, at := r.find(v, row)
	if r.blocks[b], r.n = slices.Delete(r.blocks[b], at, at+1), r.n-1; b < r.cursor {
		r.before--
	}
	if len(r.blocks[b]) == 0 && len(r.blocks) > 1 {
		r.blocks, r.cursor, r.before = slices.Delete(r.blocks, b, b+1), 0, 0
	}
}

func (r *ranked) at(rank int64) (float64, error) {
	for int(rank) < r.before {
		r.cursor--
		r.before -= len(r.blocks[r.cursor])
	}
	for int(rank) >= r.before+len(r.blocks[r.cursor]) {
		r.before += len(r.blocks[r.cursor])
		r.cursor++
	}
	return column.FloatOf(r.blocks[r.cursor][int(rank)-r.before]), nil
}

func (r *ranked) write(out *column.Appender) int {
	if r.n == 0 {
		out.Null()
	} else {
		value, _ := r.Of(int64(r.n), r.at) // which cannot fail
		out.Word(math.Float64bits(value))
	}
	return 0
}

// PartitionQuantile is a quantile of the float64 values by which the partition is sorted, which are not null.
// Only the partition's first row has it.
func PartitionQuantile(position int, q aggregate.Quantile) Function {
	t := column.Of(column.Float64)
	return Function{Type: t, periods: ignoresFrame, bind: func(*Sorted) func(*Worker) evaluate {
		return func(w *Worker) evaluate {
			var b column.Builder
			return func(int) (_ *column.Vector, err error) {
				out := b.Nulls(t, len(w.partitions))
				for _, start := range w.starts[partitionRuns] {
					partition := w.partitions[start]
					out.Valid.Set(int(start))
					if column.Values[float64](out)[start], err = q.Of(partition.To-partition.From, func(i int64) (float64, error) {
						v, row, err := w.cell(position, partition.From+i)
						if err != nil {
							return 0, err
						}
						return v.Float(row), nil
					}); err != nil {
						return nil, err
					}
				}
				return out, nil
			}
		}
	}}
}
