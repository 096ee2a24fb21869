package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// workload is one job, as each program spells it. Inputs are named as files in the data folder.
type workload struct {
	name   string
	inputs []string
	format string // of the output

	ordered  bool     // the peers too must keep the order of rows
	pipeline string   // if set, the content of pipelineFile
	baseline []string // if set, Tenon's arguments for its only peer
	checks   bool     // Tenon only checks the keys of the baseline's join, and must foretell its rows

	tenon  []string
	sql    string // a query over the inputs, which are the tables a, b, ...; empty if DuckDB cannot do the job
	polars string // an expression over the inputs, which are the lazy frames a, b, ...; empty likewise
	// qsv is nil where it cannot do the job. qsvExtra is a column of its output that the others do not have.
	qsv      []string
	qsvExtra string
	// pyarrow is an expression that gives a table; empty if PyArrow is no peer.
	pyarrow string
	// sparkSQL is a query like sql; empty if the workload is not timed on Spark.
	sparkSQL string
	// named has sql name each input by its file's stem.
	named bool
	// typed has the peers find the types of CSV columns, as Tenon must.
	typed bool
	// threads, if set, is how many the peers may use.
	threads int
	// inMemoryKey, if set, makes the job a join of the inputs once they are loaded. Each program prints its seconds for that alone.
	inMemoryKey string
	// uncharted keeps it out of the chart.
	uncharted bool
	// rounded names the columns of floats whose last bits may differ.
	rounded string
	// unlike is a peer whose result has another form, and so is not compared.
	unlike string
}

func equalJoin(name, left, right, how, key string) workload {
	w := workload{
		name: name, inputs: []string{left, right}, format: left[strings.LastIndexByte(left, '.')+1:],
		tenon:  []string{"join", left, right, "--on", key, "--how", how},
		sql:    fmt.Sprintf("select * from a %s join b using (%s)", how, key),
		polars: fmt.Sprintf("a.join(b, on=%q.split(','), how=%q)", key, how),
	}
	if w.format == "csv" {
		w.qsv, w.qsvExtra = []string{"join", key, left, key, right}, key+"_1"
		if how != "inner" {
			w.qsv = append(w.qsv, "--"+how)
		}
	}
	return w
}

func grouping(name, by string) workload {
	w := grouped("x.parquet", by, "sum(v1) as s, count(*) as n", "s=pl.sum('v1'), n=pl.len()")
	w.name, w.rounded = name, "s"
	return w
}

// conversion takes the way for PyArrow to read the input, and whether DuckDB, with no extension, and Polars can.
func conversion(name, input, pyarrow string, duckdb, polars bool) workload {
	w := workload{name: name, inputs: []string{input}, format: "parquet", typed: true, tenon: []string{"convert", input}}
	if pyarrow != "" {
		w.pyarrow = fmt.Sprintf("%s(%q)", pyarrow, input)
	}
	if duckdb {
		w.sql = "from a"
	}
	if polars {
		w.polars = "a"
	}
	return w
}

const pipelineFile = "pipeline.json"

// lookupPipeline is csv-lookup in Tessellate's terms, with the columns that the verb gives.
func lookupPipeline() workload {
	return workload{name: "csv-pipeline", inputs: []string{"x.csv", "medium.csv"}, format: "csv", tenon: []string{"run", pipelineFile}, pipeline: `{
		"source": {"inputs": ["x.csv"], "schema": {"embedsSchema": true}},
		"sources": {"medium": {"inputs": ["medium.csv"], "schema": {"embedsSchema": true, "declared": ["id1_right + id2 + id4_right + id5_right + v2"]}}},
		"transform": ["medium(id2) x(id2) +inner{} -> id1_right + id4_right + id5_right + v2"],
		"sink": {"schema": {"format": "csv", "embedsSchema": true, "declared": ["4 + 5 + 6 + 7 + 8 + 9 + 10 + 0 + 1 + 2 + 3"]}}}`}
}

func workloads() []workload {
	lookup := equalJoin("csv-lookup", "x.csv", "medium.csv", "inner", "id2")
	big := equalJoin("csv-big", "x.csv", "big.csv", "inner", "id3")
	parquetBig := equalJoin("parquet-big", "x.parquet", "big.parquet", "inner", "id3")
	parquetBig.sparkSQL = "select a.*, b.* except (id3) from a join b on a.id3 = b.id3"
	sort := workload{
		name: "sort", inputs: []string{"x.parquet"}, format: "parquet", ordered: true,
		tenon: []string{"sort", "x.parquet", "--by", "v1,id3"}, sql: "from a order by v1, id3", polars: "a.sort('v1', 'id3')",
	}
	many := grouping("group-many", "id6,id1")
	window := workload{
		name: "window", inputs: []string{"x.parquet"}, format: "parquet", rounded: "s",
		tenon:  []string{"window", "x.parquet", "--by", "id2", "--order", "id3", "--rows", "2,0", "--agg", "sum(v1) as s"},
		sql:    "select *, sum(v1) over (partition by id2 order by id3 rows 2 preceding) as s from a",
		polars: "a.with_columns(s=pl.col('v1').rolling_sum(3, min_samples=1).over('id2', order_by='id3'))",
	}
	transpose := workload{
		name: "transpose", inputs: []string{"matrix.csv"}, format: "csv", ordered: true,
		tenon: []string{"transpose", "matrix.csv", "--header", "id"}, qsv: []string{"transpose", "matrix.csv"},
		polars: "a.collect().transpose(include_header=True, header_name='id', column_names='id').lazy()",
	}
	return slices.Concat([]workload{
		lookup,
		big,
		equalJoin("csv-quoted", "events.csv", "accounts.csv", "left", "account"),
		equalJoin("csv-tiny", "tiny.csv", "medium.csv", "inner", "id2"),
		equalJoin("parquet-lookup", "x.parquet", "medium.parquet", "left", "id5"),
		parquetBig,
		equalJoin("parquet-skewed", "sparse_events.parquet", "sparse_accounts.parquet", "left", "account"),
		equalJoin("sorted", "x_by_id3.parquet", "big_by_id3.parquet", "inner", "id3").with("sorted", "--sorted"),
		{
			name: "range", inputs: []string{"points.parquet", "intervals.parquet"}, format: "parquet",
			tenon:  []string{"join", "points.parquet", "intervals.parquet", "--where", "point between low and high"},
			sql:    "select * from a join b on point between low and high",
			polars: "a.join_where(b, pl.col('point') >= pl.col('low'), pl.col('point') <= pl.col('high'))",
		},
		{
			name: "asof", inputs: []string{"trades.parquet", "quotes.parquet"}, format: "parquet",
			tenon:  []string{"join", "trades.parquet", "quotes.parquet", "--on", "symbol", "--asof", "traded=quoted", "--how", "left"},
			sql:    "select a.*, b.* exclude (symbol) from a asof left join b on a.symbol = b.symbol and traded >= quoted",
			polars: "a.sort('traded').join_asof(b.sort('quoted'), left_on='traded', right_on='quoted', by='symbol', check_sortedness=False)",
		},
		{
			name: "cross", inputs: []string{"lefts.csv", "rights.csv"}, format: "csv",
			tenon:    []string{"cross", "lefts.csv", "rights.csv", "--where", "(a + b) % 100 = 0"},
			sql:      "select * from (select * replace (a::int as a) from a), (select * replace (b::int as b) from b) where (a + b) % 100 = 0",
			sparkSQL: "select * from (select int(a) a, a_label from a) cross join (select int(b) b, b_label from b) where (a + b) % 100 = 0",
			polars: "a.cast({'a': pl.Int32}).join(b.cast({'b': pl.Int32}), how='cross')" +
				".filter((pl.col('a') + pl.col('b')) % 100 == 0)",
		},
		sort,
		grouping("group-few", "id5"),
		many,
		window,
		transpose,
	}, planned(), groupQuestions(), groupSweep(), []workload{
		conversion("convert", "x.csv", "csv.read_csv", true, true),
		conversion("convert-jsonl", "x.jsonl", "json.read_json", true, true),
		conversion("convert-avro", "x.avro", "", false, true),
		conversion("convert-orc", "x.orc", "orc.read_table", false, false),
	}, shapes(), inspections(), []workload{
		{name: "csv-big-check", inputs: big.inputs, format: "csv", tenon: append([]string{"check"}, big.tenon[1:5]...), baseline: big.tenon, checks: true},
		lookupPipeline().beside(lookup),
		big.with("csv-big-256", "--memory-limit", "256MB").beside(big),
		sort.with("sort-256", "--memory-limit", "256MB").beside(sort),
		many.with("group-many-256", "--memory-limit", "256MB").beside(many),
		window.with("window-256", "--memory-limit", "256MB").beside(window),
		transpose.with("transpose-64", "--memory-limit", "64MB").beside(transpose),
	})
}

// with returns the workload under another name, with more flags for Tenon.
func (w workload) with(name string, flags ...string) workload {
	w.name, w.tenon = name, slices.Concat(w.tenon, flags)
	return w
}

// onThreads returns the workload under another name, for every program to run on n threads.
func (w workload) onThreads(name string, n int) workload {
	w.threads = n
	return w.with(name, "--threads", strconv.Itoa(n))
}

// variable reports whether the workload can take another device or number of threads.
func (w workload) variable() bool { return w.threads == 0 && w.inMemoryKey == "" && w.baseline == nil }

// beside makes Tenon's only peer itself, on another workload, whose very rows it must give in the same order.
func (w workload) beside(other workload) workload {
	w.baseline = other.tenon
	return w
}
