package bind

import (
	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/spec"
)

// This file lends the binder's way of finding columns to operations on tables in memory.

// Find returns the position in a table of the column that each name means.
func Find(table *spec.Values, names ...string) ([]int, error) {
	positions := make([]int, len(names))
	for i, name := range names {
		var err error
		if positions[i], err = (catalog.Resolver{}).Resolve(catalog.NewValues(exec.Env{}, table), name); err != nil {
			return nil, err
		}
	}
	return positions, nil
}

// PairCondition binds a condition on a row of each table. It knows right's columns by their positions after left's.
func PairCondition(left, right *spec.Values, where spec.Expression) (*expr.Expr, error) {
	var b Binder
	var sides [2]relation
	for side, table := range []*spec.Values{left, right} {
		sides[side] = b.relation(b.scanOf(catalog.NewValues(exec.Env{}, table)))
	}
	conditions, err := expr.BindCondition(where, b.joinScope(sides), sides[0].end)
	if err != nil {
		return nil, err
	}
	return expr.All(conditions), nil
}
