package column

import (
	"math/big"
	"math/bits"
	"strconv"
)

// PowersOfTen are those that fit in 64 bits.
var PowersOfTen = func() (powers [20]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1] * 10
	}
	return powers
}()

// Int128 is a two's-complement integer: the digits of a decimal without its point.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Int128Of widens value.
func Int128Of(value int64) Int128 { return Int128{uint64(value), value >> 63} }

// Int64 returns the value and whether it fits.
func (x Int128) Int64() (int64, bool) { return int64(x.Lo), x.Hi == int64(x.Lo)>>63 }

// Less reports whether x < y.
func (x Int128) Less(y Int128) bool { return x.Hi < y.Hi || x.Hi == y.Hi && x.Lo < y.Lo }

// Negated returns -x.
func (x Int128) Negated() Int128 {
	lo, borrow := bits.Sub64(0, x.Lo, 0)
	return Int128{lo, -x.Hi - int64(borrow)}
}

func (x Int128) withDigit(digit byte) Int128 {
	hi, lo := bits.Mul64(x.Lo, 10)
	lo, carry := bits.Add64(lo, uint64(digit), 0)
	return Int128{lo, x.Hi*10 + int64(hi+carry)}
}

// AppendDecimal appends x with a point before its last scale digits.
func (x Int128) AppendDecimal(dst []byte, scale int) []byte {
	if x.Hi < 0 {
		dst, x = append(dst, '-'), x.Negated()
	}
	var space [40]byte
	digits := space[:0]
	if x.Hi == 0 {
		digits = strconv.AppendUint(digits, x.Lo, 10)
	} else {
		high, low := bits.Div64(uint64(x.Hi), x.Lo, PowersOfTen[19])
		digits = appendPadded(strconv.AppendUint(digits, high, 10), low, 19)
	}
	whole := len(digits) - scale
	if whole > 0 {
		dst = append(dst, digits[:whole]...)
	} else {
		dst = append(dst, '0')
	}
	if scale == 0 {
		return dst
	}
	dst = append(dst, '.')
	for ; whole < 0; whole++ {
		dst = append(dst, '0')
	}
	return append(dst, digits[whole:]...)
}

// appendPadded appends value with leading zeros up to width digits.
func appendPadded(dst []byte, value uint64, width int) []byte {
	for ; width > 1 && value < PowersOfTen[width-1]; width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendUint(dst, value, 10)
}

// Plus returns x + y, which wraps round.
func (x Int128) Plus(y Int128) Int128 {
	lo, carry := bits.Add64(x.Lo, y.Lo, 0)
	return Int128{lo, x.Hi + y.Hi + int64(carry)}
}

// Big returns x as a big.Int.
func (x Int128) Big() *big.Int {
	value := big.NewInt(x.Hi)
	return value.Add(value.Lsh(value, 64), new(big.Int).SetUint64(x.Lo))
}

// Int128OfBig returns the low 128 bits of value.
func Int128OfBig(value *big.Int) Int128 {
	word := new(big.Int).SetUint64(1<<64 - 1)
	return Int128{new(big.Int).And(value, word).Uint64(), int64(word.And(word, new(big.Int).Rsh(value, 64)).Uint64())}
}
