package cli

import (
	"context"
	"io"
	"os"
	"reflect"
	"strings"

	"github.com/tenon/tenon/internal/cli/render"
	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// runShowing does a job and stops the runner. Rows for a terminal become a table, unless a flag says how to write them.
func (j *job) runShowing(ctx context.Context, r *runner, work spec.Job) (spec.Report, error) {
	defer r.stop()
	if j.running.Spark.Master != "" {
		return j.submitter(r).Run(ctx, work)
	}
	if work.Trace != nil {
		r.status.Cease()
	}
	if work.Output == nil || work.Output.Writer != j.out {
		return r.Run(ctx, work)
	}
	output, s := *work.Output, screen.Of(j.out)
	work.Output, output.Terminal = &output, s.Terminal
	if !s.Terminal || !reflect.ValueOf(output.Options).IsZero() {
		if s.Terminal || !isFile(j.out) {
			output.Writer = r.status.Until(j.out)
		}
		return r.Run(ctx, work)
	}
	if _, describes := work.Query.(*spec.Profile); describes {
		output.Writer = io.Discard
		report, err := r.Run(ctx, work)
		if r.stop(); err != nil {
			return report, err
		}
		return report, render.Profile(j.out, s, report.Profile)
	}
	table := screen.NewTable(r.status.Above(j.out), s, askedRows(work.Query))
	table.HasChanges = len(spec.All[spec.Diff](work.Query)) > 0
	output.Writer = table
	report, err := r.Run(ctx, work)
	if r.stop(); err == nil {
		err = table.Finish(report.Rows)
	}
	return report, err
}

// isFile reports whether a stream goes where no pager or other program can show it.
func isFile(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0
}

// askedRows returns how many rows a query ends by asking for, or 0.
func askedRows(query spec.Query) int64 {
	switch q := query.(type) {
	case *spec.Head:
		return q.Rows
	case *spec.Sample:
		return q.Rows
	case *spec.Select:
		return askedRows(q.Input)
	case *spec.Sort:
		return askedRows(q.Input)
	}
	return 0
}

// print writes lines to standard output. A terminal is shown, and so does not obey, any control character in them.
func (t terminal) print(ctx context.Context, text string) error {
	if screen.Of(t.out).Terminal {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			lines[i] = diag.Visible(line)
		}
		text = strings.Join(lines, "\n")
	}
	_, err := io.WriteString(storage.To(ctx, "standard output", t.out), text)
	return err
}
