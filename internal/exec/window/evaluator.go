// Package window has the operators that work out window functions.
package window

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/kernel/key"
	kernel "github.com/tenon/tenon/internal/kernel/window"
	"github.com/tenon/tenon/internal/spill"
)

// Evaluator is the sink that sorts rows, and works out window functions for them. Their first column is their ordinals.
//
// Rows of any number are sorted into a buffer, whose pages every thread then works on. Where there are many keys, it is
// faster to deal the rows into parts by key first, since one thread can sort and evaluate a small part within its cache.
//
// Feed it, call Emit, and in any case Release.
type Evaluator struct {
	env      exec.Env
	schema   column.Schema
	spec     kernel.Spec
	labels   []aggregates.Label
	expected int64
	kinds    map[int]*atomic.Uint32 // the key.CellKinds of the untyped text whose order matters, by position

	keys   []key.SortKey
	sort   *sort.Sorter // nil if the rows come in their order
	buffer *spill.Buffer
	once   sync.Once
	parts  *spill.Partitions // nil unless the first batch showed them to be worth while
}

// NewEvaluator returns an empty window for about the expected number of rows. There is a label for each function.
func NewEvaluator(env exec.Env, schema column.Schema, spec kernel.Spec, labels []aggregates.Label, expected int64) *Evaluator {
	// However many functions share a batch, a page of ordinary text stays whole.
	const ordinaryText = 64
	if spec.SliceBytes = max(exec.BatchBytes(env)/max(len(spec.Functions), 1), ordinaryText*env.Settings.BatchRows); env.Settings.ForceSpills {
		spec.SliceBytes = 1 << 4
	}
	w := &Evaluator{env: env, schema: schema, spec: spec, labels: labels, expected: expected, buffer: spill.NewBuffer(env, schema), kinds: map[int]*atomic.Uint32{}}
	if w.keys = slices.Concat(spec.Partition, spec.Order); len(w.keys) > 0 {
		w.sort = sort.NewSorter(env, schema, w.keys)
		w.sort.Numbered = true
	}
	for _, k := range spec.Order {
		if schema[k.Position].Type.Kind == column.Text {
			w.kinds[k.Position] = new(atomic.Uint32)
		}
	}
	for _, f := range spec.Functions {
		for _, position := range f.Texts {
			w.kinds[position] = new(atomic.Uint32)
		}
	}
	return w
}

// Texts returns the positions of the untyped text whose order matters, ascending.
func (w *Evaluator) Texts() []int { return slices.Sorted(maps.Keys(w.kinds)) }

// Assume says, before Emit, what the cells of each of Texts are elsewhere.
func (w *Evaluator) Assume(kinds []key.CellKinds) {
	for i, position := range w.Texts()[:len(kinds)] {
		w.kinds[position].Or(uint32(kinds[i]))
	}
}

// Sorts reports whether the rows leave in another order than they came.
func (w *Evaluator) Sorts() bool { return w.sort != nil }

// Consumer implements Sink. It looks for bad cells at once, while their lines are known.
func (w *Evaluator) Consumer() exec.Consumer {
	var next exec.Sink = w.buffer
	if w.sort != nil {
		next = &input{w}
	}
	return (&exec.Transform{Next: next, Start: func(push exec.Push) exec.Push {
		check := w.spec.Checker()
		return func(batch *column.Batch) error {
			for position, kinds := range w.kinds {
				kinds.Or(uint32(key.CellKinds(kinds.Load()).With(batch.Columns[position])))
			}
			if err := check(batch); err != nil {
				return aggregates.Explain(err, w.labels, batch)
			}
			return push(batch)
		}
	}}).Consumer()
}

// Emit pushes the rows into sink, with the functions' values after their own columns. Unless it Sorts, they are in order.
func (w *Evaluator) Emit(ctx context.Context, sink exec.Sink) error {
	timed := map[int]bool{}
	for position, kinds := range w.kinds {
		timed[position] = key.CellKinds(kinds.Load()).AllDateTimes()
	}
	if w.parts != nil {
		if err := w.emitSmallParts(ctx, timed, sink); err != nil {
			return err
		}
	}
	if w.sort != nil {
		all := make([]key.CellKinds, len(w.keys)) // the sort may not have seen every cell
		for i, k := range w.keys {
			if kinds := w.kinds[k.Position]; kinds != nil {
				all[i] = key.CellKinds(kinds.Load())
			}
		}
		w.sort.Assume(all)
		if err := w.sort.Emit(ctx, w.buffer); err != nil {
			return err
		}
		w.sort.Release()
	}
	w.buffer.Seal()
	sorted := kernel.New(w.env.Pool, w.spec, w.buffer.Pages(), timed)
	err := w.eachPage(ctx, sorted, new(exec.Count), func(worker *kernel.Worker, _ *spill.BufferReader, page int, _ exec.Push) error {
		return worker.Survey(page)
	})
	if err != nil {
		return err
	}
	sorted.Seal(w.buffer.Len())
	return w.eachPage(ctx, sorted, sink, w.evaluate)
}

func (w *Evaluator) evaluate(worker *kernel.Worker, pages *spill.BufferReader, page int, push exec.Push) error {
	var pushErr error // which is no function's to explain
	err := worker.Evaluate(page, func(from, to int, results []*column.Vector) error {
		own, err := pages.Page(page)
		if err != nil {
			return err
		}
		if to-from < own.Len {
			own = own.Slice(from, to)
		}
		pushErr = push(&column.Batch{Len: own.Len, Columns: slices.Concat(own.Columns, results)})
		return pushErr
	})
	if err != nil && pushErr == nil {
		return aggregates.Explain(err, w.labels, nil)
	}
	return err
}

func (w *Evaluator) eachPage(ctx context.Context, sorted *kernel.Sorted, sink exec.Sink, visit func(*kernel.Worker, *spill.BufferReader, int, exec.Push) error) error {
	defer sorted.Release()
	return exec.Run(ctx, w.env, w.buffer.Ranges(0, w.buffer.Pages(), exec.MorselBatches, func(pages *spill.BufferReader) exec.ReadRange {
		worker := sorted.Worker(cancellable{ctx, pages})
		return func(from, to int, push exec.Push) (err error) {
			for page := from; page < to && err == nil; page++ {
				err = visit(worker, pages, page, push)
			}
			return err
		}
	}), sink)
}

// cancellable stops a function that reads many pages for one row.
type cancellable struct {
	ctx context.Context
	*spill.BufferReader
}

func (c cancellable) Page(page int) (*column.Batch, error) {
	if err := c.ctx.Err(); err != nil {
		return nil, err
	}
	return c.BufferReader.Page(page)
}

// Release frees the window. It may be called again.
func (w *Evaluator) Release() {
	if w.buffer.Release(); w.sort != nil {
		w.sort.Release()
	}
	if w.parts != nil {
		w.parts.Release()
	}
}
