package bloom

import (
	"math/bits"
	"math/rand/v2"

	"github.com/tenon/tenon/internal/memory"
)

// set holds 64-bit words. It is an exact bitmap if their range is small. Otherwise it is a blocked Bloom filter whose block is one
// word, so that a search is one load: with 16 bits a key and four of them set, about one search in 200 is wrong.
// Once filled, it is safe for concurrent use.
type set struct {
	blocks []uint64
	// A bitmap has a bit for each word from least to least+span, and then a clear one for all others.
	least, span uint64
	multiplier  uint64 // of a Bloom filter; 0 for a bitmap
}

// cachedBlocks is the size that costs no more to search than a smaller one.
const cachedBlocks = 4 << 10

// newSet returns an empty set for n words, none of them more than span above least.
func newSet(pool *memory.Pool, n int, least, span uint64) (s set, err error) {
	blocks := max(n/4, min(n, cachedBlocks), 1)
	if s.least, s.span = least, span; span/64 < uint64(max(2*blocks, 8*cachedBlocks)) {
		blocks = int(span+1)/64 + 1
	} else {
		s.multiplier = rand.Uint64() | 1
	}
	s.blocks, err = memory.Zeros[uint64](pool, blocks)
	return s, err
}

func (s *set) release(pool *memory.Pool) { memory.Free(pool, s.blocks) }

// place returns a word's block in a Bloom filter, and its bits there.
func place(word, multiplier uint64, blocks int) (block, mask uint64) {
	hi, lo := bits.Mul64(word, multiplier)
	h := (hi ^ lo) * 0x9e3779b97f4a7c15
	return h >> 32 * uint64(blocks) >> 32, 1<<(h>>8&63) | 1<<(h>>14&63) | 1<<(h>>20&63) | 1<<(h>>26&63)
}

func (s *set) add(word uint64) {
	block, mask := (word-s.least)/64, uint64(1)<<((word-s.least)%64)
	if s.multiplier != 0 {
		block, mask = place(word, s.multiplier, len(s.blocks))
	}
	s.blocks[block] |= mask
}

// keep leaves those of rows whose words may be in the set. It has no branch to mispredict, so that cache misses overlap.
func keep[T int32 | int64 | uint64](s *set, rows []uint32, words []T) []uint32 {
	blocks, n := s.blocks, 0
	if s.multiplier == 0 {
		least, beyond := s.least, s.span+1
		for _, row := range rows {
			bit := uint64(words[row]) - least
			_, outside := bits.Sub64(beyond, bit, 0)
			bit ^= (bit ^ beyond) & -outside
			rows[n] = row
			n += int(blocks[bit/64] >> (bit % 64) & 1)
		}
		return rows[:n]
	}
	for _, row := range rows {
		block, mask := place(uint64(words[row]), s.multiplier, len(blocks))
		if rows[n] = row; blocks[block]&mask == mask {
			n++
		}
	}
	return rows[:n]
}
