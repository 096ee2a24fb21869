package govalue

import (
	"reflect"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/column"
)

// This file reads the usual types a column at a time. It gives up at anything that would be an error, for reader.read to explain.

// readColumn sets the value that place gives for each row.
func (r *reader) readColumn(goType reflect.Type, zeroForNull bool, v *column.Vector, place func(row int) reflect.Value) bool {
	inner, target := goType, place
	if goType.Kind() == reflect.Pointer {
		inner, zeroForNull, target = goType.Elem(), true, func(row int) reflect.Value {
			value := reflect.New(goType.Elem())
			place(row).Set(value)
			return value.Elem()
		}
	}
	kind, flat := kinds[inner.Kind()]
	switch own := v.Type.Kind; {
	case inner == timeType && (own.HasViews() || own.IsDateTime()):
		return r.readTimes(v, target)
	case !flat || inner == durationType || own.IsNested() || methodsOf(inner) != nil:
		for row := range v.Len {
			if r.readField(place(row), zeroForNull, v, row) != nil {
				return false
			}
		}
		return true
	case kind == column.String:
		return r.readStrings(v, zeroForNull, target)
	case own != kind:
		r.caster.To, r.caster.Spelling = column.Of(kind), v.Type.Spelling
		var err error
		if v, err = r.caster.Cast(v); err != nil {
			return false
		}
	}
	for row := range v.Len {
		if !v.IsNull(row) {
			flat, i := v.Entry(row)
			setFlat(target(row), flat, i)
		} else if !zeroForNull {
			return false
		}
	}
	return true
}

// readStrings lets neighbours share an allocation, but so few that one which is kept holds little else.
func (r *reader) readStrings(v *column.Vector, zeroForNull bool, place func(row int) reflect.Value) bool {
	const sharedBytes = 256
	var shared strings.Builder
	for row := range v.Len {
		if v.IsNull(row) {
			if !zeroForNull {
				return false
			}
			continue
		}
		text := r.textOf(v, row)
		if len(text) > shared.Cap()-shared.Len() {
			shared.Reset()
			shared.Grow(max(len(text), sharedBytes))
		}
		shared.Write(text)
		place(row).SetString(shared.String()[shared.Len()-len(text):])
	}
	return true
}

func (r *reader) textOf(v *column.Vector, row int) []byte {
	if flat, i := v.Entry(row); flat.Type.Kind.HasViews() {
		return flat.Bytes(i)
	}
	r.text = column.AppendText(r.text[:0], v, row)
	return r.text
}

func (r *reader) readTimes(v *column.Vector, place func(row int) reflect.Value) bool {
	for row := range v.Len {
		if v.IsNull(row) {
			continue
		}
		flat, i := v.Entry(row)
		m, plain := column.DateTime{}, !flat.Type.Kind.HasViews()
		if plain {
			m = column.DateTimeAt(flat, i)
		} else if v.Type.Spelling.Trusts() {
			m, plain = column.ParseDateTime(flat.Bytes(i))
		}
		if plain {
			*(*time.Time)(place(row).Addr().UnsafePointer()) = timeOf(m)
		} else if !isNullFor(timeType, v, row) && r.readFlat(place(row), v, row) != nil {
			return false
		}
	}
	return true
}

func timeOf(m column.DateTime) time.Time { return time.Unix(m.Seconds, int64(m.Nanos)).UTC() }
