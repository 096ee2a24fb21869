package bind

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/join"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// joinScope finds left.x and right.x, and a name that only one side has.
func (b *Binder) joinScope(sides [2]relation) expr.Scope {
	return func(qualifier, name string) (int, column.Field, error) {
		side := slices.Index(spec.SideNames[:], strings.ToLower(qualifier))
		if side < 0 {
			if qualifier != "" {
				name = qualifier + "." + name
			}
			switch l, r := sides[left].names.Candidates(name), sides[right].names.Candidates(name); {
			case l == nil && r == nil:
				return 0, column.Field{}, b.resolver().MissingColumn(joined(slices.Concat(sides[left].columns, sides[right].columns)), name)
			case r == nil:
				side = left
			case l == nil:
				side = right
			default:
				return 0, column.Field{}, usagef("both sides have a column %q", name).Hintf("put left. or right. before it")
			}
		}
		return b.scope(sides[side])("", name)
	}
}

// joined returns some columns as those of a join.
func joined(columns logical.Columns) relation { return relation{Node: new(logical.Join)}.with(columns) }

func (b *Binder) joinConditions(where spec.Expression, sides [2]relation) ([]*expr.Expr, error) {
	conditions, err := expr.BindCondition(b.inRun(where), b.joinScope(sides), sides[left].end)
	ofLeft := logical.SetOf(sides[left].columns.IDs()...)
	for i := 0; i < len(conditions) && err == nil; i++ {
		if c, ok := conditions[i].Across(ofLeft.Has); ok && c.Outcomes == expr.Equal {
			err = b.checkKeys(conditions[i].Columns()...)
		}
	}
	return conditions, err
}

func (b *Binder) asOf(q *spec.Join, sides [2]relation) (*logical.AsOf, error) {
	direction := q.AsOf.Direction
	switch {
	case q.Where.Text != "":
		return nil, usagef("%v cannot be combined with %v", opt.AsOf, opt.Where)
	case !slices.Contains([]spec.Direction{"", spec.Backward, spec.Forward, spec.Nearest}, direction):
		return nil, usagef("%q is not a direction", direction).Hintf("%v takes backward, forward or nearest", opt.Direction)
	}
	var values [2]*expr.Expr
	for side, name := range []string{q.AsOf.Left, q.AsOf.Right} {
		c, err := b.column(sides[side], name)
		if err != nil {
			return nil, err
		}
		values[side] = c.Reference()
	}
	scale, err := distanceScale(values, opt.AsOf.Name(), q.AsOf.Left)
	if err != nil {
		return nil, err
	}
	asOf := &logical.AsOf{
		Rule:        join.AsOf{Backward: direction != spec.Forward, Forward: direction == spec.Forward || direction == spec.Nearest, Floats: scale.Floats()},
		Coordinates: [2]*expr.Expr{scale.Coordinates(left, false), scale.Coordinates(right, false)},
	}
	if q.AsOf.Tolerance != "" {
		asOf.Rule.Tolerance = new(column.Coordinate)
		*asOf.Rule.Tolerance, asOf.Check, err = scale.Distance(q.AsOf.Tolerance)
	}
	return asOf, err
}

// distanceScale returns the scale on which the values of two columns have distances, which the named thing needs.
func distanceScale(sides [2]*expr.Expr, needing diag.Text, name string) (*expr.Scale, error) {
	e, err := expr.Compare(expr.Less, sides[left], sides[right])
	if err != nil {
		return nil, err
	}
	c, _ := e.Comparison()
	scale, ok := c.Scale(true)
	if !ok {
		return nil, usagef("%s needs numbers or times, and %q is %s", needing, name, sides[left].Type)
	}
	return scale, nil
}
