package aggregate

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/tenon/tenon/internal/column"
)

// wide is a two's-complement integer of 192 bits, in which no sum of decimals overflows on its way to one that fits.
type wide struct {
	low  column.Int128 // of which Hi is the middle word
	high int64
}

func wideOf(x column.Int128) wide { return wide{x, x.Hi >> 63} }

func (w wide) int64() (int64, bool) {
	value, fits := w.low.Int64()
	return value, fits && w.high == value>>63
}

func (w wide) big() *big.Int {
	value := column.Int128{Lo: uint64(w.low.Hi), Hi: w.high}.Big()
	return value.Add(value.Lsh(value, 64), new(big.Int).SetUint64(w.low.Lo))
}

func powerOfTen(exponent int32) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}

// exactSum is a sum of decimals, with as many places as the one that has most.
type exactSum struct {
	places int32
	// reach is about how many digits the largest value has before its point, plus mostPlaces. It is 0 where places cannot differ.
	reach int16
	// infinities has a bit for each sign of infinity that has been added. NaN sets both, as their sum is NaN.
	infinities uint16
	n          int64
	digits     wide
}

// nonFinite is the value of a sum by its infinities.
var nonFinite = [...]float64{1: math.Inf(1), 2: math.Inf(-1), 3: math.NaN()}

const mostPlaces = 400

// reachOf takes the bits of a value's digits.
func reachOf(bitLength, places int) int16 {
	return int16(min(bitLength, 1) * (bitLength*30103/100000 + 1 + mostPlaces - places))
}

// overflows reports whether the digits may have wrapped. That depends on the values alone, and not on their order.
func (s *exactSum) overflows() bool {
	const roomyDigits = 44 // 192 bits hold the sum of 2^44 such values
	return int32(s.reach)-mostPlaces+s.places > roomyDigits
}

func (s *exactSum) rescale(places int32) {
	const smallPlaces = 18
	shift := places - s.places
	if value, fits := s.digits.int64(); fits && shift <= smallPlaces {
		factor := column.PowersOfTen[shift]
		high, low := bits.Mul64(uint64(value), factor)
		s.digits = wideOf(column.Int128{Lo: low, Hi: int64(high - factor&uint64(value>>63))})
	} else {
		scaled := s.digits.big()
		scaled.Mul(scaled, powerOfTen(shift))
		s.digits = wide{column.Int128OfBig(scaled), column.Int128OfBig(new(big.Int).Rsh(scaled, 64)).Hi}
	}
	s.places = places
}

func mergeExact(into, later *exactSum) {
	if into.places < later.places {
		into.rescale(later.places)
	} else if later.places < into.places {
		other := *later
		other.rescale(into.places)
		later = &other
	}
	a, b := &into.digits, &later.digits
	lo, carry := bits.Add64(a.low.Lo, b.low.Lo, 0)
	middle, carry := bits.Add64(uint64(a.low.Hi), uint64(b.low.Hi), carry)
	a.low.Lo, a.low.Hi, a.high = lo, int64(middle), a.high+b.high+int64(carry)
	into.n, into.infinities = into.n+later.n, into.infinities|later.infinities
	into.reach = int16(max(int64(into.reach), int64(later.reach)))
}

var errDigits = &Overflow{"the result has more than 38 digits", "cast the argument with ::float64"}

// exactSums adds decimals, uint64 or text. The sum of text is untyped text, since its places differ from group to group.
func exactSums(t column.Type) monoid[exactSum] {
	m := monoid[exactSum]{result: column.Numbers, merge: mergeExact, parses: true}
	spelling := t.Spelling.Want()
	m.lift = func(dst []exactSum, in *operand) error { return liftText(dst, in, spelling) }
	if !t.Kind.HasViews() {
		m.result = column.Type{Kind: column.Decimal, Precision: column.MaxPrecision, Scale: t.Scale}
		m.lift, m.parses, m.fold = liftDecimals, false, DecimalFold
	}
	if t.Kind == column.Decimal {
		m.addAll = addDecimals
	}
	limit := powerOfTen(column.MaxPrecision)
	m.finish = func(out *output, i int, s *exactSum) error {
		switch _, small := s.digits.int64(); {
		case s.n == 0:
			return out.setNull(i)
		case s.infinities != 0:
			out.SetAppended(i, column.AppendFloat(out.Text(), nonFinite[s.infinities], 64))
		case s.overflows() || !small && s.digits.big().CmpAbs(limit) >= 0:
			return errDigits
		case t.Kind.HasViews():
			out.SetAppended(i, s.digits.low.AppendDecimal(out.Text(), int(s.places)))
		default:
			column.Values[column.Int128](out.vector)[i] = s.digits.low
		}
		return nil
	}
	return m
}

func addDecimals(sums []exactSum, groups []uint32, in *operand, from int) {
	places := int32(in.Type.Scale)
	for i, x := range column.Values[column.Int128](in.Vector)[from:][:len(groups)] {
		s := &sums[groups[i]]
		lo, carry := bits.Add64(s.digits.low.Lo, x.Lo, 0)
		middle, carry := bits.Add64(uint64(s.digits.low.Hi), uint64(x.Hi), carry)
		high, _ := bits.Add64(uint64(s.digits.high), uint64(x.Hi>>63), carry)
		s.places, s.n, s.digits.low.Lo, s.digits.low.Hi, s.digits.high = places, s.n+1, lo, int64(middle), int64(high)
	}
}

func liftDecimals(dst []exactSum, in *operand) error {
	for i := range dst {
		var digits column.Int128
		if in.Type.Kind == column.Decimal {
			digits = column.Values[column.Int128](in.Vector)[i]
		} else {
			digits.Lo = uint64(in.Int(i))
		}
		dst[i].set(digits, int32(in.Type.Scale), 0)
	}
	return nil
}

// set makes the state that of one value. It works in place, since to copy a whole state would wait for its parts.
func (s *exactSum) set(digits column.Int128, places int32, reach int16) {
	s.places, s.reach, s.infinities, s.n = places, reach, 0, 1
	s.digits.low.Lo, s.digits.low.Hi, s.digits.high = digits.Lo, digits.Hi, digits.Hi>>63
}

// liftText reads empty text and missing values as null, as expressions do.
func liftText(dst []exactSum, in *operand, spelling *column.Spelling) error {
	views, trusted := in.Views(), spelling.Trusts()
	var space []byte
	for i := range dst {
		text := views[i].Bytes(in.Buffers)
		if digits, places, ok := column.PlainDecimal(text); ok && (trusted || places == 0) {
			dst[i].set(column.Int128Of(digits), int32(places), reachOf(bits.Len64(uint64(max(digits, -digits))), places))
			continue
		}
		if dst[i] = (exactSum{}); in.IsNull(i) {
			continue
		}
		text, problem := spelling.Plain(&space, text, column.Decimal.Styles())
		if problem != "" {
			return &column.CellError{Row: i, Text: string(text), Problem: problem}
		}
		if len(text) == 0 {
			continue
		}
		var number column.Number
		if !number.Scan(text) {
			value, ok := column.NonFinite(text)
			if !ok {
				return &column.CellError{Row: i, Text: string(text), Problem: "is not a number"}
			}
			dst[i] = exactSum{n: 1, infinities: uint16(slices.IndexFunc(nonFinite[:], func(other float64) bool { return cmp.Compare(value, other) == 0 }))}
			continue
		}
		places := min(max(number.Places(), 0), mostPlaces)
		digits, fits := number.Scaled(column.MaxPrecision, places)
		if !fits {
			return &column.CellError{Row: i, Text: string(text), Problem: "has more than 38 digits; to round it, cast with ::float64"}
		}
		dst[i] = exactSum{digits: wideOf(digits), n: 1, places: int32(places), reach: reachOf(digits.Big().BitLen(), places)}
	}
	return nil
}

// exactMean rounds once.
func exactMean(out *output, i int, s *exactSum) error {
	const exactFloat = 1 << 53
	divisor := float64(s.n) * math.Pow10(int(s.places))
	switch value, small := s.digits.int64(); {
	case s.n == 0:
		return out.setNull(i)
	case s.infinities != 0:
		return out.setFloat(i, nonFinite[s.infinities])
	case s.overflows():
		return errDigits
	case small && value < exactFloat && value > -exactFloat && divisor < exactFloat:
		return out.setFloat(i, float64(value)/divisor)
	}
	mean, _ := new(big.Rat).SetFrac(s.digits.big(), new(big.Int).Mul(big.NewInt(s.n), powerOfTen(s.places))).Float64()
	return out.setFloat(i, mean)
}
