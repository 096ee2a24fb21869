package cli

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/cli/manual"
	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/verb"
)

func init() { cobra.EnableCommandSorting = false }

func (j *job) emptyRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "tenon VERB INPUT... [flags] [then VERB [flags]]...",
		Short: "Join, reshape and convert tables in CSV, Parquet, Arrow, JSON, Avro, ORC and Excel files",
		Long: "An input is a file, a folder, a glob, an s3:// or https:// URL, or - for standard input.\n" +
			"After \"then\", the rows so far are the next verb's first input.\n" +
			"Cells that are only carried along never change, rows keep their order, and an output file appears whole or not at all.",
		Example: `
  # Look at a file
  tenon head orders.csv
  # Add each order's customer, and save the result as Parquet
  tenon join orders.csv customers.csv --on customer_id -o out.parquet
  # Chain verbs
  tenon filter orders.csv --where 'total > 10' then sort --by total:desc`,
		Version:            version(),
		SilenceErrors:      true,
		SilenceUsage:       true,
		DisableSuggestions: true,
	}
	root.Flags().Bool("version", false, "print the version")
	root.SetOut(j.out)
	root.SetErr(j.err)
	root.SetHelpFunc(j.help)
	root.SetFlagErrorFunc(explainFlag)
	return root
}

// rootCommand returns every command. Help, suggestions, completion and the manual all come from it.
func (j *job) rootCommand() *cobra.Command {
	root := j.emptyRoot()
	for _, family := range verb.Families() {
		root.AddGroup(&cobra.Group{ID: family.Title, Title: family.Title})
		for _, v := range family.Verbs {
			command := j.verbCommand(v)
			command.GroupID, command.SuggestFor = family.Title, v.Synonyms
			root.AddCommand(command)
		}
	}
	check := j.checkCommand()
	check.GroupID = verb.Families()[0].Title
	root.AddCommand(check, j.runCommand(), completionCommand(), j.sparkTaskCommand())
	return root
}

// rootFor is rootCommand with only the verb that some words begin with, if they do. Defining the flags of all would be
// most of what a small job allocates.
func (j *job) rootFor(words []string) *cobra.Command {
	for _, v := range verb.All() {
		if len(words) > 0 && words[0] == v.Name() {
			root := j.emptyRoot()
			root.AddCommand(j.verbCommand(v))
			return root
		}
	}
	return j.rootCommand()
}

// isVerb reports whether a command is one that may be chained.
func isVerb(command *cobra.Command) bool {
	return slices.ContainsFunc(verb.All(), func(v *verb.Verb) bool { return v.Name() == command.Name() })
}

func (j *job) help(command *cobra.Command, args []string) {
	text := pageOf(command).Help(screen.Of(j.out), slices.Contains(args, "-h"))
	_, _ = io.WriteString(j.out, text) // fails only if the reader has seen enough
}

func pageOf(command *cobra.Command) manual.Page {
	j := newJob(terminal{})
	j.writing.Flags.AddFlag(j.shared.Lookup("output"))
	j.running.Flags.AddFlag(j.shared.Lookup("print-pipeline"))
	return manual.Of(command, []manual.Group{
		{Title: "Reading", Flags: verb.NewReading().Flags}, {Title: "Writing", Flags: j.writing.Flags}, {Title: "Running", Flags: j.running.Flags},
	})
}

// Commands returns the definitions of every command and flag.
func Commands() *cobra.Command { return newJob(terminal{}).rootCommand() }

// Manual returns the page of every command, each before those of its own commands.
func Manual() []manual.Page { return pagesFrom(Commands()) }

func pagesFrom(command *cobra.Command) []manual.Page {
	pages := []manual.Page{pageOf(command)}
	for _, child := range command.Commands() {
		if child.IsAvailableCommand() {
			pages = append(pages, pagesFrom(child)...)
		}
	}
	return pages
}
