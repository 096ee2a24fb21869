package group

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/aggregate"
)

// Summary is the groups of one batch, found elsewhere and numbered in order of first appearance.
type Summary struct {
	// Keys has each group's key, as an Encoder makes it, and Firsts its first row.
	Keys   *column.Vector
	Firsts []uint32
	// States has the groups' states for some of the functions, by number, and nil for the others.
	States []*column.Vector
	// Groups has each row's group, if some function that takes the rows has no states.
	Groups []uint32
}

// AddSummary is Add for rows that are not late, and have been summed up. It looks up a key for each group and not for each
// row. It overwrites the summary's Groups.
func (t *Table) AddSummary(batch *column.Batch, as *Rows, s *Summary) error {
	f := t.finder
	f.groups = column.Resize(f.groups, len(s.Firsts))
	if err := f.assign(f.groups, s.Keys); err != nil {
		return err
	}
	if err := t.grow(f.Len()); err != nil {
		return err
	}
	ordinals := column.Values[int64](batch.Columns[len(batch.Columns)-1])
	firsts := column.Values[int64](t.ordinals.Start(column.Of(column.Int64), len(s.Firsts)))
	for i, row := range s.Firsts {
		firsts[i] = ordinals[row]
	}
	t.place(f.groups, firsts)
	for row, group := range s.Groups {
		s.Groups[row] = f.groups[group]
	}
	for i, a := range t.accumulators {
		var err error
		if positions, ok := as.Args[i]; s.States[i] != nil {
			err = a.Merge(f.groups, s.States[i])
		} else if ok {
			t.args = column.Pick(t.args, batch.Columns, positions)
			err = a.Add(s.Groups, t.args, ordinals)
		}
		if err != nil {
			return &aggregate.Failure{Function: i, Err: err}
		}
	}
	return nil
}
