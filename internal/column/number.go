package column

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
	"unsafe"
)

// maxExponentDigits keeps exponents far from overflow. Text with a longer one is not a number.
const maxExponentDigits = 8

// Number is decimal text taken apart, with nothing rounded. Its value is its significant digits, read as an integer,
// times ten to the power of its exponent. It points into the text that it was scanned from.
type Number struct {
	head, tail []byte // the significant digits before and after the point; zero has none
	exponent   int
	places     int // digits written after the point, less the written exponent
	negative   bool

	ZeroPadded bool // like 007
	Plus       bool // begins with +
	Integral   bool // has neither a point nor an exponent
}

func digitRun(text []byte) int {
	for i, c := range text {
		if c-'0' > 9 {
			return i
		}
	}
	return len(text)
}

// Scan reads text such as -12, 19.90, .5 or 1e-3, and reports whether all of it is a number.
func (n *Number) Scan(text []byte) bool {
	*n = Number{}
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		n.negative, n.Plus, text = text[0] == '-', text[0] == '+', text[1:]
	}
	head := text[:digitRun(text)]
	text = text[len(head):]
	n.Integral, n.ZeroPadded = len(text) == 0, len(head) > 1 && head[0] == '0'
	var tail []byte
	if len(text) > 0 && text[0] == '.' {
		tail = text[1 : 1+digitRun(text[1:])]
		text = text[1+len(tail):]
	}
	if len(head)+len(tail) == 0 || len(text) > 0 && !n.scanExponent(text) {
		return false
	}
	n.places = len(tail) - n.exponent
	for len(tail) > 0 && tail[len(tail)-1] == '0' {
		tail = tail[:len(tail)-1]
	}
	n.exponent -= len(tail)
	for len(tail) == 0 && len(head) > 0 && head[len(head)-1] == '0' {
		head = head[:len(head)-1]
		n.exponent++
	}
	for len(head) > 0 && head[0] == '0' {
		head = head[1:]
	}
	for len(head) == 0 && len(tail) > 0 && tail[0] == '0' {
		tail = tail[1:]
	}
	if n.head, n.tail = head, tail; n.digits() == 0 {
		n.exponent = 0
	}
	return true
}

func (n *Number) scanExponent(text []byte) bool {
	if text[0]|0x20 != 'e' || len(text) > 1+maxExponentDigits {
		return false
	}
	exponent, err := strconv.Atoi(asString(text[1:]))
	n.exponent = exponent
	return err == nil
}

func (n *Number) digits() int { return len(n.head) + len(n.tail) }

// Places returns the digits written after the point, less the written exponent.
func (n *Number) Places() int { return n.places }

// Sign returns -1, 0 or 1.
func (n *Number) Sign() int {
	if n.negative {
		return -min(n.digits(), 1)
	}
	return min(n.digits(), 1)
}

// AppendMagnitude appends, for a number that is not zero, bytes that sort as magnitudes do: where its point lies, then
// its digits in pairs, then a zero.
func (n *Number) AppendMagnitude(dst []byte) []byte {
	switch point := n.digits() + n.exponent; {
	case point < -100:
		dst = binary.BigEndian.AppendUint32(append(dst, 0), uint32(point))
	case point > 100:
		dst = binary.BigEndian.AppendUint32(append(dst, 255), uint32(point))
	default:
		dst = append(dst, byte(128+point))
	}
	second := false
	for _, digits := range [...][]byte{n.head, n.tail} {
		for _, c := range digits {
			if second {
				dst[len(dst)-1] += c - '0'
			} else {
				dst = append(dst, 1+10*(c-'0'))
			}
			second = !second
		}
	}
	return append(dst, 0)
}

// NearestFloat reads a number, or a spelling of NaN or infinity, and rounds it if need be.
func NearestFloat(text []byte) (float64, bool) {
	var n Number
	if !n.Scan(text) {
		return NonFinite(text)
	}
	n.places = -1 // even an integer may be rounded
	return n.float(text, 64)
}

// wholeDigits returns how many digits the value has before the point.
func (n *Number) wholeDigits() int { return max(n.digits()+n.exponent, 0) }

// Scaled returns the value times ten to the power of scale, if that is an integer of at most precision digits.
func (n *Number) Scaled(precision, scale int) (Int128, bool) {
	var x Int128
	if n.digits() == 0 {
		return x, true
	}
	zeros := n.exponent + scale
	if zeros < 0 || n.digits()+zeros > precision {
		return x, false
	}
	for _, c := range n.head {
		x = x.withDigit(c - '0')
	}
	for _, c := range n.tail {
		x = x.withDigit(c - '0')
	}
	for range zeros {
		x = x.withDigit(0)
	}
	if n.negative {
		x = x.Negated()
	}
	return x, true
}

// Int64 returns the value, if it is an integer that fits.
func (n *Number) Int64() (int64, bool) {
	x, ok := n.Scaled(19, 0)
	value, fits := x.Int64()
	return value, ok && fits
}

// AppendCanonical appends a spelling that is the same for equal numbers and for no others.
func (n *Number) AppendCanonical(dst []byte) []byte {
	if n.negative && n.digits() > 0 {
		dst = append(dst, '-')
	}
	dst = append(append(append(dst, n.head...), n.tail...), 'e')
	return strconv.AppendInt(dst, int64(n.exponent), 10)
}

// equals reports whether text spells the same number.
func (n *Number) equals(text []byte) bool {
	var other Number
	var a, b [48]byte
	return other.Scan(text) && bytes.Equal(n.AppendCanonical(a[:0]), other.AppendCanonical(b[:0]))
}

// survivesFloat reports whether the number, scanned from text, has the value of its float64's shortest printing.
func (n *Number) survivesFloat(text []byte) bool {
	// Any 15 digits survive, away from the ends of the range, and no shortest printing has more than 17.
	if n.digits() <= 15 && n.exponent > -290 && n.exponent < 290 {
		return true
	}
	if n.digits() > 17 {
		return false
	}
	value, err := strconv.ParseFloat(asString(text), 64)
	var space [32]byte
	return err == nil && n.equals(strconv.AppendFloat(space[:0], value, 'e', -1, 64))
}

// isFloat reports whether the number, an integer scanned from text, is exactly a float64. One that only prints back is
// another integer to every other program.
func (n *Number) isFloat(text []byte) bool {
	if n.wholeDigits() <= 15 {
		return true
	}
	value, err := strconv.ParseFloat(asString(text), 64)
	var space [48]byte
	return err == nil && n.equals(strconv.AppendFloat(space[:0], value, 'f', 0, 64))
}

// float returns the nearest float of the given size to the number, scanned from text. It refuses a number that is out
// of range, or an integer that the float would turn into another.
func (n *Number) float(text []byte, size int) (float64, bool) {
	if size == 64 && n.digits() <= 15 && n.exponent <= 0 && -n.exponent < len(PowersOfTen) {
		// Both operands are exact, so their quotient is rounded correctly.
		value := float64(appendDigits(appendDigits(0, n.head), n.tail)) / float64(PowersOfTen[-n.exponent])
		if n.negative {
			value = -value
		}
		return value, true
	}
	value, err := strconv.ParseFloat(asString(text), size)
	if err != nil || value == 0 && n.digits() > 0 {
		return 0, false
	}
	if n.exponent >= 0 && n.places >= 0 && math.Abs(value) >= 1<<24 {
		var space [48]byte
		return value, n.equals(strconv.AppendFloat(space[:0], value, 'f', 0, 64)) ||
			n.equals(strconv.AppendFloat(space[:0], value, 'e', -1, size))
	}
	return value, true
}

func appendDigits(value uint64, digits []byte) uint64 {
	for _, c := range digits {
		value = value*10 + uint64(c-'0')
	}
	return value
}

// PlainInt reads the usual spelling of an integer: at most 18 digits, with no padding or plus sign.
func PlainInt(text []byte) (int64, bool) {
	negative := len(text) > 1 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > 18 || text[0] == '0' && (len(text) > 1 || negative) {
		return 0, false
	}
	var value int64
	for _, c := range text {
		if c-'0' > 9 {
			return 0, false
		}
		value = value*10 + int64(c-'0')
	}
	if negative {
		value = -value
	}
	return value, true
}

// NonFinite reads the spellings of NaN and the infinities that common tools write.
func NonFinite(text []byte) (float64, bool) {
	switch string(text) {
	case "NaN", "nan":
		return math.NaN(), true
	case "inf", "+inf", "Inf", "+Inf", "Infinity", "+Infinity", "∞", "+∞":
		return math.Inf(1), true
	case "-inf", "-Inf", "-Infinity", "-∞":
		return math.Inf(-1), true
	}
	return 0, false
}

// asString lends text to a function that does not keep it.
func asString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// PlainDecimal reads the usual spelling of a number: a minus sign or none, and up to 18 digits with one point or none.
func PlainDecimal(text []byte) (digits int64, places int, ok bool) {
	negative := len(text) > 1 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	point := -1
	for i, c := range text {
		if c-'0' <= 9 {
			digits = digits*10 + int64(c-'0')
		} else if c != '.' || point >= 0 {
			return 0, 0, false
		} else {
			point, places = i, len(text)-1-i
		}
	}
	if negative {
		digits = -digits
	}
	return digits, places, len(text) > 0 && len(text) <= 18 && (point < 0 || len(text) > 1)
}

// Digits returns how many significant digits the number has.
func (n *Number) Digits() int { return len(n.head) + len(n.tail) }
