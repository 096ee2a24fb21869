package tenon_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon"
)

func TestADeclaredOrderChangesNoRow(t *testing.T) {
	text := []byte("a,b,v\n")
	for i := range 60_000 {
		text = fmt.Appendf(text, "%s,%d,%d\n", strings.TrimPrefix(fmt.Sprint(i*7919%1009), "0"), i*31%min(i+1, 200), i)
	}
	db := tenon.New(tenon.Config{MemoryLimit: 32 << 20})
	a, b := tenon.SortKey{Column: "a"}, tenon.SortKey{Column: "b", Descending: true}
	for _, types := range []map[string]string{nil, {"a": "int32", "b": "int64", "v": "int64"}} {
		for _, order := range [][]tenon.SortKey{{a, b}, {b, a}, {a}, {b}, {{Column: "a", NullsFirst: true, Descending: true}}} {
			rows := db.ScanReader(strings.NewReader(string(text)), tenon.ReadOptions{Types: types}).Sort(order...)
			sorted, some := db.From(must(rows.Collect(t.Context()))), db.From(must(rows.Filter("v % 3 = 0").Collect(t.Context())))
			join := tenon.JoinOptions{How: tenon.Left, On: tenon.Keys("a", "b")}
			want := lines(must(sorted.Join(some, join).Collect(t.Context())))
			join.SortedBy = order
			same(t, fmt.Sprint("join ", order), lines(must(sorted.Join(some, join).Collect(t.Context()))) == want, true)
			for _, agg := range []string{"count(*), sum(v), median(v), first(v)", "max(v)"} {
				group := tenon.GroupOptions{By: []string{"a", "b"}, Agg: tenon.SQL(agg)}
				want = lines(must(sorted.Group(group).Collect(t.Context())))
				group.SortedBy = order
				same(t, fmt.Sprint(agg, order), lines(must(sorted.Group(group).Collect(t.Context()))) == want, true)
			}
		}
	}
}

func TestAMergeFindsItsKeysInAnyOrder(t *testing.T) {
	db, path := new(tenon.DB), filepath.Join(t.TempDir(), "sorted.parquet")
	must(db.From(newTable(column("a", []int{1, 2, 3}), column("b", []int{2, 1, 2}))).Sort(tenon.SortKey{Column: "b"}, tenon.SortKey{Column: "a"}).Write(t.Context(), path, tenon.WriteOptions{}))
	q := db.Scan(path, tenon.ReadOptions{})
	same(t, "rows", lines(must(q.Join(q, tenon.JoinOptions{On: tenon.Keys("a", "b"), Algorithm: tenon.MergeJoin}).Collect(t.Context()))), "2,1 1,2 3,2")
}

func TestDisorderIsBlamedOnItsColumn(t *testing.T) {
	for _, before := range []int{0, 1022, 1023} { // so that the row is also the first of a batch
		q := scanText("a,b,c\n" + strings.Repeat("0,0,0\n", before) + "1,5,1\n1,4,2\n")
		want := fmt.Sprintf(`input:%d: column "b": "4" is out of order among the rows whose "a" is "1"`, before+3)
		failsWith(t, errorOf(q.Join(scanText("a,b,c\n1,1,1\n"), tenon.JoinOptions{On: tenon.Keys("a", "b", "c"), Sorted: true}).Count(t.Context())), want)
		failsWith(t, errorOf(q.Group(tenon.GroupOptions{By: []string{"a", "b"}, Sorted: true}).Count(t.Context())), want)
	}
	failsWith(t, errorOf(scanText("a,b\n1,2\n").Group(tenon.GroupOptions{By: []string{"a"}, SortedBy: []tenon.SortKey{{Column: "b"}}}).Count(t.Context())), "not a key")
}

func TestAHeadDoesNotSpareTheCheckOfOrder(t *testing.T) {
	keys := make([]int, 300_000)
	for i := range len(keys) - 1 {
		keys[i] = i
	}
	rows := new(tenon.DB).From(newTable(column("k", keys)))
	failsWith(t, errorOf(rows.Group(tenon.GroupOptions{By: []string{"k"}, Agg: tenon.SQL("count(*)"), Sorted: true}).Head(1).Collect(t.Context())), "out of order")
	failsWith(t, errorOf(rows.Join(rows, tenon.JoinOptions{On: tenon.Keys("k"), Sorted: true}).Head(1).Collect(t.Context())), "out of order")
}
