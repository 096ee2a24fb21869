package tenon_test

import (
	"cmp"
	"database/sql/driver"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/big"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/tenon/tenon"
)

// cents converts itself as the common decimal types do.
type cents struct{ n int64 }

func (c cents) Value() (driver.Value, error) { return big.NewRat(c.n, 100).FloatString(2), nil }

func (c cents) Sign() int { return cmp.Compare(c.n, 0) }

func (c *cents) Scan(value any) error {
	ratio, ok := new(big.Rat).SetString(fmt.Sprint(value))
	if !ok || !ratio.Mul(ratio, big.NewRat(100, 1)).IsInt() {
		return errNotCents
	}
	c.n = ratio.Num().Int64()
	return nil
}

var errNotCents = errors.New("it is not whole cents")

// grade is an enum that a database stores as a number.
type grade string

func (g grade) Value() (driver.Value, error) { return int64(len(g)), nil }

func (g *grade) Scan(value any) error {
	*g = grade(strings.Repeat("*", int(value.(int64))))
	return nil
}

func scanText(text string) tenon.Query {
	return new(tenon.DB).ScanReader(strings.NewReader(text), tenon.ReadOptions{})
}

func drained[T any](t *testing.T, q tenon.Query) (rows []T, last error) {
	for row, err := range tenon.Structs[T](t.Context(), q) {
		if last = err; err == nil {
			rows = append(rows, row)
		}
	}
	return rows, last
}

func TestTypesConvertThemselves(t *testing.T) {
	type row struct {
		Addr   netip.Addr
		IP     net.IP
		Level  slog.Level
		Number slog.Level `tenon:",int8"`
		Price  cents
		Exact  *cents `tenon:",decimal(9,2)"`
		Grade  grade
		ID     uuid.UUID
		Big    *big.Int
	}
	rows := []*row{{netip.MustParseAddr("::1"), net.ParseIP("10.0.0.1"), slog.LevelWarn, slog.LevelError, cents{1990}, nil, "**", uuid.UUID{15: 1}, big.NewInt(7)}}
	table := must(tenon.FromStructs(rows))
	same(t, "table", shown(table), "Addr:text IP:text Level:text Number:int8 Price:text Exact:decimal(9,2) Grade:int64 ID:uuid Big:text | "+
		"::1,10.0.0.1,WARN,8,19.90,,2,00000000-0000-0000-0000-000000000001,7")
	same(t, "back", must(tenon.ToStructs[*row](table)), rows)
	db := new(tenon.DB)
	same(t, "sum", lines(must(db.From(must(table.Concat(table))).Group(tenon.GroupOptions{Agg: tenon.SQL("sum(Price)")}).Collect(t.Context()))), "39.80")

	var text strings.Builder
	must(db.From(table).Drop("Number").Select("*, Level as Number").Encode(t.Context(), &text, tenon.WriteOptions{}))
	rows[0].Number = slog.LevelWarn
	same(t, "from text", must(drained[*row](t, scanText(text.String()))), rows)

	type priced struct{ Price *cents }
	same(t, "spelt", must(drained[priced](t, scanText("n;price\n1;1.500\n2;2,5\n3;NA\n"))), []priced{{&cents{150000}}, {&cents{250}}, {}})
	_, err := drained[priced](t, scanText("price\n1\n0.001\n"))
	failsWith(t, err, `input:3: column "price": a Go tenon_test.cents refuses "0.001": it is not whole cents`)
	same(t, "cause", errors.Is(err, errNotCents), true)
	failsWith(t, errorOf(drained[struct{ G grade }](t, scanText("g\nx\n"))), "the program's tenon_test.grade panicked")
}

// version only looks like a number.
type version struct{ major, minor int }

func (v version) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%d.%d", v.major, v.minor), nil
}

func (v *version) UnmarshalText(text []byte) error {
	return errorOf(fmt.Sscanf(string(text), "%d.%d", &v.major, &v.minor))
}

func TestATypesTextIsNotTakenForANumber(t *testing.T) {
	type row struct{ V version }
	db, rows, path := new(tenon.DB), []row{{version{1, 10}}, {version{1, 1}}}, filepath.Join(t.TempDir(), "versions.parquet")
	must(db.From(must(tenon.FromStructs(rows))).Write(t.Context(), path, tenon.WriteOptions{}))
	same(t, "back", must(drained[row](t, db.Scan(path, tenon.ReadOptions{}))), rows)
	same(t, "found", must(drained[row](t, scanText("v\n1.10\n1.1\n").Filter("v = ?", rows[0].V))), rows[:1])
}

func TestNamesNullsAndZeros(t *testing.T) {
	type row struct {
		CustomerID int     `tenon:",nullzero"`
		UnitPrice  float64 `tenon:",decimal(5,2),nullzero"`
		Note       string  `tenon:"re-mark,nullzero"`
		Paid       time.Time
	}
	rows := []row{{}, {1, 2.5, "a", time.Date(2024, 1, 5, 0, 0, 0, 0, time.UTC)}}
	same(t, "read", must(drained[row](t, scanText("x,customer_id,Unit Price,Remark,paid\nx,NA,,,\nx,1,2.5,a,2024-01-05\n"))), rows)
	table := must(tenon.FromStructs(rows))
	same(t, "written", lines(table), ",,, 1,2.50,a,2024-01-05T00:00:00Z")
	same(t, "back", must(tenon.ToStructs[row](table)), rows)
	same(t, "a nil row", lines(must(tenon.FromStructs([]*struct{ A, B int }{nil, {1, 2}}))), ", 1,2")
	failsWith(t, errorOf(drained[row](t, scanText("customer_id,customer-id\n1,2\n"))), "ambiguous")
}

func TestABadCellNamesItsFileAndLine(t *testing.T) {
	type row struct{ N int }
	path := filepath.Join(t.TempDir(), "n.csv")
	same(t, "error", os.WriteFile(path, []byte("s,n\n\"a\nb\",1\n\n"+strings.Repeat("a,1\n", 100_000)+"a,x\na,y\n"), 0o600), nil)
	q, want := new(tenon.DB).Scan(path, tenon.ReadOptions{}), `n.csv:100005: column "n"`
	rows, err := drained[row](t, q)
	same(t, "rows before it", len(rows), 100_001)
	failsWith(t, err, want)
	failsWith(t, errorOf(drained[row](t, q.Filter("n <> '1'"))), want)
	failsWith(t, errorOf(drained[row](t, q.Sort(tenon.SortKey{Column: "s"}))), "the result: row 100001")
	failsWith(t, errorOf(tenon.ToStructs[row](must(q.Collect(t.Context())))), want)
	failsWith(t, errorOf(tenon.Values[int](must(q.Collect(t.Context())), "n")), want)
	for table := range q.Batches(t.Context()) {
		if _, err = tenon.ToStructs[row](table); err != nil {
			break
		}
	}
	failsWith(t, err, want)
}

func TestAJoinedCellIsBlamedOnItsOwnFile(t *testing.T) {
	db, path := new(tenon.DB), filepath.Join(t.TempDir(), "right.csv")
	same(t, "error", os.WriteFile(path, []byte("k,n\nz,1\na,oops\n"), 0o600), nil)
	joined := scanText("k,x\n"+strings.Repeat("a,1\nz,2\n", 100)).Join(db.Scan(path, tenon.ReadOptions{}), tenon.JoinOptions{How: tenon.Left, On: tenon.Keys("k")})
	failsWith(t, errorOf(joined.Filter("x = 1 or n is null").Select("n::int64").Collect(t.Context())), `right.csv: column "n": "oops"`)
	failsWith(t, errorOf(drained[struct{ N int }](t, joined)), `right.csv: column "n": "oops"`)
}

func TestALoopThatStopsEarlyCommitsNothing(t *testing.T) {
	lost := filepath.Join(t.TempDir(), "lost.csv")
	q := scanText("n\nx\n").Join(scanText("n\n2\n"), tenon.JoinOptions{How: tenon.Left, On: tenon.Keys("n"), UnmatchedLeft: tenon.Output{Path: lost}})
	failsWith(t, errorOf(drained[struct{ N int }](t, q)), "is not a number")
	same(t, "absent", errors.Is(errorOf(os.Stat(lost)), os.ErrNotExist), true)
	must(drained[struct{ N string }](t, q))
	same(t, "present", errorOf(os.Stat(lost)), nil)
}

func TestStructsStreamIntoAQuery(t *testing.T) {
	type row struct {
		N    int
		Tags []int
	}
	db, reused := new(tenon.DB), row{Tags: []int{0}}
	q := tenon.FromSeq(db, func(yield func(*row) bool) {
		for reused.N = 0; reused.N < 20_000; reused.N++ {
			if reused.Tags[0] = -reused.N; !yield(&reused) {
				return
			}
		}
	})
	q = tenon.FromSeq2(db, tenon.Structs[row](t.Context(), q)).Group(tenon.GroupOptions{Agg: tenon.SQL("count(*), sum(N), min(Tags[1])")})
	same(t, "sums", lines(must(q.Collect(t.Context()))), "20000,199990000,-19999")
	same(t, "none", shown(must(tenon.FromSeq(db, slices.Values([]row{})).Collect(t.Context()))), "N:int64 Tags:list(int64) | ")
	endless := tenon.FromSeq(db, func(yield func(row) bool) {
		for yield(row{}) {
			continue
		}
	})
	same(t, "head", must(endless.Head(3).Count(t.Context())).Rows, int64(3))
	failing := tenon.FromSeq2(db, func(yield func(row, error) bool) { yield(row{}, io.ErrNoProgress) })
	same(t, "error", errors.Is(errorOf(failing.Count(t.Context())), io.ErrNoProgress), true)
	type small struct {
		N int `tenon:",int8"`
	}
	failsWith(t, errorOf(tenon.FromSeq(db, slices.Values([]small{{1}, {300}})).Count(t.Context())), `row 2: column "N"`)
}

type sale struct {
	OrderID  int64
	Customer string
	Quantity int32
	Price    float64
	Paid     bool
	Day      time.Time
}

func salesByHand(path string) (rows []sale) {
	file := must(os.Open(path))
	defer func() { _ = file.Close() }()
	reader := csv.NewReader(file)
	reader.ReuseRecord = true
	must(reader.Read())
	for cells, err := reader.Read(); err == nil; cells, err = reader.Read() {
		rows = append(rows, sale{
			must(strconv.ParseInt(cells[0], 10, 64)), cells[1], int32(must(strconv.Atoi(cells[2]))), must(strconv.ParseFloat(cells[3], 64)),
			must(strconv.ParseBool(cells[4])), must(time.Parse(time.DateOnly, cells[5])),
		})
	}
	return rows
}

func writeSales(tb testing.TB, rows int) string {
	path, text := filepath.Join(tb.TempDir(), "sales.csv"), []byte("order_id,customer,quantity,price,paid,day\n")
	for i := range rows {
		text = fmt.Appendf(text, "%d,customer %d,%d,%d.%02d,%t,2024-%02d-%02d\n", i, i*7919%50_000, i%40, i%900, i%100, i%3 == 0, i%12+1, i%28+1)
	}
	if err := os.WriteFile(path, text, 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

func TestStructsAgreeWithTheStandardLibrary(t *testing.T) {
	path := writeSales(t, 30_000)
	q, want := new(tenon.DB).Scan(path, tenon.ReadOptions{}), salesByHand(path)
	same(t, "streamed", slices.Equal(must(drained[sale](t, q)), want), true)
	same(t, "collected", slices.Equal(must(tenon.ToStructs[sale](must(q.Collect(t.Context())))), want), true)
}

func BenchmarkStructs(b *testing.B) {
	path := writeSales(b, 900_000)
	q := new(tenon.DB).Scan(path, tenon.ReadOptions{})
	b.Run("by hand", func(b *testing.B) {
		for b.Loop() {
			salesByHand(path)
		}
	})
	b.Run("ToStructs", func(b *testing.B) {
		for b.Loop() {
			must(tenon.ToStructs[sale](must(q.Collect(b.Context()))))
		}
	})
	b.Run("Structs", func(b *testing.B) {
		for b.Loop() {
			for row, err := range tenon.Structs[sale](b.Context(), q) {
				must(row, err)
			}
		}
	})
}
