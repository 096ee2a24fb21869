package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/pipeline"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
	"github.com/tenon/tenon/internal/verb"
)

// exitFlowFailed is the status of a pipeline that failed while its rows flowed. One that could not start has exitFailed.
const exitFlowFailed = 3

// pipelineFailure is an error of tenon run, which has Tessellate's exit statuses.
type pipelineFailure struct{ cause *spec.Error }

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

// overriding lists the flags that replace a value of the file.
var overriding = []struct {
	name, short, keys, usage string
	isList                   bool
}{
	{"input", "i", "source.inputs", "read `PATH`; repeat it for more", true},
	{"input-manifest", "m", "source.manifest", "read the inputs that the manifest at `PATH` lists", false},
	{"input-manifest-lot", "", "source.manifestLot", "the `LOT` of the inputs", false},
	{"input-errors", "", "source.errorPath", "write rows that cannot be read to `FOLDER`", false},
	{"output", "o", "sink.output", "write to `PATH`", false},
	{"output-manifest-template", "t", "sink.manifestTemplate", "write a manifest to `PATH`, with {lot} and {state} filled in", false},
	{"output-manifest-lot", "l", "sink.manifestLot", "the `LOT` of that manifest", false},
	{"output-errors", "", "sink.errorPath", "write rows that cannot be written to `FOLDER`", false},
	{"output-fields", "", "sink.schema.declared", "write only these `FIELDS`, with + or a comma between", true},
	{"output-format", "", "sink.schema.format", "write as `FORMAT`: csv, tsv, delimited, text, json or parquet", false},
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
			return spec.Errorf(spec.UsageError, `run cannot be chained with "then"`).Hintf("add the verb to the file's transform")
		}
		if len(args)+r.flags.NFlag() == 0 {
			return command.Help()
		}
		return r.execute(command.Context(), args)
	}
	return command
}

func (r *pipelineRun) register() {
	flags := r.flags
	flags.SortFlags = false
	flags.StringVarP(&r.path, "pipeline", "p", "", "the pipeline `FILE`, or - for standard input")
	for _, o := range overriding {
		if o.isList {
			flags.StringArrayP(o.name, o.short, nil, o.usage)
		} else {
			flags.StringP(o.name, o.short, "", o.usage)
		}
	}
	flags.StringVar(&r.printed, "print-pipeline", "", "print the file with these flags and its templates filled in: `WHAT` is simple, or all for the defaults too")
	flags.Lookup("print-pipeline").NoOptDefVal = "simple"
	flags.BoolVar(&r.printsColumns, "print-output-schema", false, "print the result's columns, and do not run")
	flags.StringVar(&r.columnsAs, "print-format", "JSON", "print them in `FORM`: JSON or SQL")
	flags.BoolVar(&r.printsSchema, "print-json-schema", false, "print the JSON Schema of pipeline files, for an editor")
	flags.StringVar(&r.showSource, "show-source", "", "list `WHAT` a source can have: formats, protocols or compression")
	flags.StringVar(&r.showSink, "show-sink", "", "list `WHAT` a sink can have: formats, protocols or compression")
	flags.CountVarP(&r.verbosity, "verbose", "v", "print the plan, with what each step did, on standard error; twice, the file too")
	flags.BoolVarP(&r.dumpsRows, "debug", "d", false, "print the result's rows on standard error too")
	flags.BoolVar(&r.printsMetrics, "metrics-print", false, "print counters on standard error, while the rows flow and at the end")
	flags.IntVar(&r.metricsSeconds, "metrics-interval", 60, "print them every so many `SECONDS`")
	for _, side := range [][2]string{{"", "S3"}, {"input-", "reading"}, {"output-", "writing"}} {
		flags.String(side[0]+"aws-endpoint", "", "the `URL` of the service, for "+side[1]+" (default: as the environment says)")
		flags.String(side[0]+"aws-region", "", "the `REGION`, for "+side[1])
		flags.String(side[0]+"aws-assumed-role-arn", "", "assume the role of this `ARN`, for "+side[1])
	}
	verb.Offer(flags, "output-format", "csv", "tsv", "delimited", "text", "json", "parquet")
	verb.Offer(flags, "print-format", "JSON", "SQL")
	for _, name := range []string{"show-source", "show-sink"} {
		verb.Offer(flags, name, "formats", "protocols", "compression")
	}
	flags.AddFlagSet(r.running.Flags)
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
	if failure, ok := errors.AsType[*spec.Error](err); ok && errors.Is(err, fs.ErrNotExist) {
		failure.Kind = spec.UsageError
		return err
	}
	var file *pipeline.File
	if err == nil {
		file, err = pipeline.Load(name, folder, content, r.overrides())
	}
	if err == nil {
		err = r.runFile(ctx, file, stdout)
	}
	failure, ok := errors.AsType[*spec.Error](err)
	if !ok {
		return err
	}
	if file != nil {
		file.Explain(failure)
	}
	return pipelineFailure{failure}
}

// access returns what the flags say of S3 for one side.
func (r *pipelineRun) access(side string) spec.S3Access {
	value := func(name string) string {
		return cmp.Or(r.flags.Lookup(side+name).Value.String(), r.flags.Lookup(name).Value.String())
	}
	return spec.S3Access{Endpoint: value("aws-endpoint"), Region: value("aws-region"), Role: value("aws-assumed-role-arn")}
}

func (r *pipelineRun) checkUsage(args []string) error {
	for _, arg := range args {
		switch {
		case r.printed != "" && (arg == "simple" || arg == "all"):
			r.printed = arg
		case r.path != "":
			return spec.Errorf(spec.UsageError, "run takes one pipeline file, and was given %q and %q", r.path, arg)
		default:
			r.path = arg
		}
	}
	switch {
	case r.printed != "" && r.printed != "simple" && r.printed != "all":
		return spec.Errorf(spec.UsageError, "--print-pipeline takes simple or all, and not %q", r.printed)
	case !strings.EqualFold(r.columnsAs, "JSON") && !strings.EqualFold(r.columnsAs, "SQL"):
		return spec.Errorf(spec.UsageError, "--print-format takes JSON or SQL, and not %q", r.columnsAs)
	case r.metricsSeconds < 1:
		return spec.Errorf(spec.UsageError, "--metrics-interval must be at least 1")
	}
	_, err := r.running.Settings()
	return err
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

func (r *pipelineRun) readFile(ctx context.Context, path string) ([]byte, error) {
	e, err := r.engine()
	if err != nil {
		return nil, err
	}
	return e.ReadFile(ctx, path)
}

func (r *pipelineRun) overrides() (overrides []pipeline.Override) {
	for _, setting := range verb.Given(r.flags) {
		for _, o := range overriding {
			if o.name == setting.Flag {
				overrides = append(overrides, pipeline.Override{Flag: o.name, Keys: strings.Split(o.keys, "."), Values: setting.Values, IsList: o.isList})
			}
		}
	}
	return overrides
}

func (r *pipelineRun) runFile(ctx context.Context, file *pipeline.File, stdout io.Writer) error {
	if r.printed != "" {
		return file.Print(stdout, r.printed == "all")
	}
	if err := file.SetRunning(r.running); err != nil {
		return err
	}
	work, err := file.Job(pipeline.Surroundings{
		Chain: &r.chain, Running: r.running, ReadFile: func(path string) ([]byte, error) { return r.readFile(ctx, path) },
	})
	if err != nil {
		return err
	}
	if r.printsColumns {
		return r.printColumns(ctx, work, stdout)
	}
	if r.verbosity > 1 {
		_ = file.Print(r.err, false) // as for any message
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
