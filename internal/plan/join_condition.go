package plan

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/join"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// A join's condition knows left's columns by their positions, and right's by theirs plus the number of left's.
// What the algorithm searches by is computed as hidden columns of each side, after the side's own.

// shift returns what the condition adds to the positions of a side's columns.
func (n *joinNode) shift(side int) int { return side * len(n.sides[left].Schema()) }

func (p *Plan) joinScope(n *joinNode) expr.Scope {
	return func(qualifier, name string) (int, column.Field, error) {
		side := slices.Index(sideNames[:], strings.ToLower(qualifier))
		if side < 0 {
			if qualifier != "" {
				name = qualifier + "." + name
			}
			l, r := catalog.Candidates(n.sides[left].Schema(), name), catalog.Candidates(n.sides[right].Schema(), name)
			switch {
			case l == nil && r == nil:
				return 0, column.Field{}, p.Inputs.MissingColumn(&computeNode{Node: n, schema: slices.Concat(n.sides[left].Schema(), n.sides[right].Schema())}, name)
			case r == nil:
				side = left
			case l == nil:
				side = right
			default:
				return 0, column.Field{}, spec.Errorf(spec.UsageError, "both sides have a column %q", name).Hintf("put left. or right. before it")
			}
		}
		position, err := p.Inputs.Resolve(&n.sides[side], name)
		return position + n.shift(side), n.sides[side].Schema()[position], err
	}
}

// sideOf returns the one side whose columns e reads.
func (n *joinNode) sideOf(e *expr.Expr) (side int, ok bool) {
	switch columns := e.Columns(); {
	case len(columns) == 0:
		return 0, false
	case columns[len(columns)-1] < n.shift(right):
		return left, true
	default:
		return right, columns[0] >= n.shift(right)
	}
}

// across returns e as a comparison of something of left's with something of right's.
func (n *joinNode) across(e *expr.Expr) (c expr.Comparison, ok bool) {
	if c, ok = e.Comparison(); !ok {
		return c, false
	}
	first, firstOK := n.sideOf(c.Sides[0])
	second, secondOK := n.sideOf(c.Sides[1])
	if first == right {
		c = expr.Comparison{Outcomes: c.Outcomes.Mirrored(), Sides: [2]*expr.Expr{c.Sides[1], c.Sides[0]}}
	}
	return c, firstOK && secondOK && first != second
}

// hide adds a hidden column to a side, and returns its position.
func (s *joinSide) hide(e *expr.Expr) int {
	s.hidden = append(s.hidden, expr.Named{Name: e.String(), Expr: expr.Guarded(e, s.guards)})
	return len(s.Schema()) + len(s.hidden) - 1
}

// useConditions sorts the parts of a condition. Those on one side only make the others' rows match nothing; equalities
// between the sides become keys; inequalities bound a range; and whatever these do not settle is tried on each pair.
func (n *joinNode) useConditions(conditions []*expr.Expr) {
	algorithm := n.bids[n.chosen].algorithm
	searches := algorithm != spec.LoopJoin
	addsKeys := searches && n.spec.Validate == "" // which is about the keys that were named
	var bounds []bound
	for _, e := range conditions {
		if side, ok := n.sideOf(e); ok && n.spec.Validate == "" {
			n.sides[side].guards = append(n.sides[side].guards, e)
		} else {
			n.residual = append(n.residual, e)
		}
	}
	n.residual = slices.DeleteFunc(n.residual, func(e *expr.Expr) bool {
		c, ok := n.across(e)
		if !ok {
			return false
		}
		// What one algorithm would work out for every row, all do, so that a bad cell is an error under each or under none.
		if b, ok := boundOf(c); ok {
			if searches && algorithm != spec.HashJoin {
				bounds = append(bounds, b)
			}
			if c.CanFail() {
				n.check([2]*expr.Expr{b.scale.Points(left, false), b.scale.Points(right, false)})
			}
		}
		sides, keyType, isKey := c.Keys()
		if isKey && addsKeys && n.addKey(sides, keyType) {
			return true
		}
		if isKey && c.CanFail() {
			n.check(sides)
		}
		return false
	})
	n.keyed = len(n.sides[left].keys) > 0
	n.loops = !n.keyed && bounds == nil && n.spec.AsOf == nil
	guarded := n.sides[left].guards != nil || n.sides[right].guards != nil
	if len(n.sides[left].keys) == 0 || guarded && len(n.sides[left].keys) == len(n.spec.Keys) {
		n.addKey([2]*expr.Expr{expr.True(), expr.True()}, "")
	}
	n.useBounds(bounds)
}

func (n *joinNode) check(sides [2]*expr.Expr) {
	for side, e := range sides {
		s := &n.sides[side]
		s.checked = append(s.checked, s.hide(e.Discarded()))
	}
}

func (n *joinNode) addKey(sides [2]*expr.Expr, keyType string) bool {
	rules, err := key.Bind(sides[left].Type, sides[right].Type, key.Options{Type: keyType, Derived: true})
	if err != nil {
		return false
	}
	for side := range n.sides {
		s := &n.sides[side]
		s.keys, s.rules = append(s.keys, s.hide(sides[side])), append(s.rules, rules[side])
	}
	return true
}

// bound is an inequality between the sides.
type bound struct {
	expr.Comparison
	scale *expr.Scale
}

func boundOf(c expr.Comparison) (bound, bool) {
	scale, ok := c.Scale(false)
	return bound{c, scale}, ok && (c.Outcomes&expr.Less != 0) != (c.Outcomes&expr.Greater != 0)
}

// useBounds picks up to three for join.Ranges: one to sort the build side by, preferably with a second that limits the
// same value from the other end, and one on some other value.
func (n *joinNode) useBounds(bounds []bound) {
	if bounds == nil {
		return
	}
	probe, build := 1-n.build, n.build
	caps := func(b bound) bool { return (b.Outcomes&expr.Less != 0) == (build == left) } // the build side's value from above
	first, band := bounds[0], -1
	for _, b := range bounds {
		band = slices.IndexFunc(bounds, func(other bound) bool {
			return caps(other) != caps(b) && other.scale.SamePoints(b.scale, build)
		})
		if band >= 0 {
			first = b
			break
		}
	}
	use := func(side int, b bound, reversed bool) {
		s := &n.sides[side]
		s.points = append(s.points, s.hide(b.scale.Points(side, reversed)))
	}
	use(build, first, !caps(first))
	use(probe, first, !caps(first))
	if band >= 0 {
		bounds[band].scale.Follow(first.scale)
		use(probe, bounds[band], !caps(first))
	}
	if i := slices.IndexFunc(bounds, func(b bound) bool { return !b.scale.SamePoints(first.scale, build) }); i >= 0 {
		use(build, bounds[i], caps(bounds[i]))
		use(probe, bounds[i], caps(bounds[i]))
	}
}

func (p *Plan) bindAsOf(n *joinNode) error {
	asOf := n.spec.AsOf
	switch {
	case n.spec.Where.Text != "":
		return spec.Errorf(spec.UsageError, "--asof cannot be combined with --where")
	case !slices.Contains([]spec.Direction{"", spec.Backward, spec.Forward, spec.Nearest}, asOf.Direction):
		return spec.Errorf(spec.UsageError, "%q is not a direction", asOf.Direction).Hintf("--direction takes backward, forward or nearest")
	}
	var sides [2]*expr.Expr
	for side, name := range []string{asOf.Left, asOf.Right} {
		position, err := p.Inputs.Resolve(&n.sides[side], name)
		if err != nil {
			return err
		}
		sides[side] = expr.Reference(position+n.shift(side), n.sides[side].Schema()[position])
	}
	scale, err := distanceScale(sides, "--asof", asOf.Left)
	if err != nil {
		return err
	}
	n.asOf = &join.AsOf{
		Backward: asOf.Direction != spec.Forward, Forward: asOf.Direction == spec.Forward || asOf.Direction == spec.Nearest,
		Floats: scale.Floats(),
	}
	if asOf.Tolerance != "" {
		n.asOf.Tolerance = new(column.Point)
		if *n.asOf.Tolerance, n.checkBuild, err = scale.Distance(asOf.Tolerance); err != nil {
			return err
		}
	}
	for side := range n.sides {
		n.sides[side].points = []int{n.sides[side].hide(scale.Points(side, false))}
	}
	return nil
}
