package exec

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
)

// Compute is the step that makes columns from expressions.
type Compute struct {
	Layout  []int // the ID of each incoming column
	Columns []*expr.Expr
	Next    Sink
}

// Consumer implements Sink.
func (c *Compute) Consumer() Consumer {
	batch := column.Batch{Columns: make([]*column.Vector, len(c.Columns))}
	return &computer{c.Next.Consumer(), newPortions(expr.NewEvaluator(c.Columns, c.Layout)), batch}
}

type computer struct {
	Consumer
	portions
	batch column.Batch
}

func (c *computer) Push(ctx context.Context, batch *column.Batch) error {
	return c.each(batch, func(part *column.Batch) error { return c.compute(ctx, part) })
}

func (c *computer) compute(ctx context.Context, batch *column.Batch) error {
	c.batch.Len, c.batch.Origin = batch.Len, batch.Origin
	if err := c.evaluator.EvaluateAll(c.batch.Columns, batch); err != nil {
		return err
	}
	return c.Consumer.Push(ctx, &c.batch)
}
