package catalog

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
)

// MatchColumns returns the columns of some inputs taken one after another, and the place among them of each input's own.
func MatchColumns[R Relation](notes *diag.Notes, inputs ...R) (schema column.Schema, places [][]int) {
	all := &Names{exact: map[string][]int{}, loose: map[string][]int{}}
	places = make([][]int, len(inputs))
	for i, input := range inputs {
		places[i] = all.place(notes, input)
	}
	for i, input := range inputs {
		noteDifferences(notes, all.schema, input, places[i])
	}
	return all.schema, places
}

// place finds or adds a column for each of input's. Exact names are paired first; columns of one name pair off in order.
func (n *Names) place(notes *diag.Notes, input Relation) []int {
	own := input.Schema()
	places, taken := slices.Repeat([]int{exec.Absent}, len(own)), make(map[int]bool, len(own))
	pair := func(index map[string][]int, normalise func(string) string) {
		free := map[string][]int{}
		for i, field := range own {
			if places[i] != exec.Absent {
				continue
			}
			name := normalise(field.Name)
			found, seen := free[name]
			if !seen {
				found = slices.DeleteFunc(slices.Clone(index[name]), func(place int) bool { return taken[place] })
			}
			if len(found) == 1 || len(found) > 1 && n.schema[found[0]].Name == field.Name {
				places[i], taken[found[0]], found = found[0], true, found[1:]
			}
			if len(index[name]) > 1 {
				free[name] = found
			}
		}
	}
	pair(n.exact, func(name string) string { return name })
	pair(n.loose, looseName)
	for i, field := range own {
		if places[i] == exec.Absent {
			places[i], n.schema = len(n.schema), append(n.schema, field)
			n.add(places[i], field.Name)
		}
		merged := &n.schema[places[i]]
		if merged.Type = column.Common(merged.Type, field.Type); merged.Name != field.Name {
			notes.Addf("%s: took %q to mean the column %q", input.Name(), field.Name, merged.Name)
		}
	}
	return places
}

func noteDifferences(notes *diag.Notes, schema column.Schema, input Relation, places []int) {
	for i, field := range input.Schema() {
		if to := schema[places[i]].Type; !to.Equal(field.Type) && to.String() != field.Type.String() && field.Type.Kind != column.Null {
			notes.Addf("%s: column %q is held as %s, not %s, to fit the other inputs", input.Name(), field.Name, to, field.Type)
		}
	}
	if len(places) == len(schema) {
		return
	}
	present := slices.Sorted(slices.Values(places))
	var missing []string
	for place := 0; place < len(schema) && len(missing) < diag.MostListed; place++ {
		if _, has := slices.BinarySearch(present, place); !has {
			missing = append(missing, schema[place].Name)
		}
	}
	notes.Addf("%s: has no %s, so its rows are null there", input.Name(), diag.ListOf(missing, len(schema)-len(places)))
}
