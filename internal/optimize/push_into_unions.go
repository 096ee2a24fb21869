package optimize

import (
	"slices"

	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/logical"
)

// pushIntoUnion gives a predicate to each input that has its columns in the union's types. It returns those that some input lacks.
func pushIntoUnion(u *logical.Union, predicates []predicate) (staying []predicate) {
	positionOf, stays := u.Columns().Positions(), make([]bool, len(predicates))
	moved := make([][]*expr.Expr, len(u.Sources))
	for i, source := range u.Sources {
		columns := source.Columns()
		sourceAt := columns.Positions()
		converts := func(id int) bool {
			part, has := u.Parts[i][id]
			return !has || !columns[sourceAt(part.ID)].Type.Equal(u.Output[positionOf(id)].Type)
		}
		for at, p := range predicates {
			var e *expr.Expr
			if u.MergeBy == nil && !slices.ContainsFunc(p.Columns(), converts) { // a merge checks the order of every row
				e = p.Renumber(func(id int) int { return u.Parts[i][id].ID })
			}
			moved[i], stays[at] = append(moved[i], e), stays[at] || e == nil
		}
	}
	for at, p := range predicates {
		if stays[at] = stays[at] || p.CanFail() && !p.copied && staying != nil; stays[at] {
			staying = append(staying, p)
		}
	}
	for i := range u.Sources {
		var below []predicate
		for at, e := range moved[i] {
			if e != nil {
				below = append(below, predicate{e, predicates[at].copied || stays[at], predicates[at].from})
			}
		}
		u.Sources[i] = push(u.Sources[i], below)
	}
	return staying
}
