//go:build cuda

package engine_test

import (
	"context"
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/engine/querytest"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// largestBatches has the memory for batches to be as large as they get, and largeRows fill one and start another.
var largestBatches = spec.Settings{Device: spec.GPU, Threads: 2, MemoryLimit: 2 << 30}

const largeRows = 32*column.BatchRows + 1500

func TestEveryVerbGivesTheCPUsRowsInTheLargestBatches(t *testing.T) {
	t.Parallel()
	content := keyedRows(largeRows)
	in := func() spec.Query { return typed(content, "", "float64", "int64", "", "int64") }
	largest := 0
	_, _, err := querytest.Deliver(context.Background(), engine.New(largestBatches, storage.OS{}), in(), func(_ column.Schema, batch *column.Batch) error {
		largest = max(largest, batch.Len)
		return nil
	})
	equal(t, "error", err, nil)
	equal(t, "the largest batch", largest, 32*column.BatchRows)

	byKey, byNumber, onKey, onNumber := []string{"k"}, []spec.SortKey{{Column: "n"}}, []spec.Key{{Left: "k", Right: "k"}}, []spec.Key{{Left: "n", Right: "n"}}
	few := func() spec.Query { return typed("k,x\n1,-100\n2,50\n1,7\n500,0\n", "", "int64") }
	verbs := map[string]func() spec.Query{
		"select": func() spec.Query {
			return &spec.Select{Input: in(), Columns: sql("upper(w) || k as a, case when v > 0 then j / v end as b")}
		},
		"head":     func() spec.Query { return &spec.Head{Input: in(), Rows: largeRows - 1000} },
		"concat":   func() spec.Query { return &spec.Concat{Inputs: []spec.Query{few(), in()}} },
		"describe": func() spec.Query { return &spec.Describe{Input: in()} },
		"dedup":    func() spec.Query { return &spec.Dedup{Input: in(), By: []string{"w"}, Keep: spec.KeepLast} },
		"sample":   func() spec.Query { return &spec.Sample{Input: in(), Rows: 5000, Seed: 1} },
		"merge":    func() spec.Query { return &spec.Merge{Inputs: []spec.Query{in(), in()}, Keys: byNumber} },
		"explode":  func() spec.Query { return &spec.Explode{Input: in(), Column: "w", Split: "o"} },
		"fill":     func() spec.Query { return &spec.Fill{Input: in(), By: byKey} },
		"unpivot": func() spec.Query {
			return &spec.Unpivot{Input: in(), By: byKey, Columns: []string{"v", "n"}, Names: "a", Values: "b"}
		},
		"pivot": func() spec.Query {
			return &spec.Pivot{Input: in(), By: []string{"w"}, Names: "k", Aggregate: sql("sum(v)")}
		},
		"transpose": func() spec.Query { return &spec.Transpose{Input: in()} },
		"cross":     func() spec.Query { return &spec.Cross{Inputs: []spec.Query{in(), few()}, Where: sql("v < x")} },
		"hash join": func() spec.Query { return &spec.Join{Left: in(), Right: few(), Keys: onKey, Kind: "full"} },
		"self join": func() spec.Query {
			return &spec.Join{Left: in(), Right: in(), Keys: onNumber, Algorithm: spec.HashJoin}
		},
		"merge join": func() spec.Query {
			return &spec.Join{Left: in(), Right: in(), Keys: onNumber, Sorted: true, Algorithm: spec.MergeJoin}
		},
		"range join": func() spec.Query {
			return &spec.Join{Left: in(), Right: few(), Where: sql("left.v < right.x"), Algorithm: spec.RangeJoin}
		},
		"as-of join": func() spec.Query {
			return &spec.Join{Left: in(), Right: few(), Keys: onKey, AsOf: &spec.AsOf{Left: "v", Right: "x"}}
		},
		"window": func() spec.Query {
			return &spec.Window{Input: in(), By: byKey, Order: byNumber, Aggregates: sql("sum(v) as s, row_number() as r")}
		},
		"many groups": func() spec.Query { return &spec.Group{Input: in(), By: []string{"n"}, Aggregates: sql("sum(v)")} },
	}
	mustAgree := func(name string, job func() (spec.Query, *spec.Parts)) {
		t.Run(name, func(t *testing.T) {
			query, parts := job()
			want, _ := runStep(t, t.TempDir(), spec.Settings{}, query, parts)
			query, parts = job()
			got, report := runStep(t, t.TempDir(), largestBatches, query, parts)
			equal(t, "has rows", report.Rows > 0, true)
			equal(t, "the same rows", got == want, true)
		})
	}
	for name, verb := range verbs {
		mustAgree(name, func() (spec.Query, *spec.Parts) { return verb(), nil })
	}
	for name, step := range deviceSteps {
		mustAgree(name, func() (spec.Query, *spec.Parts) { return step.of(in()) })
	}
}

func TestEveryFormatKeepsItsRowsInTheLargestBatches(t *testing.T) {
	t.Parallel()
	content := keyedRows(largeRows)
	for _, format := range []string{"csv", "tsv", "parquet", "arrow", "jsonl", "json", "avro", "orc", "xlsx"} {
		t.Run(format, func(t *testing.T) {
			written := encode(t, largestBatches, typed(content), spec.Write{Format: format})
			equal(t, "the same rows", encode(t, largestBatches, scan(written, spec.Read{Format: format}), spec.Write{}) == content, true)
		})
	}
}
