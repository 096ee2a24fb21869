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
	r := &reader{matches: map[pairing][]int{}}
	for row := range v.Len {
		if err := r.read(values.Index(row), v, row); err != nil {
			return inRow(row, err)
		}
	}
	return nil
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

type reader struct {
	parser
	text, plain []byte
	matches     map[pairing][]int
}

// pairing is a Go struct, and the vector that it is read from.
type pairing struct {
	goType reflect.Type
	vector *column.Vector
}

func (r *reader) read(dst reflect.Value, v *column.Vector, row int) error {
	goType := dst.Type()
	switch kind := dst.Kind(); {
	case (kind == reflect.Pointer || kind == reflect.Interface || kind == reflect.Slice || kind == reflect.Map) && isNullFor(goType, v, row):
	case kind == reflect.Struct && nullableOf(goType) != nil:
		if n := nullableOf(goType); !isNullFor(goType, v, row) {
			dst.FieldByIndex(n.valid.Index).SetBool(true)
			return r.read(dst.FieldByIndex(n.value.Index), v, row)
		}
	case v.IsNull(row):
		return fmt.Errorf("a Go %s cannot hold null; use a pointer", goType)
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
		flat, entry := v.Entry(row)
		return r.readFlat(dst, flat, entry)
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
	if plain, _ := v.Type.Spelling.Plain(new([]byte), cells.Bytes(entry), column.Bool.Styles()); len(plain) > 0 {
		return false
	}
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
	return flat && kind != column.String || goType == timeType || goType == ratType || isUUID(goType)
}

// readStruct leaves an embedded pointer nil if all the fields behind it are null.
func (r *reader) readStruct(dst reflect.Value, v *column.Vector, row int) error {
	members, fields := v.Type.Fields, fieldsOf(dst.Type())
	positions, known := r.matches[pairing{dst.Type(), v}]
	if !known {
		var failure *MatchError
		if positions, failure = Match(dst.Type(), members); failure != nil {
			return failure
		}
		r.matches[pairing{dst.Type(), v}] = positions
	}
	for i, f := range fields {
		if len(f.index) == 1 {
			continue
		}
		if at := positions[i]; !isNullFor(f.goType, v.Children[at], row) {
			if err := f.reach(dst); err != nil {
				return inMember(members[at].Name, err)
			}
		}
	}
	for i, f := range fields {
		if at, target := positions[i], f.in(dst); target.IsValid() {
			if err := r.read(target, v.Children[at], row); err != nil {
				return inMember(members[at].Name, err)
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
		if r.text = column.AppendText(r.text[:0], v, row); dst.Kind() == reflect.String {
			dst.SetString(string(r.text))
		} else {
			dst.SetBytes(append([]byte{}, r.text...))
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
	case dst.Kind() == reflect.Bool:
		dst.SetBool(v.Data[row] != 0)
	case dst.CanInt():
		dst.SetInt(v.Int(row))
	case dst.CanUint():
		dst.SetUint(uint64(v.Int(row)))
	default:
		dst.SetFloat(v.Float(row))
	}
	return nil
}

// convert returns a value in a type that a flat Go type can be set from.
func (r *reader) convert(goType reflect.Type, v *column.Vector, row int) (_ *column.Vector, _ int, err error) {
	kind, flat := kinds[goType.Kind()]
	t, own := column.Of(kind), v.Type.Kind
	switch {
	case goType == timeType && own.IsDateTime(), goType == durationType && (own == column.Duration || own == column.Time),
		goType == ratType && (own.IsInteger() || own == column.Decimal), isUUID(goType) && own == column.UUID,
		goType != durationType && flat && (own == kind || kind == column.Float64 && own == column.Float32):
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
		m := column.DateTimeAt(v, i)
		return time.Unix(m.Seconds, int64(m.Nanos)).UTC(), nil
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
