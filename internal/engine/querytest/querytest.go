// Package querytest draws random chains of verbs over small tables, for tests that compare two ways to run one.
package querytest

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// cells has the values of each column, by the letter that begins its name. Those of "k", "n" and "at" end in one that spoils them.
var cells = map[string][]string{
	"k": {"1", "2", "3", "4", "", "z"}, "j": {"1", "2", "3"}, "n": {"0", "1", "2", "5", "7", "10", "", "x"}, "f": {"0", "-0", "1.5", "2", ""},
	"w":  {"a", "b", "a;b", "c", `""`, ""},
	"at": {"2024-01-01T12:00:00+05:00", "2024-01-01T09:00:00+00:00", "2024-01-01T10:00:00+02:00", "2024-01-01T11:00:00+01:00", "7"},
}

type drawer struct {
	*rapid.T
	folder string
	made   int // names
	// typed says that keys are integers. Otherwise they are text.
	typed bool
}

// Draw returns a query that binds, over CSV files that it writes into a folder. It may fail on its rows.
func Draw(t *rapid.T, folder string) spec.Query {
	d := &drawer{T: t, folder: folder, typed: rapid.Bool().Draw(t, "typed")}
	return d.chain(rapid.IntRange(1, 7).Draw(t, "verbs"))
}

// HidesAFault reports whether some part of a query fails when it is read to its end. A head may stop short of that, or may not.
func HidesAFault(query spec.Query) bool {
	job := spec.Job{Query: query, Output: &spec.Output{Path: "out", Writer: io.Discard}}
	_, err := engine.New(spec.Settings{NoOptimizer: true}, storage.OS{}).Run(context.Background(), job)
	return err != nil || slices.ContainsFunc(spec.Inputs(query), HidesAFault)
}

func oneOf[T any](d *drawer, choices ...T) T { return rapid.SampledFrom(choices).Draw(d.T, "choice") }

func (d *drawer) name(stem string) string {
	d.made++
	return stem + strconv.Itoa(d.made)
}

// table has the keys k and j, and other columns whose names are their own unless it is to be put after another.
func (d *drawer) table(suffix string) spec.Query {
	scan := &spec.Scan{Path: filepath.Join(d.folder, d.name("t")+".csv"), Options: spec.Read{Delimiter: ',', KeepEmptyRows: true}}
	stems, spoilt := []string{"k", "j", "n", "f", "w", "at"}, oneOf(d, 0, 0, 1)
	names := []string{"k", "j", "n" + suffix, "f" + suffix, "w" + suffix, "at" + suffix}
	for i, name := range names[:4] {
		if t := []string{"int64", "int64", "int32", "float64"}[i]; i < 2 && d.typed || i == 3 || i == 2 && spoilt == 0 && oneOf(d, true, false) {
			scan.Options.Types = append(scan.Options.Types, spec.ColumnType{Column: name, Type: t})
		}
	}
	text := strings.Join(names, ",") + "\n"
	for range oneOf(d, 6, 12, 3, 1, 0) {
		var row []string
		for _, stem := range stems {
			values := cells[stem]
			if stem == "k" && d.typed {
				values = values[:len(values)-1]
			} else if stem == "k" || stem == "n" || stem == "at" {
				values = values[:len(values)-1+spoilt]
			}
			row = append(row, oneOf(d, values...))
		}
		text += strings.Join(row, ",") + "\n"
	}
	if err := os.WriteFile(scan.Path, []byte(text), 0o600); err != nil {
		d.Fatal(err)
	}
	return scan
}

func (d *drawer) chain(verbs int) spec.Query {
	query := d.table("")
	names := d.columns(query)
	for range verbs {
		next := d.verb(query, names)
		if own := d.columns(next); own != nil {
			query, names = next, own
		}
	}
	return query
}

// columns returns nil for a query that does not bind.
func (d *drawer) columns(query spec.Query) []string {
	schema, err := engine.New(spec.Settings{NoOptimizer: true}, storage.OS{}).Schema(context.Background(), query)
	if err != nil {
		return nil
	}
	return schema.Names()
}

// column returns one of the names that begin with some letters, or any if there is none.
func (d *drawer) column(names []string, letters string) string {
	if fitting := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.Contains(letters, name[:1]) }); len(fitting) > 0 {
		names = fitting
	}
	return oneOf(d, names...)
}

// sql fills in a column for each of {number}, {word} and {any}.
func (d *drawer) sql(names []string, forms ...string) spec.Expression {
	text := oneOf(d, forms...)
	for _, hole := range [][2]string{{"{number}", "kjnfr"}, {"{word}", "w"}, {"{any}", ""}} {
		for strings.Contains(text, hole[0]) {
			text = strings.Replace(text, hole[0], d.column(names, hole[1]), 1)
		}
	}
	return spec.Expression{Text: text}
}

func (d *drawer) condition(names []string) spec.Expression {
	var parts []string
	for range oneOf(d, 1, 1, 2, 3) {
		parts = append(parts, d.sql(names, "{number} > 1", "{number} <= 2", "{number} = 1", "{number} <> {number}", "{number} < {number}", "{any} is null",
			"{any} is not null", "{word} = 'a'", "{word} <> 'b'", "10 // {number} > 2", "coalesce({number}, 3) > 2", "({number} = 1 or {word} = 'a')",
			"not ({number} > 2 or {any} is null)", "{any}::text like '-%'", "k in (1, 2, 4)", "k > 2", "abs({number} - {number}) < 2").Text)
	}
	return spec.Expression{Text: strings.Join(parts, " and ")}
}

func (d *drawer) order(names []string) []spec.SortKey {
	return []spec.SortKey{{Column: oneOf(d, names...), Descending: oneOf(d, false, true)}, {Column: oneOf(d, names...), NullsFirst: true}}[:oneOf(d, 1, 2)]
}

func (d *drawer) verb(input spec.Query, names []string) spec.Query {
	by := []string{d.column(names, "kjwf")}
	switch oneOf(d, "join", "filter", "inner", "filter", "inner", "select", "group", "sort", "head", "top", "window", "rank", "dedup", "cross", "concat", "reshape", "sql", "sql") {
	case "sql":
		return d.statement(input, names)
	case "filter":
		return &spec.Filter{Input: input, Where: d.condition(names)}
	case "inner":
		return &spec.Join{Left: input, Right: d.table(d.name("_")), Keys: []spec.Key{{Left: d.column(names, "kj"), Right: oneOf(d, "k", "j")}}}
	case "join":
		j := &spec.Join{
			Left: input, Right: d.chain(oneOf(d, 0, 0, 2)), Kind: oneOf(d, spec.Left, spec.Right, spec.Full, spec.Semi, spec.Anti, spec.Inner),
			Keys: []spec.Key{{Left: d.column(names, "kjw"), Right: oneOf(d, "k", "j", "w")}, {Left: "j", Right: "j"}}[:oneOf(d, 1, 1, 2)], NullsEqual: oneOf(d, false, false, true),
		}
		if extra := oneOf(d, "", "", "where", "asof"); extra == "where" {
			j.Where = spec.Expression{Text: oneOf(d, "left.j <= right.k", "right.n > 1", "left.k = right.j", "not (right.w = 'b' or left.n < 1)",
				"(left.n > 1 and right.w = 'a') or (left.n > 1 and right.j = 2)", "left.k = right.j or abs(left.n - right.n) <= 1")}
		} else if extra == "asof" {
			j.AsOf = &spec.AsOf{Left: d.column(names, "f"), Right: "f"}
		}
		return j
	case "cross":
		where := d.sql(append(slices.Clip(names), "k_1", "j_1"), "", "{number} = k_1", "k = k_1 and j_1 = j_2", "k = k_2 and k_1 = k_2 and {number} > 1")
		return &spec.Cross{Inputs: []spec.Query{&spec.Head{Input: input, Rows: 8}, d.table(d.name("_")), d.table(d.name("_"))}[:oneOf(d, 2, 3)], Where: where}
	case "select":
		return &spec.Select{Input: input, Columns: d.sql(names, "*, {number} + 1 as "+d.name("n"), "*, {any} as "+d.name("k"), "k, {number} * 2 as j, {word}", "{any} as k, j")}
	case "group":
		return &spec.Group{Input: input, By: by[:oneOf(d, 1, 1, 0)], Aggregates: d.sql(names,
			"count(*) as n, sum(j) as j2", "first({any}) as w2, count({any}) as n", "min({any}) as w2", "arg_max({any}) as n", "median(j) as f2, count(distinct {any}) as n")}
	case "sort":
		return &spec.Sort{Input: input, Keys: d.order(names)}
	case "head":
		return &spec.Head{Input: input, Rows: oneOf[int64](d, 5, 1, 0)}
	case "top":
		return &spec.Head{Input: &spec.Sort{Input: input, Keys: d.order(names)}, Rows: oneOf[int64](d, 3, 1, 20)}
	case "window":
		return &spec.Window{Input: input, By: by, Order: d.order(names)[:oneOf(d, 1, 0)], Aggregates: d.sql(names, "count(*) as "+d.name("n"), "lag({any}) as "+d.name("w"), "max({any}) as "+d.name("w"))}
	case "rank":
		rank := d.name("r")
		ranked := &spec.Window{Input: input, By: by[:oneOf(d, 1, 0)], Order: d.order(names), Aggregates: d.sql(names, "row_number() as "+rank, "rank() as "+rank, "dense_rank() as "+rank+", rank() as "+d.name("r"))}
		return &spec.Filter{Input: ranked, Where: d.sql(names, rank+" <= 2", rank+" = 1", "3 > "+rank+" and {number} > 1")}
	case "dedup":
		return &spec.Dedup{Input: input, By: by, Keep: oneOf(d, spec.KeepFirst, spec.KeepLast, spec.KeepNone), NullsDistinct: oneOf(d, false, true)}
	case "concat":
		return &spec.Concat{Inputs: []spec.Query{input, d.chain(oneOf(d, 0, 1))}}
	}
	return oneOf[spec.Query](d, &spec.Explode{Input: input, Column: d.column(names, "w"), Split: ";", Outer: true}, &spec.Fill{Input: input, By: by},
		&spec.Unpivot{Input: input, By: by, Columns: []string{d.column(names, "n")}, Names: d.name("w"), Values: d.name("n")}, &spec.Sample{Input: input, Rows: 4})
}
