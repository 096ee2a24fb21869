package json

import (
	"math"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
)

const (
	// maxDigits always fit in a uint64, and safeDigits always survive a float64.
	maxDigits  = 19
	safeDigits = 15
	// maxExact is where a float64 starts to skip integers.
	maxExact = 1 << 53
)

// digitsEnd returns the place of the first byte from i on that is no digit.
func digitsEnd(text []byte, i int) int {
	for {
		n := column.LeadingDigits(wordAt(text, i))
		if i += n; n < 8 {
			return i
		}
	}
}

// withDigits returns value with the digits at i written after it, and the place after those. It wraps round.
func withDigits(value uint64, text []byte, i int) (_ uint64, end int) {
	for {
		word := wordAt(text, i)
		n := column.LeadingDigits(word)
		value = value*column.PowersOfTen[n] + column.DigitsValue(word, n)
		if i += n; n < 8 {
			return value, i
		}
	}
}

// readFloat reads the valid number at i.
func readFloat(text []byte, i int) (value float64, end int) {
	first := i
	if text[i] == '-' {
		first++
	}
	digits, end := withDigits(0, text, first)
	whole, places := end-first, 0
	if text[end] == '.' {
		point := end
		digits, end = withDigits(digits, text, point+1)
		places = end - point - 1
	}
	ok := whole > 0 && whole+places <= maxDigits && text[end]|0x20 != 'e'
	if ok && digits <= maxExact {
		value = float64(int64(digits)) / float64(int64(column.PowersOfTen[places])) // both are exact, so this is rounded correctly
	} else if ok {
		var q quotient
		q, ok = divide(digits, places)
		value = float64(int64(q.mantissa)) * q.ulp()
	}
	if !ok {
		end = column.SkipJSON(text, i)
		value, _ = column.NearestFloat(text[i:end])
	} else if first > i {
		value = -value
	}
	return value, end
}

// quotient is the float64 nearest to a decimal fraction: mantissa over two to the power of shift.
type quotient struct {
	mantissa uint64
	shift    int
	excess   float64 // how far the fraction lies above it, in units of its last bit
}

func (q quotient) ulp() float64 { return math.Float64frombits(uint64(1023-q.shift) << 52) }

// divide divides digits, which is not 0, by ten to the power of places. It declines a result of maxExact or more.
func divide(digits uint64, places int) (q quotient, ok bool) {
	divisor := column.PowersOfTen[places]
	digitZeros, divisorZeros := bits.LeadingZeros64(digits), bits.LeadingZeros64(divisor)
	if q.shift = 53 + digitZeros - divisorZeros; digits<<digitZeros >= divisor<<divisorZeros {
		q.shift--
	}
	if q.shift < 0 {
		return q, false
	}
	shift := uint(q.shift)
	var rest uint64
	q.mantissa, rest = bits.Div64(digits>>(64-shift)|digits<<(shift-64), digits<<shift, divisor)
	q.excess = float64(rest) / float64(divisor)
	if rest > divisor-rest || rest == divisor-rest && q.mantissa&1 != 0 {
		q.mantissa, q.excess = q.mantissa+1, q.excess-1
	}
	return q, true
}

// isShortest reports whether digits, with a point before the last places of them, is surely the shortest printing of its
// float64. It may say no where the answer is close. This spares parsing and printing each of a column of computed floats.
func isShortest(digits uint64, places int) bool {
	const doubt = 1e-9
	last := float64(digits % 10)
	if last == 0 {
		return false
	}
	q, ok := divide(digits, places)
	if !ok || q.mantissa&(q.mantissa-1) == 0 { // floats lie closer below a power of two than above it
		return false
	}
	// No fraction of as many digits may be nearer to the float, and neither of the nearest shorter ones may round to it.
	step := 1 / (float64(column.PowersOfTen[places]) * q.ulp())
	return math.Abs(q.excess) < step/2-doubt && q.excess-last*step < -0.5-doubt && q.excess+(10-last)*step > 0.5+doubt
}
