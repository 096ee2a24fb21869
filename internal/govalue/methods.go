package govalue

import (
	"database/sql/driver"
	"encoding"
	"fmt"
	"reflect"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

// This file serves Go types that convert themselves.

// scanner is sql.Scanner.
type scanner interface{ Scan(any) error }

// methods are those that a type has, or a pointer to it.
type methods struct {
	values, marshals, scans, unmarshals bool
	// gives is the type of what its zero value converts to, or nil if that is null or fails.
	gives reflect.Type
	// numeric says that this is the text of a number. The decimal types and those of math/big are known by their Sign, since a
	// version or a hexadecimal id may look like a number too.
	numeric bool
}

var typeMethods sync.Map // of *methods, by reflect.Type

// methodsOf returns nil for a type that has none, or that a column holds as it is.
func methodsOf(t reflect.Type) (m *methods) {
	if t.PkgPath() == "" {
		return nil
	} else if known, ok := typeMethods.Load(t); ok {
		m, _ = known.(*methods)
		return m
	}
	own := methods{values: has[driver.Valuer](t), marshals: has[encoding.TextMarshaler](t), scans: has[scanner](t), unmarshals: has[encoding.TextUnmarshaler](t)}
	if own != (methods{}) && t != timeType && t != ratType && !isUUID(t) && nullableOf(t) == nil {
		m = &own
		if zero, err := m.export(reflect.New(t).Elem()); err == nil && zero.IsValid() {
			m.gives, m.numeric = zero.Type(), zero.Kind() == reflect.String && has[interface{ Sign() int }](t)
		}
	}
	typeMethods.Store(t, m)
	return m
}

// has does not count a method that a struct takes from one of several fields, since that would lose the others.
func has[I any](t reflect.Type) bool {
	implements := func(t reflect.Type) bool {
		return t.Implements(reflect.TypeFor[I]()) || reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
	}
	if t.Kind() == reflect.Struct && t.NumField() > 1 {
		for f := range t.Fields() {
			if f.Anonymous && implements(f.Type) {
				return false
			}
		}
	}
	return t.Kind() != reflect.Interface && implements(t)
}

func (m *methods) exports() bool { return m != nil && (m.values || m.marshals) }

// columnType is untyped text for numbers of any scale, and for values of which nothing is known.
func (m *methods) columnType(t reflect.Type) (column.Type, error) {
	if m.numeric || m.gives == nil && m.values || m.gives == t {
		return column.Of(column.Text), nil
	} else if m.gives == nil {
		return column.Of(column.String), nil
	}
	return TypeOf(m.gives, "")
}

// spells reports whether a type's text is what a column of a kind has of it. An enum's number, or an address's bytes, go as they are.
func spells(t reflect.Type, kind column.Kind) bool {
	own, flat := kinds[t.Kind()]
	return (!flat || own == column.String || kind == column.String || kind == column.Text) && (!isBytes(t) || kind != column.Binary)
}

// export returns what a value converts to, which for null is the zero Value.
func (m *methods) export(value reflect.Value) (_ reflect.Value, err error) {
	defer diag.Blame(&err, value.Type())
	if !value.CanAddr() {
		copied := reflect.New(value.Type()).Elem()
		copied.Set(value)
		value = copied
	}
	if valuer, ok := reflect.TypeAssert[driver.Valuer](value.Addr()); ok && m.values {
		plain, err := valuer.Value()
		return content(reflect.ValueOf(plain)), err
	} else if marshaler, ok := reflect.TypeAssert[encoding.TextMarshaler](value.Addr()); ok && m.marshals {
		text, err := marshaler.MarshalText()
		return reflect.ValueOf(string(text)), err
	}
	return reflect.Value{}, nil
}

// imports reports whether a type reads a column of a kind for itself.
func (m *methods) imports(t reflect.Type, kind column.Kind) bool {
	switch {
	case m == nil:
		return false
	case kind.IsNested(): // which is JSON to a type that has no parts to take its own
		return m.scans && t.Kind() != reflect.Slice && t.Kind() != reflect.Map && (t.Kind() != reflect.Struct || fieldsOf(t) == nil)
	}
	return m.scans || m.unmarshals && spells(t, kind)
}

// readThrough has a value read a row for itself. A Scanner gets text as the type that its own Value gives.
func (r *reader) readThrough(m *methods, dst reflect.Value, v *column.Vector, row int) (err error) {
	var value any
	switch isText := v.Type.Kind.HasViews(); {
	case isNullFor(dst.Type(), v, row):
		if !m.scans {
			return cannotHoldNull(dst.Type())
		}
	case m.scans && !isText:
		value = DriverValue(v, row)
	case m.scans && m.gives != nil && m.gives != dst.Type() && m.gives.Kind() != reflect.String:
		parsed := reflect.New(m.gives).Elem()
		if value = DriverValue(v, row); r.read(parsed, v, row) == nil { // or else it may be a name
			value = parsed.Interface()
		}
	case m.numeric || !m.scans:
		text, problem := column.AppendText(r.text[:0], v, row), diag.Text("")
		if r.text = text; m.numeric {
			if text, problem = v.Type.Spelling.Plain(&r.plain, text, column.Decimal.Styles()); problem != "" {
				return &column.CellError{Text: string(r.text), Problem: problem}
			}
		}
		value = string(text)
	default:
		value = DriverValue(v, row)
	}
	defer diag.Blame(&err, dst.Type())
	if s, ok := reflect.TypeAssert[scanner](dst.Addr()); ok && m.scans {
		err = s.Scan(value)
	} else if u, ok := reflect.TypeAssert[encoding.TextUnmarshaler](dst.Addr()); ok {
		err = u.UnmarshalText(fmt.Append(nil, value))
	}
	if err != nil {
		refusal := diag.Errorf(diag.DataError, "a Go %s refuses %s: %s", dst.Type().String(), diag.Quote(string(column.AppendText(nil, v, row))), err.Error())
		refusal.Value, refusal.Cause = string(column.AppendText(nil, v, row)), err
		return refusal
	}
	return nil
}
