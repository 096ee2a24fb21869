package exec

import (
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/gpu"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// Filter is the step that keeps the rows for which a condition is true.
type Filter struct {
	Env       Env
	Layout    []int // the ID of each incoming column
	Condition *expr.Expr
	// Lenient keeps every row of a batch in which the condition fails.
	Lenient bool
	Keep    []int // the incoming columns to pass on
	Next    Sink
}

// Consumer implements Sink.
func (f *Filter) Consumer() Consumer {
	w := &filterer{Consumer: f.Next.Consumer(), keep: f.Keep, lenient: f.Lenient, portions: newPortions(f.Condition.Evaluator(f.Layout))}
	if f.Env.Device != nil && !f.Lenient {
		return &deviceFilterer{filterer: w, env: f.Env}
	}
	return w
}

type filterer struct {
	Consumer
	keep    []int
	lenient bool
	portions
	rows  []uint32
	kept  column.Batch
	taker gather.Taker
}

func (f *filterer) Push(ctx context.Context, batch *column.Batch) error {
	return f.each(batch, func(part *column.Batch) error { return f.keepTrue(ctx, part) })
}

func (f *filterer) keepTrue(ctx context.Context, batch *column.Batch) (err error) {
	if f.rows, err = f.evaluator.Select(f.rows, batch); err != nil && f.lenient && !errors.Is(err, eval.ErrMuchText) {
		f.rows = gather.Range(f.rows, 0, batch.Len)
	} else if err != nil || len(f.rows) == 0 {
		return err
	}
	f.kept = column.Batch{Len: batch.Len, Columns: column.Pick(f.kept.Columns, batch.Columns, f.keep), Origin: batch.Origin}
	if len(f.rows) == batch.Len {
		return f.Consumer.Push(ctx, &f.kept)
	}
	return f.Consumer.Push(ctx, f.taker.Take(&f.kept, f.rows))
}

// deviceFilterer is a filterer that leaves the choosing and moving of rows to the GPU.
type deviceFilterer struct {
	*filterer
	env    Env
	filter gpu.Filter
}

func (f *deviceFilterer) Push(ctx context.Context, batch *column.Batch) error {
	if !WorthATrip(f.env, batch.Len) {
		return f.filterer.Push(ctx, batch)
	}
	truth, err := f.evaluator.Evaluate(batch)
	if errors.Is(err, eval.ErrMuchText) {
		return f.filterer.Push(ctx, batch)
	} else if err != nil {
		return err
	}
	f.kept = column.Batch{Len: batch.Len, Columns: column.Pick(f.kept.Columns, batch.Columns, f.keep), Origin: batch.Origin}
	kept, err := f.filter.Keep(ctx, f.env.Device, &f.kept, truth)
	if f.env.Device.FallsBack(err, "a filter") {
		return f.filterer.Push(ctx, batch)
	} else if err != nil || kept.Len == 0 {
		return err
	}
	return f.Consumer.Push(ctx, kept)
}

// Sifting returns the step that applies a request's costly tests, in case its table has not. It is next itself if there are none.
func Sifting(want Request, next Sink) Sink {
	var tests format.Filters
	for _, f := range slices.Backward(want.Filters) {
		if f.Test != nil && (f.Test.Costly || f.Test.Condition && tests != nil) {
			f.Test = f.Test.Again()
			tests = slices.Insert(tests, 0, f)
		}
	}
	if tests == nil {
		return next
	}
	return &Transform{Next: next, Start: func(push Push) Push {
		var taker gather.Taker
		sieve := format.NewSieve(want.With(want.Columns, tests...))
		return func(batch *column.Batch) error {
			if !sieve.Wake(batch.Len) {
				return push(batch)
			}
			switch rows, sifted := sieve.Sift(batch); {
			case !sifted:
				return push(batch)
			case len(rows) > 0:
				return push(taker.Take(batch, rows))
			}
			return nil
		}
	}}
}
