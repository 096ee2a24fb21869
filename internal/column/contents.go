package column

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
)

// Contents is a set of the things that a column's cells are, apart from marks for a missing value.
type Contents uint32

const (
	numbers Contents = 1 << iota
	dateTimes
	bools
	durations // times of day too, but for
	times     // 9:30 AM
	minutes   // 5m, which may as well be metres, millions or thousandths
	initials  // t and f, which are bools only where one is asked for
	words
	// The rest come with one of those.
	money    // a number that has a currency
	codes    // a word that begins with a digit, as 12b does
	figures  // one that has only digits and the marks of numbers, as 1.2.3 has
	labels   // one that looks like an amount in a currency of letters, as BIO 101 does
	serials  // one that looks like a date, as 40-22-3003 does
	lettered // money whose currency is of letters
	fractions
	padded // a number such as 007
	wallClocks
	instants
	trueInitials
	falseInitials
	capitalInitials

	values = numbers | dateTimes | bools | durations | times | minutes
)

// initialsAreBools reports whether a column's t and f are surely no letters of a code, as F for female is.
func (c Contents) initialsAreBools() bool {
	const both = trueInitials | falseInitials
	return c&values&^bools == 0 && (c&both == both || c&capitalInitials == 0)
}

// Tally counts the words and the values among some cells.
type Tally struct{ Words, Values int }

// IsText reports whether there are as many words as values.
func (t Tally) IsText() bool { return t.Words >= max(t.Values, 1) }

func (t Tally) plus(other Tally) Tally { return Tally{t.Words + other.Words, t.Values + other.Values} }

// contentsOf says what a cell in the plain spelling is.
func contentsOf(cell []byte) Contents {
	if len(cell) == 0 {
		return words
	}
	if cell[0] > '9' || cell[0] == '-' || cell[0] == '+' {
		if _, ok := parseBool(cell); ok {
			return bools
		} else if truth, ok := ReadBool(cell); ok {
			initial := initials | falseInitials>>truth
			if cell[0] < 'a' {
				initial |= capitalInitials
			}
			return initial
		} else if _, ok := NonFinite(cell); ok {
			return numbers | fractions
		} else if cell[0] > '9' {
			return words
		}
	}
	if _, ok := ParseDateTime(cell); ok {
		return dateTimes
	} else if new(Number).Scan(cell) {
		return numbers
	} else if _, ok := parseClock(cell); ok || lacksUnits(cell) {
		return durations
	} else if _, ok := appendTwelveHour(nil, cell); ok {
		return times
	} else if _, ok := inferDuration(cell); ok && cell[len(cell)-1] == 'm' && new(Number).Scan(trimSpaces(cell[:len(cell)-1])) {
		return minutes
	} else if ok {
		return durations
	} else if isDigit(cell[0]) {
		return words | codes
	}
	return words
}

func hasOnlyFigures(cell []byte) bool {
	return isDigit(cell[0]) && len(bytes.TrimLeft(cell, "0123456789.,' ")) == 0
}

// isLabel reports whether a word is a short name with a capital and then a number, or a number and then capitals, with a space between.
func isLabel(cell []byte) bool {
	const longestName = len("Python")
	name, number, _ := bytes.Cut(cell[:min(len(cell), 16)], []byte{' '})
	capitals := 1
	if isDigit(cell[0]) {
		name, number, capitals = number, name, 2
	}
	return len(name) >= 2 && len(name) <= longestName && letterRun(name) == len(name) && name[capitals-1] < 'a' && digitRun(number) > 0
}

// isSerial reports whether a word has the digits and marks of a date, other than the zeros that stand for none.
func isSerial(cell []byte) bool {
	if !isDigit(cell[0]) || len(bytes.TrimLeft(cell, "0123456789-/.")) > 0 || !bytes.ContainsAny(cell, "123456789") {
		return false
	}
	parts, _, rest := DatePattern{}.splitDate(cell)
	return len(rest) == 0 && len(parts[1]) <= 2 && (len(parts[0]) == 4) != (len(parts[2]) == 4)
}

// dateTimeContents says what a date or a timestamp in the plain spelling is.
func dateTimeContents(cell []byte) Contents {
	switch {
	case len(cell) == len("2024-02-29"):
		return dateTimes
	case cell[len(cell)-1] == 'Z' || hasOffset(cell):
		return dateTimes | instants
	}
	return dateTimes | wallClocks
}

// IsValue reports whether text is a number, a time, a duration or a bool, in any spelling.
func IsValue(text []byte) bool { return isAmong(text, values|initials) }

// IsNumber reports whether text is a number or an amount, in any spelling.
func IsNumber(text []byte) bool { return isAmong(text, numbers) }

// IsDateTime reports whether text is a date or a timestamp, in any spelling.
func IsDateTime(text []byte) bool { return isAmong(text, dateTimes) }

// IsPlainNumber reports whether text is a number as Tenon prints one. A zero-padded one is likelier to be a code.
func IsPlainNumber(text []byte) bool {
	var n Number
	_, nonFinite := NonFinite(text)
	return nonFinite || n.Scan(text) && !n.ZeroPadded
}

// holdsValue reports whether a cell says something that null would lose, as 12% and yes do, and #DIV/0! and 0000-00-00 do not.
func holdsValue(cell string) bool {
	cell = strings.ToLower(strings.TrimSpace(cell))
	hasFigures := strings.ContainsFunc(cell, unicode.IsNumber) && !strings.HasPrefix(cell, "#div/0") && !strings.HasPrefix(cell, "0000-00-00")
	return hasFigures || IsValue([]byte(cell)) || slices.Contains([]string{"yes", "no", "y", "n", "on", "off", "infinity", "-infinity"}, cell)
}

func isAmong(text []byte, some Contents) bool {
	var e Evidence
	e.Observe(text, DatePattern{})
	return e.holds&some != 0
}
