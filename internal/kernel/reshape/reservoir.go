package reshape

import (
	"iter"
	"math"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
)

// Reservoir draws a sample from rows whose number is not known beforehand. Each row is offered to some slots, and each
// slot keeps the last that it was offered. The offers depend only on the seed and the row's number.
type Reservoir struct {
	Slots int64
	Seed  uint64
	// Replace lets a row be in several slots.
	Replace bool
}

// splitMix is the SplitMix64 generator of Steele, Lea and Flood, which can start anywhere at no cost.
type splitMix uint64

func (s *splitMix) next() uint64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Offers yields the offers of n rows, of which the first has the given number: up to limit rows at a time, and their slots.
func (r Reservoir) Offers(first int64, n, limit int) iter.Seq2[[]uint32, *column.Vector] {
	return func(yield func([]uint32, *column.Vector) bool) {
		var rows []uint32
		slots, seeded := column.NewAppender(column.Of(column.Int64)), splitMix(r.Seed)
		stream := seeded.next()
		for i := range n {
			number := first + int64(i)
			start := splitMix(stream + uint64(number))
			random := splitMix(start.next())
			for slot := r.after(-1, number, &random); slot < r.Slots; slot = r.after(slot, number, &random) {
				slots.Word(uint64(slot))
				if rows = append(rows, uint32(i)); len(rows) == limit {
					if !yield(rows, slots.Finish()) {
						return
					}
					rows = rows[:0]
					slots.Reset()
				}
			}
		}
		if len(rows) > 0 {
			yield(rows, slots.Finish())
		}
	}
}

// after returns the next slot that a row is offered to, or one that is beyond the last.
func (r Reservoir) after(slot, row int64, random *splitMix) int64 {
	switch {
	case r.Replace && row == 0:
		return slot + 1
	case r.Replace: // each slot takes the row with a chance of one in the rows so far, so the gaps are geometric
		uniform := float64(random.next()>>11+1) / (1 << 53)
		return slot + 1 + int64(min(math.Log(uniform)/math.Log1p(-1/float64(row+1)), float64(r.Slots)))
	case slot >= 0:
		return r.Slots
	case row < r.Slots:
		return row
	}
	drawn, _ := bits.Mul64(random.next(), uint64(row+1))
	return int64(drawn)
}
