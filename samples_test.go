package tenon_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tenon/tenon"
)

// spelt returns a table's columns, and then its rows as JSON, which tells null from empty.
func spelt(t *testing.T, table *tenon.Table) string {
	var text strings.Builder
	var columns []string
	for _, field := range table.Schema() {
		fmt.Fprintf(&text, "%s %s untyped=%v\n", field.Name, field.Type, field.Untyped)
		if columns = append(columns, strconv.Quote(field.Name)); field.Untyped { // whose cells would otherwise be read for their values
			columns[len(columns)-1] += "::text as " + strconv.Quote(field.Name)
		}
	}
	must(new(tenon.DB).From(table).Select(strings.Join(columns, ", ")).Encode(t.Context(), &text, tenon.WriteOptions{Format: tenon.JSONLines}))
	return text.String()
}

// TestStoredTables unpacks each api/samples/table-*.arrow, which must hold what the text file of its name does.
func TestStoredTables(t *testing.T) {
	paths := must(filepath.Glob("api/samples/table-*.arrow"))
	same(t, "some samples", len(paths) > 0, true)
	for _, path := range paths {
		want := must(os.ReadFile(strings.TrimSuffix(path, ".arrow") + ".txt"))
		same(t, path, spelt(t, must(tenon.Unpack(must(os.ReadFile(path))))), string(want))
	}
}

// TestStoredOutputs reads each file and folder in api/samples/written-*, which must hold the rows of the CSV file of that name.
func TestStoredOutputs(t *testing.T) {
	paths := must(filepath.Glob("api/samples/written-*/*"))
	same(t, "some samples", len(paths) > 0, true)
	for _, path := range paths {
		var got strings.Builder
		rows := new(tenon.DB).Scan(path, tenon.ReadOptions{}).Sort(tenon.SortKey{Column: "id"})
		must(rows.Select("id, place, price::decimal(12,2) as price, day, seen, code, note").Encode(t.Context(), &got, tenon.WriteOptions{}))
		same(t, path, got.String(), string(must(os.ReadFile(filepath.Dir(path)+".csv"))))
	}
}
