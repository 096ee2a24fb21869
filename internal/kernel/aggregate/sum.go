package aggregate

import (
	"math"
	"math/big"

	"github.com/tenon/tenon/internal/column"
)

// Count counts the rows in which its argument is not null or, with no argument, all of them.
func Count() Function {
	return monoid[int64]{
		result: column.Of(column.Int64),
		lift: func(dst []int64, _ *operand) error {
			for i := range dst {
				dst[i] = 1
			}
			return nil
		},
		addAll: func(counts []int64, groups []uint32, _ *operand, _ int) {
			for _, group := range groups {
				counts[group]++
			}
		},
		merge:  func(into, later *int64) { *into += *later },
		finish: func(out *output, i int, count *int64) error { return out.setInt(i, *count) },
		fold:   CountFold,
	}.function()
}

// CountNumbers counts the cells of text that a sum adds, which leaves out those that are empty or missing.
func CountNumbers() Function {
	return monoid[int64]{
		result: column.Of(column.Int64),
		lift: func(dst []int64, in *operand) error {
			for i := range dst {
				dst[i] = int64(1 - min(column.MarkOf(in.Bytes(i)), 1))
			}
			return nil
		},
		merge:  func(into, later *int64) { *into += *later },
		finish: func(out *output, i int, count *int64) error { return out.setInt(i, *count) },
	}.function()
}

// Summable reports whether Sum and Mean take a kind.
func Summable(kind column.Kind) bool {
	return kind.IsNumber() || isWhole(kind) || kind == column.Text || kind == column.String
}

// isWhole reports whether an int64 holds every value of a kind that can be added.
func isWhole(kind column.Kind) bool {
	return kind.IsInteger() && kind != column.Uint64 || kind == column.Bool || kind == column.Null || kind == column.Duration
}

// Sum adds values of type t exactly, or floats with twice their precision.
func Sum(t column.Type) Function {
	switch {
	case t.Kind.IsFloat():
		return floatSums(false).function()
	case isWhole(t.Kind):
		return intSums(t).function()
	}
	return exactSums(t).function()
}

// FlaggedSum is a struct of the sum, and of whether it overflows, in which case the sum is null. t is not a float.
func FlaggedSum(t column.Type) Function {
	if isWhole(t.Kind) {
		return flagged(intSums(t)).function()
	}
	return flagged(exactSums(t)).function()
}

func flagged[S any](m monoid[S]) monoid[S] {
	sum, finish := m.result, m.finish
	m.result = column.StructOf(column.Field{Name: "sum", Type: sum}, column.Field{Name: "overflow", Type: column.Of(column.Bool)})
	m.finish = func(out *output, i int, state *S) error {
		flags := out.vector.Children[1].Data
		if flags[i] = 0; finish(out.members[0], i, state) != nil {
			flags[i] = 1
			return out.members[0].setNull(i)
		}
		return nil
	}
	return m
}

// Mean is a float64, but that the mean of durations is a duration, rounded towards zero.
func Mean(t column.Type) Function {
	switch {
	case t.Kind.IsFloat():
		return floatSums(true).function()
	case !isWhole(t.Kind):
		m := exactSums(t)
		m.result, m.finish = column.Of(column.Float64), exactMean
		return m.function()
	}
	m := intSums(t)
	if t.Kind != column.Duration {
		m.result = column.Of(column.Float64)
	}
	m.finish = func(out *output, i int, s *intSum) error {
		switch {
		case s.n == 0:
			return out.setNull(i)
		case t.Kind == column.Duration:
			return out.setInt(i, new(big.Int).Quo(s.sum.Big(), big.NewInt(s.n)).Int64())
		}
		return exactMean(out, i, &exactSum{digits: wideOf(s.sum), n: s.n})
	}
	return m.function()
}

// intSum cannot overflow on the way, so whether its result does is the same in any order.
type intSum struct {
	n   int64
	sum column.Int128
}

var errIntRange = &Overflow{"the result does not fit in 64 bits", "cast the argument with ::decimal(38,0) or ::float64"}

func addInts(sums []intSum, groups []uint32, in *operand, from int) {
	for i, value := range in.asInts()[from:][:len(groups)] {
		s := &sums[groups[i]]
		s.sum, s.n = s.sum.Plus(column.Int128Of(value)), s.n+1
	}
}

func mergeInts(into, later *intSum) { into.sum, into.n = into.sum.Plus(later.sum), into.n+later.n }

func intSums(t column.Type) monoid[intSum] {
	if t.Kind != column.Duration {
		t = column.Of(column.Int64)
	}
	return monoid[intSum]{
		result: t,
		lift: func(dst []intSum, in *operand) error {
			for i, value := range in.asInts() {
				dst[i] = intSum{1, column.Int128Of(value)}
			}
			return nil
		},
		addAll: addInts,
		merge:  mergeInts,
		fold:   IntSumFold,
		finish: func(out *output, i int, s *intSum) error {
			switch value, fits := s.sum.Int64(); {
			case s.n == 0:
				return out.setNull(i)
			case fits:
				return out.setInt(i, value)
			}
			return errIntRange
		},
	}
}

// floatSum keeps what each addition rounds away, so that the order of additions hardly ever shows in the result.
type floatSum struct {
	sum  float64
	n    int64
	lost float64
	// huge has the values that could make a sum overflow on the way, divided by hugeUnit, and those that are not finite.
	// Whether the result overflows then does not depend on the order either.
	huge float64
}

const leastHuge, hugeUnit = 0x1p960, 0x1p64

func isHuge(value float64) bool { return !(math.Abs(value) < leastHuge) }

func twoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	added := sum - a
	return sum, (a - (sum - added)) + (b - added)
}

func (s *floatSum) total() float64 {
	return float64(s.huge*hugeUnit) + s.sum + s.lost
}

func addFloats(sums []floatSum, groups []uint32, in *operand, from int) {
	for i, value := range in.asFloats()[from:][:len(groups)] {
		s := &sums[groups[i]]
		if isHuge(value) {
			s.huge, value = s.huge+value/hugeUnit, 0
		}
		sum, lost := twoSum(s.sum, value)
		s.sum, s.n, s.lost = sum, s.n+1, s.lost+lost
	}
}

func mergeFloats(into, later *floatSum) {
	sum, lost := twoSum(into.sum, later.sum)
	*into = floatSum{sum, into.n + later.n, into.lost + later.lost + lost, into.huge + later.huge}
}

func floatSums(mean bool) monoid[floatSum] {
	m := monoid[floatSum]{result: column.Of(column.Float64), lift: liftFloats, addAll: addFloats, merge: mergeFloats, finish: finishFloatSum, fold: FloatSumFold}
	if mean {
		m.finish = func(out *output, i int, s *floatSum) error {
			return finishFloatSum(out, i, &floatSum{sum: (s.sum + s.lost) / float64(s.n), n: s.n, huge: s.huge / float64(s.n)})
		}
	}
	return m
}

func liftFloats(dst []floatSum, in *operand) error {
	for i, value := range in.asFloats() {
		if dst[i] = (floatSum{sum: value, n: 1}); isHuge(value) {
			dst[i] = floatSum{n: 1, huge: value / hugeUnit}
		}
	}
	return nil
}

func finishFloatSum(out *output, i int, s *floatSum) error {
	if s.n == 0 {
		return out.setNull(i)
	}
	return out.setFloat(i, s.total())
}
