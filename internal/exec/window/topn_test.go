package window

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/exectest"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/kernel/key"
	kernel "github.com/tenon/tenon/internal/kernel/window"
	"github.com/tenon/tenon/internal/spec"
)

// ranksUpTo returns the rank of each row whose rank is at most n, by its first column.
func ranksUpTo(t rapid.TB, env exec.Env, schema column.Schema, table *column.Batch, w kernel.Spec, kinds func(int) key.CellKinds, n int) map[int64]int64 {
	evaluator := NewEvaluator(env, schema, w, make([]aggregates.Label, 1), 0)
	var assumed []key.CellKinds
	for _, position := range evaluator.Texts() {
		assumed = append(assumed, kinds(position))
	}
	evaluator.Assume(assumed)
	ranked := exectest.Through(t, env, exectest.Source(env, table), evaluator, append(slices.Clip(schema), schema[0]))
	ranks := map[int64]int64{}
	for i, rank := range exec.RowNumbers(ranked) {
		if rank <= int64(n) {
			ranks[ranked.Columns[0].Int(i)] = rank
		}
	}
	return ranks
}

func TestTopNChangesNoRankUpToN(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		env, partitions, orders := exectest.DrawEnv(t), rapid.IntRange(0, 2).Draw(t, "partition keys"), rapid.SampledFrom([]int{1, 2, 0}).Draw(t, "order keys")
		defer env.Close()
		schema, table := exectest.DrawTable(t, partitions+orders)
		ranking, n := rapid.SampledFrom([]kernel.Ranking{kernel.RowNumber, kernel.Rank, kernel.DenseRank}).Draw(t, "ranking"), rapid.IntRange(1, 5).Draw(t, "n")
		w := kernel.Spec{Functions: []kernel.Function{ranking.Function(0)}}
		for i := range partitions {
			w.Partition = append(w.Partition, key.SortKey{Position: 1 + i, Order: key.Order{ByBytes: true}})
		}
		for i := range orders {
			order := key.Order{ByValue: true, Descending: rapid.Bool().Draw(t, "descending"), NullsFirst: rapid.Bool().Draw(t, "nulls first")}
			w.Order = append(w.Order, key.SortKey{Position: 1 + partitions + i, Order: order})
		}
		top := NewTopN(env, schema, w, ranking, n)
		kept := exectest.Through(t, env, exectest.Source(env, table), top, schema)
		all, numbers := exectest.Lines(table), column.Values[int64](kept.Columns[0])
		for i, line := range exectest.Lines(kept) {
			if line != all[numbers[i]] || i > 0 && numbers[i] <= numbers[i-1] {
				t.Fatalf("row %d, %s, is changed or out of order", i, line)
			}
		}
		got, want := ranksUpTo(t, env, schema, kept, w, top.Kinds, n), ranksUpTo(t, env, schema, table, w, func(int) key.CellKinds { return 0 }, n)
		if !maps.Equal(got, want) {
			t.Fatalf("got the ranks %v\nwant %v", got, want)
		}
		env.Pool.AssertIdle()
	})
}

// scattered returns rows of a number, a partition and a value that no other row has, with the window that ranks them.
func scattered(rows, partitions int) (column.Schema, *column.Batch, kernel.Spec) {
	table, schema := &column.Batch{Len: rows}, column.Schema{}
	for range 3 {
		schema, table.Columns = append(schema, column.Field{Type: column.Of(column.Int64)}), append(table.Columns, exec.CountFrom(new(column.Builder), 0, rows))
	}
	keys, values := column.Values[int64](table.Columns[1]), column.Values[int64](table.Columns[2])
	for i, value := range rand.New(rand.NewPCG(1, 2)).Perm(rows) {
		keys[i], values[i] = int64(value%partitions), int64(value)
	}
	return schema, table, kernel.Spec{Partition: []key.SortKey{{Position: 1}}, Order: []key.SortKey{{Position: 2}}}
}

func TestTopNLeavesOnlyTheFirstWhereWordsDiffer(t *testing.T) {
	const rows, partitions, n = 100_000, 1000, 2
	env := exectest.Env(spec.Settings{Threads: 5, BatchRows: 64, MemoryLimit: 1 << 30})
	defer env.Close()
	schema, table, w := scattered(rows, partitions)
	kept := exectest.Through(t, env, exectest.Source(env, table), NewTopN(env, schema, w, kernel.Rank, n), schema)
	if kept.Len != n*partitions || slices.Max(exec.RowNumbers(kept)) != n*partitions-1 {
		t.Errorf("kept %d rows, want the least %d", kept.Len, n*partitions)
	}
}

func TestTopNKeepsToTheMemoryLimit(t *testing.T) {
	const rows, partitions = 800_000, 400_000
	env := exectest.Env(spec.Settings{Threads: 2, BatchRows: column.BatchRows, MemoryLimit: 16 << 20})
	defer env.Close()
	schema, table, w := scattered(rows, partitions)
	top := NewTopN(env, schema, w, kernel.RowNumber, 1)
	defer top.Release()
	firsts := new(exec.Count)
	err := exec.Run(context.Background(), env, exectest.Source(env, table), top)
	if err == nil {
		err = top.Emit(context.Background(), exec.Keep(func(batch *column.Batch, row int) bool { return exec.RowNumbers(batch)[row] < partitions }, firsts))
	}
	if err != nil || firsts.Rows() != partitions || env.Spilled.Load() == 0 {
		t.Errorf("got %d first rows and %v, and spilled %d bytes; want %d, by way of a file", firsts.Rows(), err, env.Spilled.Load(), partitions)
	}
}

func BenchmarkTopN(b *testing.B) {
	env := exectest.Env(spec.Settings{Threads: 1, BatchRows: column.BatchRows, MemoryLimit: 4 << 30})
	defer env.Close()
	schema, table, w := scattered(10_000_000, 100_000)
	for b.Loop() {
		exectest.Through(b, env, exectest.Source(env, table), NewTopN(env, schema, w, kernel.RowNumber, 2), schema)
	}
}
