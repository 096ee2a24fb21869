// Package simplify has the rules that rewrite an expression by itself.
//
// A rule adds no error, and changes no value, type or spelling. A row that "and", "or" or "case" has decided cannot fail in what
// follows, so a part moves ahead of another only if it cannot fail, or was already evaluated for those rows. A rule may drop an
// error, along with a part on which the result does not depend.
package simplify

import (
	"slices"

	"github.com/tenon/tenon/internal/expr"
)

// rules each return a smaller expression with the same values, nulls included, or nil. A node's arguments are simple already.
var rules = []func(*expr.Expr) *expr.Expr{foldConnective, foldNot, foldCase, factorOr, orToIn}

// Value returns a simpler expression that has e's values.
func Value(e *expr.Expr) *expr.Expr {
	return e.Rewrite(func(node *expr.Expr) *expr.Expr {
		for _, rule := range rules {
			if smaller := rule(node); smaller != nil {
				return Value(smaller)
			}
		}
		return node
	})
}

// Conditions returns the smallest parts of a conjunction for which false will do as well as null, in the order in which to try them.
// There are none if it is always true, and only the constant false if it never is.
func Conditions(conditions []*expr.Expr) []*expr.Expr {
	all := Value(expr.All(splitAnd(Value(expr.All(conditions)))))
	if always, _ := all.Truth(); always {
		return nil
	}
	if all.RejectsNulls(func(int) bool { return false }) { // though no column is null
		return []*expr.Expr{expr.Bool(false)}
	}
	return all.Conjuncts()
}

func contains(list []*expr.Expr, e *expr.Expr) bool {
	return slices.ContainsFunc(list, func(other *expr.Expr) bool { return expr.Same(e, other) })
}
