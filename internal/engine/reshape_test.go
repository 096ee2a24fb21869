package engine_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

func all(input spec.Query) spec.Query {
	return &spec.Select{Input: input, Columns: spec.Expression{Text: "*"}}
}

func TestTransposeAgreesWithTheModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		names := []string{"a", "b c", "d", "e"}[:rapid.IntRange(1, 4).Draw(t, "columns")]
		cells := append([]string{strings.Repeat("long ", 60)}, payloads...)
		tab, named := drawTable(t, names, slices.Repeat([][]string{cells}, len(names))), rapid.Bool().Draw(t, "header")
		want, transpose := table{names: []string{"Column1"}}, spec.Transpose{}
		for c, name := range names {
			want.rows = append(want.rows, []cell{&name})
			for _, row := range tab.rows {
				want.rows[c] = append(want.rows[c], row[c])
			}
		}
		for i := range tab.rows {
			if want.names = append(want.names, fmt.Sprint("Column", i+2)); named {
				want.names[i+1] = fmt.Sprint("row ", i)
				tab.rows[i] = append(tab.rows[i], &want.names[i+1])
			}
		}
		if named {
			tab.names, want.names[0], transpose.Header = append(slices.Clip(names), "h"), "h", "h"
		}
		for _, query := range []spec.Query{&transpose, all(&transpose)} { // as cells, and as columns
			transpose.Input = typed(tab.csv())
			out, report, err := tryEncode(drawSettings(t), query, spec.Write{})
			equal(t, "error", err, nil)
			equal(t, "rows", out, want.csv())
			equal(t, "count", report.Rows, int64(len(names)))
		}
	})
}

func TestPivotAndUnpivotAgreeWithTheModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		tab := drawTable(t, []string{"k", "name", "v", "w"}, [][]string{groupKeys, {"x", "y", "a name that is not inline"}, smallIntegers, words})
		var names []cell
		wide, long := table{names: []string{"k"}}, table{names: []string{"k", "name", "value"}}
		for _, row := range tab.rows {
			if !slices.ContainsFunc(names, func(name cell) bool { return keyOf([]cell{name}) == keyOf(row[1:2]) }) {
				names, wide.names = append(names, row[1]), append(wide.names, *cmp.Or(row[1], text("null")))
			}
		}
		for _, rows := range groupsOf(tab.rows, 1) {
			out := []cell{tab.rows[rows[0]][0]}
			for c, name := range names {
				var members []member
				for _, i := range rows {
					if keyOf(tab.rows[i][1:2]) == keyOf([]cell{name}) {
						members = append(members, memberOf(i, tab.rows[i]))
					}
				}
				out = append(out, aggregateModels["sum(v)"](members))
				long.rows = append(long.rows, []cell{out[0], &wide.names[c+1], out[c+1]})
			}
			wide.rows = append(wide.rows, out)
		}
		pivot := &spec.Pivot{Input: typed(tab.csv()), By: []string{"k"}, Names: "name", Values: "v", Function: "sum"}
		if equal(t, "wide", encode(t, drawSettings(t), pivot, spec.Write{}), wide.csv()); len(names) == 0 {
			return
		}
		unpivot := &spec.Unpivot{Input: typed(wide.csv()), By: []string{"k"}}
		equal(t, "long", encode(t, drawSettings(t), unpivot, spec.Write{}), long.csv())
		equal(t, "wide again", encode(t, drawSettings(t), &spec.Pivot{Input: typed(long.csv()), Names: "name", Values: "value"}, spec.Write{}), wide.csv())
	})
}

func TestExplodeAgreesWithTheModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		tab := drawTable(t, []string{"p", "parts"}, [][]string{payloads, {"", "a", "a;;b", ";", "a part that is not inline;c", strings.Repeat("x;", 70)}})
		explode := &spec.Explode{Input: typed(tab.csv()), Column: "parts", Split: ";", Position: "at", Outer: rapid.Bool().Draw(t, "outer")}
		want, dropped := table{names: []string{"p", "at", "parts"}}, 0
		for _, row := range tab.rows {
			if row[1] != nil && *row[1] != "" {
				for i, part := range strings.Split(*row[1], ";") {
					want.rows = append(want.rows, []cell{row[0], text(i), map[bool]cell{true: &part}[part != ""]})
				}
			} else if dropped++; explode.Outer {
				want.rows, dropped = append(want.rows, []cell{row[0], nil, nil}), 0
			}
		}
		out, report, err := tryEncode(drawSettings(t), explode, spec.Write{})
		equal(t, "error", err, nil)
		equal(t, "rows", out, want.csv())
		equal(t, "note", strings.Contains(strings.Join(report.Notes, ""), fmt.Sprintf("left out %d row", dropped)), dropped > 0)
	})
}

func TestMergeIsASortOfItsInputsInTurn(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		list := rapid.SampledFrom(ascendingValues).Draw(t, "values")
		values := slices.DeleteFunc(strings.Split(strings.Join(list[1:], "|"), "|"), func(value string) bool { return value == "2024-01-01" })
		keys := []spec.SortKey{{Column: "k", Descending: rapid.Bool().Draw(t, "desc"), NullsFirst: rapid.Bool().Draw(t, "nulls")}}
		merge, concat := &spec.Merge{Keys: keys}, new(spec.Concat)
		for range rapid.IntRange(1, 4).Draw(t, "inputs") {
			content := drawTable(t, []string{"k", "p"}, [][]string{values, payloads}).csv()
			merge.Inputs, concat.Inputs = append(merge.Inputs, &spec.Sort{Input: typed(content, list[0]), Keys: keys}), append(concat.Inputs, typed(content, list[0]))
		}
		equal(t, "rows", encode(t, drawSettings(t), merge, spec.Write{}), encode(t, spec.Settings{}, &spec.Sort{Input: concat, Keys: keys}, spec.Write{}))
	})
}

func TestMergeNamesTheFirstRowOutOfOrder(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		lines, at := strings.Fields(numbers(40)), rapid.IntRange(2, 40).Draw(t, "row")
		lines[at] = rapid.SampledFrom([]string{"-1", "2024-01-01"}).Draw(t, "cell")
		merge := &spec.Merge{Inputs: []spec.Query{typed(numbers(30)), typed(strings.Join(lines, "\n"))}, Keys: []spec.SortKey{{Column: "n"}}}
		_, _, err := tryEncode(drawSettings(t), merge, spec.Write{})
		if e := failure(t, err, diag.DataError); lines[at] == "-1" {
			equal(t, "line", e.Place.Line, int64(at+1))
		}
	})
}

// numbers returns a column n that counts from 0.
func numbers(rows int) string {
	var out strings.Builder
	out.WriteString("n\n")
	for i := range rows {
		fmt.Fprintln(&out, i)
	}
	return out.String()
}

func drawn(t failer, settings spec.Settings, rows int, sample spec.Sample) (picked []int) {
	sample.Input = typed(numbers(rows))
	for line := range strings.FieldsSeq(encode(t, settings, &sample, spec.Write{NoHeader: true})) {
		row, _ := strconv.Atoi(line)
		picked = append(picked, row)
	}
	return picked
}

func TestSampleDependsOnlyOnItsSeed(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.IntRange(0, 90).Draw(t, "rows")
		sample := spec.Sample{Rows: rapid.Int64Range(0, 100).Draw(t, "wanted"), Seed: rapid.Uint64().Draw(t, "seed"), Replace: rapid.Bool().Draw(t, "replace")}
		picked, want := drawn(t, drawSettings(t), rows, sample), min(int(sample.Rows), rows)
		equal(t, "rows", fmt.Sprint(picked), fmt.Sprint(drawn(t, spec.Settings{}, rows, sample)))
		equal(t, "in order", slices.IsSorted(picked), true)
		if !sample.Replace {
			picked = slices.Compact(picked)
		} else if rows > 0 {
			want = int(sample.Rows)
		}
		equal(t, "number", len(picked), want)
	})
}

func TestSampleIsFair(t *testing.T) {
	t.Parallel()
	const rows, size, seeds = 10, 3, 1500
	for _, replace := range []bool{false, true} {
		var counts [rows]float64
		repeats := 0.0
		for seed := range uint64(seeds) {
			picked := drawn(t, spec.Settings{MemoryLimit: 1 << 30}, rows, spec.Sample{Rows: size, Seed: seed, Replace: replace})
			for _, row := range picked {
				counts[row]++
			}
			if len(slices.Compact(picked)) < size {
				repeats++
			}
		}
		if chance := 1 - 0.9*0.8; replace && math.Abs(repeats-chance*seeds) > 4*math.Sqrt(chance*seeds) {
			t.Errorf("%v of %d samples repeat a row, and the chance of that is %v", repeats, seeds, chance)
		}
		const expected = seeds * size / rows
		if slices.Max(counts[:])-slices.Min(counts[:]) > 6*math.Sqrt(expected) {
			t.Errorf("with replace %t, rows that should each be drawn %d times were drawn %v times", replace, expected, counts)
		}
	}
}

// TestVerbsWorkBeyondTheirMemory has one key for half the rows, and a key of its own for each of the others.
func TestVerbsWorkBeyondTheirMemory(t *testing.T) {
	t.Parallel()
	const rows, limit = 200_000, 12 << 20
	var in strings.Builder
	in.WriteString("k,n,pad\n")
	for i := range rows {
		fmt.Fprintf(&in, "%d,%d,%060d\n", i%2*i, i*7919%rows, i)
	}
	list := func(text string) spec.Expression { return spec.Expression{Text: text} }
	order := []spec.SortKey{{Column: "n"}}
	for name, query := range map[string]func(spec.Query) spec.Query{
		"group": func(in spec.Query) spec.Query {
			return &spec.Group{Input: in, By: []string{"k"}, Aggregates: list("sum(n), max(pad), median(n), count(distinct pad)")}
		},
		"window": func(in spec.Query) spec.Query {
			return &spec.Window{Input: in, By: []string{"k"}, Order: order, Rows: "50000,unbounded", Aggregates: list("sum(n), min(pad), dense_rank()")}
		},
		"range": func(in spec.Query) spec.Query {
			return &spec.Window{Input: in, Order: order, Range: "70000,10", Aggregates: list("mean(n), first(pad)")}
		},
		"dedup":     func(in spec.Query) spec.Query { return &spec.Dedup{Input: in, By: []string{"k"}, Keep: spec.KeepLast} },
		"sample":    func(in spec.Query) spec.Query { return &spec.Sample{Input: in, Rows: rows / 2} },
		"redraw":    func(in spec.Query) spec.Query { return &spec.Sample{Input: in, Rows: rows, Replace: true} },
		"transpose": func(in spec.Query) spec.Query { return &spec.Transpose{Input: in, Header: "pad"} },
		"pivot": func(in spec.Query) spec.Query {
			return &spec.Pivot{Input: &spec.Select{Input: in, Columns: list("pad, n % 3 as m, n")}, Names: "m", Values: "n"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, report, err := tryEncode(spec.Settings{MemoryLimit: limit, Threads: 2}, query(typed(in.String())), spec.Write{})
			equal(t, "error", err, nil)
			equal(t, "spilled", report.Spilled > 0, true)
			equal(t, "the same rows", got == encode(t, spec.Settings{}, query(typed(in.String())), spec.Write{}), true)
		})
	}
}
