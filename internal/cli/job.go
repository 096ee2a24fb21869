package cli

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// standardStream is the path that means standard input or output.
const standardStream = "-"

// job is what every verb has in common.
type job struct {
	terminal
	writing writeFlags
	running runFlags
	counts  bool // print the number of rows in place of them

	readsStdin bool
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
		return nil, spec.Errorf(spec.UsageError, "--count prints a number and makes no rows, so it takes no -o")
	case j.counts:
		return nil, nil
	case j.writing.path != "" && j.writing.path != standardStream:
		return &spec.Output{Path: j.writing.path, Options: options}, nil
	}
	return &spec.Output{Path: "standard output", Writer: j.out, Options: options}, nil
}

func (j *job) run(ctx context.Context, query spec.Query) error {
	settings, err := j.running.settings()
	if err != nil {
		return err
	}
	work := spec.Job{Query: query, OutlastPipes: true}
	if work.Report, err = j.sideOutput(j.running.report); err != nil {
		return err
	}
	if work.Output, err = j.output(); err != nil {
		return err
	}
	report, err := engine.New(settings, storage.OS{}).Run(ctx, work)
	if err != nil {
		return err
	}
	if j.counts {
		if _, err := fmt.Fprintln(storage.To(ctx, "standard output", j.out), report.Rows); err != nil {
			return err
		}
	}
	if !j.running.quiet {
		j.summarise(report)
	}
	return nil
}
