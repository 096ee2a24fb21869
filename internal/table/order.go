package table

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/bind"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/exec"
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

// Collect returns a query's rows.
func Collect(ctx context.Context, e *engine.Engine, query spec.Query) (*Table, spec.Report, error) {
	t, report, err := e.Collect(ctx, query)
	if err == nil && slices.ContainsFunc(t.Rows.Columns, tooLong) {
		err = exec.ErrTooLong()
	}
	return t, report, err
}

// indices runs a query, and returns its named columns of row numbers, with NoRow for null.
func indices(ctx context.Context, e *engine.Engine, query spec.Query, names ...string) ([][]int64, error) {
	t, _, err := e.Collect(ctx, &spec.Select{Input: query, Columns: spec.Expression{Text: strings.Join(names, ",")}})
	if err != nil {
		return nil, err
	}
	return indicesIn(t.Rows), nil
}

// indicesIn takes over columns of row numbers.
func indicesIn(batch *column.Batch) (lists [][]int64) {
	for _, v := range batch.Columns {
		list := []int64{}
		if v.Len > 0 {
			list = slices.Clip(column.Values[int64](v))
		}
		for row := range v.Valid.Zeros(v.Len) {
			list[row] = NoRow
		}
		lists = append(lists, list)
	}
	return lists
}

func findKeys(t *Table, keys []spec.SortKey) ([]int, error) {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.Column
	}
	if len(keys) == 0 {
		return nil, usagef("there are no keys to order by")
	}
	return bind.Find(t, names...)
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
