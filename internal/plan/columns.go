package plan

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
)

// others returns the positions of the columns that are not listed.
func others(schema column.Schema, listed []int) []int {
	return slices.DeleteFunc(schema.Positions(), func(position int) bool { return slices.Contains(listed, position) })
}

// checkNewNames refuses a column, from the given one on, that has the name of an earlier.
func checkNewNames(schema column.Schema, firstNew int, hint string) error {
	names := schema.Names()
	for i := firstNew; i < len(names); i++ {
		if slices.Contains(names[:i], names[i]) {
			return spec.Errorf(spec.UsageError, "two columns would be named %q", names[i]).Hintf("%s", hint)
		}
	}
	return nil
}

func listNames(schema column.Schema) string { return spec.List(schema.Names()) }
