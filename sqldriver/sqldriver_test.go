package sqldriver_test

import (
	"database/sql"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/tenon/tenon"
	_ "github.com/tenon/tenon/sqldriver"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %v, want %s", got, want)
	}
}

// copied returns a result's types and rows, as ScanRows takes them.
func copied(t *testing.T, db *sql.DB, statement string, args ...any) string {
	var text strings.Builder
	q := new(tenon.DB).ScanRows(must(db.QueryContext(t.Context(), statement, args...))) //nolint:rowserrcheck // ScanRows does
	for _, field := range must(q.Schema(t.Context())) {
		text.WriteString(field.Type + " ")
	}
	must(q.Encode(t.Context(), &text, tenon.WriteOptions{NoHeader: true}))
	return text.String() + "."
}

func TestFilesAreADatabase(t *testing.T) {
	t.Chdir(t.TempDir())
	expect(t, os.WriteFile("a.csv", []byte("code;total;day;note\n007;1.500;31.01.2024;NA\n8;2,5;01.02.2024;x\n9;NA;;y\n"), 0o600), "<nil>")
	db := must(sql.Open("tenon", "orders=a.csv"))
	defer func() { expect(t, db.Close(), "<nil>") }()
	var code, note string
	var total float64
	var day time.Time
	expect(t, db.QueryRowContext(t.Context(), "select * from orders where code in ($1)", []string{"007"}).Scan(&code, &total, &day, &note), "<nil>")
	expect(t, fmt.Sprintln(code, total, day.Format(time.DateOnly), note), "007 1500 2024-01-31 NA\n")
	expect(t, copied(t, db, "select count(*), 1.50::decimal(3,2), date '2024-01-05', [1], $x, count(total) from 'a.csv'", sql.Named("x", true)),
		"int64 decimal(3,2) date text bool int64 3,1.50,2024-01-05,[1],true,2\n.")
	expect(t, copied(t, db, "select total from orders where code = ?", "9"), "text \n.")
	expect(t, copied(t, db, "select 1 from orders limit 0"), "int64 .")
	expect(t, db.QueryRowContext(t.Context(), "select nothing from orders").Err(), "no such column")
	expect(t, db.QueryRowContext(t.Context(), "select $1, $1", 8, 9).Err(), "there are 2 arguments, and the statement takes 1")
	_, err := db.ExecContext(t.Context(), "select 1")
	expect(t, err, "only reads")
	_, err = sql.Open("tenon", "a.csv")
	expect(t, err, "the data source must be like")
}

func TestRowsOfAnotherDriverAreAQuery(t *testing.T) {
	db := must(sql.Open("sqlite", ":memory:"))
	defer func() { expect(t, db.Close(), "<nil>") }()
	db.SetMaxOpenConns(1)
	must(db.ExecContext(t.Context(), `create table t (n integer, s text, x real, b blob, at datetime, d decimal(5,2));
		insert into t values (1, 'a', 0.5, x'41', '2024-01-05 10:00:00', 1.25), (null, null, null, null, null, null)`))
	expect(t, copied(t, db, "select * from t"), "1,a,0.5,A,2024-01-05T10:00:00,1.25\n,,,,,\n.")
	expect(t, copied(t, db, "select n, x from t where false"), "int64 float64 .")
	expect(t, copied(t, db, "select 1 union all select 2.5 union all select 'a'"), "text 1\n2.5\na\n.")
	must(db.ExecContext(t.Context(), "insert into t (at) values ('2024-01-05 10:00:00+09:00')"))
	_, err := new(tenon.DB).ScanRows(must(db.QueryContext(t.Context(), "select at from t"))).Collect(t.Context())
	expect(t, err, "2024-01-05T10:00:00+09:00 is in another zone")
	expect(t, db.Stats().InUse, "0")
	rows := must(db.QueryContext(t.Context(), "select * from t"))
	expect(t, must(new(tenon.DB).ScanRows(rows).Head(0).Count(t.Context())).Rows, "0")
	for start := time.Now(); db.Stats().InUse > 0 && time.Since(start) < 10*time.Second; {
		runtime.GC()
	}
	expect(t, fmt.Sprint(db.Stats().InUse, rows.Err()), "0 <nil>")
}
