package aggregates

import (
	"errors"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/kernel/aggregate"
)

// Label is how messages name an aggregate: by its text, and by the column that is its first argument, if one is.
type Label struct{ Text, Column string }

// Explain says which of the labelled functions failed, and on which row of batch if one is to blame.
func Explain(err error, labels []Label, batch *column.Batch) error {
	failure, ok := errors.AsType[*aggregate.Failure](err)
	if !ok {
		return err
	}
	if cell, ok := errors.AsType[*column.CellError](err); ok {
		label := labels[failure.Function]
		bad := column.BadCell(batch, label.Column, cell)
		if label.Column == "" {
			bad.Problem = diag.Textf("in `%s`: %s", diag.Excerpt(label.Text, 0), bad.Problem)
			return bad
		}
		return column.OrNull(bad, "")
	}
	if mark, ok := errors.AsType[*aggregate.StrayMark](err); ok {
		label, where := labels[failure.Function], ""
		if label.Column != "" {
			where = "column " + diag.Quote(label.Column) + ": "
		}
		return diag.Errorf(diag.DataError, "in `%s`: %s%v", diag.Excerpt(label.Text, 0), where, mark).Hintf("or %v", opt.Null.Pass(diag.Quote(mark.Text)))
	}
	if overflow, ok := errors.AsType[*aggregate.Overflow](err); ok {
		return diag.Errorf(diag.DataError, "in `%s`: %s", diag.Excerpt(labels[failure.Function].Text, 0), overflow.Problem).Hintf("%s", overflow.Hint)
	}
	return failure.Err
}
