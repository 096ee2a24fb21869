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
	// Frame is the rows that an aggregate covers, by default all so far. Ranks, lead and lag ignore it.
	Frame Frame
	// MinPeriods makes a function null where its frame has fewer values.
	MinPeriods int64
}

// Window gives q's rows, in their order, each with further columns that are worked out from the rows around it.
func (q Query) Window(options WindowOptions) Query {
	return Query{q.engine, &spec.Window{
		Input: q.spec, By: slices.Clone(options.By), Order: sortKeys(options.Order), Aggregates: options.Aggregates.spec(),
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
	// Backward carries a value to the nulls before it, and not to those after it.
	Backward bool
}

// Fill gives q's rows, in their order, with each null replaced by the closest value in its column that has its key.
func (q Query) Fill(options FillOptions) Query {
	direction := spec.Forward
	if options.Backward {
		direction = spec.Backward
	}
	return Query{q.engine, &spec.Fill{
		Input: q.spec, By: slices.Clone(options.By), Order: sortKeys(options.Order), Columns: slices.Clone(options.Columns),
		Direction: direction,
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
