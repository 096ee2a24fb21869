package reshape

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/write"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/gather"
	kernel "github.com/tenon/tenon/internal/kernel/reshape"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spill"
)

// Transpose keeps its input in tiles, and reads them back by column. Unless it is loaded before it runs, it has no columns of its
// own: it gives its cells one after another, as format.CellSchema has them. Release must follow.
type Transpose struct {
	exec.Unary
	Env    exec.Env
	values []int // the input's columns that become rows
	cell   column.Type
	header transposeHeader
	tiles  *Tiles
	loaded bool
	schema column.Schema // nil if it gives cells
}

// NewTranspose returns the operator. The column at header, unless that is exec.Absent, names the new ones after the first.
func NewTranspose(env exec.Env, input exec.Operator, header int, first string, safeNames bool, cell column.Type) *Transpose {
	n := &Transpose{Unary: exec.Over(input), Env: env, cell: cell}
	n.values = slices.DeleteFunc(input.Schema().Positions(), func(position int) bool { return position == header })
	n.tiles = newTiles(env, cell, len(n.values))
	n.header = transposeHeader{input: input, column: header, first: first, given: first, safe: safeNames, names: spill.NewBuffer(env, column.Schema{nameField})}
	if safeNames {
		n.header.first = string(kernel.AppendSafeName(nil, []byte(first)))
	}
	return n
}

// Release frees the rows.
func (n *Transpose) Release() {
	n.tiles.Release()
	n.header.names.Release()
}

// CellRows returns how many rows its cells make up, if it gives cells.
func (n *Transpose) CellRows() (rows int64, givesCells bool) {
	return int64(len(n.values)), n.schema == nil
}

// Load takes the input's rows from read, and makes its columns of them.
func (n *Transpose) Load(ctx context.Context, read func(exec.Sink) error) error {
	typing := write.NewTyping(n.Env, n.Input.Schema().Select(n.values), nil)
	if err := n.load(ctx, func(sink exec.Sink) error {
		if n.cell.Kind == column.Text {
			sink = exec.Tee{sink, exec.Pick(n.values, typing)}
		}
		return read(sink)
	}); err != nil {
		return err
	}
	if n.cell.Kind == column.Text { // it stays so, but in a typed format takes the type that typed columns would have given it
		n.cell.Spelling = n.cell.Spelling.Copy()
		n.cell.Spelling.Floats = areNumbers(typing.Profiles())
		n.cell.Spelling.Marked = !n.cell.Spelling.Floats
	}
	return n.makeColumns(ctx)
}

// areNumbers reports whether some columns of text would be given types of numbers, and the others have no values.
func areNumbers(profiles []column.Profile) (some bool) {
	for i := range profiles {
		if t, _ := profiles[i].Decide(); t.Kind.IsNumber() {
			some = true
		} else if !profiles[i].IsEmpty() {
			return false
		}
	}
	return some
}

func (n *Transpose) load(ctx context.Context, read func(exec.Sink) error) error {
	alike := n.Input.Schema().Select(n.values)
	for i := range alike {
		alike[i].Type = n.cell
	}
	var values exec.Sink = &exec.Convert{Schema: alike, From: n.values, Exact: true, Hint: "cast it to text first, with select", Next: n.tiles}
	if err := n.header.read(ctx, n.Env, func(header exec.Sink) error { return read(exec.Tee{header, values}) }); err != nil {
		return err
	}
	n.loaded = true
	if err := n.tiles.Seal(); err != nil {
		return err
	}
	return n.header.checkNumbered(n.tiles.Len())
}

func (n *Transpose) makeColumns(ctx context.Context) error {
	// About what a column takes in a worker's batch and in a writer, however few its rows.
	const columnBytes = 2 << 10
	size := columnBytes * n.tiles.Len()
	n.Env.Settings.Threads = int(min(max(n.Env.Pool.Room()/2/(size+1), 1), int64(n.Env.Settings.Threads)))
	if err := n.Env.Pool.Charge(size * int64(n.Env.Settings.Threads)); err != nil {
		return diag.Errorf(diag.MemoryError, "%s need about %s, which is more than the memory limit leaves", diag.Count(n.tiles.Len()+1, "column"),
			memory.FormatSize(size)).Hintf("raise %v; or end with transpose and write CSV, which takes any number of columns", opt.MemoryLimit)
	}
	return exec.ReadInOrder(ctx, n.header.source(n.Env, n.tiles.Len()), func(names *column.Batch) error {
		for i := range names.Len {
			n.schema = append(n.schema, column.Field{Name: string(names.Columns[0].Bytes(i)), Type: n.cell})
		}
		n.schema[0].Type = column.Of(column.String)
		return nil
	})
}

// Name implements exec.Operator.
func (n *Transpose) Name() string { return "the transposed table" }

// Schema implements exec.Operator.
func (n *Transpose) Schema() column.Schema {
	if n.schema == nil {
		return format.CellSchema()
	}
	return n.schema
}

// Run implements exec.Operator.
func (n *Transpose) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	if !n.loaded {
		err := n.load(ctx, func(sink exec.Sink) error {
			return n.Input.Run(ctx, exec.Request{Columns: n.Input.Schema().Positions()}, sink)
		})
		if err != nil {
			return err
		}
	}
	switch {
	case len(want.Columns) == 0:
		return exec.Run(ctx, n.Env, exec.Batches([]*column.Batch{{Len: len(n.values)}}, nil), sink)
	case n.schema == nil:
		return n.runCells(ctx, sink)
	}
	const mostCells = 256 << 10
	names, width := n.rowNames(), int(n.tiles.Len())
	return exec.Run(ctx, n.Env, n.tiles.Bands(min(max(mostCells/(width+1), 1), n.Env.Settings.BatchRows), func() func(*Band, exec.Push) error {
		matrix, builders := column.NewAppender(n.cell), make([]column.Builder, len(want.Columns))
		batch := column.Batch{Columns: make([]*column.Vector, len(want.Columns))}
		return func(band *Band, push exec.Push) error {
			matrix.Reset()
			for c := band.From; c < band.To; c++ {
				if err := band.Column(c, func(cells *column.Vector) error { matrix.Rows(cells, 0, cells.Len); return nil }); err != nil {
					return err
				}
			}
			cells, rows := matrix.Finish(), make([]uint32, band.To-band.From)
			for i, c := range want.Columns {
				if c == 0 {
					batch.Columns[i] = names.Slice(band.From, band.To)
					continue
				}
				for row := range rows {
					rows[row] = uint32(row*width + c - 1)
				}
				batch.Columns[i] = gather.Take(&builders[i], cells, rows, nil)
			}
			batch.Len = len(rows)
			return push(&batch)
		}
	}), sink)
}

func (n *Transpose) rowNames() *column.Vector {
	return column.TextVector(n.Input.Schema().Select(n.values).Names())
}

// runCells pushes the header and then each row, in the columns of format.CellSchema.
func (n *Transpose) runCells(ctx context.Context, sink exec.Sink) error {
	width := n.tiles.Len() + 1
	err := exec.Run(ctx, n.Env, n.header.source(n.Env, n.tiles.Len()), &exec.Transform{Next: sink, Start: func(push exec.Push) exec.Push {
		row := format.NewCellRow(width, true, push) // the source has one morsel
		return func(names *column.Batch) error { return row.Add(names.Columns[0]) }
	}})
	if err != nil {
		return err
	}
	names := n.rowNames()
	return exec.Run(ctx, n.Env, n.tiles.Bands(len(n.values), func() func(*Band, exec.Push) error {
		return func(band *Band, push exec.Push) (err error) {
			row := format.NewCellRow(width, false, push)
			for c := band.From; c < band.To && err == nil; c++ {
				if err = row.Add(names.Slice(c, c+1)); err == nil {
					err = band.Column(c, row.Add)
				}
			}
			return err
		}
	}), sink)
}
