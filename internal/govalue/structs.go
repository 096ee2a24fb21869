package govalue

import (
	"fmt"
	"reflect"
	"time"

	"github.com/tenon/tenon/internal/column"
)

// StructOf returns the struct that a Go type is, or points to, or nil if there is none.
func StructOf(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if !IsRecord(t) {
		return nil
	}
	return t
}

// MatchError is a field of a Go struct that has no member, or several.
type MatchError struct {
	Field   string
	Members []string
}

func (e *MatchError) Error() string {
	if e.Members == nil {
		return fmt.Sprintf("the struct has no member %q", e.Field)
	}
	return fmt.Sprintf("the field %s could take any of the members %q", e.Field, e.Members)
}

// Match returns the position of the member that each field of a Go struct takes.
func Match(goType reflect.Type, members column.Schema) (positions []int, _ *MatchError) {
	for _, f := range fieldsOf(goType) {
		named := membersNamed(members, f.name)
		if len(named) == 0 {
			return nil, &MatchError{Field: f.name}
		} else if len(named) > 1 {
			return nil, &MatchError{f.name, members.Select(named).Names()}
		}
		positions = append(positions, named[0])
	}
	return positions, nil
}

// WantValues says, before any row is read, which of the columns that Match has given will be parsed.
func WantValues(goType reflect.Type, columns column.Schema) {
	for i, f := range fieldsOf(goType) {
		if isParsed(f.goType) {
			columns[i].Type.Spelling.Want()
		}
	}
}

// StructReader makes structs of rows, for one goroutine.
type StructReader struct {
	reader
	// Columns are those that Match has given, one for each field.
	Columns column.Schema
}

// Fill sets each element of a slice of structs, or of pointers to them, which is zero. It sets all those before a failure.
func (r *StructReader) Fill(rows reflect.Value, vectors []*column.Vector) *CellError {
	row := rows.Index
	if t := rows.Type().Elem(); t.Kind() == reflect.Pointer {
		for i := range rows.Len() {
			rows.Index(i).Set(reflect.New(t.Elem()))
		}
		row = func(i int) reflect.Value { return rows.Index(i).Elem() }
	}
	fields, done, labelled := fieldsOf(StructOf(rows.Type().Elem())), true, make([]*column.Vector, len(vectors))
	for i, f := range fields {
		labelled[i] = column.Relabelled(vectors[i], r.Columns[i].Type)
		done = done && !f.indirect && r.readColumn(f.goType, f.nullZero, labelled[i], func(i int) reflect.Value { return row(i).FieldByIndex(f.index) })
	}
	clear(r.matches)
	for i := 0; i < rows.Len() && !done; i++ {
		row(i).SetZero()
		if err := r.readFields(row(i), fields, r.Columns, labelled, i); err != nil {
			return CellOf(i, err)
		}
	}
	return nil
}

// StructWriter makes rows of structs, or of pointers to them.
type StructWriter struct {
	writer
	Schema column.Schema
	out    *column.Appender
	zones  []*time.Location // see checkClock
}

// NewStructWriter returns one for a struct whose fields are a table's columns.
func NewStructWriter(t reflect.Type) (*StructWriter, error) {
	row, err := structTypeOf(t, []reflect.Type{t}, true)
	if err != nil {
		return nil, err
	}
	return &StructWriter{writer: writer{row: t}, Schema: row.Fields, out: column.NewAppender(row)}, nil
}

// Reserve makes room for some rows.
func (w *StructWriter) Reserve(rows int) { w.out.Reserve(rows) }

// Append copies a row. A nil pointer is a row of nulls. After a failure the writer is of no more use.
func (w *StructWriter) Append(row reflect.Value) error { return w.write(w.out, row) }

// Take returns the rows since it was last called.
func (w *StructWriter) Take() []*column.Vector {
	rows := w.out.Finish()
	w.out = column.NewAppender(rows.Type)
	return rows.Children
}
