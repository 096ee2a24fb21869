package engine_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
)

// Two odd cells lie anywhere among plain ones, in a file, a stream or JSON's strings, and the whole column decides what they are.
func TestAColumnHasOneReadingWhereverItsOddCellsLie(t *testing.T) {
	t.Parallel()
	const plain = 3000 // cells, which reach beyond the first rows that a reader looks at
	dir := t.TempDir()
	rapid.Check(t, func(rt *rapid.T) {
		c := rapid.SampledFrom([]struct{ first, second, want string }{
			{"NA", "12", "3001,7,12"}, {"", "n/a", "3000,7,7"}, {"NA", "DE", "3002,7,NA"}, {"NULL", `say "a"`, `3002,7,"say ""a"""`},
			{"($5)", " 80 ", "3002,($5), 80 "}, {"1,299.99", `\N`, `3001,7,"1,299.99"`}, {"-inf", "NaN", "3002,-inf,NaN"},
			{"$5", "€6", "two currencies, $ and €"}, {"1,234", "NA", "may be 1234 or 1.234"},
		}).Draw(rt, "case")
		cells := slices.Repeat([]string{"7"}, plain)
		for _, odd := range []string{c.first, c.second} {
			cells = slices.Insert(cells, rapid.SampledFrom([]int{0, 1, plain / 2, plain - 90, plain - 1, plain}).Draw(rt, "place"), odd)
		}
		var csv, json strings.Builder
		csv.WriteString("x,filler\n")
		for _, cell := range cells {
			fmt.Fprintf(&csv, "\"%s\",some filler\n", strings.ReplaceAll(cell, `"`, `""`))
			fmt.Fprintf(&json, "{\"x\":%q}\n", cell)
		}
		input := scan(csv.String(), spec.Read{})
		switch rapid.SampledFrom([]string{"stream", "stream", "file", "json"}).Draw(rt, "input") {
		case "file":
			input = &spec.Scan{Path: fileWith(t, dir, "in.csv", csv.String())}
		case "json":
			input = scan(json.String(), spec.Read{})
		}
		query := &spec.Group{Input: input, Aggregates: spec.Expression{Text: "count(x), min(x), max(x)"}}
		got, _, err := tryEncode(drawSettings(rt), query, spec.Write{NoHeader: true})
		if err != nil && strings.Contains(err.Error(), c.want) {
			return
		}
		equal(rt, "error", err, nil)
		equal(rt, "count, least and greatest", got, c.want+"\n")
	})
}

// drawnKinds spell a value, which may be negative, in ways that one column may mix. sum says how a total of such values prints.
var drawnKinds = []struct {
	spellings []func(int) string
	sum       func(int) string
}{
	{[]func(int) string{strconv.Itoa, accounting(" %d ", "%d-")}, strconv.Itoa},
	{[]func(int) string{accounting("$%d", "($%d)"), accounting(" $ %d ", "-$%d")}, strconv.Itoa},
	{[]func(int) string{accounting("%d kr", "-%d kr"), accounting("kr %d", "kr -%d")}, strconv.Itoa},
	{[]func(int) string{accounting("%dh", "-%dh"), accounting("%d:00:00", "-%d:00:00"), accounting("%d hours", "-%d hours")},
		func(hours int) string { return string(column.Interval{Seconds: int64(hours) * 3600}.AppendText(nil)) }},
}

func accounting(gain, loss string) func(int) string {
	return func(value int) string {
		if value < 0 {
			return fmt.Sprintf(loss, -value)
		}
		return fmt.Sprintf(gain, value)
	}
}

// A few words that a filter takes out change no value. They do make the column's marks text, which then stop what needs a value.
func TestOperationsAgreeOnAColumn(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		kind := drawnKinds[rapid.IntRange(0, len(drawnKinds)-1).Draw(rt, "kind")]
		values := rapid.SliceOfNDistinct(rapid.IntRange(-200, 200), 1, 12, rapid.ID).Draw(rt, "values")
		marks := rapid.SliceOfN(rapid.SampledFrom([]string{"NA", "null", "#N/A"}), 0, 2).Draw(rt, "marks")
		words := rapid.SliceOfN(rapid.SampledFrom([]string{"pending", "-"}), 0, min(2, len(values)-1)).Draw(rt, "words")
		slices.Sort(values)
		var cells, lines []string
		total := 0
		for _, value := range values {
			cells, total = append(cells, kind.spellings[rapid.IntRange(0, len(kind.spellings)-1).Draw(rt, "spelling")](value)), total+value
		}
		pivot := rapid.IntRange(0, len(cells)-1).Draw(rt, "pivot")
		for _, cell := range rapid.Permutation(slices.Concat(cells, marks, words)).Draw(rt, "order") {
			lines = append(lines, cell+","+cells[pivot])
		}
		settings := drawSettings(rt)
		run := func(of func(spec.Query) spec.Query) (string, error) {
			input := scan("x,pivot\n"+strings.Join(lines, "\n"), spec.Read{})
			kept := &spec.Filter{Input: input, Where: spec.Expression{Text: "x::text not in ('pending', '-')"}}
			got, _, err := tryEncode(settings, of(kept), spec.Write{NoHeader: true})
			return got, err
		}
		for aggregates, want := range map[string]string{
			"count(x), sum(x)":               fmt.Sprint(len(cells), ",", kind.sum(total)),
			"min(x), max(x)":                 cells[0] + "," + cells[len(cells)-1],
			"sum(x < pivot), min(x), max(x)": fmt.Sprint(pivot, ",", cells[0], ",", cells[len(cells)-1]),
		} {
			got, err := run(func(q spec.Query) spec.Query {
				return &spec.Group{Input: q, Aggregates: spec.Expression{Text: aggregates}}
			})
			if len(marks) > 0 && len(words) > 0 {
				equal(rt, aggregates+" is stopped", err != nil, true)
				continue
			}
			equal(rt, "error", err, nil)
			equal(rt, aggregates, got, want+"\n")
		}
		if len(marks) == 0 || len(words) == 0 {
			mean := func(x string) (string, error) {
				return run(func(q spec.Query) spec.Query { return &spec.Group{Input: q, Aggregates: spec.Expression{Text: x}} })
			}
			if kind.sum(1) == "1" { // a duration cannot be divided
				got, err := mean("avg(x) = sum(x) / count(x)")
				equal(rt, "error", err, nil)
				equal(rt, "the mean is the sum over the count", got, "true\n")
			}
			got, err := run(func(q spec.Query) spec.Query { return &spec.Sort{Input: q, Keys: []spec.SortKey{{Column: "x"}}} })
			equal(rt, "error", err, nil)
			for i, line := range strings.Split(got, "\n")[:len(cells)] {
				equal(rt, "sorted row", line, cells[i]+","+cells[pivot])
			}
		}
	})
}

func TestASheetsTextIsNeverGivenAType(t *testing.T) {
	text := func(value string) string { return `<c t="inlineStr"><is><t>` + value + `</t></is></c>` }
	sheet := `<worksheet><sheetData><row>` + text("list") + text("day") + text("ok") + text("n") + `</row>` +
		`<row>` + text("101,102,103") + text("2024-01-31") + text("true") + `<c><v>5</v></c></row>` +
		`<row>` + text("104,105") + text("2024-02-01") + text("false") + `<c t="e"><v>#N/A</v></c></row></sheetData></worksheet>`
	content := book(t, sheet, parts{"book": `<workbook><sheet name="only" id="1"/></workbook>`})
	equal(t, "rows", encode(t, spec.Settings{}, scan(content, spec.Read{}), spec.Write{Format: "jsonl"}),
		`{"list":"101,102,103","day":"2024-01-31","ok":"true","n":5}`+"\n"+`{"list":"104,105","day":"2024-02-01","ok":"false","n":null}`+"\n")
}
