// Package govalue converts between Go values and vectors, and refuses any conversion that would change a value.
package govalue

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/internal/column"
)

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
	ratType      = reflect.TypeFor[big.Rat]()
)

var kinds = map[reflect.Kind]column.Kind{
	reflect.Bool: column.Bool, reflect.String: column.String, reflect.Float32: column.Float32, reflect.Float64: column.Float64,
	reflect.Int: column.Int64, reflect.Int8: column.Int8, reflect.Int16: column.Int16, reflect.Int32: column.Int32, reflect.Int64: column.Int64,
	reflect.Uint: column.Uint64, reflect.Uint8: column.Uint8, reflect.Uint16: column.Uint16, reflect.Uint32: column.Uint32, reflect.Uint64: column.Uint64,
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

func isUUID(t reflect.Type) bool {
	return t.Kind() == reflect.Array && t.Len() == 16 && t.Elem().Kind() == reflect.Uint8
}

// TypeOf returns the type that is declared or, if that is empty, the one that holds every value of a Go type.
func TypeOf(t reflect.Type, declared string) (column.Type, error) { return typeOf(t, declared, 0) }

func typeOf(t reflect.Type, declared string, depth int) (column.Type, error) {
	switch kind, flat := kinds[t.Kind()]; {
	case declared != "":
		return column.ParseType(declared)
	case depth > column.MaxDepth:
		return column.Type{}, fmt.Errorf("%s nests too deeply, or holds itself", t)
	case t == durationType:
		return column.Type{Kind: column.Duration, Unit: column.Nano}, nil
	case t == timeType:
		return column.Type{Kind: column.Timestamp, Unit: column.Nano, Zoned: true}, nil
	case flat:
		return column.Of(kind), nil
	case isBytes(t):
		return column.Of(column.Binary), nil
	case isUUID(t):
		return column.Of(column.UUID), nil
	case t == ratType || t.Kind() == reflect.Interface:
		return column.Type{}, fmt.Errorf("a Go %s needs its type declared, as in decimal(12,2)", t)
	}
	return nestedTypeOf(t, depth+1)
}

func nestedTypeOf(t reflect.Type, depth int) (column.Type, error) {
	switch t.Kind() {
	case reflect.Pointer:
		return typeOf(t.Elem(), "", depth)
	case reflect.Slice, reflect.Array:
		element, err := typeOf(t.Elem(), "", depth)
		return column.ListOf(element), err
	case reflect.Map:
		key, err := typeOf(t.Key(), "", depth)
		if err != nil {
			return key, err
		}
		value, err := typeOf(t.Elem(), "", depth)
		return column.MapOf(key, value), err
	case reflect.Struct:
		var members []column.Field
		for _, f := range fieldsOf(t) {
			member, err := typeOf(f.goType, f.declared, depth)
			if err != nil {
				return member, fmt.Errorf("field %s: %w", f.name, err)
			}
			members = append(members, column.Field{Name: f.name, Type: member})
		}
		if members != nil {
			return column.StructOf(members...), nil
		}
	}
	return column.Type{}, fmt.Errorf("no column holds a Go %s", t)
}

// field is a field of a Go struct that is a column or a member.
type field struct {
	name, declared string
	goType         reflect.Type
	index          []int
}

var structFields sync.Map // of []field, by reflect.Type

// fieldsOf returns the exported fields, as their tags name them. Those of an embedded struct count as its own.
func fieldsOf(t reflect.Type) (fields []field) {
	if known, ok := structFields.Load(t); ok {
		fields, _ = known.([]field)
		return fields
	}
	for f := range t.Fields() {
		tag := f.Tag.Get("tenon")
		name, declared, _ := strings.Cut(tag, ",")
		if f.Anonymous && tag == "" && IsRecord(f.Type) {
			for _, inner := range fieldsOf(f.Type) {
				inner.index = append([]int{f.Index[0]}, inner.index...)
				fields = append(fields, inner)
			}
		} else if f.IsExported() && tag != "-" {
			fields = append(fields, field{cmp.Or(name, f.Name), declared, f.Type, f.Index})
		}
	}
	structFields.Store(t, fields)
	return fields
}

// memberOf returns the position of the member that has a name: exactly, or else but for its case. It is -1 if none has.
func memberOf(members []column.Field, name string) int {
	if at := slices.IndexFunc(members, func(m column.Field) bool { return m.Name == name }); at >= 0 {
		return at
	}
	return slices.IndexFunc(members, func(m column.Field) bool { return strings.EqualFold(m.Name, name) })
}

// CellError is a value that does not convert, with the row and, in a struct, the member that it is in.
type CellError struct {
	Row    int
	Member string
	Err    error
}

func (e *CellError) Error() string { return e.Err.Error() }

// inMember names the outermost member in which an error lies.
func inMember(name string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*CellError](err); ok {
		return &CellError{Member: name, Err: fmt.Errorf("member %q: %w", inner.Member, inner.Err)}
	}
	return &CellError{Member: name, Err: err}
}

func inRow(row int, err error) *CellError {
	cell, ok := errors.AsType[*CellError](err)
	if !ok {
		cell = &CellError{Err: err}
	}
	cell.Row = row
	return cell
}

// parser reads one text at a time as a value of a flat type.
type parser struct {
	caster column.Caster
	cell   column.Builder
}

// parse returns a vector of one row, valid until the next call.
func (p *parser) parse(text []byte, t column.Type) (*column.Vector, error) {
	p.cell.Start(column.Of(column.Text), 1)
	p.cell.SetBytes(0, text)
	p.caster.To = t
	return p.caster.Cast(p.cell.Finish())
}
