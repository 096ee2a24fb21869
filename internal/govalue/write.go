package govalue

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/key"
)

// Vector returns a slice's values as a vector of type t. A row is null where valid, unless that is nil, is false.
func Vector(values reflect.Value, valid []bool, t column.Type) (*column.Vector, *CellError) {
	w, out := new(writer), column.NewAppender(t)
	out.Reserve(values.Len())
	if element := values.Type().Elem(); valid == nil && values.Len() > 0 && sameBytes(element, t) {
		out.Fixed(unsafe.Slice((*byte)(values.UnsafePointer()), values.Len()*t.Kind.Width()))
		return out.Finish(), nil
	}
	for row := range values.Len() {
		if valid != nil && !valid[row] {
			out.Null()
		} else if err := w.write(out, values.Index(row)); err != nil {
			return nil, CellOf(row, err)
		}
	}
	return out.Finish(), nil
}

// sameBytes reports whether values of a Go type are laid out as those of t are.
func sameBytes(goType reflect.Type, t column.Type) bool {
	kind, flat := kinds[goType.Kind()]
	return flat && kind == t.Kind && kind != column.String && goType != durationType && int(goType.Size()) == kind.Width() && methodsOf(goType) == nil
}

type writer struct {
	parser
	text []byte
	row  reflect.Type // nil unless the values are rows
}

func mismatch(goType reflect.Type, t *column.Type) error {
	return fmt.Errorf("a Go %s does not convert to or from %s", goType, t)
}

// content returns what pointers, interfaces and nullable types lead to, which for null is the zero Value.
func content(value reflect.Value) reflect.Value {
	for range column.MaxDepth {
		switch kind := value.Kind(); {
		case kind == reflect.Pointer || kind == reflect.Interface:
			value = value.Elem()
		case kind == reflect.Struct && nullableOf(value.Type()) != nil:
			n := nullableOf(value.Type())
			if !value.FieldByIndex(n.valid.Index).Bool() {
				return reflect.Value{}
			}
			value = value.FieldByIndex(n.value.Index)
		default:
			return value
		}
	}
	return value
}

func (w *writer) write(out *column.Appender, value reflect.Value) error {
	value = content(value)
	t := out.Type()
	if kind := value.Kind(); value.IsValid() && !t.Kind.IsNested() && (kind != reflect.Slice && kind != reflect.Map || !value.IsNil()) {
		if m := methodsOf(value.Type()); m.exports() && (m.values || spells(value.Type(), t.Kind)) {
			var err error
			if value, err = m.export(value); err != nil {
				return err
			}
		}
	}
	switch kind := value.Kind(); {
	case !value.IsValid(), (kind == reflect.Slice || kind == reflect.Map) && value.IsNil():
		out.Null()
		return nil
	case t.Kind == column.List && (kind == reflect.Slice || kind == reflect.Array):
		for i := range value.Len() {
			if err := w.write(out.Child(0), value.Index(i)); err != nil {
				return err
			}
		}
	case t.Kind == column.Map && (kind == reflect.Map || kind == reflect.Slice || kind == reflect.Array):
		return w.writeMap(out, value)
	case t.Kind == column.Struct:
		return w.writeStruct(out, value)
	case t.Kind.IsNested():
		return mismatch(value.Type(), t)
	default:
		return w.writeFlat(out, value)
	}
	out.Close()
	return nil
}

// writeMap takes a list of entries, which keep their order, or a Go map, which has none and so goes in order of its keys.
func (w *writer) writeMap(out *column.Appender, value reflect.Value) error {
	entries, given := out.Child(0), column.NewAppender(*out.Child(0).Type())
	for k, v := range value.Seq2() {
		var err error
		if value.Kind() != reflect.Map {
			err = w.write(given, v)
		} else if err = cmp.Or(w.write(given.Child(0), k), w.write(given.Child(1), v)); err == nil {
			given.Close()
		}
		if err != nil {
			return err
		}
	}
	all := given.Finish()
	if all.NullCount() > 0 || all.Children[0].NullCount() > 0 {
		return errors.New("a map's key cannot be null")
	}
	keys := make([][]byte, all.Len)
	for i := range keys {
		keys[i] = key.Order{}.Append(nil, all.Children[0], i)
	}
	order := slices.SortedFunc(slices.Values(column.Positions(0, all.Len)), func(a, b int) int { return bytes.Compare(keys[a], keys[b]) })
	for i, row := range order {
		if i > 0 && bytes.Equal(keys[row], keys[order[i-1]]) {
			return fmt.Errorf("%s would have the key %q twice", out.Type(), column.AppendText(nil, all.Children[0], row))
		}
		if value.Kind() != reflect.Map {
			row = i
		}
		entries.Row(all, row)
	}
	out.Close()
	return nil
}

// writeStruct takes a Go struct or a map by name. A member that it lacks is null.
func (w *writer) writeStruct(out *column.Appender, value reflect.Value) error {
	members, next := out.Type().Fields, 0
	add := func(name string, member reflect.Value) error {
		at := next
		if next++; at >= len(members) || members[at].Name != name {
			if named := membersNamed(members, name); len(named) == 1 {
				at = named[0]
			} else {
				at = -1
			}
		}
		if at < 0 || out.Child(at).Len() > out.Len() {
			return fmt.Errorf("%s has no member for %q", out.Type(), name)
		}
		return inMember(name, w.write(out.Child(at), member))
	}
	switch t := value.Type(); {
	case IsRecord(t):
		if t != w.row {
			if err := checkExported(t, false); err != nil {
				return err
			}
		}
		for _, f := range fieldsOf(t) {
			member := f.in(value)
			if f.nullZero && member.IsValid() && member.IsZero() {
				member = reflect.Value{}
			}
			if err := add(f.name, member); err != nil {
				return err
			}
		}
	case t.Kind() == reflect.Map && t.Key().Kind() == reflect.String:
		for name, member := range value.Seq2() {
			if err := add(name.String(), member); err != nil {
				return err
			}
		}
	default:
		return mismatch(t, out.Type())
	}
	for i := range members {
		if out.Child(i).Len() == out.Len() {
			out.Child(i).Null()
		}
	}
	out.Close()
	return nil
}

func (w *writer) writeFlat(out *column.Appender, value reflect.Value) error {
	t, goType := out.Type(), value.Type()
	switch {
	case goType == timeType && t.Kind.IsDateTime():
		dateTime, _ := reflect.TypeAssert[time.Time](value)
		return writeTime(out, dateTime)
	case goType == durationType && (t.Kind == column.Duration || t.Kind == column.Time):
		perTick, length := int64(time.Second)/t.Unit.PerSecond(), time.Duration(value.Int())
		if value.Int()%perTick != 0 || t.Kind == column.Time && (length < 0 || length >= 24*time.Hour) {
			return fmt.Errorf("%s does not fit in %s", length, t)
		}
		out.Word(uint64(value.Int() / perTick))
	case goType == durationType:
		return mismatch(goType, t)
	case isUUID(goType) && t.Kind == column.UUID:
		var id [16]byte
		reflect.Copy(reflect.ValueOf(id[:]), value)
		out.Fixed(id[:])
	case t.Kind == column.Float64 && value.CanFloat():
		out.Word(math.Float64bits(value.Float()))
	case t.Kind.IsSigned() && value.CanInt() && int(goType.Size()) <= t.Kind.Width():
		out.Word(uint64(value.Int()))
	default:
		return w.writeThroughText(out, value)
	}
	return nil
}

// writeTime takes a time's wall clock, where the type has no zone. The zero time is null where the type does not reach the year 1.
func writeTime(out *column.Appender, value time.Time) error {
	t, m := out.Type(), column.DateTime{Seconds: value.Unix(), Nanos: int32(value.Nanosecond())}
	if _, offset := value.Zone(); !t.Zoned {
		m.Seconds += int64(offset)
	}
	ticks, fits := m.Ticks(t.Unit)
	if t.Kind == column.Date {
		ticks = m.Seconds / column.SecondsPerDay
		fits = m.Seconds%column.SecondsPerDay == 0 && m.Nanos == 0 && ticks == int64(int32(ticks))
	}
	if !fits && value.IsZero() {
		out.Null()
		return nil
	} else if !fits {
		return fmt.Errorf("%s does not fit in %s; declare a type that holds it, such as timestamp(us,utc)", value.Format(time.RFC3339Nano), t)
	}
	out.Word(uint64(ticks))
	return nil
}

func (w *writer) writeThroughText(out *column.Appender, value reflect.Value) error {
	t, text := out.Type(), w.text[:0]
	switch goType := value.Type(); {
	case value.Kind() == reflect.String:
		text = append(text, value.String()...)
	case isBytes(goType):
		text = append(text, value.Bytes()...)
	case value.Kind() == reflect.Bool:
		text = strconv.AppendBool(text, value.Bool())
	case value.CanInt():
		text = strconv.AppendInt(text, value.Int(), 10)
	case value.CanUint():
		text = strconv.AppendUint(text, value.Uint(), 10)
	case value.CanFloat():
		text = column.AppendFloat(text, value.Float(), goType.Bits())
	case goType == timeType && t.Kind.HasViews():
		instant, _ := reflect.TypeAssert[time.Time](value)
		text = instant.AppendFormat(text, time.RFC3339Nano)
	case goType == ratType:
		ratio, _ := reflect.TypeAssert[big.Rat](value)
		places, exact := ratio.FloatPrec()
		if !exact {
			return fmt.Errorf("no decimal is %s", ratio.String())
		}
		text = append(text, ratio.FloatString(places)...)
	default:
		return mismatch(goType, t)
	}
	if w.text = text; t.Kind == column.Binary && t.Size == 0 || t.Kind == column.Text || t.Kind == column.String && utf8.Valid(text) {
		out.Bytes(text)
		return nil
	}
	if t.Kind == column.Null || t.Size > 0 && len(text) != int(t.Size) {
		return fmt.Errorf("%q does not fit in %s", text, t)
	}
	parsed, err := w.parse(text, *t)
	if err == nil {
		out.Row(parsed, 0)
	}
	return err
}
