package cli

import (
	"math"
	"testing"
)

func TestHeapLimitLeavesRoomToWork(t *testing.T) {
	const mb = 1 << 20
	for _, c := range []struct{ live, spare, garbage int64 }{
		{100 * mb, 500 * mb, 400 * mb},
		{300 * mb, 0, 100 * mb},
		{mb, 0, leastGarbage},
		{mb, math.MaxInt64, 1<<50 - mb},
	} {
		if garbage := heapLimit(c.live, 5*mb, c.spare) - 5*mb - c.live; garbage != c.garbage {
			t.Errorf("with %d live and %d spare, garbage may take %d; want %d", c.live, c.spare, garbage, c.garbage)
		}
	}
	if live, overhead := measureHeap(); live < 0 || overhead <= 0 {
		t.Errorf("measured %d live and %d besides", live, overhead)
	}
}
