package tenon

import (
	"context"

	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/table"
)

// SortKey is a column to sort by. Nulls come last unless NullsFirst, in either direction.
type SortKey struct {
	Column                 string
	Descending, NullsFirst bool
}

// Sort gives the rows in order. Rows that tie keep the order that they had. What does not fit in memory goes to
// temporary files.
//
// In untyped text, cells that are numbers come first, by value, and a column that is all times is ordered by time.
func (q Query) Sort(keys ...SortKey) Query {
	return Query{q.engine, &spec.Sort{Input: q.spec, Keys: sortKeys(keys)}}
}

func sortKeys(keys []SortKey) (converted []spec.SortKey) {
	for _, key := range keys {
		converted = append(converted, spec.SortKey(key))
	}
	return converted
}

// Merge gives the rows of q and the others, which must each be in order of the keys, in that order. Rows that tie come in
// the order of their inputs, and columns are matched as by [Query.Concat]. No input is held, and a row that is out of order
// is an error.
func (q Query) Merge(others []Query, keys ...SortKey) Query {
	return Query{q.engine, &spec.Merge{Inputs: q.with(others), Keys: sortKeys(keys)}}
}

// SortOrder returns the indices of a table's rows in the order of [Query.Sort], for [Table.Gather].
func (db *DB) SortOrder(ctx context.Context, t *Table, keys ...SortKey) ([]int64, error) {
	order, err := table.SortOrder(ctx, db.runner(), t.data(), sortKeys(keys))
	return order, publicError(err)
}

// LowerBound returns, for each row of probes, how many of t's rows come before it. t must be in order of the keys, which
// is not checked, and both must have their columns. Numbers of different types compare by exact value, as in a join, and
// so do times of different units. Any other probe converts to the type of t's column.
func (t *Table) LowerBound(ctx context.Context, probes *Table, keys ...SortKey) ([]int64, error) {
	bounds, err := table.Bounds(ctx, t.data(), probes.data(), sortKeys(keys), false)
	return bounds, publicError(err)
}

// UpperBound is [Table.LowerBound], but that it also counts the rows that tie with the probe.
func (t *Table) UpperBound(ctx context.Context, probes *Table, keys ...SortKey) ([]int64, error) {
	bounds, err := table.Bounds(ctx, t.data(), probes.data(), sortKeys(keys), true)
	return bounds, publicError(err)
}
