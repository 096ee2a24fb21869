package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/spec"
)

// ownFormats are those to which Tenon converts DuckDB's Parquet, so that their readers and writers are compared too.
var ownFormats = []string{"parquet", "arrow", "avro", "orc"}

// domain is a type, in each program's words, and values that suit it.
type domain struct {
	tenon, duckdb, values string
}

// domains has the choices for each column. Columns of one name, such as l_whole and r_whole, can be compared with each other.
// Arithmetic is only done on small, price and real, whose values cannot overflow or be rounded.
var domains = []struct {
	name    string
	choices []domain
}{
	{"small", []domain{{"int64", "bigint", "0|1|2|3|-1|-2|5|7|12|-40"}}},
	{"price", []domain{{"decimal(9,2)", "decimal(9,2)", "0.00|1.00|2.00|0.10|-0.25|19.90|2.50|-2.50|0.05|3.00"}}},
	{"real", []domain{{"float64", "double", "0|1|2|0.5|-0.25|3|7.75|-12|1024.125"}}},
	{"whole", []domain{
		{"int8", "tinyint", "0|1|-1|2|127|-128"},
		{"int16", "smallint", "0|1|-1|127|128|255|32767|-32768"},
		{"int32", "integer", "0|1|-1|255|256|65536|2147483647|-2147483648"},
		{"int64", "bigint", "0|1|-1|2147483648|4294967295|9007199254740993|9007199254740992|9223372036854775807|-9223372036854775808"},
		{"uint32", "uinteger", "0|1|255|2147483648|4294967295"},
		{"uint64", "ubigint", "0|1|4294967295|9223372036854775807|9223372036854775808|18446744073709551615"},
		{"decimal(20,0)", "decimal(20,0)", "0|1|-1|9223372036854775808|18446744073709551615|-18446744073709551616"},
		{"decimal(30,4)", "decimal(30,4)", "0|1|-1|0.0001|255|255.5|9007199254740993|-99999999999999999999999999.9999"},
	}},
	{"float", []domain{
		{"float64", "double", "0|-0.0|1|-1|0.5|NaN|inf|-inf|1e300|5e-324|0.1"},
		{"float32", "float", "0|-0.0|1|-1|0.5|NaN|inf|-inf|65536.25"},
	}},
	{"word", []domain{
		{"text", "varchar", "|a|A|ab|b| a|a |007|7|é|日本|a_c|100%"},
		{"text", "varchar", "|a|twelve bytes|twelve bytes!|twelve bytes and more|twelve bytes and less|say \"hi\"|it's|a,b|two\nlines|ab"},
	}},
	{"day", []domain{{"date", "date", "1970-01-01|1969-12-31|2024-02-29|2024-03-01|2024-03-02|2023-12-31|2021-01-03|1900-03-01|0001-01-01|9999-12-31"}}},
	{"moment", []domain{
		{"timestamp(us)", "timestamp", "1970-01-01 00:00:00|1969-12-31 23:59:58.999999|2024-02-29 00:00:00|2024-02-29 00:00:00.000001|2024-02-29 23:59:59|2024-03-01 00:00:00|2024-03-01 12:30:00.25|1900-03-01 06:00:00"},
	}},
	{"flag", []domain{{"bool", "boolean", "true|false"}}},
}

// table has a column NAME_id, which counts its rows, and one for each of the domains.
type table struct {
	name    string
	columns []string
	domains []domain
	rows    [][]string
}

// drawer draws a round's tables, and then questions about them.
type drawer struct {
	*rand.Rand
	tables [2]*table
}

func newDrawer(r *rand.Rand) *drawer {
	d := &drawer{Rand: r}
	d.tables = [2]*table{d.table("l"), d.table("r")}
	return d
}

func oneOf[T any](d *drawer, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d *drawer) sometimes() bool { return d.IntN(3) == 0 }

// some returns from 1 to most different choices.
func (d *drawer) some(most int, choices ...string) []string {
	choices = slices.Clone(choices)
	d.Shuffle(len(choices), func(i, j int) { choices[i], choices[j] = choices[j], choices[i] })
	return choices[:1+d.IntN(most)]
}

func (d *drawer) table(name string) *table {
	t := &table{name: name, columns: []string{name + "_id"}, domains: []domain{{tenon: "int64", duckdb: "bigint"}}}
	for i := range oneOf(d, d.IntN(4), 4+d.IntN(12), 4+d.IntN(12), 16+d.IntN(24), 16+d.IntN(24), 40+d.IntN(50)) {
		t.rows = append(t.rows, []string{fmt.Sprint(i)})
	}
	for _, kind := range domains {
		chosen := oneOf(d, kind.choices...)
		t.columns, t.domains = append(t.columns, name+"_"+kind.name), append(t.domains, chosen)
		values := strings.Split(chosen.values, "|")
		if d.sometimes() {
			values = d.some(len(values), values...)
		}
		nulls := oneOf(d, 0, 0, 0.1, 0.1, 0.2, 0.2, 0.5, 0.95)
		for i := range t.rows {
			cell := oneOf(d, values...)
			if d.Float64() < nulls {
				cell = null
			}
			t.rows[i] = append(t.rows[i], cell)
		}
	}
	return t
}

// settings put the edges of batches, morsels and row groups everywhere in a small table.
func (d *drawer) settings() spec.Settings {
	return spec.Settings{
		Threads: 1 + d.IntN(3), BatchRows: oneOf(d, 3, 7, 64, 0), MorselBytes: oneOf(d, 200, 1000, 0), RowGroupRows: oneOf(d, 4, 30, 0),
		CollideHashes: d.sometimes(), PreferReorder: d.sometimes(), ForceSpills: d.sometimes(), NoDictionaries: d.sometimes(),
	}
}

func quoted(text, mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }

// spelt returns a row's cells with commas between.
func spelt(row []string, mark, forNull string) string {
	cells := make([]string, len(row))
	for i, cell := range row {
		if cells[i] = quoted(cell, mark); cell == null {
			cells[i] = forNull
		}
	}
	return strings.Join(cells, ",")
}

func (t *table) csv() string {
	text := strings.Join(t.columns, ",") + "\n"
	for _, row := range t.rows {
		text += spelt(row, `"`, "") + "\n"
	}
	return text
}

// sql has DuckDB make the table, and write it as Parquet.
func (t *table) sql() string {
	var columns, rows []string
	for i, name := range t.columns {
		columns = append(columns, name+" "+t.domains[i].duckdb)
	}
	for _, row := range t.rows {
		rows = append(rows, "("+spelt(row, "'", "null")+")")
	}
	text := fmt.Sprintf("create table %s (%s);\n", t.name, strings.Join(columns, ", "))
	if len(rows) > 0 {
		text += fmt.Sprintf("insert into %s values %s;\n", t.name, strings.Join(rows, ", "))
	}
	return text + fmt.Sprintf("copy %s to '%[1]s.duckdb.parquet';\n", t.name)
}

// input returns the words that have a verb read a table, from a file of any format.
func (d *drawer) input(t *table) []string {
	format := oneOf(d, append([]string{"csv", "duckdb.parquet"}, ownFormats...)...)
	if format != "csv" {
		return []string{t.name + "." + format}
	}
	var types []string
	for i, name := range t.columns {
		types = append(types, name+":"+t.domains[i].tenon)
	}
	return []string{t.name + ".csv", "--types", strings.Join(types, ",")}
}

func sortedFile(column string) string { return "by_" + column + ".parquet" }

// conversions returns the commands that make the other inputs from DuckDB's files.
func (d *drawer) conversions() (commands [][]string) {
	for _, t := range d.tables {
		for _, format := range ownFormats {
			commands = append(commands, []string{"convert", t.name + ".duckdb.parquet", "-o", t.name + "." + format})
		}
	}
	for _, name := range d.tables[1].columns[1:] {
		commands = append(commands, []string{"sort", "r.duckdb.parquet", "--by", name, "-o", sortedFile(name)})
	}
	return commands
}
