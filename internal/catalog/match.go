package catalog

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
)

// MatchColumns returns the columns of some inputs taken one after another, and the place among them of each input's own.
func MatchColumns[R Relation](notes *diag.Notes, inputs ...R) (schema column.Schema, places [][]int) {
	places = make([][]int, len(inputs))
	for i, input := range inputs {
		schema, places[i] = place(notes, schema, input)
	}
	for i, input := range inputs {
		noteDifferences(notes, schema, input, places[i])
	}
	return schema, places
}

// place finds or adds a column for each of input's. Exact names are paired first; columns of one name pair off in order.
func place(notes *diag.Notes, schema column.Schema, input Relation) (column.Schema, []int) {
	places := slices.Repeat([]int{exec.Absent}, len(input.Schema()))
	taken := make([]bool, len(schema))
	for _, normalise := range []func(string) string{func(name string) string { return name }, looseName} {
		free := map[string][]int{}
		for place, field := range schema {
			if name := normalise(field.Name); !taken[place] {
				free[name] = append(free[name], place)
			}
		}
		for i, field := range input.Schema() {
			name := normalise(field.Name)
			if found := free[name]; places[i] == exec.Absent && len(found) > 0 && (len(found) == 1 || schema[found[0]].Name == field.Name) {
				places[i], taken[found[0]], free[name] = found[0], true, found[1:]
			}
		}
	}
	for i, field := range input.Schema() {
		if places[i] == exec.Absent {
			places[i], schema = len(schema), append(schema, field)
		}
		merged := &schema[places[i]]
		if merged.Type = column.Common(merged.Type, field.Type); merged.Name != field.Name {
			notes.Addf("%s: took %q to mean the column %q", input.Name(), field.Name, merged.Name)
		}
	}
	return schema, places
}

func noteDifferences(notes *diag.Notes, schema column.Schema, input Relation, places []int) {
	present := make([]bool, len(schema))
	for i, field := range input.Schema() {
		present[places[i]] = true
		if to := schema[places[i]].Type; to.String() != field.Type.String() && field.Type.Kind != column.Null {
			notes.Addf("%s: column %q is held as %s, not %s, to fit the other inputs", input.Name(), field.Name, to, field.Type)
		}
	}
	var missing column.Schema
	for place, field := range schema {
		if !present[place] {
			missing = append(missing, field)
		}
	}
	if missing != nil {
		notes.Addf("%s: has no %s, so its rows are null there", input.Name(), diag.List(missing.Names()))
	}
}
