package csv

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
)

// This file finds the header among the rows of a sample.

// layout is a sample's rows, if a certain one is the header.
type layout struct {
	header int        // its place among the rows
	first  []uint32   // its bounds, less a delimiter that ends it alone. Nil if the sample lacks a whole header
	later  [][]uint32 // those of the rows of its width that follow
	// trailing is 1 if a delimiter ends every row but the header, and otherwise 0.
	trailing         int
	fitting, misfits int // later rows that are not empty. Broken quoting is one more misfit

	titled bool      // a preamble comes before the header
	doubt  diag.Text // why that cannot be skipped unasked
}

// maxPreamble is how many lines that are not empty may be skipped unasked.
const maxPreamble = 20

// under returns the layout under a row. If it is a header, it or the other rows may end in a delimiter that the other lacks.
func (s *sample) under(header int, isHeader bool) layout {
	l, below := layout{header: header, first: s.rows[header]}, s.rows[header+1:]
	var exact, longer, shorter, others int
	for _, row := range below {
		switch difference := len(row) - len(l.first); {
		case s.width(row) == 0:
		case difference == 0:
			exact++
		case difference == 1 && endsBlank(s.buffer, row):
			longer++
		case difference == -1 && endsBlank(s.buffer, l.first):
			shorter++
		default:
			others++
		}
	}
	switch l.fitting = exact; {
	case !isHeader:
	case longer > exact+shorter+others:
		l.fitting, l.trailing = longer, 1
	case shorter > exact+longer+others:
		l.fitting, l.first = shorter, l.first[:len(l.first)-1]
	}
	l.misfits = exact + longer + shorter + others - l.fitting
	for _, row := range below {
		if fits(s.buffer, row, len(l.first)-1, l.trailing) {
			l.later = append(l.later, row[:len(l.first)])
		}
	}
	return l
}

// fits reports whether a row has so many cells, and then so many more that are blank, which is 0 or 1.
func fits(buffer []byte, row []uint32, width, trailing int) bool {
	return len(row) == width+trailing+1 && (trailing == 0 || endsBlank(buffer, row))
}

func endsBlank(buffer []byte, row []uint32) bool { return filledCells(buffer, row[len(row)-2:]) == 0 }

// isBlank reports whether a cell is mere padding.
func (s *sample) isBlank(row []uint32, i int) bool {
	return filledCells(s.buffer, row[i:i+2]) == 0 || s.padsWithQuotes && len(s.word(row, i)) == 0
}

// quotesFreely reports whether a cell below the first row has quotes that it does not need. To such a writer "" is an empty cell,
// where to one that quotes as Tenon does it is a value.
func (s *sample) quotesFreely() bool {
	for _, row := range s.rows[min(1, len(s.rows)):] {
		for i := 0; s.dialect.quoting && i < len(row)-1; i++ {
			if cell := s.raw(row, i); len(cell) > len(`""`) && cell[0] == s.dialect.quote &&
				!bytes.ContainsAny(cell[1:len(cell)-1], delimiters+string([]byte{'\r', '\n', s.dialect.delimiter, s.dialect.quote})) {
				return true
			}
		}
	}
	return false
}

// width returns the number of a row's cells, less the blank ones at its end. A lone cell counts as one wherever it stands.
func (s *sample) width(row []uint32) int {
	if filled := s.filled(row); filled < 2 {
		return filled
	}
	for s.isBlank(row, len(row)-2) {
		row = row[:len(row)-1]
	}
	return len(row) - 1
}

func (s *sample) filled(row []uint32) (n int) {
	for i := range len(row) - 1 {
		if !s.isBlank(row, i) {
			n++
		}
	}
	return n
}

// passPreamble moves the header to the last row that follows an empty one, is wider than all before it, and has rows below
// that agree with it. Where empty rows are kept they are data, and a doubt goes to the first line if that fits the rest.
func (s *sample) passPreamble(keepsEmptyRows bool) {
	top, widest, lines, afterEmpty := s.layout, 0, 0, false
	for i := top.header; i < len(s.rows); i++ {
		width := s.width(s.rows[i])
		if afterEmpty && width > widest {
			l := s.under(i, true)
			// A row may be wider than all around it for a remark beside the table.
			standsOut := widest > 1 && l.fitting > 0 && !slices.ContainsFunc(l.later, func(row []uint32) bool { return s.width(row) > widest })
			isData, followsTable, isEven := standsOut || s.mayBeData(l) || s.lacksName(l), s.followsTable(l), top.misfits == 0
			switch l.titled = true; {
			case isData:
				l.doubt = "it could be a row of data"
			case followsTable:
				l.doubt = "the lines before it could be a table of their own"
			case lines > maxPreamble:
				l.doubt = "too many lines come before it for a title"
			}
			// Rows of one table may look like this too. If they differ in width, reading them as one fails by itself.
			mayBeOne := isEven && keepsEmptyRows || !isEven && l.fitting == 0
			switch {
			case l.misfits > l.fitting, l.doubt != "" && mayBeOne:
			case isEven && followsTable && standsOut && !s.namesValues(l): // that table goes on
			case lines > maxPreamble && (isData && !s.namesValues(l) || l.fitting == 0) && (widest > 1 || !isEven): // and so does a long one
			default:
				s.layout = l
			}
		}
		widest, lines, afterEmpty = max(widest, width), lines+min(width, 1), width == 0
	}
}

// followsTable reports whether some of the lines before a header could be a table.
func (s *sample) followsTable(l layout) bool {
	for from := 0; from < l.header; {
		to := from + 1
		for to < l.header && min(s.width(s.rows[to]), 2) == min(s.width(s.rows[from]), 2) {
			to++
		}
		if s.mayBeTable(s.rows[from:to], l) {
			return true
		}
		from = to
	}
	return false
}

// mayBeData reports whether a header has a cell like those under it: a number over numbers, a date over dates, or their very
// word. A year is a name, unless it is over years.
func (s *sample) mayBeData(l layout) bool {
	for i := range len(l.first) - 1 {
		name := s.word(l.first, i)
		kind, under := kindOf(name), s.kinds(l.later, i)
		switch {
		case kind&(yearKind|otherKind) != 0 && under == kind, kind == dateKind && under&^dateKind == 0:
			return true
		case kind == numberKind && (under == 0 || under&(numberKind|yearKind) != 0):
			return true
		case kind == wordKind && slices.ContainsFunc(l.later, func(row []uint32) bool {
			return bytes.Equal(s.word(row, i), name) && !bytes.Equal(s.line(row), s.line(l.first)) // a header may come again
		}):
			return true
		}
	}
	return l.fitting == 0 && s.isProse(l.first)
}

// lacksName reports whether a header has a mark for a missing value, or a gap over values. If other values have a name, an
// index may have none, and NA is North America.
func (s *sample) lacksName(l layout) bool {
	for i := range len(l.first) - 1 {
		name := s.word(l.first, i)
		isGap := len(name) == 0 && s.kinds(l.later, i)&^wordKind != 0
		if isGap && i > 0 || (isGap || len(name) > 0 && kindOf(name) == 0) && !s.namesValues(l) {
			return true
		}
	}
	return false
}

// namesValues reports whether a header has a word over a column of numbers or dates.
func (s *sample) namesValues(l layout) bool {
	for i := range len(l.first) - 1 {
		if under := s.kinds(l.later, i); under != 0 && under&wordKind == 0 && kindOf(s.word(l.first, i)) == wordKind {
			return true
		}
	}
	return false
}

// mayBeTable reports whether some adjacent lines above a header could be rows, and not a title or labelled details.
func (s *sample) mayBeTable(lines [][]uint32, below layout) bool {
	first, rest, width := lines[0], lines[1:], s.width(lines[0])
	if len(rest) == 0 || width == 0 {
		return false
	}
	if width == 1 {
		kinds := s.kinds(rest, 0)
		return len(rest) > 1 && (kinds == dateKind || kinds != 0 && kinds&(wordKind|dateKind) == 0)
	}
	isRemark := func(row []uint32) bool {
		label := s.word(row, 0)
		return bytes.HasSuffix(label, []byte(":")) || bytes.HasPrefix(label, []byte("#")) && len(label) > 1 || s.isProse(row) && !s.isProse(below.first)
	}
	if slices.ContainsFunc(lines, isRemark) {
		return false
	}
	if s.kinds(rest, 0)&^wordKind != 0 { // a label is a word
		return true
	}
	for i := range width {
		if kindOf(s.word(first, i))&(numberKind|dateKind) != 0 { // and so is a name
			return false
		}
	}
	name := string(s.word(first, 1))
	if width > 2 || slices.Contains(namesOfAnyValue, strings.ToLower(name)) {
		return true
	}
	if slices.ContainsFunc(rest, s.labelsDetail) {
		return false
	}
	// Any other column has values of one kind. A date alone is when the file was made, and a detail that is a word begins
	// with a capital.
	kinds := s.kinds(rest, 1)
	return kinds == wordKind || kinds&(wordKind|dateKind) == 0 || len(rest) > 1 && (kinds == dateKind || name != "" && name[0]-'a' < 26)
}

// labelsDetail reports whether a row begins with a word that labels a statement's detail. In a table, that would be its key.
func (s *sample) labelsDetail(row []uint32) bool {
	label, _, _ := strings.Cut(strings.ToLower(string(s.word(row, 0))), " ")
	return slices.Contains(detailLabels, label)
}

var detailLabels = []string{
	"account", "balance", "bic", "branch", "currency", "customer", "date", "exported", "from", "generated", "holder", "iban", "period", "region", "source",
	"statement", "to", "unit", "updated", "konto", "kontoinhaber", "kontonummer", "währung", "zeitraum", "compte", "devise", "période", "cuenta", "moneda",
}

// namesOfAnyValue head the second column of a table of keys and values.
var namesOfAnyValue = []string{
	"value", "values", "val", "data", "detail", "details", "description", "setting", "result", "answer", "wert", "valeur", "valor", "valore", "waarde",
}

// isProse reports whether a space follows a row's first delimiter, as it does a sentence's comma.
func (s *sample) isProse(row []uint32) bool {
	return len(row) > 2 && bytes.HasPrefix(s.raw(row, 1), []byte(" "))
}
