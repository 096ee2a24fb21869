package generic

import (
	"database/sql"
	"math"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
)

// ValueOf returns what to bind for a row of a flat vector that is not null, or else a problem that completes a sentence about the cell.
type ValueOf func(v *column.Vector, row int) (value any, problem diag.Text)

// Value is the usual ValueOf: numbers and bytes as they are, and all else as text.
func Value(v *column.Vector, row int) (any, diag.Text) {
	switch kind := v.Type.Kind; {
	case kind == column.Bool:
		return int64(v.Data[row]), ""
	case kind.IsInteger() && (kind != column.Uint64 || v.Int(row) >= 0):
		return v.Int(row), ""
	case kind.IsFloat() && math.IsNaN(v.Float(row)):
		return nil, "is a value that this database does not hold"
	case kind.IsFloat():
		return v.Float(row), ""
	case kind == column.Binary:
		return append([]byte{}, v.Bytes(row)...), ""
	}
	return string(column.AppendText(nil, v, row)), ""
}

// Inserter returns a writer into a table, which binds up to so many values at a time.
func (s *Session) Inserter(env format.Env, table string, schema column.Schema, mostValues int, valueOf ValueOf) format.Writer {
	return &inserter{Session: s, env: env, table: table, schema: schema, rowsAtOnce: max(mostValues/len(schema), 1), valueOf: valueOf}
}

type inserter struct {
	*Session
	env        format.Env
	table      string
	schema     column.Schema
	rowsAtOnce int
	valueOf    ValueOf
	full       *sql.Stmt // for rowsAtOnce
}

// statementBytes keeps a statement well within the packet that a server allows.
const statementBytes = 1 << 20

func (w *inserter) Encoder() format.Encoder { return encoder{w} }

type encoder struct{ *inserter }

func (encoder) Close() {}

// Encode keeps the values in the part's Meta. Its Bytes only stand for their size.
func (e encoder) Encode(part *format.Part, batches ...*column.Batch) (err error) {
	const valueBytes = 32
	values, _ := part.Meta.([]any)
	size := 0
	for _, batch := range batches {
		for row := range batch.Len {
			for c, v := range batch.Columns {
				var value any
				var problem diag.Text
				if !v.IsNull(row) {
					value, problem = e.valueOf(v.Entry(row))
				}
				if values, size = append(values, value), size+valueBytes+sizeOf(value); problem != "" {
					return column.BadCell(batch, e.schema[c].Name, &column.CellError{Row: row, Text: string(column.AppendText(nil, v, row)), Problem: problem})
				}
			}
		}
	}
	if part.Bytes, err = e.env.Pool.Grow(part.Bytes, size); err == nil {
		part.Bytes, part.Meta = part.Bytes[:len(part.Bytes)+size], values
	}
	return err
}

func sizeOf(value any) int {
	switch v := value.(type) {
	case string:
		return len(v)
	case []byte:
		return len(v)
	}
	return 0
}

func (w *inserter) Write(part *format.Part) (err error) {
	width := len(w.schema)
	for values, _ := part.Meta.([]any); len(values) > 0 && err == nil; {
		rows := 0
		for size := 0; rows < w.rowsAtOnce && rows*width < len(values) && size < statementBytes; rows++ {
			for _, value := range values[rows*width:][:width] {
				size += sizeOf(value)
			}
		}
		err, values = w.insert(rows, values[:rows*width]), values[rows*width:]
	}
	return err
}

func (w *inserter) insert(rows int, values []any) (err error) {
	statement := func() string {
		row := "(" + strings.Repeat("?,", len(w.schema)-1) + "?)"
		return "insert into " + w.table + " values " + strings.Repeat(row+",", rows-1) + row
	}
	if rows < w.rowsAtOnce {
		return w.ExecWith(statement(), values...)
	} else if w.full == nil {
		if w.full, err = w.conn.PrepareContext(w.ctx, statement()); err != nil {
			return err
		}
	}
	_, err = w.full.ExecContext(w.ctx, values...)
	return err
}

func (w *inserter) Close() error {
	if w.full == nil {
		return nil
	}
	return w.full.Close()
}
