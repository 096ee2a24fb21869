package tenon

import "github.com/tenon/tenon/internal/spec"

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
	sort := &spec.Sort{Input: q.spec}
	for _, key := range keys {
		sort.Keys = append(sort.Keys, spec.SortKey(key))
	}
	return Query{q.engine, sort}
}
