package verb

import (
	"io"
	"slices"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// StandardStream is the path that means standard input or output.
const StandardStream = "-"

// Chain is verbs, each of which takes the rows so far as its first input.
type Chain struct {
	Stdin  io.Reader
	Stdout io.Writer
	// ReadFile returns all of a small file, from any place.
	ReadFile func(path string) ([]byte, error)

	// Rows is the result so far. Its query is nil before the first verb.
	Rows Input
	// Counts asks for the number of rows, in place of them.
	Counts bool
	// MustBeSame asks for an exit status that tells whether a diff found anything.
	MustBeSame bool

	parts       *spec.Parts // if the rows go to a folder
	scans       []*spec.Scan
	sideOutputs []*spec.Output
	readsStdin  bool
}

// Scan returns the rows of a path. A type that several inputs declare alike need fit only one of them.
func (c *Chain) Scan(path string, options spec.Read) (*spec.Scan, error) {
	options.Types = slices.Clone(options.Types)
	scan := &spec.Scan{Path: path, Options: options}
	if path == StandardStream {
		if err := c.takeStdin(); err != nil {
			return nil, err
		}
		scan.Path, scan.Reader = "standard input", c.Stdin
	}
	for _, earlier := range c.scans {
		for i, theirs := range earlier.Options.Types {
			for j, ours := range options.Types {
				if theirs.Column == ours.Column && theirs.Type == ours.Type {
					earlier.Options.Types[i].Shared, options.Types[j].Shared = true, true
				}
			}
		}
	}
	c.scans = append(c.scans, scan)
	return scan, nil
}

// ReadsStdin reports whether an input is standard input.
func (c *Chain) ReadsStdin() bool { return c.readsStdin }

func (c *Chain) takeStdin() error {
	if c.readsStdin {
		return diag.Errorf(diag.UsageError, "only one input can be standard input")
	}
	c.readsStdin = true
	return nil
}

func (c *Chain) readFile(path string) ([]byte, error) {
	if path != StandardStream {
		return c.ReadFile(path)
	}
	if err := c.takeStdin(); err != nil {
		return nil, err
	}
	return io.ReadAll(c.Stdin)
}

// CheckOpen refuses to let anything follow a verb that gives no rows.
func (c *Chain) CheckOpen() error {
	switch {
	case c.Counts:
		return diag.Errorf(diag.UsageError, "a count is a number and not rows, so no verb can follow it")
	case c.parts != nil:
		return diag.Errorf(diag.UsageError, "partition writes a folder, so no verb can follow it")
	}
	return nil
}

// Add applies a verb, whose flags are set, to the rows so far and then the further inputs.
func (c *Chain) Add(call *Call, inputs []Input) error {
	if err := c.CheckOpen(); err != nil {
		return err
	}
	if c.Rows.Query != nil {
		inputs = slices.Concat([]Input{c.Rows}, inputs)
	}
	if len(inputs) == 0 && call.Argument == "" {
		return diag.Errorf(diag.UsageError, "%s needs an input", call.Name()).Hintf("name a file, or - for standard input")
	}
	query, err := call.build(c, inputs)
	c.Rows = Input{Query: query}
	return err
}

// sideOutput returns a file that is written beside the result, in the format of its own name, or nil for no path.
func (c *Chain) sideOutput(path string) (*spec.Output, error) {
	switch path {
	case "":
		return nil, nil
	case StandardStream:
		return nil, diag.Errorf(diag.UsageError, "standard output carries only the result").Hintf("name a file in place of -")
	}
	output := &spec.Output{Path: path}
	c.sideOutputs = append(c.sideOutputs, output)
	return output, nil
}

// Job ends the chain, with its rows going to a path or, if that is empty, to standard output.
func (c *Chain) Job(path string, options spec.Write, running *Running) (job spec.Job, err error) {
	job = spec.Job{Query: c.Rows.Query, OutlastPipes: true}
	if job.Report, err = c.sideOutput(running.Report); err != nil {
		return job, err
	}
	for _, output := range c.sideOutputs {
		output.Options.NoOverwrite = options.NoOverwrite
	}
	switch {
	case c.Counts && path != "":
		return job, diag.Errorf(diag.UsageError, "a count is a number and not rows, so it takes no -o")
	case c.Counts:
	case path != "" && path != StandardStream:
		job.Output = &spec.Output{Path: path, Options: options, Parts: c.parts}
	case c.parts != nil:
		return job, diag.Errorf(diag.UsageError, "partition writes a folder").Hintf("name it with -o")
	case running.Analyze:
		job.Output = &spec.Output{Path: "standard output", Writer: io.Discard, Options: options}
	default:
		job.Output = &spec.Output{Path: "standard output", Writer: c.Stdout, Options: options}
	}
	return job, nil
}
