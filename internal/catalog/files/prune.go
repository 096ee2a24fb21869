package files

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr"
)

// Prune leaves out the files whose keys alone fail a filter's conditions. The filter still tests every row that is read, and
// the same evaluator tests the keys, so pruning cannot change which rows come out. positionOf gives the table's position for
// a column of the conditions, or exec.Absent.
func (t *Table) Prune(conditions []*expr.Expr, positionOf func(column int) int) {
	if t.files == nil {
		return
	}
	evaluators := make([]*expr.Evaluator, len(conditions))
	for i, condition := range conditions {
		evaluators[i] = condition.Evaluator(condition.Columns())
	}
	for _, f := range t.files.files {
		for i := 0; i < len(conditions) && !f.pruned; i++ {
			row, known := t.keyRow(f, conditions[i].Columns(), positionOf)
			if !known {
				continue
			}
			kept, err := evaluators[i].Select(nil, row)
			if err != nil { // the filter reports it, if a row gets that far
				break
			}
			f.pruned = len(kept) == 0
		}
	}
}

// keyRow returns some columns as they are in every row of a file, if they are all its keys and convert to their types.
func (t *Table) keyRow(f *setFile, columns []int, positionOf func(int) int) (row *column.Batch, known bool) {
	row = &column.Batch{Len: 1}
	for _, c := range columns {
		place := positionOf(c)
		at := slices.Index(f.layout.places[f.layout.own:], place)
		if at < 0 {
			return nil, false
		}
		v, inSet := keyVector(f.keys[at]), t.files.schema[place].Type
		for _, to := range []column.Type{inSet, t.schema[place].Type} {
			var err error
			if v, err = (&column.Caster{To: to, Spelling: inSet.Spelling}).Cast(v); err != nil {
				return nil, false
			}
		}
		row.Columns = append(row.Columns, v)
	}
	return row, true
}

// Details tells how many files a scan reads.
func (t *Table) Details() []string {
	if t.files == nil {
		return nil
	}
	var read int64
	for _, f := range t.files.files {
		if !f.pruned {
			read++
		}
	}
	return []string{fmt.Sprintf("reads %s of %s", diag.Thousands(read), diag.Count(int64(len(t.files.files)), "file"))}
}
