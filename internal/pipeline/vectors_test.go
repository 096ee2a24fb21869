package pipeline_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestStatementsTakeDictionariesAndNestedValues(t *testing.T) {
	inFolder(t, "in.jsonl", `{"k":"a","s":{"n":1,"l":[1,null]}} / {"k":" ","s":null} / {"k":null,"s":{"n":2,"l":[]}} / {"k":"a","s":{"n":3,"l":[3]}}`,
		"team.csv", "tid,tname / 1, / 2,blue / 3,07")
	if got := runWith(settings[0], `{"source": {"inputs": ["in.jsonl"], "options": {}}, "sink": {"output": "in.parquet", "options": {}}}`, ""); got != "" {
		t.Fatal(got)
	}
	for statements, want := range map[string]string{
		"s ~/l.:.[13]/ ; s ^fromJson{} -> n|int + l":                                                                  `a,1,"[1,null]" / a,3,[3]`,
		"^trimToNull{} -> ; s -> ; ^toJson{} -> ; json ~/null/":                                                       `"{""k"":null}" / "{""k"":null}"`,
		"k|string|a ; s ~/^$/ ; ^fixedWidth{width:3, insertAt:0} ->":                                                  ", ,",
		"s ^fromJson{} -> n ; team(tid) m(n) +right{} -> tname ; tname ~/^(07)?$/ ; tname|int ; k ^trimToNull{} -> j": "0,1,a / 0,, / 7,3,a",
	} {
		check(t, fmt.Sprintf(`{"source": {"inputs": ["in.parquet"]}, "sources": {"team": {"inputs": ["team.csv"], %s}}, "transform": %s}`,
			header, asJSON(strings.Split(statements, " ; "))), "", want)
	}
}

func TestStatementsAllocateNothingForARow(t *testing.T) {
	const rows, row = 20_000, `2024-03-05T01:32:10Z,1.5,"{""\u006b"":""a\nb""}",Mar 2024 PST` + "\n"
	inFolder(t)
	file := `{"source": {"inputs": ["-"], "schema": {"format": "csv", "declared": ["t|Instant", "x|double", "j|json", "d|DateTime|MMM yyyy z"]}},
		"transform": ["x ~/1/", "j ^fromJson{} +> k", "^trimToNull{} ->", "^hash{bits:128} +> h", "^tsid{format:%X} +> i", "1 => c|int", "^toJson{} +> all"],
		"sink": {"output": "out", "schema": {"format": "parquet"}, "partitions": ["t +> y|DateTime|yyyy"]}}`
	allocations := func(n int) float64 {
		return testing.AllocsPerRun(1, func() {
			if got := runWith(settings[0], file, strings.Repeat(row, n)); got != "" {
				t.Fatal(got)
			}
		})
	}
	if each := (allocations(2*rows) - allocations(rows)) / rows; each > 0.5 {
		t.Errorf("a row takes %.1f allocations", each)
	}
}
