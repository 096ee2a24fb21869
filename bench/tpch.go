package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pingcap/go-tpc/tpch/dbgen"
)

// tpchTable is one of TPC-H's. Its money and its quantities are decimals.
type tpchTable struct {
	name, prefix string
	// columns are text, unless a letter after a colon says that they are keys, integers, money or dates.
	columns string
	// made is what the generator must make, of which the table's rows come from own.
	made, own dbgen.Table
}

var tpchTables = []tpchTable{
	{"region", "r", "regionkey:i name comment", dbgen.TRegion, dbgen.TRegion},
	{"nation", "n", "nationkey:i name regionkey:i comment", dbgen.TNation, dbgen.TNation},
	{"supplier", "s", "suppkey:k name address nationkey:i phone acctbal:m comment", dbgen.TSupp, dbgen.TSupp},
	{"customer", "c", "custkey:k name address nationkey:i phone acctbal:m mktsegment comment", dbgen.TCust, dbgen.TCust},
	{"part", "p", "partkey:k name mfgr brand type size:i container retailprice:m comment", dbgen.TPartPsupp, dbgen.TPart},
	{"partsupp", "ps", "partkey:k suppkey:k availqty:k supplycost:m comment", dbgen.TPartPsupp, dbgen.TPsupp},
	{"orders", "o", "orderkey:k custkey:k orderstatus totalprice:m orderdate:d orderpriority clerk shippriority:i comment", dbgen.TOrderLine, dbgen.TOrder},
	{"lineitem", "l", "orderkey:k partkey:k suppkey:k linenumber:k quantity:m extendedprice:m discount:m tax:m returnflag linestatus " +
		"shipdate:d commitdate:d receiptdate:d shipinstruct shipmode comment", dbgen.TOrderLine, dbgen.TLine},
}

func (t tpchTable) file() string { return t.name + ".parquet" }

// tpchWorkloads returns the 22 queries of a folder, in which they are q01.sql and so on.
func tpchWorkloads(folder string) (all []workload, _ error) {
	for number := 1; number <= 22; number++ {
		text, err := os.ReadFile(filepath.Join(folder, fmt.Sprintf("q%02d.sql", number)))
		if err != nil {
			return nil, fmt.Errorf("-queries must name a folder of TPC-H's queries: %w", err)
		}
		w := workload{name: fmt.Sprint("tpch-", number), format: "parquet", tenon: []string{"sql", string(text)}, sql: "from (" + string(text) + "\n)", named: true}
		w.rounded = map[int]string{1: "avg_qty avg_price avg_disc", 8: "mkt_share", 12: "high_line_count low_line_count", 14: "promo_revenue", 17: "avg_yearly"}[number]
		for _, t := range tpchTables {
			w.inputs, w.tenon = append(w.inputs, t.file()), append(w.tenon, "--table", t.name+"="+t.file())
		}
		all = append(all, w)
	}
	return all, nil
}

// makeTPCH has DuckDB write a table, with its own defaults, from the generator's rows.
func makeTPCH(c config, name, path string) error {
	at := slices.IndexFunc(tpchTables, func(t tpchTable) bool { return t.file() == name })
	if at < 0 {
		return fmt.Errorf("there is no table %q", name)
	}
	t, types := tpchTables[at], map[string]string{"": "varchar", "k": "bigint", "i": "integer", "m": "decimal(15,2)", "d": "date"}
	var columns []string
	for column := range strings.FieldsSeq(t.columns) {
		name, letter, _ := strings.Cut(column, ":")
		columns = append(columns, fmt.Sprintf("%s_%s: '%s'", t.prefix, name, types[letter]))
	}
	args := duckdb(fmt.Sprintf("copy (from read_csv('/dev/stdin', auto_detect = false, header = false, delim = '|', quote = '', columns = {%s})) to '%s'", strings.Join(columns, ", "), path))
	cmd := exec.Command(args[0], args[1:]...)
	pipe, err := cmd.StdinPipe()
	if cmd.Stderr = os.Stderr; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	rows, loaders := table{bufio.NewWriterSize(pipe, 1<<20)}, map[dbgen.Table]dbgen.Loader{}
	for _, other := range tpchTables {
		loaders[other.own] = tpchLoader{table: rows, writes: other.own == t.own, own: other.own}
	}
	dbgen.InitDbGen(int64(c.tpch))
	return errors.Join(dbgen.DbGen(loaders, []dbgen.Table{t.made}), rows.out.Flush(), pipe.Close(), cmd.Wait())
}

// tpchLoader takes the generator's rows of one table.
type tpchLoader struct {
	table
	own    dbgen.Table
	writes bool
}

func (tpchLoader) Flush() error { return nil }

func (l tpchLoader) Load(item any) error {
	if !l.writes {
		return nil
	}
	money := dbgen.FmtMoney
	switch r := item.(type) {
	case *dbgen.Region:
		l.rowf("%d|%s|%s", r.Code, r.Text, r.Comment)
	case *dbgen.Nation:
		l.rowf("%d|%s|%d|%s", r.Code, r.Text, r.Join, r.Comment)
	case *dbgen.Supp:
		l.rowf("%d|%s|%s|%d|%s|%s|%s", r.SuppKey, r.Name, r.Address, r.NationCode, r.Phone, money(r.Acctbal), r.Comment)
	case *dbgen.Cust:
		l.rowf("%d|%s|%s|%d|%s|%s|%s|%s", r.CustKey, r.Name, r.Address, r.NationCode, r.Phone, money(r.Acctbal), r.MktSegment, r.Comment)
	case *dbgen.Part:
		if l.own == dbgen.TPart {
			l.rowf("%d|%s|%s|%s|%s|%d|%s|%s|%s", r.PartKey, r.Name, r.Mfgr, r.Brand, r.Type, r.Size, r.Container, money(r.RetailPrice), r.Comment)
			break
		}
		for _, s := range r.S {
			l.rowf("%d|%d|%d|%s|%s", s.PartKey, s.SuppKey, s.Qty, money(s.SCost), s.Comment)
		}
	case *dbgen.Order:
		if l.own == dbgen.TOrder {
			l.rowf("%d|%d|%c|%s|%s|%s|%s|%d|%s", r.OKey, r.CustKey, r.Status, money(r.TotalPrice), r.Date, r.OrderPriority, r.Clerk, r.ShipPriority, r.Comment)
			break
		}
		for _, s := range r.Lines {
			l.rowf("%d|%d|%d|%d|%d|%s|%s|%s|%c|%c|%s|%s|%s|%s|%s|%s", s.OKey, s.PartKey, s.SuppKey, s.LCnt, s.Quantity, money(s.EPrice), money(s.Discount),
				money(s.Tax), s.RFlag, s.LStatus, s.SDate, s.CDate, s.RDate, s.ShipInstruct, s.ShipMode, s.Comment)
		}
	}
	return nil
}

func showMean(ratios []ratio) {
	var logs float64
	for _, r := range ratios {
		logs += math.Log(r.value)
	}
	least := slices.MinFunc(ratios, func(a, b ratio) int { return cmp.Compare(a.value, b.value) })
	fmt.Printf("geometric mean of %d ratios %.2f; the least is %.2f\n", len(ratios), math.Exp(logs/float64(len(ratios))), least.value)
}
