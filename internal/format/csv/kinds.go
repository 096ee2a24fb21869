package csv

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/tenon/tenon/internal/column"
)

// kind is a set of what cells look like. It tells names from data, and reads no value, so it takes any spelling.
type kind uint8

const (
	wordKind kind = 1 << iota
	numberKind
	yearKind
	dateKind
)

type look struct {
	kind    kind
	pattern *regexp.Regexp
}

// looks are tried in order.
var looks = sync.OnceValue(func() []look {
	return []look{
		{yearKind, regexp.MustCompile(`^(19|20)\d\d$`)},
		{dateKind, regexp.MustCompile(`^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|\pL{3,9})[-/. ](\d\d){1,2}|\pL{3,9}\.? (\d\d?, )?(19|20)\d\d)($|[T ])`)},
		{numberKind, regexp.MustCompile(`^[-+(]?\p{Sc}? ?-?\.?\d[\d.,'\pZ]*([eE][-+]?\d+)?[\p{Sc}%)-]?$`)},
	}
})

// kindOf returns none for a cell that is missing.
func kindOf(word []byte) kind {
	if len(word) == 0 || string(word) == "-" || column.MarkOf(word) != 0 {
		return 0
	}
	for _, look := range looks() {
		if look.pattern.Match(word) {
			return look.kind
		}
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
