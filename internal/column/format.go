package column

import (
	"encoding/hex"
	"math"
	"strconv"
	"unicode/utf8"
)

// AppendText appends the text of row i of a vector. A null has none, and that of a nested value is JSON.
// The text of a flat value parses back to that value.
func AppendText(dst []byte, v *Vector, i int) []byte {
	if v.IsNull(i) {
		return dst
	}
	v, i = v.Entry(i)
	switch v.Type.Kind {
	case Text, String, Binary:
		return append(dst, v.Bytes(i)...)
	case Bool:
		return strconv.AppendBool(dst, v.Data[i] != 0)
	case Uint64:
		return strconv.AppendUint(dst, uint64(v.Int(i)), 10)
	case Float32, Float64:
		return AppendFloat(dst, v.Float(i), 8*v.Width())
	case Decimal:
		return Values[Int128](v)[i].AppendDecimal(dst, int(v.Type.Scale))
	case Date, Timestamp:
		return DateTimeAt(v, i).AppendText(dst)
	case Time:
		return DateTimeAt(v, i).AppendClock(dst)
	case Duration:
		return IntervalAt(v, i).AppendText(dst)
	case List, Struct, Map:
		return AppendJSON(dst, v, i)
	case UUID:
		id := v.Data[16*i:]
		for _, part := range [...][]byte{id[:4], id[4:6], id[6:8], id[8:10]} {
			dst = append(hex.AppendEncode(dst, part), '-')
		}
		return hex.AppendEncode(dst, id[10:16])
	default:
		return strconv.AppendInt(dst, v.Int(i), 10)
	}
}

// AppendPrintable is AppendText, but that it spells a byte which is no part of UTF-8 as \xff.
func AppendPrintable(dst []byte, v *Vector, i int) []byte {
	start := len(dst)
	if dst = AppendText(dst, v, i); utf8.Valid(dst[start:]) {
		return dst
	}
	quoted := strconv.Quote(string(dst[start:]))
	return append(dst[:start], quoted[1:len(quoted)-1]...)
}

// AppendFloat appends the shortest printing. A whole number keeps ".0", so that it reads back as a float.
func AppendFloat(dst []byte, value float64, size int) []byte {
	switch magnitude := math.Abs(value); {
	case math.IsInf(value, 1):
		return append(dst, "inf"...)
	case math.IsInf(value, -1):
		return append(dst, "-inf"...)
	case magnitude >= 1e16 || magnitude < 1e-6 && magnitude != 0:
		return strconv.AppendFloat(dst, value, 'e', -1, size)
	}
	dst = strconv.AppendFloat(dst, value, 'f', -1, size)
	if value == math.Trunc(value) {
		dst = append(dst, ".0"...)
	}
	return dst
}

// Format returns the text of every row of src, as a flat vector of type t.
func (b *Builder) Format(src *Vector, t Type) *Vector {
	b.Start(t, src.Len)
	for i := range src.Len {
		b.SetAppended(i, AppendText(b.text, src, i))
	}
	if src.Valid != nil {
		copy(b.Validity(), src.Valid)
	}
	return b.Finish()
}
