package column

import "bytes"

// Contents is a set of the things that a column's cells are, apart from marks for a missing value.
type Contents uint8

const (
	numbers Contents = 1 << iota
	moments
	bools
	clocks
	durations
	// likelyValues are what a function has made of words, which an operation may then ask to be values.
	likelyValues
	words

	values = numbers | moments | bools | clocks | durations
)

func (c Contents) edited() Contents {
	if c&words != 0 {
		c |= likelyValues
	}
	return c
}

// contentsOf says what a cell in the plain spelling is.
func contentsOf(cell []byte) Contents {
	if len(cell) == 0 {
		return words
	}
	if cell[0] > '9' || cell[0] == '-' || cell[0] == '+' {
		if _, ok := ReadBool(cell); ok {
			return bools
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
	} else if _, ok := parseClock(cell); ok {
		return clocks
	} else if letterRun(cell[len(cell)-1:]) == 0 && bytes.IndexByte(cell, ':') < 0 { // which spares most codes the slow test
		return words
	} else if _, ok := ParseInterval(asString(cell)); ok {
		return durations
	}
	return words
}

// IsValue reports whether text is a number, a time, a duration or a bool, in any spelling.
func IsValue(text []byte) bool { return isAmong(text, values) }

// IsNumber reports whether text is a number or an amount, in any spelling.
func IsNumber(text []byte) bool { return isAmong(text, numbers) }

// IsMoment reports whether text is a date or a timestamp, in any spelling.
func IsMoment(text []byte) bool { return isAmong(text, moments) }

func isAmong(text []byte, some Contents) bool {
	var e Evidence
	e.Observe(text, DatePattern{})
	return e.holds&some != 0
}
