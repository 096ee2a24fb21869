package csv

import (
	"bytes"

	"github.com/tenon/tenon/internal/column"
)

// kind is a set of what cells look like. It tells names from data, and reads no value, so it takes any spelling.
type kind uint8

const (
	wordKind kind = 1 << iota
	numberKind
	yearKind
	dateKind
	otherKind // a bool, a time of day or a duration
)

// kindOf returns none for a cell that is missing. A percentage passes for a number, and a month or a span of days for a date.
func kindOf(word []byte) kind {
	start, _, _ := bytes.Cut(word, []byte(" "))
	switch {
	case string(word) == "-" || column.MarkOf(word) != 0:
		return 0
	case column.IsNumber(bytes.TrimSuffix(word, []byte("%"))):
		if len(word) == 4 && (bytes.HasPrefix(word, []byte("19")) || bytes.HasPrefix(word, []byte("20"))) && isDigit(word[2]) && isDigit(word[3]) {
			return yearKind
		}
		return numberKind
	case column.IsDateTime(word) || column.IsDateTime(start) || column.IsDateTime(append([]byte("1 "), word...)):
		return dateKind
	case column.IsValue(word):
		return otherKind
	}
	return wordKind
}

// kinds returns those of a column's cells in the first of some rows.
func (s *sample) kinds(rows [][]uint32, i int) (all kind) {
	const enough = 50
	for _, row := range rows[:min(len(rows), enough)] {
		if i < len(row)-1 {
			all |= kindOf(s.word(row, i))
		}
	}
	return all
}

// word returns a row's cell without the spaces and quotes around it.
func (s *sample) word(row []uint32, i int) []byte {
	return bytes.TrimFunc(s.raw(row, i), func(c rune) bool { return c == ' ' || c == '\t' || c == rune(s.dialect.quote) })
}
