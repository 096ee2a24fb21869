package csv

import (
	"bytes"
	"iter"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/simd"
)

// margin is the spare room on each side of a buffer's text, for loads that run past it. Offsets count from the start of
// the buffer, so the text begins at margin.
const margin = 2 * simd.BlockSize

// dialect is how a file marks its cells.
type dialect struct {
	delimiter, quote byte
	quoting          bool
}

// shape is where the cells and rows of some text end. The text starts at the start of a row.
// Its bitmaps have a bit for each byte of the text, and leave out whatever is inside quotes.
type shape struct {
	separators      column.Bitmap // delimiters, CRs and LFs
	rowEnds         column.Bitmap // CRs and LFs
	lines           int           // line breaks, inside quotes too
	hasEscapes      bool          // some cell holds a doubled quote
	hasQuotedBreaks bool          // some cell holds a line break
	unclosed        bool          // the text ends inside quotes
	stray           int           // the offset of the first byte that follows a closing quote within its cell, or 0
}

// quoteState is what one block hands to the next. Each field says something of the block's last byte.
type quoteState struct {
	inside      uint64 // all ones inside quotes
	startsCell  uint64 // 1 if it is a separator
	closesQuote uint64 // 1 if it is a closing quote
}

// prefixXOR sets each bit to the parity of the bits up to it.
func prefixXOR(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}

// scan finds the shape of buffer[margin:], and zeroes the margin that must follow it in the buffer's capacity.
func (s *shape) scan(buffer []byte, d dialect) {
	clear(buffer[len(buffer) : len(buffer)+margin])
	blocks := column.BitmapWords(len(buffer) - margin)
	*s = shape{separators: column.Resize(s.separators, blocks), rowEnds: column.Resize(s.rowEnds, blocks)}
	var marks [64]simd.Marks
	var afterCR, quotedBreaks uint64
	state, lines := quoteState{startsCell: 1}, 0
	for first := 0; first < blocks; first += len(marks) {
		run := marks[:min(len(marks), blocks-first)]
		simd.Classify(run, buffer[margin+first*simd.BlockSize:cap(buffer)], d.delimiter, d.quote)
		separators, rowEnds := s.separators[first:][:len(run)], s.rowEnds[first:][:len(run)]
		for i := range run {
			m := &run[i]
			inside := state.inside
			if d.quoting && m.Quote|state.closesQuote != 0 {
				inside = s.resolveQuotes(&state, m, margin+(first+i)*simd.BlockSize)
			}
			rowEnds[i] = (m.LF | m.CR) &^ inside
			quotedBreaks |= (m.LF | m.CR) & inside
			separators[i] = rowEnds[i] | m.Delimiter&^inside
			state.startsCell = separators[i] >> 63
			lines += bits.OnesCount64(m.CR | m.LF&^(m.CR<<1|afterCR))
			afterCR = m.CR >> 63
		}
	}
	s.lines, s.unclosed, s.hasQuotedBreaks = lines, state.inside != 0, quotedBreaks != 0
}

// resolveQuotes returns the bytes of a block that are inside quotes.
//
// By parity alone, every other quote opens. But a quote opens only at the start of a cell, or straight after a closing
// one, where the two stand for one. Any other is an ordinary character: it is struck out, and parity is taken again.
func (s *shape) resolveQuotes(state *quoteState, m *simd.Marks, offset int) uint64 {
	separators := m.Delimiter | m.LF | m.CR
	for quotes := m.Quote; ; {
		inside := prefixXOR(quotes) ^ state.inside
		closing := quotes &^ inside
		afterClosing := closing<<1 | state.closesQuote
		if bare := quotes & inside &^ (separators<<1 | state.startsCell | afterClosing); bare != 0 {
			quotes &^= bare & -bare
			continue
		}
		if stray := afterClosing &^ (separators | quotes); stray != 0 && s.stray == 0 {
			s.stray = offset + bits.TrailingZeros64(stray)
		}
		s.hasEscapes = s.hasEscapes || afterClosing&quotes != 0
		state.inside, state.closesQuote = uint64(int64(inside)>>63), closing>>63
		return inside
	}
}

// afterLast returns the offset that follows the last marked byte before end, or margin if there is none.
func afterLast(marked column.Bitmap, end int) int {
	for n := end - margin; n > 0; n = (n - 1) &^ 63 {
		if word := marked[(n-1)/64] << (63 - (n-1)%64); word != 0 {
			return margin + n - bits.LeadingZeros64(word)
		}
	}
	return margin
}

// wholeRows returns the end of the last row of buffer that is sound and surely complete.
func (s *shape) wholeRows(buffer []byte, atEOF bool) int {
	end := len(buffer)
	if !atEOF && buffer[end-1] == '\r' { // an LF may follow
		end--
	}
	if s.stray != 0 {
		end = min(end, s.stray)
	}
	return afterLast(s.rowEnds, end)
}

// bounds returns the offset before the text and that of every separator before end, in the memory of dst.
func (s *shape) bounds(dst []uint32, end int) []uint32 {
	n := 1 + s.separators.Count(end-margin)
	dst = column.Resize(dst, n+simd.BlockSize+simd.PositionsSlack)
	dst[0] = margin - 1
	simd.Positions(dst[1:], s.separators[:column.BitmapWords(end-margin)], margin)
	return dst[:n]
}

func (s *shape) endsRow(offset uint32) bool { return s.rowEnds.Get(int(offset - margin)) }

// rows yields the bounds of each row: the offset before its first cell, then the offset after each cell.
func (s *shape) rows(buffer []byte, bounds []uint32) iter.Seq[[]uint32] {
	return func(yield func([]uint32) bool) {
		for start, i := 0, 1; i < len(bounds); i++ {
			if !s.endsRow(bounds[i]) {
				continue
			}
			if !yield(bounds[start : i+1]) {
				return
			}
			if isCRLF(buffer, int(bounds[i])) {
				i++
			}
			start = i
		}
	}
}

func isCRLF(buffer []byte, at int) bool {
	return buffer[at] == '\r' && at+1 < len(buffer) && buffer[at+1] == '\n'
}

// afterBreak returns the offset that follows the line break at the given one.
func afterBreak(buffer []byte, at int) int {
	if isCRLF(buffer, at) {
		return at + 2
	}
	return at + 1
}

// isEmptyRow reports whether a row holds nothing but separators.
func isEmptyRow(row []uint32) bool { return int(row[len(row)-1]-row[0]) == len(row)-1 }

func countLines(text []byte) int {
	return bytes.Count(text, []byte{'\n'}) + bytes.Count(text, []byte{'\r'}) - bytes.Count(text, []byte("\r\n"))
}

// unquote returns the text of a quoted cell, rewriting the cell in place if it holds doubled quotes.
func (s *shape) unquote(cell []byte) []byte {
	quote, text := cell[0], cell[1:len(cell)-1]
	if !s.hasEscapes {
		return text
	}
	n := bytes.IndexByte(text, quote)
	if n < 0 {
		return text
	}
	for i := n; i < len(text); i, n = i+1, n+1 {
		if text[n] = text[i]; text[i] == quote {
			i++
		}
	}
	clear(text[n:]) // so that no line break is counted twice
	return text[:n]
}
