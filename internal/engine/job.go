package engine

import (
	"context"
	"encoding/json"
	"io"
	"strings"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/optimize"
	"github.com/tenon/tenon/internal/output"
	"github.com/tenon/tenon/internal/physical"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// GoalOf returns what a job wants of its query's rows.
func GoalOf(job spec.Job) optimize.Goal {
	if job.Output == nil && job.Trace == nil {
		return optimize.Count
	}
	return optimize.Rows
}

// Run does a job. Its files appear only if all of it succeeds.
func (e *Engine) Run(ctx context.Context, job spec.Job) (report spec.Report, err error) {
	aim := func(x *Execution) {
		if job.Trace == nil {
			x.Aim(job.Query, job.Output)
		}
	}
	err = e.with(ctx, job, GoalOf(job), aim, func(x *Execution, root *physical.Step) (err error) {
		report, err = x.do(ctx, job, root)
		return err
	})
	return report, err
}

func (x *Execution) do(ctx context.Context, job spec.Job, root *physical.Step) (report spec.Report, err error) {
	var outputs []*output.Output
	var sinks []func() exec.Sink
	writePage := func(spec.Report) error { return nil }
	for _, to := range []*spec.Output{job.Output, job.Trace} {
		var sink func() exec.Sink
		var out *output.Output
		if to == nil {
			continue
		} else if isPage(job.Query, to) {
			sink, writePage, err = x.addPage(ctx, job.Query, to, root)
		} else {
			out, err = x.Outputs.Add(ctx, to, x.Rows(root, !inspects(job.Query)))
			outputs, sink = append(outputs, out), out.Sink
		}
		if sinks = append(sinks, sink); err != nil {
			return report, err
		}
	}
	var columns []int
	if sinks != nil {
		columns = root.Schema().Positions()
	}
	reportFile := io.Discard
	if job.Report != nil {
		if reportFile, err = x.Outputs.AddFile(ctx, job.Report); err != nil {
			return report, err
		}
	}
	if job.OutlastPipes {
		x.Outputs.OutlastPipes(logical.MustFinish(root.Node))
	}
	if err := x.Execute(ctx, root, columns, func() exec.Sink {
		var all exec.Tee
		for _, sink := range sinks {
			all = append(all, sink())
		}
		return all
	}); err != nil {
		return report, err
	}
	report = x.Report(root)
	if err := writePage(report); err != nil {
		return report, err
	}
	if job.Report != nil {
		if err := WriteReport(reportFile, report); err != nil {
			return report, err
		}
	}
	if job.Manifest != nil && outputs != nil {
		if err := AddManifest(ctx, x.Outputs, job.Manifest, outputs[0].Paths()); err != nil {
			return report, err
		}
	}
	return report, x.Commit(ctx)
}

// WriteReport writes what --report asks for.
func WriteReport(out io.Writer, report spec.Report) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

// AddManifest must add the last output, so that the manifest appears after the files that it lists.
func AddManifest(ctx context.Context, outputs *output.Set, manifest *spec.Manifest, paths []string) error {
	content := struct {
		State   string   `json:"state"`
		Comment *string  `json:"comment"`
		Lot     string   `json:"lotId"`
		URIType string   `json:"uriType"`
		URIs    []string `json:"uris"`
	}{State: "empty", Lot: manifest.Lot, URIType: "identifier", URIs: []string{}}
	for _, path := range paths {
		content.State, content.URIs = "complete", append(content.URIs, storage.URI(path))
	}
	path := strings.NewReplacer("{lot}", content.Lot, "{state}", content.State, "{/attempt*}", "").Replace(manifest.Template)
	file, err := outputs.AddFile(ctx, &spec.Output{Path: path})
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(file)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(content)
}
