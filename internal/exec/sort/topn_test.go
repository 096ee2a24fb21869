package sort

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/exectest"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

func TestTopNIsTheStartOfTheSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		env, keys := exectest.DrawEnv(t), make([]key.SortKey, rapid.IntRange(1, 4).Draw(t, "keys"))
		defer env.Close()
		schema, table := exectest.DrawTable(t, len(keys))
		for i := range keys {
			keys[i] = key.SortKey{Position: 1 + i, Order: key.Order{Descending: rapid.Bool().Draw(t, "descending"), NullsFirst: rapid.Bool().Draw(t, "nulls first")}}
		}
		n := rapid.SampledFrom([]int64{1, 2, 3, 5, 10, 40, 0, math.MaxInt64}).Draw(t, "n")
		sorter, top := NewSorter(env, schema, keys), NewTopN(env, schema, keys, n)
		defer top.Release()
		firstRun := table.Len - rapid.IntRange(0, table.Len).Draw(t, "rows of a second run")
		if err := exec.Run(context.Background(), env, exectest.Source(env, table.Slice(0, firstRun)), top); err != nil {
			t.Fatal(err)
		}
		bound, bounded := top.Bound()
		if rapid.IntRange(0, 3).Draw(t, "words elsewhere") == 3 {
			sorter.Assume([]key.CellKinds{key.KindOf([]byte("word"))})
			top.Assume([]key.CellKinds{key.KindOf([]byte("word"))})
		}
		want := exectest.Through(t, env, exectest.Source(env, table), sorter, schema)
		want = want.Slice(0, int(min(n, int64(want.Len))))
		got := exectest.Through(t, env, exectest.Source(env, table.Slice(firstRun, table.Len)), top, schema)
		if got, want := exectest.Lines(got), exectest.Lines(want); !slices.Equal(got, want) {
			t.Fatalf("got %q\nwant %q", got, want)
		}
		for row := 0; bounded && row < want.Len; row++ {
			v := want.Columns[bound.Column]
			if value := (key.Order{}).Append(nil, v, row); v.IsNull(row) || bytes.Compare(value, bound.Low) < 0 || bound.High != nil && bytes.Compare(value, bound.High) > 0 {
				t.Fatalf("the bound %v leaves out row %d of the result", bound, row)
			}
		}
		env.Pool.AssertIdle()
	})
}

var twoNumbers = column.Schema{{Type: column.Of(column.Int64)}, {Type: column.Of(column.Int64)}}

// generated returns rows of a function of the row's number, and that number.
func generated(rows int, value func(row int64) int64) format.Source {
	return exec.Ranges(0, rows, column.BatchRows, func() exec.ReadRange {
		var values, numbers column.Builder
		return func(from, to int, push exec.Push) error {
			v := exec.CountFrom(&values, int64(from), to-from)
			for i, row := range column.Values[int64](v) {
				column.Values[int64](v)[i] = value(row)
			}
			return push(&column.Batch{Len: v.Len, Columns: []*column.Vector{v, exec.CountFrom(&numbers, int64(from), v.Len)}})
		}
	})
}

func TestTopNKeepsFewRowsInAnyOrder(t *testing.T) {
	const rows, n = 500_000, 100
	for name, value := range map[string]func(int64) int64{
		"each is better": func(row int64) int64 { return row },
		"all tie":        func(int64) int64 { return 7 },
	} {
		env := exectest.Env(spec.Settings{Threads: 2, BatchRows: column.BatchRows, MemoryLimit: 1 << 30})
		defer env.Close()
		top := NewTopN(env, twoNumbers, []key.SortKey{{Order: key.Order{Descending: true}}, {Position: 1, Order: key.Order{Descending: true}}}, n)
		if err := exec.Run(context.Background(), env, generated(rows, value), top); err != nil {
			t.Fatal(err)
		}
		for _, s := range top.selectors {
			if len(s.ordinals) > 2*n || env.Pool.Peak() > 0 {
				t.Errorf("%s: a worker has %d candidates, and the sorter took %d bytes", name, len(s.ordinals), env.Pool.Peak())
			}
		}
		if bound, ok := top.Bound(); !ok || bound.Low == nil || bound.High != nil {
			t.Errorf("%s: the bound is %v, want a lower one", name, bound)
		}
		got := column.Values[int64](exectest.Through(t, env, exec.Batches(nil, nil), top, twoNumbers).Columns[1])
		if len(got) != n || got[0] != rows-1 || got[n-1] != rows-n {
			t.Errorf("%s: got the rows %v", name, got)
		}
	}
}

func TestAHugeTopNKeepsToTheMemoryLimit(t *testing.T) {
	const rows, n = 600_000, 500_000
	env := exectest.Env(spec.Settings{Threads: 2, BatchRows: column.BatchRows, MemoryLimit: 16 << 20})
	defer env.Close()
	top := NewTopN(env, twoNumbers, []key.SortKey{{}}, n)
	got := column.Values[int64](exectest.Through(t, env, generated(rows, func(row int64) int64 { return rows - 1 - row }), top, twoNumbers).Columns[0])
	if len(got) != n || !slices.IsSorted(got) || got[n-1] != n-1 || env.Spilled.Load() == 0 {
		t.Errorf("got %d rows, and spilled %d bytes; want the least %d, by way of a file", len(got), env.Spilled.Load(), n)
	}
}

func BenchmarkTopN(b *testing.B) {
	const rows = 10_000_000
	for name, value := range map[string]func(int) int64{
		"random":     func(int) int64 { return rand.Int64() },
		"few values": func(int) int64 { return rand.Int64N(100) },
		"improving":  func(row int) int64 { return int64(-row) },
	} {
		b.Run(name, func(b *testing.B) {
			env := exectest.Env(spec.Settings{Threads: 1, BatchRows: column.BatchRows, MemoryLimit: 1 << 30})
			defer env.Close()
			table := &column.Batch{Len: rows, Columns: []*column.Vector{exec.CountFrom(new(column.Builder), 0, rows), exec.CountFrom(new(column.Builder), 0, rows)}}
			for row := range rows {
				column.Values[int64](table.Columns[0])[row] = value(row)
			}
			for b.Loop() {
				exectest.Through(b, env, exectest.Source(env, table), NewTopN(env, twoNumbers, []key.SortKey{{}, {Position: 1}}, 100), twoNumbers)
			}
		})
	}
}
