package verb

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/spec"
)

func sortVerb() *Verb {
	return &Verb{
		Use:   "sort INPUT...",
		Short: "Put rows in order",
		Long: "Nulls come last, and rows that tie keep their order. What does not fit in memory goes to --tmp-dir.\n" +
			"In a text file, numbers come first, by value, and a column that is all times is ordered by time.",
		Example: `
  # By customer, and then from the largest total
  tenon sort orders.csv --by customer_id,total:desc`,
		Synonyms: []string{"order", "orderby", "arrange"},
		define: func(flags *pflag.FlagSet) builder {
			by := orderFlag(flags, "by", "the `COLUMNS`")
			return ofTable(func(input spec.Query) (spec.Query, error) { return &spec.Sort{Input: input, Keys: by()}, nil })
		},
	}
}

func mergeVerb() *Verb {
	return &Verb{
		Use:   "merge INPUT...",
		Short: "Merge inputs that are each in order, keeping that order",
		Long: "Each input must be sorted by --by, and a row that is out of order is an error. Columns are matched by name, and no input is held.\n" +
			"Rows that tie come in the order of the inputs. To put the columns of two tables side by side, use join.",
		Example: `
  # Two logs as one, still in order of time
  tenon merge monday.csv tuesday.csv --by time`,
		define: func(flags *pflag.FlagSet) builder {
			by := orderFlag(flags, "by", "the `COLUMNS` that the inputs are sorted by")
			return func(_ *Chain, inputs []Input) (spec.Query, error) {
				return &spec.Merge{Inputs: queries(inputs), Keys: by()}, nil
			}
		},
	}
}

// orderFlag defines a list of sort keys, and returns the way to get them once they have been read.
func orderFlag(flags *pflag.FlagSet, name, usage string) func() []spec.SortKey {
	texts := flags.StringSlice(name, nil, usage+", each with an optional :desc and :nulls-first")
	return func() (keys []spec.SortKey) {
		for _, text := range *texts {
			keys = append(keys, sortKey(text))
		}
		return keys
	}
}

// sortedFlags defines those that declare an order.
func sortedFlags(flags *pflag.FlagSet, usage string) func() (sorted bool, by []spec.SortKey) {
	sorted, by := flags.Bool("sorted", false, usage), orderFlag(flags, "sorted-by", "as --sorted, for the order of these key `COLUMNS`")
	return func() (bool, []spec.SortKey) { return *sorted || by() != nil, by() }
}

func sortKey(text string) (key spec.SortKey) {
	for key.Column = text; strings.Contains(key.Column, ":"); {
		colon := strings.LastIndexByte(key.Column, ':')
		switch strings.ToLower(key.Column[colon+1:]) {
		case "desc":
			key.Descending = true
		case "nulls-first":
			key.NullsFirst = true
		case "asc", "nulls-last":
		default:
			return key
		}
		key.Column = key.Column[:colon]
	}
	return key
}
