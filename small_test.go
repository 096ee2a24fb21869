package tenon_test

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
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

type namedQuery struct {
	name  string
	query tenon.Query
}

func smallQueries() []namedQuery {
	db := tenon.New(tenon.Config{})
	orders, customers := request()
	join := tenon.JoinOptions{How: tenon.Left, On: tenon.Keys("Customer")}
	return []namedQuery{
		{"join", db.From(orders).Join(db.From(customers), join)},
		{"prepared", db.From(orders).Join(db.Prepare(customers), join)},
		{"prepared and filtered", db.From(orders).Join(db.Prepare(customers), join).Filter("Country <> ?", "7")},
		{"sort", db.From(orders).Sort(tenon.SortKey{Column: "Total"})},
		{"window", db.From(orders).Window(tenon.WindowOptions{By: []string{"Total"}, Order: []tenon.SortKey{{Column: "ID"}}, Agg: tenon.SQL("sum(Customer)")})},
		{"group", db.From(orders).Group(tenon.GroupOptions{By: []string{"Total"}, Agg: tenon.SQL("sum(Customer)")})},
	}
}

func BenchmarkSmall(b *testing.B) {
	for _, c := range smallQueries() {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(c.query.Collect(b.Context()))
			}
		})
	}
}

func TestAPreparedTableJoinsAsAnyOther(t *testing.T) {
	db := tenon.New(tenon.Config{})
	orders, customers := request()
	customers = must(db.From(customers).Filter("Customer % 40 = 0 or Customer < 9000").Collect(t.Context()))
	lefts := []*tenon.Table{
		orders, must(db.From(orders).Head(0).Collect(t.Context())), must(db.From(orders).Select("ID, ID // 2 as Customer, Total").Collect(t.Context())),
		must(scanText("Customer,Name\n7,x\n,y\n").Collect(t.Context())), must(db.From(orders).Select("Customer::int32 as Customer").Collect(t.Context())),
	}
	on, plain, prepared := tenon.Keys("Customer"), db.From(customers), db.Prepare(customers)
	var all sync.WaitGroup
	for _, options := range []tenon.JoinOptions{
		{On: on}, {On: on, How: tenon.Left, Indicator: "i"}, {On: on, How: tenon.Right}, {On: on, How: tenon.Full}, {On: on, How: tenon.Anti},
		{On: on, Validate: tenon.OneToOne}, {On: on, MaxRows: new(int64(50))}, {On: on, Where: tenon.SQL("Country <> '7'")},
		{On: []tenon.Key{{Left: "Customer", Right: "Country", Type: "text"}}, NullsEqual: true},
	} {
		all.Go(func() {
			outcome := func(q tenon.Query) string {
				table, err := q.Collect(t.Context())
				if err != nil {
					return err.Error()
				}
				return fmt.Sprint(shown(table), table.Report().Joins[0])
			}
			for _, left := range slices.Concat(lefts, lefts) {
				same(t, fmt.Sprint(options), outcome(db.From(left).Join(prepared, options)) == outcome(db.From(left).Join(plain, options)), true)
			}
		})
	}
	all.Wait()
	for _, how := range []tenon.JoinKind{tenon.Inner, tenon.Left, tenon.Right, tenon.Full} {
		filtered := func(right tenon.Query) string {
			return lines(must(db.From(orders).Join(right, tenon.JoinOptions{How: how, On: on}).Filter("ID < 50 and Customer > 7 and Country <> '1'").Collect(t.Context())))
		}
		same(t, "filtered", filtered(prepared), filtered(plain))
	}
	twice := func(right tenon.Query) tenon.Query {
		return db.From(orders).Join(right, tenon.JoinOptions{On: on}).Join(right, tenon.JoinOptions{On: []tenon.Key{{Left: "ID", Right: "Customer"}}})
	}
	same(t, "twice", lines(must(twice(prepared).Collect(t.Context()))), lines(must(twice(plain).Collect(t.Context()))))
	same(t, "kept", strings.Count(must(twice(prepared).Filter("Country = '1'").Explain(t.Context())), "keeps its hash table"), 2)
}

func TestSmallQueriesAllocateLittle(t *testing.T) {
	for _, c := range smallQueries()[1:] {
		const runs = 20
		must(c.query.Collect(t.Context()))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range runs {
			must(c.query.Collect(t.Context()))
		}
		runtime.ReadMemStats(&after)
		if each := (after.TotalAlloc - before.TotalAlloc) / runs; each > 350<<10 {
			t.Errorf("%s allocates %d bytes", c.name, each)
		}
	}
}

func TestAKeptPlanDoesNotKeepAReplacedTable(t *testing.T) {
	db, on := new(tenon.DB), tenon.JoinOptions{On: tenon.Keys("Customer")}
	orders, customers := request()
	fixed := db.Prepare(customers)
	heapAfter := func(tables int) int64 {
		for range tables {
			_, fresh := request()
			must(db.From(orders).Join(db.Prepare(fresh), on).Join(fixed, on).Collect(t.Context()))
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	if one, more := heapAfter(1), heapAfter(8); more-one > 20<<20 {
		t.Errorf("the heap grew from %d to %d bytes", one, more)
	}
	runtime.KeepAlive(fixed)
}

func TestALargeRequestIsPlannedAfresh(t *testing.T) {
	db, on := tenon.New(tenon.Config{MemoryLimit: 32 << 20}), tenon.JoinOptions{On: tenon.Keys("k"), Validate: tenon.OneToOne}
	keys := make([]int, 2_000_000)
	for i := range keys {
		keys[i] = i
	}
	prepared := db.Prepare(newTable(column("k", keys[:10])))
	for _, rows := range []int{5, len(keys)} {
		same(t, "rows", must(db.From(newTable(column("k", keys[:rows]))).Join(prepared, on).Collect(t.Context())).Len(), min(rows, 10))
	}
}
