package column

import (
	"math"
	"math/bits"
)

// CoordinateScale is how many of a coordinate's Fraction make one Whole, where coordinates stand for numbers or for seconds.
const CoordinateScale = 1e18

// Coordinate is a value of any ordered type, reduced to 16 bytes that compare quickly. Range and as-of joins search by them.
type Coordinate struct {
	Whole    int64
	Fraction uint64
}

// Below returns 1 if p is less than q or, with a slack of 1, not greater; and otherwise 0. It does not branch.
func (p Coordinate) Below(q Coordinate, slack uint64) uint32 {
	_, borrow := bits.Sub64(p.Fraction, q.Fraction, slack)
	_, borrow = bits.Sub64(uint64(p.Whole)^1<<63, uint64(q.Whole)^1<<63, borrow)
	return uint32(borrow)
}

// Less reports whether p < q.
func (p Coordinate) Less(q Coordinate) bool {
	return p.Whole < q.Whole || p.Whole == q.Whole && p.Fraction < q.Fraction
}

// Max returns the greater of p and q.
func (p Coordinate) Max(q Coordinate) Coordinate {
	if p.Less(q) {
		return q
	}
	return p
}

// Reversed returns a coordinate that orders the other way round.
func (p Coordinate) Reversed() Coordinate { return Coordinate{^p.Whole, ^p.Fraction} }

// OrderedFloat returns an integer that orders as value does, with -0 equal to 0 and NaN after every number.
func OrderedFloat(value float64) int64 {
	if value != value {
		return math.MaxInt64
	}
	magnitude := int64(math.Float64bits(math.Abs(value)))
	if value < 0 {
		return -magnitude
	}
	return magnitude
}

// FloatOf is the reverse of OrderedFloat.
func FloatOf(ordered int64) float64 {
	if ordered < 0 {
		return -math.Float64frombits(uint64(-ordered))
	}
	return math.Float64frombits(uint64(ordered))
}
