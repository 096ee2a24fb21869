package parquet

import (
	"encoding/binary"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
)

// appendPlain appends the values of a flat vector without nulls. A bool takes a byte: see packBools.
func appendPlain(dst []byte, v *column.Vector) []byte {
	physical, fixedLength := physicalType(v.Type)
	switch kind, size := v.Type.Kind, storedSize(physical, fixedLength); {
	case physical == meta.ByteArray:
		return appendByteArrays(dst, v)
	case kind == column.Binary:
		for i := range v.Len {
			dst = append(dst, v.Bytes(i)...)
		}
	case kind == column.Decimal && physical == meta.FixedLenByteArray:
		for _, value := range column.Values[column.Int128](v) {
			dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(value.Hi)), value.Lo)
		}
	case kind == column.Decimal:
		for _, value := range column.Values[column.Int128](v) {
			dst = binary.LittleEndian.AppendUint64(dst, value.Lo)[:len(dst)+size]
		}
	case kind == column.Bool || size == kind.Width():
		return append(dst, v.Data[:v.Len*kind.Width()]...)
	default:
		for i := range v.Len {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(v.Int(i)))
		}
	}
	return dst
}

// appendByteArrays relies on a short view being the very bytes that Parquet stores: a length, then the text.
func appendByteArrays(dst []byte, v *column.Vector) []byte {
	const viewSize = 16
	views := v.Views()
	dst = slices.Grow(dst, viewSize*len(views))
	at, dst := len(dst), dst[:cap(dst)]
	for i := range views {
		view := &views[i]
		if view.IsInline() {
			slot := (*[viewSize]byte)(dst[at:])
			binary.LittleEndian.PutUint64(slot[:], view.Head)
			binary.LittleEndian.PutUint64(slot[8:], view.Tail)
		} else {
			if needed := view.Len() + viewSize*(len(views)-i); len(dst)-at < needed {
				dst = slices.Grow(dst[:at], needed)
				dst = dst[:cap(dst)]
			}
			binary.LittleEndian.PutUint32(dst[at:], uint32(view.Head))
			copy(dst[at+4:], view.Bytes(v.Buffers))
		}
		at += 4 + view.Len()
	}
	return dst[:at]
}

// packBools turns a byte for each bool into a bit, in place.
func packBools(bools []byte) []byte {
	for i := 0; i < len(bools); i += 8 {
		var packed byte
		for bit, value := range bools[i:min(i+8, len(bools))] {
			packed |= value << bit
		}
		bools[i/8] = packed
	}
	return bools[:(len(bools)+7)/8]
}
