package profile

import (
	"bytes"
	"cmp"
	"math"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/kernel/aggregate"
)

// family sums up the numbers of a series, or its times. Add every distinct cell; measure their values; call locate; and last fold, in
// order, those values that are near a quartile.
type family struct {
	cells, distinct int64
	bounds          [2]bound
	sum             sum
	fractions       bool

	mean float64
	// squares are of the distances from the mean, times a unit that keeps them within a float's range.
	unit          float64
	squares, lost float64
	// long sums up the whole numbers that floats cannot tell apart.
	long *longNumbers
	// ranges counts the cells in equal ranges, of which perBar make a bar of the histogram. A value's is its distance from the least,
	// in halves since that cannot overflow, times perHalf.
	ranges  []int64
	perBar  int
	perHalf float64

	// before has, for each range that is near a quartile, the cells of earlier ones. It is -1 for any other.
	before    []int64
	folded    int64
	previous  float64
	quartiles [3]float64
}

// bound is a value, its plain spelling if it is a number, and its cell.
type bound struct {
	value       float64
	plain, cell []byte
}

// compare puts NaN last. Equal values go by their cells.
func (b bound) compare(other bound) int {
	if order := cmp.Compare(-other.value, -b.value); order != 0 {
		return order
	}
	if x, y := (&column.Value{Plain: b.plain}).Rat(), (&column.Value{Plain: other.plain}).Rat(); x != nil && y != nil && x.Cmp(y) != 0 {
		return x.Cmp(y)
	}
	return bytes.Compare(b.cell, other.cell)
}

func (f *family) widen(b bound, isFirst bool) {
	for end, sign := range [2]int{-1, 1} {
		if own := &f.bounds[end]; isFirst || b.compare(*own) == sign {
			*own = bound{b.value, append(own.plain[:0], b.plain...), append(own.cell[:0], b.cell...)}
		}
	}
}

// add returns the value as a float.
func (f *family) add(v *column.Value, seen sighting) (value float64) {
	const exactDigits = 1 << 53
	digits, places, isShort := column.PlainDecimal(v.Plain)
	if isShort = isShort && v.Sort == column.NumberSort; isShort && max(digits, -digits) < exactDigits {
		value = float64(digits) / float64(column.PowersOfTen[places])
	} else {
		value = v.Float()
		if v.Sort == column.NumberSort && math.Abs(value) >= exactDigits && len(v.Plain) <= longestWhole {
			column.Made(&f.long).add(v.Plain, seen.count)
		}
	}
	if isShort {
		f.sum.addExactly(digits, places, seen.count)
	} else {
		f.sum.addFloat(value, seen.count)
	}
	if f.cells == 0 || !(value > f.bounds[0].value && value < f.bounds[1].value) {
		f.widen(bound{value, v.Plain, seen.cell}, f.cells == 0)
	}
	f.cells, f.distinct, f.fractions = f.cells+seen.count, f.distinct+1, f.fractions || value != math.Trunc(value) || isShort && places > 0
	return value
}

func (f *family) merge(other *family) {
	if other.cells > 0 {
		f.widen(other.bounds[0], f.cells == 0)
		f.widen(other.bounds[1], false)
		f.cells, f.distinct, f.fractions = f.cells+other.cells, f.distinct+other.distinct, f.fractions || other.fractions
		if f.sum.merge(&other.sum); other.long != nil {
			column.Made(&f.long).merge(other.long)
		}
	}
}

func (f *family) start() {
	const mostBars, mostPerBar = 12, 256
	least, greatest := f.bounds[0].value, f.bounds[1].value
	_, exponent := math.Frexp(max(math.Abs(least), math.Abs(greatest)))
	switch f.mean, f.unit = f.sum.mean(f.cells), math.Ldexp(1, min(max(-exponent, -1000), 1000)); {
	case !eval.IsFinite(least) || !eval.IsFinite(greatest):
		f.ranges = make([]int64, 1)
	case !f.fractions && greatest-least < 64*mostBars || least == greatest: // each bar has as many whole numbers
		f.perBar = int(greatest-least)/mostBars + 1
		f.ranges, f.perHalf = make([]int64, int(greatest-least)+1), 2
	default:
		f.perBar = int(min(f.distinct/(64*mostBars)+1, mostPerBar))
		f.ranges, f.perHalf = make([]int64, mostBars*f.perBar), min(float64(mostBars*f.perBar)/(greatest/2-least/2), math.MaxFloat64)
	}
}

func (f *family) rangeOf(value float64) int {
	if f.perBar == 0 {
		return 0
	}
	return min(int((value/2-f.bounds[0].value/2)*f.perHalf), len(f.ranges)-1)
}

// measure takes a value, and how many cells have it.
func (f *family) measure(value float64, count int64) {
	if f.ranges == nil {
		f.start()
	}
	distance := value*f.unit - f.mean*f.unit
	square := float64(count) * distance * distance
	total := f.squares + square
	f.squares, f.lost = total, f.lost+(max(f.squares, square)-total+min(f.squares, square))
	f.ranges[f.rangeOf(value)] += count
}

// rankOf returns that of the cell, from 0, which a quartile lies some quarters past.
func (f *family) rankOf(quartile int) (rank, quarters int64) {
	return (f.cells - 1) * int64(quartile+1) / 4, (f.cells - 1) * int64(quartile+1) % 4
}

func (f *family) locate() {
	var before int64
	for at, cells := range f.ranges {
		f.before = append(f.before, -1)
		for i := range f.quartiles {
			if rank, _ := f.rankOf(i); rank+1 >= before && rank < before+cells {
				f.before[at] = before
			}
		}
		before += cells
	}
}

func (f *family) isNearQuartile(value float64) bool {
	return f.before != nil && f.before[f.rangeOf(value)] >= 0
}

func (f *family) fold(value float64, count int64) {
	f.folded = max(f.folded, f.before[f.rangeOf(value)])
	for i := range f.quartiles {
		if rank, quarters := f.rankOf(i); rank >= f.folded && rank < f.folded+count {
			f.quartiles[i] = value
		} else if rank == f.folded-1 && quarters > 0 {
			f.quartiles[i] = aggregate.Between(f.previous, value, float64(quarters)/4)
		}
	}
	f.folded, f.previous = f.folded+count, value
}

func (f *family) histogram() (bars []int64) {
	for at := 0; at < len(f.ranges) && f.perBar > 0; at++ {
		if at%f.perBar == 0 {
			bars = append(bars, 0)
		}
		bars[len(bars)-1] += f.ranges[at]
	}
	return bars
}

// deviation is that of a sample.
func (f *family) deviation() float64 {
	if f.long != nil && f.long.cells == f.cells && f.cells > 1 {
		return f.long.deviation()
	}
	return math.Sqrt((f.squares+f.lost)/float64(f.cells-1)) / f.unit
}
