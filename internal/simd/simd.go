// Package simd holds the loops that are worth writing in assembly. Each takes a whole batch a call, and has a plain Go
// twin that serves other processors and the build tag "purego".
package simd

import "github.com/tenon/tenon/internal/column"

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
