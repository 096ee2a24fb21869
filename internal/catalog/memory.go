package catalog

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/spill"
)

// rowBytes guesses the size of a row in memory.
func rowBytes(schema column.Schema) float64 { return 16 * float64(len(schema)) }

type values struct {
	env        exec.Env
	spec       *spec.Values
	statistics map[int]ColumnStatistics
}

// NewValues returns a table in memory.
func NewValues(env exec.Env, table *spec.Values) Table {
	return &values{env, table, map[int]ColumnStatistics{}}
}

func (t *values) Schema() column.Schema { return t.spec.Schema }
func (t *values) Name() string          { return "the table" }

func (t *values) Properties() Properties {
	return Properties{Rows: float64(t.spec.Rows.Len), RowBytes: rowBytes(t.spec.Schema), Exact: !t.spec.Varies, Rereadable: true}
}

// KeptOf returns nil unless a table has been prepared for joins.
func KeptOf(t Table) *spec.Kept {
	if own, ok := t.(*values); ok {
		return own.spec.Kept
	}
	return nil
}

func (t *values) Statistics(position int) ColumnStatistics {
	s, known := t.statistics[position]
	if kind := t.spec.Schema[position].Type; !known && !kind.Kind.IsNested() && t.spec.Rows.Len > 0 && !t.spec.Varies {
		s = Estimate(sampleOf(t.spec.Rows.Columns[position]), float64(t.spec.Rows.Len), kind, kind)
		t.statistics[position] = s
	}
	return s
}

// sampleOf takes short blocks, which show whether equal values come in runs.
func sampleOf(v *column.Vector) format.Sample {
	const blockRows, share, leastBlocks, mostBlocks = 16, 1024, 16, 128
	if v.Len <= blockRows*leastBlocks {
		return format.Sample{Blocks: []*column.Vector{v}, Whole: true}
	}
	blocks := []*column.Vector{v.Slice(0, blockRows)}
	for _, from := range format.Windows(blockRows, int64(v.Len), blockRows, min(max(v.Len/share/blockRows, leastBlocks), mostBlocks)) {
		blocks = append(blocks, v.Slice(int(from), int(from)+blockRows))
	}
	return format.Sample{Blocks: blocks}
}

func (t *values) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	env := t.env.At(want.Pace)
	if t.spec.Rows.Len <= env.Settings.BatchRows { // which spares starting a worker that would find nothing to do
		env.Settings.Threads = 1
	}
	return exec.Run(ctx, env, exec.Batches(t.spec.Batches(env.Settings.BatchRows), want.Columns), sink)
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
