//go:build cuda

package tenon_test

import (
	"fmt"
	"reflect"
	"sync"
	"testing"

	"github.com/tenon/tenon"
)

func numbersBy(rows int, value func(i int) int) *tenon.Table {
	values := make([]int64, rows)
	for i := range values {
		values[i] = int64(value(i))
	}
	return newTable(column("k", values))
}

func TestAJoinIndexOnTheGPUServesManyProbes(t *testing.T) {
	ctx, right := t.Context(), numbersBy(50_000, func(i int) int { return i * 7 % 30_000 })
	index, err := tenon.New(tenon.Config{Device: tenon.GPU}).NewJoinIndex(ctx, right, tenon.IndexOptions{On: tenon.Keys("k")})
	if err != nil {
		t.Fatal(err)
	}
	defer index.Close()
	var probes sync.WaitGroup
	for n, kind := range []tenon.JoinKind{tenon.Inner, tenon.Left, tenon.Right, tenon.Full, tenon.Semi, tenon.Anti} {
		probes.Go(func() {
			left := numbersBy(40_000, func(i int) int { return i * (n + 1) % 45_001 })
			want, err := tenon.New(tenon.Config{}).JoinMaps(ctx, left, right, tenon.MapOptions{How: kind, On: tenon.Keys("k")})
			got, failed := index.Join(ctx, left, kind)
			if err != nil || failed != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s: %d rows (%v), and %d on the CPU (%v)", kind, len(got.Left), failed, len(want.Left), err)
			}
		})
	}
	probes.Wait()
}

// BenchmarkGPU times joins from tables in memory to maps in memory, transfers included. The tables are those of bench/gpu/peer.py.
func BenchmarkGPU(b *testing.B) {
	keyed, looped := 10_000_000, 100_000
	if testing.Short() {
		keyed, looped = 10_000, 1000
	}
	for _, c := range []struct {
		name    string
		rows    int
		options tenon.MapOptions
	}{
		{"keys", keyed, tenon.MapOptions{On: tenon.Keys("k")}},
		{"condition", looped, tenon.MapOptions{Where: tenon.SQL("abs(left.k - right.k) + 1 < 6")}}, // which is no band, so every pair is tried
	} {
		left := numbersBy(c.rows, func(i int) int { return i * 7_368_787 % c.rows })
		right := numbersBy(c.rows, func(i int) int { return i*2_750_159%c.rows + c.rows/10 })
		var first tenon.JoinMaps
		for _, device := range []tenon.Device{tenon.CPU, tenon.GPU} {
			b.Run(fmt.Sprintf("%s/%s", c.name, device), func(b *testing.B) {
				db := tenon.New(tenon.Config{Device: device})
				join := func() tenon.JoinMaps {
					maps, err := db.JoinMaps(b.Context(), left, right, c.options)
					if err != nil {
						b.Fatal(err)
					}
					return maps
				}
				if maps := join(); first.Left == nil { // which also starts the driver
					first = maps
				} else if !reflect.DeepEqual(maps, first) {
					b.Fatal("the devices' maps differ")
				}
				for b.Loop() {
					join()
				}
				b.ReportMetric(float64(len(first.Left)), "pairs")
			})
		}
	}
}
