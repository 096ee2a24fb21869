package key

import (
	"encoding/binary"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// OrdinalSize is the bytes of the ordinal that ends a sort key, so that no two are equal.
const OrdinalSize = 8

// SortKeys is a key for each row of a batch, one after another. Its zero value is ready to use.
type SortKeys struct {
	Bytes []byte
	Ends  []int
	flat  column.Builder
}

// Make sets the keys of n rows to what add appends, and then their ordinals.
func (s *SortKeys) Make(n int, ordinals []uint64, add func(dst []byte, row int) []byte) {
	s.Bytes, s.Ends = s.Bytes[:0], column.Resize(s.Ends, n)
	for row := range n {
		s.Bytes = binary.BigEndian.AppendUint64(add(s.Bytes, row), ordinals[row])
		s.Ends[row] = len(s.Bytes)
	}
}

// Of is Make for some columns. It works a column at a time if every key has one length.
func (s *SortKeys) Of(batch *column.Batch, keys []SortKey, ordinals []uint64) {
	stride := OrdinalSize
	for _, k := range keys {
		size := fixedSize(batch.Columns[k.Position])
		if stride += size; size == 0 {
			s.Make(batch.Len, ordinals, func(dst []byte, row int) []byte {
				for _, k := range keys {
					dst = k.Append(dst, batch.Columns[k.Position], row)
				}
				return dst
			})
			return
		}
	}
	s.Bytes, s.Ends = column.Resize(s.Bytes, stride*batch.Len), column.Resize(s.Ends, batch.Len)
	at := 0
	for _, k := range keys {
		at += k.putAll(s.Bytes[at:], stride, gather.Flatten(&s.flat, batch.Columns[k.Position]))
	}
	for i, ordinal := range ordinals[:batch.Len] {
		binary.BigEndian.PutUint64(s.Bytes[i*stride+at:], ordinal)
		s.Ends[i] = (i + 1) * stride
	}
}

// fixedSize returns the bytes that Append gives every row of v, if v is of the usual sort that putAll takes, or 0.
func fixedSize(v *column.Vector) int {
	switch v.Type.Kind {
	case column.Int64, column.Float64, column.Time, column.Timestamp, column.Duration, column.Int32, column.Date:
		if v.Valid == nil {
			return 1 + v.Type.Kind.Width()
		}
	}
	return 0
}

// putAll is Append for each row of a flat vector that has a fixedSize, which it returns, at a stride in dst.
func (o Order) putAll(dst []byte, stride int, v *column.Vector) int {
	flip := uint64(1 << 63)
	if o.Descending {
		flip = ^flip
	}
	for i := range v.Len {
		dst[i*stride] = notNull
	}
	switch {
	case v.Width() == 4:
		for i, value := range column.Values[uint32](v) {
			binary.BigEndian.PutUint32(dst[i*stride+1:], value^uint32(flip>>32))
		}
	case v.Type.Kind == column.Float64:
		for i, value := range column.Values[float64](v) {
			binary.BigEndian.PutUint64(dst[i*stride+1:], uint64(column.OrderedFloat(value))^flip)
		}
	default:
		for i, value := range column.Values[uint64](v) {
			binary.BigEndian.PutUint64(dst[i*stride+1:], value^flip)
		}
	}
	return 1 + v.Width()
}

// Plain puts the untyped text among a batch's sort keys in the plain spelling. Its zero value is ready to use.
type Plain struct {
	batch      column.Batch
	respellers []column.Respeller
}

// Of returns the batch to make keys from, which is valid until the next call.
func (p *Plain) Of(batch *column.Batch, schema column.Schema, keys []SortKey) (*column.Batch, *PartError) {
	p.batch = column.Batch{Len: batch.Len, Columns: append(p.batch.Columns[:0], batch.Columns...)}
	p.respellers = column.Resize(p.respellers, len(keys))
	for i, k := range keys {
		if k.ByBytes {
			continue
		}
		var cell *column.CellError
		if p.batch.Columns[k.Position], cell = p.respellers[i].Ordered(schema[k.Position].Type.Spelling, batch.Columns[k.Position], nil); cell != nil {
			return nil, &PartError{i, cell}
		}
	}
	return &p.batch, nil
}
