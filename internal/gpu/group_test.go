//go:build cuda

package gpu

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/memory"
)

// grouping is a batch's keys, and functions of its other columns.
type grouping struct {
	keys      column.Schema
	rows      group.Rows
	functions []aggregate.Function
	batch     column.Batch
}

// newGrouping has n rows with up to the given number of keys, and counts them.
func newGrouping(random *rand.Rand, n, distinct int, kinds ...column.Kind) *grouping {
	g := &grouping{rows: group.Rows{Keys: column.Positions(0, len(kinds)), Args: map[int][]int{0: {}}}, functions: []aggregate.Function{aggregate.Count()}}
	rows := randomRows(random, n, distinct)
	for _, kind := range kinds {
		g.keys = append(g.keys, column.Field{Type: column.Of(kind)})
		g.batch.Columns = append(g.batch.Columns, gather.Take(new(column.Builder), disguise(random, randomVector(random, column.Of(kind), distinct)), rows, nil))
	}
	g.batch.Len = n
	return g
}

func (g *grouping) measure(v *column.Vector, functions ...aggregate.Function) {
	for _, f := range functions {
		g.rows.Args[len(g.functions)], g.functions = []int{len(g.batch.Columns)}, append(g.functions, f)
	}
	g.batch.Columns = append(g.batch.Columns, v)
}

// measureAll adds every fold that a column has. Sums are flagged, so that overflows are results to compare.
func (g *grouping) measureAll(v *column.Vector) {
	functions := []aggregate.Function{aggregate.Count()}
	for _, greatest := range []bool{false, true} {
		if f, ok := aggregate.Extreme(v.Type, greatest); ok {
			functions = append(functions, f)
		}
	}
	if v.Type.Kind.IsFloat() {
		functions = append(functions, aggregate.Sum(v.Type), aggregate.Mean(v.Type))
	} else if aggregate.Summable(v.Type.Kind) && !v.Type.Kind.HasViews() {
		functions = append(functions, aggregate.FlaggedSum(v.Type), aggregate.Mean(v.Type))
	}
	g.measure(v, functions...)
}

// adders returns a table for each side, and the ways to add the rows to them.
func (g *grouping) adders(ctx context.Context, t testing.TB, device *cuda.Device, collide bool) (tables [2]*group.Table, cpu, gpu func() error) {
	pool := memory.NewPool(memory.NewBudget(0))
	t.Cleanup(pool.Close)
	ordinals := new(column.Builder).Start(column.Of(column.Int64), g.batch.Len)
	for i := range ordinals.Len {
		column.Values[int64](ordinals)[i] = int64(1000 + 3*i)
	}
	g.batch.Columns = append(g.batch.Columns, ordinals)
	for i := range tables {
		tables[i] = group.NewTable(pool, hash.New(), g.keys, g.functions)
	}
	summariser := NewSummariser(device, g.functions, collide)
	return tables, func() error { return tables[0].Add(&g.batch, &g.rows) }, func() error {
		summary, err := summariser.Summarise(ctx, &g.batch, &g.rows)
		if err != nil {
			return err
		}
		return tables[1].AddSummary(&g.batch, &g.rows, summary)
	}
}

// mustGroupAlike adds the rows twice, so that states also merge with ones that are there.
func (g *grouping) mustGroupAlike(t *testing.T, device *cuda.Device, collide bool) {
	t.Helper()
	tables, cpu, gpu := g.adders(t.Context(), t, device, collide)
	for range 2 {
		must(t, cpu())
		must(t, gpu())
		want, err := tables[0].Results(0, tables[0].Len())
		must(t, err)
		got, err := tables[1].Results(0, tables[1].Len())
		must(t, err)
		mustEqual(t, got, want)
	}
}

func TestGroupsAreTheirTwinsInTheSameOrder(t *testing.T) {
	random, device := rand.New(rand.NewPCG(1, 2)), deviceFor(t, 0)
	for _, n := range edgeSizes {
		for _, kinds := range [][]column.Kind{{}, {column.Int64}, {column.Float64}, {column.String, column.Int8}} {
			for _, distinct := range []int{3, n} {
				g := newGrouping(random, n, distinct, kinds...)
				values := disguise(random, randomVector(random, column.Of(column.Int64), n))
				g.measure(values, aggregate.FlaggedSum(values.Type), aggregate.List(column.Schema{{Type: values.Type}}, false))
				g.mustGroupAlike(t, device, n < 300 && random.IntN(2) == 0)
			}
		}
	}
	mustHaveRun(t, device, "group_insert", "group_mark", "group_number", "scan_spread", "sort_scatter", "fold_blocks", "fold_groups")
}

func TestFoldsGiveTheirTwinsResultsForEveryType(t *testing.T) {
	random, device := rand.New(rand.NewPCG(1, 2)), deviceFor(t, 0)
	for _, size := range []struct{ rows, keys int }{{1, 1}, {300, 150}, {300, 40}, {700, 2}} {
		g := newGrouping(random, size.rows, size.keys, column.Int32)
		for _, kind := range flatTypes {
			g.measureAll(disguise(random, randomVector(random, kind, size.rows)))
		}
		before := device.Launches()["fold_groups"]
		g.mustGroupAlike(t, device, false)
		if folds := device.Launches()["fold_groups"] - before; folds != int64(2*len(g.functions)) {
			t.Errorf("%d folds ran, for twice %d functions", folds, len(g.functions))
		}
	}
}

func TestFoldsKeepWhatRoundingLosesAndTheSignOfZero(t *testing.T) {
	random, device, negativeZero := rand.New(rand.NewPCG(1, 2)), deviceFor(t, 0), math.Copysign(0, -1)
	for _, cycle := range [][]float64{{1e100, 1, -1e100}, {0.1}, {negativeZero}, {0, negativeZero}, {math.Inf(1), 1}, {math.Inf(1), math.Inf(-1)}} {
		g := newGrouping(random, 900, 1)
		values := new(column.Builder).Start(column.Of(column.Float64), g.batch.Len)
		for i := range values.Len {
			column.Values[float64](values)[i] = cycle[i%len(cycle)]
		}
		g.measureAll(values)
		g.mustGroupAlike(t, device, false)
	}
}

func TestGroupingCanBeCancelled(t *testing.T) {
	mustStopBefore(t, "fold_blocks", func(ctx context.Context, device *cuda.Device) error {
		_, _, gpu := newGrouping(rand.New(rand.NewPCG(1, 2)), 100, 1).adders(ctx, t, device, false)
		return gpu()
	})
}

func BenchmarkGroup(b *testing.B) {
	for _, distinct := range []int{4, 1000, 100_000} {
		b.Run(fmt.Sprint(distinct, " keys"), func(b *testing.B) {
			benchmarkTwins(b, 32*column.BatchRows, func(n int, device *cuda.Device) (cpu, gpu func() error) {
				random := rand.New(rand.NewPCG(1, 2))
				g := newGrouping(random, n, distinct, column.Int64)
				g.measureAll(randomVector(random, column.Of(column.Int32), n))
				g.measureAll(randomVector(random, column.Of(column.Float64), n))
				_, cpu, gpu = g.adders(b.Context(), b, device, false)
				return cpu, gpu
			})
		})
	}
}
