package verb

import (
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// Keys are the flags that say which columns pair two tables' rows, and how their cells compare.
type Keys struct {
	on, leftOn, rightOn                            []string
	keyTypes                                       string
	trim, ignoreCase, nullsEqual                   bool
	ignoreSpaces, ignoreComposition, ignoreAccents bool
}

// Register defines the flags.
func (f *Keys) Register(flags *pflag.FlagSet) {
	flags.StringSliceVar(&f.on, "on", nil, "the key `COLUMNS`, which both sides have, with commas between")
	flags.StringSliceVar(&f.leftOn, "left-on", nil, "left's key `COLUMNS`, where their names differ from right's")
	flags.StringSliceVar(&f.rightOn, "right-on", nil, "right's key `COLUMNS`")
	flags.StringVar(&f.keyTypes, "key-type", "", "compare keys as `TYPE`: text, number, date, mixed or a column type; or list one for each key")
	flags.BoolVar(&f.trim, "trim", false, `ignore spaces, and a spreadsheet's ="...", around text keys`)
	flags.BoolVar(&f.ignoreSpaces, "ignore-spaces", false, "ignore every space in text keys, inner ones too")
	flags.BoolVar(&f.ignoreCase, "ignore-case", false, "ignore letter case in text keys")
	flags.BoolVar(&f.ignoreComposition, "ignore-composition", false, "ignore whether a letter and its accent are one Unicode character or two")
	flags.BoolVar(&f.ignoreAccents, "ignore-accents", false, "ignore accents in text keys")
	flags.BoolVar(&f.nullsEqual, "nulls-equal", false, "let null and empty keys match each other")
}

// Apply gives a join what the flags say.
func (f *Keys) Apply(join *spec.Join) (err error) {
	join.Trim, join.IgnoreCase, join.NullsEqual = f.trim, f.ignoreCase, f.nullsEqual
	join.IgnoreSpaces, join.IgnoreComposition, join.IgnoreAccents = f.ignoreSpaces, f.ignoreComposition, f.ignoreAccents
	join.Keys, err = f.pairs()
	return err
}

func (f *Keys) pairs() ([]spec.Key, error) {
	left, right := f.leftOn, f.rightOn
	switch {
	case len(f.on) > 0 && len(left)+len(right) > 0:
		return nil, diag.Errorf(diag.UsageError, "pass either --on, or --left-on with --right-on")
	case len(left) != len(right):
		return nil, diag.Errorf(diag.UsageError, "--left-on names %s and --right-on names %d; they must pair off",
			diag.Count(int64(len(left)), "column"), len(right))
	case len(f.on) > 0:
		left, right = f.on, f.on
	}
	types := column.SplitOutside(f.keyTypes, ',')
	if len(types) > 1 && len(types) != len(left) {
		return nil, diag.Errorf(diag.UsageError, "--key-type lists %d types for %s", len(types), diag.Count(int64(len(left)), "key"))
	}
	keys := make([]spec.Key, len(left))
	for i := range keys {
		keys[i] = spec.Key{Left: left[i], Right: right[i], Type: types[i%len(types)]}
	}
	return keys, nil
}
