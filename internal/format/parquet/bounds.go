package parquet

import (
	"bytes"
	"slices"
	"strings"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
)

// This file decides which statistics to believe. To doubt sound ones costs time, but to believe others loses rows.

// bounds is what a row group holds of a column, as keys that sort as the values do. Both ends are nil if either is not known.
type bounds struct {
	least, greatest []byte
	hasNulls        bool
}

// excluder returns the filter, if any, beyond whose range a row group's statistics put all its rows. Those of floats may leave NaN out.
func (s *source) excluder(group *rowGroup) *format.Filter {
	for i, f := range s.request.Filters {
		if f.Range == nil {
			continue
		}
		l := s.fields[f.Columns[0]]
		low, high := f.Range()
		if held := l.boundsIn(group); held.least != nil && !l.Type.Kind.IsFloat() &&
			(bytes.Compare(held.greatest, low) < 0 || high != nil && bytes.Compare(held.least, high) > 0) {
			return &s.request.Filters[i]
		}
	}
	return nil
}

// boundsIn returns as much of a column's statistics as can be believed.
func (f *field) boundsIn(group *rowGroup) bounds {
	if !f.hasBounds() || !group.Columns[f.chunk].MetaData.Statistics.NullCount.Valid {
		return bounds{}
	}
	return f.claimedBounds(group)
}

func (f *field) claimedBounds(group *rowGroup) bounds {
	claimed := &group.Columns[f.chunk].MetaData.Statistics
	if b := (bounds{boundKey(f, claimed.MinValue), boundKey(f, claimed.MaxValue), claimed.NullCount.V != 0}); b.least != nil && b.greatest != nil {
		return b
	}
	return bounds{}
}

// ordersByType reports whether a leaf's bounds were found in the order of its type. A writer that has put a minimum above
// its maximum compares in another way, and so may be wrong in the other row groups too.
func (f *footer) ordersByType(l *field) bool {
	return f.declaresOrder(l) && !slices.ContainsFunc(f.RowGroups, func(group rowGroup) bool {
		claimed := l.claimedBounds(&group)
		return bytes.Compare(claimed.least, claimed.greatest) > 0
	})
}

// decimalWriters are known to compare decimals that are stored as bytes by their values. Polars, and parquet-cpp before it
// took this name in version 4, do not, though their files say so.
var decimalWriters = []string{"tenon", "parquet-mr ", "parquet-cpp-arrow ", "DuckDB"}

// declaresOrder reports whether a file can be taken to say that it compared a leaf by its type. One that is silent may
// have compared signed numbers or signed bytes, so only the first are safe.
func (f *footer) declaresOrder(l *field) bool {
	isInteger := l.physical == meta.Int32 || l.physical == meta.Int64
	switch {
	case l.chunk >= len(f.Orders):
		return isInteger && !l.Type.Kind.IsUnsigned()
	case l.Type.Kind == column.Decimal && !isInteger &&
		!slices.ContainsFunc(decimalWriters, func(name string) bool { return strings.HasPrefix(f.CreatedBy, name) }):
		return false
	}
	return f.Orders[l.chunk].OfType != nil
}

// boundKey returns a statistic as bytes that sort as the values do, or nil if it is missing or damaged.
func boundKey(l *field, bound []byte) []byte {
	if v := boundValue(l, bound); v != nil {
		return key.Order{}.Append(nil, v, 0)
	}
	return nil
}

// boundValue is boundKey for the value itself, as a vector of one row.
func boundValue(l *field, bound []byte) *column.Vector {
	var b column.Builder
	v := b.Start(l.Type, 1)
	switch values := (plainValues{page: append(make([]byte, 0, len(bound)+padding), bound...)}); {
	case len(bound) == 0:
		return nil
	case l.physical == meta.ByteArray && l.Type.Kind.HasViews():
		b.SetBytes(0, bound)
		v = b.Finish()
	case l.physical == meta.ByteArray || l.physical == meta.Int96 || values.decode(v, 1, l) != nil:
		return nil
	}
	return v
}
