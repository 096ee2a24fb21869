package gpu

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/radix"
)

// The ways in which fold.cu reads a column: its Number.
const (
	signedNumber = iota
	unsignedNumber
	floatingNumber
)

// foldState is fold.cu's State.
type foldState [5]uint64

// folder makes the states of one batch's groups after another's.
type folder struct {
	results []foldResult // by function
	flat    column.Builder

	// Of the current batch. Its members are sorted when the first fold needs them.
	batch    *column.Batch
	found    foundGroups
	sorted   bool
	starts   cuda.Array[uint32]
	partials cuda.Array[foldState]
	values   map[int]cuda.Array[byte] // by position, so that several functions of a column share one copy
}

// foldResult is one function's states.
type foldResult struct {
	words   []uint64
	builder column.Builder
}

func (f *folder) start(batch *column.Batch, found foundGroups) {
	f.batch, f.found, f.sorted, f.values = batch, found, false, map[int]cuda.Array[byte]{}
}

func (f *folder) sort(ctx context.Context, q *cuda.Queue) (err error) {
	if err := ctx.Err(); err != nil || f.sorted {
		return err
	}
	f.sorted, f.starts, f.partials = true, cuda.Make[uint32](q, f.found.firsts.Len), cuda.Make[foldState](q, f.batch.Len)
	f.found.members, err = sortByBits(ctx, q, f.found.members, radix.Entry{Word: lowBits(f.found.firsts.Len)})
	return err
}

// fold returns the vector of a function's states, which has them after finish.
func (f *folder) fold(ctx context.Context, q *cuda.Queue, function int, fold aggregate.Fold, args []int) (*column.Vector, error) {
	if err := f.sort(ctx, q); err != nil {
		return nil, err
	}
	arg, values := new(column.Vector), cuda.Array[byte]{}
	if len(args) > 0 {
		arg = f.batch.Columns[args[0]]
	}
	if fold != aggregate.CountFold {
		if values = f.values[args[0]]; values.Len == 0 {
			values = uploadValues(q, gather.Flatten(&f.flat, arg))
			f.values[args[0]] = values
		}
	}
	n, groups, words, t := f.batch.Len, f.starts.Len, fold.Size()/8, arg.Type
	q.ForEach("fold_blocks", n, f.found.members, n, int(fold), values, uploadValidity(q, arg), t.Kind.Width(), numberOf(t.Kind), int(t.Scale), f.starts, f.partials)
	states, result := cuda.Make[uint64](q, groups*words), &f.results[function]
	q.ForEach("fold_groups", groups, f.starts, groups, n, int(fold), f.partials, words, states)
	result.words = column.Resize(result.words, states.Len)
	cuda.Download(q, result.words, states)
	return result.builder.Start(column.Of(column.Binary), groups), nil
}

// finish points the vectors that fold returned, by function, at their states, once those have arrived.
func (f *folder) finish(states []*column.Vector) {
	for function, v := range states {
		if v == nil {
			continue
		}
		result := &f.results[function]
		all := column.AsBytes(result.words)
		result.builder.Borrow([][]byte{all})
		for i, views, size := 0, v.Views(), len(all)/v.Len; i < len(views); i++ {
			views[i] = column.ViewOf(all[i*size:][:size], 0, i*size)
		}
	}
}

func numberOf(kind column.Kind) int {
	switch {
	case kind.IsFloat():
		return floatingNumber
	case kind.IsUnsigned():
		return unsignedNumber
	}
	return signedNumber
}
