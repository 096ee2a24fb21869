package rows

import (
	"encoding/binary"
	"unsafe"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/simd"
)

// Unpacker turns records into columns. It serves one goroutine, and each result is valid until the next.
type Unpacker struct {
	schema    column.Schema
	store     *Store // if it has one
	blocks    [][]byte
	starts    []unsafe.Pointer // of each block
	cursors   []Place          // of each row's next cell
	addresses []uintptr
	builders  []column.Builder
	columns   []*column.Vector
	nested    map[int]*column.Appender // by column
	records   []byte
}

// NewUnpacker returns an unpacker of records that lie in the blocks given to SetBlocks.
func NewUnpacker(schema column.Schema) *Unpacker {
	return &Unpacker{schema: schema, builders: make([]column.Builder, len(schema)), columns: make([]*column.Vector, len(schema))}
}

// SetBlocks says what places refer to. Each block must have some padding after its last record.
func (u *Unpacker) SetBlocks(blocks [][]byte) {
	u.blocks, u.starts = blocks, u.starts[:0]
	for _, block := range blocks {
		u.starts = append(u.starts, unsafe.Pointer(&block[0]))
	}
}

// Unpacker returns an unpacker of a store that has stopped growing.
func (s *Store) Unpacker() *Unpacker {
	u := NewUnpacker(s.schema)
	u.store = s
	u.SetBlocks(s.blocks.List())
	return u
}

// Unpack returns the first columns of the store's given rows. Where present is not nil, a row whose bit is clear is all
// nulls, and its number must be 0.
func (u *Unpacker) Unpack(rows []uint32, present column.Bitmap, columns int) []*column.Vector {
	if columns > 0 {
		u.locate(rows, present)
	}
	return u.unpack(columns)
}

// UnpackAt returns the records at the given places.
func (u *Unpacker) UnpackAt(places []Place) []*column.Vector {
	u.cursors = append(u.cursors[:0], places...)
	return u.unpack(len(u.schema))
}

// UnpackRecords is the reverse of Packer.Records, for views into one buffer. Text may point into that.
func (u *Unpacker) UnpackRecords(views []column.View, buffer []byte) []*column.Vector {
	u.records, u.cursors = u.records[:0], column.Resize(u.cursors, len(views))
	for i := range views {
		if view := &views[i]; !view.IsInline() && int(view.Tail>>32)+view.Len()+overrun <= cap(buffer) {
			u.cursors[i] = PlaceOf(1, int(view.Tail>>32))
		} else {
			u.cursors[i], u.records = Place(len(u.records)), append(u.records, view.Bytes([][]byte{buffer})...)
		}
	}
	u.records = append(u.records, make([]byte, overrun)...)
	u.SetBlocks([][]byte{u.records, buffer[:cap(buffer)]}[:1+min(cap(buffer), 1)])
	return u.unpack(len(u.schema))
}

func (u *Unpacker) unpack(columns int) []*column.Vector {
	for c, field := range u.schema[:columns] {
		b := &u.builders[c]
		v := b.Start(field.Type, len(u.cursors))
		switch width := v.Width(); {
		case field.Type.Kind.IsNested():
			v = u.unpackNested(c)
		case field.Type.Kind.HasViews():
			v.Buffers = u.blocks
			u.unpackText(b, v.Views())
		case width == 1:
			unpackFixed(u, b, column.Values[uint8](v))
		case width == 2:
			unpackFixed(u, b, column.Values[uint16](v))
		case width == 4:
			unpackFixed(u, b, column.Values[uint32](v))
		case width == 8:
			u.unpackWords(b, column.Values[uint64](v))
		default:
			unpackFixed(u, b, column.Values[[2]uint64](v))
		}
		u.columns[c] = v
	}
	return u.columns[:columns]
}

// locate sets the cursors, and starts loading the records.
func (u *Unpacker) locate(rows []uint32, present column.Bitmap) {
	places := &u.store.places
	u.cursors = column.Resize(u.cursors, len(rows))
	if places.Len() > 0 {
		for i, row := range rows {
			u.cursors[i] = *places.At(row)
		}
	}
	for i := range present.Zeros(len(rows)) {
		u.cursors[i] = u.store.absent
	}
	u.Prefetch(u.cursors)
}

// Prefetch starts loading the records at the given places.
func (u *Unpacker) Prefetch(places []Place) {
	u.addresses = column.Resize(u.addresses, 2*len(places))
	for i, cursor := range places {
		address := uintptr(cellAt(u.starts, cursor))
		u.addresses[2*i], u.addresses[2*i+1] = address, address+simd.CacheLine-1
	}
	simd.Prefetch(u.addresses)
}

func cellAt(starts []unsafe.Pointer, cursor Place) unsafe.Pointer {
	return unsafe.Add(starts[cursor.block()], cursor.offset())
}

// unpackShort unpacks cells for as long as they are inline, and returns their number. It makes no call, so it keeps all
// its state in registers.
func unpackShort(views []column.View, cursors []Place, starts []unsafe.Pointer) int {
	views = views[:len(cursors)]
	for i, cursor := range cursors {
		cell := (*[overrun]byte)(cellAt(starts, cursor))
		n := cell[0]
		if n > column.MaxInline {
			return i
		}
		views[i], cursors[i] = column.InlineView((*[column.MaxInline]byte)(cell[1:]), int(n)), cursor+1+Place(n)
	}
	return len(cursors)
}

func (u *Unpacker) unpackText(b *column.Builder, views []column.View) {
	starts, cursors := u.starts, u.cursors[:len(views)]
	for i := unpackShort(views, cursors, starts); i < len(cursors); i++ {
		cursor := cursors[i]
		cell := (*[overrun]byte)(cellAt(starts, cursor))
		n := int(cell[0])
		cursor++
		switch {
		case n <= column.MaxInline:
			views[i] = column.InlineView((*[column.MaxInline]byte)(cell[1:]), n)
		case n == nullCell:
			views[i], n = column.View{}, 0
			b.Validity().Clear(i)
		default:
			prefix := binary.LittleEndian.Uint32(cell[1:])
			if n == longText {
				n, prefix, cursor = int(prefix), binary.LittleEndian.Uint32(cell[5:]), cursor+4
			}
			views[i] = column.View{Head: uint64(n) | uint64(prefix)<<32}.Moved(int(cursor.block()), int(cursor.offset()))
		}
		cursors[i] = cursor + Place(n)
	}
}

func (u *Unpacker) unpackWords(b *column.Builder, words []uint64) {
	if !unpackWords(words, u.cursors[:len(words)], u.starts) {
		return
	}
	for i, cursor := range u.cursors {
		if cursor&wasNull != 0 {
			u.cursors[i] = cursor &^ wasNull
			b.SetNull(i)
		}
	}
}

// wasNull marks a cursor that has passed a null. No block has so high a number.
const wasNull = 1 << 63

// unpackWords reports whether it marked any cursor. It makes no call, so it keeps all its state in registers.
func unpackWords(words []uint64, cursors []Place, starts []unsafe.Pointer) (nulls bool) {
	words = words[:len(cursors)]
	for i, cursor := range cursors {
		cell := (*[9]byte)(cellAt(starts, cursor))
		if words[i], cursors[i] = wordAt(cell), cursor+1+Place(cell[0]); cell[0] == nullCell {
			cursors[i], nulls = (cursor+1)|wasNull, true
		}
	}
	return nulls
}

func unpackFixed[T any](u *Unpacker, b *column.Builder, values []T) {
	var zero T
	starts, cursors := u.starts, u.cursors[:len(values)]
	for i, cursor := range cursors {
		cell := cellAt(starts, cursor)
		if *(*byte)(cell) == nullCell {
			values[i], cursors[i] = zero, cursor+1
			b.Validity().Clear(i)
		} else {
			values[i], cursors[i] = *(*T)(unsafe.Add(cell, 1)), cursor+1+Place(unsafe.Sizeof(zero))
		}
	}
}

// UnpackCells returns up to limit records of one flat column, which lie one after another in the only block from an offset
// up to end. It also returns the offset of the next.
func (u *Unpacker) UnpackCells(at, end, limit int) (_ *column.Vector, next int) {
	block := u.blocks[0]
	for u.cursors = u.cursors[:0]; at < end && len(u.cursors) < limit; at++ {
		u.cursors = append(u.cursors, Place(at))
		switch size := int(block[at]); size {
		case nullCell:
		case longText:
			at += 4 + int(binary.LittleEndian.Uint32(block[at+1:]))
		default:
			at += size
		}
	}
	return u.unpack(1)[0], at
}
