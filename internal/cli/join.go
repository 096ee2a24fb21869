package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/spec"
)

type joinFlags struct {
	join                          spec.Join
	on, leftOn, rightOn           []string
	keyTypes                      string
	maxRows                       int64
	unmatchedLeft, unmatchedRight string
	both, left, right             readFlags
}

func joinCommand(t terminal) *cobra.Command {
	var f joinFlags
	j := &job{terminal: t}
	command := &cobra.Command{
		Use:   "join LEFT RIGHT",
		Short: "Join two tables on equal keys",
		Long: "Join two tables on equal keys. Rows come in left's order, each with its matches in right's order.\n" +
			"Text keys compare as text, so 007 and 7 differ, and an empty key matches nothing.\n" +
			"RIGHT is held in memory (LEFT, with --how right), so put the smaller table there.\n" +
			"Each reading flag, from --from to --types, also comes as --left-... and --right-... for one input.",
		Example: "  tenon join orders.csv customers.csv --on customer_id\n" +
			"  tenon join orders.csv people.parquet --left-on buyer --right-on id --how left -o out.parquet\n" +
			"  tenon join orders.csv customers.csv --on customer_id --validate m:1 --unmatched-left lost.csv",
		RunE: func(command *cobra.Command, paths []string) error {
			query, err := f.query(j, command.Flags(), paths)
			if err != nil {
				return err
			}
			return j.run(command.Context(), query)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	f.register(flags)
	flags.BoolVar(&j.counts, "count", false, "print the number of rows, without making them")
	f.both.register(flags, "")
	f.left.register(flags, "left-")
	f.right.register(flags, "right-")
	j.writing.register(flags)
	j.running.register(flags)
	return command
}

func (f *joinFlags) register(flags *pflag.FlagSet) {
	flags.StringSliceVar(&f.on, "on", nil, "the key `COLUMNS`, which both sides have, with commas between")
	flags.StringSliceVar(&f.leftOn, "left-on", nil, "left's key `COLUMNS`, where their names differ from right's")
	flags.StringSliceVar(&f.rightOn, "right-on", nil, "right's key `COLUMNS`")
	flags.StringVar((*string)(&f.join.Kind), "how", "inner", "the `KIND`: inner, left, right, full, semi or anti")
	flags.StringVar(&f.keyTypes, "key-type", "", "compare keys as `TYPE`: text, number, date or a column type; or list one for each key")
	flags.BoolVar(&f.join.Trim, "trim", false, "ignore spaces around text keys")
	flags.BoolVar(&f.join.IgnoreCase, "ignore-case", false, "ignore letter case in text keys")
	flags.BoolVar(&f.join.NullsEqual, "nulls-equal", false, "let null and empty keys match each other")
	flags.StringVar(&f.join.Suffix, "suffix", "_right", "add `TEXT` to the name of a right column that left has too")
	flags.StringVar(&f.join.Indicator, "indicator", "", "add a column `NAME` that says both, left_only or right_only")
	flags.StringVar((*string)(&f.join.Validate), "validate", "", "fail unless the keys are in this `RELATION`: 1:1, 1:m or m:1")
	flags.Int64Var(&f.maxRows, "max-rows", 0, "fail if the join gives more than `N` rows")
	flags.StringVar(&f.unmatchedLeft, "unmatched-left", "", "write left's rows that match nothing to `FILE`")
	flags.StringVar(&f.unmatchedRight, "unmatched-right", "", "write right's rows that match nothing to `FILE`")
}

func (f *joinFlags) query(j *job, flags *pflag.FlagSet, paths []string) (_ spec.Query, err error) {
	if len(paths) != 2 {
		return nil, spec.Errorf(spec.UsageError, "join takes two inputs, LEFT and RIGHT, and was given %d", len(paths))
	}
	if f.join.Suffix == "" {
		return nil, spec.Errorf(spec.UsageError, "--suffix cannot be empty")
	}
	if f.join.Keys, err = f.keys(); err != nil {
		return nil, err
	}
	if flags.Changed("max-rows") {
		f.join.MaxRows = &f.maxRows
	}
	shared, err := f.both.options(spec.Read{}, true)
	if err != nil {
		return nil, err
	}
	for i, side := range []struct {
		flags     *readFlags
		input     *spec.Query
		path      string
		unmatched **spec.Output
	}{
		{&f.left, &f.join.Left, f.unmatchedLeft, &f.join.UnmatchedLeft},
		{&f.right, &f.join.Right, f.unmatchedRight, &f.join.UnmatchedRight},
	} {
		options, err := side.flags.options(shared, false)
		if err != nil {
			return nil, err
		}
		if *side.input, err = j.scan(paths[i], options); err != nil {
			return nil, err
		}
		if *side.unmatched, err = j.sideOutput(side.path); err != nil {
			return nil, err
		}
	}
	return &f.join, nil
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
	types := splitOutsideBrackets(f.keyTypes)
	if len(types) > 1 && len(types) != len(left) {
		return nil, spec.Errorf(spec.UsageError, "--key-type lists %d types for %s", len(types), spec.Count(int64(len(left)), "key"))
	}
	keys := make([]spec.Key, len(left))
	for i := range keys {
		keys[i] = spec.Key{Left: left[i], Right: right[i], Type: types[i%len(types)]}
	}
	return keys, nil
}
