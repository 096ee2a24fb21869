package table

import (
	"cmp"
	"context"
	"slices"

	"github.com/tenon/tenon/internal/bind"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/spec"
)

// Maps are the rows of each side that make a join's. Those of a semi or an anti join have no Right.
type Maps struct{ Left, Right []int64 }

func (m *Maps) add(left, right int64) { m.Left, m.Right = append(m.Left, left), append(m.Right, right) }

// Join returns the query for a join of tables, whose Left and Right it sets, and the names of its columns of row numbers.
func Join(e *engine.Engine, left, right *Table, join spec.Join) (_ spec.Query, numbers []string, err error) {
	// Names are looked up first, so that an error lists only the caller's columns.
	for _, k := range join.Keys {
		if _, err := bind.Find(left, k.Left); err != nil {
			return nil, nil, err
		}
		if _, err := bind.Find(right, k.Right); err != nil {
			return nil, nil, err
		}
	}
	if join.Where.Functions = e.Functions(); join.Where.Text != "" {
		if _, err := bind.PairCondition(left, right, join.Where); err != nil {
			return nil, nil, err
		}
	}
	both := &Table{Schema: slices.Concat(left.Schema, right.Schema)}
	numbers = []string{unusedName(both, "left_row"), unusedName(both, "right_row")}
	join.Left, join.Right, join.Suffix, join.EmptyIsValue = numbered(left, numbers[0]), numbered(right, numbers[1]), unusedName(both, "_right"), true
	if join.Kind == spec.Semi || join.Kind == spec.Anti {
		numbers = numbers[:1]
	}
	return &join, numbers, nil
}

// JoinMaps returns the maps of a join of tables.
func JoinMaps(ctx context.Context, e *engine.Engine, left, right *Table, join spec.Join) (Maps, error) {
	query, numbers, err := Join(e, left, right, join)
	if err != nil {
		return Maps{}, err
	}
	lists, err := indices(ctx, e, query, numbers...)
	if err != nil {
		return Maps{}, err
	}
	return Maps{lists[0], append(lists, nil)[1]}, nil
}

// FilterMaps returns the maps of a join of the same kind as that of maps, whose pairs must also meet a condition.
func FilterMaps(ctx context.Context, left, right *Table, maps Maps, kind spec.JoinKind, where spec.Expression) (Maps, error) {
	switch {
	case !slices.Contains([]spec.JoinKind{spec.Inner, spec.Left, spec.Right, spec.Full}, kind):
		return Maps{}, usagef("only the maps of an inner, left, right or full join can be filtered, and not of %q", kind)
	case len(maps.Left) != len(maps.Right):
		return Maps{}, usagef("the left map has %s, and the right %d", diag.Count(int64(len(maps.Left)), "row"), len(maps.Right))
	}
	condition, err := bind.PairCondition(left, right, where)
	if err != nil {
		return Maps{}, err
	}
	tables, lists := [2]*Table{left, right}, [2][]int64{maps.Left, maps.Right}
	passed, err := passingPairs(ctx, tables, lists, condition)
	if err != nil {
		return Maps{}, err
	}
	// A kept row that has no pair left stands alone where it first was, but that a full join's right rows come last.
	keeps, given := [2]bool{kind == spec.Left || kind == spec.Full, kind == spec.Right || kind == spec.Full}, [2][]bool{}
	for side, t := range tables {
		given[side] = make([]bool, t.Rows.Len)
		for i, row := range lists[side] {
			if passed[i] {
				given[side][row] = true
			}
		}
	}
	alone := func(side, i int) bool {
		row := lists[side][i]
		if !keeps[side] || row == NoRow || given[side][row] {
			return false
		}
		given[side][row] = true
		return true
	}
	out, last := Maps{[]int64{}, []int64{}}, []int64(nil)
	for i, l := range maps.Left {
		if passed[i] {
			out.add(l, maps.Right[i])
		} else if alone(0, i) {
			out.add(l, NoRow)
		}
		if isAlone := alone(1, i); isAlone && kind == spec.Right {
			out.add(NoRow, maps.Right[i])
		} else if isAlone {
			last = append(last, maps.Right[i])
		}
	}
	for _, row := range slices.Sorted(slices.Values(last)) {
		out.add(NoRow, row)
	}
	return out, nil
}

// passingPairs reports, for each entry of two maps, whether it has both rows and they meet a condition.
func passingPairs(ctx context.Context, tables [2]*Table, lists [2][]int64, condition *expr.Expr) ([]bool, error) {
	for side, list := range lists {
		if i := slices.IndexFunc(list, func(row int64) bool { return row != NoRow && uint64(row) >= uint64(tables[side].Rows.Len) }); i >= 0 {
			return nil, outOfRange(list, i, tables[side].Rows.Len)
		}
	}
	layout, columns := condition.Columns(), slices.Concat(tables[0].Rows.Columns, tables[1].Rows.Columns)
	evaluator, builders := condition.Evaluator(layout), make([]column.Builder, len(layout))
	passed := make([]bool, len(lists[0]))
	var rows [2][]uint32
	var entries []int
	var kept []uint32
	for from := 0; from < len(passed); from += column.BatchRows {
		rows, entries = [2][]uint32{rows[0][:0], rows[1][:0]}, entries[:0]
		for i := from; i < min(from+column.BatchRows, len(passed)); i++ {
			if lists[0][i] != NoRow && lists[1][i] != NoRow {
				rows, entries = [2][]uint32{append(rows[0], uint32(lists[0][i])), append(rows[1], uint32(lists[1][i]))}, append(entries, i)
			}
		}
		batch := column.Batch{Len: len(entries)}
		for i, position := range layout {
			side := min(position/max(len(tables[0].Schema), 1), 1)
			batch.Columns = append(batch.Columns, gather.Take(&builders[i], columns[position], rows[side], nil))
		}
		var err error
		if kept, err = evaluator.Select(kept, &batch); err != nil || ctx.Err() != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
		for _, row := range kept {
			passed[entries[row]] = true
		}
	}
	return passed, nil
}
