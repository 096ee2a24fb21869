package simplify

import (
	"slices"

	"github.com/tenon/tenon/internal/expr"
)

// factorOr makes `(a and b) or (a and c)` `a and (b or c)`, so that a can be pushed down or be a join's key. A part that can fail
// is taken out only if all before it in the first alternative are, since it is then evaluated for no more rows than it was.
func factorOr(e *expr.Expr) *expr.Expr {
	alternatives := e.Disjuncts()
	if len(alternatives) == 1 {
		return nil
	}
	parts := make([][]*expr.Expr, len(alternatives))
	for i, alternative := range alternatives {
		parts[i] = alternative.Conjuncts()
	}
	var common []*expr.Expr
	for i, part := range parts[0] {
		lacksPart := func(others []*expr.Expr) bool { return !contains(others, part) }
		if (i == len(common) || !part.CanFail()) && !slices.ContainsFunc(parts[1:], lacksPart) {
			common = append(common, part)
		}
	}
	if common == nil {
		return nil
	}
	for i := range alternatives {
		alternatives[i] = expr.All(slices.DeleteFunc(parts[i], func(part *expr.Expr) bool { return contains(common, part) }))
	}
	return expr.All(append(common, expr.Any(alternatives)))
}
