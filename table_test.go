package tenon_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon"
)

// must is for calls that a test does not expect to fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func column(name string, values any) tenon.Column { return tenon.Column{Name: name, Values: values} }

func newTable(columns ...tenon.Column) *tenon.Table { return must(tenon.NewTable(columns...)) }

// lines returns a table's rows as CSV, with a space between them.
func lines(table *tenon.Table) string {
	var out strings.Builder
	must(new(tenon.DB).From(table).Encode(context.Background(), &out, tenon.WriteOptions{NoHeader: true}))
	return strings.ReplaceAll(strings.TrimSuffix(out.String(), "\n"), "\n", " ")
}

func partLines(parts []*tenon.Table) (all []string) {
	for _, part := range parts {
		all = append(all, lines(part))
	}
	return all
}

type point struct {
	X    float64 `tenon:"x"`
	Tags []*string
}

// everything has a field of every type.
type everything struct {
	Bool     *bool
	Int8     int8
	Uint16   *uint16
	Int      int
	Uint64   uint64
	Float32  float32
	Price    *big.Rat `tenon:"price,decimal(30,2)"`
	Text     *string
	Bytes    []byte
	ID       [16]byte
	Day      time.Time      `tenon:",date"`
	Clock    *time.Duration `tenon:",time(ms,utc)"`
	Instant  *time.Time
	Wall     time.Time `tenon:",timestamp(ms)"`
	Length   time.Duration
	Lists    [][]int32
	Point    *point
	Scores   map[string]*point
	Left     int `tenon:"-"`
	internal int
}

func everyRow(n int) (rows []everything) {
	day, long := time.Date(1960, 2, 29, 0, 0, 0, 0, time.UTC), "text that is too long to be inline"
	for i := range n {
		row := everything{Int: i, Day: day, Wall: day}
		if i%3 != 1 {
			row = everything{
				new(i%2 == 0), int8(-i), new(uint16(i)), i, math.MaxUint64, 0.1, big.NewRat(int64(4*i+1), 4), new(long[:i%len(long)]), []byte(long)[:i%20], [16]byte{15: byte(i)},
				day.AddDate(0, 0, i), new(time.Duration(i) * time.Millisecond), new(day.Add(time.Duration(i))), day.Add(time.Hour), -time.Duration(i),
				[][]int32{{int32(i), 2}, nil, {}}[:i%4], &point{float64(i), []*string{&long, nil}[:i%3]}, map[string]*point{"b": nil, long: {X: 1}}, 0, 0,
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func rowsOf(table *tenon.Table) []everything { return must(tenon.ToStructs[everything](table)) }

func TestStructsComeBackAsTheyWent(t *testing.T) {
	rows := everyRow(200)
	table := must(tenon.FromStructs(rows))
	same(t, "rows", rowsOf(table), rows)
	var types []string
	for _, field := range table.Schema() {
		types = append(types, field.Type)
		again := newTable(tenon.Column{Name: "a", Values: must(tenon.Values[any](must(table.Slice(1, 2)), field.Name)), Type: field.Type})
		same(t, "a type read back", again.Schema()[0].Type, field.Type)
	}
	const pointType = "struct(x:float64,Tags:list(text))"
	same(t, "types", strings.Join(types, " "), "bool int8 uint16 int64 uint64 float32 decimal(30,2) text binary uuid date time(ms,utc) "+
		"timestamp(ns,utc) timestamp(ms) duration(ns) list(list(int32)) "+pointType+" map(text,"+pointType+")")
}

func TestTextIsParsedForGoTypes(t *testing.T) {
	table := must(new(tenon.DB).ScanReader(strings.NewReader("id,PRICE,at,wait,ok\n007,19.90,2024-01-01T01:00+01:00,90s,true\n8,,2024-01-02,1h,false\n"), tenon.ReadOptions{}).Collect(t.Context()))
	type row struct {
		ID    string
		N     uint8 `tenon:"id"`
		Price *big.Rat
		At    time.Time
		Wait  time.Duration
		OK    bool
	}
	day := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	same(t, "rows", fmt.Sprint(must(tenon.ToStructs[row](table))), fmt.Sprint([]row{{"007", 7, big.NewRat(199, 10), day, 90 * time.Second, true}, {"8", 8, nil, day.AddDate(0, 0, 1), time.Hour, false}}))
}

func TestEveryTypeSurvivesEveryOperation(t *testing.T) {
	ctx, rows := t.Context(), everyRow(3000)
	table, reversed := must(tenon.FromStructs(rows)), slices.Clone(rows)
	slices.Reverse(reversed)
	db := tenon.New(tenon.Config{Threads: 2})
	q, keys := db.From(table), db.From(table).Select(`"Int"`)
	for name, got := range map[string]*tenon.Table{
		"sort":   must(db.From(must(tenon.FromStructs(reversed))).Sort(tenon.SortKey{Column: "Int"}).Collect(ctx)),
		"join":   must(keys.Join(q, tenon.JoinOptions{On: tenon.Keys("Int")}).Collect(ctx)),
		"merge":  must(q.Filter(`"Int" % 2 = 0`).Merge([]tenon.Query{q.Filter(`"Int" % 2 = 1`)}, tenon.SortKey{Column: "Int"}).Collect(ctx)),
		"dedup":  must(q.Concat(q).Dedup(tenon.DedupOptions{}).Collect(ctx)),
		"window": must(q.Window(tenon.WindowOptions{By: []string{"Lists"}, Order: []tenon.SortKey{{Column: "Scores"}}, Agg: tenon.SQL("lag(point)")}).Collect(ctx)),
		"sample": must(q.Sample(5000, tenon.SampleOptions{}).Collect(ctx)),
		"gather": must(must(tenon.FromStructs(reversed)).Gather(must(new(tenon.DB).SortOrder(ctx, table, tenon.SortKey{Column: "Int", Descending: true})))),
		"concat": must(must(table.Slice(0, 77)).Concat(must(table.Split(77, 1000))[1:]...)),
		"arrow":  must(tenon.FromArrow(must(table.Arrow()))),
		"reader": must(db.ScanArrow(must(q.ArrowReader(ctx))).Collect(ctx)),
		"pack":   must(tenon.Unpack(must(table.Pack()))),
		"stream": must(db.FromBatches(q.Batches(ctx)).Collect(ctx)),
	} {
		if !reflect.DeepEqual(rowsOf(got), rows) {
			t.Errorf("%s changed the rows:\n%s", name, got)
		}
	}
}

func TestNestedValuesAreKeys(t *testing.T) {
	ctx, db := t.Context(), new(tenon.DB)
	one, zero := new(1.0), new(math.Copysign(0, -1))
	left := db.From(newTable(column("k", [][]*float64{{one, nil}, {}, nil, {zero}, {one}, {new(0.0)}, {one, one}}), column("n", []int{0, 1, 2, 3, 4, 5, 6})))
	right := db.From(newTable(column("k", [][]*float64{{one, nil}, {}, nil, {new(0.0)}, {nil}})))
	same(t, "sorted", lines(must(left.Sort(tenon.SortKey{Column: "k"}).Select("n").Collect(ctx))), "1 3 5 4 6 0 2")
	same(t, "grouped", lines(must(left.Group(tenon.GroupOptions{By: []string{"k"}, Agg: tenon.SQL("sum(n)")}).Collect(ctx))),
		`"[1.0,null]",0 [],1 ,2 [-0.0],8 [1.0],4 "[1.0,1.0]",6`)
	same(t, "joined", lines(must(left.Join(right, tenon.JoinOptions{How: tenon.Right, On: tenon.Keys("k")}).Collect(ctx))),
		`"[1.0,null]",0 [],1 , [-0.0],3 [0.0],5 [null],`)
	same(t, "exploded", lines(must(left.Head(3).Explode("k", tenon.ExplodeOptions{Outer: true, Position: "at"}).Collect(ctx))), "0,1.0,0 1,,0 ,,1 ,,2")
}

func TestOperationsByPosition(t *testing.T) {
	ctx := t.Context()
	table := newTable(tenon.Column{Name: "n", Values: []int32{5, 0, 7, 5}, Valid: []bool{true, false, true, true}}, column("s", []string{"a", "b", "c", ""}))
	numbers, by := must(table.Columns("n")), tenon.SortKey{Column: "n"}
	for _, c := range []struct {
		got  *tenon.Table
		want string
	}{
		{must(table.Gather([]int64{-1, tenon.NoRow, 2, 2})), `5,"" , 7,c 7,c`},
		{must(table.GatherOrNull([]int64{4, -5, 0})), ", , 5,a"},
		{must(table.Scatter([]int64{-1, 0, 0}, must(table.Slice(0, 3)))), "7,c ,b 7,c 5,a"},
		{must(table.ScatterValues([]int64{1, 2}, 9, nil)), `5,a 9, 9, 5,""`},
		{must(table.Filter([]bool{false, true, true, false})), ",b 7,c"},
		{must(must(table.Slice(1, 3)).Repeat(2)), ",b ,b 7,c 7,c"},
		{must(table.RepeatEach([]int64{0, 1, 2, 0})), ",b 7,c 7,c"},
		{must(must(numbers.Beside(must(numbers.Gather([]int64{3, 2, 1, 0})))).Interleave()), "5 5  7 7  5 5"},
	} {
		same(t, "rows", lines(c.got), c.want)
	}
	sorted, probes := must(numbers.Gather(must(new(tenon.DB).SortOrder(ctx, table, by)))), newTable(column("n", []*int{new(5), new(6), nil}))
	same(t, "lower bounds", must(sorted.LowerBound(ctx, probes, by)), []int64{0, 2, 3})
	same(t, "upper bounds", must(sorted.UpperBound(ctx, probes, by)), []int64{2, 2, 4})
	same(t, "distinct", must(new(tenon.DB).From(numbers).Dedup(tenon.DedupOptions{}).Count(ctx)).Rows, int64(3))
	same(t, "bits", must(table.Beside(newTable(column("l", [][]int8{{1, 2}, {}, {}, {3}})))).RowBits(), []int64{121, 105, 105, 105})
	same(t, "size", numbers.Size(), int64(4*4+8))

	same(t, "by map", partLines(must(table.Partition(3, []int64{2, 0, 2, 0}))), []string{`,b 5,""`, "", "5,a 7,c"})
	same(t, "in turn", partLines(must(table.PartitionRoundRobin(3, 2))), []string{",b", "7,c", `5,a 5,""`})
	same(t, "by identity", partLines(must(numbers.PartitionByHash(4, tenon.HashOptions{Identity: true}))), []string{"", "5 5", "", " 7"})
	keys, groups, err := table.SplitByGroup(ctx, "n")
	same(t, "groups", []any{lines(keys), partLines(groups), err}, []any{"5  7", []string{`5,a 5,""`, ",b", "7,c"}, nil})
}

func TestHashIsSparks(t *testing.T) {
	// The example of hash in Spark's documentation of its SQL functions.
	table := newTable(column("a", []string{"Spark"}), column("b", [][]int32{{123}}), column("c", []int32{2}))
	same(t, "hash", must(table.Hash(tenon.HashOptions{})), []int32{-1321691492})
	same(t, "part", must(table.PartitionByHash(7, tenon.HashOptions{}))[(-1321691492%7+7)%7].Len(), 1)
}

func errorOf[T any](_ T, err error) error { return err }

func TestBadArgumentsAreErrors(t *testing.T) {
	ctx, table := t.Context(), newTable(column("n", []*int{new(300), nil}), column("s", []string{"a", "b"}))
	typed := func(values any, name string) error {
		return errorOf(tenon.NewTable(tenon.Column{Values: values, Type: name}))
	}
	type loop struct{ Next *loop }
	var none *tenon.Table
	for want, err := range map[string]error{
		`"b" has 2 rows, and "a" has 1`:     errorOf(tenon.NewTable(column("a", []int{1}), column("b", []int{1, 2}))),
		"must be a slice":                   typed(7, ""),
		"needs its type declared":           typed([]any{1}, ""),
		"no column holds a Go chan int":     typed([]chan int{nil}, ""),
		"holds itself":                      typed([]loop{}, ""),
		`row 2: "300" does not fit in int8`: typed([]int{1, 300}, "int8"),
		"does not fit in decimal(4,1)":      typed([]*big.Rat{big.NewRat(1, 4)}, "decimal(4,1)"),
		"no decimal is 1/3":                 typed([]*big.Rat{big.NewRat(1, 3)}, "decimal(4,1)"),
		"does not fit in date":              typed([]time.Time{time.Unix(1, 0).UTC()}, "date"),
		"does not fit in timestamp(ns,utc)": typed([]time.Time{time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC)}, ""),
		"does not fit in time(us)":          typed([]time.Duration{25 * time.Hour}, "time"),
		"is not UTF-8":                      typed([]string{"\xff"}, ""),
		`no member for "b"`:                 typed([]map[string]int{{"b": 1}}, "struct(a:int8)"),
		"does not convert to or from list":  typed([]int{1}, "list(int8)"),
		"must be a struct":                  errorOf(tenon.FromStructs([]int{1})),
		"the table has no such column":      errorOf(tenon.ToStructs[point](table)),
		"cannot hold null":                  errorOf(tenon.Values[int](table, "n")),
		"does not fit in uint8":             errorOf(tenon.Values[*uint8](table, "n")),
		`"a" is not a number`:               errorOf(tenon.Values[float64](table, "s")),
		"there is no such column":           errorOf(none.Columns("x")),
		"index -3, at position 1":           errorOf(table.Gather([]int64{0, -3})),
		"index 2, at position 0":            errorOf(table.ScatterValues([]int64{2}, 1, "a")),
		"1 indices for 2 rows":              errorOf(table.Scatter([]int64{0}, table)),
		"1 values for 2 columns":            errorOf(table.ScatterValues(nil, 1)),
		"rows 1 up to 3":                    errorOf(table.Slice(1, 3)),
		"rows 2 up to 1":                    errorOf(table.Split(2, 1)),
		"1 entries in the mask":             errorOf(table.Filter([]bool{true})),
		"repeated -1 times":                 errorOf(table.Repeat(-1)),
		"holds at most":                     errorOf(table.Repeat(math.MaxInt64)),
		`"n" is int64, and "s" is text`:     errorOf(table.Interleave()),
		`"n" is int64, and "s" is tex`:      errorOf(table.Concat(must(table.Columns("s", "n")))),
		"2 columns, and another 0":          errorOf(table.Concat(none)),
		"given part 2":                      errorOf(table.Partition(2, []int64{0, 2})),
		"the number of parts":               errorOf(table.PartitionRoundRobin(0, 0)),
		"one column of integers":            errorOf(table.Hash(tenon.HashOptions{Identity: true})),
		"no keys to order by":               errorOf(table.LowerBound(ctx, table)),
		"not a packed table":                errorOf(tenon.Unpack([]byte("ARROW1"))),
		"there are no tables":               errorOf(new(tenon.DB).FromBatches(func(func(*tenon.Table, error) bool) {}).Count(ctx)),
	} {
		if _, ok := errors.AsType[*tenon.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an *Error with %q", err, want)
		}
	}
}

func TestBatchesFromAProgramAreReadOnce(t *testing.T) {
	ctx, db, starts := t.Context(), new(tenon.DB), 0
	text := func(content string) *tenon.Table {
		return must(db.ScanReader(strings.NewReader(content), tenon.ReadOptions{}).Collect(ctx))
	}
	var last *tenon.Table
	var failure error
	stream := func() tenon.Query {
		return db.FromBatches(func(yield func(*tenon.Table, error) bool) {
			starts++
			_ = yield(text("n\n1\n"), nil) && yield(last, failure)
		})
	}
	last = text("n\n2.5\n") // which overturns the guess that n is an integer
	var file strings.Builder
	must(stream().Encode(ctx, &file, tenon.WriteOptions{Format: tenon.Parquet}))
	same(t, "written", lines(text(file.String())), "1.0 2.5")
	q := stream()
	same(t, "joined to itself", lines(must(q.Join(q, tenon.JoinOptions{On: tenon.Keys("n")}).Collect(ctx))), "1 2.5")
	same(t, "starts", starts, 2)
	last = text("m\n2\n")
	same(t, "other columns", fmt.Sprint(errorOf(stream().Count(ctx))), "table 2 is struct(m:text), and the first is struct(n:text)")
	failure = errors.New("the program's own")
	same(t, "error", errorOf(stream().Count(ctx)), failure)
}

func TestBoundsCompareAcrossTypes(t *testing.T) {
	ctx, day := t.Context(), time.Unix(0, 0).UTC()
	whole := column("n", []*int64{new(int64(-3)), new(int64(2)), new(int64(3)), new(int64(1<<62 + 1)), nil})
	for _, c := range []struct {
		sorted, probes tenon.Column
		lower, upper   []int64
	}{
		{whole, column("n", []float64{2.5, 2, -3.5, 1 << 62, math.Inf(-1), math.Inf(1), math.NaN()}), []int64{2, 1, 0, 3, 0, 4, 4}, []int64{2, 2, 0, 3, 0, 4, 4}},
		{whole, column("n", []*uint64{new(uint64(math.MaxUint64)), new(uint64(3)), nil}), []int64{4, 2, 4}, []int64{4, 3, 5}},
		{whole, tenon.Column{Name: "n", Values: []string{"-2.5", "3.0"}, Type: "decimal(4,1)"}, []int64{1, 2}, []int64{1, 3}},
		{column("n", []float64{0.5, 1 << 53}), column("n", []int64{0, 1 << 53, 1<<53 + 1}), []int64{0, 1, 2}, []int64{0, 2, 2}},
		{tenon.Column{Name: "n", Values: []string{"0.1", "0.5"}, Type: "decimal(4,2)"}, column("n", []float64{0.1, 0.5}), []int64{1, 1}, []int64{1, 2}},
		{
			tenon.Column{Name: "n", Values: []time.Time{day, day.AddDate(0, 0, 1)}, Type: "date"},
			tenon.Column{Name: "n", Values: []time.Time{day, day.Add(time.Hour)}, Type: "timestamp(ms)"}, []int64{0, 1}, []int64{1, 1},
		},
	} {
		sorted, probes, by := newTable(c.sorted), newTable(c.probes), tenon.SortKey{Column: "n"}
		same(t, "lower", must(sorted.LowerBound(ctx, probes, by)), c.lower)
		same(t, "upper", must(sorted.UpperBound(ctx, probes, by)), c.upper)
		by.Descending, by.NullsFirst = true, true
		for i, bound := range must(must(sorted.Gather(must(new(tenon.DB).SortOrder(ctx, sorted, by)))).LowerBound(ctx, probes, by)) {
			same(t, "descending", bound, int64(sorted.Len())-c.upper[i])
		}
	}
}

func TestANilContextIsAUsageError(t *testing.T) {
	var none context.Context
	db, table, by := new(tenon.DB), newTable(column("n", []int{1})), tenon.SortKey{Column: "n"}
	q, index := db.From(table), must(db.NewJoinIndex(t.Context(), table, tenon.IndexOptions{On: tenon.Keys("n")}))
	_, _, split := table.SplitByGroup(none)
	for _, err := range []error{
		errorOf(q.Collect(none)), errorOf(q.Count(none)), errorOf(q.Schema(none)), errorOf(q.ArrowReader(none)), split,
		errorOf(new(tenon.DB).SortOrder(none, table, by)), errorOf(table.LowerBound(none, table, by)), errorOf(index.Join(none, table, tenon.Inner)),
		errorOf(db.JoinMaps(none, table, table, tenon.MapOptions{On: tenon.Keys("n")})), errorOf(db.NewJoinIndex(none, table, tenon.IndexOptions{})),
		errorOf(tenon.JoinMaps{}.Filter(none, table, table, tenon.Inner, tenon.SQL("true"))),
	} {
		if e, ok := errors.AsType[*tenon.Error](err); !ok || e.Kind != tenon.UsageError || e.Problem != "the context is nil" {
			t.Errorf("got %v", err)
		}
	}
}
