package aggregate

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/memory"
)

// Interpolation says what a quantile is when it falls between two values.
type Interpolation string

// The interpolations.
const (
	Linear   Interpolation = "linear"
	Lower    Interpolation = "lower"
	Higher   Interpolation = "higher"
	Midpoint Interpolation = "midpoint"
	Nearest  Interpolation = "nearest"  // of two as near, the one at an even position
	Discrete Interpolation = "discrete" // the first value that the share is at or below
)

// Quantile is the value that a share of the values are below.
type Quantile struct {
	Share float64
	Interpolation
}

// Of returns the quantile of n values, given the way to get them by their positions in ascending order.
func (q Quantile) Of(n int64, at func(int64) (float64, error)) (float64, error) {
	position := q.Share * float64(n-1)
	switch q.Interpolation {
	case Lower:
		position = math.Floor(position)
	case Higher:
		position = math.Ceil(position)
	case Nearest:
		position = math.RoundToEven(position)
	case Discrete:
		position = max(math.Ceil(q.Share*float64(n)*(1-1e-15)), 1) - 1 // 0.07 × 100 is a little over 7
	case Midpoint:
		position = (math.Floor(position) + math.Ceil(position)) / 2
	}
	whole, fraction := math.Modf(position)
	low, err := at(int64(whole))
	if err != nil || fraction == 0 {
		return low, err
	}
	high, err := at(int64(whole) + 1)
	return Between(low, high, fraction), err
}

// Between returns the value that lies a fraction of the way from low to high.
func Between(low, high, fraction float64) float64 {
	if gap := high - low; math.IsInf(gap, 0) || math.IsNaN(gap) || fraction == 0.5 {
		return float64(low*(1-fraction)) + float64(high*fraction)
	}
	return low + float64((high-low)*fraction)
}

// Function keeps every float of a group, and selects the quantile among them. So each group must fit in memory.
func (q Quantile) Function() Function {
	return Function{Type: column.Of(column.Float64), Holistic: true, Accumulator: func(pool *memory.Pool) Accumulator {
		return &selector{Quantile: q, blobs: blobs{pool: pool}}
	}}
}

// selector's state is the orderedBits of the values, in any order.
type selector struct {
	Quantile
	blobs
	in operand
}

func (s *selector) Add(groups []uint32, args []*column.Vector, _ []int64) error {
	s.in.set(args)
	words, valid := column.As[uint64](s.bytes), s.in.Valid
	for i, value := range s.in.asFloats()[:len(groups)] {
		switch p, word := &s.places[groups[i]], orderedBits(value+0); { // there is one zero
		case valid != nil && !valid.Get(i):
		case p.len < p.cap:
			words[(p.start+p.len)/8], p.len = word, p.len+8
		default:
			if err := s.write(groups[i], p.len, column.AsBytes([]uint64{word})); err != nil {
				return err
			}
			words = column.As[uint64](s.bytes)
		}
	}
	return nil
}

func (s *selector) Merge(groups []uint32, states *column.Vector) error {
	for i, group := range groups {
		if err := s.write(group, s.places[group].len, states.Bytes(i)); err != nil {
			return err
		}
	}
	return nil
}

func (s *selector) Results(from, to int) (*column.Vector, error) {
	results := column.Values[float64](s.out.Start(column.Of(column.Float64), to-from))
	for i := range results {
		words, placed := column.As[uint64](s.get(uint32(from+i))), int64(0)
		if len(words) == 0 {
			s.out.SetNull(i)
			continue
		}
		results[i], _ = s.Of(int64(len(words)), func(position int64) (float64, error) {
			word := selectNth(words[placed:], int(position-placed))
			placed = position + 1
			return orderedFloat(word), nil
		})
	}
	return s.out.Finish(), nil
}

// selectNth moves the word that a sort would put at a position there, with none greater before it and none less after it.
func selectNth(words []uint64, position int) uint64 {
	for len(words) > 8 && position > 0 {
		a, b, c := words[rand.IntN(len(words))], words[len(words)/2], words[rand.IntN(len(words))]
		pivot := max(min(a, b), min(max(a, b), c))
		switch below := partition(words, pivot); {
		case position < below:
			words = words[:below]
		case below > 0:
			words, position = words[below:], position-below
		default: // the pivot is the least, perhaps many times over
			equal := partition(words, pivot+1)
			if position < equal || pivot == math.MaxUint64 {
				return pivot
			}
			words, position = words[equal:], position-equal
		}
	}
	for i := range position + 1 {
		least := i + slices.Index(words[i:], slices.Min(words[i:]))
		words[i], words[least] = words[least], words[i]
	}
	return words[position]
}

// partition moves the words that are less than the pivot to the front, with no branch on them, and returns their number.
func partition(words []uint64, pivot uint64) (below int) {
	for i, word := range words {
		_, less := bits.Sub64(word, pivot, 0)
		words[i], words[below] = words[below], word
		below += int(less)
	}
	return below
}
