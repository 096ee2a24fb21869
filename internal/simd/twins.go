package simd

import (
	"encoding/binary"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
)

const (
	everyByte = 0x0101010101010101
	lowBits   = 0x7f * everyByte
)

// equalBytes sets the high bit of each byte of word that is c, and no other bit.
func equalBytes(word uint64, c byte) uint64 {
	word ^= uint64(c) * everyByte
	return ^((word&lowBits + lowBits) | word | lowBits)
}

// highBits packs the high bits of eight bytes into one.
func highBits(word uint64) uint64 { return word * 0x0002040810204081 >> 56 }

func classifyGo(marks []Marks, text []byte, delimiter, quote byte) {
	for i := range marks {
		block := (*[BlockSize]byte)(text[i*BlockSize:])
		var m Marks
		for at := 0; at < BlockSize; at += 8 {
			word := binary.LittleEndian.Uint64(block[at:])
			m.Delimiter |= highBits(equalBytes(word, delimiter)) << at
			m.Quote |= highBits(equalBytes(word, quote)) << at
			m.LF |= highBits(equalBytes(word, '\n')) << at
			m.CR |= highBits(equalBytes(word, '\r')) << at
		}
		marks[i] = m
	}
}

func positionsGo(dst []uint32, masks []uint64, base uint32) {
	n := 0
	for _, mask := range masks {
		for ; mask != 0; mask &= mask - 1 {
			dst[n] = base + uint32(bits.TrailingZeros64(mask))
			n++
		}
		base += BlockSize
	}
}

func cellViewsGo(views []column.View, text []byte, bounds []uint32, stride int, quote byte) (empty, quoted bool) {
	for i := range views {
		start, end := bounds[i*stride]+1, bounds[i*stride+1]
		views[i] = column.ViewOf(text[start:end], 0, int(start))
		if start == end {
			empty = true
		} else if text[start] == quote {
			quoted = true
		}
	}
	return empty, quoted
}

func findQuotableGo(rows []uint32, cells Cells, delimiter byte) []uint32 {
	special := func(word uint64) bool {
		return equalBytes(word, delimiter)|equalBytes(word, '"')|equalBytes(word, '\n')|equalBytes(word, '\r') != 0
	}
	for i := range cells.Views {
		view := &cells.Views[i]
		var found bool
		if view.IsInline() {
			found = view.Len() == 0 || special(view.Head>>32) || special(view.Tail)
		} else {
			text := view.Bytes(cells.Buffers)
			found = special(binary.LittleEndian.Uint64(text[len(text)-8:]))
			for ; !found && len(text) > 8; text = text[8:] {
				found = special(binary.LittleEndian.Uint64(text))
			}
		}
		if found {
			rows = append(rows, uint32(i))
		}
	}
	return rows
}

func joinCellsGo(dst []byte, room int, columns []Cells, from, to int, delimiter byte) (size, next int) {
	for next = from; next < to && size <= room; next++ {
		at := size
		for c := range columns {
			view := &columns[c].Views[next]
			switch {
			case view.IsInline():
				window := (*[column.MaxInline]byte)(dst[at:])
				binary.LittleEndian.PutUint32(window[:], uint32(view.Head>>32))
				binary.LittleEndian.PutUint64(window[4:], view.Tail)
			case at+view.Len() > room:
				return size, next
			default:
				copy(dst[at:], view.Bytes(columns[c].Buffers))
			}
			at += view.Len() + 1
			dst[at-1] = delimiter
		}
		dst[at-1] = '\n'
		size = at
	}
	return size, next
}
