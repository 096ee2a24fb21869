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

// Window is the sink that sorts rows onto a tape, and then works out window functions for them.
//
// Feed it, call Emit, and in any case Release.
type Window struct {
	env    Env
	spec   window.Spec
	labels []Label
	sort   *Sort // nil if the rows come in their order
	tape   *Tape
	kinds  map[int]*atomic.Uint32 // the key.CellKinds of the untyped text whose order matters, by position
}

// NewWindow returns an empty window. There is a label for each function.
func NewWindow(env Env, schema column.Schema, spec window.Spec, labels []Label) *Window {
	w := &Window{env: env, spec: spec, labels: labels, tape: NewTape(env, schema), kinds: map[int]*atomic.Uint32{}}
	if keys := slices.Concat(spec.Partition, spec.Order); len(keys) > 0 {
		w.sort = NewSort(env, schema, keys)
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
		next = w.sort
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

// Emit pushes the sorted rows into sink, with the functions' values after their own columns.
func (w *Window) Emit(ctx context.Context, sink Sink) error {
	if w.sort != nil {
		if err := w.sort.Emit(ctx, w.tape); err != nil {
			return err
		}
		w.sort.Release()
	}
	w.tape.Seal()
	timed := map[int]bool{}
	for position, kinds := range w.kinds {
		timed[position] = key.CellKinds(kinds.Load()).AllMoments()
	}
	sorted := window.New(w.env.Pool, w.spec, len(w.tape.pages), timed)
	err := w.eachPage(ctx, sorted, new(Count), func(worker *window.Worker, _ *TapeReader, page int, _ Push) error { return worker.Survey(page) })
	if err != nil {
		return err
	}
	sorted.Seal(w.tape.Len())
	return w.eachPage(ctx, sorted, sink, func(worker *window.Worker, pages *TapeReader, page int, push Push) error {
		results, err := worker.Evaluate(page)
		if err != nil {
			return explainFailure(err, w.labels, nil)
		}
		own, err := pages.Page(page)
		if err != nil {
			return err
		}
		return push(&column.Batch{Len: own.Len, Columns: slices.Concat(own.Columns, results)})
	})
}

func (w *Window) eachPage(ctx context.Context, sorted *window.Sorted, sink Sink, visit func(*window.Worker, *TapeReader, int, Push) error) error {
	var workers sync.Map
	defer workers.Range(func(worker, _ any) bool {
		worker.(*window.Worker).Release()
		return true
	})
	return Run(ctx, w.env, w.tape.source(0, len(w.tape.pages), morselBatches, func(pages *TapeReader) readNumbers {
		worker := sorted.Worker(cancellable{ctx, pages})
		workers.Store(worker, nil)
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
}
