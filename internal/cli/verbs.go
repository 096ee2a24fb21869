package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/spec"
)

// tableCommand completes a verb that reads its inputs as one table and applies verb to it.
func (j *job) tableCommand(command *cobra.Command, verb func(spec.Query) (spec.Query, error)) *cobra.Command {
	var reading readFlags
	reading.register(command.Flags(), "")
	return j.complete(command, func(paths []string) (spec.Query, error) {
		inputs, err := j.inputs(paths, &reading)
		switch {
		case err != nil:
			return nil, err
		case len(inputs) == 0:
			return nil, spec.Errorf(spec.UsageError, "%s needs an input", command.Name()).Hintf("name a file, or - for standard input")
		case len(inputs) == 1:
			return verb(inputs[0])
		}
		return verb(&spec.Concat{Inputs: inputs})
	})
}

// verbCommand is tableCommand for a verb that its flags fill in, but for its input.
func (j *job) verbCommand(command *cobra.Command, verb spec.Query, input *spec.Query) *cobra.Command {
	return j.tableCommand(command, func(table spec.Query) (spec.Query, error) {
		*input = table
		return verb, nil
	})
}

func (j *job) convertCommand() *cobra.Command {
	return j.tableCommand(&cobra.Command{
		Use:   "convert INPUT...",
		Short: "Write the rows of one or more inputs in another format",
		Long: "Write the rows of each input in turn, matching columns by name.\n" +
			"In Parquet, a text column takes the plainest type that changes no value; tenon schema shows which.",
		Example: "  tenon convert orders.csv -o orders.parquet\n  tenon convert january.csv february.csv -o both.tsv",
	}, func(input spec.Query) (spec.Query, error) { return input, nil })
}

func (j *job) schemaCommand() *cobra.Command {
	return j.tableCommand(&cobra.Command{
		Use:     "schema INPUT...",
		Short:   "Show each column's type, and why it has it",
		Long:    "Show the type that each column has, or would take in Parquet, and why. Every row of a text file is read.",
		Example: "  tenon schema orders.csv",
	}, func(input spec.Query) (spec.Query, error) { return &spec.Describe{Input: input}, nil })
}

func (j *job) countCommand() *cobra.Command {
	command := &cobra.Command{Use: "count INPUT...", Short: "Print the number of rows", Example: "  tenon count orders.csv"}
	return j.tableCommand(command, func(input spec.Query) (spec.Query, error) {
		j.counts = true
		return input, nil
	})
}

func (j *job) headCommand() *cobra.Command {
	command := &cobra.Command{Use: "head INPUT...", Short: "Show the first rows", Example: "  tenon head orders.parquet --rows 3"}
	rows := command.Flags().Int64P("rows", "n", 10, "take `N` rows")
	return j.tableCommand(command, func(input spec.Query) (spec.Query, error) { return &spec.Head{Input: input, Rows: *rows}, nil })
}

func (j *job) sampleCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "sample INPUT...",
		Short:   "Draw rows at random",
		Long:    "Draw rows at random, and give them in input order. The same --seed draws the same rows.",
		Example: "  tenon sample orders.parquet --rows 1000 --seed 7",
	}
	var sample spec.Sample
	command.Flags().Int64VarP(&sample.Rows, "rows", "n", 10, "draw `N` rows")
	command.Flags().Uint64Var(&sample.Seed, "seed", 0, "the `NUMBER` that decides which; each gives another sample (default 0)")
	command.Flags().BoolVar(&sample.Replace, "replace", false, "let a row be drawn more than once")
	return j.verbCommand(command, &sample, &sample.Input)
}

func (j *job) filterCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "filter INPUT...",
		Short:   "Keep the rows for which a condition is true",
		Example: `  tenon filter orders.csv --where "total > 10 and note is not null"`,
	}
	where := whereFlag(command.Flags(), new(string), "the `CONDITION`, in SQL")
	return j.tableCommand(command, func(input spec.Query) (spec.Query, error) {
		if *where == "" {
			return nil, spec.Errorf(spec.UsageError, "filter needs --where")
		}
		return &spec.Filter{Input: input, Where: spec.Expression{Text: *where}}, nil
	})
}

func (j *job) selectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "select INPUT...",
		Short:   "Pick, rename, compute and drop columns",
		Example: "  tenon select orders.csv --columns '*, total * 1.2 as gross' --drop note",
	}
	columns := new(string)
	command.Flags().Var(&listFlag{text: columns, format: "%s", separator: ", "}, "columns", "a `LIST` of SQL expressions, each with an optional \"as NAME\"; * is every column")
	drop := command.Flags().StringSlice("drop", nil, "leave out these `COLUMNS`")
	return j.tableCommand(command, func(input spec.Query) (spec.Query, error) {
		if *columns == "" && len(*drop) == 0 {
			return nil, spec.Errorf(spec.UsageError, "select needs --columns or --drop")
		}
		return &spec.Select{Input: input, Columns: spec.Expression{Text: *columns}, Drop: *drop}, nil
	})
}

func (j *job) sortCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "sort INPUT...",
		Short: "Put rows in order",
		Long: "Put rows in order, with nulls last. Rows that tie keep their order. What does not fit in memory goes to --tmp-dir.\n" +
			"In a text file, numbers come first, by value, and a column that is all times is ordered by time.",
		Example: "  tenon sort orders.csv --by customer_id,total:desc",
	}
	by := orderFlag(command, "by", "the `COLUMNS`")
	return j.tableCommand(command, func(input spec.Query) (spec.Query, error) { return &spec.Sort{Input: input, Keys: by()}, nil })
}

func (j *job) mergeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "merge INPUT...",
		Short: "Merge inputs that are each in order, keeping that order",
		Long: "Merge inputs that are each sorted by --by, matching columns by name. Rows that tie come in the order of the inputs.\n" +
			"No input is held, and a row that is out of order is an error.",
		Example: "  tenon merge monday.csv tuesday.csv --by time",
	}
	by := orderFlag(command, "by", "the `COLUMNS` that the inputs are sorted by")
	var reading readFlags
	reading.register(command.Flags(), "")
	return j.complete(command, func(paths []string) (spec.Query, error) {
		inputs, err := j.inputs(paths, &reading)
		return &spec.Merge{Inputs: inputs, Keys: by()}, err
	})
}

// orderFlag defines a list of sort keys, and returns the way to get them once they have been read.
func orderFlag(command *cobra.Command, name, usage string) func() []spec.SortKey {
	texts := command.Flags().StringSlice(name, nil, usage+", each with an optional :desc and :nulls-first")
	return func() (keys []spec.SortKey) {
		for _, text := range *texts {
			keys = append(keys, sortKey(text))
		}
		return keys
	}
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
