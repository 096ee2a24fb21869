package gather

import (
	"math"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/memory"
)

// maxCopyBuffer keeps the offsets of views within the 31 bits that Arrow allows.
const maxCopyBuffer = 1 << 30

// Clone returns a copy of batch that lives as long as allocator's memory. It shares only dictionaries with the original.
func Clone(allocator memory.Allocator, batch *column.Batch) (*column.Batch, error) {
	clone := &column.Batch{Len: batch.Len, Columns: make([]*column.Vector, len(batch.Columns))}
	for i, v := range batch.Columns {
		var err error
		if clone.Columns[i], err = cloneVector(allocator, v); err != nil {
			return nil, err
		}
	}
	return clone, nil
}

func cloneVector(allocator memory.Allocator, src *column.Vector) (*column.Vector, error) {
	dst := &column.Vector{Type: src.Type, Len: src.Len, Dict: src.Dict}
	var err error
	if dst.Data, err = cloneBytes(allocator, src.Data[:src.Len*src.Width()]); err != nil {
		return nil, err
	}
	if src.NullCount() > 0 {
		valid, err := cloneBytes(allocator, column.AsBytes(src.Valid[:column.BitmapWords(src.Len)]))
		if err != nil {
			return nil, err
		}
		dst.Valid = column.As[uint64](valid)
	}
	if len(src.Buffers) > 0 {
		return dst, cloneText(allocator, dst, src.Buffers)
	}
	for _, child := range src.Children {
		if src.Type.Kind != column.Struct {
			child = compactElements(dst, child)
		}
		if child, err = cloneVector(allocator, child); err != nil {
			return nil, err
		}
		dst.Children = append(dst.Children, child)
	}
	return dst, nil
}

func cloneBytes(allocator memory.Allocator, src []byte) ([]byte, error) {
	dst, err := allocator.Alloc(len(src))
	copy(dst, src)
	return dst, err
}

// cloneText gives dst, whose views point into buffers, buffers of its own that hold only what it uses.
func cloneText(allocator memory.Allocator, dst *column.Vector, buffers [][]byte) error {
	views := dst.Views()
	for i := range dst.Valid.Zeros(dst.Len) {
		views[i] = column.View{}
	}
	if span, ok := denseSpan(views, buffers); ok {
		return cloneSpan(allocator, dst, buffers[0], span)
	}
	for len(views) > 0 {
		size, n := 0, 0
		for ; n < len(views) && size < maxCopyBuffer; n++ {
			if !views[n].IsInline() {
				size += views[n].Len()
			}
		}
		if size == 0 {
			break
		}
		text, err := allocator.Alloc(size)
		if err != nil {
			return err
		}
		offset := 0
		for i := range views[:n] {
			if view := &views[i]; !view.IsInline() {
				copy(text[offset:], view.Bytes(buffers))
				*view = view.Moved(len(dst.Buffers), offset)
				offset += view.Len()
			}
		}
		dst.Buffers, views = append(dst.Buffers, text), views[n:]
	}
	return nil
}

// denseSpan returns the part of a lone buffer in which the long strings lie, if they fill enough of it that one copy of
// the whole is cheaper than one of each.
func denseSpan(views []column.View, buffers [][]byte) (span column.Span, ok bool) {
	if len(buffers) != 1 {
		return span, false
	}
	start, end, size := uint32(math.MaxUint32), uint32(0), uint64(0)
	for _, view := range views {
		length, offset := uint32(view.Head), uint32(view.Tail>>32)
		long := uint32(int32(column.MaxInline-length) >> 31) // all ones or none, since a branch would be mispredicted
		start, end, size = min(start, offset|^long), max(end, (offset+length)&long), size+uint64(length&long)
	}
	return column.Span{Start: start, Len: end - start}, size > 0 && uint64(end-start) < 2*size
}

func cloneSpan(allocator memory.Allocator, dst *column.Vector, buffer []byte, span column.Span) error {
	text, err := cloneBytes(allocator, buffer[span.Start:][:span.Len])
	views := dst.Views()
	for i, view := range views {
		long := uint32(int32(column.MaxInline-uint32(view.Head)) >> 31)
		views[i].Tail -= uint64(span.Start&long) << 32
	}
	dst.Buffers = [][]byte{text}
	return err
}

// compactElements returns the elements that the lists use, in order, and points the lists at them.
func compactElements(lists, elements *column.Vector) *column.Vector {
	var rows []uint32
	spans := column.Values[column.Span](lists)
	for i, span := range spans {
		if lists.IsNull(i) {
			span.Len = 0
		}
		spans[i] = column.Span{Start: uint32(len(rows)), Len: span.Len}
		for j := range span.Len {
			rows = append(rows, span.Start+j)
		}
	}
	return Take(new(column.Builder), elements, rows, nil)
}
