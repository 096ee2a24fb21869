package csv

import (
	"bytes"
	"regexp"
	"slices"
)

// sample is the start of a file, read in one dialect.
type sample struct {
	dialect dialect
	buffer  []byte
	shape   shape
	rows    [][]uint32 // the bounds of each
	layout
	rival byte // another delimiter that fits as well, or 0
	// padsWithQuotes says that "" is no more than an empty cell.
	padsWithQuotes bool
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
	s.rows = slices.Collect(s.shape.rows(s.buffer, s.shape.bounds(nil, s.shape.wholeRows(s.buffer, atEOF))))
	s.padsWithQuotes = t.isSheet || s.quotesFreely()
	if first := slices.IndexFunc(s.rows, func(row []uint32) bool { return filledCells(s.buffer, row) > 0 }); first >= 0 {
		if s.layout = s.under(first, !t.options.NoHeader); t.seeksHeader() {
			s.passPreamble(t.options.KeepEmptyRows)
		}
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

func (s *sample) line(row []uint32) []byte { return s.buffer[row[0]+1 : row[len(row)-1]] }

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

// delimiters are those that are detected.
const delimiters = ",\t;|"

// detect chooses, of the delimiters that occur in the header, one that every row agrees with, then one that leaves the
// other as punctuation, and then the one that gives the most columns. The comma wins ties, and TSV has only tabs.
func (t *table) detect(text []byte, atEOF bool, declared byte) *sample {
	if declared != 0 {
		return t.readSample(text, atEOF, declared)
	}
	best := t.readSample(text, atEOF, t.usual)
	if t.usual == '\t' {
		return best
	}
	samples := []*sample{best}
	for _, delimiter := range []byte(delimiters) {
		if delimiter == t.usual || rune(delimiter) == t.options.Quote || bytes.IndexByte(text, delimiter) < 0 || samples[0].rulesOut(delimiter) {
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

// rulesOut reports whether every row agrees with a header of several names, which has a mark only within quotes.
func (s *sample) rulesOut(mark byte) bool {
	for i := range len(s.first) - 1 {
		if name := s.raw(s.first, i); bytes.IndexByte(name, mark) >= 0 && name[0] != s.dialect.quote {
			return false
		}
	}
	return len(s.first) > 2 && s.misfits == 0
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
