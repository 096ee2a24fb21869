package key

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// Abbreviator makes abbreviated keys: a word for each value, far cheaper than its key. Values that tie have equal words, and
// of two whose words differ, that with the lesser word comes first. It serves one goroutine.
type Abbreviator struct {
	Order
	words []uint64
	flat  column.Builder

	dict    *column.Vector
	uses    int      // the rows that have had dict
	entries []uint64 // its words, once they are worth making
}

// FitsWord reports whether different values of a kind have different words. A null's is 0 or the greatest, which it may share.
func FitsWord(kind column.Kind) bool { return !kind.IsNested() && kind.Width() <= 8 }

// Words returns the word of each row, valid until the next call.
func (a *Abbreviator) Words(v *column.Vector) []uint64 {
	a.words = column.Resize(a.words, v.Len)
	if v.Dict == nil || !a.knowsEntries(v) {
		a.put(a.words, gather.Flatten(&a.flat, v))
	} else {
		words, entries := a.words, a.entries
		for i, code := range v.Codes() {
			words[i] = entries[code]
		}
	}
	null := uint64(math.MaxUint64)
	if a.NullsFirst {
		null = 0
	}
	for i := range v.Valid.Zeros(v.Len) {
		a.words[i] = null
	}
	return a.words
}

// knowsEntries abbreviates a dictionary once enough rows have used it.
func (a *Abbreviator) knowsEntries(v *column.Vector) bool {
	if v.Dict != a.dict {
		a.dict, a.uses, a.entries = v.Dict, 0, a.entries[:0]
	}
	if a.uses += v.Len; len(a.entries) == 0 && a.uses >= v.Dict.Len/8 {
		a.entries = column.Resize(a.entries, v.Dict.Len)
		a.put(a.entries, v.Dict)
	}
	return len(a.entries) > 0
}

const signBit = 1 << 63

// put sets the words of a flat vector's rows, as if none were null.
func (o Order) put(words []uint64, v *column.Vector) {
	var flip uint64
	if o.Descending {
		flip = math.MaxUint64
	}
	switch kind := v.Type.Kind; {
	case kind == column.Null || kind.IsNested() || o.AsCoordinates:
		for i := range words {
			words[i] = signBit
		}
	case kind == column.Text && o.AsDateTimes:
		for i := range words {
			m, _ := column.ParseDateTime(v.Bytes(i))
			words[i] = uint64(m.Seconds) ^ signBit ^ flip
		}
	case kind == column.Text && !o.ByBytes:
		for i, views := 0, v.Views(); i < len(views); i++ {
			if value, ok := nearest(views[i].Bytes(v.Buffers)); ok {
				words[i] = floatWord(value)>>1 ^ flip
			} else {
				words[i] = (textWord(&views[i], v.Buffers)>>1 | signBit) ^ flip
			}
		}
	case kind.HasViews():
		for i, views := 0, v.Views(); i < len(views); i++ {
			words[i] = textWord(&views[i], v.Buffers) ^ flip
		}
	case kind == column.Float64:
		putFloats(words, column.Values[float64](v), flip)
	case kind == column.Float32:
		putFloats(words, column.Values[float32](v), flip)
	case kind == column.Decimal:
		for i, x := range column.Values[column.Int128](v) {
			value, fits := x.Int64()
			if !fits {
				value = math.MaxInt64 ^ x.Hi>>63
			}
			words[i] = uint64(value) ^ signBit ^ flip
		}
	case kind == column.UUID:
		for i := range words {
			words[i] = binary.BigEndian.Uint64(v.Data[16*i:]) ^ flip
		}
	case kind == column.Bool:
		putIntegers(words, column.Values[uint8](v), signBit^flip)
	case kind == column.Uint64:
		putIntegers(words, column.Values[uint64](v), flip)
	case kind == column.Int32 || kind == column.Date:
		putIntegers(words, column.Values[int32](v), signBit^flip)
	case kind.Width() == 8:
		putIntegers(words, column.Values[int64](v), signBit^flip)
	default:
		for i := range words {
			words[i] = uint64(v.Int(i)) ^ signBit ^ flip
		}
	}
}

func putIntegers[T uint8 | int32 | int64 | uint64](words []uint64, values []T, flip uint64) {
	for i, value := range values[:len(words)] {
		words[i] = uint64(value) ^ flip
	}
}

func putFloats[T float32 | float64](words []uint64, values []T, flip uint64) {
	for i, value := range values[:len(words)] {
		words[i] = floatWord(float64(value)) ^ flip
	}
}

// floatWord orders as column.OrderedFloat does, with no branch on the sign.
func floatWord(value float64) uint64 {
	if math.IsNaN(value) {
		return math.MaxUint64 - 1
	}
	raw := int64(math.Float64bits(value))
	negative := raw >> 63
	return uint64((raw&math.MaxInt64^negative)-negative) ^ signBit
}

// textWord returns the first eight bytes of text, with zeros after its end.
func textWord(view *column.View, buffers [][]byte) uint64 {
	if view.IsInline() {
		return bits.ReverseBytes64(view.Head>>32 | view.Tail<<32)
	}
	return binary.BigEndian.Uint64(view.Bytes(buffers))
}

// nearest returns the float that is nearest to a cell which is ordered as a number. Correct rounding keeps the order.
func nearest(cell []byte) (float64, bool) {
	const exact = 1 << 53
	if digits, places, ok := column.PlainDecimal(cell); ok && -exact <= digits && digits <= exact {
		return float64(digits) / float64(column.PowersOfTen[places]), true
	}
	var n column.Number
	if !n.Scan(cell) {
		return column.NonFinite(cell)
	}
	value, _ := strconv.ParseFloat(string(cell), 64) // which gives an infinity beyond its range
	return value, true
}
