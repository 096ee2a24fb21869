package tenon_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenon/tenon"
)

// counted returns a table whose columns n and m count up from a number, and whose column k has few values.
func counted(t *testing.T, from, rows int) *tenon.Table {
	t.Helper()
	type row struct {
		N int64  `tenon:"n"`
		M int64  `tenon:"m"`
		K string `tenon:"k"`
	}
	all := make([]row, rows)
	for i := range all {
		all[i] = row{int64(from + i), int64(from + i), fmt.Sprint("k", i%3)}
	}
	table, err := tenon.FromStructs(all)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// everyVerb returns each verb of a query, with other as any second input.
func everyVerb(q, other tenon.Query) map[string]tenon.Query {
	byK, byN, on := []string{"k"}, tenon.SortKey{Column: "n"}, tenon.JoinOptions{How: tenon.Full, On: tenon.Keys("n")}
	return map[string]tenon.Query{
		"join": q.Join(other, on), "join from the right": other.Join(q, on), "cross": q.Cross([]tenon.Query{other}, tenon.CrossOptions{}),
		"merge": q.Merge([]tenon.Query{other}, byN), "concat": other.Concat(q), "filter": q.Filter("n < 0"), "select": q.Select("n + 1"),
		"head": q.Head(1 << 60), "sort": q.Sort(byN), "dedup": q.Dedup(tenon.DedupOptions{}),
		"sample": q.Sample(5, tenon.SampleOptions{}), "group": q.Group(tenon.GroupOptions{By: byK, Agg: tenon.SQL("median(n)")}),
		"window": q.Window(tenon.WindowOptions{By: byK, Agg: tenon.SQL("sum(n)")}), "fill": q.Fill(tenon.FillOptions{By: byK}),
		"transpose": q.Transpose(tenon.TransposeOptions{}), "pivot": q.Pivot(tenon.PivotOptions{Names: "k", Values: "m"}),
		"unpivot": q.Unpivot(tenon.UnpivotOptions{By: byK}), "explode": q.Explode("k", tenon.ExplodeOptions{Split: "k"}),
	}
}

// everyEnding has each way to run a query. A folder is given for files.
var everyEnding = map[string]func(ctx context.Context, q tenon.Query, dir string) error{
	"Count":   func(ctx context.Context, q tenon.Query, _ string) error { return second(q.Count(ctx)) },
	"Collect": func(ctx context.Context, q tenon.Query, _ string) error { return second(q.Collect(ctx)) },
	"Write": func(ctx context.Context, q tenon.Query, dir string) error {
		return second(q.Write(ctx, filepath.Join(dir, "new", "out.parquet"), tenon.WriteOptions{}))
	},
	"WriteParts": func(ctx context.Context, q tenon.Query, dir string) error {
		return second(q.WriteParts(ctx, filepath.Join(dir, "parts"), tenon.PartOptions{Parts: 2}, tenon.WriteOptions{}))
	},
	"Batches": func(ctx context.Context, q tenon.Query, _ string) (last error) {
		for _, err := range q.Batches(ctx) {
			last = err
		}
		return last
	},
	"ArrowReader": func(ctx context.Context, q tenon.Query, _ string) error {
		reader, err := q.ArrowReader(ctx)
		if err != nil {
			return err
		}
		defer reader.Release()
		for more := true; more; {
			more = reader.Next()
		}
		return reader.Err()
	},
}

func second[T any](_ T, err error) error { return err }

// The input never ends, so only cancelling can. A bubble of synctest fails its test if a goroutine outlives it.
func TestCancellingEndsEveryVerbAndItsGoroutines(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for verb := range everyVerb(tenon.Query{}, tenon.Query{}) {
		for name, run := range everyEnding {
			for _, last := range []int{0, 1, 6} {
				synctest.Test(t, func(t *testing.T) {
					ctx, cancel := context.WithCancel(t.Context())
					defer cancel()
					db := tenon.New(tenon.Config{Threads: 3, TmpDir: dir})
					endless := db.FromBatches(func(yield func(*tenon.Table, error) bool) {
						for i := 0; yield(counted(t, 10*i, 10), nil); i++ {
							if i == last {
								cancel()
							}
						}
					})
					err := run(ctx, everyVerb(endless, db.From(counted(t, 0, 5)))[verb], dir)
					if left, _ := os.ReadDir(dir); !errors.Is(err, context.Canceled) || len(left) > 0 {
						t.Errorf("%s, by %s, cancelled after table %d: got %v, and left %v", verb, name, last, err, left)
					}
				})
			}
		}
	}
}

// Each of these reads little, gives little or nothing, and would take minutes or years.
func TestCancellingStopsLongWorkOnFewRows(t *testing.T) {
	t.Parallel()
	db, table := tenon.New(tenon.Config{Threads: 2}), counted(t, 0, 200_000)
	q, never := db.From(table), tenon.SQL("left.n * right.m % 7 = 9")
	count := func(q tenon.Query) func(context.Context) error {
		return func(ctx context.Context) error { return second(q.Head(1 << 50).Filter("n < 0").Count(ctx)) } // which no filter passes
	}
	for name, run := range map[string]func(context.Context) error{
		"a loop join":     count(q.Join(q, tenon.JoinOptions{Where: never})),
		"a join on a key": count(q.Join(q, tenon.JoinOptions{On: tenon.Keys("k"), Where: never, How: tenon.Anti})),
		"a range join":    count(q.Join(q, tenon.JoinOptions{Where: tenon.SQL("left.n < right.n and left.n * right.m % 7 = 9")})),
		"a cross join":    count(q.Cross([]tenon.Query{q, q}, tenon.CrossOptions{}).Select("n + m_1 + m_2 as n")),
		"JoinMaps": func(ctx context.Context) error {
			return second(db.JoinMaps(ctx, table, table, tenon.MapOptions{Where: never}))
		},
		"JoinCount": func(ctx context.Context) error {
			return second(db.JoinCount(ctx, table, table, tenon.MapOptions{On: tenon.Keys("k"), Where: never}))
		},
	} {
		const patience = 10 * time.Second // for a busy machine
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		ended := make(chan error, 1)
		go func() { ended <- run(ctx) }()
		select {
		case err := <-ended:
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s: got %v", name, err)
			}
		case <-time.After(patience):
			t.Errorf("%s has not stopped", name)
		}
		cancel()
	}
}
