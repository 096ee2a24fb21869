package tenon

import (
	"slices"

	"github.com/tenon/tenon/internal/spec"
)

// WindowOptions describe a window.
type WindowOptions struct {
	// By names the key columns. A row's functions see only rows with its key.
	By []string
	// Order puts those in order. Rows that tie stay in input order.
	Order []SortKey
	// Agg is a list such as "mean(x) as smooth, rank(), x - lag(x) as change".
	Agg Expr
	// Frame is the rows that an aggregate covers, by default all so far. Ranks, lead and lag ignore it.
	Frame Frame
	// MinPeriods makes a function null where its frame has fewer values.
	MinPeriods int64
}

// Window gives q's rows, in their order, each with further columns that are worked out from the rows around it.
func (q Query) Window(options WindowOptions) Query {
	return Query{q.engine, &spec.Window{
		Input: q.spec, By: slices.Clone(options.By), Order: sortKeys(options.Order), Aggregates: options.Agg.spec(),
		Rows: options.Frame.rows, Range: options.Frame.distances, MinPeriods: options.MinPeriods,
	}}
}

// FillOptions describe a filling of nulls.
type FillOptions struct {
	// By and Order are as in [WindowOptions].
	By    []string
	Order []SortKey
	// Columns are by default all the others.
	Columns []string
	// Direction is Forward, the default, to carry a value to the nulls after it, or Backward.
	Direction Direction
}

// Fill gives q's rows, in their order, with each null replaced by the closest value in its column that has its key.
func (q Query) Fill(options FillOptions) Query {
	return Query{q.engine, &spec.Fill{
		Input: q.spec, By: slices.Clone(options.By), Order: sortKeys(options.Order), Columns: slices.Clone(options.Columns),
		Direction: spec.Direction(options.Direction),
	}}
}
