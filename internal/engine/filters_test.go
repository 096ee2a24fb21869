package engine_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// keySpellings make the key of each type from a number.
var keySpellings = map[string]string{
	"int64": "%d", "int32": "-%d", "int16": "%d", "float64": "%d.5", "decimal(20,2)": "%d.25", "date": "2%03d-01-01", "text": "k%d",
	"binary": "a key that is too long to be inline %d", "timestamp(us)": "2%03d-01-01 00:00:00",
}

// input makes a fresh scan of a table, since one can be run only once.
type input func() spec.Query

// drawInput returns a table whose columns j and k have some of so many keys, or nulls. The others are of every width.
func drawInput(t *rapid.T, name string, rows, keys int, types [2]string) input {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	orNull := func(format string, n int) string {
		if random.IntN(12) == 0 {
			return ""
		}
		return fmt.Sprintf(format, n)
	}
	text := fmt.Sprintf("j%s,k%[1]s,n%[1]s,w%[1]s,b%[1]s,d%[1]s\n", name)
	for i := range rows {
		text += strings.Join([]string{
			orNull(keySpellings[types[0]], random.IntN(keys)), orNull(keySpellings[types[1]], random.IntN(keys)), orNull("%d", random.IntN(100)),
			orNull("word %d"+strings.Repeat("s", i%9), i%[]int{3, 1000}[rows%2]), strconv.FormatBool(i%3 == 0), orNull("%d.01", i),
		}, ",") + "\n"
	}
	csv := func() spec.Query { return typed(text, types[0], types[1], "int32", "text", "bool", "decimal(30,2)") }
	if rapid.IntRange(0, 3).Draw(t, "format") == 3 {
		return csv
	}
	file := encode(t, spec.Settings{BatchRows: 50, RowGroupRows: rapid.SampledFrom([]int{50, 0}).Draw(t, "group")}, csv(), spec.Write{Format: "parquet"})
	return func() spec.Query { return scan(file, spec.Read{}) }
}

// drawVerb returns what adds a verb to a query that has the columns j, k and n.
func drawVerb(t *rapid.T, name string, types [2]string, onlyJoins bool) func(spec.Query) spec.Query {
	where := func(text string) func(spec.Query) spec.Query {
		return func(q spec.Query) spec.Query { return &spec.Filter{Input: q, Where: spec.Expression{Text: text}} }
	}
	switch verb := rapid.IntRange(0, 11).Draw(t, "verb"); {
	case onlyJoins:
	case verb == 0:
		return where(rapid.SampledFrom([]string{"n < 10", "n > 10", "n is null or k is null", "n + 1 < 20 and b"}).Draw(t, "where"))
	case verb == 1:
		keys := []spec.SortKey{{Column: "n", Descending: rapid.Bool().Draw(t, "descending"), NullsFirst: rapid.Bool().Draw(t, "nulls")}}
		return func(q spec.Query) spec.Query { return &spec.Sort{Input: q, Keys: keys} }
	case verb == 2:
		keys := []spec.SortKey{{Column: rapid.SampledFrom([]string{"n", "k", "d"}).Draw(t, "by"), Descending: rapid.Bool().Draw(t, "descending")}}
		rows := rapid.Int64Range(1, 40).Draw(t, "top")
		return func(q spec.Query) spec.Query { return &spec.Head{Input: &spec.Sort{Input: q, Keys: keys}, Rows: rows} }
	case verb == 3:
		return func(q spec.Query) spec.Query { return &spec.Head{Input: q, Rows: 150} }
	case verb == 4:
		return func(q spec.Query) spec.Query {
			return &spec.Window{Input: q, By: []string{"b"}, Aggregates: spec.Expression{Text: "row_number() as place" + name}}
		}
	case verb == 5:
		more := drawInput(t, "", 100, 40, types)
		return func(q spec.Query) spec.Query { return &spec.Concat{Inputs: []spec.Query{q, more()}} }
	}
	small := drawInput(t, name, rapid.IntRange(0, 12).Draw(t, "rows"), 40, types)
	join := spec.Join{Kind: rapid.SampledFrom(append([]spec.JoinKind{spec.Inner, spec.Inner}, kinds...)).Draw(t, "kind"), NullsEqual: rapid.Bool().Draw(t, "nulls")}
	for _, k := range rapid.SampledFrom([][]string{{"j"}, {"k"}, {"j", "k"}}).Draw(t, "keys") {
		join.Keys = append(join.Keys, spec.Key{Left: k, Right: k + name})
	}
	join.Where.Text = rapid.SampledFrom([]string{"", "", "", "n < n" + name, "b = b" + name, "n > 20"}).Draw(t, "condition")
	swap := !join.Kind.LeftOnly() && rapid.IntRange(0, 3).Draw(t, "swap") == 3
	if swap || rapid.IntRange(0, 3).Draw(t, "by a condition") == 3 {
		test := rapid.SampledFrom([]string{"k = k%s", "k is not distinct from k%s", "k = k%s or j = j%[1]s", "j = j%s and k is not distinct from k%[1]s"}).Draw(t, "test")
		join.Keys, join.NullsEqual, join.Where.Text = nil, false, fmt.Sprintf(test, name)
	}
	return func(q spec.Query) spec.Query {
		j := join
		if j.Left, j.Right = q, small(); swap {
			j.Left, j.Right = j.Right, q
		}
		return &j
	}
}

func TestRunTimeFiltersChangeNoRowAndNoWholeSummary(t *testing.T) {
	t.Parallel()
	spellings := slices.Sorted(maps.Keys(keySpellings))
	rapid.Check(t, func(t *rapid.T) {
		types := [2]string{rapid.SampledFrom(spellings).Draw(t, "j"), rapid.SampledFrom(spellings).Draw(t, "k")}
		large, plain := drawInput(t, "", rapid.IntRange(200, 400).Draw(t, "rows"), 40, types), rapid.IntRange(0, 3).Draw(t, "plain") == 0
		verbs := []func(spec.Query) spec.Query{drawVerb(t, "0", types, plain)}
		for i := rapid.IntRange(0, 3).Draw(t, "verbs"); i > 0 && !plain; i-- {
			verbs = append(verbs, drawVerb(t, strconv.Itoa(i), types, false))
		}
		run := func(settings spec.Settings) (string, spec.Report) {
			query := large()
			for _, verb := range verbs {
				query = verb(query)
			}
			rows, report, err := tryEncode(settings, query, spec.Write{})
			equal(t, "error", err, nil)
			return rows, report
		}
		settings := drawSettings(t)
		settings.BatchRows, settings.MorselBytes, settings.RowGroupRows = rapid.IntRange(3, 12).Draw(t, "batch"), 1000, 70
		settings.NoOptimizer, settings.PreferReorder, settings.ForceSpills = false, settings.PreferReorder && !plain, false
		got, report := run(settings)
		settings.NoOptimizer = true
		want, whole := run(settings)
		equal(t, "rows", got, want)
		if strings.Contains(fmt.Sprint(report.Notes), "was joined to") { // so these are other joins
			return
		}
		for i, join := range report.Joins {
			if plain || !join.Partial && !whole.Joins[i].Partial {
				equal(t, "summary", join, whole.Joins[i])
			}
		}
	})
}

var leftOut = regexp.MustCompile(`left out by filters from above: ([\d,]+) row`)

func TestScansLeaveOutWhatWouldBeDropped(t *testing.T) {
	t.Parallel()
	const rows = 4000
	var text strings.Builder
	text.WriteString("id,k,j,word\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d,%d,%d,w%d\n", i, i*7919%1000, i%2, i*7919%1000)
	}
	csv := func() spec.Query { return typed(text.String(), "int64", "int64", "int64", "text") }
	file := encode(t, spec.Settings{BatchRows: 100, RowGroupRows: 500}, csv(), spec.Write{Format: "parquet"})
	parquet := func() spec.Query { return scan(file, spec.Read{}) }
	join := func(left spec.Query, key, kind, values string) *spec.Join {
		return &spec.Join{Left: left, Right: typed(key+"2\n"+values, kind), Keys: []spec.Key{{Left: key, Right: key + "2"}}}
	}
	few, both := "1\n500\n998\n", "0\n1\n"
	filter := func(q spec.Query, where string) spec.Query {
		return &spec.Filter{Input: q, Where: spec.Expression{Text: where}}
	}
	with := func(j *spec.Join, change func(*spec.Join)) spec.Query {
		change(j)
		return j
	}
	outer := func(q spec.Query) spec.Query {
		return with(join(q, "j", "int64", both), func(j *spec.Join) { j.Kind = spec.Left })
	}
	top := func(by string) spec.Query {
		return &spec.Head{Input: &spec.Sort{Input: parquet(), Keys: []spec.SortKey{{Column: by}}}, Rows: 5}
	}
	for name, c := range map[string]struct {
		query   spec.Query
		drops   bool
		partial string // of each join
	}{
		"integer keys":          {join(parquet(), "k", "int64", few), true, "[false]"},
		"text keys":             {join(parquet(), "word", "text", "w1\nw500\n"), true, "[false]"},
		"nothing matches":       {join(parquet(), "word", "text", "w500x\n"), true, "[false]"},
		"all match":             {join(parquet(), "j", "int64", both), false, "[false]"},
		"directly over CSV":     {join(csv(), "k", "int64", few), false, "[false]"},
		"through a filter":      {join(filter(parquet(), "j = 0"), "k", "int64", few), true, "[false]"},
		"through a union":       {join(&spec.Concat{Inputs: []spec.Query{parquet(), parquet()}}, "k", "int64", few), true, "[false]"},
		"through a sort":        {join(&spec.Sort{Input: csv(), Keys: []spec.SortKey{{Column: "j"}}}, "k", "int64", few), true, "[false]"},
		"through a join":        {join(outer(csv()), "k", "int64", few), true, "[true true]"},
		"from the first of two": {outer(join(parquet(), "k", "int64", few)), true, "[false false]"},
		"under a head":          {join(&spec.Head{Input: parquet(), Rows: rows}, "k", "int64", few), false, "[false]"},
		"an anti join":          {with(join(parquet(), "k", "int64", few), func(j *spec.Join) { j.Kind = spec.Anti }), false, "[false]"},
		"a validated join":      {with(join(parquet(), "k", "int64", few), func(j *spec.Join) { j.Validate = spec.ManyToOne }), false, "[false]"},
		"a filter":              {filter(parquet(), "k = 7 or k = 900"), true, "[]"},
		"a top-N":               {top("k"), true, "[]"},
		"a top-N of sorted":     {top("id"), true, "[]"},
	} {
		_, report, err := tryEncode(spec.Settings{Threads: 1, BatchRows: 50}, c.query, spec.Write{})
		equal(t, name+": error", err, nil)
		dropped, partial := 0, []bool{}
		if found := leftOut.FindStringSubmatch(report.Plan); found != nil {
			dropped, _ = strconv.Atoi(strings.ReplaceAll(found[1], ",", ""))
		}
		for _, j := range report.Joins {
			partial = append(partial, j.Partial)
		}
		if c.drops && dropped < rows*3/4 || !c.drops && dropped > 0 || fmt.Sprint(partial) != c.partial {
			t.Errorf("%s: %d rows were left out, and partial is %v, in\n%s", name, dropped, partial, report.Plan)
		}
	}
}

func TestATopNDoesNotReadRowGroupsBeyondItsCutoff(t *testing.T) {
	t.Parallel()
	text := "k\n"
	for i := range 1000 {
		text += fmt.Sprintf("key %03d\n", i)
	}
	file := encode(t, spec.Settings{BatchRows: 100, RowGroupRows: 100}, typed(text, "text"), spec.Write{Format: "parquet", Compression: "none"})
	damaged := strings.Replace(file, "key 555", "KEY 555", 1)
	top := func(descending bool) spec.Query {
		return &spec.Head{Input: &spec.Sort{Input: scan(damaged, spec.Read{}), Keys: []spec.SortKey{{Column: "k", Descending: descending}}}, Rows: 2}
	}
	equal(t, "rows", encode(t, spec.Settings{Threads: 1}, top(false), spec.Write{}), "k\nkey 000\nkey 001\n")
	_, _, err := tryEncode(spec.Settings{Threads: 1}, top(true), spec.Write{})
	_ = failure(t, err, diag.DataError)
}

func TestRunTimeFiltersKeepErrorsAndTheirPlaces(t *testing.T) {
	t.Parallel()
	text := "k,v\n"
	for i := range 1000 {
		text += fmt.Sprintf("%d,%s\n", i*37%1000, map[bool]string{true: "bad", false: "1"}[i == 811])
	}
	file := encode(t, spec.Settings{BatchRows: 100, RowGroupRows: 300}, typed(text, "int64", "text"), spec.Write{Format: "parquet"})
	cast := func(q spec.Query) spec.Query {
		return &spec.Select{Input: q, Columns: spec.Expression{Text: "k, v::int64 as v"}}
	}
	join := func(q spec.Query, keys string) spec.Query {
		return &spec.Join{Left: q, Right: typed("k\n0\n999\n"+keys, "int64"), Keys: []spec.Key{{Left: "k", Right: "k"}}}
	}
	for name, query := range map[string]spec.Query{
		"in a row that passes":    cast(join(scan(file, spec.Read{}), "7\n")),
		"in a row that would not": join(cast(scan(file, spec.Read{})), ""),
		"in a declared type":      join(scan(file, spec.Read{Types: []spec.ColumnType{{Column: "v", Type: "int64"}}}), ""),
	} {
		_, _, err := tryEncode(spec.Settings{BatchRows: 10}, query, spec.Write{})
		equal(t, name, failure(t, err, diag.DataError).Place.Row, 812)
	}
}
