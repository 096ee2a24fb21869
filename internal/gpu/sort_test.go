//go:build cuda

package gpu

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/kernel/radix"
)

// wordKeys is keys of equally many words.
type wordKeys [][]uint64

// randomKeys has random bits where masks have theirs. Narrow masks make ties, to be broken later or never.
func randomKeys(n int, masks ...uint64) (keys wordKeys) {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	for range n {
		key := make([]uint64, len(masks))
		for i, mask := range masks {
			key[i] = random.Uint64() | ^mask
		}
		keys = append(keys, key)
	}
	return keys
}

func (k wordKeys) deepen(entries []radix.Entry, depth int) bool {
	for i := 0; i < len(entries) && depth < len(k[0]); i++ {
		entries[i].Word = k[entries[i].Ref][depth]
	}
	return depth < len(k[0])
}

func (k wordKeys) start(entries []radix.Entry) []radix.Entry {
	entries = entries[:0]
	for i, key := range k {
		entries = append(entries, radix.Entry{Word: key[0], Ref: uint64(i)})
	}
	return entries
}

func (k wordKeys) mustSortAlike(t *testing.T, device *cuda.Device, least int) {
	t.Helper()
	got, want, spare := k.start(nil), k.start(nil), make([]radix.Entry, len(k))
	radix.Sort(want, spare, k.deepen)
	must(t, Sort(t.Context(), device, least, got, spare, k.deepen))
	if !slices.EqualFunc(got, want, func(a, b radix.Entry) bool { return a.Ref == b.Ref }) {
		t.Fatalf("the order of %d keys like %x differs", len(k), k[0])
	}
}

func TestSortGivesItsTwinsOrder(t *testing.T) {
	const all = ^uint64(0)
	device := deviceFor(t, 0)
	for _, n := range edgeSizes {
		for _, masks := range [][]uint64{{all}, {0}, {1 << 63}, {0x0180_0000_1001}, {0, 0, 3, 0, 1 << 40, 0xf0, all}, {0x3ff, 3}} {
			randomKeys(n, masks...).mustSortAlike(t, device, 2)
			randomKeys(n, masks...).mustSortAlike(t, device, n/2)
		}
	}
	mustHaveRun(t, device, "sort_count", "sort_scatter")
	randomKeys(10*sortTile+1, 0xfff, 0xf).mustSortAlike(t, device, 2)
	mustHaveRun(t, device, "scan_spread")
}

func TestSortLeavesFewEntriesToTheCPU(t *testing.T) {
	device := deviceFor(t, 0)
	if randomKeys(99, 0xff, 0xff).mustSortAlike(t, device, 100); len(device.Launches()) > 0 {
		t.Error(device.Launches())
	}
}

func TestSortFallsBackAtAnyDepth(t *testing.T) {
	keys := randomKeys(1000, 3, 0xff)
	device := deviceFor(t, 20_000)
	keys.mustSortAlike(t, device, 2)

	// Another user fills the card once the first words have been sorted.
	later, got, want := deviceFor(t, 100_000), keys.start(nil), keys.start(nil)
	var other cuda.Kept
	defer other.Release()
	must(t, Sort(t.Context(), later, 2, got, make([]radix.Entry, len(got)), func(tied []radix.Entry, depth int) bool {
		if later.Used() == 0 {
			must(t, later.Do(func(q *cuda.Queue) error { q.Keep(&other, cuda.Make[byte](q, 80_000)); return nil }))
		}
		return keys.deepen(tied, depth)
	}))
	radix.Sort(want, make([]radix.Entry, len(want)), keys.deepen)
	if !slices.Equal(got, want) || len(device.Notes()) != 1 || len(later.Notes()) != 1 {
		t.Errorf("the same order: %t; notes: %q and %q", slices.Equal(got, want), device.Notes(), later.Notes())
	}
	mustHaveRun(t, later, "sort_scatter")
}

func TestSortCanBeCancelled(t *testing.T) {
	keys := randomKeys(100, 0xffff)
	mustStopBefore(t, "sort_count", func(ctx context.Context, device *cuda.Device) error {
		return Sort(ctx, device, 2, keys.start(nil), make([]radix.Entry, len(keys)), keys.deepen)
	})
}

func BenchmarkSort(b *testing.B) {
	benchmarkTwins(b, 1<<20, func(n int, device *cuda.Device) (cpu, gpu func() error) {
		keys, entries, spare := randomKeys(n, ^uint64(0)), make([]radix.Entry, n), make([]radix.Entry, n)
		return func() error { radix.Sort(keys.start(entries), spare, keys.deepen); return nil },
			func() error { return Sort(b.Context(), device, 1024, keys.start(entries), spare, keys.deepen) }
	})
}
