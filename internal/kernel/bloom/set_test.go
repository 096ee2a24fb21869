package bloom

import (
	"math"
	"testing"

	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
)

func TestASetHasItsWordsAndFewOthers(t *testing.T) {
	const n = 50_000
	pool := memory.NewPool(memory.NewBudget(64 << 20))
	defer pool.Close()
	for name, c := range map[string]struct {
		first, step int64
		mostWrong   int
	}{
		"close": {-n, 2, 0}, "at the top": {math.MaxInt64 - 2*n, 2, 0}, "at the bottom": {math.MinInt64 + 1, 2, 0},
		"far apart": {7, 1000, n / 50}, "in their high bits": {math.MinInt64, 1 << 48, n / 50},
	} {
		s, err := newSet(pool, n, uint64(c.first), uint64(c.step)*(n-1))
		if err != nil {
			t.Fatal(err)
		}
		held, others := make([]int64, n), make([]int64, n+1)
		for i := range held {
			held[i] = c.first + int64(i)*c.step
			others[i] = held[i] + c.step/2
			s.add(uint64(held[i]))
		}
		others[n] = c.first - 1
		if found, wrong := len(keep(&s, gather.Range(nil, 0, n), held)), len(keep(&s, gather.Range(nil, 0, n+1), others)); found != n || wrong > c.mostWrong {
			t.Errorf("%s: found %d of its %d words, and %d others", name, found, n, wrong)
		}
		s.release(pool)
	}
}
