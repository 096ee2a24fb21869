package spark_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/spark"
	"github.com/tenon/tenon/internal/spec"
)

// table returns CSV with so many rows.
func table(header string, rows int, row func(i int) string) string {
	lines := []string{header}
	for i := range rows {
		lines = append(lines, row(i))
	}
	return strings.Join(lines, "\n") + "\n"
}

var onK = []spec.Key{{Left: "k", Right: "k"}}

func numbers(i int) string { return fmt.Sprintf("%d,%d", i%7, i) }

func TestAJobHasOnlyTheStagesThatItNeeds(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{})
	large, small := r.csv(table("k,v", 400, numbers)), r.csv(table("k,w", 7, numbers))
	join := func(kind spec.JoinKind) spec.Query {
		return &spec.Join{Left: large, Right: small, Keys: onK, Kind: kind}
	}
	group := &spec.Group{Input: large, By: []string{"k"}, Aggregates: sql("sum(v)")}
	three, unbroadcast := spec.Cluster{LeastTasks: 3}, spec.Cluster{LeastTasks: 3, BroadcastBytes: 1}
	for name, c := range map[string]struct {
		query   spec.Query
		cluster spec.Cluster
		stages  int
		says    string
	}{
		"small inputs":  {&spec.Sort{Input: join(spec.Full), Keys: []spec.SortKey{{Column: "v"}}}, spec.Cluster{}, 1, "stage 0: 1 task"},
		"row-wise":      {selecting(&spec.Filter{Input: large, Where: sql("v > 3")}, "v * 2 as x"), three, 1, "stage 0: 3 tasks"},
		"broadcast":     {join(spec.Left), three, 2, "with right broadcast"},
		"outer":         {join(spec.Full), three, 3, "that stand alone"},
		"hash":          {join(spec.Full), unbroadcast, 3, "with the shuffle of 0 and 1"},
		"cross":         {&spec.Cross{Inputs: []spec.Query{large, small}}, three, 2, "with right broadcast"},
		"tiles":         {&spec.Cross{Inputs: []spec.Query{large, large}}, spec.Cluster{LeastTasks: 4, BroadcastBytes: 1}, 3, "in 2 by 2 tiles"},
		"group":         {group, three, 2, "group each task's own rows"},
		"sort":          {&spec.Sort{Input: large, Keys: []spec.SortKey{{Column: "k"}}}, three, 3, "shuffle by range to 3 tasks"},
		"needless sort": {&spec.Group{Input: &spec.Sort{Input: large, Keys: []spec.SortKey{{Column: "k"}}}, By: []string{"k"}}, three, 2, "no sort"},
		"keyless":       {&spec.Window{Input: large, Aggregates: sql("sum(v) as s")}, three, 2, "window in one task, since it has no keys"},
		"sorted":        {&spec.Join{Left: small, Right: small, Keys: onK, Sorted: true}, three, 1, "in one task, since it checks the order"},
		"merge":         {&spec.Merge{Inputs: []spec.Query{large, large}, Keys: []spec.SortKey{{Column: "v"}}}, three, 1, "merge in one task"},
		"pivot":         {selecting(&spec.Pivot{Input: large, By: []string{"v"}, Names: "k", Aggregate: sql("count(*)")}, `v, "3"`), three, 1, "one task from here on"},
		"transpose":     {&spec.Transpose{Input: join(spec.Inner)}, three, 3, "one task from here on"},
		"unpivot":       {&spec.Unpivot{Input: large, By: []string{"k"}}, three, 1, "unpivot"},
		"schema":        {&spec.Describe{Input: large}, three, 1, "schema in one task"},
	} {
		r.cluster = c.cluster
		extension := map[bool]string{false: ".csv"}[name == "tiles"] // whose rows are many
		if plan := r.agree(c.query, extension).Plan; len(r.stages) != c.stages || !strings.Contains(plan, c.says) {
			t.Errorf("%s: want %d stages and %q in:\n%s", name, c.stages, c.says, plan)
		}
	}
}

// received returns the bytes that each task of the last stage is sent.
func (s *scheduler) received() []int {
	last := s.stages[len(s.stages)-1]
	sizes := make([]int, last.Tasks)
	for _, stage := range last.Shuffles {
		for _, attempts := range s.sent[stage] {
			for _, f := range attempts[0] {
				if f.Partition != spark.Everyone {
					sizes[f.Partition] += len(f.payload)
				}
			}
		}
	}
	return sizes
}

// plain makes the trial's tasks ordinary ones, for tables of more than a few rows.
func (r *trial) plain() *trial {
	r.unruly, r.settings = false, func() spec.Settings { return spec.Settings{Threads: 2, MemoryLimit: 1 << 30} }
	return r
}

func TestTasksGetEvenShares(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{LeastTasks: 4, BroadcastBytes: 1, HotRows: 256}).plain()
	skewed := r.csv(table("k,v", 20_000, func(i int) string { return fmt.Sprintf("%d,%d", i%10/9*i%500, i) })) // nine in ten are 0
	keys := r.csv(table("k,w", 300, func(i int) string { return fmt.Sprintf("%d,%d", i, i) }))
	for name, query := range map[string]spec.Query{
		"a hot key":            &spec.Join{Left: skewed, Right: keys, Keys: onK, Kind: spec.Full},
		"a hot key, condition": &spec.Join{Left: keys, Right: skewed, Keys: onK, Kind: spec.Right, Where: sql("v > w + 15000")},
		"ties in a sort":       &spec.Sort{Input: skewed, Keys: []spec.SortKey{{Column: "k"}}},
	} {
		r.agree(query, ".csv")
		if sizes := r.received(); len(sizes) != 4 || slices.Max(sizes) > 2*slices.Min(sizes) {
			t.Errorf("%s: the tasks got %v bytes", name, sizes)
		}
	}
}

func TestOnlyWhatIsNeededIsSent(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{LeastTasks: 2, BroadcastBytes: 1}).plain()
	const rows, wide = 3000, 200
	input := r.csv(table("k,v,wide", rows, func(i int) string { return numbers(i) + "," + strings.Repeat("x", wide) }))
	join := &spec.Join{Left: input, Right: r.csv(table("k,w", 7, numbers)), Keys: onK}
	if sent := r.agree(selecting(join, "v, w"), ".csv").Shuffled; sent < rows || sent > 20*rows {
		t.Errorf("a join of two narrow columns shuffled %d bytes", sent)
	}
	if sent := r.agree(&spec.Group{Input: input, By: []string{"k"}, Aggregates: sql("sum(v)")}, ".csv").Shuffled; sent == 0 || sent > rows {
		t.Errorf("seven groups shuffled %d bytes", sent)
	}
	r.agree(join, ".csv")
	r.cluster.BlockBytes = 50_000
	r.agree(&spec.Sort{Input: input, Keys: []spec.SortKey{{Column: "v"}}}, ".csv")
	if blocks := len(r.sent[1][0][0]) + len(r.sent[1][1][0]); blocks < 7 || blocks > rows*wide/50_000+12 {
		t.Errorf("the rows and four receipts went in %d blocks", blocks)
	}
}

func TestATextColumnHasOneTypeInEveryPart(t *testing.T) {
	for _, many := range []int{0, 1} {
		r := newTrial(t, 1, spec.Cluster{LeastTasks: 3, ManyTasks: many})
		input := r.csv(table("a,b,c,d", 30, func(i int) string {
			return map[bool]string{false: "1,2,,2024-01-01", true: "1.75,007,true,2024-01-01T10:00:00"}[i == 29]
		}))
		output := &spec.Output{Path: r.path(".parquet")}
		_, err := r.distribute(spec.Job{Query: input, Output: output})
		check(t, err)
		parts, _ := filepath.Glob(filepath.Join(output.Path, "part-*"))
		want := r.lines(r.parquet(input).Path)[0]
		for _, part := range parts {
			if got := r.lines(part)[0]; got != want {
				t.Errorf("%s has %s, want %s", part, got, want)
			}
		}
		if len(parts) != 3 || !strings.Contains(want, "float64") {
			t.Errorf("the parts are %v, of %s", parts, want)
		}
	}
}

func TestValuesOfEveryTypeCrossAShuffle(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{LeastTasks: 2})
	header, row := "id,raw", ",\xff is not UTF-8"
	var types []spec.ColumnType
	for i, c := range [][2]string{
		{"bool", "true"}, {"int8", "-3"}, {"uint16", "9"}, {"int32", "-70000"}, {"uint64", "18446744073709551615"}, {"float32", "-0"}, {"float64", "NaN"},
		{"decimal(38,2)", "-1.25"}, {"date", "2024-02-29"}, {"time(ms)", "10:00:00.5"}, {"timestamp(ns)", "2024-01-01T00:00:00.000000001"},
		{"uuid", "123e4567-e89b-12d3-a456-426614174000"}, {"text", "longer than a view holds"},
	} {
		name := fmt.Sprint("c", i)
		header, row, types = header+","+name, row+","+c[1], append(types, spec.ColumnType{Column: name, Type: c[0]})
	}
	flat := r.csv(table(header, 12, func(i int) string {
		return fmt.Sprint(i, map[bool]string{true: row, false: strings.Repeat(",", len(types)+1)}[i%3 > 0])
	}))
	flat.Options.Types = types
	nested := &spec.Scan{Path: r.path(".jsonl")}
	check(t, os.WriteFile(nested.Path, []byte(strings.Repeat(`{"id":2,"l":[[1],[],null],"s":{"a":"longer than a view holds","b":[true]},"n":null}`+"\n"+`{"id":1}`+"\n", 6)), 0o600))
	lists := &spec.Group{Input: flat, By: []string{"c0"}, Aggregates: sql("min(id) as id, list(c12) as l, histogram(c7) as h")}
	for _, input := range []spec.Query{flat, nested, lists} {
		r.agree(&spec.Sort{Input: input, Keys: []spec.SortKey{{Column: "id", Descending: true}}}, ".arrow")
	}
}

func TestCountsInNotesAddUp(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{LeastTasks: 3})
	input := r.csv(table("id,tags", 30, func(i int) string { return fmt.Sprint(i, []string{",a b", ","}[i%2]) }))
	got := r.agree(&spec.Sample{Input: &spec.Explode{Input: input, Column: "tags", Split: " "}, Rows: 50}, ".parquet").Notes
	if slices.Sort(got); len(got) != 2 || !slices.Equal(got, slices.Sorted(slices.Values(r.wantNotes))) {
		t.Errorf("the notes are %q, and locally %q", got, r.wantNotes)
	}
}

func TestBadRowsAreSetAsideOnce(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{LeastTasks: 3})
	input := r.csv(table("k,v", 30, func(i int) string { return numbers(i) + []string{"", "", ",x"}[i%3] }))
	input.Options.BadRows = &spec.Output{Path: r.path(".csv")}
	report, err := r.distribute(spec.Job{Query: &spec.Sort{Input: input, Keys: []spec.SortKey{{Column: "k"}}}, Output: &spec.Output{Path: r.path(".parquet")}})
	check(t, err)
	if bad := contents(t, input.Options.BadRows.Path); report.Rows != 20 || strings.Count(fmt.Sprint(bad), ",x\n") != 10 {
		t.Errorf("%d rows were kept, and the bad ones are %q", report.Rows, bad)
	}
}

// contents returns the files of a folder but its mark of success, by their names.
func contents(t *testing.T, folder string) map[string]string {
	files := map[string]string{}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		text, readErr := os.ReadFile(filepath.Join(folder, entry.Name()))
		files[entry.Name()], err = string(text), cmp.Or(err, readErr)
	}
	check(t, err)
	delete(files, "_SUCCESS")
	return files
}

func TestPartitionWritesALocalRunsFiles(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{LeastTasks: 3})
	for _, parts := range []*spec.Parts{{Count: 11, By: []string{"k"}}, {Count: 4}} {
		job := spec.Job{Query: r.csv(table("k,v", 40, numbers)), Output: &spec.Output{Path: r.path(""), Parts: parts}}
		_, err := local().Run(context.Background(), job)
		check(t, err)
		want := contents(t, job.Output.Path)
		job.Output.Path = r.path("")
		_, err = r.distribute(job)
		check(t, err)
		if got := contents(t, job.Output.Path); len(got) != parts.Count || !maps.Equal(got, want) {
			t.Errorf("%+v gives %q, and locally %q", parts, got, want)
		}
	}
}

func TestTasksKeepToASmallMemoryLimit(t *testing.T) {
	const limit = 16 << 20
	r := newTrial(t, 1, spec.Cluster{TaskMemory: limit, TaskBytes: 1 << 30, LeastTasks: 2}).plain()
	r.settings = func() spec.Settings { return spec.Settings{Threads: 1, MemoryLimit: limit} }
	wide := strings.Repeat("x", 500)
	input := r.csv(table("k,wide", 40_000, func(i int) string { return fmt.Sprint(i, ",", wide) }))
	join := &spec.Join{Left: input, Right: input, Keys: onK, Where: sql("length(left.wide) + length(right.wide) > 0")}
	if report := r.agree(join, ""); report.Rows != 40_000 || report.Shuffled < 2*limit || report.Spilled == 0 {
		t.Errorf("the report is %+v", report)
	}
}
