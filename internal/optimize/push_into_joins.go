package optimize

import (
	"slices"

	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/optimize/simplify"
	"github.com/tenon/tenon/internal/spec"
)

const left, right = logical.Left, logical.Right

// pushIntoJoin gives each side the predicates on its columns, and those that follow from its keys' being equal to the other's.
// It returns those that are still to be applied.
func pushIntoJoin(j *logical.Join, predicates []predicate) (staying []predicate) {
	var below [2][]predicate
	if j.OwesAccount() {
		staying, predicates = predicates, nil
	}
	tightenOuterJoin(j, predicates)
	for _, p := range predicates {
		var settled bool
		for side := range j.Sides {
			moved, settles := toSide(j, side, p.Expr)
			if implied := impliedFor(j, side, p.Expr); moved == nil && implied != nil {
				moved, _ = toSide(j, side, implied)
			}
			if moved == nil || side == right && j.IsWall() {
				continue
			}
			settles = settles && (p.copied || !moved.CanFail())
			below[side], settled = append(below[side], predicate{moved, p.copied || !settles, p.from}), settled || settles
			j.Summary.Partial = true
		}
		if !settled && !absorb(j, p, staying == nil) {
			staying = append(staying, p)
		}
	}
	for side := range j.Sides {
		j.Sides[side] = push(j.Sides[side], below[side])
	}
	return staying
}

// toSide returns a condition on a join's result as one on a side, if that side's rows that fail it are of no use. It reports
// whether the result then meets the condition.
func toSide(j *logical.Join, side int, e *expr.Expr) (moved *expr.Expr, settles bool) {
	own, equal := map[int]int{}, map[int]int{} // by a column of the result, one of the side's that it is, or equals in each pair
	var merged bool
	for _, c := range j.Output {
		if !slices.Contains(e.Columns(), c.ID) {
			continue
		}
		if c.From[side] == c.ID {
			own[c.ID] = c.ID
		}
		for _, k := range j.Keys {
			if !k.Identical() || j.Options.NullsEqual && !k.Rules[side].EmptyIsValue { // under which null equals empty text
				continue
			}
			if ids := [2]int{k.Columns[left].ID, k.Columns[right].ID}; c.From == ids && c.Type.Equal(k.Columns[side].Type) {
				equal[c.ID], merged = ids[side], true
			} else if c.ID == ids[side] || c.ID == ids[1-side] {
				equal[c.ID] = ids[side]
			}
		}
	}
	isOwn, isKey, isOwnOrKey := len(e.Columns()) > 0, len(e.Columns()) > 0, len(e.Columns()) > 0
	for _, id := range e.Columns() {
		_, inOwn := own[id]
		_, inKey := equal[id]
		isOwn, isKey, isOwnOrKey = isOwn && inOwn, isKey && inKey, isOwnOrKey && (inOwn || inKey)
	}
	// Without a row, its partners might come out with nulls, or with the next closest row.
	free := !j.Keeps(1-side) && (j.AsOf == nil || side == left)
	if isOwn && free {
		return e, true
	}
	renamed := func() *expr.Expr {
		return e.Renumber(func(id int) int {
			if other, ok := equal[id]; ok {
				return other
			}
			return id
		})
	}
	// The partners of a row whose key fails have such a key too, and so are dropped, with it or without it. That needs the result to
	// have their key even where they stand alone.
	showsOthersKey := merged && len(e.Columns()) == 1 || len(own) == 0 && !merged && !j.Keeps(side)
	// A condition that can fail may keep any row, so such a partner might be left, and come out alone.
	if isKey && showsOthersKey && (free || !e.CanFail()) || isOwnOrKey && free && !j.Keeps(side) && !j.Kind.LeftOnly() {
		return renamed(), false
	}
	return nil, false
}

// impliedFor returns what `(a1 and b1) or (a2 and b2)` says of a side that has only the a's, which is `a1 or a2`; or else nil.
func impliedFor(j *logical.Join, side int, e *expr.Expr) *expr.Expr {
	alternatives := e.Disjuncts()
	if len(alternatives) == 1 {
		return nil
	}
	own := logical.SetOf(j.Sides[side].Columns().IDs()...)
	for i, alternative := range alternatives {
		parts := slices.DeleteFunc(alternative.Conjuncts(), func(part *expr.Expr) bool { return !own.Covers(part) || part.CanFail() })
		if len(parts) == 0 {
			return nil
		}
		alternatives[i] = expr.All(parts)
	}
	return simplify.Value(expr.Any(alternatives))
}

// absorb makes a predicate a part of an inner join's own condition, where that may spare it trying every pair. One that can fail
// must be the first to be tried, and of a form that the join tries only on pairs.
func absorb(j *logical.Join, p predicate, first bool) bool {
	if j.IsWall() || j.Kind != spec.Inner || j.AsOf != nil || j.Options.Algorithm != "" || j.Lookup {
		return false
	}
	passing, isLeft := logical.Set{}, logical.SetOf(j.Sides[left].Columns().IDs()...).Has
	for _, c := range j.Output {
		passing[c.ID] = slices.Contains(c.From[:], c.ID)
	}
	_, compares := p.Across(isLeft)
	_, oneSided := p.OneSided(isLeft)
	if !passing.Covers(p.Expr) || len(j.Keys) > 0 && !isKey(p.Expr, isLeft) || p.CanFail() && (p.copied || !first || j.Conditions != nil || compares || oneSided) {
		return false
	}
	j.Conditions, j.Summary.Partial = append(j.Conditions, p.Expr), true
	return true
}
