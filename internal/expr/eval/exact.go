package eval

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/tenon/tenon/internal/column"
)

// Exact is a decimal with its own number of places.
type Exact struct {
	Digits int64
	Places int32
	large  int32 // if not 0, the digits are instead its Numbers' large[large-1], or it is notFinite
}

// notFinite marks an infinity, whose digits are its sign, or NaN, whose digits are 0. Only text gives them.
const notFinite = -1

// IsSmall reports whether the number is all in Digits and Places.
func (x Exact) IsSmall() bool { return x.large == 0 }

func eitherNotFinite(x, y Exact) bool { return x.large == notFinite || y.large == notFinite }

// ofFloat returns the result of arithmetic on something that is not finite, which is 0 if it is finite itself.
func ofFloat(value float64) Exact {
	if IsFinite(value) {
		return Exact{}
	}
	return Exact{Digits: int64(Bit(value > 0)) - int64(Bit(value < 0)), large: notFinite}
}

// Numbers holds, for one batch, the digits that do not fit in 64 bits.
type Numbers struct{ large []*big.Int }

// HasLarge reports whether some number of this batch needs n.
func (n *Numbers) HasLarge() bool { return len(n.large) > 0 }

var (
	errOverflow = errors.New("the result has more than 38 digits")
	errByZero   = errors.New("division by zero")
)

// maxExponent bounds the numbers that text can spell, whose digits are all written out.
const maxExponent = 400

// ExactAt returns a row of a vector of ExactClass.
func ExactAt(v *column.Vector, i int) Exact {
	if isScaled(v) {
		return Exact{Digits: column.Values[int64](v)[i], Places: int32(v.Type.Scale)}
	}
	return column.Values[Exact](v)[i]
}

func (n *Numbers) fromBig(digits *big.Int, places int32) Exact {
	if digits.IsInt64() {
		return Exact{Digits: digits.Int64(), Places: places}
	}
	n.large = append(n.large, digits)
	return Exact{Places: places, large: int32(len(n.large))}
}

func bigPower(exponent int32) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}

// toBig returns x's digits at the given number of places, which is no fewer than it has.
func (n *Numbers) toBig(x Exact, places int32) *big.Int {
	digits := big.NewInt(x.Digits)
	if x.large != 0 {
		digits.Set(n.large[x.large-1])
	}
	if places == x.Places {
		return digits
	}
	return digits.Mul(digits, bigPower(places-x.Places))
}

func (n *Numbers) toRat(x Exact) *big.Rat {
	return new(big.Rat).SetFrac(n.toBig(x, x.Places), bigPower(x.Places))
}

// Parse reads a number in the plain spelling.
func (n *Numbers) Parse(text []byte) (Exact, bool) {
	if value, ok := column.PlainInt(text); ok {
		return Exact{Digits: value}, true
	}
	var number column.Number
	if !number.Scan(text) {
		value, ok := column.NonFinite(text)
		return ofFloat(value), ok
	}
	if number.Places() > maxExponent || number.Places() < -maxExponent {
		return Exact{}, false
	}
	places := max(number.Places(), 0)
	if digits, ok := number.Scaled(18, places); ok {
		return Exact{Digits: int64(digits.Lo), Places: int32(places)}, true
	}
	value, _ := new(big.Rat).SetString(string(number.AppendCanonical(nil)))
	return n.fromBig(value.Mul(value, new(big.Rat).SetInt(bigPower(int32(places)))).Num(), int32(places)), true
}

func (n *Numbers) appendText(dst []byte, x Exact) []byte {
	if x.large == 0 {
		return column.Int128Of(x.Digits).AppendDecimal(dst, int(x.Places))
	}
	if x.large == notFinite {
		return column.AppendFloat(dst, n.ToFloat(x), 64)
	}
	return append(dst, n.toRat(x).FloatString(int(x.Places))...)
}

// ToFloat returns the nearest float.
func (n *Numbers) ToFloat(x Exact) float64 {
	if x.large == 0 && (x.Places == 0 || x.Places <= 22 && x.Digits < 1<<53 && x.Digits > -1<<53) {
		return float64(x.Digits) / math.Pow10(int(x.Places))
	}
	if x.large == notFinite {
		return float64(x.Digits) * math.Inf(1)
	}
	value, _ := strconv.ParseFloat(string(n.appendText(nil, x)), 64) // out of range gives an infinity
	return value
}

func multiply64(a, b int64) (int64, bool) {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	hi -= uint64(a>>63&b + b>>63&a)
	return int64(lo), int64(hi) == int64(lo)>>63
}

// mostPlaces is the greatest power of ten that fits in an int64.
const mostPlaces = 18

// at returns x's digits at no fewer places than it has, if they fit in 64 bits.
func (x Exact) at(places int32) (int64, bool) {
	if x.large != 0 || places-x.Places > mostPlaces {
		return 0, false
	}
	return multiply64(x.Digits, int64(column.PowersOfTen[places-x.Places]))
}

func align(x, y Exact) (a, b int64, places int32, ok bool) {
	places = max(x.Places, y.Places)
	a, aFits := x.at(places)
	b, bFits := y.at(places)
	return a, b, places, aFits && bFits
}

// Compare puts NaN after every number.
func (n *Numbers) Compare(x, y Exact) int {
	a, b, places, ok := align(x, y)
	if ok {
		return cmp.Compare(a, b)
	}
	if eitherNotFinite(x, y) {
		return compareFloats(n.ToFloat(x), n.ToFloat(y))
	}
	return n.toBig(x, places).Cmp(n.toBig(y, places))
}

var digitLimit = bigPower(column.MaxPrecision)

func (n *Numbers) result(digits *big.Int, places int32) (Exact, error) {
	if digits.CmpAbs(digitLimit) >= 0 {
		return Exact{}, errOverflow
	}
	return n.fromBig(digits, places), nil
}

// Add fails if the sum has over 38 digits.
func (n *Numbers) Add(x, y Exact) (Exact, error) {
	a, b, places, ok := align(x, y)
	if sum := a + b; ok && (sum^a)&(sum^b) >= 0 {
		return Exact{Digits: sum, Places: places}, nil
	}
	if eitherNotFinite(x, y) {
		return ofFloat(n.ToFloat(x) + n.ToFloat(y)), nil
	}
	digits := n.toBig(x, places)
	return n.result(digits.Add(digits, n.toBig(y, places)), places)
}

// Negate returns -x.
func (n *Numbers) Negate(x Exact) Exact {
	if x.large <= 0 && x.Digits != math.MinInt64 {
		return Exact{-x.Digits, x.Places, x.large}
	}
	digits := n.toBig(x, x.Places)
	return n.fromBig(digits.Neg(digits), x.Places)
}

func (n *Numbers) subtract(x, y Exact) (Exact, error) { return n.Add(x, n.Negate(y)) }

func (n *Numbers) multiply(x, y Exact) (Exact, error) {
	places := x.Places + y.Places
	if product, ok := multiply64(x.Digits, y.Digits); ok && x.large|y.large == 0 {
		return Exact{Digits: product, Places: places}, nil
	}
	if eitherNotFinite(x, y) {
		return ofFloat(n.ToFloat(x) * n.ToFloat(y)), nil
	}
	digits := n.toBig(x, x.Places)
	return n.result(digits.Mul(digits, n.toBig(y, y.Places)), places)
}

// divide rounds the quotient towards zero, so the remainder has x's sign.
func (n *Numbers) divide(x, y Exact) (quotient, remainder Exact, err error) {
	a, b, places, ok := align(x, y)
	switch {
	case y.large == 0 && y.Digits == 0:
		return quotient, remainder, errByZero
	case eitherNotFinite(x, y):
		if quotient = ofFloat(n.ToFloat(x) / n.ToFloat(y)); quotient.large == notFinite {
			x = ofFloat(math.NaN())
		}
		return quotient, x, nil
	case ok && a != math.MinInt64:
		return Exact{Digits: a / b}, Exact{Digits: a % b, Places: places}, nil
	}
	whole, rest := new(big.Int).QuoRem(n.toBig(x, places), n.toBig(y, places), new(big.Int))
	return n.fromBig(whole, 0), n.fromBig(rest, places), nil
}

// Rounding says whether to move a truncated number one step from zero, given its sign and how the part cut off compares
// with half a step.
type Rounding func(sign, toHalf int) bool

// Round keeps at most the given places, which may be negative.
func (n *Numbers) Round(x Exact, places int32, away Rounding) (Exact, error) {
	if places >= x.Places || x.large == notFinite {
		return x, nil
	}
	step := Exact{Digits: 1, Places: places}
	if places < 0 {
		step = n.fromBig(bigPower(-places), 0)
	}
	steps, rest, err := n.divide(x, step)
	if sign := n.Compare(rest, Exact{}); err == nil && sign != 0 {
		twice, _ := n.multiply(rest, Exact{Digits: 2 * int64(sign)})
		if away(sign, n.Compare(twice, step)) {
			steps, err = n.Add(steps, Exact{Digits: int64(sign)})
		}
	}
	if err != nil {
		return x, err
	}
	return n.multiply(steps, step)
}
