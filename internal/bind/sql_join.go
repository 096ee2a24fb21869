package bind

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/internal/decorrelate"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/kernel/join"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

func (s *sqlBinder) join(t *syntax.Join, outer outerNames) (_ *product, _ *scope, err error) {
	var sides [2]*product
	var scopes [2]*scope
	if sides[left], scopes[left], err = s.from(t.Sides[left], outer); err != nil {
		return nil, nil, err
	}
	if sides[right], scopes[right], err = s.from(t.Sides[right], scopes[left].before(outer)); err != nil {
		return nil, nil, err
	}
	names := scopes[left].beside(scopes[right])
	if t.Kind == spec.CrossKind {
		return sides[left], names, blame(t.Span, s.multiply(sides[left], sides[right].factors))
	}
	on := s.newClause("on", names, outer, &product{factors: []logical.Node{s.plan(sides[left]), s.plan(sides[right])}, apart: true})
	pairs, conditions, err := s.using(t, scopes)
	if err != nil {
		return nil, nil, err
	}
	var later []*syntax.Node // an inner join's conditions can as well be tried on its result
	for _, part := range t.On.Conjuncts() {
		if t.Kind == spec.Inner && !t.AsOf && part.Find(isSubquery) != nil {
			later = append(later, part)
			continue
		}
		own, err := on.Conditions(part)
		if err != nil {
			return nil, nil, err
		}
		conditions = append(conditions, own...)
	}
	node, err := s.joinOn(t, [2]logical.Node(on.rows.factors), conditions)
	on.rows = productOf(node)
	for i := 0; i < len(later) && err == nil; i++ {
		err = on.keep("on", later[i])
	}
	switch {
	case err != nil:
		return nil, nil, err
	case t.Kind.LeftOnly():
		return on.rows, scopes[left], nil
	}
	return s.merged(t, s.plan(on.rows), names, pairs)
}

// multiply adds factors to a product. One that reads the columns of others is joined to just those.
func (s *sqlBinder) multiply(p *product, factors []logical.Node) (err error) {
	for _, factor := range factors {
		isRead := readBy(factor)
		at := slices.IndexFunc(p.factors, isRead)
		if at < 0 {
			p.factors = append(p.factors, factor)
			continue
		}
		read := &product{factors: slices.DeleteFunc(slices.Clone(p.factors), func(node logical.Node) bool { return !isRead(node) })}
		if factor, err = decorrelate.Join(&s.IDs, spec.Inner, s.plan(read), factor); err != nil {
			return err
		}
		p.factors = slices.Insert(slices.DeleteFunc(p.factors, isRead), at, factor)
	}
	return nil
}

// readBy returns the test for a node of whose columns a subquery reads some.
func readBy(subquery logical.Node) func(logical.Node) bool {
	free := decorrelate.Free(subquery)
	return func(node logical.Node) bool {
		return len(free) > 0 && slices.ContainsFunc(node.Columns().IDs(), free.Has)
	}
}

// using returns the positions, in the scope of both sides, of the columns that a join pairs by their names, and its conditions.
func (s *sqlBinder) using(t *syntax.Join, scopes [2]*scope) (pairs [][2]int, conditions []*expr.Expr, err error) {
	names := t.Using
	for _, c := range scopes[left].within("") {
		if at, _ := scopes[right].find(t.Span, "", c.Name); t.Natural && at >= 0 {
			names = append(names, syntax.Name{Text: c.Name, Span: t.Span})
		}
	}
	if t.Natural && names == nil {
		return nil, nil, t.Errorf("the sides have no column in common").Hintf("use on, or cross join")
	}
	for i, name := range names {
		var pair [2]int
		var values [2]*expr.Expr
		for side, own := range scopes {
			if pair[side], err = own.find(name.Span, "", name.Text); err != nil {
				return nil, nil, err
			} else if pair[side] < 0 {
				return nil, nil, blame(name.Span, s.missing(own, "", name.Text))
			}
			values[side] = own.columns[pair[side]].reference(name.Span)
		}
		outcomes := expr.Equal
		if t.AsOf && i == len(names)-1 {
			outcomes |= expr.Greater
		}
		e, err := expr.Compare(outcomes, values[left], values[right])
		if err != nil {
			return nil, nil, err
		}
		if pair[right] += len(scopes[left].columns); !slices.Contains(pairs, pair) {
			pairs, conditions = append(pairs, pair), append(conditions, e)
		}
	}
	return pairs, conditions, nil
}

// merged makes one column of each pair, in the place of left's. It has the value of a side that every row has.
func (s *sqlBinder) merged(t *syntax.Join, node logical.Node, names *scope, pairs [][2]int) (*product, *scope, error) {
	slices.SortFunc(pairs, func(a, b [2]int) int { return b[left] - a[left] })
	columns := slices.Clone(names.columns)
	for _, pair := range pairs {
		columns[pair[right]].merged = true
	}
	for i := 0; i < len(pairs) && t.Kind.Keeps(false); i++ {
		at := pairs[i][left]
		l, both := columns[at], names.columns[pairs[i][right]]
		if t.Kind == spec.Full {
			common := expr.CommonType(l.Type, both.Type)
			value, err := expr.If(expr.IsNullCell(l.Reference()), both.Reference().As(common), l.Reference().As(common))
			if err != nil {
				return nil, nil, blame(t.Span, err)
			}
			var made logical.Columns
			node, made = logical.Extend(&s.IDs, node, value)
			both.Column = made[0]
		}
		both.Name, both.table, columns[at].merged = l.Name, "", true
		columns = slices.Insert(columns, at, both)
	}
	return productOf(node), &scope{columns: columns}, nil
}

func (s *sqlBinder) joinOn(t *syntax.Join, sides [2]logical.Node, conditions []*expr.Expr) (_ logical.Node, err error) {
	if readBy(sides[right])(sides[left]) {
		if t.Kind.Keeps(false) || t.AsOf {
			return nil, t.Errorf("the right side of this join cannot read the columns of the left")
		}
		conditions = slices.DeleteFunc(conditions, func(e *expr.Expr) bool { always, _ := e.Truth(); return always })
		node, err := decorrelate.Join(&s.IDs, t.Kind, sides[left], sides[right], conditions...)
		return node, blame(t.Span, err)
	}
	isLeft, asked := logical.SetOf(sides[left].Columns().IDs()...).Has, len(conditions)
	for _, e := range conditions {
		if equates(e, isLeft) {
			err = cmp.Or(err, s.checkKeys(e.Columns()...))
		}
	}
	// A condition on one side, whose rows are of no use without a match, is a filter on that.
	for side := 0; side < len(sides) && !s.Accountable; side++ {
		own := logical.SetOf(sides[side].Columns().IDs()...)
		isFilter := func(e *expr.Expr) bool { return own.Covers(e) && !t.Kind.Keeps(side == left) }
		sides[side] = logical.Where(sides[side], slices.DeleteFunc(slices.Clone(conditions), func(e *expr.Expr) bool { return !isFilter(e) })...)
		conditions = slices.DeleteFunc(conditions, isFilter)
	}
	j := s.userJoin(t.Kind, sides[left], sides[right], conditions)
	if j.Summary.Partial = len(conditions) < asked; t.AsOf && err == nil {
		err = blame(t.Span, setAsOf(j, isLeft))
	}
	return j, err
}

// setAsOf takes a join's one inequality as what it goes by.
func setAsOf(j *logical.Join, isLeft func(id int) bool) error {
	var orders []expr.Comparison
	j.Conditions = slices.DeleteFunc(j.Conditions, func(e *expr.Expr) bool {
		c, ok := e.Across(isLeft)
		if ok = ok && (c.Outcomes&expr.Less != 0) != (c.Outcomes&expr.Greater != 0); ok {
			orders = append(orders, c)
		}
		return ok
	})
	if len(orders) != 1 || slices.ContainsFunc(j.Conditions, func(e *expr.Expr) bool { c, _ := e.Across(isLeft); return c.Outcomes != expr.Equal }) {
		return usagef("an as-of join takes one inequality between its sides, and any number of equalities")
	}
	scale, ok := orders[0].Scale(true)
	if !ok {
		return usagef("an as-of join goes by numbers or times")
	}
	backward := orders[0].Outcomes&expr.Greater != 0
	j.AsOf = &logical.AsOf{
		Rule:        join.AsOf{Backward: backward, Forward: !backward, Floats: scale.Floats()},
		Coordinates: [2]*expr.Expr{scale.Coordinates(left, false), scale.Coordinates(right, false)},
	}
	if orders[0].Outcomes&expr.Equal == 0 {
		j.AsOf.Coordinates[left] = expr.Stepped(j.AsOf.Coordinates[left], false, map[bool]int64{true: -1, false: 1}[backward])
	}
	return nil
}
