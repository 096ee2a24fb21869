package physical

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// branch is what a search can use of some conditions that must all hold.
type branch struct {
	keys, differs []equality
	bounds        []bound
	guards        [2][]*expr.Expr
	unused        bool // some condition on both sides is neither a key nor a bound
	// used has the conditions that gave keys or bounds, and rewritten says that one is no plain inequality.
	used      []*expr.Expr
	rewritten bool
}

type equality struct {
	sides [2]*expr.Expr
	rules [2]key.Rule
	from  *expr.Expr
}

// uses is what some branches search by.
type uses struct{ keys, bounds bool }

// branchOf sorts conditions, of which the inequalities count only if ranges is set.
func (j *joinPlanner) branchOf(conditions []*expr.Expr, ranges bool) (b branch) {
	for _, e := range conditions {
		if side, ok := j.sideOf(e); ok {
			b.guards[side] = append(b.guards[side], e)
			continue
		}
		keys, bounds, comparisons := len(b.keys), len(b.bounds), e.Band(j.isLeft, j.op.Build == right)
		if c, nullIsValue, ok := e.Relation(j.isLeft); ok {
			comparisons = []expr.Comparison{c}
			if c.Outcomes == expr.Equal {
				b.keys = appendEquality(b.keys, c.Sides, nullIsValue, e)
			} else if c.Outcomes == expr.Less|expr.Greater && ranges && j.node.Kind.LeftOnly() { // any other join gives most pairs
				b.differs = appendEquality(b.differs, c.Sides, nullIsValue, e)
			}
		}
		for _, c := range comparisons {
			if limit, ok := boundOf(c); ok && ranges {
				limit.from = e
				b.bounds = append(b.bounds, limit)
			}
		}
		if len(b.keys) == keys && len(b.bounds) == bounds {
			b.unused = true
			continue
		}
		_, isPlain := e.Across(j.isLeft)
		b.used, b.rewritten = append(b.used, e), b.rewritten || !isPlain || len(b.keys) > keys
	}
	return b
}

// appendEquality appends nothing if the sides cannot be keys.
func appendEquality(list []equality, sides [2]*expr.Expr, nullIsValue bool, from *expr.Expr) []equality {
	if sides, keyType, ok := (expr.Comparison{Outcomes: expr.Equal, Sides: sides}).Keys(); ok {
		if rules, ok := derivedKey(sides, key.Options{Type: keyType, NullIsValue: nullIsValue}); ok {
			return append(list, equality{sides, rules, from})
		}
	}
	return list
}

func (b branch) uses() uses { return uses{b.keys != nil, b.bounds != nil || b.differs != nil} }

// branches returns a branch for each alternative of the first "or" among conditions whose alternatives can all be searched for,
// or else a single one.
func (j *joinPlanner) branches(conditions []*expr.Expr, ranges bool) ([]branch, uses) {
	for i, e := range conditions {
		alternatives := e.Disjuncts()
		if _, _, isOne := e.Relation(j.isLeft); isOne || len(alternatives) == 1 {
			continue
		}
		var union []branch
		var own, all uses
		for _, alternative := range alternatives {
			alone := j.branchOf(alternative.Conjuncts(), ranges)
			if alone.uses() == (uses{}) && alone.unused {
				own = uses{}
				break
			}
			whole := j.branchOf(slices.Concat(alternative.Conjuncts(), conditions[:i], conditions[i+1:]), ranges)
			whole.guards, own, all = alone.guards, own.or(alone.uses()), all.or(whole.uses())
			if alone.used == nil && alone.differs == nil {
				whole.used = append(whole.used, alternative)
			}
			union = append(union, whole)
		}
		if own != (uses{}) {
			return union, all
		}
	}
	only := j.branchOf(conditions, ranges)
	only.guards = [2][]*expr.Expr{}
	return []branch{only}, only.uses()
}

func (u uses) or(other uses) uses { return uses{u.keys || other.keys, u.bounds || other.bounds} }

// hazards is expr.Hazards for a residual, less the comparisons whose sides are hidden columns.
func (j *joinPlanner) hazards(residual []*expr.Expr) (checks [2][]*expr.Expr, pairwise bool) {
	return expr.All(slices.DeleteFunc(slices.Clone(residual), func(e *expr.Expr) bool {
		c, ok := e.Across(j.isLeft)
		if ok {
			_, _, isKey := c.Keys()
			_, isBound := boundOf(c)
			ok = isKey || isBound
		}
		return ok
	})).Hazards(j.isLeft)
}

// useSearch plans how to narrow the rows of a key: by the given coordinates, or better if the residual has a way.
func (j *joinPlanner) useSearch(coordinates [2][]*expr.Expr, residual []*expr.Expr) {
	op, search := j.op, new(join.Search)
	for side := range coordinates {
		for _, e := range coordinates[side] {
			search.Plain.Coordinates[side] = append(search.Plain.Coordinates[side], j.hidden(side, e))
		}
	}
	branches, used := j.branches(residual, op.Algorithm != spec.HashJoin)
	if first := branches[0]; op.Algorithm == spec.LoopJoin || len(branches) == 1 && !first.rewritten && (first.bounds != nil || !used.bounds) {
		if branches = nil; coordinates[left] == nil {
			return
		}
		search.Settles = len(coordinates[op.Build]) == 1 && len(coordinates[1-op.Build]) == len(residual) // each of the probe's coordinates is a bound
		search.Reversed = search.Settles && coordinates[op.Build][0].ReversesCoordinates()
	}
	checks, pairwise := j.hazards(residual)
	op.Search, search.OneMatch = search, op.Kind.LeftOnly() && op.AsOf == nil && !pairwise
	if branches == nil && !search.OneMatch {
		return
	}
	for side, guards := range j.guards {
		if guards != nil && (branches != nil || checks[side] != nil) {
			j.passes[side] = []*expr.Expr{j.hidden(side, expr.True())}
		}
		search.Checks[side] = j.operands(side, checks[side], nil)
	}
	for i, b := range branches {
		planned, line := j.planBranch(b)
		search.Branches, j.searches = append(search.Branches, planned), append(j.searches, []string{"searched by: ", "or by: "}[min(i, 1)]+line)
	}
	if search.OneMatch {
		j.searches = append(j.searches, "a row is tried only until it has a match")
	}
}

// planBranch also returns the conditions that the branch searches by.
func (j *joinPlanner) planBranch(b branch) (planned join.Branch, line string) {
	if planned.Differs = b.keys == nil && b.bounds == nil && b.differs != nil; planned.Differs {
		b.keys, b.used = b.differs[:1], []*expr.Expr{b.differs[0].from}
	} else if b.guards[left] != nil || b.guards[right] != nil { // a key that is null just where a guard fails
		b.keys = appendEquality(b.keys, [2]*expr.Expr{expr.True(), expr.True()}, false, nil)
	}
	for side, coordinates := range j.coordinatesOf(b.bounds) {
		planned.Coordinates[side] = j.operands(side, coordinates, b.guards[side])
		for _, k := range b.keys {
			planned.Keys[side] = append(planned.Keys[side], j.operands(side, k.sides[side:side+1], b.guards[side])...)
			planned.Rules[side] = append(planned.Rules[side], k.rules[side])
		}
	}
	return planned, expr.All(b.used).Format()
}

// operands returns expressions of a side as a search takes them: null for a row that fails the join's guards, or a branch's.
func (j *joinPlanner) operands(side int, list, guards []*expr.Expr) (placed []*expr.Expr) {
	for _, e := range list {
		placed = append(placed, expr.Guarded(j.inputs[side].resolve(expr.Guarded(e, guards))[0], j.passes[side]))
	}
	return placed
}

// hidden adds a hidden column to a side, and returns a reference to it.
func (j *joinPlanner) hidden(side int, e *expr.Expr) *expr.Expr {
	return expr.Reference(j.hide(side, e), column.Field{Name: e.String(), Type: e.Type})
}
