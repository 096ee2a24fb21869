package tenon

import (
	"slices"

	"github.com/tenon/tenon/internal/spec"
)

// ProfileOptions say what to describe.
type ProfileOptions struct {
	// By names key columns, if each group of rows is to be described by itself.
	By []string
}

// Profile gives a row of exact figures for each column, as the verb describe does: name, type, nulls, distinct_values, min, max,
// mean, std, q25, median, q75, commonest and remarks. Written to a path that ends in .html, it is a page that draws them.
func (q Query) Profile(options ProfileOptions) Query {
	return Query{q.engine, &spec.Profile{Input: q.spec, By: slices.Clone(options.By)}}
}

// DiffOptions say how two versions of a table compare.
type DiffOptions struct {
	// On tells the rows apart, so a key that repeats is an error. With none, whole rows compare as a multiset.
	On []Key
	// These loosen the comparison of text keys, as those of [JoinOptions] do.
	Trim, IgnoreSpaces, IgnoreCase, IgnoreComposition, IgnoreAccents bool
	// Ignore names columns that are not compared.
	Ignore []string
	// Tolerance is how far a number may move and be the same, ends included: "0.01", or "1%" of the old value.
	Tolerance string
	// Exact takes cells that differ only in spelling, as 19.9 and 19.90 do, for changes.
	Exact bool
	// WholeRows gives the rows that differ, and then a column "change", in place of their cells.
	WholeRows bool
}

// Diff gives what changed from q to a newer version: the key, and then "change", "column", "old" and "new". There is a row for each
// changed cell, in q's order, and one for each row that was "removed" or "added". The report has the counts.
// Written to a path that ends in .html, it is a page.
func (q Query) Diff(newer Query, options DiffOptions) Query {
	o := options
	return Query{q.engine, &spec.Diff{
		Old: q.spec, New: newer.spec, Ignore: slices.Clone(o.Ignore), Tolerance: o.Tolerance, Exact: o.Exact, WholeRows: o.WholeRows,
		Match: spec.Join{
			Keys: keysOf(o.On), Trim: o.Trim, IgnoreSpaces: o.IgnoreSpaces, IgnoreCase: o.IgnoreCase, IgnoreComposition: o.IgnoreComposition, IgnoreAccents: o.IgnoreAccents,
		},
	}}
}

// DiffReport accounts for the rows and the columns of one diff.
type DiffReport struct {
	Same, Changed, Added, Removed int64
	// Columns are those that were compared.
	Columns []ColumnDiff
	// RetypedColumns are those that both versions declare, with different types.
	AddedColumns, RemovedColumns, RetypedColumns []string
	// Differs is set if any row or column does.
	Differs bool
}

// ColumnDiff counts a column's cells that changed, and those that differ only in spelling or within the tolerance.
type ColumnDiff struct {
	Name                        string
	Changed, Respelt, Tolerated int64
}

func diffReportOf(d spec.DiffReport) DiffReport {
	report := DiffReport{
		Same: d.Same, Changed: d.Changed, Added: d.Added, Removed: d.Removed, Differs: d.Differs(),
		AddedColumns: slices.Concat(d.AddedColumns), RemovedColumns: slices.Concat(d.RemovedColumns),
	}
	for _, c := range d.Columns {
		report.Columns = append(report.Columns, ColumnDiff(c))
	}
	for _, c := range d.Retyped {
		report.RetypedColumns = append(report.RetypedColumns, c.Name)
	}
	return report
}
