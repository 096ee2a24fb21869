package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// standardStream is the path that means standard input or output.
const standardStream = "-"

// job is a chain of verbs, and what they have in common.
type job struct {
	terminal
	writing writeFlags
	running runFlags
	parts   *spec.Parts // if the rows go to a folder
	counts  bool        // print the number of rows in place of them

	shared     *pflag.FlagSet // for writing and running, which any verb of the chain may be given
	query      spec.Query     // so far
	built      bool           // by the latest verb
	readsStdin bool
}

func newJob(t terminal) *job {
	j := &job{terminal: t, shared: pflag.NewFlagSet("", pflag.ContinueOnError)}
	j.shared.SortFlags = false
	j.writing.register(j.shared)
	j.running.register(j.shared)
	return j
}

// execute reads each verb of the chain, and then runs it. It returns the latest verb, for messages.
func (j *job) execute(ctx context.Context, args []string) (command *cobra.Command, err error) {
	for {
		root := j.rootCommand()
		j.built = false
		end := chainEnd(root, args)
		root.SetArgs(args[:end:end])
		switch command, err = root.ExecuteC(); {
		case err != nil || !j.built: // help was asked for
			return command, err
		case end == len(args):
			return command, j.run(ctx)
		case j.counts:
			return command, spec.Errorf(spec.UsageError, "a count is a number and not rows, so no verb can follow it")
		case j.parts != nil:
			return command, spec.Errorf(spec.UsageError, "partition writes a folder, so no verb can follow it")
		case end == len(args)-1:
			return command, spec.Errorf(spec.UsageError, "a verb must follow \"then\"")
		}
		args = args[end+1:]
	}
}

// chainEnd returns the position of the first "then" that is not a flag's value, or the number of args.
func chainEnd(root *cobra.Command, args []string) int {
	command, _, _ := root.Find(args[:min(len(args), 1)])
	for i := 0; i < len(args); i++ {
		if args[i] == "then" {
			return i
		}
		flag := command.Flags().Lookup(strings.TrimPrefix(args[i], "--"))
		if len(args[i]) == 2 && args[i][0] == '-' {
			flag = command.Flags().ShorthandLookup(args[i][1:])
		}
		if strings.HasPrefix(args[i], "-") && flag != nil && flag.NoOptDefVal == "" {
			i++
		}
	}
	return len(args)
}

// complete gives a verb the shared flags, and makes it add to the chain what build returns for its inputs.
func (j *job) complete(command *cobra.Command, build func(paths []string) (spec.Query, error)) *cobra.Command {
	command.Flags().SortFlags = false
	command.Flags().AddFlagSet(j.shared)
	command.RunE = func(_ *cobra.Command, paths []string) (err error) {
		j.query, err = build(paths)
		j.built = true
		return err
	}
	return command
}

// inputs returns the chain so far, if there is one, and then the files.
func (j *job) inputs(paths []string, reading *readFlags) (inputs []spec.Query, err error) {
	options, err := reading.options(spec.Read{}, true)
	if j.query != nil {
		inputs = append(inputs, j.query)
	}
	for i := 0; i < len(paths) && err == nil; i++ {
		var input spec.Query
		input, err = j.scan(paths[i], options)
		inputs = append(inputs, input)
	}
	return inputs, err
}

func (j *job) scan(path string, options spec.Read) (spec.Query, error) {
	if path != standardStream {
		return &spec.Scan{Path: path, Options: options}, nil
	}
	if j.readsStdin {
		return nil, spec.Errorf(spec.UsageError, "only one input can be standard input")
	}
	j.readsStdin = true
	return &spec.Scan{Path: "standard input", Reader: j.in, Options: options}, nil
}

// sideOutput returns a file that is written beside the result, in the format of its own name, or nil for no path.
func (j *job) sideOutput(path string) (*spec.Output, error) {
	switch path {
	case "":
		return nil, nil
	case standardStream:
		return nil, spec.Errorf(spec.UsageError, "standard output carries only the result").Hintf("name a file in place of -")
	}
	return &spec.Output{Path: path, Options: spec.Write{NoOverwrite: j.writing.write.NoOverwrite}}, nil
}

func (j *job) output() (*spec.Output, error) {
	options, err := j.writing.options()
	switch {
	case err != nil:
		return nil, err
	case j.counts && j.writing.path != "":
		return nil, spec.Errorf(spec.UsageError, "a count is a number and not rows, so it takes no -o")
	case j.counts:
		return nil, nil
	case j.writing.path != "" && j.writing.path != standardStream:
		return &spec.Output{Path: j.writing.path, Options: options, Parts: j.parts}, nil
	case j.parts != nil:
		return nil, spec.Errorf(spec.UsageError, "partition writes a folder").Hintf("name it with -o")
	case j.running.analyze:
		return &spec.Output{Path: "standard output", Writer: io.Discard, Options: options}, nil
	}
	return &spec.Output{Path: "standard output", Writer: j.out, Options: options}, nil
}

func (j *job) run(ctx context.Context) error {
	settings, err := j.running.settings()
	if err != nil {
		return err
	}
	e, stdout := engine.New(settings, storage.OS{}), storage.To(ctx, "standard output", j.out)
	if j.running.explain && !j.running.analyze {
		plan, err := e.Explain(ctx, j.query)
		if err == nil {
			_, err = io.WriteString(stdout, plan)
		}
		return err
	}
	work := spec.Job{Query: j.query, OutlastPipes: true}
	if work.Report, err = j.sideOutput(j.running.report); err != nil {
		return err
	}
	if work.Output, err = j.output(); err != nil {
		return err
	}
	report, err := e.Run(ctx, work)
	if err != nil {
		return err
	}
	if j.running.analyze {
		_, err = io.WriteString(stdout, report.Plan)
	} else if j.counts {
		_, err = fmt.Fprintln(stdout, report.Rows)
	}
	if err == nil && !j.running.quiet {
		j.summarise(report)
	}
	return err
}
