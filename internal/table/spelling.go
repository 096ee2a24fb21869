package table

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

// This file keeps untyped text from changing its value when it parts from the schema that says how it is spelt.

// checkReadAs refuses a table that has a cell which would get another value under schema.
// Columns whose types differ are left for the caller to refuse.
func checkReadAs(t *Table, schema column.Schema) error {
	for i, field := range t.Schema {
		if i >= len(schema) || !field.Type.Equal(schema[i].Type) {
			continue
		}
		if cell := column.Misread(t.Rows.Columns[i], field.Type, schema[i].Type); cell != nil {
			return column.BadCell(t.Rows, field.Name, cell).At(diag.Place{Path: "the table", Row: int64(cell.Row) + 1}).
				Hintf("give the column a type as it is read, in ReadOptions.Types: a number or a date for its values, or text for its cells")
		}
	}
	return nil
}

// CheckPortable refuses a table that has a cell which would get another value in a form that records no spellings.
func CheckPortable(t *Table) error {
	plain := column.StructOf(t.Schema...).Replace(func(flat column.Type) column.Type {
		flat.Spelling = nil
		return flat
	})
	return checkReadAs(t, plain.Fields)
}

// InferSpellings lets the untyped text of a new table, which came in such a form, be read as its own cells allow.
func InferSpellings(t *Table) {
	const glimpseRows = 256
	for i, v := range t.Rows.Columns {
		if t.Schema[i].Type.Kind != column.Text {
			continue
		}
		var first column.Evidence
		for row := range min(v.Len, glimpseRows) {
			if flat, entry := v.Entry(row); !v.IsNull(row) {
				first.Observe(flat.Bytes(entry), column.DatePattern{})
			}
		}
		t.Schema[i].Type.Spelling = column.Inferred(first, func() (all column.Evidence, _ error) {
			all.ObserveAll(v, column.DatePattern{})
			return all, nil
		})
	}
}
