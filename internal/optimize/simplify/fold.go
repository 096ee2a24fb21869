package simplify

import (
	"slices"

	"github.com/tenon/tenon/internal/expr"
)

// Binding and rewriting work out whatever reads no column. These rules fold the constants that stand beside something that does.

// foldConnective makes `x and true` x, and `x and false` false; and the same for "or". A part that repeats is kept once.
func foldConnective(e *expr.Expr) *expr.Expr {
	parts, join, decisive := e.Conjuncts(), expr.All, false
	if expr.Same(parts[0], e) {
		parts, join, decisive = e.Disjuncts(), expr.Any, true
	}
	if expr.Same(parts[0], e) {
		return nil
	}
	if contains(parts, expr.Bool(decisive)) {
		return expr.Bool(decisive)
	}
	neutral := expr.Bool(!decisive)
	if folded := join(slices.DeleteFunc(parts, func(part *expr.Expr) bool { return expr.Same(part, neutral) })); !expr.Same(folded, e) {
		return folded
	}
	return nil
}

// foldNot makes `not not x` x.
func foldNot(e *expr.Expr) *expr.Expr {
	inner, ok := e.Negated()
	if ok {
		inner, _ = inner.Negated()
	}
	return inner
}

// foldCase drops the branches that no row takes: those whose condition is never true, and all after one that always is.
func foldCase(e *expr.Expr) *expr.Expr {
	args, ok := e.Cases()
	if !ok {
		return nil
	}
	var kept []*expr.Expr
	rest := args
	for ; len(rest) > 1; rest = rest[2:] {
		if always, isConstant := rest[0].Truth(); always {
			rest = rest[1:]
			break
		} else if !isConstant {
			kept = append(kept, rest[:2]...)
		}
	}
	if kept = append(kept, rest[0]); len(kept) == len(args) {
		return nil
	}
	return e.WithCases(kept)
}
