// Package tenon joins, groups, reshapes and converts tables, in pure Go.
//
// A [DB] holds run settings. Its methods start a [Query], which describes work and does none until a method that takes
// a context runs it:
//
//	db := tenon.New(tenon.Config{})
//	orders := db.Scan("orders.csv", tenon.ReadOptions{})
//	customers := db.Scan("customers.parquet", tenon.ReadOptions{})
//	report, err := orders.
//		Join(customers, tenon.JoinOptions{How: tenon.Left, On: tenon.Keys("customer_id")}).
//		Write(ctx, "out.parquet", tenon.WriteOptions{})
//
// A [Table] is rows in memory, from Go values, Arrow or [Query.Collect], with the operations that go by position.
//
// Cells that are only carried along never change, rows come in an order that does not depend on the number of threads,
// and a file appears whole or not at all.
// A failure is an [*Error], or the context's own error.
//
// An option has the name of its flag on the command line, as SkipLines has that of --skip-lines, and its zero value is the
// default. But Format is --from or --to, and the flags for Delimiter, NoHeader and Null in [WriteOptions] begin with --out-.
// Later versions may add fields to any struct and values to any set of constants, so name the fields in a literal.
package tenon

// growing keeps a struct from being compared with ==, which would stop it from ever gaining a slice or a map.
type growing [0]func()
