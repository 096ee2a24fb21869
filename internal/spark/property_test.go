package spark_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/spec"
)

// Every table has the columns k and g, which repeat; t, which is a number; and w, which is times and perhaps a word.
var cells = [][]string{
	{"1", "1", "1", "1", "2", "3", "4", "5", "6", ""},
	{"a", "b", "a", "a long name that is not inlined", "", `""`},
	{"1", "2", "3", "5", "8", "13", ""},
	{"2024-01-02T00:00:00+05:00", "2024-01-01T20:00:00Z", "2024-01-01T21:00:00+03:00", "2024-01-01T18:00:00Z", ""},
}

// drawTable draws a table whose last column, of the given name, tells its rows apart.
func (r *trial) drawTable(t *rapid.T, id string) spec.Query {
	random, text := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "cells"), 0)), "k,g,t,w,"+id+"\n"
	rows := rapid.SampledFrom([]int{25, 12, 40, 3, 1, 0}).Draw(t, "rows")
	word := rapid.IntRange(-rows/2, rows).Draw(t, "word")
	for row := range rows {
		for c, choices := range cells {
			if c == 3 && row == word {
				choices = []string{"never"}
			}
			text += choices[random.IntN(len(choices))] + ","
		}
		text += strconv.Itoa(row) + "\n"
	}
	scan := r.csv(text)
	if rapid.Bool().Draw(t, "typed") {
		scan.Options.Types = []spec.ColumnType{{Column: "k", Type: "int64"}, {Column: "t", Type: "int64"}, {Column: "w", Type: "text"}}
		return r.parquet(scan)
	}
	return scan
}

func one[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func sql(text string) spec.Expression { return spec.Expression{Text: text} }

func selecting(input spec.Query, columns string) spec.Query {
	return &spec.Select{Input: input, Columns: sql(columns)}
}

func (r *trial) drawJoin(t *rapid.T, left spec.Query) spec.Query {
	j := &spec.Join{Left: left, Right: r.drawTable(t, "other"), NullsEqual: one(t, "nulls equal", false, true)}
	j.Kind = one(t, "kind", spec.Inner, spec.Left, spec.Right, spec.Full, spec.Semi, spec.Anti)
	for _, name := range one(t, "keys", []string{"k"}, nil, []string{"g"}, []string{"k", "g"}) {
		j.Keys = append(j.Keys, spec.Key{Left: name, Right: name})
	}
	j.Where = sql(one(t, "where", "", "", "left.t < right.t", "(left.t + right.t) % 3 = 0", "left.t = right.t and left.id > 2", "right.other > 5",
		"left.t <> right.t", "left.k is not distinct from right.k", "left.t = right.t or left.id = right.other", "abs(left.t - right.t) <= 1"))
	switch {
	case one(t, "as of", false, false, false, true):
		j.Where, j.AsOf = sql(""), &spec.AsOf{Left: "t", Right: "t", Direction: one(t, "direction", spec.Backward, spec.Forward, spec.Nearest)}
	case j.Keys == nil && j.Where.Text == "":
		return &spec.Cross{Inputs: []spec.Query{left, selecting(j.Right, "t as other")}, Where: sql(one(t, "cross", "", "t > other")), CacheRows: one(t, "cache", nil, new(int64(2)))}
	}
	switch rapid.IntRange(0, 9).Draw(t, "extra") {
	case 1:
		j.UnmatchedLeft = &spec.Output{Path: r.path(".csv")}
	case 2:
		j.UnmatchedLeft, j.UnmatchedRight = &spec.Output{Path: r.path(".csv")}, &spec.Output{Path: r.path(".csv")}
	case 3:
		j.MaxRows = new(one[int64](t, "most", 0, 10, 30, 100))
	case 4:
		if j.Keys != nil {
			j.Validate, j.Right = one(t, "relation", spec.ManyToOne, spec.OneToMany), &spec.Dedup{Input: j.Right, By: []string{one(t, "unique", "k", "g")}}
		}
	}
	return j
}

// drawVerb draws a verb that keeps the columns k, g, t, w and id.
func (r *trial) drawVerb(t *rapid.T, input spec.Query) spec.Query {
	by := one(t, "by", []string{"k"}, []string{"g"}, []string{"k", "g"}, []string{"t"}, nil)
	order := one(t, "order", []spec.SortKey{{Column: "t"}}, []spec.SortKey{{Column: "w", Descending: true}}, []spec.SortKey{{Column: "g", NullsFirst: true}, {Column: "k"}})
	switch one(t, "verb", "join", "group", "window", "dedup", "sort", "filter", "head", "sample", "fill", "concat", "explode", "top") {
	case "join":
		return selecting(r.drawJoin(t, input), "k, g, t, w, id")
	case "group":
		aggregates := one(t, "aggregates", "sum(t) as a, count(*) as c", "first(t) as a, last(id) as c", "median(t) as a, count(distinct g) as c",
			"arg_min(t, w) as a, nth(id, 1) as c", "min(t) as a, arg_max(t) as c")
		grouped := &spec.Group{Input: input, By: by, Aggregates: sql(aggregates + one(t, "w", ", max(w) as b", ", 'x' as b")), DropNullKeys: one(t, "drop", false, true)}
		return selecting(grouped, "c as k, b as g, floor(a)::int64 as t, b as w, c as id")
	case "window":
		w := &spec.Window{Input: input, By: by, Order: one(t, "ordered", order, nil), Rows: one(t, "frame", "", "1,0")}
		w.Aggregates = sql(one(t, "function", "row_number()", "sum(t)", "lag(id)", "rank()", "arg_max(id, w)", "arg_min(t)") + " as x")
		return selecting(w, one(t, "kept", "k, g, t, w, x as id", "k, g, t, w, id"))
	case "dedup":
		return &spec.Dedup{Input: input, By: by, Keep: one(t, "keep", spec.KeepFirst, spec.KeepLast, spec.KeepNone), NullsDistinct: one(t, "distinct", false, true)}
	case "sort":
		return &spec.Sort{Input: input, Keys: order}
	case "filter":
		return &spec.Filter{Input: input, Where: sql(one(t, "test", "t > 2", "k = 1", "id % 3 > 0", "id < 0"))}
	case "head":
		return &spec.Head{Input: input, Rows: one[int64](t, "first", 7, 0, 100)}
	case "top":
		return &spec.Head{Input: &spec.Sort{Input: input, Keys: order}, Rows: 4}
	case "sample":
		return &spec.Sample{Input: input, Rows: one[int64](t, "drawn", 6, 30), Seed: 7, Replace: one(t, "replace", false, true)}
	case "fill":
		return &spec.Fill{Input: input, By: by, Direction: one(t, "direction", spec.Forward, spec.Backward)}
	case "concat":
		return &spec.Concat{Inputs: one(t, "first", []spec.Query{input, r.drawTable(t, "id")}, []spec.Query{r.drawTable(t, "id"), input})}
	}
	return &spec.Explode{Input: input, Column: "g", Split: " ", Outer: one(t, "outer", false, true)}
}

// finish compares the rows, and at times their order, which a sort keeps for rows that tie.
func (r *trial) finish(t *rapid.T, query spec.Query) {
	if one(t, "in order", false, true) {
		query = &spec.Sort{Input: selecting(query, "*, 0 as same"), Keys: []spec.SortKey{{Column: "same"}}}
	}
	r.agree(query, one(t, "output", ".csv", ".parquet", ".csv", ""))
}

func TestJoinsGiveALocalRunsRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawTrial(t)
		r.finish(t, r.drawJoin(t, r.drawTable(t, "id")))
	})
}

func TestVerbsGiveALocalRunsRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawTrial(t)
		r.finish(t, r.drawVerb(t, r.drawTable(t, "id")))
	})
}

func TestChainsGiveALocalRunsRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawTrial(t)
		query := r.drawTable(t, "id")
		for range rapid.IntRange(2, 3).Draw(t, "verbs") {
			query = r.drawVerb(t, query)
		}
		r.finish(t, query)
	})
}
