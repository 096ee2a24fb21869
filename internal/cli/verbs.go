package cli

import (
	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/spec"
)

// tableCommand completes a verb that reads its inputs as one table and applies then to it.
func tableCommand(t terminal, command *cobra.Command, counts bool, then func(spec.Query) spec.Query) *cobra.Command {
	var reading readFlags
	j := &job{terminal: t, counts: counts}
	reading.register(command.Flags(), "")
	if !counts {
		j.writing.register(command.Flags())
	}
	j.running.register(command.Flags())
	command.Flags().SortFlags = false
	command.RunE = func(command *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			return spec.Errorf(spec.UsageError, "%s needs an input", command.Name()).Hintf("name a file, or - for standard input")
		}
		options, err := reading.options(spec.Read{}, true)
		if err != nil {
			return err
		}
		inputs := make([]spec.Query, len(paths))
		for i, path := range paths {
			if inputs[i], err = j.scan(path, options); err != nil {
				return err
			}
		}
		if len(inputs) == 1 {
			return j.run(command.Context(), then(inputs[0]))
		}
		return j.run(command.Context(), then(&spec.Concat{Inputs: inputs}))
	}
	return command
}

func asItIs(input spec.Query) spec.Query { return input }

func convertCommand(t terminal) *cobra.Command {
	return tableCommand(t, &cobra.Command{
		Use:   "convert INPUT...",
		Short: "Write the rows of one or more inputs in another format",
		Long: "Write the rows of each input in turn, matching columns by name.\n" +
			"In Parquet, a text column takes the plainest type that changes no value; tenon schema shows which.",
		Example: "  tenon convert orders.csv -o orders.parquet\n  tenon convert january.csv february.csv -o both.tsv",
	}, false, asItIs)
}

func schemaCommand(t terminal) *cobra.Command {
	return tableCommand(t, &cobra.Command{
		Use:     "schema INPUT...",
		Short:   "Show each column's type, and why it has it",
		Long:    "Show the type that each column has, or would take in Parquet, and why. Every row of a text file is read.",
		Example: "  tenon schema orders.csv",
	}, false, func(input spec.Query) spec.Query { return &spec.Describe{Input: input} })
}

func countCommand(t terminal) *cobra.Command {
	return tableCommand(t, &cobra.Command{
		Use:     "count INPUT...",
		Short:   "Print the number of rows",
		Example: "  tenon count orders.csv",
	}, true, asItIs)
}

func headCommand(t terminal) *cobra.Command {
	command := &cobra.Command{
		Use:     "head INPUT...",
		Short:   "Show the first rows",
		Example: "  tenon head orders.parquet --rows 3",
	}
	rows := command.Flags().Int64P("rows", "n", 10, "take `N` rows")
	return tableCommand(t, command, false, func(input spec.Query) spec.Query { return &spec.Head{Input: input, Rows: *rows} })
}
