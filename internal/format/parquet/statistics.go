package parquet

import (
	"bytes"
	"math"
	"math/bits"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// maxStatistic is the longest text kept as a bound. Longer ones would swell the footer, and bounds are optional.
const maxStatistic = 512

// extremes gathers the least and greatest values of a column chunk.
type extremes struct {
	kept     *column.Vector // the least so far, then the greatest; nil at first
	builders [2]column.Builder
	turn     int
	picked   column.Builder
	sawNaN   bool
}

func (e *extremes) reset() { e.kept, e.sawNaN = nil, false }

// add takes in a flat vector without nulls.
func (e *extremes) add(v *column.Vector) {
	if v.Len == 0 {
		return
	}
	found := gather.Take(&e.picked, v, e.find(v), nil)
	candidates := []*column.Vector{found}
	if e.kept != nil {
		candidates = append(candidates, e.kept)
	}
	e.turn = 1 - e.turn
	all := e.builders[e.turn].Start(v.Type, 2*len(candidates))
	for i := range all.Len {
		if from := candidates[i/2]; v.Type.Kind.HasViews() {
			e.builders[e.turn].SetBytes(i, from.Bytes(i%2))
		} else {
			copy(all.Data[i*all.Width():][:all.Width()], from.Data[i%2*all.Width():])
		}
	}
	all = e.builders[e.turn].Finish()
	winners := gather.Take(&e.picked, all, e.find(all), nil)
	all.Len = 2
	copy(all.Data, winners.Data)
	e.kept = all
}

// find returns the rows of v's least and greatest values.
func (e *extremes) find(v *column.Vector) []uint32 {
	var least, greatest int
	switch v.Type.Kind {
	case column.Bool, column.Uint8:
		least, greatest = findOrdered(e, column.Values[uint8](v))
	case column.Uint16:
		least, greatest = findOrdered(e, column.Values[uint16](v))
	case column.Uint32:
		least, greatest = findOrdered(e, column.Values[uint32](v))
	case column.Uint64:
		least, greatest = findOrdered(e, column.Values[uint64](v))
	case column.Int8:
		least, greatest = findOrdered(e, column.Values[int8](v))
	case column.Int16:
		least, greatest = findOrdered(e, column.Values[int16](v))
	case column.Int32, column.Date:
		least, greatest = findOrdered(e, column.Values[int32](v))
	case column.Int64, column.Time, column.Timestamp, column.Duration:
		least, greatest = findOrdered(e, column.Values[int64](v))
	case column.Float32:
		least, greatest = findOrdered(e, column.Values[float32](v))
	case column.Float64:
		least, greatest = findOrdered(e, column.Values[float64](v))
	case column.Decimal:
		least, greatest = findBy(column.Values[column.Int128](v), column.Int128.Less)
	case column.UUID:
		least, greatest = findBy(column.Values[[16]byte](v), func(a, b [16]byte) bool { return bytes.Compare(a[:], b[:]) < 0 })
	default:
		least, greatest = findText(v)
	}
	return []uint32{uint32(least), uint32(greatest)}
}

type ordered interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func findOrdered[T ordered](e *extremes, values []T) (least, greatest int) {
	low, high := values[0], values[0]
	for i, value := range values {
		switch {
		case value >= low && value <= high:
		case value < low:
			least, low = i, value
		case value > high:
			greatest, high = i, value
		default:
			e.sawNaN = true
		}
	}
	return least, greatest
}

func findBy[T any](values []T, less func(a, b T) bool) (least, greatest int) {
	for i, value := range values {
		if less(value, values[least]) {
			least = i
		} else if less(values[greatest], value) {
			greatest = i
		}
	}
	return least, greatest
}

// findText settles most comparisons by the first eight bytes, as one number.
func findText(v *column.Vector) (least, greatest int) {
	views := v.Views()
	low, high := uint64(math.MaxUint64), uint64(0)
	for i := range views {
		view := &views[i]
		word := view.Head>>32 | view.Tail<<32
		if !view.IsInline() {
			word = column.As[uint64](view.Bytes(v.Buffers))[0]
		}
		if word = bits.ReverseBytes64(word); word > low && word < high {
			continue
		}
		if word < low || word == low && bytes.Compare(v.Bytes(i), v.Bytes(least)) < 0 {
			least, low = i, word
		}
		if word > high || word == high && bytes.Compare(v.Bytes(i), v.Bytes(greatest)) > 0 {
			greatest, high = i, word
		}
	}
	return least, greatest
}

// statistics leaves out the bounds of floats that include NaN, since readers disagree on where it sorts.
func (e *extremes) statistics(nulls int) meta.Statistics {
	s := meta.Statistics{NullCount: int64(nulls)}
	if e.kept == nil || e.sawNaN {
		return s
	}
	var bounds [2][]byte
	for i := range bounds {
		v := gather.Take(&e.picked, e.kept, []uint32{uint32(i)}, nil)
		if v.Type.Kind.HasViews() {
			bounds[i] = bytes.Clone(v.Bytes(0))
		} else {
			bounds[i] = appendPlain(nil, v)
		}
		if v.Type.Kind.IsFloat() && v.Float(0) == 0 { // the format asks for -0 below and +0 above
			bounds[i][len(bounds[i])-1] = byte(0x80 * (1 - i))
		}
		if len(bounds[i]) > maxStatistic {
			return s
		}
	}
	s.MinValue, s.MaxValue = bounds[0], bounds[1]
	return s
}
