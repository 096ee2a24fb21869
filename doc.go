// Package tenon joins, groups, reshapes and converts tables, in pure Go.
//
// A [DB] holds run settings. Its methods start a [Query], which describes work and does none until a method that takes
// a context runs it:
//
//	db := tenon.New(tenon.Config{})
//	orders := db.Scan("orders.csv", tenon.ReadOptions{})
//	customers := db.Scan("customers.parquet", tenon.ReadOptions{})
//	report, err := orders.
//		Join(customers, tenon.JoinOptions{Kind: tenon.Left, On: tenon.Keys("customer_id")}).
//		Write(ctx, "out.parquet", tenon.WriteOptions{})
//
// A [Table] is rows in memory, from Go values, Arrow or [Query.Collect], with the operations that go by position.
//
// Cells that are only carried along never change, rows come in an order that does not depend on the number of threads,
// and a file appears whole or not at all. The zero value of every options struct is the default.
// A failure is an [*Error], or the context's own error.
package tenon
