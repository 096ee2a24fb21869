package spark

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"

	"github.com/tenon/tenon/internal/spec"
)

// A query goes to the tasks in an encoding of its own, which only the same program reads. JSON would change text that is not
// UTF-8, and gob would lose a pointer to zero, such as that of --max-rows 0.

// verbs lists the queries that can be sent.
var verbs = []spec.Query{
	(*spec.Scan)(nil), (*spec.Concat)(nil), (*spec.Head)(nil), (*spec.Describe)(nil), (*spec.Filter)(nil), (*spec.Select)(nil),
	(*spec.Sort)(nil), (*spec.Join)(nil), (*spec.Cross)(nil), (*spec.Group)(nil), (*spec.Window)(nil), (*spec.Fill)(nil),
	(*spec.Dedup)(nil), (*spec.Sample)(nil), (*spec.Merge)(nil), (*spec.Explode)(nil), (*spec.Pivot)(nil), (*spec.Unpivot)(nil),
	(*spec.Transpose)(nil), (*spec.Rewrite)(nil), (*spec.Present)(nil), (*spec.Lookup)(nil),
}

// encode returns the bytes of plain data, which may hold queries.
func encode(value any) (_ []byte, err error) {
	defer spec.Recover(&err)
	return appendValue(nil, reflect.ValueOf(value)), nil
}

// appendValue puts a length, plus one, before whatever may be nil.
func appendValue(dst []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case v.CanInt():
		return binary.AppendUvarint(dst, uint64(v.Int()))
	case v.CanUint():
		return binary.AppendUvarint(dst, v.Uint())
	case kind == reflect.String:
		return append(binary.AppendUvarint(dst, uint64(v.Len())), v.String()...)
	case kind == reflect.Struct:
		for i := range v.NumField() {
			dst = appendValue(dst, v.Field(i))
		}
		return dst
	case v.IsZero():
		return append(dst, 0)
	case kind == reflect.Bool:
		return append(dst, 1)
	case kind == reflect.Pointer:
		return appendValue(append(dst, 1), v.Elem())
	case kind == reflect.Interface:
		if verb := slices.IndexFunc(verbs, func(q spec.Query) bool { return reflect.TypeOf(q) == v.Elem().Type() }); verb >= 0 {
			return appendValue(append(dst, byte(verb+1)), v.Elem())
		}
	case v.Type() == reflect.TypeFor[[]byte]():
		return append(binary.AppendUvarint(dst, uint64(v.Len()+1)), v.Bytes()...)
	case kind == reflect.Slice || kind == reflect.Map:
		dst = binary.AppendUvarint(dst, uint64(v.Len()+1))
		for key, element := range v.Seq2() {
			if kind == reflect.Map {
				dst = appendValue(dst, key)
			}
			dst = appendValue(dst, element)
		}
		return dst
	}
	panic(fmt.Sprintf("a %s cannot be sent to a task", v.Type()))
}

// decode sets what target points to from the bytes that encode gave for the same type.
func decode(data []byte, target any) (err error) {
	defer func() {
		if recover() != nil { // by reading past the end
			err = damagedJob()
		}
	}()
	d := decoder{data}
	if d.read(reflect.ValueOf(target).Elem()); len(d.rest) > 0 {
		return damagedJob()
	}
	return nil
}

func damagedJob() error {
	return spec.Errorf(spec.UsageError, "the job file is damaged, or is that of another build of Tenon")
}

type decoder struct{ rest []byte }

func (d *decoder) take(n uint64) (taken []byte) {
	taken, d.rest = d.rest[:n:len(d.rest)], d.rest[n:]
	return taken
}

func (d *decoder) read(v reflect.Value) {
	if v.Kind() == reflect.Struct {
		for i := range v.NumField() {
			d.read(v.Field(i))
		}
		return
	}
	n, size := binary.Uvarint(d.rest)
	d.take(uint64(max(size, 1)))
	switch kind := v.Kind(); {
	case n == 0:
	case v.CanInt():
		v.SetInt(int64(n))
	case v.CanUint():
		v.SetUint(n)
	case kind == reflect.String:
		v.SetString(string(d.take(n)))
	case kind == reflect.Bool:
		v.SetBool(true)
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.read(v.Elem())
	case kind == reflect.Interface:
		v.Set(d.value(reflect.TypeOf(verbs[n-1])))
	case v.Type() == reflect.TypeFor[[]byte]():
		v.SetBytes(slices.Clip(d.take(n - 1)))
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		for range n - 1 {
			v.Set(reflect.Append(v, d.value(v.Type().Elem())))
		}
	default:
		v.Set(reflect.MakeMap(v.Type()))
		for range n - 1 {
			v.SetMapIndex(d.value(v.Type().Key()), d.value(v.Type().Elem()))
		}
	}
}

func (d *decoder) value(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	d.read(v)
	return v
}
