package bind

import (
	"slices"

	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/logical"
)

// EquateNumbers makes a plan's groups, windows and sorts take 100 and 100.0 for one value, where those were worked out.
// It uses up the plan, and returns one with the same columns.
func (b *Binder) EquateNumbers(plan logical.Node) logical.Node {
	for _, s := range logical.Subplans(plan) {
		s.Root = logical.Rewrite(s.Root, b.equateNumbers)
	}
	return logical.Rewrite(plan, b.equateNumbers)
}

func (b *Binder) equateNumbers(node logical.Node) logical.Node {
	var keys *logical.Columns
	switch n := node.(type) {
	case *logical.Sort:
		for i, k := range n.Keys {
			n.Keys[i].ByValue = k.ByValue || k.Type.Numeric
		}
	case *logical.Aggregate:
		keys = &n.Keys
	case *logical.Window:
		keys = &n.By

	case *logical.Cluster:
		keys = &n.Keys
	default:
	}
	if keys == nil || !slices.ContainsFunc(*keys, func(c logical.Column) bool { return c.Type.Numeric }) {
		return node
	}
	columns, input := node.Columns(), node.Inputs()[0]
	var values []*expr.Expr
	for _, k := range *keys {
		values = append(values, k.Reference().Canonical())
		if a, ok := node.(*logical.Aggregate); ok && k.Type.Numeric { // a group shows its first spelling
			a.Measures = append(a.Measures, logical.Measure{Column: k, Call: aggregates.ValueAt(k.Reference(), 0)})
		}
	}
	*input, *keys = b.columnsFor(*input, values)
	return b.project(node, columns.References())
}
