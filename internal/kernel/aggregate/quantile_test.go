package aggregate

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestSelectNthAgreesWithASort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SampledFrom([]*rapid.Generator[uint64]{rapid.Uint64(), rapid.Uint64Range(0, 2), rapid.Uint64Min(math.MaxUint64 - 1)}).Draw(t, "values")
		n := rapid.IntRange(1, 300).Draw(t, "n")
		words, position := rapid.SliceOfN(values, n, n).Draw(t, "words"), rapid.IntRange(0, n-1).Draw(t, "position")
		sorted := slices.Sorted(slices.Values(words))
		got := selectNth(words, position)
		if got != sorted[position] || !slices.Equal(slices.Sorted(slices.Values(words[position+1:])), sorted[position+1:]) {
			t.Fatalf("got %d and left %v, of %v", got, words, sorted)
		}
	})
}
