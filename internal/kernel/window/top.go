package window

import (
	"math"
	"slices"

	"github.com/tenon/tenon/internal/memory"
)

// Leaders keeps the N least abbreviated keys of each of many partitions. A row whose word is beyond the last of them has a
// rank above N. It serves one goroutine.
type Leaders struct {
	N int
	// Distinct counts equal words once, as a dense rank does.
	Distinct bool
	// FirstWins says that a row loses to an earlier one with the same word, unless that is a null's.
	FirstWins bool

	// scores has each partition's words, inverted so that 0 stands for none, and with the last first.
	scores []uint64
}

// Grow makes room for so many partitions.
func (l *Leaders) Grow(pool *memory.Pool, partitions int) error {
	return memory.Extend(pool, &l.scores, partitions*l.N)
}

// Release frees the words.
func (l *Leaders) Release(pool *memory.Pool) {
	memory.Free(pool, l.scores)
	l.scores = nil
}

// Cutoff returns the greatest word that a row of a partition may have.
func (l *Leaders) Cutoff(partition uint32) uint64 { return ^l.scores[int(partition)*l.N] }

// Add takes in rows, given their partitions and words. It returns those that may be among the first, in the memory of rows.
func (l *Leaders) Add(rows, partitions []uint32, words []uint64) []uint32 {
	rows = slices.Grow(rows[:0], len(words))[:len(words)]
	scores, size, n := l.scores, l.N, 0
	for i, partition := range partitions[:len(words)] { // with no branch to mispredict, so that cache misses overlap
		if rows[n] = uint32(i); ^words[i] >= scores[int(partition)*size] {
			n++
		}
	}
	rows = slices.DeleteFunc(rows[:n], func(row uint32) bool { return !l.offer(partitions[row], ^words[row]) })
	return slices.DeleteFunc(rows, func(row uint32) bool { return words[row] > l.Cutoff(partitions[row]) })
}

// offer reports whether a row with a score may be among the first.
func (l *Leaders) offer(partition uint32, score uint64) bool {
	scores := l.scores[int(partition)*l.N:][:l.N]
	if score <= scores[0] {
		return score == scores[0] && (!l.FirstWins || score == 0 || score == math.MaxUint64)
	}
	if at, found := slices.BinarySearch(scores, score); !found || !l.Distinct {
		copy(scores, scores[1:at])
		scores[at-1] = score
	}
	return true
}

// Merge takes in the words of other, whose partitions have the given numbers here.
func (l *Leaders) Merge(other *Leaders, partitions []uint32) {
	for i, partition := range partitions {
		for _, score := range other.scores[i*l.N:][:l.N] {
			l.offer(partition, score)
		}
	}
}
