// Package table works on tables in memory, by position. No function changes its arguments.
package table

import (
	"math"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/reshape"
	"github.com/tenon/tenon/internal/spec"
)

// Table is a schema and its rows.
type Table = spec.Values

const (
	// MaxRows is the most rows of a table, and the most elements of a column's lists.
	MaxRows = exec.MaxCollected
	// NoRow is the index that stands for a row of nulls.
	NoRow = math.MinInt64
)

func usagef(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.UsageError, format, args...)
}

// New returns a table of vectors, which must be equally long.
func New(schema column.Schema, columns []*column.Vector) (*Table, error) {
	t := &Table{Schema: schema, Rows: &column.Batch{Columns: columns}}
	for i, v := range columns {
		if t.Rows.Len = columns[0].Len; v.Len != t.Rows.Len {
			return nil, usagef("column %q has %s, and %q has %d", schema[i].Name, diag.Count(int64(v.Len), "row"), schema[0].Name, t.Rows.Len)
		}
		if tooLong(v) {
			return nil, exec.ErrTooLong()
		}
	}
	return t, nil
}

func tooLong(v *column.Vector) bool {
	return v.Len > MaxRows || slices.ContainsFunc(v.Children, tooLong)
}

// eachColumn returns a table of n rows, whose columns are made side by side where they are long.
func eachColumn(schema column.Schema, n int, build func(c int) *column.Vector) *Table {
	const longColumn = 64 << 10
	t := &Table{Schema: schema, Rows: &column.Batch{Len: n, Columns: make([]*column.Vector, len(schema))}}
	var making sync.WaitGroup
	for c := range schema {
		if n < longColumn {
			t.Rows.Columns[c] = build(c)
		} else {
			making.Go(func() { t.Rows.Columns[c] = build(c) })
		}
	}
	making.Wait()
	return t
}

func take(t *Table, rows []uint32, present column.Bitmap) *Table {
	return eachColumn(t.Schema, len(rows), func(c int) *column.Vector { return gather.Take(new(column.Builder), t.Rows.Columns[c], rows, present) })
}

// OfBatches returns a table of the rows of batches in turn.
func OfBatches(schema column.Schema, batches []*column.Batch) (*Table, error) {
	n := 0
	for _, batch := range batches {
		n += batch.Len
	}
	if n > MaxRows {
		return nil, exec.ErrTooLong()
	}
	t := eachColumn(schema, n, func(c int) *column.Vector {
		parts := make([]*column.Vector, len(batches))
		for i, batch := range batches {
			parts[i] = batch.Columns[c]
		}
		if len(parts) == 1 && parts[0].Type.Equal(schema[c].Type) {
			return parts[0]
		}
		return gather.Concat(schema[c].Type, parts...)
	})
	if slices.ContainsFunc(t.Rows.Columns, tooLong) {
		return nil, exec.ErrTooLong()
	}
	return t, nil
}

// sameType returns the type of a column that takes values of two, which may differ only in whether their text is typed.
func sameType(a, b column.Field) (column.Type, error) {
	if !a.Type.Declared().Equal(b.Type.Declared()) {
		return a.Type, usagef("column %q is %s, and %q is %s", a.Name, a.Type, b.Name, b.Type)
	}
	return column.Common(a.Type, b.Type), nil
}

// Concat returns the rows of each table in turn. Columns go by position, and have the first's names.
func Concat(tables ...*Table) (_ *Table, err error) {
	schema, batches := slices.Clone(tables[0].Schema), make([]*column.Batch, len(tables))
	for i, t := range tables {
		if batches[i] = t.Rows; len(t.Schema) != len(schema) {
			return nil, usagef("one table has %s, and another %d", diag.Count(int64(len(schema)), "column"), len(t.Schema))
		}
		for c, field := range t.Schema {
			if schema[c].Type, err = sameType(schema[c], field); err != nil {
				return nil, err
			}
		}
	}
	return OfBatches(schema, batches)
}

// Slice returns the rows from up to to.
func Slice(t *Table, from, to int) (*Table, error) {
	if from < 0 || from > to || to > t.Rows.Len {
		return nil, usagef("rows %d up to %d are not within a table of %s", from, to, diag.Count(int64(t.Rows.Len), "row"))
	}
	return &Table{Schema: t.Schema, Rows: t.Rows.Slice(from, to)}, nil
}

// place returns the row of n that an index means. A negative one counts from the end.
func place(index int64, n int) (uint32, bool) {
	if index < 0 {
		index += int64(n)
	}
	return uint32(index), uint64(index) < uint64(n)
}

func outOfRange(indices []int64, i, n int) error {
	return usagef("index %d, at position %d, is not within a table of %s", indices[i], i, diag.Count(int64(n), "row"))
}

// Gather returns the rows at indices. NoRow gives nulls, and so does an index that is out of range if lenient.
func Gather(t *Table, indices []int64, lenient bool) (*Table, error) {
	if len(indices) > MaxRows {
		return nil, exec.ErrTooLong()
	}
	rows := make([]uint32, len(indices))
	var present column.Bitmap
	for i, index := range indices {
		row, ok := place(index, t.Rows.Len)
		switch {
		case ok:
			rows[i] = row
			continue
		case !lenient && index != NoRow:
			return nil, outOfRange(indices, i, t.Rows.Len)
		case present == nil:
			present = present.Filled(len(indices))
		}
		present.Clear(i)
	}
	return take(t, rows, present), nil
}

// Scatter returns t with source's rows at indices. With repeat, source's one row goes to each.
func Scatter(t *Table, indices []int64, source *Table, repeat bool) (*Table, error) {
	if !repeat && len(indices) != source.Rows.Len {
		return nil, usagef("there are %d indices for %s", len(indices), diag.Count(int64(source.Rows.Len), "row"))
	}
	both, err := Concat(t, source)
	if err != nil {
		return nil, err
	}
	rows := gather.Range(nil, 0, t.Rows.Len)
	for i, index := range indices {
		row, ok := place(index, t.Rows.Len)
		if !ok {
			return nil, outOfRange(indices, i, t.Rows.Len)
		}
		rows[row] = uint32(t.Rows.Len + min(i, source.Rows.Len-1))
	}
	return take(both, rows, nil), nil
}

func checkOneEach(t *Table, n int, what string) error {
	if n != t.Rows.Len {
		return usagef("there are %d %s for %s", n, what, diag.Count(int64(t.Rows.Len), "row"))
	}
	return nil
}

// Filter returns the rows whose entry in mask is true.
func Filter(t *Table, mask []bool) (*Table, error) {
	if err := checkOneEach(t, len(mask), "entries in the mask"); err != nil {
		return nil, err
	}
	var rows []uint32
	for i, keep := range mask {
		if keep {
			rows = append(rows, uint32(i))
		}
	}
	return take(t, rows, nil), nil
}

// RepeatEach returns each row as often as its count says.
func RepeatEach(t *Table, counts []int64) (*Table, error) {
	if err := checkOneEach(t, len(counts), "counts"); err != nil {
		return nil, err
	}
	total := int64(0)
	for i, count := range counts {
		if count < 0 {
			return nil, usagef("row %d cannot be repeated %d times", i, count)
		}
		if total += min(count, MaxRows+1); total > MaxRows {
			return nil, exec.ErrTooLong()
		}
	}
	rows := make([]uint32, 0, total)
	for i, count := range counts {
		for range count {
			rows = append(rows, uint32(i))
		}
	}
	return take(t, rows, nil), nil
}

// Interleave returns one column, named as t's first, that has the cells of each row in turn.
func Interleave(t *Table) (_ *Table, err error) {
	if len(t.Schema) == 0 {
		return nil, usagef("the table has no columns")
	}
	field := t.Schema[0]
	for _, other := range t.Schema {
		if field.Type, err = sameType(field, other); err != nil {
			return nil, err
		}
	}
	if t.Rows.Len*len(t.Schema) > MaxRows {
		return nil, exec.ErrTooLong()
	}
	out := column.NewAppender(field.Type)
	reshape.Interleave(out, t.Rows.Columns, 0, t.Rows.Len)
	return New(column.Schema{field}, []*column.Vector{out.Finish()})
}
