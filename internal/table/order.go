package table

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/kernel/gather"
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
