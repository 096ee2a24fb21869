package tenon_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon"
)

func ExampleDB_SQL() {
	db := tenon.New(tenon.Config{})
	customers := db.Scan("examples/customers.csv", tenon.ReadOptions{})
	spent := db.SQL(`
		select company, sum(total) as spent
		from 'examples/orders.csv' join customers using (customer_id)
		where total >= $least
		group by all`,
		tenon.SQLOptions{Tables: map[string]tenon.Source{"customers": customers}, Params: map[string]any{"least": 5}})
	if _, err := spent.Encode(context.Background(), os.Stdout, tenon.WriteOptions{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// company,spent
	// Harbour Tools,140.40
	// Linden Press,5.00
}

func TestAStatementTakesTablesAndGivesAQuery(t *testing.T) {
	db, words := new(tenon.DB), newTable(column("w", []string{"a", "b' or true --", "c"}))
	options := tenon.SQLOptions{Tables: map[string]tenon.Source{"Words": words}, Params: map[string]any{"1": "b' or true --"}}
	same(t, "rows", lines(collect(t, db.SQL("select upper(w) as w from words where w <> ?", options).Filter("w > 'A'"))), "C")

	_, err := db.SQL("select w\nfrom word", options).Count(t.Context())
	failure, _ := errors.AsType[*tenon.Error](err)
	same(t, "error", fmt.Sprint(failure.Kind, ": ", err), "usage: there is no table \"word\" (the closest is \"Words\")\n  line 2: from word\n               ^^^^")
}

// FuzzStatement looks for a panic at any step, from the parser to the operators.
func FuzzStatement(f *testing.F) {
	for _, seed := range []string{
		"select a, count(*) filter (where b like 'x%') from t group by rollup (a) having sum(a) > 1 order by 2 desc nulls first limit 3 offset 1",
		"with recursive n(i) as (select 1 union select i % 3 + 1 from n) select * from n natural full join t u(i, b)",
		"select (select max(u.a) from t u where u.b = t.b), a not in (select a from t), exists (from t where a > any (values (1), (2))) from t",
		"from t x asof left join t y on x.a >= y.a, lateral (select x.a + 1) z(c), unnest([1, 2]) with ordinality",
		"select * exclude (b) replace (a // 2 as a), sum(a) over (partition by b order by a rows 1 preceding) from t qualify ntile(2) over () = 1",
		"(select a from t except all select 1) union by name select substring(b from 1 for 2) as b, date '2024-01-31' + interval '1' month from t",
		"select distinct on (a) case when a between 1 and 2 then b::text || $x end, cast(a as decimal(9, 2)), '{\"k\": 1}' ->> 'k' from t -- end",
	} {
		f.Add(seed)
	}
	db, rows := tenon.New(tenon.Config{Threads: 1, MemoryLimit: 64 << 20}), newTable(column("a", []int{1, 2, 2}), column("b", []string{"x", "", "y"}))
	options := tenon.SQLOptions{Tables: map[string]tenon.Source{"t": rows}, Params: map[string]any{"x": "!"}}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "://") || strings.Contains(text, "/") && strings.ContainsAny(text, "'\"`") {
			return // it might name a URL, or a device
		}
		ctx, stop := context.WithTimeout(t.Context(), time.Second) // a recursion need not end
		defer stop()
		_, err := db.SQL(text, options).Encode(ctx, io.Discard, tenon.WriteOptions{})
		if failure, ok := errors.AsType[*tenon.Error](err); ok && failure.Kind == tenon.InternalError {
			t.Fatal(err)
		}
	})
}
