package engine

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/page"
	"github.com/tenon/tenon/internal/physical"
	"github.com/tenon/tenon/internal/spec"
)

// isPage reports whether an output is to be the web page of a description or a diff.
func isPage(query spec.Query, to *spec.Output) bool {
	if to == nil || to.Writer != nil || to.Options.Format != "" || !slices.Contains([]string{".html", ".htm"}, strings.ToLower(path.Ext(to.Path))) {
		return false
	}
	_, describes := query.(*spec.Profile)
	return describes || len(spec.All[spec.Diff](query)) > 0
}

// addPage starts such an output. It returns the sink of the rows in each run, and what writes the page once they have all come.
func (x *Execution) addPage(ctx context.Context, to *spec.Output, root *physical.Step) (sink func() exec.Sink, write func(spec.Report) error, err error) {
	file, err := x.Outputs.AddFile(ctx, to)
	if err = cmp.Or(err, x.Outputs.CheckSparesInputs()); err != nil {
		return nil, nil, err
	}
	if _, describes := root.Node.(*logical.Profile); describes {
		return func() exec.Sink { return new(exec.Count) }, func(report spec.Report) error { return page.Profile(file, report) }, nil
	}
	var changes *page.Changes
	return func() exec.Sink {
		changes = page.NewChanges(root.Schema())
		return exec.InTurn(x.Env, changes.Add)
	}, func(report spec.Report) error { return changes.Write(file, report) }, nil
}
