package cli

import (
	"cmp"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/tessellate/pipeline"
	"github.com/tenon/tenon/internal/verb"
)

// This file has the flags of tenon run, which are Tessellate's.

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
	verb.Offer(flags, "print-pipeline", "simple", "all")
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
			return diag.Errorf(diag.UsageError, "run takes one pipeline file, and was given %q and %q", r.path, arg)
		default:
			r.path = arg
		}
	}
	switch {
	case r.printed != "" && r.printed != "simple" && r.printed != "all":
		return diag.Errorf(diag.UsageError, "--print-pipeline takes simple or all, and not %q", r.printed)
	case !strings.EqualFold(r.columnsAs, "JSON") && !strings.EqualFold(r.columnsAs, "SQL"):
		return diag.Errorf(diag.UsageError, "--print-format takes JSON or SQL, and not %q", r.columnsAs)
	case r.metricsSeconds < 1:
		return diag.Errorf(diag.UsageError, "--metrics-interval must be at least 1")
	}
	_, err := r.running.Settings()
	return err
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
