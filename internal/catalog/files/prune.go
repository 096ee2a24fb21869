package files

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/format"
)

// Prune hands a filter's conditions to a database, and leaves out the files whose keys or statistics fail them. The filter still tests every row that is read, and
// the same evaluator tests the keys, so pruning cannot change which rows come out. positionOf gives the table's position for
// a column of the conditions, or exec.Absent.
func (t *Table) Prune(conditions []*expr.Expr, positionOf func(column int) int) {
	for _, e := range conditions {
		if t.database == nil && (t.files == nil || t.files.lake == nil) {
			break
		} else if c, ok := t.conditionOf(e, positionOf); ok && t.database != nil {
			t.database.Narrow(c)
		} else if ok && c.Column < len(t.files.lake.Schema()) {
			for _, f := range t.files.files {
				f.pruned = f.pruned || t.files.lake.Excludes(f.logged, c)
			}
		}
	}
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

// conditionOf takes a test of a typed column, as it is stored, for null or against constants.
func (t *Table) conditionOf(e *expr.Expr, positionOf func(int) int) (c format.Condition, _ bool) {
	id, operator, texts, ok := e.AgainstConstants()
	if c.Column, c.Operator = positionOf(id), operator; !ok || c.Column == exec.Absent {
		return c, false
	}
	stored := t.table.Schema()[c.Column].Type
	for _, text := range texts {
		value, err := (&column.Caster{To: stored}).Cast(column.TextVector([]string{text}))
		if c.Values = append(c.Values, value); err != nil || value.IsNull(0) { // such as 2.5 beside integers
			return c, false
		}
	}
	return c, !stored.Untyped() && stored.Equal(t.schema[c.Column].Type)
}

// Limit says that only so many of the first rows will be wanted.
func (t *Table) Limit(rows int64) {
	if t.database != nil {
		t.database.Limit(rows)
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

// Details tells how many files a scan reads, or what a database is asked for some columns.
func (t *Table) Details(columns []int) []string {
	if t.database != nil {
		return []string{"asks for: " + t.database.Statement(columns)}
	} else if t.files == nil {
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
