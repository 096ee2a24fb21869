package aggregate

import (
	"math"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
)

// word is the state of a function that combines 64-bit values two at a time.
type word struct {
	value uint64
	any   uint64 // 1, or 0 for no rows
}

// folding returns a function that combines the words that read gives, and gives the last to write.
func folding(t column.Type, read func(dst []word, in *operand), combine func(a, b uint64) uint64, write func(*output, int, uint64) error) monoid[word] {
	return monoid[word]{
		result: t,
		lift: func(dst []word, in *operand) error {
			read(dst, in)
			return nil
		},
		merge: func(into, later *word) {
			if into.any == 0 {
				*into = *later
			} else if later.any != 0 {
				into.value = combine(into.value, later.value)
			}
		},
		finish: func(out *output, i int, w *word) error {
			if w.any == 0 {
				return out.setNull(i)
			}
			return write(out, i, w.value)
		},
	}
}

// foldingInts is folding for integers, whose bits in flip are inverted meanwhile.
func foldingInts(t column.Type, flip uint64, combine func(a, b uint64) uint64) monoid[word] {
	return folding(t, func(dst []word, in *operand) {
		for i, value := range in.asInts() {
			dst[i] = word{uint64(value) ^ flip, 1}
		}
	}, combine, func(out *output, i int, value uint64) error { return out.setInt(i, int64(value^flip)) })
}

// Bitwise combines integers of type t.
func Bitwise(t column.Type, combine func(a, b uint64) uint64) Function {
	return foldingInts(t, 0, combine).function()
}

// Extreme is the least or the greatest value of type t, if its values fit in a word. NaN is the greatest float.
func Extreme(t column.Type, greatest bool) (f Function, ok bool) {
	if t.Kind.Width() > 8 || t.Kind.IsNested() {
		return f, false
	}
	combine, mergeAll, fold := func(a, b uint64) uint64 { return min(a, b) }, mergeLeast, LeastFold
	if greatest {
		combine, mergeAll, fold = func(a, b uint64) uint64 { return max(a, b) }, mergeGreatest, GreatestFold
	}
	var m monoid[word]
	switch {
	case t.Kind == column.Uint64:
		m = foldingInts(t, 0, combine)
	case !t.Kind.IsFloat():
		m = foldingInts(t, signBit, combine)
	default:
		m = folding(t, func(dst []word, in *operand) {
			for i, value := range in.asFloats() {
				dst[i] = word{orderedBits(value), 1}
			}
		}, combine, func(out *output, i int, value uint64) error { return out.setFloat(i, orderedFloat(value)) })
	}
	m.mergeAll, m.fold = mergeAll, fold
	return m.function(), true
}

// mergeLeast and mergeGreatest have no branch that waits for a state, so that cache misses overlap.
func mergeLeast(states []word, groups []uint32, later []word) {
	for i, other := range later[:len(groups)] {
		own := &states[groups[i]]
		either := own.any | other.any
		*own = word{min(own.value|(own.any-1), other.value|(other.any-1)) & -either, either}
	}
}

func mergeGreatest(states []word, groups []uint32, later []word) {
	for i, other := range later[:len(groups)] {
		own := &states[groups[i]]
		*own = word{max(own.value, other.value), own.any | other.any}
	}
}

const signBit = 1 << 63

// orderedBits returns a word that compares as a float does, with NaN the greatest. orderedFloat undoes it.
func orderedBits(value float64) uint64 {
	raw := math.Float64bits(value)
	if math.IsNaN(value) {
		raw &^= signBit
	}
	return raw ^ (uint64(int64(raw)>>63) | signBit)
}

func orderedFloat(word uint64) float64 {
	return math.Float64frombits(word ^ (uint64(int64(^word)>>63) | signBit))
}

// Product multiplies floats, or integers that fit in an int64.
func Product(t column.Type) Function {
	if t.Kind.IsFloat() {
		return folding(column.Of(column.Float64), func(dst []word, in *operand) {
			for i, value := range in.asFloats() {
				dst[i] = word{math.Float64bits(value), 1}
			}
		}, func(a, b uint64) uint64 {
			return math.Float64bits(math.Float64frombits(a) * math.Float64frombits(b))
		}, func(out *output, i int, value uint64) error { return out.setFloat(i, math.Float64frombits(value)) }).function()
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
