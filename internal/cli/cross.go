package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/spec"
)

func (j *job) crossCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "cross INPUT INPUT...",
		Short: "Combine every row of each input with every row of the others",
		Long: "Combine every row of each input with every row of the others, with the last input changing fastest.\n" +
			"The main input streams, and the others are held in memory or in --tmp-dir. A name that is taken gets _1, _2 and so on.",
		Example: `  tenon cross sizes.csv colours.csv --where "size <> 'XL' or colour = 'black'"`,
	}
	flags := command.Flags()
	where := whereFlag(flags, new(string), "keep only the combinations that meet `CONDITION`")
	main := flags.String("main", "", "the `INPUT` that streams, and whose columns come first (default: the first)")
	cacheRows := flags.Int64("cache-rows", 0, "read an input of more than `N` rows back from a temporary file (default: what memory holds)")
	flags.BoolVar(&j.counts, "count", j.counts, "print the number of rows, without writing them")
	var reading readFlags
	reading.register(flags, "")
	return j.complete(command, func(paths []string) (spec.Query, error) {
		inputs, err := j.inputs(paths, &reading)
		if err != nil {
			return nil, err
		}
		if *main != "" {
			at := slices.Index(paths, *main)
			if at < 0 {
				return nil, spec.Errorf(spec.UsageError, "--main %s is not one of the inputs", *main)
			}
			at += len(inputs) - len(paths)
			inputs = slices.Concat(inputs[at:at+1], inputs[:at], inputs[at+1:])
		}
		cross := &spec.Cross{Inputs: inputs, Where: spec.Expression{Text: *where}}
		if flags.Changed("cache-rows") {
			cross.CacheRows = cacheRows
		}
		return cross, nil
	})
}
