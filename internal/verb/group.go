package verb

import (
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/spec"
)

// This file has the verbs that work on the rows that share a key.

const aggregatesHelp = "The aggregates are count(*), count(x), count(distinct x), sum, sum_overflow, product, min, max, arg_min, arg_max, mean,\n" +
	"variance, std, m2, corr(x, y), median, quantile(x, 0.9), first, last, nth(x, 2), list, set, bit_and, bit_or, bit_xor,\n" +
	"count_if, any_value, string_agg, bool_and, bool_or, covar_samp and covar_pop"

func aggFlag(flags *pflag.FlagSet, into *spec.Expression) {
	flags.Var(&listFlag{text: &into.Text, format: "%s", separator: ", "}, "agg", "a `LIST` of SQL expressions of aggregates, each with an optional \"as NAME\"")
}

func groupVerb() *Verb {
	return &Verb{
		Use:   "group INPUT...",
		Short: "Sum up the rows that share a key",
		Long: "Give a row for each distinct key, in order of first appearance, with aggregates of its rows. Null is a key like any other.\n" +
			"Without --by, all rows are one group. Sums of plain decimals are exact. What does not fit in memory goes to --tmp-dir.\n\n" +
			aggregatesHelp + ",\nand also mode, histogram, merge_lists, merge_sets and merge_histograms.",
		Example: `
  # What each customer spent, in how many orders
  tenon group orders.csv --by customer_id --agg 'sum(total) as spent, count(*) as n'
  # One row for the whole file
  tenon group orders.csv --agg 'min(total), median(total), max(total)'`,
		Synonyms: []string{"groupby", "aggregate", "agg", "summarise", "sum"},
		define: func(flags *pflag.FlagSet) builder {
			var group spec.Group
			flags.StringSliceVar(&group.By, "by", nil, "the key `COLUMNS`")
			aggFlag(flags, &group.Aggregates)
			flags.BoolVar(&group.DropNullKeys, "drop-null-keys", false, "leave out the rows that have a null in their key")
			order := sortedFlags(flags, "the input is in order of the key: hold only a few groups, and check that on every row")
			return ofTable(func(table spec.Query) (spec.Query, error) {
				group.Input = table
				group.Sorted, group.SortedBy = order()
				return &group, nil
			})
		},
	}
}

func windowVerb() *Verb {
	return &Verb{
		Use:   "window INPUT...",
		Short: "Add running totals, moving averages, ranks and the like",
		Long: "Add columns that are worked out from the rows around each row: those with its key, in the order of --order.\n" +
			"Rows come out as they came in. The frame is by default from the first row to the last that ties with this one,\n" +
			"which without --order is every row of the key.\n\n" +
			aggregatesHelp + ".\nrow_number(), rank(), dense_rank(), percent_rank(), ntile(4), lead(x, 1, default) and lag ignore the frame.",
		Example: `
  # A running total for each customer
  tenon window orders.csv --by customer_id --rows unbounded,0 --agg 'sum(total)'
  # The mean of the past hour
  tenon window readings.csv --order time --range 1h,0 --agg 'mean(value) as hourly'
  # Each order's place, from the largest
  tenon window orders.csv --order total:desc --agg 'rank() as place'`,
		Synonyms: []string{"rolling", "rank"},
		define: func(flags *pflag.FlagSet) builder {
			var window spec.Window
			flags.StringSliceVar(&window.By, "by", nil, "the key `COLUMNS`")
			order := orderFlag(flags, "order", "the `COLUMNS` that order a key's rows")
			flags.StringVar(&window.Rows, "rows", "", "the frame, as `BEFORE,AFTER` in rows: 2,0 is this row and the two before; either may be unbounded")
			flags.StringVar(&window.Range, "range", "", "the frame, as `BEFORE,AFTER` in values of --order: 10,10 or 7d,0 or unbounded,0")
			flags.Int64Var(&window.MinPeriods, "min-periods", 0, "give null where a frame has fewer than `N` values")
			aggFlag(flags, &window.Aggregates)
			return ofTable(func(input spec.Query) (spec.Query, error) {
				window.Input, window.Order = input, order()
				return &window, nil
			})
		},
	}
}

func fillVerb() *Verb {
	return &Verb{
		Use:   "fill INPUT...",
		Short: "Fill empty cells with the value above, or below",
		Long:  "Give each null the last value before it in its column, among the rows with its key. Rows come out as they came in.",
		Example: `
  # Carry each sensor's last value forward
  tenon fill readings.csv --by sensor --columns value`,
		Synonyms: []string{"ffill", "fillna"},
		define: func(flags *pflag.FlagSet) builder {
			var fill spec.Fill
			flags.StringSliceVar(&fill.By, "by", nil, "the key `COLUMNS`, across which no value is carried")
			order := orderFlag(flags, "order", "the `COLUMNS` that order a key's rows")
			flags.StringSliceVar(&fill.Columns, "columns", nil, "the `COLUMNS` to fill (default: all the others)")
			flags.StringVar((*string)(&fill.Direction), "direction", "forward", "the `WAY` that values are carried: forward or backward")
			Offer(flags, "direction", "forward", "backward")
			return ofTable(func(input spec.Query) (spec.Query, error) {
				fill.Input, fill.Order = input, order()
				return &fill, nil
			})
		},
	}
}

func dedupVerb() *Verb {
	return &Verb{
		Use:   "dedup INPUT...",
		Short: "Keep one row for each key",
		Long:  "Keep one of the rows that share a key, or none of them. Rows keep their order. Text is compared as it is spelt.",
		Example: `
  # Drop rows that repeat an earlier one
  tenon dedup orders.csv
  # Each customer's last order
  tenon dedup orders.csv --by customer_id --keep last
  # Number the contacts that are likely to be one person
  tenon dedup contacts.csv --similar name,address --cluster person`,
		Synonyms: []string{"uniq", "unique", "distinct"},
		define: func(flags *pflag.FlagSet) builder {
			var dedup spec.Dedup
			flags.StringSliceVar(&dedup.By, "by", nil, "the key `COLUMNS` (default: all)")
			flags.StringVar((*string)(&dedup.Keep), "keep", "first", "`WHICH` row of a repeated key stays: first, last or none")
			Offer(flags, "keep", "first", "last", "none")
			flags.BoolVar(&dedup.NullsDistinct, "nulls-distinct", false, "keep every row that has a null in its key")
			flags.StringSliceVar(&dedup.Similar, "similar", nil, "take rows for repeats where these `COLUMNS` nearly match")
			minScore := flags.Float64("min-score", spec.UsualMinScore, "the least `SCORE` of similar rows, from 0 to 1")
			flags.StringVar(&dedup.Cluster, "cluster", "", "keep every similar row, and number the clusters in a column `NAME`")
			return func(c *Chain, inputs []Input) (spec.Query, error) {
				if flags.Changed("min-score") || flags.Changed("similar") {
					dedup.MinScore = minScore
				}
				return onto(&dedup, &dedup.Input)(c, inputs)
			}
		},
	}
}

func partitionVerb() *Verb {
	return &Verb{
		Use:   "partition INPUT...",
		Short: "Share the rows among the files of a folder",
		Long: "Write the folder that -o names, with --parts files in the format of --to. With --by, rows that share a key share a file,\n" +
			"the one that Spark's hash chooses; without it, rows are dealt out in turn. Within a file they keep their order.",
		Example: `
  # Eight Parquet files, with each customer in one
  tenon partition orders.csv --by customer_id --parts 8 -o parts --to parquet`,
		Synonyms: []string{"split", "shard"},
		define: func(flags *pflag.FlagSet) builder {
			var parts spec.Parts
			flags.StringSliceVar(&parts.By, "by", nil, "the key `COLUMNS`")
			flags.IntVar(&parts.Count, "parts", 0, "write `N` files")
			return func(c *Chain, inputs []Input) (spec.Query, error) {
				c.parts = &parts
				return oneTable(inputs), nil
			}
		},
	}
}
