package verb

import (
	"slices"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

func crossVerb() *Verb {
	return &Verb{
		Use:   "cross INPUT INPUT...",
		Short: "Combine every row of each input with every row of the others",
		Long: "The last input changes fastest. The main input streams, and the others are held in memory or in --tmp-dir.\n" +
			"A column name that is taken gets _1, _2 and so on.",
		Example: `
  # Every size in every colour
  tenon cross sizes.csv colours.csv
  # Only some of the combinations
  tenon cross sizes.csv colours.csv --where "size <> 'XL' or colour = 'black'"`,
		Synonyms: []string{"product", "cartesian"},
		define: func(flags *pflag.FlagSet) builder {
			where := whereFlag(flags, new(string), "keep only the combinations that meet `CONDITION`")
			main := flags.String("main", "", "the `INPUT` that streams, and whose columns come first (default: the first)")
			cacheRows := flags.Int64("cache-rows", 0, "read an input of more than `N` rows back from a temporary file (default: what memory holds)")
			counts := flags.Bool("count", false, "print the number of rows, without writing them")
			return func(c *Chain, inputs []Input) (spec.Query, error) {
				if c.Counts = *counts; *main != "" {
					at := slices.IndexFunc(inputs, func(in Input) bool { return in.Name == *main })
					if at < 0 {
						return nil, diag.Errorf(diag.UsageError, "--main %q is not one of the inputs", *main)
					}
					inputs = slices.Concat(inputs[at:at+1], inputs[:at], inputs[at+1:])
				}
				cross := &spec.Cross{Inputs: queries(inputs), Where: spec.Expression{Text: *where}}
				if flags.Changed("cache-rows") {
					cross.CacheRows = cacheRows
				}
				return cross, nil
			}
		},
	}
}
