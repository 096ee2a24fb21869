package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
	"github.com/tenon/tenon/internal/tessellate/pipeline"
	"github.com/tenon/tenon/internal/verb"
)

// exitFlowFailed is the status of a pipeline that failed while its rows flowed. One that could not start has exitFailed.
const exitFlowFailed = 3

// pipelineFailure is an error of tenon run, which has Tessellate's exit statuses.
type pipelineFailure struct{ cause *diag.Error }

func (f pipelineFailure) Unwrap() error { return f.cause }

func (f pipelineFailure) Error() string {
	if f.cause.Flowing {
		return "flow failed with: " + f.cause.Error()
	}
	return f.cause.Error()
}

func (f pipelineFailure) status() int {
	if f.cause.Flowing {
		return exitFlowFailed
	}
	return exitFailed
}

// pipelineRun is one use of tenon run.
type pipelineRun struct {
	*job
	flags                       *pflag.FlagSet
	path, printed, columnsAs    string
	showSource, showSink        string
	printsColumns, printsSchema bool
	verbosity, metricsSeconds   int
	dumpsRows, printsMetrics    bool
}

func (j *job) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run [PIPELINE.json]",
		Short: "Run a pipeline file",
		Long: "The file is one of Tessellate's, or one that also has Tenon's verbs and formats.\n" +
			"Any other command prints the file that does the same if it is given --print-pipeline.\n" +
			"The exit status is 1 for a fault in the file or the set-up, 2 for one in the command, and 3 for a failure while rows flow.",
		Example: `
  # Run a file as it is
  tenon run examples/lookup.json
  # See its plan, with another input and output
  tenon run examples/logs.json -i today.log -o logs/ --explain`,
	}
	r := &pipelineRun{job: j, flags: command.Flags()}
	r.register()
	command.RunE = func(_ *cobra.Command, args []string) error {
		if j.isChained {
			return diag.Errorf(diag.UsageError, `run cannot be chained with "then"`).Hintf("add the verb to the file's transform")
		}
		if len(args)+r.flags.NFlag() == 0 {
			return command.Help()
		}
		return r.execute(command.Context(), args)
	}
	return command
}

func (r *pipelineRun) execute(ctx context.Context, args []string) error {
	stdout := storage.To(ctx, "standard output", r.out)
	r.s3 = spec.S3{Input: r.access("input-"), Output: r.access("output-")}
	switch err := r.checkUsage(args); {
	case err != nil:
		return err
	case r.printsSchema:
		return pipeline.WriteSchema(stdout)
	case r.showSource != "":
		return pipeline.Show(stdout, r.showSource, false)
	case r.showSink != "":
		return pipeline.Show(stdout, r.showSink, true)
	}
	name, folder, content, err := r.read(ctx)
	if failure, ok := errors.AsType[*diag.Error](err); ok && errors.Is(err, fs.ErrNotExist) {
		failure.Kind = diag.UsageError
		return err
	}
	var file *pipeline.File
	if err == nil {
		file, err = pipeline.Load(name, folder, content, r.overrides())
	}
	if err == nil {
		err = r.runFile(ctx, file, stdout)
	}
	failure, ok := errors.AsType[*diag.Error](err)
	if !ok {
		return err
	}
	if file != nil {
		file.Explain(failure)
	}
	return pipelineFailure{failure}
}

// read returns the pipeline file, which is empty if the flags are to say all.
func (r *pipelineRun) read(ctx context.Context) (name, folder string, content []byte, err error) {
	switch r.path {
	case "":
		return "", ".", []byte("{}"), nil
	case verb.StandardStream:
		content, err = io.ReadAll(r.in)
		return "standard input", ".", content, err
	}
	if folder = filepath.Dir(r.path); strings.Contains(r.path, "://") || folder == "/dev" || folder == "/dev/fd" {
		folder = "."
	}
	content, err = r.readFile(ctx, r.path)
	return storage.Shown(r.path), folder, content, err
}

func (r *pipelineRun) runFile(ctx context.Context, file *pipeline.File, stdout io.Writer) error {
	if r.printed != "" {
		return file.Print(stdout, r.printed == "all")
	}
	if err := file.SetRunning(r.running); err != nil {
		return err
	}
	work, err := file.Job(pipeline.Surroundings{Chain: &r.chain, Running: r.running})
	if err != nil {
		return err
	}
	if r.printsColumns {
		return r.printColumns(ctx, work, stdout)
	}
	if r.verbosity > 1 {
		var text strings.Builder
		_ = file.Print(&text, false)
		_, _ = io.WriteString(r.err, storage.Redact(text.String())) // as for any message
	}
	if r.dumpsRows {
		work.Trace = &spec.Output{Path: "standard error", Writer: r.err}
	}
	started := time.Now()
	if r.printsMetrics {
		r.metrics = r.metricsPrinter(started)
	}
	report, err := r.run(ctx, work)
	if err == nil && r.verbosity > 0 {
		_, _ = io.WriteString(r.err, report.Plan)
	}
	if err == nil && r.printsMetrics {
		r.say("metrics: seconds=%.3f rows_out=%d peak_memory_bytes=%d spilled_bytes=%d", time.Since(started).Seconds(), report.Rows, report.PeakMemory, report.Spilled)
	}
	return err
}

// metricsPrinter returns what prints a line of progress once in each interval.
func (r *pipelineRun) metricsPrinter(started time.Time) func(spec.Progress) {
	printed := started
	return func(p spec.Progress) {
		if now := time.Now(); now.Sub(printed) >= time.Duration(r.metricsSeconds)*time.Second {
			printed = now
			r.say("metrics: seconds=%.3f step=%q rows=%d spilled_bytes=%d", now.Sub(started).Seconds(), p.Step, p.Rows, p.Spilled)
		}
	}
}

func (r *pipelineRun) printColumns(ctx context.Context, work spec.Job, stdout io.Writer) error {
	e, err := r.engine()
	if err != nil {
		return err
	}
	schema, err := e.Schema(ctx, pipeline.Unrendered(work))
	if err != nil {
		return err
	}
	return pipeline.PrintColumns(stdout, schema, strings.EqualFold(r.columnsAs, "SQL"))
}
