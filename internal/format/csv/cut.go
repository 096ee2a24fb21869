package csv

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
)

// This file finds where rows start without reading the text before them.
//
// A line break either ends a row or lies within quotes, so the text after one is scanned both ways. Nearly always one way
// soon breaks the rules of quoting, or both come to the same end of a row, and then the cut is certain. Text without quotes
// fits both for ever, and is taken for rows if a long span has the header's width. That is checked as it is read: the first
// piece starts at a row, and a piece that ends within quotes fails.

const (
	firstWindow = 16 << 10
	// lastWindow is how long a quoted cell must be, and full of such rows, to be mistaken for them.
	lastWindow = 1 << 20
)

// Cut implements format.Cutter. A piece's detail is the number of cells in a row.
func (t *table) Cut(ctx context.Context, size int64) (pieces []spec.Piece, _ error) {
	if t.mayBeUTF16 || !keepsASCII(t.encoding) {
		return nil, nil
	}
	end, width := t.in.Size(), binary.AppendVarint(nil, int64(len(t.schema)))
	size = format.EvenSize(end-t.start.offset, size)
	from := int64(0)
	for probe := t.start.offset + size; probe < end; probe += size {
		if probe <= from {
			continue
		}
		to, err := t.rowAfter(ctx, probe)
		if err != nil {
			return nil, err
		}
		if to > 0 && to < end {
			pieces, from = append(pieces, spec.Piece{From: from, To: to, Bytes: to - from, Detail: width}), to
		}
	}
	return append(pieces, spec.Piece{From: from, To: end, Bytes: end - from, Detail: width}), nil
}

// keepsASCII reports whether an encoding's bytes below 128 always stand for themselves.
func keepsASCII(e encoding.Encoding) bool {
	single, ok := e.(*charmap.Charmap)
	for c := byte(0); ok && c < 128; c++ {
		ok = single.DecodeByte(c) == rune(c)
	}
	return ok || e == nil
}

// rowAfter returns the start of a row soon after an offset, or 0 if none can be told.
func (t *table) rowAfter(ctx context.Context, offset int64) (int64, error) {
	for size := firstWindow; size <= lastWindow; size *= 8 {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		window := make([]byte, size)
		n, err := t.in.Fill(ctx, window, offset)
		if err != nil {
			return 0, err
		}
		if at := bytes.IndexAny(window[:n], "\r\n"); at >= 0 {
			at = afterBreak(window[:n], at)
			if start := t.rowIn(window[at:n], n < size, size == lastWindow); start > 0 {
				return offset + int64(at+start), nil
			}
		}
		if n < size {
			break
		}
	}
	return 0, nil
}

// rowIn returns the start of a row in text that follows a line break, or 0 if none can be told.
func (t *table) rowIn(text []byte, atEOF, mayGuess bool) int {
	outside := t.suppose(nil, text, atEOF)
	starts := outside.starts
	if t.dialect.quoting {
		switch inside := t.suppose([]byte{t.dialect.quote}, text, atEOF); {
		case inside.broken && !outside.broken:
		case outside.broken && !inside.broken:
			starts = inside.starts
		case mayGuess && !outside.broken && inside.starts == nil && outside.fitting > len(starts)/2:
		default:
			starts = slices.DeleteFunc(starts, func(start int) bool {
				_, agreed := slices.BinarySearch(inside.starts, start)
				return !agreed
			})
		}
	}
	if len(starts) == 0 {
		return 0
	}
	return starts[0]
}

// supposed is the rows that some text has, if it begins in a certain way.
type supposed struct {
	starts  []int // at which a piece may, as far as the quoting is sound
	fitting int   // rows that have the header's width
	broken  bool
}

func (t *table) suppose(before, text []byte, atEOF bool) (found supposed) {
	if len(text) == 0 {
		return found
	}
	s := newSample(t.dialect, slices.Concat(before, text), atEOF)
	found.broken = s.shape.hasStray(s.buffer) || atEOF && s.shape.unclosed
	// In a file of one column, a blank line is a null only if a value follows, so no piece may end with one.
	needsValue := len(t.schema) == 1 && !t.options.KeepEmptyRows
	for row := range s.shape.rows(s.buffer, s.shape.bounds(nil, s.shape.wholeRows(s.buffer, atEOF))) {
		if !needsValue || !isEmptyRow(row) {
			found.starts = append(found.starts, afterBreak(s.buffer, int(row[len(row)-1]))-margin-len(before))
		}
		if fits(s.buffer, row, len(t.schema), t.trailing) {
			found.fitting++
		}
	}
	return found
}
