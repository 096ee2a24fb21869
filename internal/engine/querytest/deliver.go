package querytest

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/spec"
)

// Deliver passes a query's rows to receive, in order, one batch at a time.
func Deliver(
	ctx context.Context, e *engine.Engine, query spec.Query, receive func(column.Schema, *column.Batch) error,
) (schema column.Schema, report spec.Report, err error) {
	report, err = e.Feed(ctx, query, func(env exec.Env, columns column.Schema) ([]int, exec.Sink, error) {
		schema = columns
		return schema.Positions(), exec.NewDeliver(env, exec.Copies, func(batch *column.Batch) error { return receive(schema, batch) }), nil
	}, ctx.Err)
	return schema, report, err
}
