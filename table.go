package tenon

import (
	"slices"

	"github.com/tenon/tenon/internal/bind"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/table"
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

// Table is rows in memory, at most 2³¹−1 of them. It never changes, needs no closing, and is safe for concurrent use.
// Its methods work by position, and count rows from 0. Tables that are made from it may share its memory.
// A nil or zero Table has no columns and no rows.
//
// For joins, groups and the other verbs, start a query from it with [DB.From].
type Table struct {
	values *spec.Values
	report Report
}

func (t *Table) data() *spec.Values {
	if t == nil || t.values == nil {
		return &spec.Values{Rows: new(column.Batch)}
	}
	return t.values
}

func tableOf(values *spec.Values, err error) (*Table, error) {
	if err != nil {
		return nil, publicError(err)
	}
	return &Table{values: values}, nil
}

// Schema returns the table's columns.
func (t *Table) Schema() []Field { return fieldsOf(t.data().Schema) }

// Len returns the number of rows.
func (t *Table) Len() int { return t.data().Rows.Len }

// Report accounts for the run that made the table, if it is from [Query.Collect] or the last of [Query.Batches], and is otherwise zero.
func (t *Table) Report() Report {
	if t == nil {
		return Report{}
	}
	return t.report
}

// String shows the names, the types, and the first and last ten rows. It is for people, and its form may change.
func (t *Table) String() string { return table.Display(t.data()) }

// Size returns the bytes of the buffers that the table's values lie in, which it may share with other tables.
func (t *Table) Size() int64 { return table.Size(t.data()) }

// RowBits returns the bits that each row takes in Arrow's plainest layout: a value's own, with 8 for a bool and 32, 64
// or 128 for a decimal; 32 more for text, a list or a map; and one more at each level that has any null.
func (t *Table) RowBits() []int64 { return table.RowBits(t.data()) }

// Columns returns the named columns, in that order.
func (t *Table) Columns(names ...string) (*Table, error) {
	positions, err := bind.Find(t.data(), names...)
	return tableOf(table.Select(t.data(), positions), err)
}

// Beside returns t's columns and then other's, which must have as many rows.
func (t *Table) Beside(other *Table) (*Table, error) {
	a, b := t.data(), other.data()
	return tableOf(table.New(slices.Concat(a.Schema, b.Schema), slices.Concat(a.Rows.Columns, b.Rows.Columns)))
}
