package column

import "bytes"

// Contents is a set of the things that a column's cells are, apart from marks for a missing value.
type Contents uint16

const (
	numbers Contents = 1 << iota
	moments
	bools
	durations // times of day too
	minutes   // 5m, which may as well be metres, millions or thousandths
	initials  // t and f, which are bools only where one is asked for
	words
	// The rest come with one of those.
	money   // a number that has a currency
	codes   // a word that begins with a digit, as 12b does
	figures // one that has only digits and the marks of numbers, as 1.2.3 has

	values = numbers | moments | bools | durations | minutes
)

// contentsOf says what a cell in the plain spelling is.
func contentsOf(cell []byte) Contents {
	if len(cell) == 0 {
		return words
	}
	if cell[0] > '9' || cell[0] == '-' || cell[0] == '+' {
		if _, ok := ParseBool(cell); ok {
			return bools
		} else if _, ok := ReadBool(cell); ok {
			return initials
		} else if _, ok := NonFinite(cell); ok {
			return numbers
		} else if cell[0] > '9' {
			return words
		}
	}
	if _, ok := ParseMoment(cell); ok {
		return moments
	} else if new(Number).Scan(cell) {
		return numbers
	} else if _, ok := parseClock(cell); ok || isShortClock(cell) {
		return durations
	} else if _, ok := inferDuration(cell); ok && cell[len(cell)-1] == 'm' && new(Number).Scan(TrimSpaces(cell[:len(cell)-1])) {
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

// IsValue reports whether text is a number, a time, a duration or a bool, in any spelling.
func IsValue(text []byte) bool { return isAmong(text, values|initials) }

// IsNumber reports whether text is a number or an amount, in any spelling.
func IsNumber(text []byte) bool { return isAmong(text, numbers) }

// IsMoment reports whether text is a date or a timestamp, in any spelling.
func IsMoment(text []byte) bool { return isAmong(text, moments) }

func isAmong(text []byte, some Contents) bool {
	var e Evidence
	e.Observe(text, DatePattern{})
	return e.holds&some != 0
}
