package engine

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/page"
	"github.com/tenon/tenon/internal/physical"
	"github.com/tenon/tenon/internal/spec"
)

// isPage reports whether an output is to be the web page of a description or a diff.
func isPage(query spec.Query, to *spec.Output) bool {
	if to == nil || to.Writer != nil || to.Options.Format != "" || !slices.Contains([]string{".html", ".htm"}, strings.ToLower(path.Ext(to.Path))) {
		return false
	}
	return inspects(query)
}

// inspects reports whether a query's rows tell of its inputs, and so may not replace one.
func inspects(query spec.Query) bool {
	return len(spec.All[spec.Profile](query)) > 0 || len(spec.All[spec.Diff](query)) > 0
}

// addPage starts such an output. It returns the sink of the rows in each run, and what writes the page once they have all come.
func (x *Execution) addPage(ctx context.Context, query spec.Query, to *spec.Output, root *physical.Step) (sink func() exec.Sink, write func(spec.Report) error, err error) {
	_, describes := query.(*spec.Profile)
	if !describes && len(spec.All[spec.Diff](query)) == 0 {
		return nil, nil, diag.Errorf(diag.UsageError, "%s can be a page only if the description is the last step", to.Path).Hintf("write another format, or choose the rows and columns first")
	}
	file, err := x.Outputs.AddFile(ctx, to)
	if err = cmp.Or(err, x.Outputs.CheckSparesInputs()); err != nil {
		return nil, nil, err
	}
	if describes {
		return func() exec.Sink { return new(exec.Count) }, func(report spec.Report) error { return page.Profile(file, report) }, nil
	}
	var changes *page.Changes
	return func() exec.Sink {
		_, whole := query.(*spec.Diff)
		changes = page.NewChanges(root.Schema())
		changes.Partial = !whole
		return exec.InTurn(x.Env, changes.Add)
	}, func(report spec.Report) error { return changes.Write(file, report) }, nil
}
