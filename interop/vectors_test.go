package interop

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon"
)

// vector is a case of tables/vectors.jsonl, whose README describes the fields.
type vector struct {
	Name, Op string
	Args     arguments
	Inputs   []table
	Expect   json.RawMessage
	Ordered  bool
}

type table struct {
	Columns []struct {
		Name, Type string
		Values     []any
	}
	Offsets []int
}

func decode(t *testing.T, text []byte, into any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		t.Fatal(err)
	}
}

func TestTableVectors(t *testing.T) {
	if os.Getenv("TENON_SUITES") == "" {
		t.Fatal("set TENON_SUITES (see docs/testing.md)")
	}
	text, err := os.ReadFile(filepath.Join(os.Getenv("TENON_SUITES"), "tables", "vectors.jsonl"))
	if err != nil || len(text) == 0 {
		t.Fatalf("there are no cases: %v", err)
	}
	for line := range bytes.Lines(text) {
		var v vector
		decode(t, line, &v)
		t.Run(v.Name, func(t *testing.T) {
			c := &run{T: t, vector: v, db: tenon.New(tenon.Config{})}
			for _, input := range v.Inputs {
				c.tables = append(c.tables, c.build(input))
			}
			operation, ok := operations[v.Op]
			if !ok {
				t.Fatalf("%q is not an operation", v.Op)
			}
			var failure struct{ Error bool }
			_ = json.Unmarshal(v.Expect, &failure) // not every expectation is an object
			if err := operation(c); failure.Error != (err != nil) {
				t.Fatalf("got error %v, want %s", err, v.Expect)
			}
		})
	}
}

type run struct {
	*testing.T
	vector
	db     *tenon.DB
	tables []*tenon.Table
}

func (c *run) must(t *tenon.Table, err error) *tenon.Table {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
	return t
}

var typeSpelling = strings.NewReplacer("<", "(", ">", ")", "[s]", "(ms)", "[", "(", "]", ")")

func (c *run) build(source table) *tenon.Table {
	var columns []tenon.Column
	for _, column := range source.Columns {
		values := make([]any, len(column.Values))
		for i, value := range column.Values {
			values[i] = goValue(value, column.Type)
		}
		columns = append(columns, tenon.Column{Name: column.Name, Values: values, Type: typeSpelling.Replace(column.Type)})
	}
	return c.must(tenon.NewTable(columns...))
}

// tick is the unit in which the cases count a type's values, if it is one of times.
func tick(typeName string) time.Duration {
	return map[string]time.Duration{
		"date": 24 * time.Hour, "timestamp[s]": time.Second, "timestamp[ms]": time.Millisecond,
		"timestamp[us]": time.Microsecond, "timestamp[ns]": time.Nanosecond,
	}[typeName]
}

// goValue leaves a number as its text, which converts exactly, unless it stands for a time.
func goValue(value any, typeName string) any {
	number, ok := value.(json.Number)
	if !ok || tick(typeName) == 0 {
		return value
	}
	ticks, _ := number.Int64()
	if perSecond := int64(time.Second / tick(typeName)); perSecond > 0 {
		return time.Unix(ticks/perSecond, ticks%perSecond*int64(tick(typeName))).UTC()
	}
	return time.Unix(ticks*int64(tick(typeName)/time.Second), 0).UTC()
}

// wider lists the types that Tenon gives where cuDF gives a narrower one.
var wider = []struct {
	narrow *regexp.Regexp
	wide   string
}{{regexp.MustCompile(`int32`), "int64"}, {regexp.MustCompile(`decimal\(\d+`), "decimal(38"}, {regexp.MustCompile(`\w+:`), ""}}

func widest(typeName string) string {
	for _, w := range wider {
		typeName = w.narrow.ReplaceAllString(typeName, w.wide)
	}
	return typeName
}

// expect compares a table with the expected one.
func (c *run) expect(got *tenon.Table, err error) error {
	c.Helper()
	if err == nil {
		var want table
		decode(c.T, c.Expect, &want)
		c.compare(got, c.build(want))
	}
	return err
}

func (c *run) compare(got, want *tenon.Table) {
	c.Helper()
	widens := slices.Contains([]string{"group_by", "scan", "window_rows", "window_range", "explode", "sort_order", "lower_bound", "upper_bound", "row_bit_count"}, c.Op)
	if !slices.EqualFunc(got.Schema(), want.Schema(), func(a, b tenon.Field) bool {
		return a.Type == b.Type || widens && widest(a.Type) == widest(b.Type)
	}) {
		c.Fatalf("got\n%s\nwant\n%s", got, want)
	}
	gotRows, wantRows := c.rows(got), c.rows(want)
	if !slices.EqualFunc(gotRows, wantRows, func(a, b []string) bool { return slices.EqualFunc(a, b, alike) }) {
		c.Fatalf("got\n%q\nwant\n%q", gotRows, wantRows)
	}
}

// alike allows floats, which are marked, a small relative error.
func alike(a, b string) bool {
	x, xErr := strconv.ParseFloat(strings.TrimPrefix(a, "~"), 64)
	y, yErr := strconv.ParseFloat(strings.TrimPrefix(b, "~"), 64)
	return a == b || a[0] == '~' && b[0] == '~' && xErr == nil && yErr == nil && math.Abs(x-y) <= 1e-9*math.Abs(y) && !math.IsInf(y, 0)
}

func (c *run) rows(t *tenon.Table) (rows [][]string) {
	aggregates := append(c.Args.Aggs, c.Args.Agg)
	isSet := slices.ContainsFunc(aggregates, func(a aggregate) bool { return strings.Contains(a.Fn, "set") || a.Fn == "histogram" })
	for row := range t.Rows() {
		cells := make([]string, len(row))
		for i, value := range row {
			cells[i] = spell(value, isSet)
		}
		rows = append(rows, cells)
	}
	if !c.Ordered {
		slices.SortFunc(rows, slices.Compare)
	}
	return rows
}

// memberOrder gives the members that Tenon names the places of cuDF's, which have only numbers.
var memberOrder = []string{"sum", "overflow", "value", "count", "f0", "f1", "f2", "f3", "f4", "f5", "f6", "f7"}

func spell(value any, isSet bool) string {
	var parts []string
	switch value := value.(type) {
	case float32:
		return spell(float64(value), isSet)
	case float64:
		return fmt.Sprint("~", value+0) // which makes -0 into 0
	case string:
		return strconv.Quote(value)
	case *big.Rat:
		return value.RatString()
	case []any:
		for _, element := range value {
			parts = append(parts, spell(element, false))
		}
		if isSet {
			slices.Sort(parts)
		}
		return "[" + strings.Join(parts, " ") + "]"
	case map[string]any:
		for _, name := range memberOrder {
			if member, ok := value[name]; ok {
				parts = append(parts, spell(member, false))
			}
		}
		return fmt.Sprintf("%d{%s}", len(value), strings.Join(parts, " "))
	}
	return fmt.Sprint(value)
}
