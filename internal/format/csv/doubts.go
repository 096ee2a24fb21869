package csv

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
)

// This file words what may be wrong with a header.

// seeksHeader reports whether there is a header, and the user has not said where.
func (t *table) seeksHeader() bool {
	return !t.options.NoHeader && t.options.SkipLines == 0 && !t.options.NoPreamble
}

var firstLineHint = diag.Textf("if the first line is the header, %v", opt.SkipLines.Pass(0))

// linesAbove returns the --skip-lines that makes a row of the sample the header.
func (t *table) linesAbove(s *sample, row int) int64 {
	if t.isSheet {
		return t.headLine - 1 + int64(row)
	}
	return t.headLine - 1 + int64(countLines(s.buffer[margin:s.rows[row][0]+1]))
}

func (t *table) preambleError(s *sample) error {
	above := t.linesAbove(s, s.header)
	return diag.Errorf(diag.DataError, "this line follows an empty row and is wider than those before it, as a header under a title is, but %s", s.doubt).
		At(t.place(above+1)).Hintf("if it is the header, %v, and if it is the first row, %v too; %s", opt.SkipLines.Pass(above), opt.NoHeader, firstLineHint)
}

// checkTitle refuses a header of one name that is plainly a title, though no empty row follows it. Read as the header, it
// would make a row of the true one; and to skip it would be a guess.
func (t *table) checkTitle(s *sample, declared byte) error {
	if !t.seeksHeader() || s.titled || s.width(s.first) > 1 || len(s.word(s.first, 0)) == 0 {
		return nil
	}
	isPadded, marks := len(s.rows[s.header]) > 2, []byte(delimiters)
	if isPadded || declared != 0 || t.usual == '\t' {
		marks = []byte{s.dialect.delimiter}
	}
	for _, mark := range marks {
		c := t.readSample(t.head, t.headIsWhole, mark)
		at := slices.IndexFunc(c.rows, func(row []uint32) bool { return c.width(row) > 1 })
		if at <= c.header || at > c.header+maxPreamble {
			continue
		}
		l := c.under(at, true)
		isEvident := isPadded && c.filled(l.first) > 2 || c.namesValues(l)
		if isEvident && l.fitting > l.misfits && !c.mayBeData(l) {
			above := t.linesAbove(c, at)
			return diag.Errorf(diag.DataError, "this line looks like the header, and what is above it like a title").At(t.place(above+1)).
				Hintf("if so, %v; %s", opt.SkipLines.Pass(above), firstLineHint)
		}
	}
	return nil
}

var numberedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?i)column\d+$`) })

// WhyMissing returns the likely reason that no column has a name, or "".
func (t *table) WhyMissing(name string) diag.Text {
	s := t.readSample(t.head, t.headIsWhole, t.dialect.delimiter)
	if s.first == nil { // it was read literally
		return ""
	}
	name = strings.TrimSpace(name)
	hasName := func(row []uint32) bool {
		for i := range len(row) - 1 {
			if strings.EqualFold(string(s.word(row, i)), name) {
				return true
			}
		}
		return false
	}
	near := s.rows[s.header+1 : min(s.header+1+maxPreamble, len(s.rows))]
	switch at := slices.IndexFunc(near, hasName); {
	case t.options.NoHeader && hasName(s.first):
		return diag.Textf("the first row has this name, so leave out %v", opt.NoHeader)
	case t.options.NoHeader:
	case at >= 0 && kindOf([]byte(name)) != numberKind && !s.mayBeData(s.under(s.header+1+at, true)):
		above := t.linesAbove(s, s.header+1+at)
		return diag.Textf("line %d has this name: if it is a second header row, or the header under a title, %v", above+1, opt.SkipLines.Pass(above))
	case s.mayBeData(s.layout) || numberedName().MatchString(name):
		return diag.Textf("the header may be a row of data: if the file has none, %v, which names the columns column1, column2 and so on", opt.NoHeader.Pass())
	case len(t.schema) == 1 && !t.isSheet && strings.ContainsAny(t.schema[0].Name, delimiters):
		return diag.Textf("the file was read with %q as the delimiter: to choose another, %v", t.dialect.delimiter, opt.Delimiter.Pass())
	case t.doubt != "":
		return diag.Textf("%s: %s", t.doubt, titleRemedy)
	}
	return ""
}

// MayBeHeader reports whether a line is the first row, and has no value, but a word over a column's numbers, as a row of units has.
func (t *table) MayBeHeader(line int64) bool {
	s := t.readSample(t.head, t.headIsWhole, t.dialect.delimiter)
	columns := t.schema.Positions()
	return line == t.start.line && len(s.later) > 0 && slices.ContainsFunc(columns, s.hasCaption) &&
		!slices.ContainsFunc(columns, func(i int) bool { return s.kinds(s.later[:1], i)&^wordKind != 0 })
}

// lacksTabs reports whether a TSV has one column, whose name could be several.
func (t *table) lacksTabs() bool {
	return t.usual == '\t' && t.options.Delimiter == 0 && t.options.Literal == nil && len(t.schema) == 1 && strings.ContainsAny(t.schema[0].Name, ",;|")
}

var titleRemedy = diag.Textf("if the file begins with a title, or its header has two rows, %v", opt.SkipLines.Pass())

// headerDoubt returns how the sample shows that the first line may not be the whole header. That line is the header
// regardless, since rows must not be skipped on a guess.
func (t *table) headerDoubt(s *sample) string {
	if !t.seeksHeader() || len(s.later) == 0 {
		return ""
	}
	if len(s.first) == 2 && t.options.Delimiter == 0 && !t.hasSepLine && s.trailing == 0 && len(s.rows[s.header]) == 2 {
		below := t.detect(t.head[min(afterBreak(s.buffer, int(s.first[1]))-margin, len(t.head)):], t.headIsWhole, 0)
		if len(below.first) > 2 && below.misfits == 0 && len(below.later) > 0 {
			return fmt.Sprintf("read as one column, though every line after the first holds %q", below.dialect.delimiter)
		}
	}
	captioned := 0
	for i := range len(s.first) - 1 {
		switch under := s.raw(s.later[0], i); {
		case len(under) == 0 || slices.ContainsFunc(t.nulls, func(token []byte) bool { return bytes.Equal(token, under) }):
		case i > 0 && len(s.raw(s.first, i)) == 0: // the first is often an index
			return fmt.Sprintf("column %d has no name in the header", i+1)
		case s.hasCaption(i):
			captioned++
		}
	}
	if captioned > 1 {
		return "the first row has words where the others have numbers"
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
