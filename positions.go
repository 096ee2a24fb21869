package tenon

import (
	"math"
	"reflect"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/govalue"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/table"
)

// NoRow is the index that stands for no row: in a join's maps, and in [Table.Gather], where it gives a row of nulls.
// It is not -1, which is the last row.
const NoRow int64 = math.MinInt64

// Slice returns the rows from up to, but not including, to.
func (t *Table) Slice(from, to int) (*Table, error) { return tableOf(table.Slice(t.data(), from, to)) }

// Gather returns the rows at indices. A negative index counts from the end, [NoRow] gives a row of nulls, and any other
// that is out of range is an error.
func (t *Table) Gather(indices []int64) (*Table, error) {
	return tableOf(table.Gather(t.data(), indices, false))
}

// GatherOrNull is [Table.Gather], but that an index out of range gives a row of nulls.
func (t *Table) GatherOrNull(indices []int64) (*Table, error) {
	return tableOf(table.Gather(t.data(), indices, true))
}

// Scatter returns t with row k of source in place of the row at indices[k]. A negative index counts from the end, and of
// two that are equal the later counts. source has a row for each index, and the types of t's columns.
func (t *Table) Scatter(indices []int64, source *Table) (*Table, error) {
	return tableOf(table.Scatter(t.data(), indices, source.data(), false))
}

// ScatterValues is [Table.Scatter] with the same row for every index: a value for each column, which converts as in [Column].
func (t *Table) ScatterValues(indices []int64, values ...any) (*Table, error) {
	schema, row := t.data().Schema, &column.Batch{Len: 1, Columns: make([]*column.Vector, len(values))}
	if len(values) != len(schema) {
		return nil, publicError(diag.Errorf(diag.UsageError, "there are %d values for %s", len(values), diag.Count(int64(len(schema)), "column")))
	}
	for i, field := range schema {
		var cell *govalue.CellError
		if row.Columns[i], cell = govalue.Vector(reflect.ValueOf(values[i:i+1]), nil, field.Type); cell != nil {
			return nil, &Error{Kind: UsageError, Column: field.Name, Problem: diag.MessageOf(cell.Err).In(goTerms)}
		}
	}
	return tableOf(table.Scatter(t.data(), indices, &spec.Values{Schema: schema, Rows: row}, true))
}

// Filter returns the rows whose entry in mask is true.
func (t *Table) Filter(mask []bool) (*Table, error) { return tableOf(table.Filter(t.data(), mask)) }

// Repeat returns each row count times, with its copies together.
func (t *Table) Repeat(count int64) (*Table, error) {
	return t.RepeatEach(slices.Repeat([]int64{count}, t.Len()))
}

// RepeatEach is [Table.Repeat] with a count for each row.
func (t *Table) RepeatEach(counts []int64) (*Table, error) {
	return tableOf(table.RepeatEach(t.data(), counts))
}

// Interleave returns one column, named as the first, with the cells of each row in turn. The columns must have one type.
func (t *Table) Interleave() (*Table, error) { return tableOf(table.Interleave(t.data())) }

// Concat returns t's rows and then those of the others. Columns go by position, and must have the same types.
// [Query.Concat] matches them by name.
func (t *Table) Concat(others ...*Table) (*Table, error) {
	tables := []*spec.Values{t.data()}
	for _, other := range others {
		tables = append(tables, other.data())
	}
	return tableOf(table.Concat(tables...))
}
