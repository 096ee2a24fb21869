package verb

import (
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// This file has the verbs that choose and order rows and columns.

func convertVerb() *Verb {
	return &Verb{
		Use:   "convert INPUT...",
		Short: "Write the rows of one or more inputs in another format",
		Long: "Write the rows of each input in turn, matching columns by name.\n" +
			"In Parquet, a text column takes the plainest type that changes no value; tenon schema shows which.",
		Example: `
  # From CSV to Parquet
  tenon convert orders.csv -o orders.parquet
  # Several files into one, compressed
  tenon convert january.csv february.csv -o both.tsv.gz
  # A sheet of a workbook, as JSON lines on standard output
  tenon convert book.xlsx --sheet Orders --to jsonl`,
		Synonyms: []string{"cat", "concat", "union", "stack", "export"},
		define: func(*pflag.FlagSet) builder {
			return ofTable(func(input spec.Query) (spec.Query, error) { return input, nil })
		},
	}
}

func schemaVerb() *Verb {
	return &Verb{
		Use:   "schema INPUT...",
		Short: "Show each column's type, and why it has it",
		Long:  "The type is the one that the column has, or would take in Parquet. Every row of a text file is read.",
		Example: `
  # The columns of a file
  tenon schema orders.csv`,
		Synonyms: []string{"columns", "headers", "types", "info"},
		define: func(*pflag.FlagSet) builder {
			return ofTable(func(input spec.Query) (spec.Query, error) { return &spec.Describe{Input: input}, nil })
		},
	}
}

func countVerb() *Verb {
	return &Verb{
		Use:   "count INPUT...",
		Short: "Print the number of rows",
		Example: `
  # The rows of a file, without its header
  tenon count orders.csv
  # The rows that meet a condition
  tenon filter orders.csv --where 'total > 10' then count`,
		Synonyms: []string{"wc", "rows"},
		define: func(*pflag.FlagSet) builder {
			return func(c *Chain, inputs []Input) (spec.Query, error) {
				c.Counts = true
				return oneTable(inputs), nil
			}
		},
	}
}

func headVerb() *Verb {
	return &Verb{
		Use:   "head INPUT...",
		Short: "Show the first rows",
		Example: `
  # A first look at a file
  tenon head orders.parquet
  # The three largest orders
  tenon sort orders.csv --by total:desc then head --rows 3`,
		Synonyms: []string{"limit", "top", "show", "view", "peek"},
		define: func(flags *pflag.FlagSet) builder {
			rows := flags.Int64P("rows", "n", 10, "take `N` rows")
			return ofTable(func(input spec.Query) (spec.Query, error) { return &spec.Head{Input: input, Rows: *rows}, nil })
		},
	}
}

func sampleVerb() *Verb {
	return &Verb{
		Use:   "sample INPUT...",
		Short: "Draw rows at random",
		Long:  "The rows come in input order. The same --seed draws the same rows.",
		Example: `
  # A thousand rows, the same ones each time
  tenon sample orders.parquet --rows 1000 --seed 7`,
		Synonyms: []string{"random"},
		define: func(flags *pflag.FlagSet) builder {
			var sample spec.Sample
			flags.Int64VarP(&sample.Rows, "rows", "n", 10, "draw `N` rows")
			flags.Uint64Var(&sample.Seed, "seed", 0, "the `NUMBER` that decides which; each gives another sample (default: 0)")
			flags.BoolVar(&sample.Replace, "replace", false, "let a row be drawn more than once")
			return onto(&sample, &sample.Input)
		},
	}
}

func filterVerb() *Verb {
	return &Verb{
		Use:   "filter INPUT...",
		Short: "Keep the rows for which a condition is true",
		Long: "The condition is SQL. A column's name goes in \"double quotes\" if it is not a plain word.\n" +
			"An empty cell is null, and a row for which the condition is null is left out.",
		Example: `
  # Large orders that have a note
  tenon filter orders.csv --where 'total > 10 and note is not null'
  # Text goes in single quotes
  tenon filter customers.csv --where "country in ('DE', 'NZ') or company like 'H%'"`,
		Synonyms: []string{"where", "grep", "search"},
		define: func(flags *pflag.FlagSet) builder {
			where := whereFlag(flags, new(string), "the `CONDITION`, in SQL")
			return ofTable(func(input spec.Query) (spec.Query, error) {
				if *where == "" {
					return nil, diag.Errorf(diag.UsageError, "filter needs --where")
				}
				return &spec.Filter{Input: input, Where: spec.Expression{Text: *where}}, nil
			})
		},
	}
}

func selectVerb() *Verb {
	return &Verb{
		Use:   "select INPUT...",
		Short: "Pick, rename, compute and drop columns",
		Long: "The columns are SQL expressions. Text goes in 'single quotes', and a column's name in \"double quotes\" if it is not a plain word.\n" +
			"Arithmetic on plain decimals is exact.",
		Example: `
  # Two columns, one of them renamed
  tenon select orders.csv --columns 'customer_id as buyer, total'
  # Add a column, and leave one out
  tenon select orders.csv --columns '*, total * 1.2 as gross' --drop note`,
		Synonyms: []string{"cut", "rename", "drop", "mutate"},
		define: func(flags *pflag.FlagSet) builder {
			columns := new(string)
			flags.Var(&listFlag{text: columns, format: "%s", separator: ", "}, "columns", "a `LIST` of SQL expressions, each with an optional \"as NAME\"; * is every column")
			drop := flags.StringSlice("drop", nil, "leave out these `COLUMNS`")
			return ofTable(func(input spec.Query) (spec.Query, error) {
				if *columns == "" && len(*drop) == 0 {
					return nil, diag.Errorf(diag.UsageError, "select needs --columns or --drop")
				}
				return &spec.Select{Input: input, Columns: spec.Expression{Text: *columns}, Drop: *drop}, nil
			})
		},
	}
}
