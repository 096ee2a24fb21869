package column

import (
	"encoding/binary"
	"math/bits"
)

// Most numbers in files are short and plainly spelt. This file reads those a word at a time.

const everyByte = 0x0101010101010101

// LeadingDigits returns how many of word's first bytes are digits.
func LeadingDigits(word uint64) int {
	word ^= '0' * everyByte
	return bits.TrailingZeros64((word+(0x80-10)*everyByte|word)&(0x80*everyByte)) >> 3
}

// DigitsValue returns the number that word's first n bytes spell, which must be digits.
func DigitsValue(word uint64, n int) uint64 {
	// Each step adds up neighbours: digits into pairs, pairs into fours, fours into eight.
	word = word << (uint(8-n) * 8) & (0x0f * everyByte)
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}

// firstWord returns the first eight bytes of an inline view.
func (v View) firstWord() uint64 { return v.Head>>32 | v.Tail<<32 }

// shortNumber reads a cell such as 7, -12 or 0.50: up to 15 digits, which a float64 keeps, with some on both sides of any point.
// It declines padding, a plus sign, an exponent and a negative zero. The value is digits over ten to the power of places,
// and whole counts the digits before the point, less a lone zero.
func shortNumber(view *View, buffers [][]byte) (digits int64, whole, places int, ok bool) {
	const mostBytes, mostDigits = 16, 15
	n, low, high := view.Len(), view.firstWord(), view.Tail>>32
	if n > mostBytes {
		return 0, 0, 0, false
	} else if n > MaxInline {
		text := view.Bytes(buffers)
		low, high = binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[n-8:])>>(uint(mostBytes-n)*8)
	}
	negative := byte(low) == '-'
	if negative {
		n, low, high = n-1, low>>8|high<<56, high>>8
	}
	if whole = leadingDigitsOfTwo(low, high); whole < n {
		places = n - whole - 1
		var point byte
		if at := uint(whole%8) * 8; whole < 8 {
			point, low, high = byte(low>>at), withoutByte(low, high, at), high>>8
		} else {
			point, high = byte(high>>at), withoutByte(high, 0, at)
		}
		if n--; point != '.' || places == 0 || leadingDigitsOfTwo(low, high) != n {
			return 0, 0, 0, false
		}
	}
	if digits = int64(DigitsValue(low, min(n, 8))); n > 8 {
		digits = digits*int64(PowersOfTen[n-8]) + int64(DigitsValue(high, n-8))
	}
	if ok = whole > 0 && n <= mostDigits; byte(low) == '0' {
		ok, whole = ok && whole == 1 && (digits != 0 || !negative), 0
	}
	if negative {
		digits = -digits
	}
	return digits, whole, places, ok
}

func leadingDigitsOfTwo(low, high uint64) int {
	n := LeadingDigits(low)
	if n == 8 {
		n += LeadingDigits(high)
	}
	return n
}

// withoutByte closes up word over the byte at a bit, and fills its end from the next word.
func withoutByte(word, next uint64, bit uint) uint64 {
	before := uint64(1)<<bit - 1
	return word&before | (word>>8|next<<56)&^before
}

// observeShort adds the rows from i on for as long as they are null or short numbers, and returns the next row.
func (p *Profile) observeShort(v *Vector, i int) int {
	for views := v.Views(); i < len(views); i++ {
		if v.IsNull(i) {
			continue
		}
		if isCounting(views[i]) && p.has(isInteger) {
			p.wholeDigits = max(p.wholeDigits, views[i].Len())
			continue
		}
		_, whole, places, ok := shortNumber(&views[i], v.Buffers)
		if !ok {
			break
		}
		t := isInteger
		if places > 0 {
			t = isFraction
		}
		if p.wholeDigits, p.places = max(p.wholeDigits, whole), max(p.places, places); !p.has(t) {
			p.record(t, v.Bytes(i))
		}
	}
	return i
}

// castShort converts text's rows from i on for as long as they are short numbers that dst, of Int64 or Float64, holds.
// It returns the next row.
func castShort(dst, text *Vector, i int) int {
	ints, floats, isFloat := Values[int64](dst), Values[float64](dst), dst.Type.Kind == Float64
	for views := text.Views(); i < len(views) && !text.IsNull(i); i++ {
		if view := views[i]; !isFloat && isCounting(view) {
			ints[i] = int64(DigitsValue(view.firstWord(), view.Len()))
			continue
		}
		digits, _, places, ok := shortNumber(&views[i], text.Buffers)
		switch {
		case ok && isFloat: // both operands are exact, so their quotient is rounded correctly
			floats[i] = float64(digits) / float64(int64(PowersOfTen[places]))
		case ok && places == 0:
			ints[i] = digits
		default:
			return i
		}
	}
	return i
}
