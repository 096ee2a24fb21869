//go:build cuda

package gpu

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/kernel/join"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/memory"
)

// mixedKeys has keys of every length around a view's and a word's, of which the first is empty.
func mixedKeys(rows, distinct int) *column.Vector {
	var b column.Builder
	b.Start(column.Of(column.Binary), rows)
	for i := range rows {
		if k := rand.IntN(distinct); k > 0 {
			b.SetBytes(i, []byte(strings.Repeat("\x00", k%23)+fmt.Sprint(k)))
		} else {
			b.SetBytes(i, nil)
		}
	}
	return b.Finish()
}

func TestTheJoinTableMakesItsTwinsPairs(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ held, probes, distinct int }{{0, 5, 3}, {1, 1, 1}, {33, 257, 20}, {70_000, 5000, 40_000}, {3000, 40, 3}, {200, 3000, 1 << 40}} {
		for _, keep := range []bool{false, true} {
			device, pool := deviceFor(t, 0), memory.NewPool(memory.NewBudget(0))
			defer pool.Close()
			rules, err := key.Bind(column.Of(column.Binary), column.Of(column.Binary), key.Options{})
			must(t, err)
			held, probes, store := mixedKeys(c.held, c.distinct), mixedKeys(c.probes, c.distinct), join.NewKeyStore(pool)
			views, err := store.Keeper().Keep(nil, key.Keys{Views: held.Views(), Buffers: held.Buffers})
			must(t, err)
			must(t, store.Append(views, nil))
			twin, err := join.NewIndex(t.Context(), store, hash.New(), keep, 1)
			must(t, err)
			index, table, err := NewJoinIndex(t.Context(), device, store, keep, false, 2)
			must(t, err)
			var pairs [2][]string
			for i, x := range []*join.Index{twin, index} {
				leaders, _, err := x.Finder(key.NewEncoder(rules[:1], keep)).Find([]*column.Vector{probes})
				must(t, err)
				runs := x.Pairer(keep).Candidates(leaders, nil, 100)
				if x == index {
					runs = table.Matcher(nil, keep, 7).Pairs(t.Context(), leaders, nil, 100, &err)
				}
				for run := range runs {
					for p := range run.Probe {
						pairs[i] = append(pairs[i], fmt.Sprint(run.Probe[p], run.Build[p], run.Matched == nil || run.Matched.Get(p)))
					}
				}
				must(t, err)
			}
			if index.Release(); !slices.Equal(pairs[0], pairs[1]) || index.Len() > 0 && device.Launches()["table_insert"] != 1 {
				t.Fatalf("%+v: %d pairs on the CPU and %d on the GPU, after launching %v", c, len(pairs[0]), len(pairs[1]), device.Launches())
			}
		}
	}
}

func TestSumsRunAcrossThreeLevelsOfTiles(t *testing.T) {
	t.Parallel()
	for _, n := range []int{1, scanTile, scanTile + 1, scanTile*scanTile + 1} {
		values := slices.Repeat([]uint64{1 << 33}, n)
		must(t, deviceFor(t, 0).Do(func(q *cuda.Queue) error {
			array := cuda.Upload(q, values)
			sumBefore(q, array)
			cuda.Download(q, values, array)
			return nil
		}))
		for i, sum := range values {
			if sum != uint64(i)<<33 {
				t.Fatalf("of %d values, the sum before %d is %d", n, i, sum)
			}
		}
	}
}

// BenchmarkJoinMapsOnTheDevice builds, probes and writes an inner join's maps, with the keys already on the device and the
// maps left there. The keys are those of bench/gpu/peer.py.
func BenchmarkJoinMapsOnTheDevice(b *testing.B) {
	rows := 10_000_000
	if testing.Short() {
		rows = 10_000
	}
	device := deviceFor(b, 0)
	must(b, device.Do(func(outer *cuda.Queue) error {
		var sides [2]cuda.Array[column.View]
		for side, step := range []int{7_368_787, 2_750_159} {
			views := make([]column.View, rows)
			for i := range views {
				views[i] = column.ViewOf(binary.LittleEndian.AppendUint64(nil, uint64(i*step%rows+side*rows/10)), 0, 0)
			}
			sides[side] = cuda.Upload(outer, views)
		}
		must(b, outer.Wait())
		maps := func(q *cuda.Queue) error {
			t := new(JoinTable)
			t.table, _, _ = newKeyTable(q, sides[1], false, false)
			all, err := t.count(q, t.table.find(q, sides[0]), false)
			must(b, err)
			w := all.window(q, all.total)
			pairs, _, err := w.try(q, 0, all.total, new(Condition), cuda.Array[expr.Value]{})
			if err == nil && pairs != rows/10*9 {
				b.Fatalf("%d pairs", pairs)
			}
			w.write(q, 0, cuda.Make[uint32](q, pairs), cuda.Make[uint32](q, pairs))
			return err
		}
		must(b, device.Do(maps)) // the first compiles the kernels
		for b.Loop() {
			must(b, device.Do(maps))
		}
		return nil
	}))
}
