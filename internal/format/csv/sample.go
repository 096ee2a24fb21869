package csv

import (
	"bytes"
	"regexp"
)

// sample is the start of a file, read in one dialect.
type sample struct {
	dialect dialect
	buffer  []byte
	shape   shape
	first   []uint32   // the bounds of the header, if the sample holds all of it
	later   [][]uint32 // those of the rows of its width that follow
	titled  bool
	rows    int
	misfits int // later rows of another width, and 1 for broken quoting
}

func newSample(d dialect, text []byte, atEOF bool) *sample {
	s := &sample{dialect: d, buffer: append(make([]byte, margin, len(text)+2*margin+1), text...)}
	if atEOF {
		s.buffer = endLastLine(s.buffer)
	}
	s.shape.scan(s.buffer, s.dialect)
	return s
}

func (t *table) readSample(text []byte, atEOF bool, delimiter byte) *sample {
	s := newSample(dialectOf(t.options, delimiter), text, atEOF)
	mayBeTitle, afterEmpty := !t.options.NoHeader && t.options.SkipLines == 0, false
	for row := range s.shape.rows(s.buffer, s.shape.bounds(nil, s.shape.wholeRows(s.buffer, atEOF))) {
		s.rows++
		filled := filledCells(s.buffer, row)
		switch followsTitle := mayBeTitle && afterEmpty && filled > 1; {
		case s.first != nil && len(row) == len(s.first) && !followsTitle:
			s.later = append(s.later, row)
		case filled == 0:
		case s.first == nil:
			s.first = row
		case followsTitle:
			s.first, s.later, s.titled, s.misfits = row, nil, true, 0
		default:
			s.misfits++
		}
		mayBeTitle, afterEmpty = mayBeTitle && filled <= 1, filled == 0
	}
	if s.shape.hasStray(s.buffer) {
		s.misfits++
	}
	return s
}

// filledCells counts the cells of a row that hold more than spaces and tabs.
func filledCells(buffer []byte, row []uint32) (n int) {
	for i := range len(row) - 1 {
		if len(bytes.TrimLeft(buffer[row[i]+1:row[i+1]], " \t")) > 0 {
			n++
		}
	}
	return n
}

// cell returns the text of a row's cell. It must be called only once for each.
func (s *sample) cell(row []uint32, i int) []byte {
	text := s.buffer[row[i]+1 : row[i+1]]
	if s.dialect.quoting && len(text) > 0 && text[0] == s.dialect.quote {
		return s.shape.unquote(text)
	}
	return text
}

// sepLine is how Excel is told a file's delimiter.
var sepLine = regexp.MustCompile(`^(?i)"?sep=([\t -!#-/:-@\[-\x60{-~])"?[,;\t]*(\r|\n|$)`)

// detect chooses, of the delimiters that occur in the header, one that every row agrees with, and of those the one that
// gives the most columns. The usual one wins ties.
func (t *table) detect(text []byte, atEOF bool, declared byte) *sample {
	if declared != 0 {
		return t.readSample(text, atEOF, declared)
	}
	best := t.readSample(text, atEOF, t.usual)
	if t.options.Format == "tsv" {
		return best
	}
	for _, delimiter := range []byte(",\t;|") {
		if delimiter == t.usual || rune(delimiter) == t.options.Quote || bytes.IndexByte(text, delimiter) < 0 {
			continue
		}
		if s := t.readSample(text, atEOF, delimiter); len(s.first) > 2 && s.beats(best) {
			best = s
		}
	}
	return best
}

func (s *sample) beats(other *sample) bool {
	switch {
	case len(other.first) <= 2:
		return !s.titled || s.misfits == 0 || other.misfits > 0 || len(s.later) > s.misfits
	case s.misfits != other.misfits:
		return s.misfits < other.misfits
	case s.titled != other.titled:
		return other.titled
	}
	return len(s.first) > len(other.first)
}
