package java

import (
	"errors"
	"fmt"
	"strings"
)

// Dialect is one of Java's two languages of date patterns.
type Dialect uint8

// The dialects. They differ in u, in S, in years of two digits, in [optional parts], and in how strictly widths are read.
const (
	SimpleDateFormat Dialect = iota
	DateTimeFormatter
)

// Pattern reads and prints instants, in UTC and in English. It is safe for concurrent use.
type Pattern struct {
	dialect Dialect
	parts   []part
	slot    int // minutes
}

// part is a run of one letter, literal text, or an optional section.
type part struct {
	letter   byte
	count    int
	literal  string
	optional []part
	abuts    bool // a number follows at once, so this one has exactly count digits
}

// maxDigits are those of a count of nanoseconds, the longest number in a time.
const maxDigits = 9

// slotLetter stands for the number of a slot within its day. No pattern can spell it.
const slotLetter = '#'

var letters = [...]string{SimpleDateFormat: "GyYMLwDdEuaHkKhmsSzZX", DateTimeFormatter: "GuyYDMLdQqwEaHkKhmsSnVzXxZ"}

// CompilePattern parses a pattern such as yyyy-MM-dd'T'HH:mm.
func CompilePattern(text string, dialect Dialect) (*Pattern, error) {
	p := &Pattern{dialect: dialect}
	var err error
	if p.parts, _, err = p.compile(text, false); err != nil {
		return nil, fmt.Errorf("the date pattern %q %w", text, err)
	}
	return p, nil
}

// Slots returns the pattern of a day and a slot of so many minutes within it, such as 20240305PT5M018.
func Slots(minutes int) *Pattern {
	return &Pattern{dialect: DateTimeFormatter, slot: minutes, parts: []part{
		{letter: 'y', count: 4, abuts: true}, {letter: 'M', count: 2}, {letter: 'd', count: 2},
		{literal: fmt.Sprintf("PT%dM", minutes)}, {letter: slotLetter, count: 3},
	}}
}

func (p *Pattern) compile(text string, inSection bool) (parts []part, rest string, err error) {
	for text != "" {
		var next part
		switch c := text[0]; {
		case c == '\'':
			if next.literal, text, err = unquote(text); err != nil {
				return nil, "", err
			}
		case c == '[' && p.dialect == DateTimeFormatter:
			if next.optional, text, err = p.compile(text[1:], true); err != nil {
				return nil, "", err
			}
		case c == ']' && inSection:
			return parts, text[1:], nil
		case c|0x20 < 'a' || c|0x20 > 'z':
			next.literal, text = text[:1], text[1:]
		case strings.IndexByte(letters[p.dialect], c) < 0:
			return nil, "", fmt.Errorf("has the letter %c, which is not one of %s; put plain text in single quotes", c, letters[p.dialect])
		default:
			after := strings.TrimLeft(text, text[:1])
			next.letter, next.count, text = p.meaning(c), len(text)-len(after), after
			if next.isNumber() && next.count > maxDigits {
				return nil, "", fmt.Errorf("has the letter %c more than %d times in a row", c, maxDigits)
			}
			if last := len(parts) - 1; last >= 0 {
				parts[last].abuts = next.isNumber()
			}
		}
		parts = append(parts, next)
	}
	return parts, "", nil
}

// weekdayLetter is SimpleDateFormat's u.
const weekdayLetter = 'e'

// meaning gives one letter to each thing that can be spelt.
func (p *Pattern) meaning(letter byte) byte {
	switch {
	case letter == 'u' && p.dialect == SimpleDateFormat:
		return weekdayLetter
	case letter == 'u':
		return 'y'
	case letter == 'L':
		return 'M'
	case letter == 'q':
		return 'Q'
	}
	return letter
}

func (f *part) isNumber() bool {
	return strings.IndexByte("yYDdweHkKhmsSn#", f.letter) >= 0 || (f.letter == 'M' || f.letter == 'Q') && f.count < 3
}

// unquote returns the quoted text that text begins with. Two quotes stand for one.
func unquote(text string) (literal, rest string, err error) {
	if strings.HasPrefix(text, "''") {
		return "'", text[2:], nil
	}
	for rest = text; strings.HasPrefix(rest, "'"); {
		piece, after, closed := strings.Cut(rest[1:], "'")
		if !closed {
			return "", "", errors.New("has a quote that is not closed")
		}
		if literal, rest = literal+piece, after; strings.HasPrefix(rest, "'") {
			literal += "'"
		}
	}
	return literal, rest, nil
}
