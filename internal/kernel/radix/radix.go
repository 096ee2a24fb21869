// Package radix sorts by keys of any length, a 64-bit word at a time.
package radix

import (
	"context"
	"math/bits"
)

// Entry is a word of a key, and a reference to what has the key.
type Entry struct{ Word, Ref uint64 }

// Deepen sets the words of entries, which tie so far, to those at the given depth of their keys.
// It reports false if the keys have ended.
type Deepen func(entries []Entry, depth int) bool

// Sort sorts entries, whose words are at depth 0. It is stable. spare is scratch memory, at least as long.
// The words are left at whatever depth they reached.
func Sort(entries, spare []Entry, deepen Deepen) {
	SortWithin(context.Background(), entries, spare, deepen)
}

// SortWithin is Sort for entries that may be very many. Once ctx has ended, it leaves them in any order.
func SortWithin(ctx context.Context, entries, spare []Entry, deepen Deepen) {
	(&sorter{ctx, spare, deepen}).sort(entries, 0)
}

type sorter struct {
	ctx    context.Context
	spare  []Entry
	deepen Deepen
}

const (
	// fewEntries are sorted faster by insertion.
	fewEntries = 24
	// manyEntries take so long that a look at the context costs nothing beside them.
	manyEntries = 512
	// maxDigitBits keeps the places being written to within the cache.
	maxDigitBits = 11
)

func (s *sorter) sort(entries []Entry, depth int) {
	for len(entries) > 1 && (len(entries) < manyEntries || s.ctx.Err() == nil) {
		var differing uint64
		for _, e := range entries {
			differing |= e.Word ^ entries[0].Word
		}
		switch {
		case differing == 0:
			if depth++; !s.deepen(entries, depth) {
				return
			}
		case len(entries) <= fewEntries:
			insert(entries)
			s.breakTies(entries, depth)
			return
		default:
			s.distribute(entries, depth, bits.Len64(differing))
			return
		}
	}
}

func insert(entries []Entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].Word > e.Word; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}

func (s *sorter) breakTies(entries []Entry, depth int) {
	for start, end := 0, 1; start < len(entries); start, end = end, end+1 {
		for end < len(entries) && entries[end].Word == entries[start].Word {
			end++
		}
		if end-start > 1 {
			s.sort(entries[start:end], depth)
		}
	}
}

// distribute sorts by the highest of the low bits in which words differ, and then each bucket by the rest.
func (s *sorter) distribute(entries []Entry, depth, low int) {
	width := min(low, bits.Len(uint(len(entries))), maxDigitBits)
	shift, mask := uint(low-width)&63, uint64(1)<<width-1
	var few [256]uint32
	ends := few[:min(mask+1, uint64(len(few)))]
	if mask >= uint64(len(few)) {
		ends = make([]uint32, 1<<maxDigitBits)[:mask+1]
	}
	for _, e := range entries {
		ends[e.Word>>shift&mask]++
	}
	var total uint32
	for i, count := range ends {
		ends[i], total = total, total+count
	}
	spare := s.spare[:len(entries)]
	for _, e := range entries {
		end := &ends[e.Word>>shift&mask]
		spare[*end] = e
		*end++
	}
	copy(entries, spare)
	var start uint32
	for _, end := range ends {
		if end-start > 1 {
			s.sort(entries[start:end], depth)
		}
		start = end
	}
}
