package files

import (
	"context"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/database"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Table is a file, a pipe, or the files of a folder or a glob, with the types that were declared for its columns.
type Table struct {
	env        exec.Env
	spec       *spec.Scan
	input      *storage.Input  // nil for a folder or a glob
	files      *fileSet        // nil for one file
	database   *database.Table // if not nil, in place of both
	table      format.Table
	schema     column.Schema // with the declared types
	names      *catalog.Names
	gauge      storage.Gauge
	statistics *statistics
}

// Schema implements catalog.Table.
func (t *Table) Schema() column.Schema { return t.schema }

// Names implements catalog.Indexed.
func (t *Table) Names() *catalog.Names { return t.names }

// Name implements catalog.Table.
func (t *Table) Name() string { return storage.Shown(t.spec.Path) }

// Run implements catalog.Table.
func (t *Table) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	want.Filters = filtersBefore(want, func(c int) (int, bool) { return c, t.schema[c].Type.Equal(t.table.Schema()[c].Type) })
	source, err := t.table.Scan(want)
	if err != nil {
		return err
	}
	if files, ok := source.(*setSource); ok {
		defer files.Close()
	}
	if len(t.spec.Options.Types) > 0 {
		schema := t.schema.Select(want.Columns)
		sink = &exec.Convert{Source: t.table.Schema().Select(want.Columns), Schema: schema, From: schema.Positions(), Next: sink, Hint: diag.Textf("change %v", opt.Types)}
	}
	return exec.Run(ctx, t.env.At(want.Pace), source, sink)
}

// filtersBefore returns the filters that hold for a file's own columns. source gives the position of each there, or exec.Absent, and
// whether it is passed on as it is. One that is converted may fail on any row, so then none may be tested.
func filtersBefore(want exec.Request, source func(c int) (position int, asItIs bool)) format.Filters {
	filters := want.Filters
	for _, c := range want.Columns {
		if _, asItIs := source(c); !asItIs {
			filters = filters.Bounds()
		}
	}
	return filters.Moved(func(c int) int {
		if position, asItIs := source(c); asItIs {
			return position
		}
		return exec.Absent
	})
}

// Spec returns what the table was opened from.
func (t *Table) Spec() *spec.Scan { return t.spec }

// Properties implements catalog.Table. A column whose declared type is not its file's ends the order.
func (t *Table) Properties() catalog.Properties {
	known := t.table.Properties()
	own := catalog.Properties{
		Rows: float64(known.Rows), RowBytes: float64(known.RowBytes), Exact: known.Exact, Span: known.Span,
		Rereadable: t.files != nil || t.input != nil && !t.input.IsStream(), Unsized: t.input != nil && t.input.IsUnsized(),
	}
	for _, by := range known.Order {
		if !t.schema[by.Position].Type.Equal(t.table.Schema()[by.Position].Type) {
			break
		}
		own.Order = append(own.Order, by)
	}
	return own
}

// Progress returns the share of the stored bytes that has been read, or 0 if that is not known. Any goroutine may ask.
func (t *Table) Progress() float64 { return t.gauge.Share() }

// Amounts returns how the file spells a column that is read as numbers, or nil for any other.
func (t *Table) Amounts(position int) *column.Spelling {
	if !t.schema[position].Type.Kind.IsNumber() {
		return nil
	}
	return t.table.Schema()[position].Type.Spelling
}

// Source returns what is to be said of where its rows came from, unless it has a column that says so.
func (t *Table) Source() (_ string, needed bool) {
	if t.input != nil && t.input.Part != "" {
		return t.input.Part, true
	}
	return t.Name(), t.files == nil
}

// StoredBytes returns the size of the files that are to be read.
func (t *Table) StoredBytes() (size int64) {
	if t.database != nil {
		return 0
	} else if t.files == nil {
		return max(t.input.Size(), 0)
	}
	for _, f := range t.files.files {
		if !f.pruned {
			size += f.size
		}
	}
	return size
}
