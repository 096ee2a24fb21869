package csv

import (
	"bytes"
	"fmt"
	"slices"
)

// headerDoubt returns a note if the sample shows that the first line may not be the whole header. That line is the header
// regardless, since rows must not be skipped on a guess. The text is that of the sample.
func (t *table) headerDoubt(s *sample, text []byte, atEOF bool) string {
	if t.options.NoHeader || t.options.SkipLines > 0 || len(s.later) == 0 {
		return ""
	}
	const remedy = " (if the file begins with a title, or its header has two rows, pass --skip-lines)"
	if len(s.first) == 2 && t.options.Delimiter == 0 && !t.hasSepLine {
		below := t.detect(text[min(afterBreak(s.buffer, int(s.first[1]))-margin, len(text)):], atEOF, 0)
		if len(below.first) > 2 && below.misfits == 0 && len(below.later) > 0 {
			return fmt.Sprintf("read as one column, though every line after the first holds %q", below.dialect.delimiter) + remedy
		}
	}
	captioned := 0
	for i := range len(s.first) - 1 {
		switch under := s.raw(s.later[0], i); {
		case len(under) == 0 || slices.ContainsFunc(t.nulls, func(token []byte) bool { return bytes.Equal(token, under) }):
		case i > 0 && len(s.raw(s.first, i)) == 0: // the first is often an index
			return fmt.Sprintf("column %d has no name in the header", i+1) + remedy
		case s.hasCaption(i):
			captioned++
		}
	}
	if captioned > 1 {
		return "the first row has words where the others have numbers" + remedy
	}
	return ""
}

// hasCaption reports whether a column has a word in its first row, and numbers in the two or more that follow.
func (s *sample) hasCaption(column int) bool {
	numbers := 0
	for i, row := range s.later {
		cell := bytes.TrimLeft(s.raw(row, column), `"-`)
		switch {
		case len(cell) == 0:
		case isDigit(cell[0]) == (i == 0):
			return false
		case i > 0:
			numbers++
		}
	}
	return numbers > 1
}
