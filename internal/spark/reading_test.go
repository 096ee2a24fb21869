package spark_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/tenon/tenon/internal/spec"
)

// Only the last task meets the cells that decide how each column is read.
func TestTasksReadAColumnAlike(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{LeastTasks: 3, BroadcastBytes: 1})
	rows := table("n,land,price,day", 3000, func(i int) string { return fmt.Sprintf("%d,NA,%d,01/02/2024", i, i) })
	lines := r.path(".jsonl")
	check(t, os.WriteFile(lines, []byte(table("", 3000, func(i int) string {
		return fmt.Sprintf(`{"n":"%d","land":"NA","price":%d,"day":"01/02/2024","in":{"day":"01/02/2024"}}`, i, i)
	})+`{"n":"NA","land":"DE","price":"($5)","day":"31/01/2024","in":{"day":"31/01/2024"}}`), 0o600))
	for _, input := range []spec.Query{r.csv(rows + "NA,DE,($5),31/01/2024\n"), &spec.Scan{Path: lines}} {
		r.agree(&spec.Group{Input: input, Aggregates: sql("count(n), max(n), count(land), sum(price), min(day)")}, ".csv")
		r.agree(&spec.Sort{Input: input, Keys: []spec.SortKey{{Column: "day"}, {Column: "n", Descending: true}}}, ".csv")
		r.agree(selecting(input, "n, land, price"), ".parquet")
	}
	r.agree(&spec.Filter{Input: &spec.Scan{Path: lines}, Where: sql(`"in".day < '2024-02-01'`)}, ".csv")
}
