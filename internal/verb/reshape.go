package verb

import (
	"strings"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/spec"
)

// This file has the verbs that turn rows into columns, and columns and cells into rows.

func transposeVerb() *Verb {
	return &Verb{
		Use:   "transpose INPUT...",
		Short: "Make a row of each column, and a column of each row",
		Long: "Each new row begins with its column's name. The new columns are named Column1, Column2 and so on, or by the cells of --header.\n" +
			"Text passes unchanged. What does not fit in memory goes to --tmp-dir.",
		Example: `
  # A column for each company
  tenon transpose customers.csv --header company --first-column field`,
		Synonyms: []string{"flip"},
		define: func(flags *pflag.FlagSet) builder {
			var transpose spec.Transpose
			flags.StringVar(&transpose.Header, "header", "", "name the columns by the cells of `COLUMN`, which must all differ")
			flags.StringVar(&transpose.FirstColumn, "first-column", "", "the `NAME` of the first column")
			flags.BoolVar(&transpose.SafeNames, "safe-names", false, "make names of only ASCII letters, digits and _, that begin with a letter")
			return onto(&transpose, &transpose.Input)
		},
	}
}

func pivotVerb() *Verb {
	return &Verb{
		Use:   "pivot INPUT...",
		Short: "Make a column of each value of another",
		Long: "Give a row for each key and a column for each value of --names, both in order of first appearance, up to 10,000 columns.\n" +
			"A cell that no row has is null, and one that several have is an error without --agg.",
		Example: `
  # A row for each shop, and a column for each month
  tenon pivot sales.csv --by shop --names month --values amount --agg sum`,
		Synonyms: []string{"spread", "crosstab"},
		define: func(flags *pflag.FlagSet) builder {
			var pivot spec.Pivot
			flags.StringSliceVar(&pivot.By, "by", nil, "the key `COLUMNS` (default: all the others)")
			flags.StringVar(&pivot.Names, "names", "", "the `COLUMN` whose values name the new columns")
			flags.StringVar(&pivot.Values, "values", "", "the `COLUMN` whose values fill them")
			flags.StringVar(&pivot.Aggregate.Text, "agg", "", "combine a cell's rows by `AGGREGATE`: a name such as sum, or an expression as in group")
			return ofTable(func(input spec.Query) (spec.Query, error) {
				if name := strings.TrimSpace(pivot.Aggregate.Text); isFunctionName(name) {
					pivot.Function, pivot.Aggregate.Text = name, ""
				}
				pivot.Input = input
				return &pivot, nil
			})
		},
	}
}

func isFunctionName(text string) bool {
	isWord := !strings.ContainsFunc(text, func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	return isWord && strings.IndexFunc(text, unicode.IsLetter) == 0
}

func unpivotVerb() *Verb {
	return &Verb{
		Use:   "unpivot INPUT...",
		Short: "Make a row of each cell of some columns",
		Long:  "Give, for each row, a row for each of --columns: the cells of --by, the column's name, and its cell, null or not.",
		Example: `
  # A row for each shop and month, from a column for each month
  tenon unpivot sales.csv --by shop --names month --values amount`,
		Synonyms: []string{"melt", "gather"},
		define: func(flags *pflag.FlagSet) builder {
			var unpivot spec.Unpivot
			flags.StringSliceVar(&unpivot.By, "by", nil, "the `COLUMNS` that each new row repeats (default: all the others)")
			flags.StringSliceVar(&unpivot.Columns, "columns", nil, "the `COLUMNS` that become rows (default: all the others)")
			flags.StringVar(&unpivot.Names, "names", "name", "the `NAME` of the column of names")
			flags.StringVar(&unpivot.Values, "values", "value", "the `NAME` of the column of cells")
			return onto(&unpivot, &unpivot.Input)
		},
	}
}

func explodeVerb() *Verb {
	return &Verb{
		Use:   "explode INPUT...",
		Short: "Make a row of each element of a list, or each part of text",
		Long:  "Repeat each row for each element of --column. A row that has none is left out, with a note, unless --outer.",
		Example: `
  # A row for each tag, numbered
  tenon explode posts.csv --column tags --split ';' --position n`,
		Synonyms: []string{"unnest", "flatten"},
		define: func(flags *pflag.FlagSet) builder {
			var explode spec.Explode
			flags.StringVar(&explode.Column, "column", "", "the `COLUMN` of lists, maps or text")
			flags.StringVar(&explode.Split, "split", "", "split text at each `SEPARATOR`")
			flags.BoolVar(&explode.Outer, "outer", false, "keep a row that has no elements, with a null")
			flags.StringVar(&explode.Position, "position", "", "add a column `NAME` that counts a row's elements from 0")
			return onto(&explode, &explode.Input)
		},
	}
}
