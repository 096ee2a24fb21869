package parquet

import (
	"bytes"
	"slices"

	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
)

func (t *table) Properties() format.Properties {
	properties := format.Properties{Exact: true}
	var size int64
	var groups []rowGroup
	for _, group := range t.groups {
		if properties.Rows, size = properties.Rows+group.NumRows, size+group.TotalByteSize; group.NumRows > 0 {
			groups = append(groups, group)
		}
	}
	properties.RowBytes = max(size/max(properties.Rows, 1), 4*int64(len(t.fields)))
	if groups != nil {
		properties.Order = t.order(groups)
	}
	if properties.Order != nil {
		l, low, high := t.fields[properties.Order[0].Position], groups[0], groups[len(groups)-1]
		if properties.Order[0].Descending {
			low, high = high, low
		}
		properties.Span.Low, properties.Span.High = l.boundsIn(&low).least, l.boundsIn(&high).greatest
	}
	return properties
}

// order returns the order of the whole file. Sorting columns speak only of each row group, so the groups' bounds on the
// first must not overlap, or have nulls between; where they touch, nothing is known of the later columns.
func (t *table) order(groups []rowGroup) (order []key.SortKey) {
	declared := groups[0].SortingColumns
	for _, by := range declared {
		position := slices.IndexFunc(t.fields, func(f *field) bool { return f.chunk == int(by.ColumnIdx) && f.isLeaf() })
		if position < 0 || t.fields[position].Type.Kind.IsFloat() { // writers disagree on where NaN goes
			break
		}
		order = append(order, key.SortKey{Position: position, Order: key.Order{Descending: by.Descending, NullsFirst: by.NullsFirst}})
	}
	for i := 1; i < len(groups) && len(order) > 0; i++ {
		l := t.fields[order[0].Position]
		before, after := l.boundsIn(&groups[i-1]), l.boundsIn(&groups[i])
		end, start := before.greatest, after.least
		if order[0].Descending {
			end, start = after.greatest, before.least
		}
		nullsBetween := order[0].NullsFirst && after.hasNulls || !order[0].NullsFirst && before.hasNulls
		switch gap := bytes.Compare(end, start); {
		case end == nil || start == nil || gap > 0 || nullsBetween || !slices.Equal(groups[i].SortingColumns, declared):
			return nil
		case gap == 0:
			order = order[:1]
		}
	}
	return order
}
