//go:build cuda

package gpu

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/kernel/hash"
)

func sparkParts(parts []int32, columns []*column.Vector, seed int32, n int) {
	hash.Spark(parts, columns, seed)
	for i, h := range parts {
		parts[i] = int32(hash.Part(h, n))
	}
}

func TestPartsAreSparks(t *testing.T) {
	random, device := rand.New(rand.NewPCG(1, 2)), deviceFor(t, 0)
	var partitioner Partitioner
	check := func(seed int32, n int, columns ...*column.Vector) {
		t.Helper()
		got, want := make([]int32, columns[0].Len), make([]int32, columns[0].Len)
		must(t, partitioner.Assign(t.Context(), device, got, columns, seed, n))
		sparkParts(want, columns, seed, n)
		for row := range want {
			if got[row] != want[row] {
				t.Fatalf("%s %q, row %d of %d: got part %d, want %d", columns[0].Type, column.AppendText(nil, columns[0], row), row, len(want), got[row], want[row])
			}
		}
	}
	for _, n := range edgeSizes {
		var all []*column.Vector
		for _, kind := range flatTypes {
			if Hashes(kind) {
				all = append(all, disguise(random, randomVector(random, kind, n)))
				check(hash.SparkSeed, math.MaxInt32, all[len(all)-1]) // so many parts show nearly all of each hash
			}
		}
		check(-7, 200, all...)
	}
	mustHaveRun(t, device, "partition_seed", "partition_hash", "partition_choose")
}

func TestPartitioningCanBeCancelled(t *testing.T) {
	mustStopBefore(t, "partition_hash", func(ctx context.Context, device *cuda.Device) error {
		return new(Partitioner).Assign(ctx, device, make([]int32, 1), []*column.Vector{column.TextVector([]string{"a"})}, 0, 2)
	})
}

func BenchmarkPartition(b *testing.B) {
	benchmarkTwins(b, 32*column.BatchRows, func(n int, device *cuda.Device) (cpu, gpu func() error) {
		random, parts, partitioner := rand.New(rand.NewPCG(1, 2)), make([]int32, n), new(Partitioner)
		keys := []*column.Vector{randomVector(random, column.Of(column.Int64), n), randomVector(random, column.Of(column.String), n)}
		return func() error { sparkParts(parts, keys, hash.SparkSeed, 200); return nil },
			func() error { return partitioner.Assign(b.Context(), device, parts, keys, hash.SparkSeed, 200) }
	})
}
