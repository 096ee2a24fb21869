// Package gather moves values between vectors by position.
package gather

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

// Take returns src's rows at the given positions, built in b and sharing src's buffers, dictionary and list elements.
// Where present is not nil, a row whose bit is clear is null; its position must still be 0 or in range.
func Take(b *column.Builder, src *column.Vector, rows []uint32, present column.Bitmap) *column.Vector {
	if src.Len == 0 {
		return b.Nulls(src.Type, len(rows))
	}
	var dst *column.Vector
	if src.Dict != nil {
		dst = b.StartCodes(src.Dict, len(rows))
	} else {
		dst = b.Start(src.Type, len(rows))
		b.Borrow(src.Buffers)
	}
	takeValues(dst, src, rows)
	takeValidity(b, src.Valid, rows, present)
	for i, child := range src.Children {
		if src.Type.Kind == column.Struct {
			child = Take(b.Child(i), child, rows, nil)
		}
		dst.Children = append(dst.Children, child)
	}
	return dst
}

// Refer is Take without the moving: the result points into dict, which must be fit to be a dictionary.
func Refer(b *column.Builder, dict *column.Vector, rows []uint32, present column.Bitmap) *column.Vector {
	dst := b.StartCodes(dict, len(rows))
	copy(dst.Codes(), rows)
	takeValidity(b, dict.Valid, rows, present)
	return dst
}

// Flatten returns v without its dictionary, built in b if it has one.
func Flatten(b *column.Builder, v *column.Vector) *column.Vector {
	if v.Dict == nil {
		return v
	}
	entries := *v.Dict
	entries.Valid = nil
	return Take(b, &entries, v.Codes(), v.Valid)
}

func takeValues(dst, src *column.Vector, rows []uint32) {
	switch src.Width() {
	case 1:
		take[uint8](dst, src, rows)
	case 2:
		take[uint16](dst, src, rows)
	case 4:
		take[uint32](dst, src, rows)
	case 8:
		take[uint64](dst, src, rows)
	case 16:
		take[[16]byte](dst, src, rows)
	}
}

func take[T any](dst, src *column.Vector, rows []uint32) {
	to, from := column.Values[T](dst)[:len(rows)], column.Values[T](src)
	for i, row := range rows {
		to[i] = from[row]
	}
}

func takeValidity(b *column.Builder, src column.Bitmap, rows []uint32, present column.Bitmap) {
	if src == nil && present == nil {
		return
	}
	dst := b.Validity()
	copy(dst, present)
	if src == nil {
		return
	}
	for w := range dst {
		var word uint64
		for i, row := range rows[w*64 : min(w*64+64, len(rows))] {
			word |= src[row/64] >> (row % 64) & 1 << (i & 63)
		}
		dst[w] &= word
	}
}

// Overlay sets the given rows of dst, which b is building, to src's. Both are flat, not nested, and of one width.
func Overlay(b *column.Builder, dst, src *column.Vector, rows []uint32) {
	shift, width := b.Borrow(src.Buffers), dst.Width()
	for _, row := range rows {
		i := int(row)
		if src.IsNull(i) {
			b.SetNull(i)
			continue
		}
		if dst.Valid != nil {
			dst.Valid.Set(i)
		}
		copy(dst.Data[i*width:][:width], src.Data[i*width:])
		if dst.Type.Kind.HasViews() && !dst.Views()[i].IsInline() {
			dst.Views()[i].Tail += uint64(shift)
		}
	}
}

// Choose returns a new vector that has the row of set where which has its bit, and the row of unset elsewhere.
func Choose(which column.Bitmap, set, unset *column.Vector) *column.Vector {
	out := column.NewAppender(set.Type)
	for i := range set.Len {
		if which.Get(i) {
			out.Row(set, i)
		} else {
			out.Row(unset, i)
		}
	}
	return out.Finish()
}

// Concat returns a new vector of type t with the rows of each part in turn.
func Concat(t column.Type, parts ...*column.Vector) *column.Vector {
	out, rows := column.NewAppender(t), 0
	for _, part := range parts {
		rows += part.Len
	}
	out.Reserve(rows)
	for _, part := range parts {
		out.Rows(part, 0, part.Len)
	}
	return out.Finish()
}

// Taker takes rows from whole batches. Each result is valid until the next call.
type Taker struct {
	builders []column.Builder
	batch    column.Batch
	origin   column.Origin
	rows     []uint32
}

// Locate implements column.Origin for the latest result.
func (t *Taker) Locate(row int) diag.Place { return t.origin.Locate(int(t.rows[row])) }

// Elsewhere implements column.JoinedOrigin.
func (t *Taker) Elsewhere(name string) string { return column.Elsewhere(t.origin, name) }

// Take returns the rows of src at the given positions.
func (t *Taker) Take(src *column.Batch, rows []uint32) *column.Batch {
	if len(t.builders) < len(src.Columns) {
		t.builders = make([]column.Builder, len(src.Columns))
	}
	t.batch = column.Batch{Len: len(rows), Columns: t.batch.Columns[:0]}
	if t.origin, t.rows = src.Origin, rows; src.Origin != nil {
		t.batch.Origin = t
	}
	for i, v := range src.Columns {
		t.batch.Columns = append(t.batch.Columns, Take(&t.builders[i], v, rows, nil))
	}
	return &t.batch
}

// Range returns the positions from up to to, in the memory of rows.
func Range(rows []uint32, from, to int) []uint32 {
	rows = column.Resize(rows, to-from)
	for i := range rows {
		rows[i] = uint32(from + i)
	}
	return rows
}
