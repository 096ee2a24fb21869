package aggregates

import (
	"maps"
	"slices"
	"testing"

	"github.com/tenon/tenon/internal/expr"
)

func TestTheBinderKnowsEveryNameAndNoOther(t *testing.T) {
	synonyms := []string{"array_agg", "max_by", "min_by"}
	names := slices.Concat(slices.Collect(maps.Keys(functions())), slices.Collect(maps.Keys(derivations())), synonyms)
	if slices.Sort(names); !slices.Equal(names, expr.AggregateNames()) {
		t.Errorf("expr.AggregateNames should give %v", names)
	}
}
