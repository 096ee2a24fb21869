//go:build cuda

package engine_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

func sql(text string) spec.Expression { return spec.Expression{Text: text} }

// deviceStep is a job over the columns k, j, v and w: a query of its input, or else the parts to share that among.
type deviceStep struct {
	query func(spec.Query) spec.Query
	parts *spec.Parts
}

func (s deviceStep) of(in spec.Query) (spec.Query, *spec.Parts) {
	if s.query != nil {
		in = s.query(in)
	}
	return in, s.parts
}

// deviceSteps has each step but the join that uses the GPU, by its name in a note.
var deviceSteps = map[string]deviceStep{
	"a sort": {query: func(in spec.Query) spec.Query {
		return &spec.Sort{Input: in, Keys: []spec.SortKey{{Column: "w", Descending: true}, {Column: "j"}}}
	}},
	"a filter": {query: func(in spec.Query) spec.Query { return &spec.Filter{Input: in, Where: sql("v::int64 % 2 = 0")} }},
	"a group": {query: func(in spec.Query) spec.Query {
		const list = "count(*), count(w), sum(v), mean(v::int64), sum(v::decimal(9,2)), sum(j), min(j), max(j), max(w), median(v)"
		return &spec.Group{Input: in, By: []string{"k"}, Aggregates: sql(list)}
	}},
	"a hash partition": {parts: &spec.Parts{Count: 3, By: []string{"w", "j", "v"}}},
}

// runStep returns a query's CSV or, with parts, that of each file.
func runStep(t failer, dir string, settings spec.Settings, query spec.Query, parts *spec.Parts) (string, spec.Report) {
	t.Helper()
	if parts == nil {
		out, report, err := tryEncode(settings, query, spec.Write{})
		equal(t, "error", err, nil)
		return out, report
	}
	output := &spec.Output{Path: filepath.Join(dir, "parts"), Parts: parts, Options: spec.Write{Format: "csv", Overwrite: true}}
	report, err := engine.New(settings, storage.OS{}).Run(context.Background(), spec.Job{Query: query, Output: output})
	equal(t, "error", err, nil)
	var all strings.Builder
	for part := range parts.Count {
		content, err := os.ReadFile(filepath.Join(output.Path, fmt.Sprintf("part-%05d.csv", part)))
		equal(t, "error", err, nil)
		all.Write(content)
	}
	return all.String(), report
}

func TestStepsOnTheGPUGiveTheCPUsRowsInAnyMemory(t *testing.T) {
	t.Parallel()
	for name, step := range deviceSteps {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			rapid.Check(t, func(t *rapid.T) {
				content := drawTable(t, []string{"k", "j", "v", "w"}, [][]string{groupKeys, floatKeys, smallIntegers, words}).csv()
				input := func() spec.Query { return typed(content, "", "float64") }
				if rapid.Bool().Draw(t, "dictionaries") {
					file := encode(t, spec.Settings{}, typed(content, "text", "float64", "int16", "text"), spec.Write{Format: "parquet"})
					input = func() spec.Query { return scan(file, spec.Read{}) }
				}
				query, parts := step.of(input())
				want, _ := runStep(t, dir, spec.Settings{}, query, parts)
				settings := drawSettings(t)
				settings.BatchRows, settings.MorselBytes = rapid.IntRange(2, 40).Draw(t, "rows"), 4096 // so that batches reach the kernels
				for _, limit := range []int64{0, rapid.Int64Range(1, 4000).Draw(t, "device memory")} {
					settings.DeviceMemory = limit
					query, parts = step.of(input())
					got, _ := runStep(t, dir, settings, query, parts)
					equal(t, "rows", got, want)
				}
			})
		})
	}
}

// keyedRows has the columns k, j, v and w, and n, which numbers the rows.
func keyedRows(n int) string {
	var text strings.Builder
	text.WriteString("k,j,v,w,n\n")
	for i := range n {
		w := []string{"", "short", "a text too long for a view "}[i%3]
		if w != "" {
			w += fmt.Sprint(i * 31 % 1009)
		}
		fmt.Fprintf(&text, "%d,%d.25,%d,%s,%d\n", i*7919%101, i*613%977-400, i*37%1000-300, w, i)
	}
	return text.String()
}

func TestAFullCardIsToldOf(t *testing.T) {
	t.Parallel()
	for name, step := range deviceSteps {
		for _, limit := range []int64{0, 1} {
			query, parts := step.of(typed(keyedRows(100), "", "float64", "int64"))
			_, report := runStep(t, t.TempDir(), spec.Settings{Device: spec.GPU, BatchRows: 64, DeviceMemory: limit}, query, parts)
			equal(t, fmt.Sprint(name, " among ", report.Notes), slices.Contains(report.Notes, name+" ran on the CPU, since the GPU's memory ran out"), limit > 0)
		}
	}
}

func TestAFaultAfterAFilterOnTheGPUKeepsItsLine(t *testing.T) {
	t.Parallel()
	kept := &spec.Filter{Input: typed("a,b\n1,1\n0,x\n0,2\n1,y\n"), Where: sql("a = 1")}
	_, _, err := tryEncode(spec.Settings{Device: spec.GPU, BatchRows: 64}, &spec.Select{Input: kept, Columns: sql("b::int64 as c")}, spec.Write{})
	equal(t, "line", failure(t, err, diag.DataError).Place.Line, 5)
}

func TestExplainSaysWhereEachStepRuns(t *testing.T) {
	t.Parallel()
	input := func() spec.Query { return typed("k,j,v,w\n1,2,3,\n", "", "float64", "", "uuid") }
	group := func(list string) spec.Query {
		return &spec.Group{Input: input(), By: []string{"k"}, Aggregates: sql(list)}
	}
	for _, c := range []struct {
		query spec.Query
		parts *spec.Parts
		want  string
	}{
		{&spec.Sort{Input: input(), Keys: []spec.SortKey{{Column: "k"}}}, nil, "on the GPU: the order of the keys"},
		{&spec.Filter{Input: input(), Where: sql("j > 0")}, nil, "on the CPU: fewer than 1,024 rows at a time"},
		{group("sum(j), sum(v), count(*)"), nil, "on the GPU: finding each batch's groups, `sum(j)`, `count(*)`\n  | on the CPU: `sum(v)`, which no kernel does for text\n"},
		{group("count(distinct j)"), nil, "on the CPU: `count(distinct j)`, which no kernel does\n"},
		{&spec.Select{Input: group("sum(j)"), Columns: sql("k")}, nil, "  | on the CPU: all of it, since no kernel does this step\n  group"},
		{input(), &spec.Parts{Count: 2, By: []string{"k"}}, "write a folder\n  | on the GPU: the hash, and"},
		{input(), &spec.Parts{Count: 2, By: []string{"k", "w"}}, "on the CPU: the hash, which no kernel does for uuid"},
	} {
		e := engine.New(spec.Settings{Device: spec.GPU, BatchRows: 32 << 10}, storage.OS{})
		if plan, err := e.Explain(t.Context(), spec.Job{Query: c.query, Output: &spec.Output{Parts: c.parts}}); err != nil || !strings.Contains(plan, c.want) {
			t.Errorf("want %q, and got %v and\n%s", c.want, err, plan)
		}
	}
	query, parts := deviceSteps["a hash partition"].of(input())
	_, report := runStep(t, t.TempDir(), spec.Settings{Device: spec.GPU}, query, parts)
	equal(t, "the report tells of the folder", strings.HasPrefix(report.Plan, "write a folder\n  | on the GPU"), true)
}
