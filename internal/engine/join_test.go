package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

var (
	kinds    = []spec.JoinKind{spec.Inner, spec.Left, spec.Right, spec.Full, spec.Semi, spec.Anti}
	textKeys = []string{
		"", " ", "a", "A", " a ", "b", "ab", "7", "007", "é", "É", "a,b", "x\ny", "twelve bytes", "thirteen byte", "thirteen bytE",
		"a long key that shares its start 1", "a long key that shares its start 2",
	}
	numberKeys = []string{
		"", "7", "7.0", "07", "70e-1", "0", "-0.0", "0.5", ".50", "-7", "9007199254740992", "9007199254740993",
		"18446744073709551616", "18446744073709551616.0", "1e30", "0.1000000000000000000001", "0.1",
	}
	payloads = []string{"", "NA", "19.90", `say "hi"`, "a\r\nb", "exactly 12 b", strings.Repeat("long ", 51), strings.Repeat("x", 254)}
	// typedValues are spelt as Tenon prints them.
	typedValues = map[string][]string{
		"bool":              {"true", "false"},
		"int8":              {"-128", "0", "127"},
		"int16":             {"-32768", "1", "256"},
		"int32":             {"-2147483648", "0", "65536"},
		"int64":             {"-9223372036854775808", "9223372036854775807", "0", "4294967296"},
		"uint8":             {"0", "255"},
		"uint16":            {"0", "65535"},
		"uint32":            {"1", "4294967295"},
		"uint64":            {"18446744073709551615", "9223372036854775808", "1"},
		"float32":           {"0.1", "-1.5", "NaN", "3.4e+38"},
		"float64":           {"0.1", "1.0", "NaN", "inf", "-inf", "1e-300"},
		"decimal(5,2)":      {"0.00", "-999.99", "0.05"},
		"decimal(18,0)":     {"999999999999999999", "-1"},
		"decimal(38,10)":    {"-9999999999999999999999999999.9999999999", "0.0000000001", "1844674407.3709551616"},
		"date":              {"1969-12-31", "2024-02-29", "0001-01-01"},
		"time(ms)":          {"00:00:00", "23:59:59.999"},
		"time(ns)":          {"00:00:00.000000001", "12:00:00"},
		"timestamp(ms)":     {"1969-12-31T23:59:59.999", "9999-12-31T00:00:00"},
		"timestamp(ns,utc)": {"1677-09-21T00:12:43.145224192Z", "2262-04-11T23:47:16.854775807Z"},
		"uuid":              {"00000000-0000-0000-0000-000000000000", "f81d4fae-7dec-11d0-a765-00a0c91e6bf6"},
		"text":              payloads,
		"binary":            {"\xff\x00", "", "plain bytes, and many"},
	}
)

func typeNames() []string {
	var names []string
	for name := range typedValues {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

func drawTable(t *rapid.T, names []string, values [][]string) table {
	out := table{names: names}
	for range rapid.SampledFrom([]int{0, 1, 3, 10, 40, 140}).Draw(t, "rows") {
		row := make([]cell, len(names))
		for c := range row {
			if i := rapid.IntRange(0, len(values[c])).Draw(t, "cell"); i < len(values[c]) {
				row[c] = &values[c][i]
			}
		}
		out.rows = append(out.rows, row)
	}
	return out
}

// joinCase is a join of two tables, each of which is read as text, as typed CSV or from Parquet.
type joinCase struct {
	modelJoin
	types   [2][]string
	parquet [2]bool
}

func drawJoin(t *rapid.T) (c joinCase) {
	c.Kind = rapid.SampledFrom(kinds).Draw(t, "kind")
	c.Trim, c.IgnoreCase, c.NullsEqual = rapid.Bool().Draw(t, "trim"), rapid.Bool().Draw(t, "fold"), rapid.Bool().Draw(t, "nulls")
	if c.Kind != spec.Semi && c.Kind != spec.Anti && rapid.Bool().Draw(t, "indicator") {
		c.Indicator = "side"
	}
	var names, types []string
	var values [][]string
	for i := range rapid.IntRange(1, 3).Draw(t, "keys") {
		key := spec.Key{Left: fmt.Sprint("k", i), Right: fmt.Sprint("k", i)}
		name, pool := "text", textKeys
		switch rapid.IntRange(0, 2).Draw(t, "key kind") {
		case 1:
			key.Type, pool = "number", numberKeys
		case 2:
			name = rapid.SampledFrom(slices.DeleteFunc(typeNames(), func(s string) bool { return s == "binary" })).Draw(t, "key type")
			pool = typedValues[name]
		}
		c.Keys, names, types, values = append(c.Keys, key), append(names, key.Left), append(types, name), append(values, pool)
	}
	for side, tab := range []*table{&c.left, &c.right} {
		names, values := slices.Clone(names), slices.Clone(values)
		c.types[side] = slices.Clone(types)
		for i := range rapid.IntRange(0, 3).Draw(t, "payloads") {
			name := rapid.SampledFrom(typeNames()).Draw(t, "payload type")
			names, values = append(names, fmt.Sprint("v", side, i)), append(values, typedValues[name])
			c.types[side] = append(c.types[side], name)
		}
		*tab = drawTable(t, names, values)
		switch rapid.IntRange(0, 2).Draw(t, "source") {
		case 0:
			c.types[side] = nil
		case 1:
			c.parquet[side] = true
		}
	}
	return c
}

func (c joinCase) query(t *rapid.T, settings spec.Settings) *spec.Join {
	var inputs [2]spec.Query
	for side, tab := range []table{c.left, c.right} {
		if inputs[side] = typed(tab.csv(), c.types[side]...); c.parquet[side] {
			inputs[side] = viaParquet(t, settings, inputs[side])
		}
	}
	join := c.Join
	join.Left, join.Right = inputs[0], inputs[1]
	return &join
}

func TestJoinsAgreeWithTheModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		c := drawJoin(t)
		want, wantReport := c.result().csv(), c.report()
		for range 3 {
			settings := drawSettings(t)
			join := c.query(t, settings)
			join.Algorithm = rapid.SampledFrom([]spec.Algorithm{"", spec.LoopJoin}).Draw(t, "algorithm")
			var lost [2]strings.Builder
			withFiles := rapid.Bool().Draw(t, "unmatched")
			if withFiles {
				join.UnmatchedLeft, join.UnmatchedRight = &spec.Output{Writer: &lost[0]}, &spec.Output{Writer: &lost[1]}
			}
			got, report, err := tryEncode(settings, join, spec.Write{})
			equal(t, "error", err, nil)
			equal(t, "rows", got, want)
			if !report.Joins[0].Partial || withFiles { // else row groups beyond the other side's keys went unread
				equal(t, "report", report.Joins[0], wantReport)
			}
			if withFiles {
				equal(t, "unmatched left", lost[0].String(), c.unmatched(c.left, c.right).csv())
				equal(t, "unmatched right", lost[1].String(), c.unmatched(c.right, c.left).csv())
			}
			counted, err := engine.New(settings, storage.OS{}).Run(context.Background(), spec.Job{Query: c.query(t, settings)})
			equal(t, "error in counting", err, nil)
			equal(t, "count", counted.Rows, wantReport.Rows)
		}
	})
}

func TestChecksAgreeWithTheModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		c, settings := drawJoin(t), drawSettings(t)
		c.Validate = rapid.SampledFrom([]spec.Relation{"", spec.OneToOne, spec.OneToMany, spec.ManyToOne}).Draw(t, "relation")
		rows := int64(len(c.result().rows))
		c.MaxRows = new(max(rows+rapid.Int64Range(-1, 1).Draw(t, "slack"), 0))
		_, _, err := tryEncode(settings, c.query(t, settings), spec.Write{})
		if rows > *c.MaxRows || strings.HasPrefix(string(c.Validate), "1") && c.repeats(c.left) ||
			strings.HasSuffix(string(c.Validate), "1") && c.repeats(c.right) {
			_ = failure(t, err, diag.CheckError)
		} else {
			equal(t, "error", err, nil)
		}
	})
}

func TestHeadsOfJoinsConcatenate(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		c, settings := drawJoin(t), drawSettings(t)
		all, n := c.result(), rapid.IntRange(0, 50).Draw(t, "head")
		query := &spec.Concat{Inputs: []spec.Query{&spec.Head{Input: c.query(t, settings), Rows: int64(n)}, c.query(t, settings)}}
		want := table{all.names, slices.Concat(all.rows[:min(n, len(all.rows))], all.rows)}
		equal(t, "rows", encode(t, settings, query, spec.Write{}), want.csv())
	})
}

// A side of this size is indexed by several threads, prefetched, and spans pages of keys.
func TestLargeJoin(t *testing.T) {
	t.Parallel()
	const keys = 140_000
	var left, right, want strings.Builder
	left.WriteString("k\n")
	right.WriteString("k,v\n")
	want.WriteString("k,v\n")
	name := func(i int) string { return fmt.Sprint(strings.Repeat("key-", i%5), i) }
	for i := range 2 * keys {
		fmt.Fprintf(&right, "%s,%d\n", name(i%keys), i)
	}
	for i := range keys {
		k := i * 7919 % (2 * keys)
		if fmt.Fprintln(&left, name(k)); k < keys {
			fmt.Fprintf(&want, "%s,%d\n%[1]s,%[3]d\n", name(k), k, k+keys)
		} else {
			fmt.Fprintf(&want, "%s,\n", name(k))
		}
	}
	settings := spec.Settings{Threads: 4}
	join := &spec.Join{Left: typed(left.String()), Right: typed(right.String()), Kind: spec.Left, Keys: []spec.Key{{Left: "k", Right: "k"}}}
	if encode(t, settings, viaParquet(t, settings, join), spec.Write{}) != want.String() {
		t.Fatal("the rows differ")
	}
}

func TestMergeJoinsAgreeWithTheModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		c := drawJoin(t)
		c.Trim, c.IgnoreCase, c.NullsEqual, c.Sorted = false, false, false, true
		// Both sides are read alike, as text or as their types, and put in order by the sort that has its own model.
		var keys []spec.SortKey
		c.Keys, c.parquet = c.Keys[:1], [2]bool{}
		c.left.names, c.right.names = append([]string{"k0"}, renamed("l", c.left.names[1:])...), append([]string{"k0"}, renamed("r", c.right.names[1:])...)
		if c.types[0] == nil || c.types[1] == nil || c.Keys[0].Type != "" {
			c.types = [2][]string{}
		}
		keys = append(keys, spec.SortKey{Column: "k0", NullsFirst: rapid.Bool().Draw(t, "nulls first")})
		for side, tab := range []*table{&c.left, &c.right} {
			// To a sort a blank among numbers is a missing value, and to a join it is a key.
			tab.rows = slices.DeleteFunc(tab.rows, func(row []cell) bool { return row[0] != nil && *row[0] == " " })
			sorted := encode(t, spec.Settings{}, &spec.Sort{Input: typed(tab.csv(), c.types[side]...), Keys: keys}, spec.Write{NoHeader: true})
			tab.rows, _ = parseCSV(sorted, len(tab.names), true)
		}
		for range 3 {
			settings := drawSettings(t)
			join := c.query(t, settings)
			var lost strings.Builder
			join.UnmatchedRight = &spec.Output{Writer: &lost}
			got, report, err := tryEncode(settings, join, spec.Write{})
			equal(t, "error", err, nil)
			equal(t, "rows", got, c.result().csv())
			equal(t, "report", report.Joins[0], c.report())
			equal(t, "unmatched right", lost.String(), c.unmatched(c.right, c.left).csv())
		}
	})
}

func renamed(prefix string, names []string) (out []string) {
	for _, name := range names {
		out = append(out, prefix+name)
	}
	return out
}

func TestSortedIsVerifiedOnEveryRow(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		bad, text := rapid.IntRange(1, 99).Draw(t, "row"), "k\n"
		for i := range 100 {
			text += fmt.Sprintln(map[bool]int{true: -1, false: i}[i == bad])
		}
		join := &spec.Join{Left: typed(text), Right: typed("k\n0\n"), Keys: []spec.Key{{Left: "k", Right: "k"}}, Sorted: true}
		if rapid.Bool().Draw(t, "swap") {
			join.Left, join.Right = join.Right, join.Left
		}
		_, _, err := tryEncode(drawSettings(t), join, spec.Write{})
		e := failure(t, err, diag.DataError)
		equal(t, "line", e.Place.Line, int64(bad+2))
		equal(t, "hint", strings.Contains(e.Hint.String(), "--sorted"), true)
	})
}

func TestThreeInputsGiveOneAnswerInEitherGrouping(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var tables [3]table
		for i := range tables {
			tables[i] = drawTable(t, []string{"k", fmt.Sprint("v", i)}, [][]string{textKeys, payloads[:3]})
		}
		on, settings := spec.Join{Kind: spec.Inner, Keys: []spec.Key{{Left: "k", Right: "k"}}}, drawSettings(t)
		first, second := on, on
		first.Left, first.Right, second.Left, second.Right = typed(tables[0].csv()), typed(tables[1].csv()), &first, typed(tables[2].csv())
		got, report, err := tryEncode(settings, &second, spec.Write{})
		equal(t, "error", err, nil)
		equal(t, "rows", got, modelJoin{on, modelJoin{on, tables[0], tables[1]}.result(), tables[2]}.result().csv())
		equal(t, "regrouped", strings.Contains(fmt.Sprint(report.Notes), "was joined to") || !settings.PreferReorder || settings.NoOptimizer, true)
	})
}

// Runs of one key, and of no key, that are longer than any window.
func TestMergeJoinOutlastsLongRuns(t *testing.T) {
	t.Parallel()
	run := func(key string, rows int) string { return strings.Repeat(key+","+strings.Repeat("x", 60)+"\n", rows) }
	var unique string
	for i := range 3000 {
		unique += fmt.Sprintf("%d,y\n", 10+i)
	}
	short := "k,w\n" + run("5", 1) + unique + run("9999", 1)
	for _, long := range []string{run("", 40_000) + unique, unique + run("", 40_000), run("5", 40_000) + unique, unique + run("9999", 40_000)} {
		for _, sides := range [][2]string{{"k,v\n" + long, short}, {short, "k,v\n" + long}} {
			join := func(sorted bool) spec.Query {
				return &spec.Join{Left: typed(sides[0]), Right: typed(sides[1]), Kind: spec.Full, Keys: []spec.Key{{Left: "k", Right: "k"}}, Sorted: sorted}
			}
			got := encode(t, spec.Settings{MemoryLimit: 12 << 20, Threads: 2}, join(true), spec.Write{})
			equal(t, "same rows as by hash", got == encode(t, spec.Settings{}, join(false), spec.Write{}), true)
		}
	}
}
