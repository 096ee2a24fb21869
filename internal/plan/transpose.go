package plan

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/reshape"
	"github.com/tenon/tenon/internal/exec/write"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

// transposeNode keeps its input in tiles, and reads them back by column.
//
// Its columns are known only once the input has been read, which is therefore done as the plan is bound. Each of them
// takes memory in every later step. So where nothing but delimited text follows, it has no columns of its own: it gives
// its cells one after another, and a row may be of any length.
type transposeNode struct {
	env    exec.Env
	input  Node
	values []int // the input's columns that become rows
	cell   column.Type
	header transposeHeader
	tiles  *reshape.Tiles
	loaded bool
	schema column.Schema // nil if it gives cells
}

func (p *Plan) bindTranspose(ctx context.Context, t *spec.Transpose) (Node, error) {
	outputs := len(p.Outputs.Outputs())
	input, err := p.bind(ctx, t.Input)
	if err != nil {
		return nil, err
	}
	n := &transposeNode{env: p.env, input: input}
	if n.header, err = p.bindHeader(input, t); err != nil {
		return nil, err
	}
	if n.values = others(input.Schema(), []int{n.header.column}); len(n.values) == 0 {
		return nil, spec.Errorf(spec.UsageError, "the header is the only column, so there is nothing to transpose").In(input.Name())
	}
	n.cell = transposedType(input.Schema().Select(n.values))
	n.tiles = reshape.NewTiles(p.env, n.cell, len(n.values))
	if p.releases = append(p.releases, n.tiles.Release, n.header.names.Release); p.unread == t || p.sideways == t {
		return n, nil
	}
	typing := write.NewTyping(p.env, input.Schema().Select(n.values), nil)
	if err := n.load(ctx, func(ctx context.Context, sink exec.Sink) error {
		if n.cell.Kind == column.Text {
			sink = exec.Tee{sink, exec.Pick(n.values, typing)}
		}
		return p.runNow(ctx, input, sink, outputs)
	}); err != nil {
		return nil, err
	}
	if n.cell.Kind == column.Text { // it stays so, but in a typed format takes the type that typed columns would have given it
		n.cell.Spelling = n.cell.Spelling.Copy()
		n.cell.Spelling.Floats = areNumbers(typing.Profiles())
		n.cell.Spelling.Marked = !n.cell.Spelling.Floats
	}
	return n, n.makeColumns(ctx)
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

// transposedType is float64 if every column is of numbers, and otherwise text.
func transposedType(columns column.Schema) column.Type {
	numbers, kind := true, column.Text
	for _, field := range columns {
		if numbers = numbers && field.Type.Kind.IsNumber(); field.Type.Kind == column.Binary {
			kind = column.Binary
		} else if field.Type.Kind != column.Text {
			kind = max(kind, column.String)
		}
	}
	if numbers {
		kind = column.Float64
	}
	t := column.Of(kind)
	for i := 0; i < len(columns) && kind == column.Text; i++ { // for their spellings
		if i == 0 {
			t = columns[0].Type
		}
		t = column.Common(t, columns[i].Type)
	}
	return t
}

func (n *transposeNode) load(ctx context.Context, rows feed) error {
	alike := n.input.Schema().Select(n.values)
	for i := range alike {
		alike[i].Type = n.cell
	}
	var values exec.Sink = &exec.Convert{Schema: alike, From: n.values, Exact: true, Hint: "cast it to text first, with select", Next: n.tiles}
	if err := n.header.read(ctx, n.env, func(header exec.Sink) error { return rows(ctx, exec.Tee{header, values}) }); err != nil {
		return err
	}
	n.loaded = true
	if err := n.tiles.Seal(); err != nil {
		return err
	}
	return n.header.checkNumbered(n.tiles.Len())
}

func (n *transposeNode) makeColumns(ctx context.Context) error {
	// About what a column takes in a worker's batch and in a writer, however few its rows.
	const columnBytes = 2 << 10
	size := columnBytes * n.tiles.Len()
	n.env.Settings.Threads = int(min(max(n.env.Pool.Room()/2/(size+1), 1), int64(n.env.Settings.Threads)))
	if err := n.env.Pool.Charge(size * int64(n.env.Settings.Threads)); err != nil {
		return spec.Errorf(spec.MemoryError, "%s need about %s, which is more than the memory limit leaves", spec.Count(n.tiles.Len()+1, "column"),
			memory.FormatSize(size)).Hintf("raise --memory-limit; or end with transpose and write CSV, which takes any number of columns")
	}
	return exec.ReadInOrder(ctx, n.header.source(n.env, n.tiles.Len()), func(names *column.Batch) error {
		for i := range names.Len {
			n.schema = append(n.schema, column.Field{Name: string(names.Columns[0].Bytes(i)), Type: n.cell})
		}
		n.schema[0].Type = column.Of(column.String)
		return nil
	})
}

func (n *transposeNode) Name() string { return "the transposed table" }

func (n *transposeNode) Schema() column.Schema {
	if n.schema == nil {
		return format.CellSchema()
	}
	return n.schema
}

func (n *transposeNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	if !n.loaded {
		err := n.load(ctx, func(ctx context.Context, sink exec.Sink) error {
			return n.input.Run(ctx, Request{Columns: n.input.Schema().Positions()}, sink)
		})
		if err != nil {
			return err
		}
	}
	switch {
	case len(want.Columns) == 0:
		return exec.Run(ctx, n.env, exec.Batches([]*column.Batch{{Len: len(n.values)}}, nil), sink)
	case n.schema == nil:
		return n.runCells(ctx, sink)
	}
	const mostCells = 256 << 10
	names, width := n.rowNames(), int(n.tiles.Len())
	return exec.Run(ctx, n.env, n.tiles.Bands(min(max(mostCells/(width+1), 1), n.env.Settings.BatchRows), func() func(*reshape.Band, exec.Push) error {
		matrix, builders := column.NewAppender(n.cell), make([]column.Builder, len(want.Columns))
		batch := column.Batch{Columns: make([]*column.Vector, len(want.Columns))}
		return func(band *reshape.Band, push exec.Push) error {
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

func (n *transposeNode) rowNames() *column.Vector {
	return column.TextVector(n.input.Schema().Select(n.values).Names())
}

// runCells pushes the header and then each row, in the columns of format.CellSchema.
func (n *transposeNode) runCells(ctx context.Context, sink exec.Sink) error {
	width := n.tiles.Len() + 1
	err := exec.Run(ctx, n.env, n.header.source(n.env, n.tiles.Len()), &exec.Transform{Next: sink, Start: func(push exec.Push) exec.Push {
		row := format.NewCellRow(width, true, push) // the source has one morsel
		return func(names *column.Batch) error { return row.Add(names.Columns[0]) }
	}})
	if err != nil {
		return err
	}
	names := n.rowNames()
	return exec.Run(ctx, n.env, n.tiles.Bands(len(n.values), func() func(*reshape.Band, exec.Push) error {
		return func(band *reshape.Band, push exec.Push) (err error) {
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
