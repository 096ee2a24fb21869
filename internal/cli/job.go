package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
	"github.com/tenon/tenon/internal/tessellate/pipeline"
	"github.com/tenon/tenon/internal/verb"
)

// job is a chain of verbs, and what they have in common.
type job struct {
	terminal
	chain   verb.Chain
	output  string
	writing *verb.Writing
	running *verb.Running
	s3      spec.S3
	metrics func(spec.Progress) // if not nil, in place of progress on the terminal

	shared    *pflag.FlagSet // for writing and running, which any verb of the chain may be given
	built     bool           // by the latest verb
	isChained bool
	differs   bool // and --exit-code asked

	steps          []pipeline.Step
	printsPipeline bool
	checkPointers  []string // for each join

	commands []*cobra.Command // that have been read

	traces traces
}

func newJob(t terminal) *job {
	j := &job{
		terminal: t, chain: verb.Chain{Stdin: t.in, Stdout: t.out}, writing: verb.NewWriting(), running: verb.NewRunning(),
		shared: pflag.NewFlagSet("", pflag.ContinueOnError),
	}
	j.shared.SortFlags = false
	j.shared.VarP(outputPath{&j.output}, "output", "o", "write to `FILE`, in the format of its name (default: standard output)")
	j.shared.AddFlagSet(j.writing.Flags)
	j.shared.AddFlagSet(j.running.Flags)
	j.shared.BoolVar(&j.printsPipeline, "print-pipeline", false, "print the pipeline file that does the same, for tenon run, and do not run it")
	return j
}

// outputPath is the value of -o.
type outputPath struct{ path *string }

func (o outputPath) String() string { return *o.path }
func (o outputPath) Type() string   { return "string" }

func (o outputPath) Set(path string) error {
	if path == "" {
		return errors.New("the name is empty; standard output is -")
	}
	*o.path = path
	return nil
}

// execute reads each verb of the chain, and then runs it. It returns the latest verb, for messages.
func (j *job) execute(ctx context.Context, args []string) (command *cobra.Command, err error) {
	j.chain.ReadFile = func(path string) ([]byte, error) { return j.readFile(ctx, path) }
	for {
		root := j.rootFor(args)
		j.built = false
		end := chainEnd(root, args)
		j.isChained = j.isChained || end < len(args)
		root.SetArgs(withComments(args[:end:end]))
		if err := refuseUnknown(root, args[:end], j.commands != nil); err != nil {
			return root, err
		}
		for _, command := range root.Commands() {
			command.Flags().VisitAll(refuseRepeats)
		}
		command, err = root.ExecuteContextC(ctx)
		switch j.commands = append(j.commands, command); {
		case err != nil || !j.built: // help was asked for
			return command, err
		case end == len(args):
			return command, j.runChain(ctx)
		}
		args = args[end+1:]
	}
}

// withComments keeps a query that begins with a comment from being taken for a flag.
func withComments(words []string) []string {
	for i, word := range words {
		if words[0] == "sql" && strings.HasPrefix(word, "--") && strings.Contains(word, "\n") && !strings.HasPrefix(word, "--query=") && !strings.HasPrefix(word, "--param=") {
			words[i] = " " + word
		}
	}
	return words
}

// chainEnd returns the position of the first "then" that is not a flag's value, or the number of args.
func chainEnd(root *cobra.Command, args []string) int {
	command, _, _ := root.Find(args[:min(len(args), 1)])
	for i := 0; i < len(args); i++ {
		if args[i] == "then" {
			return i
		}
		if takesValue(command, args[i]) {
			i++
		}
	}
	return len(args)
}

// takesValue reports whether a word is a flag whose value is the next word.
func takesValue(command *cobra.Command, word string) bool {
	flag := command.Flags().Lookup(strings.TrimPrefix(word, "--"))
	if len(word) == 2 && word[0] == '-' {
		flag = command.Flags().ShorthandLookup(word[1:])
	}
	return strings.HasPrefix(word, "-") && flag != nil && flag.NoOptDefVal == ""
}

// verbCommand returns the command that adds a verb to the chain.
func (j *job) verbCommand(v *verb.Verb) *cobra.Command {
	command, call := &cobra.Command{Use: v.Use, Short: v.Short, Long: v.Long, Example: v.Example}, v.Call()
	flags := command.Flags()
	flags.SortFlags = false
	flags.AddFlagSet(call.Flags)
	reading := &inputFlags{all: verb.NewReading()}
	if v.Argument == "" {
		reading = addInputFlags(flags, v.Sided)
	}
	flags.AddFlagSet(j.shared)
	command.RunE = func(_ *cobra.Command, paths []string) error {
		j.built = true
		if v.Argument != "" {
			if err := call.SetArgument(paths); err != nil {
				return err
			}
			paths = nil
		}
		if j.chain.Rows.Query != nil {
			if err := reading.checkAfterThen(v.Name(), paths); err != nil {
				return err
			}
		}
		inputs, err := j.inputs(paths, reading)
		if err != nil {
			return err
		}
		j.steps = append(j.steps, pipeline.Step{Call: call, Inputs: inputs})
		chained := j.chain.Rows.Query != nil
		if err := j.chain.Add(call, inputs); err != nil {
			return err
		}
		if join, ok := j.chain.Rows.Query.(*spec.Join); ok && v.Name() == "join" { // convert passes a join on as it is
			j.checkPointers = append(j.checkPointers, checkPointers(join, inputs, reading, chained)...)
		}
		return nil
	}
	return command
}

// runChain runs the verbs of the command line.
func (j *job) runChain(ctx context.Context) error {
	options, err := j.writing.Options()
	if err != nil {
		return err
	}
	work, err := j.chain.Job(j.output, options, j.running)
	if err != nil {
		return err
	}
	if j.printsPipeline {
		return (&pipeline.Command{Steps: j.steps, Output: j.output, Writing: j.writing, Running: j.running}).Print(storage.To(ctx, "standard output", j.out))
	}
	engine.ShareOptions(work, options)
	_, err = j.run(ctx, work)
	return err
}

// run does some work as the running flags ask, and tells how it went.
func (j *job) run(ctx context.Context, work spec.Job) (report spec.Report, _ error) {
	r, err := j.newRunner()
	if err != nil {
		return report, err
	}
	if j.running.Explain && !j.running.Analyze {
		plan, err := j.explain(ctx, r, work)
		if r.stop(); err == nil {
			err = j.print(ctx, plan)
		}
		return report, err
	}
	if report, err = j.runShowing(ctx, r, work); err != nil {
		return report, err
	}
	j.differs = j.chain.MustBeSame && slices.ContainsFunc(report.Diffs, spec.DiffReport.Differs)
	if j.running.Analyze {
		err = j.print(ctx, report.Plan)
	} else if work.Output == nil {
		err = j.print(ctx, fmt.Sprintln(report.Rows))
	}
	if err == nil && !j.running.Quiet {
		j.summarise(report)
	}
	return report, err
}
