package engine_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/spec"
)

// drawKeyed draws a table of the keys k and j, then v and w, and the way to read it: as text, or with dictionaries.
func drawKeyed(t *rapid.T) (table, func() spec.Query) {
	tab := drawTable(t, []string{"k", "j", "v", "w"}, [][]string{groupKeys, floatKeys, smallIntegers, words})
	content, numbers := tab.csv(), rapid.SampledFrom([]string{"", "int64", "int16"}).Draw(t, "type of v")
	if !rapid.Bool().Draw(t, "looked up") {
		return tab, func() spec.Query { return typed(content, "", "float64", numbers) }
	}
	numbered := table{names: append([]string{"n"}, tab.names...)}
	for i, row := range tab.rows {
		numbered.rows = append(numbered.rows, append([]cell{text(i)}, row...))
	}
	return tab, func() spec.Query { // a small build side becomes dictionaries
		numbers := &spec.Select{Input: typed(numbered.csv()), Columns: spec.Expression{Text: "n"}}
		join := &spec.Join{Left: numbers, Right: typed(numbered.csv(), "", "", "float64"), Keys: []spec.Key{{Left: "n", Right: "n"}}}
		return &spec.Select{Input: join, Drop: []string{"n"}}
	}
}

func TestGroupAgreesWithTheModel(t *testing.T) {
	t.Parallel()
	models := maps.Clone(aggregateModels)
	models["histogram(v::int64)"] = func(members []member) cell {
		var entries []string
		for _, value := range firstOfEach(valuesOf(members)) {
			count := len(slices.DeleteFunc(valuesOf(members), func(other int64) bool { return other != value }))
			entries = append(entries, fmt.Sprintf(`{"value":%d,"count":%d}`, value, count))
		}
		return jsonList(entries)
	}
	rapid.Check(t, func(t *rapid.T) {
		tab, input := drawKeyed(t)
		keys, drop := rapid.IntRange(0, 2).Draw(t, "keys"), rapid.Bool().Draw(t, "drop")
		calls, list, names := drawCalls(t, models)
		want, groups := table{names: slices.Concat(tab.names[:keys], names)}, groupsOf(tab.rows, keys)
		if keys == 0 && groups == nil {
			groups, tab.rows = [][]int{nil}, [][]cell{nil}
		}
		for _, rows := range groups {
			var members []member
			for _, i := range rows {
				members = append(members, memberOf(i, tab.rows[i]))
			}
			row := slices.Clone(tab.rows[nthOf(rows, 0)][:keys])
			if drop && slices.Contains(row, nil) {
				continue
			}
			for _, call := range calls {
				row = append(row, models[call](members))
			}
			want.rows = append(want.rows, row)
		}
		for range 2 {
			group := &spec.Group{Input: input(), By: tab.names[:keys], Aggregates: list, DropNullKeys: drop}
			equal(t, "rows", encode(t, drawSettings(t), group, spec.Write{}), want.csv())
		}
	})
}

func TestMergedCollectionsEqualThoseOfAllTheRows(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		_, input := drawKeyed(t)
		group := func(input spec.Query, list string, by ...string) spec.Query {
			return &spec.Group{Input: input, By: by, Aggregates: spec.Expression{Text: list}}
		}
		sorted := func() spec.Query { return &spec.Sort{Input: input(), Keys: []spec.SortKey{{Column: "j"}}} }
		const parts = "list(w respect nulls) as l, set(w) as s, histogram(w respect nulls) as h"
		merged := group(group(sorted(), parts, "k", "j"), "merge_lists(l) as l, merge_sets(s) as s, merge_histograms(h) as h", "k")
		equal(t, "rows", encode(t, drawSettings(t), merged, spec.Write{}), encode(t, spec.Settings{}, group(sorted(), parts, "k"), spec.Write{}))
	})
}

func TestDedupAgreesWithTheModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		tab, input := drawKeyed(t)
		keys := rapid.IntRange(1, 4).Draw(t, "keys")
		dedup := spec.Dedup{By: tab.names[:keys%4], Keep: rapid.SampledFrom([]spec.Keep{"", "last", "none"}).Draw(t, "keep"), NullsDistinct: rapid.Bool().Draw(t, "apart")}
		var kept []int
		for _, rows := range groupsOf(tab.rows, keys) {
			switch {
			case len(rows) == 1 || dedup.NullsDistinct && slices.Contains(tab.rows[rows[0]][:keys], nil):
				kept = append(kept, rows...)
			case dedup.Keep != spec.KeepNone:
				kept = append(kept, nthOf(rows, map[spec.Keep]int{"last": -1}[dedup.Keep]))
			}
		}
		want := table{names: tab.names}
		for _, i := range slices.Sorted(slices.Values(kept)) {
			want.rows = append(want.rows, tab.rows[i])
		}
		dedup.Input = input()
		equal(t, "rows", encode(t, drawSettings(t), &dedup, spec.Write{}), want.csv())
	})
}

func TestAggregatesOfHardValues(t *testing.T) {
	t.Parallel()
	const most, nines = "9223372036854775807", "99999999999999999999999999999999999999"
	for _, c := range []struct{ list, kind, cells, want string }{
		{"sum(x)", "", "0.10 0.20", "0.30"},
		{"sum(x), mean(x)", "", "1 2.5 1e2 \"\" 0.000000000000000000001", "103.500000000000000000001,25.875"},
		{"sum(x)", "", nines + " " + nines + " -" + nines, nines},
		{"sum(x)", "", nines + " 1", "more than 38 digits"},
		{"sum(x)", "", nines + " 0.1", "more than 38 digits"},
		{"sum(x)", "", "1 n/k", `in:3: column "x": "n/k" is not a number`},
		{"median(x)", "", "1 n/k", `in:3: column "x": "n/k" is not a number`},
		{"sum(x)", "int64", most + " " + most + " -" + most, most},
		{"sum(x)", "int64", most + " 1", "does not fit in 64 bits"},
		{"mean(x)", "int64", most + " " + most, "9.223372036854776e+18"},
		{"sum_overflow(x)", "int64", most + " 1", `"{""sum"":null,""overflow"":true}"`},
		{"sum_overflow(x)", "decimal(38,0)", nines + " 1", `"{""sum"":null,""overflow"":true}"`},
		{"sum(x), max(x)", "uint64", "18446744073709551615 1", "18446744073709551616,18446744073709551615"},
		{"sum(x)", "float64", "1e100 1 -1e100", "1.0"},
		{"sum(x), min(x), max(x)", "float64", "inf 1 -0.0", "inf,-0.0,inf"},
		{"min(x), max(x), count(distinct x)", "float32", "NaN 0.1 NaN", "0.1,NaN,2"},
		{"product(x)", "int64", most + " " + most + " 0", "0"},
		{"product(x)", "int64", "-4294967296 2147483648", "-9223372036854775808"},
		{"product(x)", "int64", "4294967296 2147483648", "does not fit in 64 bits"},
		{"variance(x), std(x, 0)", "", "1000000001 1000000003", "2.0,1.0"},
		{"corr(x, 3 * x), corr(x, 1000000001 - x), corr(x, 7), corr(x, null::float64)", "", "1000000001 1000000003 1000000005", "1.0,-1.0,,"},
		{"round(corr(x, nullif(x * x, 25)), 12)", "int64", "1 5 2 3", "0.989743318611"},
		{"corr(x, x)", "", "1", ""},
		{"covar_samp(x, -x), covar_pop(x, x), var_pop(x), stddev_pop(x)", "", "1 3", "-2.0,1.0,1.0,1.0"},
		{"sum(x) filter (where x > 1), count(*) filter (where x > 2), count_if(x > 9), sum(6 // x) filter (where x <> 0)", "", "0 2 3.0", "5.0,1,0,5"},
		{"max(x) filter (where x < 50), arg_min(x, -x) filter (where x < 50), last(x ignore nulls) filter (where x < 10)", "", "9 10 NA 99", "10,10,9"},
		{"nth(x, 1) filter (where x > 1)", "", "1 2", "only with ignore nulls"},
		{"string_agg(x, '+'), string_agg(distinct x, ''), string_agg(x) filter (where x = 'z'), any_value(x)", "", "b a b", "b+a+b,ba,,b"},
		{"bool_and(x), bool_or(x), bool_or(x = 'n')", "", "true false", "false,true,false"},
		{"corr(x, -x), round(corr(x, x / 1e160), 12), round(std(x) / 1e160, 12)", "float64", "0 1e160 2e160", "-1.0,1.0,1.0"},
		{"corr(x, -x), round(corr(x, x * 1e200), 12), round(std(x) * 1e200, 12)", "float64", "2e-200 0 1e-200", "-1.0,1.0,1.0"},
		{"corr(x, x), round(std(x, 0) / 1e308, 12)", "float64", "1.5e308 -1.5e308", "1.0,1.5"},
		{"round(variance(x) / 1e76, 9), round(corr(x, x / 1e38), 12)", "float64", "1e38 3e38 5e38 7e38 9e38", "10.0,1.0"},
		{"sum(x), mean(x), max(x)", "duration", "1h 90m -1s", "2h29m59s,49m59.666666s,1h30m"},
		{"sum(x), bit_and(x), min(x)", "bool", "true false true", "2,false,false"},
		{"min(x), max(x)", "", "2024-01-01T05:00+09:00 2024-01-01T01:00Z", "2024-01-01T05:00+09:00,2024-01-01T01:00Z"},
		{"min(x), max(x)", "", "2024-01-01T05:00+09:00 2024-01-01T01:00Z soon", "2024-01-01T01:00Z,soon"},
		{"quantile(x, 0.4, 'lower'), quantile(x, 0.4, 'higher'), quantile(x, 0.4, 'midpoint'), quantile(x, 0.4, 'nearest')", "", "40 10 30 20", "20.0,30.0,25.0,20.0"},
		{"set(x, 'nans distinct')", "float64", "NaN 1 NaN 1", `"[""NaN"",1.0,""NaN""]"`},
	} {
		for _, settings := range []spec.Settings{{}, {BatchRows: 1, MorselBytes: 1, Threads: 3, ForceSpills: true}} {
			input := func() spec.Query { return typed("x\n"+strings.ReplaceAll(c.cells, " ", "\n")+"\n", c.kind) }
			window := &spec.Select{Input: &spec.Window{Input: input(), Aggregates: spec.Expression{Text: c.list}}, Drop: []string{"x"}}
			for _, query := range []spec.Query{&spec.Group{Input: input(), Aggregates: spec.Expression{Text: c.list}}, window} {
				got, _, err := tryEncode(settings, query, spec.Write{NoHeader: true})
				if first, _, _ := strings.Cut(got, "\n"); err == nil && first != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
					t.Errorf("%T %s of %s: got %q and %v, want %s", query, c.list, c.cells, got, err, c.want)
				}
			}
		}
	}
}

func TestAnAggregateMayHaveAnOrderAndTakeEachValueOnce(t *testing.T) {
	t.Parallel()
	const rows = "k,x,at\nb,5,10\na,1,9\nb,,8\nb,7,100\nb,5,9\na,1,\n"
	for list, want := range map[string]string{
		"sum(distinct x), sum(x), sum(distinct x) filter (where at < 10)":                                   "b,12,17,5\na,1,2,1\n",
		"string_agg(x, '' order by at desc), string_agg(distinct x, '' order by at), string_agg(at, ' ')":   "b,755,57,10 8 100 9\na,11,1,9\n",
		"first(x order by at), first(x order by at ignore nulls), last(at order by x nulls first, at desc)": "b,,5,100\na,1,1,\n",
		"first(x) filter (where at < 10), last(at) filter (where x = 5), nth(at, -2 order by at)":           "b,,9,10\na,1,,9\n",
		"len(list(x order by at respect nulls)), set(x order by at desc)[1], max(at order by x)":            "b,4,7,100\na,2,1,9\n",
	} {
		rapid.Check(t, func(t *rapid.T) {
			group := &spec.Group{Input: typed(rows), By: []string{"k"}, Aggregates: spec.Expression{Text: list}}
			equal(t, list, encode(t, drawSettings(t), group, spec.Write{NoHeader: true}), want)
		})
	}
}

func TestAFloatSumOverflowsOnlyIfItsResultDoes(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.Permutation([]string{
			"a,-inf", "a,1e308", "a,1e308", "b,1e308", "b,1e308", "b,-1e308", "b,-1e308", "b,2.5", "c,1e308", "c,1e308", "d,inf", "d,-inf",
		}).Draw(t, "rows")
		group := &spec.Group{
			Input: typed("k,v\n"+strings.Join(rows, "\n"), "", "float64"), By: []string{"k"}, Aggregates: spec.Expression{Text: "sum(v) as s, mean(v) as m"},
		}
		got := encode(t, drawSettings(t), &spec.Sort{Input: group, Keys: []spec.SortKey{{Column: "k"}}}, spec.Write{})
		equal(t, "sums", got, "k,s,m\na,-inf,-inf\nb,2.5,0.5\nc,inf,1e+308\nd,NaN,NaN\n")
	})
}
