package tenon_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon"
	_ "github.com/tenon/tenon/sqldriver"
)

func ExampleStructs() {
	ctx := context.Background()
	orders := tenon.New(tenon.Config{}).Scan("examples/orders.csv", tenon.ReadOptions{})
	type Order struct {
		Order      int
		CustomerID *string
		Total      float64
		Note       string `tenon:",nullzero"`
	}
	for order, err := range tenon.Structs[Order](ctx, orders.Filter("total > ?", 10)) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(order.Order, *order.CustomerID, order.Total, order.Note)
	}
	// Output:
	// 1001 007 19.9 ring twice, please
	// 1003 007 120.5 gift
}

func ExampleFromSeq() {
	type Visit struct {
		Addr  netip.Addr
		Bytes int
	}
	home := netip.MustParseAddr("10.0.0.1")
	visits := tenon.FromSeq(tenon.New(tenon.Config{}), slices.Values([]Visit{{home, 300}, {home, 200}}))
	show(visits.Group(tenon.GroupOptions{By: []string{"Addr"}, Agg: tenon.SQL("sum(Bytes) as bytes")}).Collect(context.Background()))
	// Output:
	// Addr      bytes
	// text      int64
	// 10.0.0.1  500
	// (1 row)
}

func ExampleConfig_functions() {
	ctx := context.Background()
	db := tenon.New(tenon.Config{Functions: map[string]any{"is_private": netip.Addr.IsPrivate}})
	hits := db.ScanReader(strings.NewReader("addr\n10.0.0.1\n8.8.8.8\n"), tenon.ReadOptions{})
	show(hits.Select("addr, is_private(addr) as inside").Collect(ctx))
	// Output:
	// addr      inside
	// text      bool
	// 10.0.0.1  true
	// 8.8.8.8   false
	// (2 rows)
}

func ExampleDB_SQL_parameters() {
	const statement = "select note from 'examples/orders.csv' where \"order\" in ($ids)"
	options := tenon.SQLOptions{Params: map[string]any{"ids": []int{1003, 1005}}}
	show(tenon.New(tenon.Config{}).SQL(statement, options).Collect(context.Background()))
	// Output:
	// note
	// text
	// gift
	// paid in cash
	// (2 rows)
}

func ExampleDB_Prepare() {
	ctx, db := context.Background(), tenon.New(tenon.Config{})
	table, err := tenon.NewTable(tenon.Column{Name: "id", Values: []int{7, 42}}, tenon.Column{Name: "company", Values: []string{"Harbour Tools", "Linden Press"}})
	if err != nil {
		log.Fatal(err)
	}
	customers := db.Prepare(table)
	enrich := func(orders *tenon.Table) (*tenon.Table, error) {
		return db.From(orders).Join(customers, tenon.JoinOptions{How: tenon.Left, On: tenon.Keys("id")}).Collect(ctx)
	}
	orders, err := tenon.FromStructs([]struct{ ID int }{{42}, {311}})
	if err != nil {
		log.Fatal(err)
	}
	show(enrich(orders))
	// Output:
	// ID     company
	// int64  text
	// 42     Linden Press
	// 311    null
	// (2 rows)
}

func ExampleDB_NewWriter() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	w := tenon.New(tenon.Config{}).NewWriter(context.Background(), filepath.Join(folder, "days.parquet"), tenon.WriteOptions{})
	defer w.Abort()
	for day := range 3 {
		table, err := tenon.NewTable(tenon.Column{Name: "day", Values: []int{day, day}})
		if err == nil {
			err = w.Write(table)
		}
		if err != nil {
			fmt.Println(err)
			return
		}
	}
	report, err := w.Commit()
	fmt.Println(report.Rows, err, os.RemoveAll(folder))
	// Output: 6 <nil> <nil>
}

func Example_databaseSQL() {
	ctx := context.Background()
	db, err := sql.Open("tenon", "orders=examples/orders.csv")
	if err != nil {
		log.Fatal(err)
	}
	var spent float64
	err = db.QueryRowContext(ctx, "select sum(total) from orders where customer_id = ?", "007").Scan(&spent)
	fmt.Println(spent, err, db.Close())
	// Output: 140.4 <nil> <nil>
}
