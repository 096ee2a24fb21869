package pipeline

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/verb"
)

// finish returns the job that sends the rows so far to the sink.
func (b *builder) finish(sink *node) (job spec.Job, err error) {
	var path string
	if output := sink.get("output"); output != nil {
		if path, err = pathOf(output, output.text); err != nil {
			return job, err
		}
	}
	given := sink.get("options")
	if given == nil && !b.Chain.Counts {
		return b.finishAsTessellate(sink, path)
	}
	writing := verb.NewWriting()
	if err := cmp.Or(checkOneWay(sink), setFlags(writing.Flags, given)); err != nil {
		return job, err
	}
	options, err := writing.Options()
	if err != nil {
		return job, err
	}
	if job, err = b.Chain.Job(path, options, b.Running); err == nil {
		engine.ShareOptions(job, options)
	}
	return job, err
}

func (b *builder) finishAsTessellate(sink *node, path string) (job spec.Job, err error) {
	schema, isStream := sink.get("schema"), path == "" || path == verb.StandardStream
	format := schema.get("format").or("csv")
	switch {
	case b.Chain.CheckOpen() != nil:
		return job, sink.errorf("partition writes a folder by Tenon's rules").Hintf(`give the sink "options": {}`)
	case !isStream && schema.get("format") == nil:
		return job, cmp.Or(schema, sink).errorf("a sink that writes files needs a format").
			Hintf(`give its schema a "format" or, to write any of Tenon's formats by its rules, give the sink "options": {}`)
	case format == "regex":
		return job, schema.errorf("the format regex can only be read")
	case isStream && len(sink.get("partitions").each()) > 0:
		return job, sink.get("partitions").errorf("partitions are folders, so the sink needs an output")
	}
	r, err := recordsOf(sink, format, "errors-sink")
	if err != nil {
		return job, err
	}
	b.Chain.Rows.Query = &spec.Present{Input: b.Chain.Rows.Query, Sink: *r}
	if job, err = b.Chain.Job(path, writeOptions(r, schema), b.Running); err != nil || isStream {
		return job, err
	}
	job.Output.Options.NoOverwrite = true
	if r.Shape == spec.Columns || r.Partitions != nil || isFolder(path) {
		job.Output.Naming, err = namingOf(sink.get("filename"), r, job.Output.Options.Compression)
	}
	return job, err
}

func writeOptions(r *spec.Records, schema *node) spec.Write {
	compression := schema.get("compression").or("none")
	if r.Shape == spec.Columns {
		return spec.Write{Format: "parquet", Compression: compression}
	}
	options := spec.Write{Format: "csv", Compression: strings.TrimPrefix(compression, "none"), NoHeader: true, Quoting: spec.QuoteNever}
	if r.Shape == spec.Cells {
		options.Delimiter, options.NoHeader = r.Delimiter, !schema.get("embedsSchema").is(false)
	}
	if r.Quote == '"' {
		options.Quoting = spec.QuoteUnlessEmpty
	}
	return options
}

// isFolder reports whether the output of a text format is one.
func isFolder(path string) bool {
	if info, err := os.Stat(path); err == nil {
		return info.IsDir()
	}
	return !isLocal(path) || strings.HasSuffix(filepath.ToSlash(path), "/") || !strings.Contains(filepath.Base(path), ".")
}

func namingOf(filename *node, r *spec.Records, compression string) (*spec.Naming, error) {
	naming := &spec.Naming{
		Prefix: filename.get("prefix").or("part"), HashesColumns: filename.get("includeFieldsHash").is(false), Partitioned: r.Partitions != nil,
		Extension: cmp.Or(map[rune]string{',': ".csv", '\t': ".tsv"}[r.Delimiter], map[spec.Shape]string{spec.JSON: ".jsonl"}[r.Shape], ".txt") +
			map[string]string{"gzip": ".gz", "snappy": ".snappy", "lz4": ".lz4"}[compression],
	}
	if r.Shape == spec.Columns {
		naming.Extension, naming.TakesFreeNumber = ".parquet", true
	}
	if filename.get("includeGuid").is(false) {
		naming.Suffix = "-" + filename.get("providedGuid").or(uuid.NewString())
	}
	if strings.ContainsAny(naming.Prefix+naming.Suffix, `/\`) {
		return nil, filename.errorf("a file's name cannot hold a slash")
	}
	return naming, nil
}

// manifestOf returns the sink's, if it has one.
func (b *builder) manifestOf(sink *node) (*spec.Manifest, error) {
	template := sink.get("manifestTemplate")
	if template == nil {
		return nil, nil
	}
	lot := sink.get("manifestLot").or(b.main.get("manifestLot").or(b.lot))
	if lot == "" {
		return nil, template.errorf("a manifest needs a lot").Hintf(`give the sink or the source a "manifestLot", or pass --output-manifest-lot`)
	}
	if strings.Contains(strings.NewReplacer("{lot}", "", "{state}", "", "{/attempt*}", "").Replace(template.text), "{") {
		return nil, template.errorf("only {lot}, {state} and {/attempt*} are filled in, and %s has another", diag.Quote(template.text))
	}
	path, err := pathOf(template, template.text)
	return &spec.Manifest{Template: path, Lot: lot}, err
}
