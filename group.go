package tenon

import (
	"slices"

	"github.com/tenon/tenon/internal/spec"
)

// GroupOptions describe a grouping. They need By, Agg or both.
type GroupOptions struct {
	// By names the key columns. With none, all rows are one group.
	By []string
	// Agg is a list such as "sum(total) as spent, count(*), max(price) - min(price) as span".
	Agg Expr
	// DropNullKeys leaves out the rows that have a null in their key.
	DropNullKeys bool
	// Sorted declares that the rows are in ascending order of the key, so that only a few groups are held at a time.
	// A row out of order is an error.
	Sorted bool
	// SortedBy, if not empty, declares another order: that of some of the key's columns.
	SortedBy []SortKey
}

// Group gives a row for each distinct key, in order of first appearance: the key, and then the aggregates.
// Null is a key like any other, and is not empty text; NaN equals NaN, and -0 equals 0.
func (q Query) Group(options GroupOptions) Query {
	return Query{q.engine, &spec.Group{
		Input: q.spec, By: slices.Clone(options.By), Aggregates: options.Agg.spec(), DropNullKeys: options.DropNullKeys,
		Sorted: options.Sorted || len(options.SortedBy) > 0, SortedBy: sortKeys(options.SortedBy),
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
	// Similar, if not empty, takes rows for repeats where these columns nearly match. By is then by default no column.
	Similar []string
	// MinScore, if set, is how sure that must be, from 0 to 1. The default is 0.5.
	MinScore *float64
	// Cluster, if set, keeps every row, and names a last column that has the same number for repeats.
	Cluster string
}

// Dedup gives at most one row for each key, in q's order.
func (q Query) Dedup(options DedupOptions) Query {
	return Query{q.engine, &spec.Dedup{
		Input: q.spec, By: slices.Clone(options.By), Keep: spec.Keep(options.Keep), NullsDistinct: options.NullsDistinct,
		Similar: slices.Clone(options.Similar), MinScore: copyOf(options.MinScore), Cluster: options.Cluster,
	}}
}
