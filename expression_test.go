package tenon_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/tenon/tenon"
)

func TestParametersTakeGoValues(t *testing.T) {
	type level uint8
	id := uuid.UUID{15: 2}
	q := scanText("n,s,price,addr,id\n1,a?,19.9,::1," + uuid.Nil.String() + "\n2,b,5,::2," + id.String() + "\n,c,1,::3,\n")
	many := make([]int, 100_000)
	for i := range many {
		many[i] = i + 2
	}
	for _, c := range []struct {
		where string
		args  []any
		want  string
	}{
		{"n in (?) and s <> ?", []any{[]int{1, 2}, "b"}, "a?"}, {"s = 'a?' or s IN ?", []any{[2]string{"c", "'"}}, "a? c"},
		{"n in (?)", []any{many}, "b"}, {"n in (?)", []any{[]int(nil)}, ""}, {"n not in (?)", []any{[]int{}}, "a? b c"},
		{"n in (?) and ? = 1", []any{2, tenon.SQL("1")}, "b"}, {"list_contains(?, n::int64)", []any{[]int{1}}, "a?"},
		{"n = ?", []any{new(2)}, "b"}, {"n is not distinct from ?", []any{(*int)(nil)}, "c"},
		{"n = ? or n = ?", []any{sql.NullInt64{Int64: 1}, sql.Null[int]{V: 2, Valid: true}}, "b"},
		{"n in (?) and ? is null", []any{[]level{1, 2}, []byte(nil)}, "a? b"},
		{"id = ?", []any{id}, "b"}, {"id in (?)", []any{[]uuid.UUID{id}}, "b"},
		{"price = ?", []any{cents{1990}}, "a?"}, {"addr = ?", []any{netip.MustParseAddr("::3")}, "c"},
		{"? and s <> ?", []any{tenon.SQL("n = ? or ? -- why", 1, tenon.SQL("n in (?)", []int{2})), "a?"}, "b"},
	} {
		same(t, c.where, lines(must(q.Filter(c.where, c.args...).Select("s").Collect(t.Context()))), c.want)
	}
	failsWith(t, errorOf(q.Filter("n in (?)", []int{1}, 2).Count(t.Context())), "parameter")
	failsWith(t, errorOf(q.Filter("n in (?) and n = ?", []int{1, 2}).Count(t.Context())), "parameter")
	failsWith(t, errorOf(q.Filter("? and ?", tenon.SQL("n > ?", 0, 2), tenon.SQL("n < ?")).Count(t.Context())), "1 question marks for 2 parameters")
	options := tenon.SQLOptions{Tables: map[string]tenon.Source{"t": q}, Params: map[string]any{"ids": []int{1, 2}, "1": "b", "total": tenon.SQL("sum(price) * ?", 2)}}
	same(t, "statement", lines(must(new(tenon.DB).SQL("select $total from t where n in ($ids) and s <> ? and n in $ids", options).Collect(t.Context()))), "39.8")
	failsWith(t, errorOf(new(tenon.DB).SQL("select $none from t where n in $ids", options).Count(t.Context())), "$none has no value")
}

func TestATimeIsItsWallClockBesideDates(t *testing.T) {
	midnight, text := time.Date(2024, 1, 5, 0, 0, 0, 0, time.FixedZone("", 2*3600)), "d,at,z\n2024-01-05,2024-01-05 00:00,2024-01-04T22:00Z\n"
	typed := new(tenon.DB).ScanReader(strings.NewReader(text), tenon.ReadOptions{Types: map[string]string{"d": "date", "at": "timestamp(ms)", "z": "timestamp(ms,utc)"}})
	for _, q := range []tenon.Query{scanText(text), typed} {
		same(t, "rows", must(q.Filter("d = ? and at between ? and ? and z = ? and d in (?)", midnight, midnight, midnight, midnight, []time.Time{midnight}).Count(t.Context())).Rows, int64(1))
		for _, where := range []string{"d::date + interval 1 day = ? + interval 1 day", "at = coalesce(?, at)", "d = cast(? as date)", "d = date_trunc('day', ?)", "z = coalesce(?, z)"} {

			same(t, where, must(q.Filter(where, midnight).Count(t.Context())).Rows, int64(1))
		}
	}
}

func TestGoFunctionsAreCalled(t *testing.T) {
	db := tenon.New(tenon.Config{Functions: map[string]any{
		"Private": netip.Addr.IsPrivate,
		"inverse": func(x float64) (float64, error) {
			if x == 0 {
				return 0, io.ErrNoProgress
			}
			return 1 / x, nil
		},
		"or_zero": func(n sql.NullInt64) int64 { return n.Int64 },
		"words":   strings.Fields, "glue": func(between string, parts ...string) string { return strings.Join(parts, between) },
		"next_day": func(day time.Time) time.Time { return day.AddDate(0, 0, 1) }, "fifth": func(s string) byte { return s[4] },
	}})
	q := db.ScanReader(strings.NewReader("addr;x;day\n10.0.0.1;0,5;31.01.2024\n8.8.8.8;0;\n::1;NA;\n"), tenon.ReadOptions{})
	same(t, "values", lines(must(q.Select("PRIVATE(addr), if(x > 0, inverse(x), -1), glue('-', 'a', x), next_day(day)::date").Collect(t.Context()))),
		`true,2.0,"a-0,5",2024-02-01 false,-1.0,a-0, false,-1.0,a-NA,`)
	statement := db.SQL("select private(addr) p, count(*), max(or_zero(null)), max(words('a b')[2]) from t group by all", tenon.SQLOptions{Tables: map[string]tenon.Source{"t": q}})
	same(t, "statement", lines(must(statement.Collect(t.Context()))), "true,1,0,b false,2,0,b")
	table := newTable(column("a", []string{"10.0.0.1", "::1"}))
	same(t, "maps", must(db.JoinMaps(t.Context(), table, table, tenon.MapOptions{On: tenon.Keys("a"), Where: tenon.SQL("private(left.a)")})).Left, []int64{0})

	err := errorOf(q.Filter("inverse(x) > 0").Count(t.Context()))
	failsWith(t, err, "input:3: in `inverse(x)`")
	same(t, "cause", errors.Is(err, io.ErrNoProgress), true)
	failsWith(t, errorOf(q.Filter("inverse(addr) > 0").Count(t.Context())), `input:2: column "addr": "10.0.0.1" is not a number`)
	failsWith(t, errorOf(q.Filter("fifth(addr) > 0").Count(t.Context())), "input:4: in `fifth(addr)`: the program's function fifth panicked")
	failsWith(t, errorOf(q.Filter("inverse(x, x) > 0").Count(t.Context())), "takes at most 1 argument")
	failsWith(t, errorOf(q.Filter("invers(x) > 0").Count(t.Context())), "the closest is inverse")
	for name, f := range map[string]any{"upper": strings.ToUpper, "sum": strings.ToUpper, "a b": strings.ToUpper, "f": 1, "g": func() {}, "h": func() any { return 1 }} {
		failsWith(t, errorOf(tenon.New(tenon.Config{Functions: map[string]any{name: f}}).From(table).Count(t.Context())), "Config.Functions")
	}
}

func TestWhatTakesNullKeepsAJoinOuter(t *testing.T) {
	db := tenon.New(tenon.Config{Functions: map[string]any{"absent": func(n *int) bool { return n == nil }}})
	joined := db.From(newTable(column("id", []int{1, 2}))).
		Join(db.From(newTable(column("id", []int{1}), column("v", []int{10}))), tenon.JoinOptions{How: tenon.Left, On: tenon.Keys("id")})
	for where, want := range map[string]string{"absent(v)": "2", "len([v]) = 1": "1 2", "[v, id] is not null": "1 2"} {
		same(t, where, lines(must(joined.Filter(where).Select("id").Collect(t.Context()))), want)
	}
}

type panicking struct{ *bytes.Reader }

func (panicking) Read([]byte) (int, error)          { panic("mine") }
func (panicking) ReadAt([]byte, int64) (int, error) { panic("mine") }
func (panicking) Write([]byte) (int, error)         { panic("mine") }

func TestAPanicInAStreamIsThePrograms(t *testing.T) {
	file := panicking{bytes.NewReader([]byte("a\n1\n"))}
	for _, err := range []error{
		errorOf(new(tenon.DB).ScanReader(file, tenon.ReadOptions{}).Count(t.Context())),
		errorOf(new(tenon.DB).ScanReader(struct{ io.Reader }{file}, tenon.ReadOptions{}).Count(t.Context())),
		errorOf(scanText("a\n1\n").Encode(context.Background(), file, tenon.WriteOptions{})), //nolint:usetesting // one that cannot end takes another path
	} {
		failure, _ := errors.AsType[*tenon.Error](err)
		same(t, err.Error(), failure.Kind == tenon.UsageError && strings.Contains(failure.Problem, "the program's"), true)
	}
}

func TestADroppedArrowReaderEnds(t *testing.T) {
	ended := make(chan struct{})
	must(tenon.FromSeq(new(tenon.DB), func(yield func(struct{ N int }) bool) {
		defer close(ended)
		for yield(struct{ N int }{}) {
			continue
		}
	}).ArrowReader(t.Context()))
	endsAsGarbage(t, ended, "the run goes on")
}
