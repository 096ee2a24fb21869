package tenon_test

import (
	"strconv"
	"testing"

	"github.com/tenon/tenon"
)

// request returns the rows that a service might be asked about, and the table that it looks them up in.
func request() (orders, customers *tenon.Table) {
	type order struct {
		ID, Customer int
		Total        float64
	}
	type customer struct {
		Customer      int
		Name, Country string
	}
	few, many := make([]order, 100), make([]customer, 100_000)
	for i := range few {
		few[i] = order{i, i * 7919 % 110_000, float64(i * 31 % 17)}
	}
	for i := range many {
		many[i] = customer{i, "the customer " + strconv.Itoa(i), strconv.Itoa(i % 200)}
	}
	return must(tenon.FromStructs(few)), must(tenon.FromStructs(many))
}

func BenchmarkSmall(b *testing.B) {
	db := tenon.New(tenon.Config{})
	orders, customers := request()
	join := tenon.JoinOptions{How: tenon.Left, On: tenon.Keys("Customer")}
	for _, c := range []struct {
		name  string
		query tenon.Query
	}{
		{"join", db.From(orders).Join(db.From(customers), join)},
		{"self", db.From(orders).Join(db.From(orders), join)},
		{"sort", db.From(orders).Sort(tenon.SortKey{Column: "Total"})},
		{"window", db.From(orders).Window(tenon.WindowOptions{By: []string{"Total"}, Order: []tenon.SortKey{{Column: "ID"}}, Agg: tenon.SQL("sum(Customer)")})},
		{"group", db.From(orders).Group(tenon.GroupOptions{By: []string{"Total"}, Agg: tenon.SQL("sum(Customer)")})},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(c.query.Collect(b.Context()))
			}
		})
	}
}
