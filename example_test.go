package tenon_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/big"
	"os"
	"strings"
	"time"

	"github.com/tenon/tenon"
)

func Example() {
	db := tenon.New(tenon.Config{})
	orders := db.Scan("examples/orders.csv", tenon.ReadOptions{})
	customers := db.Scan("examples/customers.csv", tenon.ReadOptions{})
	report, err := orders.
		Join(customers, tenon.JoinOptions{On: tenon.Keys("customer_id"), Validate: tenon.ManyToOne}).
		Encode(context.Background(), os.Stdout, tenon.WriteOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Joins[0].Left.Unmatched, "orders have no customer")
	// Output:
	// order,customer_id,total,note,company,country
	// 1001,007,19.90,"ring twice, please",Harbour Tools,NA
	// 1002,042,5.00,,Linden Press,DE
	// 1003,007,120.50,gift,Harbour Tools,NA
	// 2 orders have no customer
}

func ExampleQuery_Batches() {
	options := tenon.ReadOptions{Types: map[string]string{"order": "int64", "total": "float64"}}
	for table, err := range tenon.New(tenon.Config{}).Scan("examples/orders.csv", options).Head(2).Batches(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		for row := range table.Rows() {
			fmt.Printf("%#v\n", row)
		}
	}
	// Output:
	// []interface {}{1001, "007", 19.9, "ring twice, please"}
	// []interface {}{1002, "042", 5, interface {}(nil)}
}

func ExampleError() {
	options := tenon.ReadOptions{Types: map[string]string{"qty": "int64"}}
	_, err := tenon.New(tenon.Config{}).ScanReader(strings.NewReader("qty\n3\nmany\n"), options).Collect(context.Background())
	if e, ok := errors.AsType[*tenon.Error](err); ok {
		fmt.Println(e.Kind, e.Line, e.Column, e.Value)
	}
	// Output: data 3 qty many
}

func ExampleQuery_Filter() {
	_, err := tenon.New(tenon.Config{}).Scan("examples/orders.csv", tenon.ReadOptions{}).
		Filter("total > ? and customer_id <> ?", 4.5, "042' or '1' = '1").
		Sort(tenon.SortKey{Column: "total", Descending: true}).
		Select("*, total * ? as tax, ? + ? as due", big.NewRat(1, 5), time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC), 36*time.Hour).
		Drop("note", "customer_id").
		Head(2).
		Encode(context.Background(), os.Stdout, tenon.WriteOptions{})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// order,total,tax,due
	// 1003,120.50,24.100,2024-02-01T12:00:00Z
	// 1001,19.90,3.980,2024-02-01T12:00:00Z
}

func show(table *tenon.Table, err error) {
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(table)
}

func ExampleNewTable() {
	show(tenon.NewTable(
		tenon.Column{Name: "id", Values: []int32{1, 2}},
		tenon.Column{Name: "price", Values: []string{"19.9", ""}, Valid: []bool{true, false}, Type: "decimal(6,2)"},
		tenon.Column{Name: "tags", Values: [][]string{{"new", "sale"}, {}}},
	))
	// Output:
	// id     price         tags
	// int32  decimal(6,2)  list(text)
	// 1      19.90         ["new","sale"]
	// 2      null          []
	// (2 rows)
}

func ExampleToStructs() {
	type order struct {
		Customer *string `tenon:"customer_id"`
		Total    float64
	}
	table, err := tenon.New(tenon.Config{}).Scan("examples/orders.csv", tenon.ReadOptions{}).Collect(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	orders, err := tenon.ToStructs[order](table)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(*orders[0].Customer, orders[0].Total, orders[4].Customer)
	// Output: 007 19.9 <nil>
}

func ExampleQuery_Group() {
	show(tenon.New(tenon.Config{}).Scan("examples/readings.csv", tenon.ReadOptions{}).
		Group(tenon.GroupOptions{By: []string{"sensor"}, Agg: tenon.SQL("median(value) as usual, arg_max(day, value) as peak")}).
		Collect(context.Background()))
	// Output:
	// sensor  usual    peak
	// text    float64  text
	// north   5.5      2024-03-04
	// south   10.0     2024-03-03
	// (2 rows)
}

func ExampleQuery_Window() {
	show(tenon.New(tenon.Config{}).Scan("examples/orders.csv", tenon.ReadOptions{}).Head(3).
		Window(tenon.WindowOptions{By: []string{"customer_id"}, Frame: tenon.RowFrame(tenon.Unbounded, 0), Agg: tenon.SQL("sum(total) as so_far")}).
		Select("customer_id, so_far").
		Collect(context.Background()))
	// Output:
	// customer_id  so_far
	// text         text
	// 007          19.90
	// 042          5.00
	// 007          140.40
	// (3 rows)
}

func ExampleQuery_Transpose() {
	show(tenon.New(tenon.Config{}).Scan("examples/customers.csv", tenon.ReadOptions{}).
		Transpose(tenon.TransposeOptions{Header: "country"}).
		Collect(context.Background()))
	// Output:
	// country      NA             DE            NZ
	// text         text           text          text
	// customer_id  007            042           100
	// company      Harbour Tools  Linden Press  Quayside Cafe
	// (2 rows)
}

func ExampleQuery_Pivot() {
	wide := tenon.New(tenon.Config{}).Scan("examples/readings.csv", tenon.ReadOptions{}).Filter("day < '2024-03-03'").
		Pivot(tenon.PivotOptions{By: []string{"day"}, Names: "sensor", Agg: tenon.SQL("count(value)")})
	show(wide.Collect(context.Background()))
	show(wide.Unpivot(tenon.UnpivotOptions{By: []string{"day"}, Names: "sensor", Values: "readings"}).Head(2).Collect(context.Background()))
	// Output:
	// day         north  south
	// text        int64  int64
	// 2024-03-01  1      1
	// 2024-03-02  0      null
	// (2 rows)
	// day         sensor  readings
	// text        text    int64
	// 2024-03-01  north   1
	// 2024-03-01  south   1
	// (2 rows)
}

func ExampleDB_NewJoinIndex() {
	ctx := context.Background()
	sizes, _ := tenon.NewTable(tenon.Column{Name: "code", Values: []string{"S", "L"}}, tenon.Column{Name: "cm", Values: []int{46, 54}})
	index, err := tenon.New(tenon.Config{}).NewJoinIndex(ctx, sizes, tenon.IndexOptions{On: tenon.Keys("code"), Unique: true})
	if err != nil {
		log.Fatal(err)
	}
	defer index.Close()
	wanted, _ := tenon.NewTable(tenon.Column{Name: "code", Values: []string{"L", "XL", "S"}})
	maps, err := index.Join(ctx, wanted, tenon.Left)
	if err != nil {
		log.Fatal(err)
	}
	show(sizes.Gather(maps.Right))
	// Output:
	// code  cm
	// text  int64
	// L     54
	// null  null
	// S     46
	// (3 rows)
}

func ExampleTable_Pack() {
	table, _ := tenon.FromStructs([]struct{ Wait time.Duration }{{90 * time.Second}})
	packed, err := table.Pack()
	if err != nil {
		log.Fatal(err)
	}
	show(tenon.Unpack(packed))
	// Output:
	// Wait
	// duration(ns)
	// 1m30s
	// (1 row)
}

func ExampleDB_FromBatches() {
	chunks := func(yield func(*tenon.Table, error) bool) {
		for n := 1; n <= 2 && yield(tenon.NewTable(tenon.Column{Name: "n", Values: []int{n, -n}})); {
			n++
		}
	}
	if _, err := tenon.New(tenon.Config{}).FromBatches(chunks).Encode(context.Background(), os.Stdout, tenon.WriteOptions{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// n
	// 1
	// -1
	// 2
	// -2
}
