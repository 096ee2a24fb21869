package profile

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
)

// sum adds exactly, and so in any order.
type sum struct {
	// byPlaces has the digits of the decimals with each number of places, and byExponent the significands of other numbers.
	byPlaces   []column.Int128
	byExponent map[int]column.Int128
	nonFinite  float64
}

func product(digits, count int64) column.Int128 {
	hi, lo := bits.Mul64(uint64(digits), uint64(count))
	return column.Int128{Lo: lo, Hi: int64(hi) - digits>>63&count}
}

func (s *sum) addExactly(digits int64, places int, count int64) {
	s.addDigits(product(digits, count), places)
}

func (s *sum) addDigits(digits column.Int128, places int) {
	for len(s.byPlaces) <= places {
		s.byPlaces = append(s.byPlaces, column.Int128{})
	}
	s.byPlaces[places] = s.byPlaces[places].Plus(digits)
}

func (s *sum) addFloat(value float64, count int64) {
	const significandBits = 53
	if fraction, exponent := math.Frexp(value); eval.IsFinite(value) {
		s.addBits(product(int64(fraction*(1<<significandBits)), count), exponent-significandBits)
	} else {
		s.nonFinite += value
	}
}

func (s *sum) addBits(significand column.Int128, exponent int) {
	if s.byExponent == nil {
		s.byExponent = map[int]column.Int128{}
	}
	s.byExponent[exponent] = s.byExponent[exponent].Plus(significand)
}

func (s *sum) merge(other *sum) {
	for places, digits := range other.byPlaces {
		s.addDigits(digits, places)
	}
	for exponent, significand := range other.byExponent {
		s.addBits(significand, exponent)
	}
	s.nonFinite += other.nonFinite
}

// mean rounds once.
func (s *sum) mean(cells int64) float64 {
	if s.nonFinite != 0 {
		return s.nonFinite
	}
	total := new(big.Rat)
	for places, digits := range s.byPlaces {
		total.Add(total, new(big.Rat).SetFrac(digits.Big(), new(big.Int).SetUint64(column.PowersOfTen[places])))
	}
	for exponent, significand := range s.byExponent {
		part, _ := new(big.Float).SetMantExp(new(big.Float).SetInt(significand.Big()), exponent).Rat(nil)
		total.Add(total, part)
	}
	mean, _ := total.Quo(total, big.NewRat(cells, 1)).Float64()
	return mean
}

// longestWhole is the length of the least int64.
const longestWhole = 20

// longNumbers has the exact sum of some whole numbers, and of their squares.
type longNumbers struct {
	cells                     int64
	sum, squares, value, term big.Int
}

// add passes over what is no int64.
func (l *longNumbers) add(plain []byte, count int64) {
	if value, err := strconv.ParseInt(string(plain), 10, 64); err == nil {
		l.term.Mul(l.value.SetInt64(value), l.term.SetInt64(count))
		l.cells += count
		l.sum.Add(&l.sum, &l.term)
		l.squares.Add(&l.squares, l.term.Mul(&l.term, &l.value))
	}
}

func (l *longNumbers) merge(other *longNumbers) {
	l.cells += other.cells
	l.sum.Add(&l.sum, &other.sum)
	l.squares.Add(&l.squares, &other.squares)
}

func (l *longNumbers) deviation() float64 {
	n := big.NewInt(l.cells)
	spread := new(big.Int).Sub(new(big.Int).Mul(n, &l.squares), new(big.Int).Mul(&l.sum, &l.sum))
	variance, _ := new(big.Rat).SetFrac(spread, n.Mul(n, big.NewInt(l.cells-1))).Float64()
	return math.Sqrt(variance)
}
