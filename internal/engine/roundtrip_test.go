package engine_test

import (
	"fmt"
	"math/big"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// These are chosen to be mistaken for delimiters, titles, marks, numbers and other formats.
var (
	awkwardNames = []string{
		"a", "b", "c", "d", "e", "A", "", " ", "Last, First", "x;y;z", "p|q", "t\tu", `5"`, `"q"`, "two\nlines", "2015", "7", "#", "é€", "\ufeffa",
		"PAR1", "ORC", "[id]", `{"a":1}`, "[{x}]", "<html>", "sep=;", "=1+1", "n\x00",
	}
	awkwardText = []string{
		"", " ", "\t", "a", "a", " a ", "a, b", "1,5", "x;y;z", ";", "p|q", "t\tu", `"`, `"a"`, `5"`, "two\nlines", "a\nb\tc", "\r\n", "\n\n", "NA", "null", `\N`,
		"007", "1.50", "1e5", "101,102,103", "$5", "true", "2024-02-29", "01/02/2024", "NaN", "=1+1", `="007"`, "_x0041_", "\x00", "\ufeff", "é😀", `{"a":1}`,
	}
	// These make tables that look like a title, a header and its rows.
	titleNames = []string{"Report", "Last, First", "", " "}
	titleText  = []string{"", " ", "day", "amt", "a, b", "1", "2024-02-29", "x;y", "a;1", "2|3", "p|q"}
)

// awkwardTable is a table as the text of its values.
type awkwardTable struct {
	table
	types []string
}

func drawAwkwardTable(t *rapid.T, names []string) (d awkwardTable) {
	names = rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 4, rapid.ID).Draw(t, "names")
	var values [][]string
	for range names {
		kind := rapid.OneOf(rapid.Just("text"), rapid.SampledFrom(typeNames())).Draw(t, "type")
		own := map[string][]string{"text": awkwardText, "float64": append([]string{"0.30000000000000004"}, typedValues[kind]...)}[kind]
		if own == nil {
			own = typedValues[kind]
		}
		// A few values make a column that is all of one look.
		d.types, values = append(d.types, kind), append(values, rapid.SliceOfN(rapid.SampledFrom(own), 1, 4).Draw(t, "values"))
	}
	d.table = drawTable(t, names, values)
	return d
}

func drawTitledTable(t *rapid.T) (d awkwardTable) {
	names := rapid.SliceOfNDistinct(rapid.SampledFrom(titleNames), 1, 3, rapid.ID).Draw(t, "names")
	d.types, d.table = slices.Repeat([]string{"text"}, len(names)), drawTable(t, names, slices.Repeat([][]string{titleText}, len(names)))
	d.rows = d.rows[:min(len(d.rows), rapid.IntRange(2, 6).Draw(t, "kept"))]
	return d
}

func (d awkwardTable) values(t failer) *spec.Values {
	v := &spec.Values{Rows: &column.Batch{Len: len(d.rows)}}
	for c, name := range d.names {
		to, err := column.ParseType(d.types[c])
		must(t, err)
		var b column.Builder
		b.Start(column.Of(column.String), len(d.rows))
		for i, row := range d.rows {
			if row[c] == nil {
				b.SetNull(i)
			} else {
				b.SetBytes(i, []byte(*row[c]))
			}
		}
		cast, err := (&column.Caster{To: to}).Cast(b.Finish())
		must(t, err)
		v.Schema, v.Rows.Columns = append(v.Schema, column.Field{Name: name, Type: to}), append(v.Rows.Columns, cast)
	}
	return v
}

func isAllNull(row []cell) bool {
	return !slices.ContainsFunc(row, func(c cell) bool { return c != nil })
}

func isBlank(c cell) bool { return c == nil || strings.Trim(*c, " \t") == "" }

// forced takes from a table the rows and cells that a format cannot give back. docs/files.md lists these exceptions too.
func (d *awkwardTable) forced(format string) {
	isText, isJSON := format == "csv" || format == "tsv", format == "json" || format == "jsonl"
	for _, row := range d.rows {
		for c, value := range row {
			// Text is UTF-8, and JSON has binary only as base64.
			if value != nil && ((isText || format == "xlsx") && !utf8.ValidString(*value) || isJSON && d.types[c] == "binary") {
				row[c] = nil
			}
		}
	}
	// A row of nulls is an empty row, which people leave between rows and after them.
	if isText && len(d.names) > 1 {
		d.rows = slices.DeleteFunc(d.rows, isAllNull)
	}
	for isText && len(d.rows) > 0 && isAllNull(d.rows[len(d.rows)-1]) {
		d.rows = d.rows[:len(d.rows)-1]
	}
	// So is a row of spaces, if the header has empty names and so may be a title.
	if isText && len(d.names) > 1 && slices.ContainsFunc(d.names, func(name string) bool { return isBlank(&name) }) {
		d.rows = slices.DeleteFunc(d.rows, func(row []cell) bool { return !slices.ContainsFunc(row, func(c cell) bool { return !isBlank(c) }) })
	}
	// A quoted cell that makes its first and last lines as wide as a row is what a stray quote makes of TSV.
	if format == "tsv" && len(d.names) > 1 {
		d.rows = slices.DeleteFunc(d.rows, func(row []cell) bool {
			var cells []string
			for _, c := range row {
				if cells = append(cells, ""); c != nil {
					cells[len(cells)-1] = "'" + *c + "'" // for its quotes
				}
			}
			lines := strings.FieldsFunc(strings.Join(cells, "\t"), func(c rune) bool { return c == '\r' || c == '\n' })
			isRow := func(line string) bool {
				return strings.Count(line, "\t") >= len(row)-1 && strings.Count(strings.TrimRight(line, "\t "), "\t") < len(row)
			}
			return len(lines) > 1 && isRow(lines[0]) && isRow(lines[len(lines)-1])
		})
	}
	// JSON has its names only in its rows.
	if isJSON && len(d.rows) == 0 {
		d.rows = [][]cell{make([]cell, len(d.names))}
	}
}

// sameNumber reports whether two texts are one number, as 1.0 and 1 are.
func sameNumber(a, b string) bool {
	x, isX := new(big.Rat).SetString(a)
	y, isY := new(big.Rat).SetString(b)
	return isX && isY && x.Cmp(y) == 0
}

func TestWhateverIsWrittenReadsBackWithNoFlags(t *testing.T) {
	t.Parallel()
	plainName := regexp.MustCompile(`^[A-Za-z_]\w*$`)
	for _, format := range []string{"csv", "tsv", "json", "jsonl", "xlsx", "parquet", "arrow", "avro", "orc"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			// Avro refuses other names, one is how Excel is told a delimiter, and one before a NUL is how an ORC file begins.
			names := slices.DeleteFunc(slices.Clone(awkwardNames), func(name string) bool {
				return format == "avro" && !plainName.MatchString(name) || strings.HasSuffix(format, "sv") && (name == "sep=;" || name == "ORC")
			})
			// The others have no types, or have one kind of number.
			keepsTypes, respells := slices.Contains([]string{"parquet", "arrow", "avro", "orc"}, format), strings.HasPrefix(format, "json") || format == "xlsx"
			path := filepath.Join(t.TempDir(), "out."+format)
			rapid.Check(t, func(t *rapid.T) {
				var d awkwardTable
				if format != "avro" && rapid.Bool().Draw(t, "titled") {
					d = drawTitledTable(t)
				} else {
					d = drawAwkwardTable(t, names)
				}
				d.forced(format)
				written := d.values(t)
				_, err := engine.New(drawSettings(t), storage.OS{}).Run(t.Context(), spec.Job{Query: written, Output: &spec.Output{Path: path}})
				if strings.HasSuffix(format, "sv") && slices.Contains(d.names, "n\x00") {
					equal(t, "a NUL in a name is refused", err != nil && strings.Contains(err.Error(), "NUL"), true)
					return
				}
				must(t, err)

				schema, err := engine.New(spec.Settings{}, storage.OS{}).Schema(t.Context(), &spec.Scan{Path: path})
				must(t, err)
				equal(t, "names", fmt.Sprintf("%q", schema.Names()), fmt.Sprintf("%q", d.names))
				for c := 0; keepsTypes && c < len(schema); c++ {
					equal(t, "type", schema[c].Type.String(), d.types[c])
				}
				cells := func(query spec.Query) [][]cell {
					rows, _ := parseCSV(encode(t, drawSettings(t), query, spec.Write{NoHeader: true}), len(d.names), true)
					equal(t, "rows", len(rows), len(d.rows))
					return rows
				}
				got := cells(&spec.Scan{Path: path})
				for i, row := range cells(written) {
					for c, want := range row {
						equal(t, fmt.Sprint("null at ", i, c), got[i][c] == nil, want == nil)
						if want != nil && (!respells || !written.Schema[c].Type.Kind.IsNumber() || !sameNumber(*got[i][c], *want)) {
							equal(t, fmt.Sprint("cell at ", i, c), *got[i][c], *want)
						}
					}
				}
			})
		})
	}
}
