package govalue

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// field is a field of a Go struct that is a column or a member.
type field struct {
	name, declared string
	goType         reflect.Type
	index          []int
	named          bool // by its tag
	nullZero       bool // its zero value stands for null
	indirect       bool // it lies behind an embedded pointer
}

// IsRecord reports whether a Go type is a struct that stands for its fields.
func IsRecord(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t != timeType && t != ratType && nullableOf(t) == nil
}

// isEmbedded reports whether a field is a struct that lends its own. One that only its methods can read is a value.
func isEmbedded(f reflect.StructField) bool {
	t := StructOf(f.Type)
	return f.Anonymous && t != nil && (methodsOf(t) == nil || !slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return !f.IsExported() }))
}

var structFields sync.Map // of []field, by reflect.Type

// fieldsOf returns the exported fields, as their tags name them, with those of embedded structs that no other hides.
func fieldsOf(t reflect.Type) (fields []field) {
	if known, ok := structFields.Load(t); ok {
		fields, _ = known.([]field)
		return fields
	}
	all := appendFields(nil, t, nil, nil)
	for _, f := range all {
		if !slices.ContainsFunc(all, f.hiddenBy) {
			fields = append(fields, f)
		}
	}
	structFields.Store(t, fields)
	return fields
}

// appendFields appends even the hidden fields of t, which is embedded at index within the given structs.
func appendFields(fields []field, t reflect.Type, index []int, within []reflect.Type) []field {
	if slices.Contains(within, t) {
		return fields
	}
	for f := range t.Fields() {
		tag, at := f.Tag.Get("tenon"), slices.Concat(index, f.Index)
		rest, nullZero := strings.CutSuffix(tag, ",nullzero")
		name, declared, _ := strings.Cut(rest, ",")
		if embedded := isEmbedded(f); embedded && tag == "" {
			own := len(fields)
			fields = appendFields(fields, StructOf(f.Type), at, append(within, t))
			for i := own; i < len(fields) && f.Type.Kind() == reflect.Pointer; i++ {
				fields[i].indirect = true
			}
		} else if (embedded || f.IsExported()) && tag != "-" {
			fields = append(fields, field{name: cmp.Or(name, f.Name), declared: declared, goType: f.Type, index: at, named: name != "", nullZero: nullZero})
		}
	}
	return fields
}

var lostState sync.Map // of error, by reflect.Type

// checkExported refuses a struct that has state beyond its exported fields, as a decimal or an address may.
// The row itself may have some, since its author chooses the columns by exporting them.
func checkExported(t reflect.Type, isRow bool) error {
	known, ok := lostState.Load(t)
	if !ok || isRow {
		if known = findUnexported(t, isRow, nil); !isRow {
			lostState.Store(t, known)
		}
	}
	err, _ := known.(error)
	return err
}

func findUnexported(t reflect.Type, isRow bool, within []reflect.Type) error {
	if slices.Contains(within, t) {
		return nil
	}
	for f := range t.Fields() {
		tag, inner := f.Tag.Get("tenon"), f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch embedded := isEmbedded(f); {
		case tag == "-" || f.Name == "_" || inner.Size() == 0 || inner == mutexType || inner == readMutexType: // none of these is data
		case embedded && tag == "":
			if err := findUnexported(inner, false, append(within, t)); err != nil {
				return err
			}
		case !embedded && !f.IsExported() && !isRow:
			return fmt.Errorf("a Go %s would lose its unexported field %s; give it a MarshalText method, use a type that a column holds, or tag the field \"-\"", t, f.Name)
		}
	}
	return nil
}

// hiddenBy reports whether another field has a better claim to f's name. The shallower wins, and then the one with a tag.
func (f field) hiddenBy(other field) bool {
	if other.name != f.name || slices.Equal(other.index, f.index) {
		return false
	}
	return len(other.index) < len(f.index) || len(other.index) == len(f.index) && other.named && !f.named
}

// in returns the field of a struct, or the zero Value if it lies behind a nil pointer.
func (f field) in(record reflect.Value) reflect.Value {
	for _, i := range f.index {
		if record = reflect.Indirect(record); !record.IsValid() {
			break
		}
		record = record.Field(i)
	}
	return record
}

// reach allocates the embedded structs that the field lies in.
func (f field) reach(record reflect.Value) error {
	for _, i := range f.index[:len(f.index)-1] {
		if record = record.Field(i); record.Kind() == reflect.Pointer && record.IsNil() {
			if err := allocate(record); err != nil {
				return err
			}
		}
		record = reflect.Indirect(record)
	}
	return nil
}

func allocate(pointer reflect.Value) error {
	if !pointer.CanSet() {
		return fmt.Errorf("the embedded %s is not exported, so it cannot be allocated; export it, or embed it without a pointer", pointer.Type())
	}
	pointer.Set(reflect.New(pointer.Type().Elem()))
	return nil
}

// nullable is where a type such as sql.NullInt64 has its value and its Valid.
type nullable struct{ value, valid reflect.StructField }

var nullables sync.Map // of *nullable, by reflect.Type

// nullableOf returns nil unless t is a driver.Valuer made of a value and then Valid, or a struct that only embeds one.
func nullableOf(t reflect.Type) (n *nullable) {
	if t.Kind() != reflect.Struct || t.NumField() > 2 {
		return nil
	}
	if known, ok := nullables.Load(t); ok {
		n, _ = known.(*nullable)
		return n
	}
	fields := slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Anonymous && f.Type.Kind() == reflect.Struct })
	if t.Implements(reflect.TypeFor[driver.Valuer]()) && len(fields) == 2 && fields[0].IsExported() && !fields[0].Anonymous &&
		fields[1].Name == "Valid" && fields[1].Type.Kind() == reflect.Bool {
		n = &nullable{fields[0], fields[1]}
	}
	nullables.Store(t, n)
	return n
}
