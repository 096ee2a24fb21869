package aggregates

import (
	"maps"
	"slices"
	"testing"

	"github.com/tenon/tenon/internal/expr"
)

func TestTheBinderKnowsEveryNameAndNoOther(t *testing.T) {
	names := slices.Concat(slices.Collect(maps.Keys(functions())), slices.Collect(maps.Keys(derivations())))
	if slices.Sort(names); !slices.Equal(names, expr.AggregateNames()) {
		t.Errorf("expr.AggregateNames should give %v", names)
	}
}
