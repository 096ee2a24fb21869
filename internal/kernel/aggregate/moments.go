package aggregate

import (
	"math"

	"github.com/tenon/tenon/internal/column"
)

// magnitude is a range of 256 binary exponents. Moments are kept in the unit of their largest value's range, so that no square
// overflows or vanishes. A unit is a power of two, and so changes no digit.
type magnitude uint64

// perUnit is what a value is multiplied by. Ordinary numbers, from 1e-38 to 1e38, stay as they are.
var perUnit = [16]float64{0x1p1000, 0x1p768, 0x1p512, 0x1p256, 1, 0x1p-256, 0x1p-512, 0x1p-768, 0x1p-1000}

func magnitudeOf(value float64) magnitude {
	return magnitude(math.Float64bits(value)<<1>>53+128) >> 8
}

// spread is the mean of some values, and the sum of their squared distances from it.
type spread struct {
	mean, m2 float64
	unit     magnitude
}

func spreadOf(value float64) spread {
	unit := magnitudeOf(value)
	return spread{value * perUnit[unit&15], value * 0, unit} // an infinity has no distance from itself
}

// raise changes to a unit if it is larger, and returns what the values were multiplied by.
func (s *spread) raise(unit magnitude) float64 {
	if unit <= s.unit {
		return 1
	}
	factor := perUnit[unit&15] / perUnit[s.unit&15]
	*s = spread{s.mean * factor, s.m2 * factor * factor, unit}
	return factor
}

// merge takes in later values of the same unit, which are a share of the whole, by the method of Chan, Golub and LeVeque. That
// does not cancel as sums of squares do. It returns the distance between the means.
func (s *spread) merge(mean, m2, before, share float64) float64 {
	gap := mean - s.mean
	step := gap * share
	s.mean, s.m2 = s.mean+step, s.m2+m2+gap*step*before
	return gap
}

type moments struct {
	n float64
	spread
}

func (a *moments) add(b moments) {
	if a.n == 0 {
		*a = b
	} else if b.n > 0 {
		a.raise(b.unit)
		b.raise(a.unit)
		a.merge(b.mean, b.m2, a.n, b.n/(a.n+b.n))
		a.n += b.n
	}
}

// Dispersion is a function of how many floats there are, and of the sum of their squared distances from their mean, which is m2
// times the square of unit. It is null where result reports false.
func Dispersion(result func(n, m2, unit float64) (float64, bool)) Function {
	return monoid[moments]{
		result: column.Of(column.Float64),
		lift: func(dst []moments, in *operand) error {
			for i, value := range in.asFloats() {
				dst[i] = moments{1, spreadOf(value)}
			}
			return nil
		},
		merge: func(a, b *moments) { a.add(*b) },
		addAll: func(states []moments, groups []uint32, in *operand, from int) {
			for i, value := range in.asFloats()[from:][:len(groups)] {
				// It rounds as add does, or a null elsewhere in the batch would change a group's last digit.
				if m := &states[groups[i]]; m.n > 0 && magnitudeOf(value) <= m.unit {
					m.merge(value*perUnit[m.unit&15], value*0, m.n, 1/(m.n+1))
					m.n++
				} else {
					m.add(moments{1, spreadOf(value)})
				}
			}
		},
		finish: func(out *output, i int, m *moments) error {
			if value, ok := result(m.n, m.m2, 1/perUnit[m.unit&15]); ok {
				return out.setFloat(i, value)
			}
			return out.setNull(i)
		},
	}.function()
}

// comoments are the moments of pairs, and the sum of the products of their distances from the two means.
type comoments struct {
	n, xy float64
	x, y  spread
}

func (a *comoments) add(b comoments) {
	if a.n == 0 {
		*a = b
	} else if b.n > 0 {
		a.xy *= a.x.raise(b.x.unit) * a.y.raise(b.y.unit)
		b.xy *= b.x.raise(a.x.unit) * b.y.raise(a.y.unit)
		share := b.n / (a.n + b.n)
		gapX, gapY := a.x.merge(b.x.mean, b.x.m2, a.n, share), a.y.merge(b.y.mean, b.y.m2, a.n, share)
		a.n, a.xy = a.n+b.n, a.xy+b.xy+gapX*(gapY*share)*a.n
	}
}

// Correlation is Pearson's, of the rows in which neither of two floats is null. It is null unless both vary.
func Correlation() Function {
	return ofPairs(func(m *comoments) (float64, bool) {
		return max(-1, min(m.xy/math.Sqrt(m.x.m2*m.y.m2), 1)), m.x.m2 != 0 && m.y.m2 != 0 // one root makes a straight line exactly 1
	})
}

// Covariance is that of the rows in which neither of two floats is null, with ddof degrees of freedom fewer than there are rows.
func Covariance(ddof float64) Function {
	return ofPairs(func(m *comoments) (float64, bool) {
		return math.Ldexp(m.xy/(m.n-ddof), -math.Ilogb(perUnit[m.x.unit&15])-math.Ilogb(perUnit[m.y.unit&15])), m.n > ddof
	})
}

func ofPairs(result func(*comoments) (float64, bool)) Function {
	return monoid[comoments]{
		result: column.Of(column.Float64),
		lift: func(dst []comoments, in *operand) error {
			ys := in.second.asFloats()
			for i, x := range in.asFloats() {
				dst[i] = comoments{1, 0, spreadOf(x), spreadOf(ys[i])}
			}
			return nil
		},
		merge: func(a, b *comoments) { a.add(*b) },
		addAll: func(states []comoments, groups []uint32, in *operand, from int) {
			ys := in.second.asFloats()[from:][:len(groups)]
			for i, x := range in.asFloats()[from:][:len(groups)] {
				if m, y := &states[groups[i]], ys[i]; m.n > 0 && magnitudeOf(x) <= m.x.unit && magnitudeOf(y) <= m.y.unit {
					share := 1 / (m.n + 1)
					gapX, gapY := m.x.merge(x*perUnit[m.x.unit&15], x*0, m.n, share), m.y.merge(y*perUnit[m.y.unit&15], y*0, m.n, share)
					m.n, m.xy = m.n+1, m.xy+gapX*(gapY*share)*m.n
				} else {
					m.add(comoments{1, 0, spreadOf(x), spreadOf(y)})
				}
			}
		},
		finish: func(out *output, i int, m *comoments) error {
			if value, ok := result(m); ok {
				return out.setFloat(i, value)
			}
			return out.setNull(i)
		},
	}.function()
}
