package verb

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/sql"
)

func sqlVerb() *Verb {
	return &Verb{
		Use:   "sql QUERY",
		Short: "Run a SQL query over files",
		Long: "The query is a standard select, which follows DuckDB where the standard is silent. A file's name goes in 'single quotes', and\n" +
			"read('a.csv', delimiter => ';') gives one file its own reading flags. After \"then\", the rows so far are the table input.",
		Example: `
  # What each customer spent
  tenon sql "select customer, sum(total) from 'orders.csv' group by all"

  # A query in a file, with its tables and a parameter
  tenon sql -f report.sql --table orders='sales/*.parquet' --table rates=rates.xlsx --param year=2024 -o report.xlsx

  # After other verbs
  tenon join a.csv b.csv --on id then sql 'select count(*) from input'`,
		Synonyms: []string{"query"},
		Argument: "query",
		define: func(flags *pflag.FlagSet) builder {
			f := sqlFlags{reading: NewReading()}
			flags.StringVar(&f.query, "query", "", "the `QUERY`, in place of the argument")
			flags.StringVarP(&f.file, "file", "f", "", "read the query from `FILE`")
			flags.StringArrayVar(&f.tables, "table", nil, "let the query name an input, as `NAME=INPUT`; repeat it for more")
			flags.StringArrayVar(&f.parameters, "param", nil, "give $NAME a value, as `NAME=VALUE`; repeat it for more")
			flags.AddFlagSet(f.reading.Flags)
			return f.build
		},
	}
}

type sqlFlags struct {
	query, file        string
	tables, parameters []string
	reading            *Reading
}

// rowsSoFar is what a statement calls the first of the verb's inputs.
const rowsSoFar = "input"

func (f *sqlFlags) build(c *Chain, inputs []Input) (spec.Query, error) {
	text, err := f.text(c)
	if err != nil {
		return nil, err
	}
	names := sql.Context{
		Parameters: map[string]spec.Parameter{}, HowToName: opt.Table.Pass("NAME=INPUT"), HowToBind: opt.Param.Pass("NAME=VALUE"),
		Open: func(path string, options []syntax.Option) (spec.Query, error) {
			read, err := f.reading.With(options)
			if err != nil {
				return nil, err
			}
			return c.Scan(path, read)
		},
	}
	for i, input := range inputs {
		if i == 0 {
			names.Tables = append(names.Tables, sql.Table{Name: rowsSoFar, Query: input.Query})
		}
		if input.Name != "" && input.Name != rowsSoFar {
			names.Tables = append(names.Tables, sql.Table{Name: input.Name, Query: input.Query})
		}
	}
	if err := cmp.Or(f.reading.CheckTypes(), f.addTables(&names), f.addParameters(&names)); err != nil {
		return nil, err
	}
	q, err := names.Query(text)
	if err == nil && len(inputs) > 0 && !slices.Contains(q.Inputs, inputs[0].Query) {
		err = diag.Errorf(diag.UsageError, "the query makes no use of the rows so far").Hintf("they are the table %s", rowsSoFar)
	}
	return q, err
}

func (f *sqlFlags) text(c *Chain) (string, error) {
	switch {
	case (f.query == "") == (f.file == ""):
		return "", diag.Errorf(diag.UsageError, "sql takes one query").Hintf("pass it in quotes, or name its file with -f")
	case f.file == "":
		return f.query, nil
	}
	content, err := c.readFile(f.file)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(encoding.UTF8Validator), string(content))
	if err != nil {
		return "", diag.Errorf(diag.UsageError, "the query is not UTF-8").In(f.file)
	}
	return text, nil
}

func (f *sqlFlags) addTables(names *sql.Context) error {
	for _, pair := range f.tables {
		name, path, _ := strings.Cut(pair, "=")
		if name == "" || path == "" {
			return diag.Errorf(diag.UsageError, "%v takes NAME=INPUT, and not %s", opt.Table, diag.Quote(pair))
		}
		if slices.ContainsFunc(names.Tables, func(t sql.Table) bool { return strings.EqualFold(t.Name, name) }) {
			return diag.Errorf(diag.UsageError, "two tables are named %q", name).Hintf("for several files as one table, use a glob or a folder")
		}
		rows, err := names.Open(path, nil)
		if err != nil {
			return err
		}
		names.Tables = append(names.Tables, sql.Table{Name: name, Query: rows})
	}
	return nil
}

// parameterOf takes a plain number for one, and anything else for text. Single quotes keep a number text.
func parameterOf(value string) spec.Parameter {
	var n column.Number
	if inner := strings.Trim(value, "'"); len(inner) == len(value)-2 && n.Scan([]byte(inner)) {
		return spec.Parameter{Type: "text", Text: inner}
	} else if !n.Scan([]byte(value)) || n.ZeroPadded || n.Plus || strings.ContainsAny(value, "eE") || len(value) > column.MaxPrecision {
		return spec.Parameter{Type: "text", Text: value}
	} else if _, fits := n.Int64(); fits && n.Integral {
		return spec.Parameter{Type: "int64", Text: value}
	}
	return spec.Parameter{Type: fmt.Sprintf("decimal(%d,%d)", column.MaxPrecision, n.Places()), Text: value}
}

func (f *sqlFlags) addParameters(names *sql.Context) error {
	for _, pair := range f.parameters {
		name, value, ok := strings.Cut(strings.TrimPrefix(pair, "$"), "=")
		if !ok || name == "" {
			return diag.Errorf(diag.UsageError, "%v takes NAME=VALUE, and not %s", opt.Param, diag.Quote(pair))
		}
		if _, given := names.Parameters[name]; given {
			return diag.Errorf(diag.UsageError, "%v gives $%s two values", opt.Param, name)
		}
		names.Parameters[name] = parameterOf(value)
	}
	return nil
}
