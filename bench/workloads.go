package main

import (
	"fmt"
	"strings"
)

// workload is one job, as each program spells it. Inputs are named as files in the data folder.
type workload struct {
	name   string
	inputs []string
	format string // of the output

	tenon  []string
	sql    string // a query over the inputs, which are the tables a, b, ...
	polars string // an expression over the inputs, which are the lazy frames a, b, ...
	// qsv is nil where it cannot do the job. qsvExtra is a column of its output that the others do not have.
	qsv      []string
	qsvExtra string
}

func equalJoin(name, left, right, how, key string) workload {
	w := workload{
		name: name, inputs: []string{left, right}, format: left[strings.LastIndexByte(left, '.')+1:],
		tenon:  []string{"join", left, right, "--on", key, "--how", how},
		sql:    fmt.Sprintf("select * from a %s join b using (%s)", how, key),
		polars: fmt.Sprintf("a.join(b, on=%q, how=%q)", key, how),
	}
	if w.format == "csv" {
		w.qsv, w.qsvExtra = []string{"join", key, left, key, right}, key+"_1"
		if how != "inner" {
			w.qsv = append(w.qsv, "--"+how)
		}
	}
	return w
}

func workloads() []workload {
	return []workload{
		equalJoin("csv-lookup", "x.csv", "medium.csv", "inner", "id2"),
		equalJoin("csv-big", "x.csv", "big.csv", "inner", "id3"),
		equalJoin("csv-quoted", "events.csv", "accounts.csv", "left", "account"),
		equalJoin("csv-tiny", "tiny.csv", "medium.csv", "inner", "id2"),
		equalJoin("parquet-lookup", "x.parquet", "medium.parquet", "left", "id5"),
		equalJoin("parquet-big", "x.parquet", "big.parquet", "inner", "id3"),
		equalJoin("parquet-skewed", "sparse_events.parquet", "sparse_accounts.parquet", "left", "account"),
	}
}
