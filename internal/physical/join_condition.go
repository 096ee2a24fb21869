package physical

import (
	"math"
	"slices"

	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

func (j *joinPlanner) isLeft(id int) bool { return j.inputs[left].positionOf(id) != logical.None }

// sideOf returns the one side whose columns e reads.
func (j *joinPlanner) sideOf(e *expr.Expr) (side int, ok bool) {
	inLeft, ok := e.OneSided(j.isLeft)
	if inLeft {
		return left, ok
	}
	return right, ok
}

// hide adds a hidden column to a side, and returns its position.
func (j *joinPlanner) hide(side int, e *expr.Expr) int {
	s := &j.op.Sides[side]
	s.Hidden = append(s.Hidden, expr.Named{Name: e.String(), Expr: j.inputs[side].resolve(expr.Guarded(e, j.guards[side]))[0]})
	return len(s.Schema()) + len(s.Hidden) - 1
}

// useConditions sorts the parts of a condition. Those on one side only make the others' rows match nothing; equalities
// between the sides become keys; inequalities bound a range; and whatever these do not settle is tried on each pair.
func (j *joinPlanner) useConditions() {
	op, validates := j.op, j.node.Options.Validate != "" // which is about the keys that were named
	var residual []*expr.Expr
	for _, e := range j.node.Conditions {
		if side, ok := j.sideOf(e); ok && !validates {
			j.guards[side] = append(j.guards[side], e)
		} else {
			residual = append(residual, e)
		}
	}
	var bounds []bound
	residual = slices.DeleteFunc(residual, func(e *expr.Expr) bool {
		c, ok := e.Across(j.isLeft)
		if !ok {
			return false
		}
		// What one algorithm would work out for every row, all do, so that a bad cell is an error under each or under none.
		if b, ok := boundOf(c); ok {
			if op.Algorithm == spec.RangeJoin || op.Algorithm == spec.MergeJoin {
				b.from = e
				bounds = append(bounds, b)
			}
			if c.CanFail() {
				j.check([2]*expr.Expr{b.scale.Coordinates(left, false), b.scale.Coordinates(right, false)})
			}
		}
		sides, keyType, isKey := c.Keys()
		if isKey && op.Algorithm != spec.LoopJoin && !validates && j.addKey(sides, key.Options{Type: keyType}) {
			return true
		}
		if isKey && c.CanFail() {
			j.check(sides)
		}
		return false
	})
	guardsKey := len(op.Sides[left].Keys) > op.NamedKeys // since a row that fails a guard has a null there
	// Keys are worked out for rows that no pair would have reached, and spare pairs that would have been errors.
	if checks, _ := j.hazards(residual); op.Algorithm != spec.LoopJoin && !validates && checks[left] == nil && checks[right] == nil {
		residual = slices.DeleteFunc(residual, func(e *expr.Expr) bool {
			c, nullIsValue, ok := e.Relation(j.isLeft)
			if !ok || !nullIsValue || c.Sides[left].CanFail() || c.Sides[right].CanFail() {
				return false
			}
			sides, keyType, isKey := c.Keys()
			return isKey && j.addKey(sides, key.Options{Type: keyType, NullIsValue: true})
		})
	}
	op.Keyed = len(op.Sides[left].Keys) > 0
	if guarded := j.guards[left] != nil || j.guards[right] != nil; !op.Keyed || guarded && !guardsKey {
		j.addKey([2]*expr.Expr{expr.True(), expr.True()}, key.Options{})
	}
	coordinates := j.coordinatesOf(bounds)
	if asOf := j.node.AsOf; asOf != nil {
		op.AsOf, op.CheckBuild = &asOf.Rule, asOf.Check
		coordinates = [2][]*expr.Expr{{asOf.Coordinates[left]}, {asOf.Coordinates[right]}}
	}
	if op.Similar == nil {
		j.useSearch(coordinates, residual)
		op.Loops = !op.Keyed && op.Search == nil
	}
	for _, e := range residual {
		op.Residual = append(op.Residual, e.Renumber(func(id int) int {
			if j.isLeft(id) {
				return j.inputs[left].positionOf(id)
			}
			return len(j.inputs[left].Schema()) + j.inputs[right].positionOf(id)
		}))
	}
}

func (j *joinPlanner) check(sides [2]*expr.Expr) {
	for side, e := range sides {
		position := j.hide(side, e.Discarded())
		j.op.Sides[side].Checked = append(j.op.Sides[side].Checked, position)
	}
}

func (j *joinPlanner) addKey(sides [2]*expr.Expr, options key.Options) bool {
	rules, ok := derivedKey(sides, options)
	if !ok {
		return false
	}
	for side, e := range sides {
		s := &j.op.Sides[side]
		s.Keys, s.Rules = append(s.Keys, j.hide(side, e)), append(s.Rules, rules[side])
	}
	return true
}

func derivedKey(sides [2]*expr.Expr, options key.Options) (_ [2]key.Rule, ok bool) {
	options.Derived = true
	rules, err := key.Bind(sides[left].Type, sides[right].Type, options)
	return rules, err == nil
}

// bound is an inequality between the sides.
type bound struct {
	expr.Comparison
	scale *expr.Scale
	from  *expr.Expr // the condition that gives it
}

func boundOf(c expr.Comparison) (bound, bool) {
	scale, ok := c.Scale(false)
	return bound{Comparison: c, scale: scale}, ok && (c.Outcomes&expr.Less != 0) != (c.Outcomes&expr.Greater != 0)
}

// coordinatesOf picks up to three bounds for a search: one to sort the build side by, preferably with a second that limits the
// same value from the other end to the narrowest band, and one on some other value.
func (j *joinPlanner) coordinatesOf(bounds []bound) (coordinates [2][]*expr.Expr) {
	if bounds == nil {
		return coordinates
	}
	probe, build := 1-j.op.Build, j.op.Build
	caps := func(b bound) bool { return (b.Outcomes&expr.Less != 0) == (build == left) } // the build side's value from above
	first, band, narrowest := bounds[0], -1, math.Inf(1)
	for _, b := range bounds {
		end := slices.IndexFunc(bounds, func(other bound) bool { return caps(other) != caps(b) && other.scale.SameCoordinates(b.scale, build) })
		if end < 0 {
			continue
		}
		if share := j.estimates.Share(slices.Compact([]*expr.Expr{b.from, bounds[end].from}), j.node.Sides[:]...); band < 0 || share < narrowest && b.from != bounds[band].from {
			first, band, narrowest = b, end, share
		}
	}
	hold := func(b bound, reversed bool) {
		coordinates[build] = append(coordinates[build], b.scale.Coordinates(build, reversed))
	}
	limit := func(b bound, reversed bool, inwards int64) {
		e := b.scale.Coordinates(probe, reversed)
		if b.Outcomes&expr.Equal == 0 {
			e = expr.Stepped(e, reversed, inwards)
		}
		coordinates[probe] = append(coordinates[probe], e)
	}
	hold(first, !caps(first))
	limit(first, !caps(first), -1)
	if band >= 0 {
		bounds[band].scale.Follow(first.scale)
		limit(bounds[band], !caps(first), 1)
	}
	if i := slices.IndexFunc(bounds, func(b bound) bool { return !b.scale.SameCoordinates(first.scale, build) }); i >= 0 {
		hold(bounds[i], caps(bounds[i]))
		limit(bounds[i], caps(bounds[i]), 1)
	}
	return coordinates
}
