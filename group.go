package tenon

import (
	"slices"

	"github.com/tenon/tenon/internal/spec"
)

// GroupOptions describe a grouping. They need By, Aggregates or both.
type GroupOptions struct {
	// By names the key columns. With none, all rows are one group.
	By []string
	// Aggregates is a list such as "sum(total) as spent, count(*), max(price) - min(price) as span".
	Aggregates Expr
	// DropNullKeys leaves out the rows that have a null in their key.
	DropNullKeys bool
}

// Group gives a row for each distinct key, in order of first appearance: the key, and then the aggregates.
// Null is a key like any other, and is not empty text; NaN equals NaN, and -0 equals 0.
func (q Query) Group(options GroupOptions) Query {
	return Query{q.engine, &spec.Group{Input: q.spec, By: slices.Clone(options.By), Aggregates: options.Aggregates.spec(), DropNullKeys: options.DropNullKeys}}
}

// WindowOptions describe a window.
type WindowOptions struct {
	// By names the key columns. A row's functions see only rows with its key.
	By []string
	// Order puts those in order. Rows that tie stay in input order.
	Order []SortKey
	// Aggregates is a list such as "mean(x) as smooth, rank(), x - lag(x) as change".
	Aggregates Expr
	// Rows or Range says how far a row's frame reaches before it and after it: in rows, as in "2,0", or in values of Order,
	// as in "7d,0". Either end may be "unbounded", or negative. The default is the Range "unbounded,0", which without an
	// Order is all the rows of the key. Ranks, lead and lag ignore the frame.
	Rows, Range string
	// MinPeriods makes a function null where its frame has fewer values.
	MinPeriods int64
}

// Window gives q's rows, in their order, each with further columns that are worked out from the rows around it.
func (q Query) Window(options WindowOptions) Query {
	return Query{q.engine, &spec.Window{
		Input: q.spec, By: slices.Clone(options.By), Order: sortKeys(options.Order), Aggregates: options.Aggregates.spec(),
		Rows: options.Rows, Range: options.Range, MinPeriods: options.MinPeriods,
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

// Keep says which of the rows that share a key stays.
type Keep string

// What may be kept.
const (
	KeepFirst Keep = "first"
	KeepLast  Keep = "last"
	KeepNone  Keep = "none" // so only the rows whose key is in no other stay
)

// DedupOptions say which rows are repeats.
type DedupOptions struct {
	// By names the key columns, by default all. Keys are equal as in [Query.Group].
	By []string
	// Keep is by default KeepFirst.
	Keep Keep
	// NullsDistinct keeps every row that has a null in its key.
	NullsDistinct bool
}

// Dedup gives at most one row for each key, in q's order.
func (q Query) Dedup(options DedupOptions) Query {
	return Query{q.engine, &spec.Dedup{Input: q.spec, By: slices.Clone(options.By), Keep: spec.Keep(options.Keep), NullsDistinct: options.NullsDistinct}}
}

// SampleOptions say how to draw rows.
type SampleOptions struct {
	// Seed decides which. The same seed draws the same positions from as many rows, whatever the settings.
	Seed uint64
	// Replace lets a row be drawn more than once.
	Replace bool
}

// Sample gives rows drawn at random, in q's order. Without Replace, it gives all if there are no more, with a note.
func (q Query) Sample(rows int64, options SampleOptions) Query {
	return Query{q.engine, &spec.Sample{Input: q.spec, Rows: rows, Seed: options.Seed, Replace: options.Replace}}
}
