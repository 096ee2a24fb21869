package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
)

type joinFlags struct {
	join                          spec.Join
	on, leftOn, rightOn           []string
	keyTypes                      string
	asOfColumns                   string
	asOf                          spec.AsOf
	maxRows                       int64
	unmatchedLeft, unmatchedRight string
	both, left, right             readFlags
}

func (j *job) joinCommand() *cobra.Command {
	var f joinFlags
	command := &cobra.Command{
		Use:   "join LEFT RIGHT [MORE...]",
		Short: "Join tables on equal keys, on a condition, or on the closest time",
		Long: "Join tables on equal keys, on a condition, or on the closest time.\n" +
			"Rows come in left's order, each with its matches in right's order.\n" +
			"Text keys compare as text, so 007 and 7 differ, and an empty key matches nothing.\n" +
			"One side is held in memory, or in --tmp-dir if it does not fit; --explain shows which, and why.\n" +
			"Each reading flag, from --from to --types, also comes as --left-... and --right-... for one input.",
		Example: "  tenon join orders.csv customers.csv --on customer_id\n" +
			"  tenon join orders.csv people.parquet --left-on buyer --right-on id --how left -o out.parquet\n" +
			"  tenon join hits.csv ranges.csv --where 'ip between first_ip and last_ip'\n" +
			"  tenon join trades.csv quotes.csv --on symbol --asof time --tolerance 5s\n" +
			"  tenon join orders.csv customers.csv --on customer_id --validate m:1 --unmatched-left lost.csv",
	}
	flags := command.Flags()
	f.register(flags)
	flags.BoolVar(&j.counts, "count", j.counts, "print the number of rows, without making them")
	f.both.register(flags, "")
	f.left.register(flags, "left-")
	f.right.register(flags, "right-")
	return j.complete(command, func(paths []string) (spec.Query, error) { return f.query(j, flags, paths) })
}

func (f *joinFlags) register(flags *pflag.FlagSet) {
	flags.StringSliceVar(&f.on, "on", nil, "the key `COLUMNS`, which both sides have, with commas between")
	flags.StringSliceVar(&f.leftOn, "left-on", nil, "left's key `COLUMNS`, where their names differ from right's")
	flags.StringSliceVar(&f.rightOn, "right-on", nil, "right's key `COLUMNS`")
	flags.StringVar((*string)(&f.join.Kind), "how", "inner", "the `KIND`: inner, left, right, full, semi or anti")
	whereFlag(flags, &f.join.Where.Text, "a `CONDITION` that a pair must meet to match; left.x and right.x name a side")
	flags.StringVar(&f.asOfColumns, "asof", "", "take only the right row that is closest in `COLUMN`, or in LEFT=RIGHT")
	flags.StringVar((*string)(&f.asOf.Direction), "direction", "backward", "where --asof looks: `WAY` is backward, forward or nearest")
	flags.StringVar(&f.asOf.Tolerance, "tolerance", "", "the greatest `DISTANCE` for --asof: a number, or a time such as 90s or 1d")
	flags.StringVar(&f.keyTypes, "key-type", "", "compare keys as `TYPE`: text, number, date or a column type; or list one for each key")
	flags.BoolVar(&f.join.Trim, "trim", false, "ignore spaces around text keys")
	flags.BoolVar(&f.join.IgnoreCase, "ignore-case", false, "ignore letter case in text keys")
	flags.BoolVar(&f.join.NullsEqual, "nulls-equal", false, "let null and empty keys match each other")
	flags.BoolVar(&f.join.Sorted, "sorted", false, "both inputs are in order of the keys: merge them, and check that on every row")
	flags.StringVar((*string)(&f.join.Algorithm), "algorithm", "", "use `NAME`: hash, merge, range or loop (default: the cheapest)")
	flags.StringVar(&f.join.Suffix, "suffix", "_right", "add `TEXT` to the name of a right column that left has too")
	flags.StringVar(&f.join.Indicator, "indicator", "", "add a column `NAME` that says both, left_only or right_only")
	flags.StringVar((*string)(&f.join.Validate), "validate", "", "fail unless the keys are in this `RELATION`: 1:1, 1:m or m:1")
	flags.Int64Var(&f.maxRows, "max-rows", 0, "fail if the join gives more than `N` rows")
	flags.StringVar(&f.unmatchedLeft, "unmatched-left", "", "write left's rows that match nothing to `FILE`")
	flags.StringVar(&f.unmatchedRight, "unmatched-right", "", "write right's rows that match nothing to `FILE`")
}

// query joins each further input to the result so far, with the same flags.
func (f *joinFlags) query(j *job, flags *pflag.FlagSet, paths []string) (_ spec.Query, err error) {
	if err := f.finish(j, flags); err != nil {
		return nil, err
	}
	inputs, err := f.inputs(j, paths)
	switch {
	case err != nil:
		return nil, err
	case len(inputs) < 2:
		return nil, spec.Errorf(spec.UsageError, "join takes two inputs or more, and was given %d", len(inputs))
	case len(inputs) > 2 && (f.unmatchedLeft != "" || f.unmatchedRight != "" || f.join.Indicator != ""):
		return nil, spec.Errorf(spec.UsageError, "--unmatched-left, --unmatched-right and --indicator are for a join of two inputs").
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
func (f *joinFlags) finish(j *job, flags *pflag.FlagSet) (err error) {
	if flags.Changed("max-rows") {
		f.join.MaxRows = &f.maxRows
	}
	switch left, right, both := strings.Cut(f.asOfColumns, "="); {
	case f.join.Suffix == "":
		return spec.Errorf(spec.UsageError, "--suffix cannot be empty")
	case left == "" && (flags.Changed("asof") || flags.Changed("direction") || flags.Changed("tolerance")):
		return spec.Errorf(spec.UsageError, "an as-of join needs --asof COLUMN, or --asof LEFT=RIGHT")
	case both:
		f.asOf.Left, f.asOf.Right, f.join.AsOf = left, right, &f.asOf
	case left != "":
		f.asOf.Left, f.asOf.Right, f.join.AsOf = left, left, &f.asOf
	}
	if f.join.UnmatchedLeft, err = j.sideOutput(f.unmatchedLeft); err != nil {
		return err
	}
	if f.join.UnmatchedRight, err = j.sideOutput(f.unmatchedRight); err != nil {
		return err
	}
	f.join.Keys, err = f.keys()
	return err
}

// inputs reads the first input with the --left- flags, and the others with the --right- flags.
func (f *joinFlags) inputs(j *job, paths []string) (inputs []spec.Query, err error) {
	shared, err := f.both.options(spec.Read{}, true)
	if err != nil {
		return nil, err
	}
	if j.query != nil {
		inputs = append(inputs, j.query)
	}
	for _, path := range paths {
		side := &f.right
		if len(inputs) == 0 {
			side = &f.left
		}
		options, err := side.options(shared, false)
		if err != nil {
			return nil, err
		}
		input, err := j.scan(path, options)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}

func (f *joinFlags) keys() ([]spec.Key, error) {
	left, right := f.leftOn, f.rightOn
	switch {
	case len(f.on) > 0 && len(left)+len(right) > 0:
		return nil, spec.Errorf(spec.UsageError, "pass either --on, or --left-on with --right-on")
	case len(left) != len(right):
		return nil, spec.Errorf(spec.UsageError, "--left-on names %s and --right-on names %d; they must pair off",
			spec.Count(int64(len(left)), "column"), len(right))
	case len(f.on) > 0:
		left, right = f.on, f.on
	}
	types := column.SplitOutside(f.keyTypes, ',')
	if len(types) > 1 && len(types) != len(left) {
		return nil, spec.Errorf(spec.UsageError, "--key-type lists %d types for %s", len(types), spec.Count(int64(len(left)), "key"))
	}
	keys := make([]spec.Key, len(left))
	for i := range keys {
		keys[i] = spec.Key{Left: left[i], Right: right[i], Type: types[i%len(types)]}
	}
	return keys, nil
}
