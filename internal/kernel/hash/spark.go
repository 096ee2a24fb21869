package hash

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
)

// SparkSeed is the seed of Spark's hash function, buckets and shuffles.
const SparkSeed = 42

// Spark sets each of hashes to Spark's hash of a row. That is not the usual Murmur3, in that each byte after the last whole
// word gets a round of its own. A type that Spark lacks is hashed as the one that Spark reads it as.
func Spark(hashes []int32, columns []*column.Vector, seed int32) {
	for i := range hashes {
		h := murmur(seed)
		for _, v := range columns {
			h = h.value(v, i)
		}
		hashes[i] = int32(h)
	}
}

// Part returns which of n parts Spark puts a hash in.
func Part(hash int32, n int) int { return (int(hash)%n + n) % n }

type murmur uint32

func (h murmur) round(word uint32) murmur {
	word = bits.RotateLeft32(word*0xcc9e2d51, 15) * 0x1b873593
	return murmur(bits.RotateLeft32(uint32(h)^word, 13)*5 + 0xe6546b64)
}

func (h murmur) finish(size int) murmur {
	h ^= murmur(size)
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return h ^ h>>16
}

func (h murmur) int(value uint32) murmur { return h.round(value).finish(4) }

func (h murmur) long(value int64) murmur {
	return h.round(uint32(value)).round(uint32(value >> 32)).finish(8)
}

func (h murmur) bytes(text []byte) murmur {
	size := len(text)
	for ; len(text) >= 4; text = text[4:] {
		h = h.round(binary.LittleEndian.Uint32(text))
	}
	for _, c := range text {
		h = h.round(uint32(int8(c)))
	}
	return h.finish(size)
}

// wideDecimal hashes the shortest big-endian two's complement.
func (h murmur) wideDecimal(x column.Int128) murmur {
	digits := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(make([]byte, 0, 16), uint64(x.Hi)), x.Lo)
	for len(digits) > 1 && int8(digits[0]) == int8(digits[1])>>7 {
		digits = digits[1:]
	}
	return h.bytes(digits)
}

func (h murmur) value(v *column.Vector, i int) murmur {
	if v.IsNull(i) {
		return h
	}
	v, i = v.Entry(i)
	switch kind := v.Type.Kind; {
	case kind == column.Struct:
		for _, member := range v.Children {
			h = h.value(member, i)
		}
		return h
	case kind.IsNested():
		for from, to := v.Elements(i); from < to; from++ {
			h = h.value(v.Children[0], from)
		}
		return h
	case kind.HasViews():
		return h.bytes(v.Bytes(i))
	case kind == column.UUID:
		return h.bytes(column.AppendText(nil, v, i))
	case kind.IsFloat():
		return h.float(v.Float(i), kind.Width())
	case kind == column.Decimal && v.Type.Precision <= 18:
		return h.long(int64(column.Values[column.Int128](v)[i].Lo))
	case kind == column.Decimal:
		return h.wideDecimal(column.Values[column.Int128](v)[i])
	case kind == column.Uint64:
		return h.wideDecimal(column.Int128{Lo: uint64(v.Int(i))})
	case kind == column.Bool:
		return h.int(uint32(v.Data[i]))
	case kind == column.Time:
		return h.long(v.Int(i) * (1e9 / v.Type.Unit.PerSecond()))
	case kind == column.Timestamp || kind == column.Duration:
		m := column.DateTimeAt(v, i)
		return h.long(m.Seconds*1e6 + int64(m.Nanos/1e3))
	case kind == column.Int64 || kind == column.Uint32:
		return h.long(v.Int(i))
	}
	return h.int(uint32(v.Int(i)))
}

func (h murmur) float(value float64, size int) murmur {
	const nan32, nan64 = 0x7fc00000, 0x7ff8000000000000
	if value == 0 {
		value = 0 // and not -0
	}
	switch {
	case size == 4 && math.IsNaN(value):
		return h.int(nan32)
	case size == 4:
		return h.int(math.Float32bits(float32(value)))
	case math.IsNaN(value):
		return h.long(nan64)
	}
	return h.long(int64(math.Float64bits(value)))
}
