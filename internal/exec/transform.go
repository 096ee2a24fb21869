package exec

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// Push takes a batch that is not empty, and is valid until it returns.
type Push = func(*column.Batch) error

// Transform is the step that makes any number of batches of each.
type Transform struct {
	// Start returns one worker's way to take a batch, given where its results go.
	Start func(push Push) Push
	Next  Sink
}

// Consumer implements Sink.
func (t *Transform) Consumer() Consumer {
	w := &transformer{Consumer: t.Next.Consumer()}
	w.take = t.Start(func(batch *column.Batch) error {
		if err := w.ctx.Err(); err != nil {
			return err
		}
		return w.Consumer.Push(w.ctx, batch)
	})
	return w
}

type transformer struct {
	Consumer
	take Push
	ctx  context.Context // of the Push that is under way
}

func (t *transformer) Push(ctx context.Context, batch *column.Batch) error {
	t.ctx = ctx
	return t.take(batch)
}

// Keep returns the step that passes the rows that meet a test.
func Keep(test func(batch *column.Batch, row int) bool, next Sink) Sink {
	return &Transform{Next: next, Start: func(push Push) Push {
		var rows []uint32
		var taker gather.Taker
		return func(batch *column.Batch) error {
			rows = rows[:0]
			for row := range batch.Len {
				if test(batch, row) {
					rows = append(rows, uint32(row))
				}
			}
			switch len(rows) {
			case 0:
				return nil
			case batch.Len:
				return push(batch)
			}
			return push(taker.Take(batch, rows))
		}
	}}
}

// Rearrange returns the step that passes the columns that arrange appends to dst. It may be called on any goroutine.
func Rearrange(arrange func(dst, columns []*column.Vector) []*column.Vector, next Sink) Sink {
	return &Transform{Next: next, Start: func(push Push) Push {
		var out column.Batch
		return func(batch *column.Batch) error {
			out = column.Batch{Len: batch.Len, Columns: arrange(out.Columns[:0], batch.Columns), Origin: batch.Origin}
			return push(&out)
		}
	}}
}

// Pick returns the step that passes the columns at the given positions.
func Pick(positions []int, next Sink) Sink {
	return Rearrange(func(dst, columns []*column.Vector) []*column.Vector { return column.Pick(dst, columns, positions) }, next)
}

// ReadInOrder passes all of a source's rows to push, on this goroutine.
func ReadInOrder(ctx context.Context, source format.Source, push Push) error {
	reader := source.Reader()
	defer reader.Close()
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		if claimed, err := reader.Claim(ctx); !claimed || err != nil {
			return err
		}
		if err := reader.Read(push); err != nil {
			return err
		}
	}
}

// Repeat returns the way to push each row as many times as count next says, in batches of a bounded size.
func Repeat(env Env, count func() int64, push Push) Push {
	var taker gather.Taker
	var rows []uint32
	return func(batch *column.Batch) error {
		most := BatchRows(env, WidestRow(batch.Columns))
		rows = rows[:0]
		for i := range batch.Len {
			for range count() {
				if len(rows) == most {
					if err := push(taker.Take(batch, rows)); err != nil {
						return err
					}
					rows = rows[:0]
				}
				rows = append(rows, uint32(i))
			}
		}
		if len(rows) == 0 {
			return nil
		}
		return push(taker.Take(batch, rows))
	}
}

// Sift is the step that sends some of what it makes to another sink.
type Sift struct {
	// Start returns one worker's way to take a batch, given where its results go.
	Start       func(push, aside Push) Push
	Next, Aside Sink
}

// Consumer implements Sink.
func (s *Sift) Consumer() Consumer {
	next, aside := s.Next.Consumer(), s.Aside.Consumer()
	w := &transformer{Consumer: Consumers{next, aside}}
	w.take = s.Start(func(batch *column.Batch) error { return next.Push(w.ctx, batch) }, func(batch *column.Batch) error { return aside.Push(w.ctx, batch) })
	return w
}

// WithoutLast returns the step that drops the last column.
func WithoutLast(next Sink) Sink {
	return Rearrange(func(dst, columns []*column.Vector) []*column.Vector { return append(dst, columns[:len(columns)-1]...) }, next)
}
