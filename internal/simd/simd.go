// Package simd holds the loops that are worth writing in assembly. Each takes a whole batch a call, and has a plain Go
// twin that serves other processors and the build tag "purego".
package simd

import (
	"iter"

	"github.com/tenon/tenon/internal/column"
)

//go:generate go run -C ../../tools ./asmgen -pkg simd -out ../internal/simd/avx2_amd64.s -stubs ../internal/simd/avx2_amd64.go

// BlockSize is the number of bytes that one Marks describes.
const BlockSize = 64

// Marks has a bit for each byte of a block that is one of the four that give CSV its shape.
type Marks struct{ Delimiter, Quote, LF, CR uint64 }

// Classify fills marks from the first len(marks) blocks of text.
func Classify(marks []Marks, text []byte, delimiter, quote byte) {
	text = text[:len(marks)*BlockSize]
	if useAVX2 && len(marks) > 0 {
		classify(addressOf(marks), &text[0], len(marks), uint64(delimiter), uint64(quote))
		return
	}
	classifyGo(marks, text, delimiter, quote)
}

// PositionsSlack is how many entries Positions may overwrite after its last result.
const PositionsSlack = 16

// Positions writes to dst the number of each set bit of masks, plus base. dst must hold them all, and PositionsSlack more.
func Positions(dst []uint32, masks []uint64, base uint32) {
	if useAVX2 && len(masks) > 0 {
		positions(&dst[0], &masks[0], len(masks), uint64(base))
		return
	}
	positionsGo(dst, masks, base)
}

// CellPadding is how many bytes CellViews may read on either side of a cell.
const CellPadding = 16

// CellViews sets views[i] to the text strictly between bounds[i*stride] and the next bound, with text as buffer 0.
// It reports whether any cell is empty, and whether any begins with the quote.
func CellViews(views []column.View, text []byte, bounds []uint32, stride int, quote byte) (empty, quoted bool) {
	if useAVX2 && len(views) > 0 {
		_ = text[bounds[(len(views)-1)*stride+1]+CellPadding-1]
		return cellViews(addressOf(views), len(views), &text[0], &bounds[0], stride, uint64(quote))
	}
	return cellViewsGo(views, text, bounds, stride, quote)
}

// Cells is a column of text.
type Cells struct {
	Views   []column.View
	Buffers [][]byte
}

// FindQuotable returns the rows whose text is empty or holds the delimiter, a double quote, CR or LF.
// It reuses the memory of rows. The delimiter must not be NUL.
func FindQuotable(rows []uint32, cells Cells, delimiter byte) []uint32 {
	rows = column.Resize(rows, len(cells.Views))
	if useAVX2 && len(rows) > 0 {
		views := addressOf(cells.Views)
		return rows[:findQuotable(&rows[0], views, len(rows), firstOf(cells.Buffers), uint64(delimiter))]
	}
	return findQuotableGo(rows[:0], cells, delimiter)
}

// JoinCells writes rows from up to to as lines of delimited cells, for as long as dst surely holds them. It returns the
// bytes written and the first row left out, and may overwrite any part of dst. There must be at least one column.
func JoinCells(dst []byte, columns []Cells, from, to int, delimiter byte) (size, next int) {
	// Short cells are copied whole views at a time, unchecked, so a row's worth of them is held back.
	room := len(dst) - 16*(len(columns)+1)
	if room < 0 {
		return 0, from
	}
	if useAVX2 {
		return joinCells(&dst[0], room, addressOf(columns), len(columns), from, to, uint64(delimiter))
	}
	return joinCellsGo(dst, room, columns, from, to, delimiter)
}

// CacheLine is how many bytes the processor loads at once.
const CacheLine = 64

// Prefetch asks the processor to load the memory at each address, so that the cache misses overlap.
// Any number is a safe address.
func Prefetch(addresses []uintptr) {
	if useAVX2 && len(addresses) > 0 {
		prefetch(&addresses[0], len(addresses))
	}
}

// Ahead yields the rows from 0 up to n a few at a time, and prefetches the addresses of those that come next. A processor
// drops most of a whole batch's prefetches. With no addresses, it yields all the rows at once.
func Ahead(addresses []uintptr, n int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		step, asked := n, 0
		if len(addresses) > 0 {
			step = 32
		}
		for from := 0; from < n; from += step {
			next := min(from+2*step, len(addresses))
			Prefetch(addresses[asked:next])
			if asked = next; !yield(from, min(from+step, n)) {
				return
			}
		}
	}
}

// CachedBytes is the size up to which a table is taken to stay in cache, where prefetching only costs.
const CachedBytes = 1 << 20

// AddressesIn returns those of some entries of a table, in the memory of dst, or none if the table is in cache.
func AddressesIn[T any](dst []uintptr, table []T, entries []uint32) []uintptr {
	first, size := Address(firstOf(table)), sizeOf[T]()
	if uintptr(len(table))*size <= CachedBytes {
		return dst[:0]
	}
	dst = column.Resize(dst, len(entries))
	for i, entry := range entries {
		dst[i] = first + uintptr(entry)*size
	}
	return dst
}
