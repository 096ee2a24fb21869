package exec

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/window"
)

// Window is the sink that sorts rows, and works out window functions for them. Their first column is their ordinals.
//
// Rows of any number are sorted onto a tape, whose pages every thread then works on. Where there are many keys, it is
// faster to deal the rows into parts by key first, since one thread can sort and evaluate a small part within its cache.
//
// Feed it, call Emit, and in any case Release.
type Window struct {
	env      Env
	schema   column.Schema
	spec     window.Spec
	labels   []Label
	expected int64
	kinds    map[int]*atomic.Uint32 // the key.CellKinds of the untyped text whose order matters, by position

	keys  []SortKey
	sort  *Sort // nil if the rows come in their order
	tape  *Tape
	once  sync.Once
	parts *Partitions // nil unless the first batch showed them to be worth while
}

// NewWindow returns an empty window for about the expected number of rows. There is a label for each function.
func NewWindow(env Env, schema column.Schema, spec window.Spec, labels []Label, expected int64) *Window {
	// However many functions share a batch, a page of ordinary text stays whole.
	const ordinaryText = 64
	if spec.SliceBytes = max(batchBytes(env)/max(len(spec.Functions), 1), ordinaryText*env.Settings.BatchRows); env.Settings.ForceSpills {
		spec.SliceBytes = 1 << 4
	}
	w := &Window{env: env, schema: schema, spec: spec, labels: labels, expected: expected, tape: NewTape(env, schema), kinds: map[int]*atomic.Uint32{}}
	if w.keys = slices.Concat(spec.Partition, spec.Order); len(w.keys) > 0 {
		w.sort = NewSort(env, schema, w.keys)
		w.sort.numbered = true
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

// Sorts reports whether the rows leave in another order than they came.
func (w *Window) Sorts() bool { return w.sort != nil }

// Consumer implements Sink. It looks for bad cells at once, while their lines are known.
func (w *Window) Consumer() Consumer {
	var next Sink = w.tape
	if w.sort != nil {
		next = &windowInput{w}
	}
	return (&Transform{Next: next, Start: func(push Push) Push {
		check := w.spec.Checker()
		return func(batch *column.Batch) error {
			for position, kinds := range w.kinds {
				kinds.Or(uint32(key.CellKinds(kinds.Load()).With(batch.Columns[position])))
			}
			if err := check(batch); err != nil {
				return explainFailure(err, w.labels, batch)
			}
			return push(batch)
		}
	}}).Consumer()
}

// Emit pushes the rows into sink, with the functions' values after their own columns. Unless it Sorts, they are in order.
func (w *Window) Emit(ctx context.Context, sink Sink) error {
	timed := map[int]bool{}
	for position, kinds := range w.kinds {
		timed[position] = key.CellKinds(kinds.Load()).AllMoments()
	}
	if w.parts != nil {
		if err := w.emitSmallParts(ctx, timed, sink); err != nil {
			return err
		}
	}
	if w.sort != nil {
		for i, k := range w.keys { // the sort may not have seen every cell
			if kinds := w.kinds[k.Position]; kinds != nil {
				w.sort.kinds[i].Store(kinds.Load())
			}
		}
		if err := w.sort.Emit(ctx, w.tape); err != nil {
			return err
		}
		w.sort.Release()
	}
	w.tape.Seal()
	sorted := window.New(w.env.Pool, w.spec, len(w.tape.pages), timed)
	err := w.eachPage(ctx, sorted, new(Count), func(worker *window.Worker, _ *TapeReader, page int, _ Push) error { return worker.Survey(page) })
	if err != nil {
		return err
	}
	sorted.Seal(w.tape.Len())
	return w.eachPage(ctx, sorted, sink, w.evaluate)
}

func (w *Window) evaluate(worker *window.Worker, pages *TapeReader, page int, push Push) error {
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
		return explainFailure(err, w.labels, nil)
	}
	return err
}

func (w *Window) eachPage(ctx context.Context, sorted *window.Sorted, sink Sink, visit func(*window.Worker, *TapeReader, int, Push) error) error {
	defer sorted.Release()
	return Run(ctx, w.env, w.tape.source(0, len(w.tape.pages), morselBatches, func(pages *TapeReader) readNumbers {
		worker := sorted.Worker(cancellable{ctx, pages})
		return func(from, to int, push Push) (err error) {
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
	*TapeReader
}

func (c cancellable) Page(page int) (*column.Batch, error) {
	if err := c.ctx.Err(); err != nil {
		return nil, err
	}
	return c.TapeReader.Page(page)
}

// Release frees the window. It may be called again.
func (w *Window) Release() {
	if w.tape.Release(); w.sort != nil {
		w.sort.Release()
	}
	if w.parts != nil {
		w.parts.Release()
	}
}
