//go:build cuda

package gpu

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/kernel/gather"
)

type rowOrigin struct{}

func (rowOrigin) Locate(row int) diag.Place { return diag.Place{Row: int64(row) + 1} }

// everyLayout returns rows with values of each width, text, a struct and a list.
func everyLayout(random *rand.Rand, n int) *column.Batch {
	batch := &column.Batch{Len: n, Origin: rowOrigin{}}
	for _, kind := range []column.Kind{column.Null, column.Bool, column.Int16, column.Float32, column.Int64, column.UUID, column.String} {
		batch.Columns = append(batch.Columns, disguise(random, randomVector(random, column.Of(kind), n)))
	}
	number, text := column.Field{Name: "a", Type: column.Of(column.Int64)}, column.Field{Name: "b", Type: column.Of(column.String)}
	members := column.Zip(column.StructOf(number, text), []*column.Vector{randomVector(random, number.Type, n), randomVector(random, text.Type, n)}, n)
	lists := new(column.Builder).Start(column.Type{Kind: column.List, Fields: []column.Field{text}}, n)
	for i := range n {
		column.Values[column.Span](lists)[i] = column.Span{Start: uint32(i % 5), Len: uint32(i % 3)}
	}
	members.Valid, lists.Children = randomBits(random, n), []*column.Vector{randomVector(random, text.Type, 7)}
	batch.Columns = append(batch.Columns, members, lists)
	return batch
}

// randomTruth is true in a share of its rows.
func randomTruth(random *rand.Rand, n int, share float64) *column.Vector {
	truth := new(column.Builder).Start(column.Of(column.Bool), n)
	for i := range n {
		if truth.Data[i] = 0; random.Float64() < share {
			truth.Data[i] = 1
		}
	}
	return truth
}

func trueRows(rows []uint32, truth *column.Vector) []uint32 {
	rows, n := column.Resize(rows, truth.Len), 0
	for i, value := range truth.Data {
		if rows[n] = uint32(i); !truth.IsNull(i) {
			n += int(value)
		}
	}
	return rows[:n]
}

func TestFilterKeepsItsTwinsRows(t *testing.T) {
	random, device := rand.New(rand.NewPCG(1, 2)), deviceFor(t, 0)
	var filter Filter
	check := func(batch *column.Batch, truth *column.Vector) {
		t.Helper()
		got, err := filter.Keep(t.Context(), device, batch, truth)
		must(t, err)
		want := new(gather.Taker).Take(batch, trueRows(nil, truth))
		mustEqual(t, got, want)
		for row := range want.Len {
			if got.Locate(row) != want.Locate(row) {
				t.Fatalf("row %d is from %v, not %v", row, want.Locate(row), got.Locate(row))
			}
		}
	}
	for _, n := range edgeSizes {
		batch := everyLayout(random, n)
		for _, share := range []float64{0, 0.02, 0.5, 1} {
			truth := randomTruth(random, n, share)
			check(batch, truth)
			truth.Valid = randomBits(random, n)
			check(batch, truth)
		}
	}
	mustHaveRun(t, device, "gather_count", "gather_select", "gather_values", "gather_bits")
	const twoScanTiles = cuda.WarpThreads*scanTile + 100
	check(&column.Batch{Len: twoScanTiles, Origin: rowOrigin{}}, randomTruth(random, twoScanTiles, 0.5))
	mustHaveRun(t, device, "scan_spread")
}

func TestTakeGathersRowsInAnyOrder(t *testing.T) {
	random, device := rand.New(rand.NewPCG(1, 2)), deviceFor(t, 0)
	batch := everyLayout(random, 300)
	for _, n := range edgeSizes {
		rows, got := randomRows(random, n, batch.Len), &column.Batch{Len: n}
		must(t, device.Do(func(q *cuda.Queue) error {
			uploaded := cuda.Upload(q, rows)
			for _, v := range batch.Columns {
				got.Columns = append(got.Columns, take(q, new(column.Builder), v, uploaded))
			}
			return nil
		}))
		mustEqual(t, got, new(gather.Taker).Take(batch, rows))
	}
}

func TestFilterCanBeCancelled(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	mustStopBefore(t, "gather_values", func(ctx context.Context, device *cuda.Device) error {
		_, err := new(Filter).Keep(ctx, device, everyLayout(random, 100), randomTruth(random, 100, 0.5))
		return err
	})
}

func BenchmarkFilter(b *testing.B) {
	benchmarkTwins(b, 32*column.BatchRows, func(n int, device *cuda.Device) (cpu, gpu func() error) {
		random := rand.New(rand.NewPCG(1, 2))
		batch, truth, taker, filter, rows := everyLayout(random, n), randomTruth(random, n, 0.5), new(gather.Taker), new(Filter), make([]uint32, n)
		return func() error { taker.Take(batch, trueRows(rows, truth)); return nil },
			func() error { _, err := filter.Keep(b.Context(), device, batch, truth); return err }
	})
}
