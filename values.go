package tenon

import (
	"cmp"
	"errors"
	"iter"
	"reflect"

	"github.com/tenon/tenon/internal/bind"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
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
	//	*big.Rat, any                           none: the type must be given
	//
	// A string converts to any flat type, as a cell of a text file does. A time.Time gives a date, or a timestamp that has
	// no zone, its wall clock. A time.Duration gives a time of day. A slice of entries, as in [Table.Rows], gives a map,
	// whose keys must differ once they are converted. A nullable value is any driver.Valuer that is a value and then Valid.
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
			return nil, cellError(c.Name, cell)
		}
		schema[i] = column.Field{Name: c.Name, Type: t}
	}
	return tableOf(table.New(schema, vectors))
}

// cellError explains a value of the named column or, with no name, of a struct that stands for a row.
func cellError(name string, cell *govalue.CellError) error {
	err := &Error{Kind: DataError, Path: "the table", Row: int64(cell.Row) + 1, Column: cmp.Or(name, cell.Member), Problem: diag.MessageOf(cell.Err).In(goTerms)}
	if name != "" && cell.Member != "" {
		err.Problem = "member " + diag.Quote(cell.Member) + ": " + err.Problem
	}
	if text, ok := errors.AsType[*column.CellError](cell.Err); ok {
		err.Value = text.Text
	}
	return err
}

func notStruct[T any]() error {
	if t := reflect.TypeFor[T](); !govalue.IsRecord(t) {
		return &Error{Kind: UsageError, Problem: "a row must be a struct, and not a Go " + t.String()}
	}
	return nil
}

// FromStructs returns a table with a column for each exported field of T, whose type is as in [Column]. A tag can give it
// another name, a type or both, as in `tenon:"price,decimal(12,2)"`, and `tenon:"-"` leaves it out.
//
// A field that is a struct, embedded or not, must have no unexported fields but for mutexes and those tagged "-", since
// their values would be lost.
//
// The fields of an embedded struct, or of a pointer to one, count as T's own unless it has a tag. Of those with one name
// the least deeply embedded wins, then the one that a tag names, and a tie is an error. Those behind a nil pointer are null.
func FromStructs[T any](rows []T) (*Table, error) {
	if err := notStruct[T](); err != nil {
		return nil, err
	}
	t, err := govalue.RowTypeOf(reflect.TypeFor[T]())
	if err != nil {
		return nil, &Error{Kind: UsageError, Problem: err.Error()}
	}
	structs, cell := govalue.Rows(reflect.ValueOf(rows), t)
	if cell != nil {
		return nil, cellError("", cell)
	}
	return tableOf(table.New(t.Fields, structs.Children))
}

// ToStructs returns a table's rows. Each exported field of T takes the column of its name or its tag's, ignoring case if
// none has it exactly, and converts as in [Values]. A field that has no column, or several, is an error; other columns are left out.
//
// Fields are those of [FromStructs]. An embedded pointer stays nil where all its columns are null, and is otherwise
// allocated, which is an error if its type is not exported.
func ToStructs[T any](t *Table) ([]T, error) {
	if err := notStruct[T](); err != nil {
		return nil, err
	}
	data := t.data()
	if _, bad := govalue.Match(reflect.TypeFor[T](), data.Schema); bad != nil && bad.Members == nil {
		return nil, &Error{Kind: UsageError, Column: bad.Field, Problem: "the table has no such column", Hint: "name it in the field's tag, or tag the field \"-\""}
	} else if bad != nil {
		return nil, &Error{
			Kind: UsageError, Column: bad.Field, Problem: "the name is ambiguous, since the table has " + diag.List(bad.Members),
			Hint: "name one exactly in the field's tag, or rename the others",
		}
	}
	row := column.Field{Type: column.StructOf(data.Schema...)}
	return filled[T](row, column.Zip(row.Type, data.Rows.Columns, data.Rows.Len))
}

// Values returns a copy of a column. Text is parsed if T is not text, and any value can be a string. A value that T would
// change is an error, but that a fraction becomes the nearest float; so is a null, unless T can be nil or is
// nullable, as sql.NullInt64 is. Empty text that would have to be parsed is null. Text from a file is read in its column's
// spelling, as a query reads it, and a cell whose value is in doubt is an error.
func Values[T any](t *Table, name string) ([]T, error) {
	position, err := bind.Find(t.data(), name)
	if err != nil {
		return nil, publicError(err)
	}
	return filled[T](column.Field{Name: name, Type: t.values.Schema[position[0]].Type}, t.values.Rows.Columns[position[0]])
}

func filled[T any](field column.Field, v *column.Vector) ([]T, error) {
	values := make([]T, v.Len)
	if cell := govalue.Fill(reflect.ValueOf(values), v, field.Type); cell != nil {
		return nil, cellError(field.Name, cell)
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
