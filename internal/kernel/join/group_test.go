package join

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/memory"
)

func TestGroupsAreInRowOrderOnAnyNumberOfThreads(t *testing.T) {
	t.Parallel()
	const rows = 9*insertRows + 77
	for distinct, threads := range map[int]int{1: 4, 100: 2, 5000: 1, rows / 3: 3, rows: 64} {
		pool := memory.NewPool(memory.NewBudget(64 << 20))
		t.Cleanup(pool.Close)
		random, views, want := rand.New(rand.NewPCG(1, 2)), make([]column.View, rows), map[column.View][]uint32{}
		for row := range views {
			views[row] = column.ViewOf(binary.BigEndian.AppendUint32(nil, uint32(random.IntN(distinct))), 0, 0)
			want[views[row]] = append(want[views[row]], uint32(row))
		}
		var later memory.Copies
		keys := NewKeyStore(pool)
		for run := range slices.Chunk(views, 1000) {
			if err := keys.Append(run, &later); err != nil {
				t.Fatal(err)
			}
		}
		later.Make()
		x, err := NewIndex(t.Context(), keys, hash.New(), false, threads)
		if err != nil {
			t.Fatal(err)
		}
		for leader, view := range views {
			group := x.Group(uint32(leader))
			if len(group) > 0 && !slices.Equal(group, want[view]) || x.repeated.Get(leader) != (len(group) > 1) {
				t.Fatalf("%d keys: row %d leads %d rows, of %d", distinct, leader, len(group), len(want[view]))
			} else if len(group) > 0 {
				delete(want, view)
			}
		}
		if len(want) > 0 {
			t.Errorf("%d keys: %d have no group", distinct, len(want))
		}
	}
}
