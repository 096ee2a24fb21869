package aggregate

import (
	"math"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
)

// word is the state of a function that combines 64-bit values two at a time.
type word struct {
	value uint64
	any   bool
}

// folding returns a function that combines the words that read gives, and gives the last to write.
func folding(t column.Type, read func(dst []word, in *operand), combine func(a, b uint64) uint64, write func(*output, int, uint64) error) Function {
	return monoid[word]{
		result: t,
		lift: func(dst []word, in *operand) error {
			read(dst, in)
			return nil
		},
		merge: func(into, later *word) {
			if !into.any {
				*into = *later
			} else if later.any {
				into.value = combine(into.value, later.value)
			}
		},
		finish: func(out *output, i int, w *word) error {
			if !w.any {
				return out.setNull(i)
			}
			return write(out, i, w.value)
		},
	}.function()
}

// foldingInts is folding for integers, whose bits in flip are inverted meanwhile.
func foldingInts(t column.Type, flip uint64, combine func(a, b uint64) uint64) Function {
	return folding(t, func(dst []word, in *operand) {
		for i, value := range in.asInts() {
			dst[i] = word{uint64(value) ^ flip, true}
		}
	}, combine, func(out *output, i int, value uint64) error { return out.setInt(i, int64(value^flip)) })
}

// Bitwise combines integers of type t.
func Bitwise(t column.Type, combine func(a, b uint64) uint64) Function {
	return foldingInts(t, 0, combine)
}

// Extreme is the least or the greatest value of type t, if its values fit in a word. NaN is the greatest float.
func Extreme(t column.Type, greatest bool) (f Function, ok bool) {
	if f, ok = extreme(t, greatest); ok && greatest {
		f.Fold = GreatestFold
	} else if ok {
		f.Fold = LeastFold
	}
	return f, ok
}

func extreme(t column.Type, greatest bool) (f Function, ok bool) {
	const sign = 1 << 63
	combine := func(a, b uint64) uint64 { return min(a, b) }
	if greatest {
		combine = func(a, b uint64) uint64 { return max(a, b) }
	}
	switch {
	case t.Kind.Width() > 8 || t.Kind.IsNested():
		return f, false
	case t.Kind == column.Uint64:
		return foldingInts(t, 0, combine), true
	case !t.Kind.IsFloat():
		return foldingInts(t, sign, combine), true
	}
	return folding(t, func(dst []word, in *operand) {
		for i, value := range in.asFloats() {
			raw := math.Float64bits(value)
			if math.IsNaN(value) {
				raw &^= sign
			}
			dst[i] = word{raw ^ (uint64(int64(raw)>>63) | sign), true}
		}
	}, combine, func(out *output, i int, value uint64) error {
		return out.setFloat(i, math.Float64frombits(value^(uint64(int64(^value)>>63)|sign)))
	}), true
}

// Product multiplies floats, or integers that fit in an int64.
func Product(t column.Type) Function {
	if t.Kind.IsFloat() {
		return folding(column.Of(column.Float64), func(dst []word, in *operand) {
			for i, value := range in.asFloats() {
				dst[i] = word{math.Float64bits(value), true}
			}
		}, func(a, b uint64) uint64 {
			return math.Float64bits(math.Float64frombits(a) * math.Float64frombits(b))
		}, func(out *output, i int, value uint64) error { return out.setFloat(i, math.Float64frombits(value)) })
	}
	return monoid[intProduct]{result: column.Of(column.Int64), lift: liftFactors, merge: mergeProducts, finish: finishProduct}.function()
}

// intProduct has a magnitude that sticks at the greatest uint64, until a zero comes.
type intProduct struct {
	magnitude     uint64
	negative, any bool
}

func liftFactors(dst []intProduct, in *operand) error {
	for i, value := range in.asInts() {
		dst[i] = intProduct{uint64(max(value, -value)), value < 0, true}
	}
	return nil
}

func mergeProducts(into, later *intProduct) {
	if !into.any {
		*into = *later
	} else if later.any {
		high, low := bits.Mul64(into.magnitude, later.magnitude)
		into.magnitude, into.negative = low|-min(high, 1), into.negative != later.negative
	}
}

func finishProduct(out *output, i int, p *intProduct) error {
	switch {
	case !p.any:
		return out.setNull(i)
	case p.negative && p.magnitude <= 1<<63:
		return out.setInt(i, -int64(p.magnitude))
	case p.magnitude < 1<<63:
		return out.setInt(i, int64(p.magnitude))
	}
	return &Overflow{errIntRange.Problem, errDigits.Hint}
}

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
		finish: func(out *output, i int, m *moments) error {
			if value, ok := result(m.n, m.m2); ok {
				return out.setFloat(i, value)
			}
			return out.setNull(i)
		},
	}.function()
}
