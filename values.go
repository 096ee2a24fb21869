package tenon

import (
	"iter"
	"reflect"

	"github.com/tenon/tenon/internal/bind"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/govalue"
	"github.com/tenon/tenon/internal/table"
)

// Column is a column's values, for [NewTable].
type Column struct {
	Name string
	// Values is a slice, which is copied. A nil pointer, slice, map or interface in it is null, and so is a nullable
	// value that is not Valid.
	Values any
	// Valid, if not nil, has an entry for each value, which is false where that is null.
	Valid []bool
	// Type, such as "decimal(12,2)", "date" or "list(int32)", is what the values convert to; one that would change is an
	// error. By default it follows their Go type:
	//
	//	bool, int8 … uint64, float32, float64   the same; int and uint have 64 bits
	//	string, []byte, [16]byte                text, binary, uuid
	//	time.Time                               timestamp(ns,utc)
	//	time.Duration                           duration(ns)
	//	a slice, a struct, a map                list, struct, map
	//	sql.NullInt64, sql.Null[T] and the like that of the value inside
	//	a driver.Valuer, a TextMarshaler        that of what its zero value gives, but untyped text for a number's digits
	//	*big.Rat, any                           none: the type must be given
	//
	// A string converts to any flat type, as a cell of a text file does. A time.Time gives a date, or a timestamp that has
	// no zone, its wall clock. A time.Duration gives a time of day. A slice of entries, as in [Table.Rows], gives a map,
	// whose keys must differ once they are converted. A nullable value is any driver.Valuer that is a value and then Valid.
	// The zero time.Time is null, unless the type reaches the year 1. An enum that is given a type of number keeps its own.
	Type string
}

// NewTable returns a table of columns, which must be equally long.
func NewTable(columns ...Column) (*Table, error) {
	schema, vectors := make(column.Schema, len(columns)), make([]*column.Vector, len(columns))
	for i, c := range columns {
		values := reflect.ValueOf(c.Values)
		if values.Kind() != reflect.Slice || c.Valid != nil && len(c.Valid) != values.Len() {
			return nil, &Error{Kind: UsageError, Column: c.Name, Problem: "Values must be a slice, and Valid nil or just as long"}
		}
		t, err := govalue.TypeOf(values.Type().Elem(), c.Type)
		if err != nil {
			return nil, &Error{Kind: UsageError, Column: c.Name, Problem: err.Error()}
		}
		var cell *govalue.CellError
		if vectors[i], cell = govalue.Vector(values, c.Valid, t); cell != nil {
			return nil, cellError(nil, c.Name, cell)
		}
		schema[i] = column.Field{Name: c.Name, Type: t}
	}
	return tableOf(table.New(schema, vectors))
}

// cellError explains a value of the named column or, with no name, of a struct that stands for a row. The origin may be nil.
func cellError(origin column.Origin, name string, cell *govalue.CellError) error {
	if origin == nil {
		origin = exec.Numbered(diag.Place{Path: "the table", Row: 1})
	}
	return publicError(cell.Explain(origin.Locate(cell.Row), name))
}

// Values returns a copy of a column. Text is parsed if T is not text, and any value can be a string. A value that T would
// change is an error, but that a fraction becomes the nearest float; so is a null, unless T can be nil or is
// nullable, as sql.NullInt64 is, or is time.Time. A sql.Scanner or an encoding.TextUnmarshaler reads its own value.
// Empty text that would have to be parsed is null. Text from a file is read in its column's
// spelling, as a query reads it, and a cell whose value is in doubt is an error.
func Values[T any](t *Table, name string) ([]T, error) {
	position, err := bind.Find(t.data(), name)
	if err != nil {
		return nil, publicError(err)
	}
	values := make([]T, t.Len())
	if cell := govalue.Fill(reflect.ValueOf(values), t.values.Rows.Columns[position[0]], t.values.Schema[position[0]].Type); cell != nil {
		return nil, cellError(t.values.Rows.Origin, name, cell)
	}
	return values, nil
}

// Rows yields each row as a new slice of Go values: nil for null; bool; the integer or float of the column's size;
// *big.Rat for decimal; string for text; []byte for binary; [16]byte for uuid; time.Time in UTC for date and timestamp;
// time.Duration for time and duration, or a string for one beyond its 292 years; []any for list; map[string]any for struct;
// and for map a list of its entries, each a struct of "key" and "value".
func (t *Table) Rows() iter.Seq[[]any] {
	return func(yield func([]any) bool) {
		for i, rows := 0, t.data().Rows; i < rows.Len; i++ {
			row := make([]any, len(rows.Columns))
			for c, v := range rows.Columns {
				row[c] = govalue.Any(v, i)
			}
			if !yield(row) {
				return
			}
		}
	}
}
