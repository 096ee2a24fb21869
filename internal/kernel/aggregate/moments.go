package aggregate

import (
	"math"

	"github.com/tenon/tenon/internal/column"
)

// moments merge by the method of Chan, Golub and LeVeque, which does not cancel as sums of squares do.
type moments struct{ n, mean, m2 float64 }

// Dispersion is a function of how many floats there are, and of the sum of their squared distances from their mean.
// It is null where result reports false.
func Dispersion(result func(n, m2 float64) (float64, bool)) Function {
	return monoid[moments]{
		result: column.Of(column.Float64),
		lift: func(dst []moments, in *operand) error {
			for i, value := range in.asFloats() {
				dst[i] = moments{1, value, value * 0} // an infinity has no distance from itself
			}
			return nil
		},
		merge: func(into, later *moments) {
			if into.n == 0 {
				*into = *later
			} else if later.n > 0 {
				n, gap := into.n+later.n, later.mean-into.mean
				step := gap * later.n / n
				*into = moments{n, into.mean + step, into.m2 + later.m2 + gap*step*into.n}
			}
		},
		addAll: func(states []moments, groups []uint32, in *operand, from int) {
			for i, value := range in.asFloats()[from:][:len(groups)] {
				// It rounds as merge does, or a null elsewhere in the batch would change a group's last digit.
				if m := &states[groups[i]]; m.n == 0 {
					*m = moments{1, value, value * 0}
				} else {
					n, gap := m.n+1, value-m.mean
					step := gap / n
					*m = moments{n, m.mean + step, m.m2 + gap*step*m.n}
				}
			}
		},
		finish: func(out *output, i int, m *moments) error {
			if value, ok := result(m.n, m.m2); ok {
				return out.setFloat(i, value)
			}
			return out.setNull(i)
		},
	}.function()
}

// comoments are the moments of pairs, and the sum of the products of their distances from the two means.
type comoments struct{ n, meanX, meanY, xx, yy, xy float64 }

// Correlation is Pearson's, of the rows in which neither of two floats is null. It is null unless both vary.
func Correlation() Function {
	return monoid[comoments]{
		result: column.Of(column.Float64),
		lift: func(dst []comoments, in *operand) error {
			ys := in.second.asFloats()
			for i, x := range in.asFloats() {
				dst[i] = comoments{1, x, ys[i], x * 0, ys[i] * 0, 0}
			}
			return nil
		},
		addAll: func(states []comoments, groups []uint32, in *operand, from int) {
			ys := in.second.asFloats()[from:][:len(groups)]
			for i, x := range in.asFloats()[from:][:len(groups)] {
				m := &states[groups[i]]
				share, gapX, gapY := 1/(m.n+1), x-m.meanX, ys[i]-m.meanY
				restX, restY := gapX*(share*m.n), gapY*(share*m.n)
				m.n, m.meanX, m.meanY = m.n+1, m.meanX+gapX*share, m.meanY+gapY*share
				m.xx, m.yy, m.xy = m.xx+gapX*restX, m.yy+gapY*restY, m.xy+gapX*restY
			}
		},
		merge: func(a, b *comoments) {
			if a.n == 0 {
				*a = *b
			} else if b.n > 0 {
				share, gapX, gapY := b.n/(a.n+b.n), b.meanX-a.meanX, b.meanY-a.meanY
				restX, restY := gapX*(share*a.n), gapY*(share*a.n)
				*a = comoments{a.n + b.n, a.meanX + gapX*share, a.meanY + gapY*share, a.xx + b.xx + gapX*restX, a.yy + b.yy + gapY*restY, a.xy + b.xy + gapX*restY}
			}
		},
		finish: func(out *output, i int, m *comoments) error {
			if m.xx == 0 || m.yy == 0 {
				return out.setNull(i)
			}
			spread := math.Sqrt(m.xx * m.yy) // which makes a straight line exactly 1
			if spread < 0x1p-500 || spread > 0x1p500 {
				spread = math.Sqrt(m.xx) * math.Sqrt(m.yy)
			}
			return out.setFloat(i, max(-1, min(m.xy/spread, 1)))
		},
	}.function()
}
