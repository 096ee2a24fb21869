package govalue

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"time"
	"unsafe"

	"github.com/tenon/tenon/internal/column"
)

// Fill sets each element of a slice, which is as long as v and is zero, to its row. The type is v's in its schema,
// which says how its text is spelt.
func Fill(values reflect.Value, v *column.Vector, t column.Type) *CellError {
	v = column.Relabelled(v, t)
	if v.Valid == nil && v.Dict == nil && v.Len > 0 && sameBytes(values.Type().Elem(), v.Type) {
		copy(unsafe.Slice((*byte)(values.UnsafePointer()), v.Len*v.Width()), v.Data)
		return nil
	}
	r := new(reader)
	if r.readColumn(values.Type().Elem(), false, v, values.Index) {
		return nil
	}
	for row := range v.Len {
		values.Index(row).SetZero()
		if err := r.read(values.Index(row), v, row); err != nil {
			return CellOf(row, err)
		}
	}
	return nil
}

type reader struct {
	parser
	text, plain []byte
	matches     map[pairing]members
}

// pairing is a Go struct, and the vector that it is read from.
type pairing struct {
	goType reflect.Type
	vector *column.Vector
}

// members are those of a struct's that the fields of a Go struct take, in their order.
type members struct {
	schema  column.Schema
	vectors []*column.Vector
}

func cannotHoldNull(t reflect.Type) error {
	return fmt.Errorf("a Go %s cannot hold null; use a pointer, or end its tag with ,nullzero", t)
}

func holdsNull(t reflect.Type) bool {
	kind := t.Kind()
	return kind == reflect.Pointer || kind == reflect.Interface || kind == reflect.Slice || kind == reflect.Map || nullableOf(t) != nil
}

func (r *reader) readField(dst reflect.Value, zeroForNull bool, v *column.Vector, row int) error {
	if zeroForNull && isNullFor(dst.Type(), v, row) {
		return nil
	}
	return r.read(dst, v, row)
}

func (r *reader) read(dst reflect.Value, v *column.Vector, row int) error {
	goType := dst.Type()
	switch kind := dst.Kind(); {
	case (holdsNull(goType) || goType == timeType) && isNullFor(goType, v, row):
	case nullableOf(goType) != nil:
		n := nullableOf(goType)
		dst.FieldByIndex(n.valid.Index).SetBool(true)
		return r.read(dst.FieldByIndex(n.value.Index), v, row)
	case methodsOf(goType).imports(goType, v.Type.Kind):
		return r.readThrough(methodsOf(goType), dst, v, row)
	case v.IsNull(row):
		return cannotHoldNull(goType)
	case kind == reflect.Pointer && goType.Elem() != goType:
		if err := allocate(dst); err != nil {
			return err
		}
		return r.read(dst.Elem(), v, row)
	case kind == reflect.Interface && goType.NumMethod() == 0:
		dst.Set(reflect.ValueOf(Any(v, row)))
	case v.Type.Kind == column.Struct && IsRecord(goType):
		return r.readStruct(dst, v, row)
	case v.Type.Kind == column.Struct && goType == reflect.TypeFor[map[string]any]():
		dst.Set(reflect.ValueOf(Any(v, row)))
	case v.Type.Kind == column.Map && kind == reflect.Map:
		return r.readMap(dst, v, row)
	case (v.Type.Kind == column.List || v.Type.Kind == column.Map) && (kind == reflect.Slice || kind == reflect.Array):
		return r.readList(dst, v, row)
	default:
		return r.readFlat(dst, v, row)
	}
	return nil
}

// isNullFor reports whether a row is null to a Go type. Empty text and a missing value are, wherever it would have to be parsed.
func isNullFor(goType reflect.Type, v *column.Vector, row int) bool {
	if null := v.IsNull(row); null || !v.Type.Kind.HasViews() {
		return null
	}
	cells, entry := v.Entry(row)
	if column.MarkOf(cells.Bytes(entry)) == 0 {
		return false
	}
	if !isParsed(goType) {
		return false
	}
	plain, _ := v.Type.Spelling.Plain(new([]byte), cells.Bytes(entry), column.Bool.Styles())
	return len(plain) == 0
}

// isParsed reports whether a Go type takes text for its value.
func isParsed(goType reflect.Type) bool {
	for range column.MaxDepth {
		if n := nullableOf(goType); n != nil {
			goType = n.value.Type
		} else if goType.Kind() == reflect.Pointer {
			goType = goType.Elem()
		} else {
			break
		}
	}
	kind, flat := kinds[goType.Kind()]
	return flat && kind != column.String || methodsOf(goType) != nil && methodsOf(goType).numeric || goType == timeType || goType == ratType || isUUID(goType)
}

func (r *reader) readStruct(dst reflect.Value, v *column.Vector, row int) error {
	m, known := r.matches[pairing{dst.Type(), v}]
	if !known {
		positions, failure := Match(dst.Type(), v.Type.Fields)
		if failure != nil {
			return failure
		} else if r.matches == nil {
			r.matches = map[pairing]members{}
		}
		m = members{column.Schema(v.Type.Fields).Select(positions), column.Pick(nil, v.Children, positions)}
		r.matches[pairing{dst.Type(), v}] = m
	}
	return r.readFields(dst, fieldsOf(dst.Type()), m.schema, m.vectors, row)
}

// readFields leaves an embedded pointer nil if all the fields behind it are null.
func (r *reader) readFields(dst reflect.Value, fields []field, schema column.Schema, vectors []*column.Vector, row int) error {
	for i, f := range fields {
		if f.indirect && !isNullFor(f.goType, vectors[i], row) {
			if err := f.reach(dst); err != nil {
				return inMember(schema[i].Name, err)
			}
		}
	}
	for i, f := range fields {
		if target := f.in(dst); target.IsValid() {
			if err := r.readField(target, f.nullZero, vectors[i], row); err != nil {
				return inMember(schema[i].Name, err)
			}
		}
	}
	return nil
}

func (r *reader) readList(dst reflect.Value, v *column.Vector, row int) (err error) {
	from, to := v.Elements(row)
	if dst.Kind() == reflect.Slice {
		dst.Set(reflect.MakeSlice(dst.Type(), to-from, to-from))
	} else if dst.Len() != to-from {
		return fmt.Errorf("a Go %s cannot hold %d elements", dst.Type(), to-from)
	}
	for i := from; i < to && err == nil; i++ {
		err = r.read(dst.Index(i-from), v.Children[0], i)
	}
	return err
}

func (r *reader) readMap(dst reflect.Value, v *column.Vector, row int) error {
	from, to := v.Elements(row)
	dst.Set(reflect.MakeMapWithSize(dst.Type(), to-from))
	for i, entries := from, v.Children[0].Children; i < to; i++ {
		key, value := reflect.New(dst.Type().Key()).Elem(), reflect.New(dst.Type().Elem()).Elem()
		if err := cmp.Or(r.read(key, entries[0], i), r.read(value, entries[1], i)); err != nil {
			return err
		}
		if key.Comparable() {
			dst.SetMapIndex(key, value)
		}
	}
	if dst.Len() != to-from {
		return errors.New("a Go map cannot hold these keys, or one repeats; use a slice of structs with a Key and a Value")
	}
	return nil
}

func (r *reader) readFlat(dst reflect.Value, v *column.Vector, row int) (err error) {
	goType := dst.Type()
	if dst.Kind() == reflect.String || isBytes(goType) {
		if text := r.textOf(v, row); dst.Kind() == reflect.String {
			dst.SetString(string(text))
		} else {
			dst.SetBytes(append([]byte{}, text...))
		}
		return nil
	}
	if v, row, err = r.convert(goType, v, row); err != nil {
		return err
	}
	switch {
	case v.IsNull(row):
		return fmt.Errorf("a Go %s cannot hold empty text or a missing value", goType)
	case goType == timeType || goType == durationType || isUUID(goType):
		value, err := exactAny(v, row)
		if err == nil {
			dst.Set(reflect.ValueOf(value).Convert(goType))
		}
		return err
	case goType == ratType:
		dst.Set(reflect.ValueOf(ratio(v, row)).Elem())
	default:
		setFlat(dst, v, row)
	}
	return nil
}

// setFlat takes a vector of the kind of a Go bool or number.
func setFlat(dst reflect.Value, v *column.Vector, row int) {
	switch {
	case dst.Kind() == reflect.Bool:
		dst.SetBool(v.Data[row] != 0)
	case dst.CanInt():
		dst.SetInt(v.Int(row))
	case dst.CanUint():
		dst.SetUint(uint64(v.Int(row)))
	default:
		dst.SetFloat(v.Float(row))
	}
}

// convert returns a value in a type that a flat Go type can be set from.
func (r *reader) convert(goType reflect.Type, v *column.Vector, row int) (_ *column.Vector, _ int, err error) {
	kind, flat := kinds[goType.Kind()]
	t, own := column.Of(kind), v.Type.Kind
	switch {
	case goType == timeType && own.IsDateTime(), goType == durationType && (own == column.Duration || own == column.Time),
		goType == ratType && (own.IsInteger() || own == column.Decimal), isUUID(goType) && own == column.UUID,
		goType != durationType && flat && (own == kind || kind == column.Float64 && own == column.Float32):
		v, row = v.Entry(row)
		return v, row, nil
	}
	r.text = column.AppendText(r.text[:0], v, row)
	text, problem := v.Type.Spelling.Plain(&r.plain, r.text, stylesOf(goType))
	switch {
	case problem != "":
		return nil, 0, &column.CellError{Text: string(r.text), Problem: problem}
	case goType == timeType:
		m, _ := column.ParseDateTime(text)
		if t = (column.Type{Kind: column.Timestamp, Unit: column.Micro, Zoned: m.Zoned}); m.Nanos%1000 != 0 {
			t.Unit = column.Nano
		}
	case goType == ratType:
		var number column.Number
		number.Scan(text)
		t = column.Type{Kind: column.Decimal, Precision: column.MaxPrecision, Scale: uint8(min(max(number.Places(), 0), column.MaxPrecision))}
	case goType == durationType || isUUID(goType):
		t, _ = TypeOf(goType, "")
	case !flat:
		return nil, 0, mismatch(goType, &v.Type)
	}
	v, err = r.parse(text, t)
	return v, 0, err
}

// stylesOf returns those in which text may spell a value of a flat Go type.
func stylesOf(goType reflect.Type) column.Styles {
	switch goType {
	case timeType:
		return column.Timestamp.Styles()
	case ratType:
		return column.Decimal.Styles()
	case durationType:
		return column.Duration.Styles()
	}
	return kinds[goType.Kind()].Styles()
}

func ratio(v *column.Vector, row int) *big.Rat {
	value, _ := new(big.Rat).SetString(string(column.AppendText(nil, v, row)))
	return value
}

// Any returns a row as the Go value that is closest to its type. A duration that no time.Duration holds is its text.
func Any(v *column.Vector, row int) any {
	if v.IsNull(row) {
		return nil
	}
	v, row = v.Entry(row)
	switch v.Type.Kind {
	case column.Struct:
		members := make(map[string]any, len(v.Children))
		for i, member := range v.Children {
			members[v.Type.Fields[i].Name] = Any(member, row)
		}
		return members
	case column.List, column.Map:
		from, to := v.Elements(row)
		elements := make([]any, to-from)
		for i := range elements {
			elements[i] = Any(v.Children[0], from+i)
		}
		return elements
	}
	value, err := exactAny(v, row)
	if err != nil {
		return string(column.AppendText(nil, v, row))
	}
	return value
}

func exactAny(v *column.Vector, i int) (any, error) {
	switch v.Type.Kind {
	case column.Bool:
		return v.Data[i] != 0, nil
	case column.Int8:
		return int8(v.Int(i)), nil
	case column.Int16:
		return int16(v.Int(i)), nil
	case column.Int32:
		return int32(v.Int(i)), nil
	case column.Int64:
		return v.Int(i), nil
	case column.Uint8:
		return uint8(v.Int(i)), nil
	case column.Uint16:
		return uint16(v.Int(i)), nil
	case column.Uint32:
		return uint32(v.Int(i)), nil
	case column.Uint64:
		return uint64(v.Int(i)), nil
	case column.Float32:
		return column.Values[float32](v)[i], nil
	case column.Float64:
		return v.Float(i), nil
	case column.Decimal:
		return ratio(v, i), nil
	case column.Date, column.Timestamp:
		return timeOf(column.DateTimeAt(v, i)), nil
	case column.Time, column.Duration:
		if nanos, fits := column.IntervalAt(v, i).Ticks(column.Nano); fits {
			return time.Duration(nanos), nil
		}
		return nil, fmt.Errorf("%s is too long for a time.Duration", column.AppendText(nil, v, i))
	case column.UUID:
		return column.Values[[16]byte](v)[i], nil
	case column.Binary:
		return append([]byte{}, v.Bytes(i)...), nil
	}
	return string(v.Bytes(i)), nil
}
