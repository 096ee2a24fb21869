package table

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/plan"
	"github.com/tenon/tenon/internal/spec"
)

// unusedName returns a name, made from a plain one, that is no part of any column's.
func unusedName(t *Table, name string) string {
	for slices.ContainsFunc(t.Schema, func(f column.Field) bool { return strings.Contains(strings.ToLower(f.Name), name) }) {
		name += strconv.Itoa(len(name))
	}
	return name
}

// numbered returns t with a last column of row numbers.
func numbered(t *Table, name string) *Table {
	numbers := new(column.Builder).Start(column.Of(column.Int64), t.Rows.Len)
	for i, values := 0, column.Values[int64](numbers); i < len(values); i++ {
		values[i] = int64(i)
	}
	return &Table{
		Schema: append(slices.Clip(t.Schema), column.Field{Name: name, Type: numbers.Type}),
		Rows:   &column.Batch{Len: t.Rows.Len, Columns: append(slices.Clip(t.Rows.Columns), numbers)},
	}
}

// indices runs a query, and returns its named columns of row numbers, with NoRow for null.
func indices(ctx context.Context, e *engine.Engine, query spec.Query, names ...string) ([][]int64, error) {
	lists := slices.Repeat([][]int64{{}}, len(names))
	query = &spec.Select{Input: query, Columns: spec.Expression{Text: strings.Join(names, ",")}}
	_, _, err := e.Deliver(ctx, query, func(_ column.Schema, batch *column.Batch) error { return appendIndices(lists, batch) })
	return lists, err
}

func appendIndices(lists [][]int64, batch *column.Batch) error {
	for c, v := range batch.Columns {
		start := len(lists[c])
		if start+v.Len > MaxRows {
			return errTooLong()
		}
		lists[c] = append(lists[c], column.Values[int64](gather.Flatten(new(column.Builder), v))...)
		for row := range v.Valid.Zeros(v.Len) {
			lists[c][start+row] = NoRow
		}
	}
	return nil
}

func findKeys(t *Table, keys []spec.SortKey) ([]int, error) {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.Column
	}
	if len(keys) == 0 {
		return nil, usagef("there are no keys to order by")
	}
	return plan.Find(t, names...)
}

// SortOrder returns the rows in the order in which a sort would put them.
func SortOrder(ctx context.Context, e *engine.Engine, t *Table, keys []spec.SortKey) ([]int64, error) {
	if _, err := findKeys(t, keys); err != nil {
		return nil, err
	}
	name := unusedName(t, "row")
	order, err := indices(ctx, e, &spec.Sort{Input: numbered(t, name), Keys: keys}, name)
	if err != nil {
		return nil, err
	}
	return order[0], nil
}

// Bounds returns, for each row of probes, how many rows of sorted come before it or, if upper, do not come after it.
func Bounds(ctx context.Context, sorted, probes *Table, keys []spec.SortKey, upper bool) ([]int64, error) {
	var sides [2][]*column.Vector
	for side, t := range []*Table{sorted, probes} {
		positions, err := findKeys(t, keys)
		if err != nil {
			return nil, err
		}
		sides[side] = column.Pick(nil, t.Rows.Columns, positions)
	}
	orders := make([]key.Order, len(keys))
	for i, k := range keys {
		v, err := (&column.Caster{To: sides[0][i].Type, Exact: true}).Cast(sides[1][i])
		if cell, ok := errors.AsType[*column.CellError](err); ok {
			return nil, spec.BadCell(probes.Rows, k.Column, cell)
		}
		sides[1][i], orders[i] = v, key.Order{Descending: k.Descending, NullsFirst: k.NullsFirst}
		if v.Type.Kind != column.Text {
			continue
		}
		if kinds := key.CellKinds(0).With(sides[0][i]); kinds.AllMoments() && kinds != 0 && !kinds.With(v).AllMoments() {
			return nil, usagef("column %q is in order of time, and some of the probes are not such times", k.Column)
		}
		orders[i].AsMoments = key.CellKinds(0).With(sides[0][i]).With(v).AllMoments()
	}
	encode := func(dst []byte, side, row int) []byte {
		for i, order := range orders {
			dst = order.Append(dst, sides[side][i], row)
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
