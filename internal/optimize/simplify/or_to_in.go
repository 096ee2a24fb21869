package simplify

import (
	"slices"

	"github.com/tenon/tenon/internal/expr"
)

// shortestList is the fewest constants for which one lookup is faster than an equality for each.
const shortestList = 3

// orToIn makes `x = 1 or x = 2 or x in (3, 4)` one lookup. That takes the place of the first of them, where x was evaluated already.
func orToIn(e *expr.Expr) *expr.Expr {
	type group struct {
		subject   *expr.Expr
		constants []*expr.Expr
		places    []int
	}
	var groups []group
	alternatives := e.Disjuncts()
	for place, alternative := range alternatives {
		subject, constants, ok := alternative.Members()
		if !ok || len(alternatives) == 1 {
			continue
		}
		i := slices.IndexFunc(groups, func(g group) bool { return expr.Same(g.subject, subject) })
		if i < 0 {
			i, groups = len(groups), append(groups, group{subject: subject})
		}
		groups[i].constants, groups[i].places = append(groups[i].constants, constants...), append(groups[i].places, place)
	}
	groups = slices.DeleteFunc(groups, func(g group) bool { return len(g.places) == 1 || len(g.constants) < shortestList })
	if len(groups) == 0 {
		return nil
	}
	for _, g := range groups {
		for _, place := range g.places {
			alternatives[place] = nil
		}
		alternatives[g.places[0]] = expr.In(g.subject, g.constants)
	}
	return expr.Any(slices.DeleteFunc(alternatives, func(e *expr.Expr) bool { return e == nil }))
}
