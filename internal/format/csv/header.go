package csv

import (
	"bytes"
	"slices"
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

	titled bool   // a preamble comes before the header
	doubt  string // why that cannot be skipped unasked
}

// maxPreamble is how many lines that are not empty may be skipped unasked.
const maxPreamble = 20

// under returns the layout under a row. If it is a header, it or the other rows may end in a delimiter that the other lacks.
func (s *sample) under(header int, isHeader bool) layout {
	l, below := layout{header: header, first: s.rows[header]}, s.rows[header+1:]
	var exact, longer, shorter, others int
	for _, row := range below {
		switch difference := len(row) - len(l.first); {
		case filledCells(s.buffer, row) == 0:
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
	case !isHeader || exact > 0:
	case longer > shorter+others:
		l.fitting, l.trailing = longer, 1
	case shorter > longer+others:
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

// width returns the number of a row's cells, less the empty ones at its end. A lone cell counts as one wherever it stands.
func (s *sample) width(row []uint32) int {
	if filled := filledCells(s.buffer, row); filled < 2 {
		return filled
	}
	for endsBlank(s.buffer, row) {
		row = row[:len(row)-1]
	}
	return len(row) - 1
}

// passPreamble moves the header to the last row that follows an empty one, is wider than all before it, and has rows below
// that agree with it. Where empty rows are kept they are data, and a doubt goes to the first line if that fits the rest.
func (s *sample) passPreamble(keepsEmptyRows bool) {
	top, widest, lines, afterEmpty := s.layout, 0, 0, false
	for i := top.header; i < len(s.rows); i++ {
		width := s.width(s.rows[i])
		if afterEmpty && width > widest {
			l := s.under(i, true)
			l.titled, l.doubt = true, s.doubtOf(l, widest)
			// Rows of one table may look like this too. If they differ in width, reading them as one fails by itself.
			mayBeOne := top.misfits == 0 && keepsEmptyRows || top.misfits > 0 && l.fitting == 0
			switch {
			case l.misfits > l.fitting:
			case lines <= maxPreamble && (l.doubt == "" || !mayBeOne):
				s.layout = l
			case l.doubt == "" && l.fitting > 1 && !mayBeOne:
				l.doubt = "too many lines come before it for a title"
				s.layout = l
			}
		}
		widest, lines, afterEmpty = max(widest, width), lines+min(width, 1), width == 0
	}
}

// doubtOf returns why the lines before a header may be no preamble, or "". It takes the width of the widest.
func (s *sample) doubtOf(l layout, widest int) string {
	// A row may be wider than all around it for a remark beside the table.
	standsOut := widest > 1 && l.fitting > 0 && !slices.ContainsFunc(l.later, func(row []uint32) bool { return s.width(row) > widest })
	if standsOut || s.mayBeData(l) {
		return "it could be a row of data"
	}
	for from := 0; from < l.header; {
		to := from + 1
		for to < l.header && min(s.width(s.rows[to]), 2) == min(s.width(s.rows[from]), 2) {
			to++
		}
		if s.mayBeTable(s.rows[from:to], l) {
			return "the lines before it could be a table of their own"
		}
		from = to
	}
	return ""
}

// mayBeData reports whether a header has a cell like those under it: a number over numbers, a date over dates, or their very
// word. A year is a name, unless it is over years.
func (s *sample) mayBeData(l layout) bool {
	for i := range len(l.first) - 1 {
		name := s.word(l.first, i)
		kind, under := kindOf(name), s.kinds(l.later, i)
		switch {
		case kind == yearKind && under == yearKind, kind == dateKind && under&^dateKind == 0:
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
	if width > 2 {
		return true
	}
	// A column has values of one kind. A date alone is when the file was made.
	kinds := s.kinds(rest, 1)
	return kinds == wordKind || kinds&(wordKind|dateKind) == 0 || kinds == dateKind && len(rest) > 1
}

// isProse reports whether a space follows a row's first delimiter, as it does a sentence's comma.
func (s *sample) isProse(row []uint32) bool {
	return len(row) > 2 && bytes.HasPrefix(s.raw(row, 1), []byte(" "))
}
