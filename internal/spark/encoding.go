package spark

import (
	"encoding/binary"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/tenon/tenon/internal/bind"
	"github.com/tenon/tenon/internal/diag"
)

// A query goes to the tasks in an encoding of its own, which only the same program reads. JSON would change text that is not
// UTF-8, and gob would lose a pointer to zero, such as that of --max-rows 0.

// sendable has the types that an interface may hold: the queries, and the writer of an output that is not wanted.
var sendable = append(bind.Queries(), io.Discard)

// encode returns the bytes of plain data, which may hold queries.
func encode(value any) (_ []byte, err error) {
	defer diag.Recover(&err)
	e := encoder{pointers: map[any]int{}}
	e.write(reflect.ValueOf(value))
	return e.bytes, nil
}

// encoder begins all but a struct with a number, which is 0 for a zero value. Pointers that are equal stay so.
type encoder struct {
	bytes    []byte
	pointers map[any]int // the number of each, from 1
}

func (e *encoder) number(n int) { e.bytes = binary.AppendUvarint(e.bytes, uint64(n)) }

func (e *encoder) write(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			e.write(v.Field(i))
		}
	case v.IsZero():
		e.number(0)
	case v.CanInt():
		e.bytes = binary.AppendUvarint(e.bytes, uint64(v.Int()))
	case v.CanUint():
		e.bytes = binary.AppendUvarint(e.bytes, v.Uint())
	case kind == reflect.Bool:
		e.number(1)
	case kind == reflect.String:
		e.number(v.Len())
		e.bytes = append(e.bytes, v.String()...)
	case kind == reflect.Pointer && e.pointers[v.Interface()] > 0:
		e.number(e.pointers[v.Interface()])
	case kind == reflect.Pointer:
		e.pointers[v.Interface()] = len(e.pointers) + 1
		e.number(len(e.pointers))
		e.write(v.Elem())
	case v.Type() == reflect.TypeFor[[]byte]():
		e.number(v.Len() + 1)
		e.bytes = append(e.bytes, v.Bytes()...)
	case kind == reflect.Slice || kind == reflect.Map:
		e.number(v.Len() + 1)
		for key, element := range v.Seq2() {
			if kind == reflect.Map {
				e.write(key)
			}
			e.write(element)
		}
	default:
		at := slices.IndexFunc(sendable, func(like any) bool { return kind == reflect.Interface && reflect.TypeOf(like) == v.Elem().Type() })
		if at < 0 {
			panic(fmt.Sprintf("a %T cannot be sent to a task", v.Interface()))
		}
		e.number(at + 1)
		e.write(v.Elem())
	}
}

// decode sets what target points to from the bytes that encode gave for the same type.
func decode(data []byte, target any) (err error) {
	defer func() {
		if recover() != nil { // by reading past the end
			err = damagedJob()
		}
	}()
	d := decoder{rest: data}
	if d.read(reflect.ValueOf(target).Elem()); len(d.rest) > 0 {
		return damagedJob()
	}
	return nil
}

func damagedJob() error {
	return diag.Errorf(diag.UsageError, "the job file is damaged, or is that of another build of Tenon")
}

type decoder struct {
	rest     []byte
	pointers []reflect.Value
}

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
	case kind == reflect.Pointer && n <= uint64(len(d.pointers)):
		v.Set(d.pointers[n-1])
	case kind == reflect.Pointer:
		d.pointers = append(d.pointers, reflect.New(v.Type().Elem()))
		v.Set(d.pointers[len(d.pointers)-1])
		d.read(v.Elem())
	case kind == reflect.Interface:
		v.Set(d.value(reflect.TypeOf(sendable[n-1])))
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
