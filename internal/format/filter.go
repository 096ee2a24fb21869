package format

import (
	"slices"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
)

// Filter lets a scan leave out rows that the operator which sent it would only drop. A scan never has to heed it.
type Filter struct {
	Columns []int
	// Range, if not nil, returns the ends of a Bound on the one column. Rows that are beyond it, or null, are not wanted. It may narrow.
	Range func() (low, high []byte)
	// Test, if not nil, judges each row. Its columns are among the request's. How many rows it drops depends on timing, so it must
	// not pass an operator that can fail on a row, or whose result for one row depends on another.
	Test *Test
	// Dropped, if not nil, is told of the rows that are left out. If counted is set, each of them would have reached the sender.
	Dropped func(rows int64, counted bool)
}

// Condition is one that every wanted row meets, and that is known before any is read. A table never has to heed it.
type Condition struct {
	Column int
	// Operator is <, <=, >, >= or in, with Values of the column's type, or else "is null" or "is not null".
	Operator string
	Values   []*column.Vector // of one row each
}

// Select returns the rows of a batch that are wanted, ascending. They are valid until its next call.
type Select func(*column.Batch) ([]uint32, error)

// Test finds the wanted rows of batches that have only its filter's columns.
type Test struct {
	// Start returns one worker's way to select. A batch on which that fails is kept whole.
	Start func() Select
	// Condition says that the test is all that an operator does to the rows. Later tests count only the rows that meet it.
	Condition bool
	// Costly says that the rows would cost much more than the test, even once they have been read.
	Costly bool

	// A test that keeps too much to pay rests, for twice as long each time.
	rest, failures atomic.Int64
}

// Again returns the same test, with no history.
func (t *Test) Again() *Test { return &Test{Start: t.Start, Condition: t.Condition, Costly: t.Costly} }

// Filter returns the filter that wants only the values within the bound.
func (b Bound) Filter() Filter {
	return Filter{Columns: []int{b.Column}, Range: func() (low, high []byte) { return b.Low, b.High }}
}

// Drop tells the filter's sender of some rows.
func (f *Filter) Drop(rows int64, counted bool) {
	if f.Dropped != nil && rows > 0 {
		f.Dropped(rows, counted)
	}
}

// Filters are those for one scan, with the one whose sender is nearest first.
type Filters []Filter

// Moved returns the filters that an input can take, given each column's position in it, which is negative if there is none.
func (list Filters) Moved(source func(int) int) (moved Filters) {
	counts := true
	for _, f := range list {
		f.Columns = slices.Clone(f.Columns)
		for i, c := range f.Columns {
			f.Columns[i] = source(c)
		}
		if slices.Min(f.Columns) < 0 {
			counts = counts && (f.Test == nil || !f.Test.Condition)
		} else if counts || f.Test == nil {
			moved = append(moved, f)
		}
	}
	return moved
}

// Bounds returns the filters that have no test.
func (list Filters) Bounds() Filters {
	return slices.DeleteFunc(slices.Clone(list), func(f Filter) bool { return f.Test != nil })
}

// Costly returns the filters for the input of an operator that does much with each row.
func (list Filters) Costly() Filters {
	costly := slices.Clone(list)
	for i, f := range list {
		if f.Test != nil {
			costly[i].Test = f.Test.Again()
			costly[i].Test.Costly = true
		}
	}
	return costly
}

// Watched returns filters that also tell watch of the rows that they drop. It returns whether those can still be counted.
func (list Filters) Watched(watch func(rows int64) (counted bool)) Filters {
	watched := slices.Clone(list)
	for i, f := range list {
		watched[i].Dropped = func(rows int64, counted bool) { f.Drop(rows, watch(rows) && counted) }
	}
	return watched
}
