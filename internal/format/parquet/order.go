package parquet

import (
	"bytes"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
)

func (t *table) Traits() format.Traits {
	traits := format.Traits{Exact: true}
	var size int64
	var groups []rowGroup
	for _, group := range t.groups {
		if traits.Rows, size = traits.Rows+group.NumRows, size+group.TotalByteSize; group.NumRows > 0 {
			groups = append(groups, group)
		}
	}
	traits.RowBytes = max(size/max(traits.Rows, 1), 4*int64(len(t.fields)))
	if groups != nil {
		traits.Order = t.order(groups)
	}
	if traits.Order != nil {
		l, low, high := t.fields[traits.Order[0].Column], groups[0], groups[len(groups)-1]
		if traits.Order[0].Descending {
			low, high = high, low
		}
		traits.Span.Low = boundKey(l, low.Columns[l.chunk].MetaData.Statistics.MinValue)
		traits.Span.High = boundKey(l, high.Columns[l.chunk].MetaData.Statistics.MaxValue)
	}
	return traits
}

// order returns the order of the whole file. Sorting columns speak only of each row group, so the groups' bounds on the
// first must not overlap, or have nulls between; where they touch, nothing is known of the later columns.
func (t *table) order(groups []rowGroup) (order []format.SortedBy) {
	declared := groups[0].SortingColumns
	for _, by := range declared {
		position := slices.IndexFunc(t.fields, func(f *field) bool { return f.chunk == int(by.ColumnIdx) && f.isLeaf() })
		if position < 0 || t.fields[position].Type.Kind.IsFloat() { // writers disagree on where NaN goes
			break
		}
		order = append(order, format.SortedBy{Column: position, Descending: by.Descending, NullsFirst: by.NullsFirst})
	}
	for i := 1; i < len(groups) && len(order) > 0; i++ {
		l := t.fields[order[0].Column]
		before, after := groups[i-1].Columns[l.chunk].MetaData.Statistics, groups[i].Columns[l.chunk].MetaData.Statistics
		end, start := boundKey(l, before.MaxValue), boundKey(l, after.MinValue)
		if order[0].Descending {
			end, start = boundKey(l, after.MaxValue), boundKey(l, before.MinValue)
		}
		nullsBetween := order[0].NullsFirst && after.NullCount > 0 || !order[0].NullsFirst && before.NullCount > 0
		switch gap := bytes.Compare(end, start); {
		case end == nil || start == nil || gap > 0 || nullsBetween || !slices.Equal(groups[i].SortingColumns, declared):
			return nil
		case gap == 0:
			order = order[:1]
		}
	}
	return order
}

// excludes reports whether a row group's statistics put all its rows beyond a bound. Those of floats may leave NaN out.
func (s *source) excludes(group *rowGroup) bool {
	return slices.ContainsFunc(s.bounds, func(b format.Bound) bool {
		l := s.fields[b.Column]
		if !l.isLeaf() {
			return false
		}
		statistics := &group.Columns[l.chunk].MetaData.Statistics
		least, greatest := boundKey(l, statistics.MinValue), boundKey(l, statistics.MaxValue)
		return least != nil && greatest != nil && !l.Type.Kind.IsFloat() &&
			(bytes.Compare(greatest, b.Low) < 0 || b.High != nil && bytes.Compare(least, b.High) > 0)
	})
}

// ordersByType reports whether a leaf's bounds were found in the order of its type. A file that does not say may have
// compared signed numbers or signed bytes, so only the first are safe.
func (f *footer) ordersByType(l *field) bool {
	if l.chunk < len(f.Orders) {
		return f.Orders[l.chunk].OfType != nil
	}
	return (l.physical == meta.Int32 || l.physical == meta.Int64) && !l.Type.Kind.IsUnsigned()
}

// boundKey returns a statistic as bytes that sort as the values do, or nil if it is missing or damaged.
func boundKey(l *field, bound []byte) []byte {
	var b column.Builder
	v := b.Start(l.Type, 1)
	switch values := (plainValues{page: append(make([]byte, 0, len(bound)+padding), bound...)}); {
	case len(bound) == 0 || !l.hasBounds:
		return nil
	case l.physical == meta.ByteArray && l.Type.Kind.HasViews():
		b.SetBytes(0, bound)
		v = b.Finish()
	case l.physical == meta.ByteArray || l.physical == meta.Int96 || values.decode(v, 1, l) != nil:
		return nil
	}
	return key.Order{}.Append(nil, v, 0)
}
