package group

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/rows"
)

// Encoder turns keys into byte strings that are equal exactly when they are of one group. It serves one goroutine, its zero
// value is ready to use, and what it returns is valid until the next call.
//
// A key is in general its row's record. The two usual keys of one column need no copy: an integer is its eight bytes, and null
// none; text is itself, with escape before it if it begins with that, and null is escape alone.
type Encoder struct {
	packer    rows.Packer
	unpacker  *rows.Unpacker
	flat, out column.Builder
	text      column.Vector
}

// escape is in no UTF-8.
const escape = 0xff

func isInteger(kind column.Kind) bool {
	return (kind.Width() == 8 || kind.Width() == 4) && !kind.IsFloat() && !kind.IsNested()
}

// Encode returns the keys of n rows, as flat binary without nulls.
func (e *Encoder) Encode(keys []*column.Vector, n int) (*column.Vector, error) {
	switch {
	case len(keys) == 1 && keys[0].Type.Kind.HasViews():
		return e.encodeText(gather.Flatten(&e.flat, keys[0])), nil
	case len(keys) == 1 && isInteger(keys[0].Type.Kind):
		v, out := gather.Flatten(&e.flat, keys[0]), e.out.Start(column.Of(column.Binary), n)
		if v.Width() == 8 {
			encodeIntegers(out.Views(), column.Values[uint64](v))
		} else {
			encodeIntegers(out.Views(), column.Values[uint32](v))
		}
		for row := range v.Valid.Zeros(n) {
			out.Views()[row] = column.View{}
		}
		return out, nil
	}
	e.packer.Canonical = true
	return e.packer.Records(&e.out, keys, n)
}

func encodeIntegers[T uint32 | uint64](views []column.View, values []T) {
	for i, value := range values[:len(views)] {
		views[i] = column.View{Head: 8 | uint64(value)<<32, Tail: uint64(value) >> 32}
	}
}

func isEscaped(view column.View) bool { return byte(view.Head>>32) == escape }

func anyEscaped(views []column.View) bool {
	var carries uint64
	for i := range views {
		carries |= views[i].Head>>32&0xff + 1
	}
	return carries > escape
}

func (e *Encoder) encodeText(v *column.Vector) *column.Vector {
	if v.Valid == nil && !anyEscaped(v.Views()) {
		e.text = column.Vector{Type: column.Of(column.Binary), Len: v.Len, Data: v.Data, Buffers: v.Buffers}
		return &e.text
	}
	views := e.out.Start(column.Of(column.Binary), v.Len).Views()
	e.out.Borrow(v.Buffers)
	copy(views, v.Views())
	for row := range v.Valid.Zeros(v.Len) {
		views[row] = column.View{Head: 1 | escape<<32}
	}
	for row, view := range v.Views() {
		if isEscaped(view) && !v.IsNull(row) {
			e.out.SetAppended(row, append(append(e.out.Text(), escape), v.Bytes(row)...))
		}
	}
	return e.out.Finish()
}

// decode returns the columns of keys whose long text is in one buffer. Floats are canonical. The schema is the same in every call.
func (e *Encoder) decode(schema column.Schema, keys *column.Vector) []*column.Vector {
	views := keys.Views()
	switch {
	case len(schema) == 1 && schema[0].Type.Kind.HasViews():
		copy(e.out.Start(schema[0].Type, len(views)).Views(), views)
		e.out.Borrow(keys.Buffers)
		for row, view := range views {
			if isEscaped(view) && view.Len() == 1 {
				e.out.SetNull(row)
			} else if isEscaped(view) {
				e.out.SetBytes(row, keys.Bytes(row)[1:])
			}
		}
	case len(schema) == 1 && isInteger(schema[0].Type.Kind):
		v := e.out.Start(schema[0].Type, len(views))
		if v.Width() == 8 {
			decodeIntegers(&e.out, column.Values[uint64](v), views)
		} else {
			decodeIntegers(&e.out, column.Values[uint32](v), views)
		}
	default:
		if e.unpacker == nil {
			e.unpacker = rows.NewUnpacker(schema)
		}
		return e.unpacker.UnpackRecords(views, keys.Buffers[0])
	}
	return []*column.Vector{e.out.Finish()}
}

func decodeIntegers[T uint32 | uint64](out *column.Builder, values []T, views []column.View) {
	for row, view := range views {
		if values[row] = T(view.Head>>32 | view.Tail<<32); view.Head == 0 {
			out.SetNull(row)
		}
	}
}
