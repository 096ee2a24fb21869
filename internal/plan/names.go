package plan

import (
	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/spec"
)

// This file lends a plan's way of finding columns to operations on tables in memory.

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
func PairCondition(leftTable, rightTable *spec.Values, where spec.Expression) (*expr.Expr, error) {
	sides := [2]joinSide{{Node: catalog.NewValues(exec.Env{}, leftTable)}, {Node: catalog.NewValues(exec.Env{}, rightTable)}}
	conditions, err := expr.BindCondition(where, (&Plan{Inputs: new(files.Catalog)}).joinScope(&joinNode{sides: sides}), len(leftTable.Schema))
	if err != nil {
		return nil, err
	}
	return expr.All(conditions), nil
}

// CheckKind refuses what is not a kind of join.
func CheckKind(kind spec.JoinKind) error { return checkJoin(new(spec.Join), kind) }
