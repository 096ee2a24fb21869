package catalog

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/spill"
)

// rowBytes guesses the size of a row in memory.
func rowBytes(schema column.Schema) float64 { return 16 * float64(len(schema)) }

type values struct {
	env  exec.Env
	spec *spec.Values
}

// NewValues returns a table in memory.
func NewValues(env exec.Env, table *spec.Values) Table { return &values{env: env, spec: table} }

func (t *values) Schema() column.Schema { return t.spec.Schema }
func (t *values) Name() string          { return "the table" }

func (t *values) Properties() Properties {
	return Properties{Rows: float64(t.spec.Rows.Len), RowBytes: rowBytes(t.spec.Schema), Exact: true, Rereadable: true}
}

func (t *values) Statistics(int) ColumnStatistics { return ColumnStatistics{} }

func (t *values) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	return exec.Run(ctx, t.env, exec.Batches(t.spec.Batches(t.env.Settings.BatchRows), want.Columns), sink)
}

type buffered struct {
	env    exec.Env
	rows   *spill.Buffer
	schema column.Schema
}

// NewBuffered returns a table of rows that the run itself makes. They need not be there until it is read.
func NewBuffered(env exec.Env, rows *spill.Buffer, schema column.Schema) Table {
	return &buffered{env, rows, schema}
}

func (t *buffered) Schema() column.Schema           { return t.schema }
func (t *buffered) Name() string                    { return "the table" }
func (t *buffered) Statistics(int) ColumnStatistics { return ColumnStatistics{} }

func (t *buffered) Properties() Properties {
	return Properties{Rows: float64(t.rows.Len()), RowBytes: rowBytes(t.schema), Rereadable: true}
}

func (t *buffered) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	return exec.Run(ctx, t.env, t.rows.Source(0, t.rows.Len()), exec.Pick(want.Columns, sink))
}
