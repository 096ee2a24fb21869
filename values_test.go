package tenon_test

import (
	"database/sql"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tenon/tenon"
)

func failsWith(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

// shown returns a table's names and types, and its rows.
func shown(table *tenon.Table) (text string) {
	for _, field := range table.Schema() {
		text += field.Name + ":" + field.Type + " "
	}
	return text + "| " + lines(table)
}

func TestEmbeddedFieldsArePromoted(t *testing.T) {
	type base struct{ ID int }
	type Base struct {
		Note *string
		ID   int
	}
	type private struct {
		*base
		X int
	}
	type public struct {
		*Base
		X int
	}
	table := must(tenon.FromStructs([]private{{&base{1}, 2}, {nil, 3}}))
	same(t, "unexported", shown(table), "ID:int64 X:int64 | 1,2 ,3")
	failsWith(t, errorOf(tenon.ToStructs[private](table)), "is not exported")

	rows := []public{{&Base{nil, 1}, 2}, {nil, 3}}
	table = must(tenon.FromStructs(rows))
	same(t, "exported", shown(table), "Note:text ID:int64 X:int64 | ,1,2 ,,3")
	same(t, "back", must(tenon.ToStructs[public](table)), rows)
	half := newTable(column("Note", []string{"a"}), column("ID", []*int{nil}), column("X", []int{1}))
	failsWith(t, errorOf(tenon.ToStructs[public](half)), "cannot hold null")

	type outer struct {
		base
		ID string
	}
	same(t, "shadowed", shown(must(tenon.FromStructs([]outer{{base{1}, "a"}}))), "ID:text | a")
	type tie struct {
		base
		Base
	}
	if _, err := tenon.FromStructs([]tie{{}}); err == nil || !strings.Contains(err.Error(), "two fields are named ID") {
		t.Errorf("fields that tie gave the error %v", err)
	}
	type tagged struct {
		Key int `tenon:"ID"`
	}
	type won struct {
		base
		tagged
		*won
	}
	same(t, "tagged", shown(must(tenon.FromStructs([]won{{base{1}, tagged{2}, nil}}))), "ID:int64 | 2")
	type member struct {
		base `tenon:"b"`
	}
	table = must(tenon.FromStructs([]member{{base{1}}}))
	same(t, "named", []any{table.Schema()[0].Type, must(tenon.ToStructs[member](table))}, []any{"struct(ID:int64)", []member{{base{1}}}})
}

func TestARecursiveStructIsNamedOnce(t *testing.T) {
	type loop struct{ Next *loop }
	same(t, "error", fmt.Sprint(errorOf(tenon.FromStructs([]loop{}))), "field Next: a Go tenon_test.loop holds itself, which no column can")
}

func TestNullableTypesAreValues(t *testing.T) {
	type wrapped struct{ sql.NullBool }
	type plain struct {
		N     int
		Valid bool
	}
	type row struct {
		N sql.NullInt64
		S sql.NullString
		T sql.NullTime `tenon:",date"`
		L sql.Null[[]int8]
		W wrapped
		P *plain
	}
	rows := []row{{}, {
		sql.NullInt64{Valid: true}, sql.NullString{Valid: true}, sql.NullTime{Time: time.Unix(0, 0).UTC(), Valid: true},
		sql.Null[[]int8]{V: []int8{1}, Valid: true}, wrapped{sql.NullBool{Bool: true, Valid: true}}, nil,
	}}
	table := must(tenon.FromStructs(rows))
	same(t, "table", shown(table), `N:int64 S:text T:date L:list(int8) W:bool P:struct(N:int64,Valid:bool) | ,,,,, 0,"",1970-01-01,[1],true,`)
	same(t, "back", must(tenon.ToStructs[row](table)), rows)
}

func TestEmptyTextIsNullWhereItWouldBeParsed(t *testing.T) {
	table := must(new(tenon.DB).ScanReader(strings.NewReader("a,b\n\"\",1\n"), tenon.ReadOptions{}).Collect(t.Context()))
	same(t, "int", must(tenon.Values[*int](table, "a")), []*int{nil})
	same(t, "ratio", must(tenon.Values[*big.Rat](table, "a")), []*big.Rat{nil})
	same(t, "time", must(tenon.Values[sql.NullTime](table, "a")), []sql.NullTime{{}})
	same(t, "text", must(tenon.Values[*string](table, "a")), []*string{new("")})
	failsWith(t, errorOf(tenon.Values[int](table, "a")), "cannot hold empty text")
}

func TestAMapsKeysAreDistinct(t *testing.T) {
	type entry struct{ Key, Value int }
	maps := func(values any) (*tenon.Table, error) {
		return tenon.NewTable(tenon.Column{Name: "m", Values: values, Type: "map(int64,int64)"})
	}
	failsWith(t, errorOf(maps([]map[string]int{{"1": 1, "01": 2}})), `the key "1" twice`)
	failsWith(t, errorOf(maps([][]entry{{{1, 1}, {2, 2}, {1, 3}}})), `the key "1" twice`)
	failsWith(t, errorOf(maps([][]*entry{{nil}})), "key cannot be null")
	entries := [][]entry{{{2, 1}, {1, 2}}, {}, nil}
	same(t, "entries", must(tenon.Values[[]entry](must(maps(entries)), "m")), entries)
}

func TestEveryRowCanBeScatteredBack(t *testing.T) {
	rows := everyRow(6)
	table := must(tenon.FromStructs(rows))
	for i, cells := range slices.Collect(table.Rows()) {
		same(t, "row", rowsOf(must(table.ScatterValues([]int64{0}, cells...)))[0], rows[i])
	}
}

func TestUnexportedStateIsNeverLost(t *testing.T) {
	type Money struct {
		Currency string
		cents    int64
	}
	type priced struct{ Price Money }
	type listed struct{ Prices []*Money }
	type embedding struct {
		ID int
		Money
	}
	price := Money{"EUR", 1990}
	failsWith(t, errorOf(tenon.FromStructs([]priced{{price}})), "unexported field cents")
	failsWith(t, errorOf(tenon.FromStructs([]listed{})), "unexported field cents")
	failsWith(t, errorOf(tenon.FromStructs([]embedding{{ID: 1}})), "Money would lose")
	failsWith(t, errorOf(tenon.NewTable(tenon.Column{Name: "p", Values: []Money{price}})), "unexported field cents")
	failsWith(t, errorOf(tenon.NewTable(tenon.Column{Name: "p", Values: []any{price}, Type: "struct(Currency:text)"})), "unexported field cents")

	type guarded struct {
		N     int
		cache int `tenon:"-"`
		sync.Mutex
	}
	type row struct {
		In   *guarded
		note string
	}
	same(t, "columns", must(tenon.FromStructs([]row{{&guarded{N: 1, cache: 2}, "own"}})).Schema()[0].Type, "struct(N:int64)")
}

func TestToStructsRefusesANameThatItFindsTwice(t *testing.T) {
	type row struct{ Name string }
	named := func(names ...string) *tenon.Table {
		var columns []tenon.Column
		for _, name := range names {
			columns = append(columns, column(name, []string{name}))
		}
		return must(tenon.NewTable(columns...))
	}
	failsWith(t, errorOf(tenon.ToStructs[row](named("Name", "Name"))), `ambiguous, since the table has "Name", "Name"`)
	failsWith(t, errorOf(tenon.ToStructs[row](named("name", "NAME"))), `ambiguous, since the table has "name", "NAME"`)
	same(t, "the exact one", must(tenon.ToStructs[row](named("name", "Name", "x", "x")))[0].Name, "Name")
	nested := must(tenon.NewTable(column("c", []struct{ NAME, NaMe string }{{"a", "b"}})))
	failsWith(t, errorOf(tenon.Values[row](nested, "c")), "could take any of the members")
}
