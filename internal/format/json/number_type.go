package json

import (
	"bytes"
	"math"
	"strconv"

	"github.com/tenon/tenon/internal/column"
)

// numbers is what decides the type of the numbers at one place in the rows. The rules are those of a text column, but a
// profile is too slow to see every number, so it is shown only those that could change its mind.
type numbers struct {
	profile *column.Profile // nil until there is a number

	// The most digits before and after the point, of the numbers without an exponent that the profile has seen.
	whole, places int
	roundsInteger bool // the profile has seen an integer that a float64 would change

	signed, fractional, exceedsUint64 bool
}

// numeral is a valid number without an exponent.
type numeral struct {
	first         int // the place of its first digit
	whole, places int // a lone zero before the point does not count
}

// covers reports whether the profile would learn nothing from a number.
func (n *numbers) covers(whole, places int) bool {
	return whole <= n.whole && places <= n.places && n.profile != nil
}

// coversLong is covers for a number of more than safeDigits, which must also be known to survive a float64 or not to matter.
func (n *numbers) coversLong(text []byte, at numeral) bool {
	if !n.covers(at.whole, at.places) || at.whole+at.places > maxDigits {
		return false
	}
	digits, end := withDigits(0, text, at.first)
	if at.places == 0 {
		return digits <= maxExact || digits <= math.MaxInt64 && n.roundsInteger
	}
	digits, _ = withDigits(digits, text, end+1)
	return isShortest(digits, at.places)
}

// addNumeral takes in a number without an exponent.
func (n *numbers) addNumeral(cell *column.Builder, number []byte, at numeral) {
	n.show(cell, number)
	n.whole, n.places = max(n.whole, at.whole), max(n.places, at.places)
	switch {
	case at.places > 0:
		n.fractional = true
	case at.whole > safeDigits && !n.exceedsUint64:
		digits := number[len(number)-at.whole:]
		value, err := strconv.ParseUint(string(digits), 10, 64)
		var space [32]byte
		n.exceedsUint64 = err != nil
		n.roundsInteger = n.roundsInteger || !bytes.Equal(strconv.AppendFloat(space[:0], float64(value), 'f', -1, 64), digits)
	}
}

// addFloat takes in a number with an exponent, NaN or an infinity.
func (n *numbers) addFloat(cell *column.Builder, number []byte) {
	if n.show(cell, number); !n.fractional {
		// Among text cells, 12E4 or NaN may be a word unless a fraction stands by it. Here it is surely a number.
		n.show(cell, []byte("0e+0"))
		n.fractional = true
	}
}

func (n *numbers) show(cell *column.Builder, number []byte) {
	if n.profile == nil {
		n.profile = new(column.Profile)
	}
	cell.Start(column.Of(column.Text), 1)
	cell.SetBytes(0, number)
	n.profile.Observe(cell.Finish(), nil)
}

// merge adds the numbers that follow n's.
func (n *numbers) merge(later *numbers) {
	if n.profile == nil {
		n.profile = later.profile
	} else if later.profile != nil {
		n.profile.Merge(later.profile)
	}
	n.signed, n.fractional = n.signed || later.signed, n.fractional || later.fractional
	n.exceedsUint64 = n.exceedsUint64 || later.exceedsUint64
}

// decide returns the plainest type that changes none of the numbers, and why.
func (n *numbers) decide() (t column.Type, reason string) {
	if t, reason = n.profile.Decide(); t.Kind == column.Decimal && !n.signed && !n.fractional && !n.exceedsUint64 {
		t = column.Of(column.Uint64)
	}
	return t, reason
}
