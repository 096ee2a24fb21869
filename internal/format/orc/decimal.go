package orc

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
)

// A decimal is stored as its digits, in a zigzag varint of any length, and a scale of its own.

const maxDecimalBytes = 19

func bigPowerOfTen(exponent int64) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(exponent), nil)
}

func appendDecimal(dst []byte, value column.Int128) []byte {
	sign := uint64(value.Hi >> 63)
	low, high := value.Lo<<1^sign, (uint64(value.Hi)<<1|value.Lo>>63)^sign
	for ; high != 0; low, high = low>>7|high<<57, high>>7 {
		dst = append(dst, byte(low)|0x80)
	}
	return binary.AppendUvarint(dst, low)
}

// parseDecimal returns the digits at the start of data and their size, which is 0 if they are cut off or too many.
func parseDecimal(data []byte) (column.Int128, int) {
	var low, high uint64
	for i, b := range data[:min(len(data), maxDecimalBytes)] {
		part, shift := uint64(b&0x7f), uint(7*i)
		if shift < 64 {
			low, high = low|part<<shift, part>>(64-shift)
		} else {
			high |= part << (shift - 64)
		}
		if b < 0x80 && (i < maxDecimalBytes-1 || b < 4) {
			sign := -(low & 1)
			return column.Int128{Lo: (low>>1 | high<<63) ^ sign, Hi: int64(high>>1 ^ sign)}, i + 1
		}
	}
	return column.Int128{}, 0
}

func (c *cursor) decodeDecimals(v *column.Vector, scales []int64) error {
	data, err := c.plain.peek(len(scales) * maxDecimalBytes)
	if err != nil {
		return err
	}
	high, wanted := format.DecimalLimits[c.Type.Precision], int64(c.Type.Scale)
	low, isUint64 := high.Negated(), c.Type.Kind == column.Uint64
	if isUint64 {
		low, high = column.Int128Of(-1), column.Int128{Hi: 1}
	}
	decimals, integers := column.As[column.Int128](v.Data), column.As[uint64](v.Data)
	for i, scale := range scales {
		value, size := parseDecimal(data)
		if size == 0 {
			return errShortStream
		}
		data, c.plain.at = data[size:], c.plain.at+size
		exact := true
		if scale != wanted {
			value, exact = rescale(value, wanted-scale)
		}
		switch {
		case !exact || !low.Less(value) || !value.Less(high):
			return unsupported(fmt.Sprintf("a value has more digits than its type, %s, allows", c.Type))
		case isUint64:
			integers[i] = value.Lo
		default:
			decimals[i] = value
		}
	}
	return nil
}

// rescale multiplies by ten to the power of places, and reports whether the result is whole and fits.
func rescale(value column.Int128, places int64) (column.Int128, bool) {
	if small, ok := value.Int64(); ok && places > 0 && places <= 18 {
		high, low := bits.Mul64(uint64(max(small, -small)), format.DecimalLimits[places].Lo)
		if value = (column.Int128{Lo: low, Hi: int64(high)}); small < 0 {
			value = value.Negated()
		}
		return value, true
	}
	if places < -column.MaxPrecision || places > column.MaxPrecision {
		return value, value == column.Int128{}
	}
	result, rest := value.Big(), new(big.Int)
	if places > 0 {
		result.Mul(result, bigPowerOfTen(places))
	} else {
		result.QuoRem(result, bigPowerOfTen(-places), rest)
	}
	return column.Int128OfBig(result), rest.Sign() == 0 && result.BitLen() < 128
}

// findScales gives decimals that declare no precision the largest scale among their values. It passes over damage,
// which is reported if the column is read.
func findScales(chunks *chunkReader, decimals []*node) {
	var scales intReader
	defer scales.close()
	for i := 0; i < len(chunks.stripes) && len(decimals) > 0; i++ {
		s := stripe{stripeInfo: chunks.stripes[i]}
		if s.load(chunks) != nil {
			return
		}
		for _, n := range decimals {
			stored := &s.columns[n.id]
			for scales.open(chunks, stored.streams[secondaryStream], stored.encoding, true); ; {
				if _, err := scales.refill(nil); err != nil {
					break
				}
				for _, scale := range scales.left {
					n.Type.Scale = uint8(min(max(int64(n.Type.Scale), scale), int64(n.Type.Precision)))
				}
			}
		}
	}
}
