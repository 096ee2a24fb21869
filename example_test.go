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
	_, err := tenon.New(tenon.Config{}).ScanReader(strings.NewReader("qty\n3\nn/a\n"), options).Collect(context.Background())
	if e, ok := errors.AsType[*tenon.Error](err); ok {
		fmt.Println(e.Kind, e.Line, e.Column, e.Value)
	}
	// Output: data 3 qty n/a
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
