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
	misfits int  // later rows of another width, and 1 for broken quoting
	rival   byte // another delimiter that fits as well, or 0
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

// raw returns a row's cell with any quotes.
func (s *sample) raw(row []uint32, i int) []byte { return s.buffer[row[i]+1 : row[i+1]] }

// cell returns the text of a row's cell. It must be called only once for each.
func (s *sample) cell(row []uint32, i int) []byte {
	text := s.raw(row, i)
	if s.dialect.quoting && len(text) > 0 && text[0] == s.dialect.quote {
		return s.shape.unquote(text)
	}
	return text
}

// sepLine is how Excel is told a file's delimiter.
var sepLine = regexp.MustCompile(`^(?i)"?sep=([\t -!#-/:-@\[-\x60{-~])"?[,;\t]*(\r|\n|$)`)

// detect chooses, of the delimiters that occur in the header, one that every row agrees with, then one that leaves the
// other as punctuation, and then the one that gives the most columns. The usual one wins ties.
func (t *table) detect(text []byte, atEOF bool, declared byte) *sample {
	if declared != 0 {
		return t.readSample(text, atEOF, declared)
	}
	best := t.readSample(text, atEOF, t.usual)
	if t.options.Format == "tsv" {
		return best
	}
	samples := []*sample{best}
	for _, delimiter := range []byte(",\t;|") {
		if delimiter == t.usual || rune(delimiter) == t.options.Quote || bytes.IndexByte(text, delimiter) < 0 {
			continue
		}
		s := t.readSample(text, atEOF, delimiter)
		if samples = append(samples, s); len(s.first) > 2 && s.beats(best) {
			best = s
		}
	}
	for _, s := range samples {
		if s != best && len(s.first) > 2 && s.misfits <= best.misfits && s.titled == best.titled {
			best.rival = s.dialect.delimiter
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
	if explains := s.isPunctuation(other.dialect.delimiter); explains != other.isPunctuation(s.dialect.delimiter) {
		return explains
	}
	return len(s.first) > len(other.first)
}

// isPunctuation reports whether a mark, wherever a cell of the rows has it, is in quotes, has a space after it, or is
// a decimal comma. A header counts only if it has no rows.
func (s *sample) isPunctuation(mark byte) bool {
	rows := s.later
	if len(rows) == 0 {
		rows = [][]uint32{s.first}
	}
	for _, row := range rows {
		for i := range len(row) - 1 {
			cell := s.raw(row, i)
			bare := bytes.Count(cell, []byte{mark}) - bytes.Count(cell, []byte{mark, ' '})
			if bare > 0 && cell[0] != s.dialect.quote && (mark != ',' || !hasDecimalComma(cell)) {
				return false
			}
		}
	}
	return true
}

// hasDecimalComma reports whether a cell has one comma, which is between digits.
func hasDecimalComma(cell []byte) bool {
	at := bytes.IndexByte(cell, ',')
	return at > 0 && at < len(cell)-1 && at == bytes.LastIndexByte(cell, ',') && isDigit(cell[at-1]) && isDigit(cell[at+1])
}

func isDigit(c byte) bool { return c-'0' <= 9 }
