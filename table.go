package tenon

import (
	"bytes"
	"iter"
	"math/big"
	"time"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
)

// Field is a column's name and type.
type Field struct {
	Name string
	// Type is spelt as in [ReadOptions.Types].
	Type string
	// Untyped marks text that came from a text file, and will take the plainest type that fits if written to Parquet.
	Untyped bool
}

func fieldsOf(schema column.Schema) (fields []Field) {
	for _, field := range schema {
		fields = append(fields, Field{field.Name, field.Type.String(), field.Type.Kind == column.Text})
	}
	return fields
}

// Table is rows in memory. It never changes, needs no closing, and is safe for concurrent use.
type Table struct {
	values spec.Values
	report Report
}

// Schema returns the table's columns.
func (t *Table) Schema() []Field { return fieldsOf(t.values.Schema) }

// Len returns the number of rows.
func (t *Table) Len() (rows int) {
	for _, batch := range t.values.Batches {
		rows += batch.Len
	}
	return rows
}

// Report accounts for the run of [Query.Collect] that made the table. It is zero for any other table.
func (t *Table) Report() Report { return t.report }

// Rows yields each row as a new slice of Go values: nil for null; bool; the integer or float of the column's size;
// *big.Rat for decimal; string for text; []byte for binary; [16]byte for uuid; time.Duration since midnight for time;
// and time.Time in UTC for date and timestamp.
func (t *Table) Rows() iter.Seq[[]any] {
	return func(yield func([]any) bool) {
		for _, batch := range t.values.Batches {
			for i := range batch.Len {
				row := make([]any, len(batch.Columns))
				for c, v := range batch.Columns {
					if !v.IsNull(i) {
						row[c] = goValue(v.Entry(i))
					}
				}
				if !yield(row) {
					return
				}
			}
		}
	}
}

func goValue(v *column.Vector, i int) any {
	switch v.Type.Kind {
	case column.Bool:
		return v.Data[i] != 0
	case column.Int8:
		return int8(v.Int(i))
	case column.Int16:
		return int16(v.Int(i))
	case column.Int32:
		return int32(v.Int(i))
	case column.Int64:
		return v.Int(i)
	case column.Uint8:
		return uint8(v.Int(i))
	case column.Uint16:
		return uint16(v.Int(i))
	case column.Uint32:
		return uint32(v.Int(i))
	case column.Uint64:
		return uint64(v.Int(i))
	case column.Float32:
		return column.Values[float32](v)[i]
	case column.Float64:
		return v.Float(i)
	case column.Decimal:
		value, _ := new(big.Rat).SetString(string(column.AppendText(nil, v, i)))
		return value
	case column.Date, column.Timestamp:
		m := column.MomentAt(v, i)
		return time.Unix(m.Seconds, int64(m.Nanos)).UTC()
	case column.Time:
		return time.Duration(v.Int(i)) * (time.Second / time.Duration(v.Type.Unit.PerSecond()))
	case column.UUID:
		return column.Values[[16]byte](v)[i]
	case column.Binary:
		return bytes.Clone(v.Bytes(i))
	default:
		return string(v.Bytes(i))
	}
}
