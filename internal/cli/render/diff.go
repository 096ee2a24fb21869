package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// DiffSummary returns the lines that account for a diff.
func DiffSummary(d spec.DiffReport) []string {
	lines := []string{fmt.Sprintf("%s the same, %s changed, %s added, %s removed", diag.Count(d.Same, "row"), diag.Thousands(d.Changed), diag.Thousands(d.Added), diag.Thousands(d.Removed))}
	add := func(format string, items []string) {
		const most = 12
		if len(items) > most {
			items = append(items[:most:most], "and "+diag.Thousands(int64(len(items)-most))+" more")
		}
		if len(items) > 0 {
			lines = append(lines, fmt.Sprintf(format, strings.Join(items, ", ")))
		}
	}
	cells := func(count func(spec.ColumnDiff) int64) (items []string) {
		for _, c := range slices.SortedStableFunc(slices.Values(d.Columns), func(a, b spec.ColumnDiff) int { return cmp.Compare(count(b), count(a)) }) {
			if count(c) > 0 {
				items = append(items, diag.Thousands(count(c))+" in "+diag.Quote(c.Name))
			}
		}
		return items
	}
	quoted := func(names []string) (items []string) {
		for _, name := range names {
			items = append(items, diag.Quote(name))
		}
		return items
	}
	add("cells that changed: %s", cells(func(c spec.ColumnDiff) int64 { return c.Changed }))
	add("cells that differ only in spelling: %s (--exact makes them changes)", cells(func(c spec.ColumnDiff) int64 { return c.Respelt }))
	add("cells within the tolerance: %s", cells(func(c spec.ColumnDiff) int64 { return c.Tolerated }))
	add("columns added: %s", quoted(d.AddedColumns))
	add("columns removed: %s", quoted(d.RemovedColumns))
	var retyped []string
	for _, c := range d.Retyped {
		retyped = append(retyped, diag.Quote(c.Name)+" from "+c.Old+" to "+c.New)
	}
	add("types that changed: %s", retyped)
	if len(d.Keys) > 0 && min(d.Added, d.Removed) > max(d.Same+d.Changed, 9) {
		lines = append(lines, "most keys are on one side only; tenon check says whether they are only spelt differently")
	}
	return lines
}
