package verb

import (
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
	"github.com/spf13/pflag"
)

// This file has the verbs that say what a table holds, and what changed in it.

func describeVerb() *Verb {
	return &Verb{
		Use:   "describe INPUT...",
		Short: "Give exact figures for each column, and say what is odd about it",
		Long: "There is a row for each column: its type, nulls and distinct values, its range, mean and quartiles, its commonest values, and remarks.\n" +
			"A terminal also shows a histogram of each, and an output that ends in .html is a page that draws them.",
		Example: `
  # The first look at a new file
  tenon describe orders.csv
  # Each country's figures, as a web page
  tenon describe orders.csv --by country -o profile.html
  # The columns that have gaps
  tenon describe orders.csv then filter --where 'nulls > 0'`,
		Synonyms: []string{"summarize", "stats", "profile", "skim", "summary"},
		define: func(flags *pflag.FlagSet) builder {
			var q spec.Profile
			flags.StringSliceVar(&q.By, "by", nil, "describe each group of rows that share these `COLUMNS`")
			return onto(&q, &q.Input)
		},
	}
}

func diffVerb() *Verb {
	return &Verb{
		Use:   "diff OLD NEW",
		Short: "List what changed between two versions of a table",
		Long: "There is a row for each changed cell, and one for each removed or added row. Columns match by name, null equals null, and\n" +
			"numbers and times compare by value, in any format. With no key, whole rows compare as a multiset.\n\n" +
			"An output that ends in .html is a page to send to a colleague.",
		Example: `
  # Each cell that changed since yesterday
  tenon diff yesterday.csv today.csv --on id
  # Fail a job unless a copy has the same values
  tenon diff orders.csv orders.parquet --on id --exit-code
  # Leave out a column and small differences, and make a page
  tenon diff old.csv new.xlsx --on id --ignore updated --tolerance 1% -o d.html`,
		Synonyms: []string{"compare", "reconcile", "changes"},
		Sided:    true,
		define: func(flags *pflag.FlagSet) builder {
			var q spec.Diff
			var keys Keys
			keys.Register(flags)
			flags.Lookup("nulls-equal").Usage = "let null and empty keys match each other, as they always do here"
			flags.StringSliceVar(&q.Ignore, "ignore", nil, "do not compare these `COLUMNS`")
			flags.StringVar(&q.Tolerance, "tolerance", "", "take numbers for the same up to this `DISTANCE`, such as 0.01, or 1% of the old")
			flags.BoolVar(&q.Exact, "exact", false, "take cells that differ only in spelling, as 19.9 and 19.90 do, for changes")
			flags.BoolVar(&q.WholeRows, "whole-rows", false, "give the rows that differ, in place of their cells")
			exits := flags.Bool("exit-code", false, "exit with 3 if anything differs")
			return func(c *Chain, inputs []Input) (spec.Query, error) {
				if len(inputs) != 2 {
					return nil, diag.Errorf(diag.UsageError, "diff takes two inputs, and was given %d", len(inputs))
				}
				q.Old, q.New, c.MustBeSame = inputs[0].Query, inputs[1].Query, c.MustBeSame || *exits
				return &q, keys.Apply(&q.Match)
			}
		},
	}
}
