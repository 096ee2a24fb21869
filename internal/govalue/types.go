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
	"github.com/tenon/tenon/internal/diag"
)

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
	ratType      = reflect.TypeFor[big.Rat]()

	mutexType, readMutexType = reflect.TypeFor[sync.Mutex](), reflect.TypeFor[sync.RWMutex]()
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

// IsRatio reports whether a Go type is big.Rat, or a pointer to it.
func IsRatio(t reflect.Type) bool { return t == ratType || t == reflect.PointerTo(ratType) }

// TypeOf returns the type that is declared or, if that is empty, the one that holds every value of a Go type.
func TypeOf(t reflect.Type, declared string) (column.Type, error) { return typeOf(t, declared, nil) }

// typeOf is TypeOf for a Go type that lies within others.
func typeOf(t reflect.Type, declared string, within []reflect.Type) (column.Type, error) {
	switch kind, flat := kinds[t.Kind()]; {
	case declared != "":
		return column.ParseType(declared)
	case slices.Contains(within, t):
		return column.Type{}, fmt.Errorf("a Go %s holds itself, which no column can", t)
	case len(within) > column.MaxDepth:
		return column.Type{}, fmt.Errorf("a Go %s nests too deeply", within[0])
	case nullableOf(t) != nil:
		return typeOf(nullableOf(t).value.Type, "", append(within, t))
	case methodsOf(t).exports():
		return methodsOf(t).columnType(t)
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
	return nestedTypeOf(t, append(within, t))
}

func nestedTypeOf(t reflect.Type, within []reflect.Type) (column.Type, error) {
	switch t.Kind() {
	case reflect.Pointer:
		return typeOf(t.Elem(), "", within)
	case reflect.Slice, reflect.Array:
		element, err := typeOf(t.Elem(), "", within)
		return column.ListOf(element), err
	case reflect.Map:
		key, err := typeOf(t.Key(), "", within)
		if err != nil {
			return key, err
		}
		value, err := typeOf(t.Elem(), "", within)
		return column.MapOf(key, value), err
	case reflect.Struct:
		return structTypeOf(t, within, false)
	}
	return column.Type{}, fmt.Errorf("no column holds a Go %s", t)
}

func structTypeOf(t reflect.Type, within []reflect.Type, isRow bool) (column.Type, error) {
	var members []column.Field
	for _, f := range fieldsOf(t) {
		if slices.Contains(column.Schema(members).Names(), f.name) {
			return column.Type{}, fmt.Errorf("two fields are named %s; give one another name, or \"-\", in its tag", f.name)
		}
		member, err := typeOf(f.goType, f.declared, within)
		if err != nil {
			return member, fmt.Errorf("field %s: %w", f.name, err)
		}
		members = append(members, column.Field{Name: f.name, Type: member})
	}
	if members == nil {
		return column.Type{}, fmt.Errorf("no column holds a Go %s", t)
	}
	return column.StructOf(members...), checkExported(t, isRow)
}

// membersNamed returns the positions of the members that have a name: exactly, or else but for its case, or else but for
// that and what parts its words.
func membersNamed(members []column.Field, name string) (named []int) {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold, sameWords} {
		for i, m := range members {
			if same(m.Name, name) {
				named = append(named, i)
			}
		}
		if named != nil {
			break
		}
	}
	return named
}

var partings = strings.NewReplacer("_", "", " ", "", "-", "")

func sameWords(a, b string) bool { return strings.EqualFold(partings.Replace(a), partings.Replace(b)) }

// CellError is a value that does not convert, with the row and, in a struct, the member that it is in.
type CellError struct {
	Row    int
	Member string
	Err    error
}

func (e *CellError) Error() string { return e.Err.Error() }

// Explain returns the error for a value that lies at a place, in the named column or, with no name, in a struct that stands for a row.
func (e *CellError) Explain(place diag.Place, name string) *diag.Error {
	err := &diag.Error{Kind: diag.DataError, Problem: diag.MessageOf(e.Err), Cause: e.Err}
	if own, ok := errors.AsType[*diag.Error](e.Err); ok {
		*err = *own
	} else if text, ok := errors.AsType[*column.CellError](e.Err); ok {
		err.Value = text.Text
	}
	if err.Place, err.Column = place, cmp.Or(name, e.Member); name != "" && e.Member != "" {
		err.Problem = diag.Textf("member %s: %s", diag.Quote(e.Member), err.Problem)
	}
	return err
}

// CellOf returns an error in converting a row as a CellError.
func CellOf(row int, err error) *CellError {
	cell, ok := errors.AsType[*CellError](err)
	if !ok {
		cell = &CellError{Err: err}
	}
	cell.Row = row
	return cell
}

// inMember names the outermost member in which an error lies.
func inMember(name string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*CellError](err); ok {
		return &CellError{Member: name, Err: diag.Errorf(diag.DataError, "member %q: %v", inner.Member, inner.Err)}
	}
	return &CellError{Member: name, Err: err}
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
	p.caster.To, p.caster.Spelling = t, nil
	return p.caster.Cast(p.cell.Finish())
}
