package spec

import (
	"slices"
	"strings"
)

// Diff is what changed between two versions of a table.
type Diff struct {
	Old, New Query
	// Match has the keys, and how they compare. With none, the rows are a multiset.
	Match  Join
	Ignore []string
	// Tolerance is a number, or a percentage of the old value such as "1%".
	Tolerance        string
	Exact, WholeRows bool
}

func (*Diff) isQuery() {}

// What can become of a row.
const (
	Changed = "changed"
	Removed = "removed"
	Added   = "added"
)

// DiffReport accounts for the rows and the columns of one diff.
type DiffReport struct {
	Old  string   `json:"old"`
	New  string   `json:"new"`
	Keys []string `json:"keys"`

	Same    int64 `json:"same"`
	Changed int64 `json:"changed"`
	Added   int64 `json:"added"`
	Removed int64 `json:"removed"`

	// Columns are those that were compared.
	Columns        []ColumnDiff `json:"columns"`
	AddedColumns   []string     `json:"added_columns"`
	RemovedColumns []string     `json:"removed_columns"`
	Retyped        []Retyping   `json:"retyped_columns"`
}

// ColumnDiff counts a column's cells that changed, and those that differ only in spelling or within the tolerance.
type ColumnDiff struct {
	Name      string `json:"name"`
	Changed   int64  `json:"changed"`
	Respelt   int64  `json:"respelt"`
	Tolerated int64  `json:"tolerated"`
}

// Retyping is a column that has one declared type in the old table, and another in the new.
type Retyping struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// Differs reports whether any row or column does.
func (r DiffReport) Differs() bool {
	return r.Changed+r.Added+r.Removed > 0 || len(r.AddedColumns)+len(r.RemovedColumns)+len(r.Retyped) > 0
}

// Plus returns the account of the rows of two parts of one diff.
func (r DiffReport) Plus(o DiffReport) DiffReport {
	r.Same, r.Changed, r.Added, r.Removed, r.Columns = r.Same+o.Same, r.Changed+o.Changed, r.Added+o.Added, r.Removed+o.Removed, slices.Clone(r.Columns)
	for i, c := range o.Columns {
		own := &r.Columns[i]
		own.Changed, own.Respelt, own.Tolerated = own.Changed+c.Changed, own.Respelt+c.Respelt, own.Tolerated+c.Tolerated
	}
	return r
}

// ChangeColumns is where a diff's own columns are among those of some rows that come from one, or -1.
type ChangeColumns struct{ Change, Old, New int }

// ChangeColumnsOf goes by names, which have a number if they were taken.
func ChangeColumnsOf(names []string) ChangeColumns {
	last := func(stem string, from int) int {
		for i := len(names) - 1; i >= from; i-- {
			if names[i] == stem || strings.TrimRight(names[i], "0123456789") == stem+"_" {
				return i
			}
		}
		return -1
	}
	change := last("change", 0)
	return ChangeColumns{change, last("old", change+1), last("new", change+1)}
}

// Tone returns what to colour a cell as, given what became of its row, or nothing.
func (c ChangeColumns) Tone(change string, column int) string {
	switch {
	case change != Changed || column == c.Change:
		return change
	case column == c.Old:
		return Removed
	case column == c.New:
		return Added
	}
	return ""
}
