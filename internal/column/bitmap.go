package column

import (
	"iter"
	"math/bits"
)

// Bitmap holds one bit a row, least significant first. Bits past the last row mean nothing.
type Bitmap []uint64

// BitmapWords returns the length of a bitmap of n rows.
func BitmapWords(n int) int { return (n + 63) / 64 }

// Get reports whether bit i is set.
func (b Bitmap) Get(i int) bool { return b[uint(i)/64]>>(uint(i)%64)&1 != 0 }

// Set sets bit i.
func (b Bitmap) Set(i int) { b[uint(i)/64] |= 1 << (uint(i) % 64) }

// Clear clears bit i.
func (b Bitmap) Clear(i int) { b[uint(i)/64] &^= 1 << (uint(i) % 64) }

// Filled returns a bitmap of n set bits, in b's memory if that is large enough.
func (b Bitmap) Filled(n int) Bitmap {
	b = Resize(b, BitmapWords(n))
	for i := range b {
		b[i] = ^uint64(0)
	}
	return b
}

// Count returns how many of the first n bits are set.
func (b Bitmap) Count(n int) int {
	count := 0
	for _, word := range b[:n/64] {
		count += bits.OnesCount64(word)
	}
	if n%64 != 0 {
		count += bits.OnesCount64(b[n/64] << (64 - n%64))
	}
	return count
}

// Ones returns the positions of the set bits among the first n, in the memory of dst.
func (b Bitmap) Ones(dst []uint32, n int) []uint32 {
	dst = Resize(dst, n)
	count := 0
	for w, word := range b[:BitmapWords(n)] {
		if left := n - 64*w; left < 64 {
			word &= 1<<left - 1
		}
		for ; word != 0; word &= word - 1 {
			dst[count] = uint32(64*w + bits.TrailingZeros64(word))
			count++
		}
	}
	return dst[:count]
}

// Zeros yields the positions of the clear bits among the first n. A nil bitmap has none.
func (b Bitmap) Zeros(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for w, word := range b {
			for word = ^word; word != 0; word &= word - 1 {
				if i := w*64 + bits.TrailingZeros64(word); i >= n || !yield(i) {
					return
				}
			}
		}
	}
}

// Slice returns the bits from up to to, in b's memory if they start on a word.
func (b Bitmap) Slice(from, to int) Bitmap {
	words, shift := BitmapWords(to-from), from%64
	if b = b[from/64:]; shift == 0 {
		return b[:words]
	}
	part := make(Bitmap, words)
	for w := range part {
		if part[w] = b[w] >> shift; w+1 < len(b) {
			part[w] |= b[w+1] << (64 - shift)
		}
	}
	return part
}
