package optimize

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/logical"
)

// wholeSets returns the keys of an aggregate or a window on which a condition keeps or drops whole sets of rows, and leaves the
// others' values as they are. It reports whether that rests on knowing that the text which the node orders is not all times.
func wholeSets(input logical.Node, keys logical.Columns, measures []logical.Measure, order []logical.WindowKey) (_ logical.Set, notTimes bool) {
	var texts []*expr.Expr
	for _, m := range measures {
		if m.Call.Kind == aggregates.Locate { // rows are numbered among all
			return nil, false
		} else if m.Call.OrdersText() {
			texts = append(texts, m.Call.Args[len(m.Call.Args)-1])
		}
	}
	for _, k := range order {
		if k.Value.Type.Kind == column.Text {
			texts = append(texts, k.Value)
		}
	}
	// Untyped text goes by time only if every row's cell is one, and the rows that are left might be.
	if slices.ContainsFunc(texts, func(e *expr.Expr) bool { return !hasNumber(input, e) }) {
		return nil, false
	}
	set := logical.Set{}
	for _, k := range keys {
		set[k.ID] = !k.Type.Contains(column.Kind.IsFloat) // -0 and 0 are one key, and a condition can tell them apart
	}
	return set, texts != nil
}

// hasNumber reports whether e is a column of a table, all of whose rows a node has, and a cell of it has been seen to be a number.
func hasNumber(node logical.Node, e *expr.Expr) bool {
	id, ok := e.Source()
	scan, isScan := belowProjections(node).(*logical.Scan)
	if !ok || !isScan || !slices.Contains(scan.Output.IDs(), id) {
		return false
	}
	position := scan.Output.Positions()(id)
	spelling := scan.Output[position].Type.Spelling // under which 20240131 may be a date
	return (spelling == nil || spelling.Declared&column.DateStyles == 0) && scan.Table.Statistics(scan.Positions[position]).Numbers
}
