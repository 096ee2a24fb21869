// Package aggregates binds calls of the functions of many rows. What a call means is the same for a group and for a window's
// frame, and each has its own operator to work it out.
package aggregates

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/window"
	"github.com/tenon/tenon/internal/spec"
)

// Kind is one of the few operations to which every function comes down.
type Kind uint8

// The kinds, with their arguments.
const (
	Count    Kind = iota // of the rows or, with an argument, of its values
	Fold                 // a value, or two: Call.Fold of them
	Pick                 // a value and a key: the value of the first row in Call.Order of the key
	Locate               // a key: the number of that row
	Nth                  // a value: that at Call.Position, from 0 or back from -1
	Quantile             // a float: Call.Quantile of it
	Collect              // a value: what Call.Collecting makes of it
	Rank                 // Call.Ranking of the row, in a window; Call.Position is the number of tiles
	Shift                // a value, or else the row's ordinal: that of the row Call.Position further on, in a window
)

// Call is a bound call.
type Call struct {
	Kind Kind
	Args []*expr.Expr
	Type column.Type
	Label

	Fold        aggregate.Function
	Order       key.Order
	Position    int64
	IgnoreNulls bool
	Quantile    aggregate.Quantile
	Collecting  Collecting
	Ranking     window.Ranking
}

// Collecting says what becomes of a set of values.
type Collecting struct {
	window.Gathering
	// Nested says that the values are the elements of the argument's lists.
	Nested bool
	// Counted gives only their number, and Tallied how often each occurs.
	Counted, Tallied bool
}

// Fields returns what is collected of an argument: a value and, if they are tallied, its count.
func (c Collecting) Fields(arg column.Type) column.Schema {
	if c.Nested {
		if arg = arg.Element(); c.Tallied {
			arg = arg.Fields[0].Type
		}
	}
	if c.Tallied {
		return column.Schema{{Name: "value", Type: arg}, {Name: "count", Type: int64Type}}
	}
	return column.Schema{{Name: "value", Type: arg}}
}

var int64Type = column.Of(column.Int64)

// ValueAt returns the call for the first (0) or the last (-1) value of e, or that at another position.
func ValueAt(e *expr.Expr, position int64) Call {
	return Call{Kind: Nth, Args: []*expr.Expr{e}, Type: e.Type, Position: position, Label: Label{Text: map[int64]string{0: "first", -1: "last"}[position] + "(" + e.String() + ")"}}
}

// CountRows returns the call count(*).
func CountRows() Call { return Call{Kind: Count, Type: int64Type, Label: Label{Text: "count(*)"}} }

// RowNumber returns the call row_number().
func RowNumber() Call {
	return Call{Kind: Rank, Type: int64Type, Ranking: window.RowNumber, Label: Label{Text: "row_number()"}}
}

// RowAt returns the call for the number of a group's first or last row.
func RowAt(last bool) Call {
	return Call{Kind: Locate, Type: int64Type, Position: map[bool]int64{true: -1}[last], Label: Label{Text: map[bool]string{false: "first row", true: "last row"}[last]}}
}

// FollowsOrder reports whether a group's value depends on the order of its rows, beyond the last digits of a float.
func (c Call) FollowsOrder() bool {
	switch c.Kind {
	case Pick:
		return !expr.Same(c.Args[0], c.Args[1]) || c.OrdersText() || c.Type.Contains(column.Kind.IsFloat)
	case Collect:
		return !c.Collecting.Counted
	case Locate, Nth, Rank, Shift:
		return true
	}
	return false
}

// StandsAlone reports whether a group's value depends on no other group's rows, and is no error whichever of its own rows are left out.
func (c Call) StandsAlone() bool {
	const roomyDigits = 19 // of a decimal, no sum of which can have over 38
	isSmall := func(e *expr.Expr) bool { return e.Type.Kind == column.Decimal && e.Type.Precision <= roomyDigits }
	switch {
	case slices.ContainsFunc(c.Args, (*expr.Expr).CanFail) || c.OrdersText():
		return false
	case c.Kind == Fold && c.Fold.Fold == aggregate.DecimalFold:
		return isSmall(c.Args[0])
	case c.Kind == Fold:
		return c.Fold.Fold == aggregate.FloatSumFold || c.Fold.Fold == aggregate.IntSumFold && (c.Type.Kind.IsFloat() || c.Args[0].Type.Kind.Width() < 8)
	}
	return c.Kind == Count || c.Kind == Pick || c.Kind == Nth || c.Kind == Quantile
}

// OrdersText reports whether the call puts untyped text in order. That is by time only if every row's cell is one, in any group.
func (c Call) OrdersText() bool {
	return (c.Kind == Pick || c.Kind == Locate) && len(c.Args) > 0 && c.Args[len(c.Args)-1].Type.Kind == column.Text
}

// Over is the sets of rows that a verb's functions take.
type Over uint8

// The two kinds of set.
const (
	Groups Over = iota
	Frames
)

// Binder is a verb that takes aggregates.
type Binder struct {
	Over Over
	// Inside finds the names in the arguments of calls, and Outside the others.
	Inside, Outside expr.Scope
	// Columns are the input's.
	Columns []expr.Named
	// Add adds a column for a call's results, and returns a reference to it.
	Add func(Call) *expr.Expr
	// Cumulative says that every frame starts at the first row of its partition.
	Cumulative bool
	// RowNumber returns each row's number among those of its group or partition that have the same values, in an order or else in its own.
	RowNumber func(by []*expr.Expr, order []expr.SortKey) (*expr.Expr, error)
	// CheckAddend sees each argument in which a repeated amount would change the result.
	CheckAddend func(*expr.Expr) error
}

// Bind binds a list such as "sum(x) as total, max(x) - min(x)".
func (b Binder) Bind(source spec.Expression) ([]expr.Named, error) {
	return expr.BindAggregates(source, b.Outside, expr.Aggregates{Columns: b.Columns, Scope: b.Inside, Bind: b.Call})
}

// Call returns what stands for the value of one call.
func (b Binder) Call(c expr.Call) (*expr.Expr, error) {
	d, isDerived := derivations()[c.Name]
	if f := functions()[c.Name]; !isDerived {
		d = derivation{f.least, f.most, func(b Binder, c expr.Call) (*expr.Expr, error) { return b.callOf(c.Name, c) }}
	}
	switch {
	case len(c.Args) < d.least:
		return nil, c.Errorf("%s needs %s", c.Name, diag.Count(int64(d.least), "argument"))
	case len(c.Args) > d.most:
		return nil, c.Errorf("%s takes at most %s", c.Name, diag.Count(int64(d.most), "argument"))
	case c.Star && c.Name != "count":
		return nil, c.Errorf("only count takes *")
	}
	if c.Filter != nil {
		var err error
		if c.Filter, err = c.Filter.AsBool(); err != nil {
			return nil, err
		}
	}
	return d.bind(b, c)
}

// callOf binds a call as one of the function of a name, which may be another than the user wrote.
func (b Binder) callOf(name string, c expr.Call) (*expr.Expr, error) {
	f := functions()[name]
	switch {
	case (c.IgnoreNulls || c.RespectNulls) && f.properties&takesNulls == 0:
		return nil, c.Errorf("%s takes neither ignore nulls nor respect nulls", c.Name)
	case f.properties&onlyFrames != 0 && b.Over == Groups:
		return nil, c.Errorf("%s has a value for each row, and not for a group", c.Name).Hintf("use window")
	case c.IgnoreNulls && len(c.Args) > 0:
		c.Args[0] = c.Args[0].Present()
	}
	if f.properties&addsUp != 0 {
		if err := b.CheckAddend(c.Args[0]); err != nil {
			return nil, err
		}
	}
	if c.Order != nil && name == "set" && len(c.Args) == 1 {
		name, c.Distinct = "list", true
	}
	if c.Distinct && name != "count" && (name != "list" || c.Order != nil) {
		if err := b.distinct(&c); err != nil {
			return nil, err
		}
	}
	if c.Order != nil || c.Filter != nil && b.Over == Groups && (name == "first" || name == "last") && !c.IgnoreNulls {
		return b.inOrder(name, c)
	}
	if c.Filter != nil {
		if err := filter(name, &c); err != nil {
			return nil, err
		}
	}
	call, err := f.bind(c)
	if err != nil {
		return nil, err
	}
	if call.Collecting.Distinct || call.Collecting.Tallied {
		call.Args[0] = call.Args[0].Canonical()
	}
	if how := call.Collecting; b.Over == Frames && (how.Nested || how.Tallied) {
		return nil, c.Errorf("%s works on groups, and not on frames", c.Name).Hintf("use group")
	}
	if call.Text = c.String(); strings.HasPrefix(c.Name, "arg_") {
		call.Column = c.Args[len(c.Args)-1].ColumnName()
	} else if len(c.Args) > 0 {
		call.Column = c.Args[0].ColumnName()
	}
	value := b.Add(call)
	if f.properties&sameUnit != 0 {
		value = value.InCurrencyOf(c.Args[0])
	}
	if call.Kind != Shift || len(c.Args) < 3 {
		return value, nil
	}
	call.Args, call.Type = nil, int64Type // which is null only where there is no such row
	return value.Otherwise(b.Add(call), c.Args[2])
}
