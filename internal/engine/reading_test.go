package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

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

func TestASheetsTextIsNeverGivenAType(t *testing.T) {
	text := func(value string) string { return `<c t="inlineStr"><is><t>` + value + `</t></is></c>` }
	sheet := `<worksheet><sheetData><row>` + text("list") + text("day") + text("ok") + text("n") + `</row>` +
		`<row>` + text("101,102,103") + text("2024-01-31") + text("true") + `<c><v>5</v></c></row>` +
		`<row>` + text("104,105") + text("2024-02-01") + text("false") + `<c t="e"><v>#N/A</v></c></row></sheetData></worksheet>`
	content := book(t, sheet, parts{"book": `<workbook><sheet name="only" id="1"/></workbook>`})
	equal(t, "rows", encode(t, spec.Settings{}, scan(content, spec.Read{}), spec.Write{Format: "jsonl"}),
		`{"list":"101,102,103","day":"2024-01-31","ok":"true","n":5}`+"\n"+`{"list":"104,105","day":"2024-02-01","ok":"false","n":null}`+"\n")
}
