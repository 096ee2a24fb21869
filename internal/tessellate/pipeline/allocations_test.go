//go:build !race

package pipeline_test

import (
	"strings"
	"testing"
)

// The race detector empties pools at random, so that the standard library allocates.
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
