package logical

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/window"
)

// This file has the nodes that work on sets of rows, or change their shape.

// Measure is a column that an aggregate or a window function makes.
type Measure struct {
	Column
	Call aggregates.Call
}

func measured(columns Columns, measures []Measure) Columns {
	columns = slices.Grow(slices.Clip(columns), len(measures))
	for _, m := range measures {
		columns = append(columns, m.Column)
	}
	return columns
}

// Aggregate is a row for each distinct key, in order of first appearance: the key, and then the measures of its rows.
type Aggregate struct {
	Unary
	Verb         string
	Keys         Columns
	Measures     []Measure
	DropNullKeys bool
	// SortedBy, if not nil, is an order that the input is declared to have, by positions among Keys.
	SortedBy []key.SortKey
	// PicksRows says that each group stands for one of its rows, as those of a dedup do.
	PicksRows bool
	// NotTimes says that the untyped text which it orders is known not to be all times, whatever the rows that reach it are.
	NotTimes bool
	// ByLastRow puts the groups in order of last appearance instead.
	ByLastRow bool
	// Unordered says that nothing above can tell the order of its rows.
	Unordered bool
}

// Columns implements Node.
func (a *Aggregate) Columns() Columns { return measured(a.Keys, a.Measures) }

// FollowsOrder reports whether the groups' values depend on the order of the input. Of -0 and 0, a key is the first.
func (a *Aggregate) FollowsOrder() bool {
	return slices.ContainsFunc(a.Measures, func(m Measure) bool { return m.Call.FollowsOrder() }) ||
		column.StructOf(a.Keys.Schema()...).Contains(column.Kind.IsFloat)
}

// Name implements Node.
func (a *Aggregate) Name() string {
	if a.PicksRows {
		return a.Input.Name()
	}
	return "the groups"
}

// WindowKey is a value to order a window's rows by.
type WindowKey struct {
	Value *expr.Expr
	key.Order
}

// Window is its input's rows, in their order, each with further columns that are worked out from the rows around it.
type Window struct {
	Unary
	By         Columns
	Order      []WindowKey
	Verb       string
	Frame      window.Frame
	MinPeriods int64
	Measures   []Measure
	// Checks are to be called once the cells have been seen.
	Checks []func() error
	// NotTimes is as for an Aggregate.
	NotTimes bool
	// Top, if not nil, allows it to leave out rows that rank too low in their partition.
	Top *TopRanks
}

// TopRanks is the rows that rank no lower than some place.
type TopRanks struct {
	Ranking window.Ranking
	Rank    int64
}

// Columns implements Node.
func (w *Window) Columns() Columns { return measured(w.Input.Columns(), w.Measures) }

// Unnest is a row for each element of a list or a map, or for each part of text.
type Unnest struct {
	Unary
	List      Column
	Separator string
	// Outer keeps a row that has no elements.
	Outer bool
	// Quiet leaves one out with no note.
	Quiet bool
	// Element and Position are IDs in Output, whose other columns are the input's.
	Element, Position int
	Output            Columns
}

// Columns implements Node.
func (u *Unnest) Columns() Columns { return u.Output }

// Unpivot is a row for each cell of the stacked columns: the kept ones, the name of the cell's column, and its value.
type Unpivot struct {
	Unary
	Kept, Stacked Columns
	Label, Value  Column
}

// Columns implements Node.
func (u *Unpivot) Columns() Columns { return append(slices.Clip(u.Kept), u.Label, u.Value) }

// Pivot makes a column of each name in its input, which has a row for each cell: the keys, the name, the value and, if a cell
// may have only one row, the numbers of its first and last. Until it has been run, only the keys are known.
type Pivot struct {
	Unary
	Keys Columns
}

// Columns implements Node.
func (p *Pivot) Columns() Columns { return p.Keys }

// Name implements Node.
func (p *Pivot) Name() string { return "the pivot" }

// Transpose makes a row of each column, and a column of each row. Until it has been run it has no columns of its own, and gives
// its cells one after another.
type Transpose struct {
	Unary
	// Header is the position of the input's column that names the new ones, or None.
	Header int
	// FirstName is that of the first column, as it was asked for.
	FirstName string
	SafeNames bool
	Cell      column.Type
	Output    Columns
}

// Columns implements Node.
func (t *Transpose) Columns() Columns { return t.Output }

// Name implements Node.
func (t *Transpose) Name() string { return "the transposed table" }
