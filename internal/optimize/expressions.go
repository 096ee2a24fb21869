package optimize

import (
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/optimize/simplify"
)

// simplifyExpressions applies the rules of package simplify, and drops a filter that is always true.
func simplifyExpressions(plan logical.Node) logical.Node {
	return logical.Rewrite(plan, func(node logical.Node) logical.Node {
		switch n := node.(type) {
		case *logical.Filter:
			if n.Conditions = simplify.Conditions(n.Conditions); len(n.Conditions) == 0 {
				return n.Input
			}
		case *logical.Join:
			if n.Options.Algorithm == "" { // which might have no use for what is left
				n.Conditions = simplifyOnPairs(n.Conditions)
			}
		case *logical.Project:
			for i, e := range n.Values {
				if _, isColumn := e.Column(); !isColumn {
					n.Values[i] = simplify.Value(e)
				}
			}
		default:
		}
		return node
	})
}

// simplifyOnPairs leaves a condition that can fail as it is, since a join tries a part that is on one side, or is a key, on every
// row and not only on pairs. It leaves a constant too, without which the keys alone would seem to decide.
func simplifyOnPairs(conditions []*expr.Expr) (simpler []*expr.Expr) {
	for _, e := range conditions {
		parts := []*expr.Expr{e}
		if own := simplify.Conditions(parts); own != nil && !e.CanFail() {
			parts = own
		}
		simpler = append(simpler, parts...)
	}
	return simpler
}
