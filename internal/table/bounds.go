package table

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"sort"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// Bounds returns, for each row of probes, how many rows of sorted come before it or, if upper, do not come after it.
func Bounds(ctx context.Context, sorted, probes *Table, keys []spec.SortKey, upper bool) ([]int64, error) {
	if err := diag.CheckContext(ctx); err != nil {
		return nil, err
	}
	var sides [2][]*column.Vector
	for side, t := range []*Table{sorted, probes} {
		positions, err := findKeys(t, keys)
		if err != nil {
			return nil, err
		}
		for _, position := range positions {
			sides[side] = append(sides[side], column.Relabelled(t.Rows.Columns[position], t.Schema[position].Type))
		}
	}
	encoders := make([]encoder, len(keys))
	for i, k := range keys {
		ordered, cell := new(column.Respeller).Ordered(sides[0][i].Type.Spelling, sides[0][i], nil)
		if cell != nil {
			return nil, column.BadCell(sorted.Rows, k.Column, cell)
		}
		var err error
		if sides[1][i], err = plainProbes(sides[0][i].Type, sides[1][i]); err == nil {
			sides[0][i] = ordered
			sides[1][i], encoders[i], err = encoderFor(k, ordered, sides[1][i])
		}
		if cell, ok := errors.AsType[*column.CellError](err); ok {
			return nil, column.BadCell(probes.Rows, k.Column, cell)
		} else if err != nil {
			return nil, err
		}
	}
	encode := func(dst []byte, side, row int) []byte {
		for i, appendValue := range encoders {
			dst = appendValue(dst, sides[side][i], row)
		}
		return dst
	}
	bounds := make([]int64, probes.Rows.Len)
	var wanted, found []byte
	for row := range bounds {
		if row%column.BatchRows == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		wanted = encode(wanted[:0], 1, row)
		bounds[row] = int64(sort.Search(sorted.Rows.Len, func(i int) bool {
			found = encode(found[:0], 0, i)
			order := bytes.Compare(found, wanted)
			return order > 0 || order == 0 && !upper
		}))
	}
	return bounds, nil
}

// plainProbes respells text for comparison with a sorted column. Text that has no spelling of its own has that column's.
func plainProbes(sorted column.Type, probes *column.Vector) (*column.Vector, error) {
	spelling := cmp.Or(probes.Type.Spelling, sorted.Spelling)
	var cell *column.CellError
	switch {
	case !probes.Type.Kind.HasViews():
	case !sorted.Untyped():
		probes, cell = new(column.Respeller).Values(spelling, probes, sorted.Kind.Styles(), nil)
	default:
		probes, cell = new(column.Respeller).Ordered(spelling, probes, nil)
	}
	if cell != nil {
		return nil, cell
	}
	return probes, nil
}

// encoder appends a row as bytes that sort as the values do, like key.Order.Append.
type encoder func(dst []byte, v *column.Vector, row int) []byte

// encoderFor returns the probes, converted if need be, and an encoder under which they compare with the sorted column.
func encoderFor(k spec.SortKey, sorted, probes *column.Vector) (*column.Vector, encoder, error) {
	order, a, b := key.Order{Descending: k.Descending, NullsFirst: k.NullsFirst}, sorted.Type, probes.Type
	numbers := a.Kind.IsNumber() && b.Kind.IsNumber()
	if a.Kind.IsFloat() && b.Kind.IsFloat() {
		return probes, order.Append, nil
	}
	if numbers && (a.Kind.IsFloat() || b.Kind.IsFloat()) { // a cast would go by how the float prints
		return probes, order.AcrossTypes(a.Kind == column.Decimal || b.Kind == column.Decimal), nil
	}
	v, err := (&column.Caster{To: a, Exact: true}).Cast(probes)
	if err != nil && (numbers || a.Zoned == b.Zoned && !a.Kind.IsNested() && (a.Kind == b.Kind || a.Kind.IsDateTime() && b.Kind.IsDateTime())) {
		return probes, order.AcrossTypes(false), nil
	}
	if err == nil && a.Kind == column.Text {
		kinds := key.CellKinds(0).With(sorted)
		if order.AsDateTimes = kinds.With(v).AllDateTimes(); kinds.AllDateTimes() && kinds != 0 && !order.AsDateTimes {
			err = usagef("column %q is in order of time, and some of the probes are not such times", k.Column)
		}
	}
	return v, order.Append, err
}
