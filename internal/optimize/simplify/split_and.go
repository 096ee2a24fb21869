package simplify

import "github.com/tenon/tenon/internal/expr"

// splitAnd returns the parts of a conjunction, among them the `not a` and `not b` of a `not (a or b)`. Either way, b is
// evaluated where a is not true.
func splitAnd(e *expr.Expr) (parts []*expr.Expr) {
	for _, part := range e.Conjuncts() {
		inner, ok := part.Negated()
		if !ok {
			parts = append(parts, part)
			continue
		}
		for _, alternative := range inner.Disjuncts() {
			if twice, ok := alternative.Negated(); ok {
				parts = append(parts, splitAnd(twice)...)
			} else {
				parts = append(parts, expr.Not(alternative))
			}
		}
	}
	return parts
}
