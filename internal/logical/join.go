package logical

import (
	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/join"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// The sides of a join, as indices.
const (
	Left = iota
	Right
)

// Join is the pairs of rows that have equal keys and meet every condition.
// They come in the order of the leading side, and then of the other. Rows that only the other has come last.
type Join struct {
	Sides      [2]Node
	Kind       spec.JoinKind
	Leading    int
	Keys       []JoinKey
	Conditions []*expr.Expr
	AsOf       *AsOf
	// Similar, if not empty, has each side's columns by which a left row takes only the right rows that are most like it.
	Similar [2]Columns
	Output  []JoinColumn

	// Options has the flags that were asked for. Its inputs, keys and condition mean nothing here.
	Options *spec.Join
	// SortedBy is the order that Options declares, by positions among Keys.
	SortedBy []key.SortKey
	// Lookup marks a pipeline's join, whose right side is always built, and is called left in its summary.
	Lookup bool
	// CacheRows, if set, is the most rows of the build side to keep in memory.
	CacheRows *int64
	// Unordered says that nothing above can tell the order of its rows.
	Unordered bool
	// Single says that no left row has more than one partner.
	Single  bool
	Summary Summary
}

// Summary is how a join is accounted for.
type Summary struct {
	// Number is its place among the query's joins, and Kind the one that was asked for.
	Number int
	Kind   spec.JoinKind
	// Exact says that every row must be read and counted, however few are wanted.
	Exact bool
	// Partial says that a rule has kept from the join some rows or pairs that a later filter would drop.
	Partial bool
	// Hidden says that the user wrote no join, but a subquery or the like, so that none is reported.
	Hidden bool
}

// JoinKey pairs a column of each side.
type JoinKey struct {
	Columns [2]Column
	Rules   [2]key.Rule
}

// JoinColumn is a column of a join's result. With a source in both sides it is a merged key, and with none the indicator or the score.
type JoinColumn struct {
	Column
	From [2]int
}

// AsOf pairs a left row with only the right row whose position on a line is closest to its own.
type AsOf struct {
	Rule        join.AsOf
	Coordinates [2]*expr.Expr
	// Check, if not nil, is to be called once the build side's cells have been seen.
	Check func() error
}

// Passing returns the columns of a result that has some of a side's as they are.
func Passing(side int, columns Columns) []JoinColumn {
	output := make([]JoinColumn, len(columns))
	for i, c := range columns {
		output[i] = JoinColumn{c, [2]int{None, None}}
		output[i].From[side] = c.ID
	}
	return output
}

// Columns implements Node.
func (j *Join) Columns() Columns {
	columns := make(Columns, len(j.Output))
	for i, c := range j.Output {
		columns[i] = c.Column
	}
	return columns
}

// Inputs implements Node.
func (j *Join) Inputs() []*Node { return []*Node{&j.Sides[Left], &j.Sides[Right]} }

// Name implements Node.
func (j *Join) Name() string { return "the join" }

// Unmatched returns where a side's rows that match nothing are written, or nil.
func (j *Join) Unmatched(side int) *spec.Output {
	return [2]*spec.Output{j.Options.UnmatchedLeft, j.Options.UnmatchedRight}[side]
}

// OwesAccount reports whether the join owes an account of every row, or a check of it.
func (j *Join) OwesAccount() bool { return j.Summary.Exact || j.Options.Sorted }

// IsWall reports whether the join must stay where it is, and see all of its right side. A prepared table's hash table is of all its rows.
func (j *Join) IsWall() bool { return j.OwesAccount() || j.Prepared() != nil }

// Prepared returns the right side, if that is a table which has been prepared for joins, and there are keys to find its rows by.
func (j *Join) Prepared() *Scan {
	if scan, ok := j.Sides[Right].(*Scan); ok && catalog.KeptOf(scan.Table) != nil && len(j.Keys) > 0 {
		return scan
	}
	return nil
}

// Keeps reports whether a side's rows that match nothing are in the result.
func (j *Join) Keeps(side int) bool { return j.Kind.Keeps(side == Left) }

// Identical reports whether two cells are the same value of one type whenever they are equal as this key, and none is an error.
// What is true of one is then true of the other.
func (k JoinKey) Identical() bool {
	t, rule := k.Columns[Left].Type, k.Rules[Left]
	rule.EmptyIsValue = false
	return t.Equal(k.Columns[Right].Type) && !t.Contains(column.Kind.IsFloat) && rule.Options == key.Options{} && !k.CanFail()
}

// CanFail reports whether some cell could be refused as this key.
func (k JoinKey) CanFail() bool {
	return k.Rules[Left].CanFail(k.Columns[Left].Type) || k.Rules[Right].CanFail(k.Columns[Right].Type)
}
