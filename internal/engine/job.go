package engine

import (
	"context"
	"encoding/json"
	"io"
	"strings"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/output"
	"github.com/tenon/tenon/internal/plan"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Run does a job. Its files appear only if all of it succeeds.
func (e *Engine) Run(ctx context.Context, job spec.Job) (report spec.Report, err error) {
	aim := func(p *plan.Plan) {
		if job.Trace == nil {
			p.Aim(job.Query, job.Output)
		}
	}
	err = e.with(ctx, job, aim, func(r run) (err error) {
		report, err = r.do(ctx, job)
		return err
	})
	return report, err
}

func (r run) do(ctx context.Context, job spec.Job) (report spec.Report, err error) {
	var outputs []*output.Output
	var columns []int
	for _, to := range []*spec.Output{job.Output, job.Trace} {
		if to == nil {
			continue
		}
		out, err := r.plan.Outputs.Add(ctx, to, r.plan.Rows(r.root))
		if err != nil {
			return report, err
		}
		outputs, columns = append(outputs, out), r.root.Schema().Positions()
	}
	reportFile := io.Discard
	if job.Report != nil {
		if reportFile, err = r.plan.Outputs.AddFile(ctx, job.Report); err != nil {
			return report, err
		}
	}
	if job.OutlastPipes {
		r.plan.Outputs.OutlastPipes(r.plan.MustFinish())
	}
	if report, err = r.execute(ctx, columns, func() exec.Sink {
		var sinks exec.Tee
		for _, out := range outputs {
			sinks = append(sinks, out.Sink())
		}
		return sinks
	}); err != nil {
		return report, err
	}
	if job.Report != nil {
		if err := WriteReport(reportFile, report); err != nil {
			return report, err
		}
	}
	if job.Manifest != nil {
		if err := AddManifest(ctx, r.plan, job.Manifest, outputs[0].Paths()); err != nil {
			return report, err
		}
	}
	return report, r.commit(ctx)
}

// WriteReport writes what --report asks for.
func WriteReport(out io.Writer, report spec.Report) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

// AddManifest must add the last output, so that the manifest appears after the files that it lists.
func AddManifest(ctx context.Context, p *plan.Plan, manifest *spec.Manifest, paths []string) error {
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
	file, err := p.Outputs.AddFile(ctx, &spec.Output{Path: path})
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(file)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(content)
}
