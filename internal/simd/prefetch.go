package simd

import (
	"iter"

	"github.com/tenon/tenon/internal/column"
)

// CacheLine is how many bytes the processor loads at once.
const CacheLine = 64

// CachedBytes is the size up to which a table is taken to stay in cache, where prefetching only costs.
const CachedBytes = 1 << 20

// Prefetch asks the processor to load the memory at each address, so that the cache misses overlap.
// Any number is a safe address.
func Prefetch(addresses []uintptr) { prefetchAt(addresses, 0) }

func prefetchAt(addresses []uintptr, offset uintptr) {
	if useAVX2 && len(addresses) > 0 {
		prefetch(&addresses[0], len(addresses), offset)
	}
}

// Lookahead prefetches for a loop a few rows before it needs them, since a processor drops most of a whole batch's prefetches.
// Its zero value prefetches nothing.
type Lookahead struct {
	Addresses []uintptr // by row
	Last      uintptr   // the offset of an entry's last byte, if that may be in another cache line
}

// Aim sets the addresses to those of some entries of a table, or to none if the table is in cache.
func Aim[T any](l *Lookahead, table []T, entries []uint32) *Lookahead {
	first, size := Address(firstOf(table)), sizeOf[T]()
	if l.Addresses, l.Last = l.Addresses[:0], 0; uintptr(len(table))*size <= CachedBytes {
		return l
	}
	if CacheLine%size != 0 {
		l.Last = size - 1
	}
	addresses := column.Resize(l.Addresses, len(entries))
	for i, entry := range entries {
		addresses[i] = first + uintptr(entry)*size
	}
	l.Addresses = addresses
	return l
}

// Rows yields the rows from 0 up to n, a few at a time if there are addresses.
func (l *Lookahead) Rows(n int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		step, asked := n, 0
		if len(l.Addresses) > 0 {
			step = 32
		}
		for from := 0; from < n; from += step {
			next := min(from+2*step, len(l.Addresses))
			if prefetchAt(l.Addresses[asked:next], 0); l.Last != 0 {
				prefetchAt(l.Addresses[asked:next], l.Last)
			}
			if asked = next; !yield(from, min(from+step, n)) {
				return
			}
		}
	}
}
