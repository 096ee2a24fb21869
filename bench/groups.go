package main

import (
	"fmt"
	"strconv"
	"strings"
)

// groupQuestions are the ten of db-benchmark, from Parquet and from CSV.
func groupQuestions() (all []workload) {
	for _, format := range []string{"parquet", "csv"} {
		input := "groups." + format
		ask := func(by, aggregates, polars, rounded string) workload {
			w := grouped(input, by, aggregates, polars)
			w.rounded = rounded
			return w
		}
		largest := workload{
			inputs: []string{input}, format: "parquet", typed: true,
			tenon: []string{
				"window", input, "--by", "id6", "--order", "v3:desc", "--agg", "row_number() as place",
				"then", "filter", "--where", "place <= 2", "then", "select", "--columns", "id6,v3",
			},
			sql:    "select id6, v3 from a qualify row_number() over (partition by id6 order by v3 desc) <= 2",
			polars: "a.group_by('id6').agg(pl.col('v3').top_k(2)).explode('v3')",
		}
		for i, w := range []workload{
			ask("id1", "sum(v1) as total1", "pl.sum('v1')", ""),
			ask("id1,id2", "sum(v1) as total1", "pl.sum('v1')", ""),
			ask("id3", "sum(v1) as total1, avg(v3) as v3", "pl.sum('v1'), pl.mean('v3')", "v3"),
			ask("id4", "avg(v1) as v1, avg(v2) as v2, avg(v3) as v3", "pl.mean('v1', 'v2', 'v3')", "v1 v2 v3"),
			ask("id6", "sum(v1) as total1, sum(v2) as total2, sum(v3) as v3", "pl.sum('v1', 'v2', 'v3')", "v3"),
			ask("id4,id5", "median(v3) as middle, stddev(v3) as spread", "middle=pl.median('v3'), spread=pl.std('v3')", "middle spread"),
			ask("id3", "max(v1) - min(v2) as gap", "gap=pl.max('v1') - pl.min('v2')", ""),
			largest,
			ask("id2,id4", "corr(v1, v2) * corr(v1, v2) as r2", "r2=pl.corr('v1', 'v2') ** 2", "r2"),
			ask("id1,id2,id3,id4,id5,id6", "sum(v3) as v3, count(*) as n", "pl.sum('v3'), n=pl.len()", "v3"),
		} {
			w.name, w.uncharted = fmt.Sprintf("q%d-%s", i+1, format), true
			all = append(all, w)
		}
	}
	return all
}

// groupCounts are the numbers of groups in the sweep, as shares of the rows.
var groupCounts = []struct {
	name string
	rows int // for each group
}{{"10", 1e6}, {"1k", 1e4}, {"10k", 1e3}, {"100k", 100}, {"300k", 33}, {"1m", 10}, {"3m", 3}, {"10m", 1}}

// groupSweep is one job with ever more groups, by a sparse integer and by text.
func groupSweep() (all []workload) {
	for _, key := range []string{"int", "text"} {
		for _, count := range groupCounts {
			w := grouped("sweep.parquet", key+count.name, "sum(v) as s, count(*) as n", "s=pl.sum('v'), n=pl.len()")
			w.name, w.rounded, w.uncharted = key+"-"+count.name, "s", true
			all = append(all, w)
		}
	}
	return all
}

// grouped takes the aggregates in SQL, which Tenon reads too, and for Polars. A total is a sum of integers, which DuckDB would write as a float.
func grouped(input, by, aggregates, polars string) workload {
	return workload{
		inputs: []string{input}, format: "parquet", typed: true,
		tenon:  []string{"group", input, "--by", by, "--agg", aggregates},
		sql:    fmt.Sprintf("select %s, %s from a group by all", by, strings.NewReplacer(") as total", ")::bigint as total").Replace(aggregates)),
		polars: fmt.Sprintf("a.group_by(%q.split(',')).agg(%s)", by, polars),
	}
}

// writeGroups follows db-benchmark's recipe, with no nulls and in no order.
func writeGroups(t table, n int) {
	random, many := seeded("groups"), max(n/100, 1)
	pick := func(values int) int { return 1 + random.IntN(values) }
	t.rowf("id1,id2,id3,id4,id5,id6,v1,v2,v3")
	for range n {
		t.rowf("id%03d,id%03d,id%010d,%d,%d,%d,%d,%d,%s", pick(100), pick(100), pick(many), pick(100), pick(100), pick(many), pick(5), pick(15), measurement(random))
	}
}

// writeSweep writes two keys for each number of groups. The text has 7 to 18 bytes.
func writeSweep(t table, n int) {
	random, row := seeded("sweep"), []byte(nil)
	for _, count := range groupCounts {
		row = fmt.Appendf(row, "int%s,text%[1]s,", count.name)
	}
	t.rowf("%sv", row)
	for _, place := range random.Perm(n) {
		row = row[:0]
		for _, count := range groupCounts {
			group := place / count.rows
			row = append(strconv.AppendUint(row, scramble(group)>>16, 10), ',')
			row = append(strconv.AppendInt(append(append(row, words[group%len(words)]...), "-no"...), int64(group), 10), ',')
		}
		t.rowf("%s%s", row, measurement(random))
	}
}
