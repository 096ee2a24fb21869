package verb

import (
	"cmp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

type joinFlags struct {
	order                         func() (bool, []spec.SortKey)
	join                          spec.Join
	keys                          Keys
	counts                        bool
	asOfColumns                   string
	similarColumns                []string
	similar                       spec.Similar
	minScore                      float64
	asOf                          spec.AsOf
	maxRows                       int64
	unmatchedLeft, unmatchedRight string
}

func joinVerb() *Verb {
	return &Verb{
		Use:   "join LEFT RIGHT [MORE...]",
		Short: "Join tables on equal keys, on a condition, or on the closest time or name",
		Long: "An inner join gives the pairs that match. A left, right or full join also keeps the unmatched rows of one side or both.\n" +
			"A semi join gives left's rows that have a match, and an anti join those that have none.\n\n" +
			"Rows come in left's order, each with its matches in right's order.\n" +
			"Text keys compare as text, so 007 and 7 differ, and an empty key matches nothing.\n" +
			"One side is held in memory, or in --tmp-dir if it does not fit; --explain shows which, and why.",
		Example: `
  # Each order with its customer
  tenon join orders.csv customers.csv --on customer_id
  # Every order, matched or not, where the keys have different names
  tenon join orders.csv people.parquet --left-on buyer --right-on id --how left
  # The orders that have no customer, saved to a file
  tenon join orders.csv customers.csv --on customer_id --how anti -o lost.csv
  # Each address with the range that holds it
  tenon join hits.csv ranges.csv --where 'ip between first_ip and last_ip'
  # Each trade with the latest quote, if that is recent
  tenon join trades.csv quotes.csv --on symbol --asof time --tolerance 5s
  # Each invoice with the supplier whose name is most like its own
  tenon join invoices.csv suppliers.csv --similar name`,
		Synonyms: []string{"lookup", "vlookup", "match"},
		Sided:    true,
		define: func(flags *pflag.FlagSet) builder {
			var f joinFlags
			f.register(flags)
			return func(c *Chain, inputs []Input) (spec.Query, error) { return f.query(c, flags, queries(inputs)) }
		},
	}
}

func (f *joinFlags) register(flags *pflag.FlagSet) {
	f.keys.Register(flags)
	flags.StringVar((*string)(&f.join.Kind), "how", "inner", "the `KIND`: inner, left, right, full, semi or anti")
	whereFlag(flags, &f.join.Where.Text, "a `CONDITION` that a pair must meet to match; left.x and right.x name a side")
	flags.StringVar(&f.asOfColumns, "asof", "", "take only the right row that is closest in `COLUMN`, or in LEFT=RIGHT")
	flags.StringVar((*string)(&f.asOf.Direction), "direction", "backward", "where --asof looks: `WAY` is backward, forward or nearest")
	flags.StringVar(&f.asOf.Tolerance, "tolerance", "", "the greatest `DISTANCE` for --asof: a number, or a time such as 90s or 1d")
	flags.StringSliceVar(&f.similarColumns, "similar", nil, "take the right row that is most alike in `COLUMNS`, each a name or LEFT=RIGHT")
	flags.Float64Var(&f.minScore, "min-score", spec.UsualMinScore, "the least `SCORE` of a similar row, from 0 to 1")
	flags.IntVar(&f.similar.Top, "top", 1, "give up to `N` similar rows for each, the best first")
	f.order = sortedFlags(flags, "both inputs are in order of the keys: merge them, and check that on every row")
	flags.StringVar((*string)(&f.join.Algorithm), "algorithm", "", "use `NAME`: hash, merge, range or loop (default: the cheapest)")
	flags.StringVar(&f.join.Suffix, "suffix", "_right", "add `TEXT` to the name of a right column that left has too")
	flags.StringVar(&f.join.Indicator, "indicator", "", "add a column `NAME` that says both, left_only or right_only")
	flags.StringVar((*string)(&f.join.Validate), "validate", "", "fail unless the keys are in this `RELATION`: 1:1, 1:m or m:1")
	flags.Int64Var(&f.maxRows, "max-rows", 0, "fail if the join gives more than `N` rows")
	flags.StringVar(&f.unmatchedLeft, "unmatched-left", "", "write left's rows that match nothing to `FILE`")
	flags.StringVar(&f.unmatchedRight, "unmatched-right", "", "write right's rows that match nothing to `FILE`")
	flags.BoolVar(&f.counts, "count", false, "print the number of rows, without making them")
	Offer(flags, "how", "inner", "left", "right", "full", "semi", "anti")
	Offer(flags, "direction", "backward", "forward", "nearest")
	Offer(flags, "algorithm", "hash", "merge", "range", "loop")
}

// query joins each further input to the result so far, with the same flags.
func (f *joinFlags) query(c *Chain, flags *pflag.FlagSet, inputs []spec.Query) (spec.Query, error) {
	if err := f.finish(c, flags); err != nil {
		return nil, err
	}
	switch {
	case len(inputs) < 2:
		return nil, diag.Errorf(diag.UsageError, "join takes two inputs or more, and was given %d", len(inputs))
	case len(inputs) > 2 && (f.unmatchedLeft != "" || f.unmatchedRight != "" || f.join.Indicator != ""):
		return nil, diag.Errorf(diag.UsageError, "--unmatched-left, --unmatched-right and --indicator are for a join of two inputs").
			Hintf("chain the joins with \"then\"")
	}
	result := inputs[0]
	for _, input := range inputs[1:] {
		join := f.join
		join.Left, join.Right = result, input
		result = &join
	}
	return result, nil
}

// finish puts into f.join the flags that could not be read straight into it.
func (f *joinFlags) finish(c *Chain, flags *pflag.FlagSet) (err error) {
	if f.join.Sorted, f.join.SortedBy = f.order(); flags.Changed("max-rows") {
		f.join.MaxRows = &f.maxRows
	}
	if flags.Changed("min-score") {
		f.similar.MinScore = &f.minScore
	}
	for _, names := range f.similarColumns {
		left, right, _ := strings.Cut(names, "=")
		f.similar.Columns = append(f.similar.Columns, spec.Key{Left: left, Right: cmp.Or(right, left)})
	}
	if flags.Changed("similar") || flags.Changed("min-score") || flags.Changed("top") {
		f.join.Similar, f.similar.Top = &f.similar, cmp.Or(f.similar.Top, -1)
	}
	switch left, right, both := strings.Cut(f.asOfColumns, "="); {
	case f.join.Suffix == "":
		return diag.Errorf(diag.UsageError, "--suffix cannot be empty")
	case left == "" && (flags.Changed("asof") || flags.Changed("direction") || flags.Changed("tolerance")):
		return diag.Errorf(diag.UsageError, "an as-of join needs --asof COLUMN, or --asof LEFT=RIGHT")
	case both:
		f.asOf.Left, f.asOf.Right, f.join.AsOf = left, right, &f.asOf
	case left != "":
		f.asOf.Left, f.asOf.Right, f.join.AsOf = left, left, &f.asOf
	}
	if f.join.UnmatchedLeft, err = c.sideOutput(f.unmatchedLeft); err != nil {
		return err
	}
	if f.join.UnmatchedRight, err = c.sideOutput(f.unmatchedRight); err != nil {
		return err
	}
	c.Counts = f.counts
	return f.keys.Apply(&f.join)
}
