package expr

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/tenon/tenon/internal/column"
)

// exact is a decimal with its own number of places.
type exact struct {
	digits int64
	places int32
	large  int32 // if not 0, the digits are instead the worker's large[large-1], or it is notFinite
}

// notFinite marks an infinity, whose digits are its sign, or NaN, whose digits are 0. Only text gives them.
const notFinite = -1

func eitherNotFinite(x, y exact) bool { return x.large == notFinite || y.large == notFinite }

// ofFloat returns the result of arithmetic on something that is not finite, which is 0 if it is finite itself.
func ofFloat(value float64) exact {
	if isFinite(value) {
		return exact{}
	}
	return exact{digits: int64(boolByte(value > 0)) - int64(boolByte(value < 0)), large: notFinite}
}

// numbers holds, for one batch, the digits that do not fit in 64 bits.
type numbers struct{ large []*big.Int }

var (
	errOverflow = errors.New("the result has more than 38 digits")
	errByZero   = errors.New("division by zero")
)

// maxExponent bounds the numbers that text can spell, whose digits are all written out.
const maxExponent = 400

func exactAt(v *column.Vector, i int) exact {
	if v.Type.Kind == column.Int64 {
		return exact{digits: column.Values[int64](v)[i]}
	}
	return column.Values[exact](v)[i]
}

// narrow returns exact values as an Int64 vector if all are plain integers, so that shortcuts apply.
func narrow(b *column.Builder, v *column.Vector) *column.Vector {
	ints := b.Start(column.Of(column.Int64), v.Len)
	values := column.Values[int64](ints)
	for i, x := range column.Values[exact](v) {
		if values[i] = x.digits; x.places|x.large != 0 {
			return v
		}
	}
	ints.Valid = v.Valid
	return ints
}

func (n *numbers) fromBig(digits *big.Int, places int32) exact {
	if digits.IsInt64() {
		return exact{digits: digits.Int64(), places: places}
	}
	n.large = append(n.large, digits)
	return exact{places: places, large: int32(len(n.large))}
}

func bigPower(exponent int32) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}

// toBig returns x's digits at the given number of places, which is no fewer than it has.
func (n *numbers) toBig(x exact, places int32) *big.Int {
	digits := big.NewInt(x.digits)
	if x.large != 0 {
		digits.Set(n.large[x.large-1])
	}
	if places == x.places {
		return digits
	}
	return digits.Mul(digits, bigPower(places-x.places))
}

func (n *numbers) toRat(x exact) *big.Rat {
	return new(big.Rat).SetFrac(n.toBig(x, x.places), bigPower(x.places))
}

func (n *numbers) parse(text []byte) (exact, bool) {
	if value, ok := column.PlainInt(text); ok {
		return exact{digits: value}, true
	}
	var number column.Number
	if !number.Scan(text) {
		value, ok := column.NonFinite(text)
		return ofFloat(value), ok
	}
	if number.Places() > maxExponent || number.Places() < -maxExponent {
		return exact{}, false
	}
	places := max(number.Places(), 0)
	if digits, ok := number.Scaled(18, places); ok {
		return exact{digits: int64(digits.Lo), places: int32(places)}, true
	}
	value, _ := new(big.Rat).SetString(string(number.AppendCanonical(nil)))
	return n.fromBig(value.Mul(value, new(big.Rat).SetInt(bigPower(int32(places)))).Num(), int32(places)), true
}

func (n *numbers) appendText(dst []byte, x exact) []byte {
	if x.large == 0 {
		return column.Int128Of(x.digits).AppendDecimal(dst, int(x.places))
	}
	if x.large == notFinite {
		return column.AppendFloat(dst, n.toFloat(x), 64)
	}
	return append(dst, n.toRat(x).FloatString(int(x.places))...)
}

// toFloat returns the nearest float.
func (n *numbers) toFloat(x exact) float64 {
	if x.large == 0 && (x.places == 0 || x.places <= 22 && x.digits < 1<<53 && x.digits > -1<<53) {
		return float64(x.digits) / math.Pow10(int(x.places))
	}
	if x.large == notFinite {
		return float64(x.digits) * math.Inf(1)
	}
	value, _ := strconv.ParseFloat(string(n.appendText(nil, x)), 64) // out of range gives an infinity
	return value
}

func multiply64(a, b int64) (int64, bool) {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	hi -= uint64(a>>63&b + b>>63&a)
	return int64(lo), int64(hi) == int64(lo)>>63
}

// at returns x's digits at no fewer places than it has, if they fit in 64 bits.
func (x exact) at(places int32) (int64, bool) {
	const mostPlaces = 18 // whose power of ten fits in an int64
	if x.large != 0 || places-x.places > mostPlaces {
		return 0, false
	}
	return multiply64(x.digits, int64(column.PowersOfTen[places-x.places]))
}

func align(x, y exact) (a, b int64, places int32, ok bool) {
	places = max(x.places, y.places)
	a, aFits := x.at(places)
	b, bFits := y.at(places)
	return a, b, places, aFits && bFits
}

func (n *numbers) compare(x, y exact) int {
	a, b, places, ok := align(x, y)
	if ok {
		return cmp.Compare(a, b)
	}
	if eitherNotFinite(x, y) {
		return compareFloats(n.toFloat(x), n.toFloat(y))
	}
	return n.toBig(x, places).Cmp(n.toBig(y, places))
}

var digitLimit = bigPower(column.MaxPrecision)

func (n *numbers) result(digits *big.Int, places int32) (exact, error) {
	if digits.CmpAbs(digitLimit) >= 0 {
		return exact{}, errOverflow
	}
	return n.fromBig(digits, places), nil
}

func (n *numbers) add(x, y exact) (exact, error) {
	a, b, places, ok := align(x, y)
	if sum := a + b; ok && (sum^a)&(sum^b) >= 0 {
		return exact{digits: sum, places: places}, nil
	}
	if eitherNotFinite(x, y) {
		return ofFloat(n.toFloat(x) + n.toFloat(y)), nil
	}
	digits := n.toBig(x, places)
	return n.result(digits.Add(digits, n.toBig(y, places)), places)
}

func (n *numbers) negate(x exact) exact {
	if x.large <= 0 && x.digits != math.MinInt64 {
		return exact{-x.digits, x.places, x.large}
	}
	digits := n.toBig(x, x.places)
	return n.fromBig(digits.Neg(digits), x.places)
}

func (n *numbers) subtract(x, y exact) (exact, error) { return n.add(x, n.negate(y)) }

func (n *numbers) multiply(x, y exact) (exact, error) {
	places := x.places + y.places
	if product, ok := multiply64(x.digits, y.digits); ok && x.large|y.large == 0 {
		return exact{digits: product, places: places}, nil
	}
	if eitherNotFinite(x, y) {
		return ofFloat(n.toFloat(x) * n.toFloat(y)), nil
	}
	digits := n.toBig(x, x.places)
	return n.result(digits.Mul(digits, n.toBig(y, y.places)), places)
}

// divide rounds the quotient towards zero, so the remainder has x's sign.
func (n *numbers) divide(x, y exact) (quotient, remainder exact, err error) {
	a, b, places, ok := align(x, y)
	switch {
	case y.large == 0 && y.digits == 0:
		return quotient, remainder, errByZero
	case eitherNotFinite(x, y):
		if quotient = ofFloat(n.toFloat(x) / n.toFloat(y)); quotient.large == notFinite {
			x = ofFloat(math.NaN())
		}
		return quotient, x, nil
	case ok && a != math.MinInt64:
		return exact{digits: a / b}, exact{digits: a % b, places: places}, nil
	}
	whole, rest := new(big.Int).QuoRem(n.toBig(x, places), n.toBig(y, places), new(big.Int))
	return n.fromBig(whole, 0), n.fromBig(rest, places), nil
}

// rounding says whether to move a truncated number one step from zero, given its sign and how the part cut off compares
// with half a step.
type rounding func(sign, toHalf int) bool

// round keeps at most the given places, which may be negative.
func (n *numbers) round(x exact, places int32, away rounding) (exact, error) {
	if places >= x.places || x.large == notFinite {
		return x, nil
	}
	step := exact{digits: 1, places: places}
	if places < 0 {
		step = n.fromBig(bigPower(-places), 0)
	}
	steps, rest, err := n.divide(x, step)
	if sign := n.compare(rest, exact{}); err == nil && sign != 0 {
		twice, _ := n.multiply(rest, exact{digits: 2 * int64(sign)})
		if away(sign, n.compare(twice, step)) {
			steps, err = n.add(steps, exact{digits: int64(sign)})
		}
	}
	if err != nil {
		return x, err
	}
	return n.multiply(steps, step)
}
