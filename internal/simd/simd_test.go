package simd

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/column"
)

// Each test compares the exported function, which is assembly where the processor allows, with its plain Go twin, and
// both with a definition a byte at a time.

func drawText(t *rapid.T, minSize, maxSize int) []byte {
	alphabet := []byte("aaaaaaaaaaaaaaaaaaaaaaaa\x00\x7f\x80\xac\xff,\"\r\n")
	return rapid.SliceOfN(rapid.SampledFrom(alphabet), minSize, maxSize).Draw(t, "text")
}

func agree[T comparable](t *rapid.T, want []T, results ...[]T) {
	for i, got := range results {
		if !slices.Equal(got, want) {
			t.Fatalf("result %d:\n got %v\nwant %v", i, got, want)
		}
	}
}

func TestClassify(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		blocks := rapid.IntRange(0, 3).Draw(t, "blocks")
		text := drawText(t, blocks*BlockSize, blocks*BlockSize)
		want, fast, plain := make([]Marks, blocks), make([]Marks, blocks), make([]Marks, blocks)
		for i, c := range text {
			m := &want[i/BlockSize]
			if mask := map[byte]*uint64{',': &m.Delimiter, '"': &m.Quote, '\n': &m.LF, '\r': &m.CR}[c]; mask != nil {
				*mask |= 1 << (i % BlockSize)
			}
		}
		Classify(fast, text, ',', '"')
		classifyGo(plain, text, ',', '"')
		agree(t, want, fast, plain)
	})
}

func TestPositions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		masks := rapid.SliceOf(rapid.Uint64()).Draw(t, "masks")
		var want []uint32
		for i := range 64 * len(masks) {
			if column.Bitmap(masks).Get(i) {
				want = append(want, uint32(100+i))
			}
		}
		n := len(want)
		fast, plain := make([]uint32, n+PositionsSlack+1), make([]uint32, n)
		Positions(fast, masks, 100)
		positionsGo(plain, masks, 100)
		agree(t, want, fast[:n], plain)
		agree(t, []uint32{0}, fast[n+PositionsSlack:])
	})
}

// drawCells returns cells, and a text in which one byte stands between each and the next.
func drawCells(t *rapid.T, n int) (cells [][]byte, text []byte, bounds []uint32) {
	text = make([]byte, CellPadding)
	for range n {
		size := rapid.IntRange(0, 50).Draw(t, "size")
		cell := drawText(t, size, size)
		cells, bounds, text = append(cells, cell), append(bounds, uint32(len(text)-1)), append(append(text, cell...), '"')
	}
	return cells, append(text, make([]byte, CellPadding)...), append(bounds, uint32(len(text)-1))
}

func TestCellViews(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, stride := rapid.IntRange(0, 6).Draw(t, "rows"), rapid.IntRange(1, 3).Draw(t, "stride")
		cells, text, bounds := drawCells(t, n*stride)
		want, fast, plain := make([]column.View, n), make([]column.View, n), make([]column.View, n)
		var empty, quoted bool
		for i := range n {
			cell := cells[i*stride]
			want[i] = column.ViewOf(slices.Clip(cell), 0, int(bounds[i*stride]+1))
			empty, quoted = empty || len(cell) == 0, quoted || bytes.HasPrefix(cell, []byte{'"'})
		}
		fastEmpty, fastQuoted := CellViews(fast, text, bounds, stride, '"')
		plainEmpty, plainQuoted := cellViewsGo(plain, text, bounds, stride, '"')
		agree(t, want, fast, plain)
		agree(t, []bool{empty, quoted}, []bool{fastEmpty, fastQuoted}, []bool{plainEmpty, plainQuoted})
	})
}

func drawColumn(t *rapid.T, n int) ([][]byte, Cells) {
	cells, text, bounds := drawCells(t, n)
	out := Cells{Buffers: [][]byte{nil, text}}
	for i, cell := range cells {
		out.Views = append(out.Views, column.ViewOf(cell, 1, int(bounds[i]+1)))
	}
	return cells, out
}

func TestFindQuotable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cells, in := drawColumn(t, rapid.IntRange(0, 20).Draw(t, "rows"))
		var want []uint32
		for i, cell := range cells {
			if len(cell) == 0 || bytes.ContainsAny(cell, ",\"\r\n") {
				want = append(want, uint32(i))
			}
		}
		agree(t, want, FindQuotable(nil, in, ','), findQuotableGo(nil, in, ','))
	})
}

func TestJoinCells(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, columns := rapid.IntRange(1, 6).Draw(t, "rows"), make([]Cells, rapid.IntRange(1, 4).Draw(t, "width"))
		rows := make([][][]byte, n)
		for c := range columns {
			var cells [][]byte
			cells, columns[c] = drawColumn(t, n)
			for i, cell := range cells {
				rows[i] = append(rows[i], cell)
			}
		}
		heldBack := 16 * (len(columns) + 1)
		from, room := rapid.IntRange(0, n).Draw(t, "from"), rapid.SampledFrom([]int{0, 30, 90, 200, 2000}).Draw(t, "room")
		fast, plain := make([]byte, room+heldBack+64), make([]byte, room+heldBack)
		size, next := JoinCells(fast[:room+heldBack], columns, from, n, ';')
		plainSize, plainNext := joinCellsGo(plain, room, columns, from, n, ';')
		var want []byte
		for _, row := range rows[from:next] {
			want = append(append(want, bytes.Join(row, []byte{';'})...), '\n')
		}
		agree(t, want, fast[:size], plain[:plainSize])
		agree(t, make([]byte, 64), fast[room+heldBack:])
		if next != plainNext || room == 2000 && next != n {
			t.Fatalf("stopped at rows %d and %d of %d", next, plainNext, n)
		}
	})
}
