package decorrelate

import (
	"slices"

	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// pull returns a plan that reads no outer column, and the conditions under which its rows are the node's. It changes no node.
func (s *subquery) pull(node logical.Node) (_ logical.Node, above []*expr.Expr, ok bool) {
	if !s.isCorrelated(node) {
		return node, nil, true
	}
	switch n := node.(type) {
	case *logical.Filter:
		input, above, ok := s.pull(n.Input)
		correlated, own := s.split(n.Conditions)
		return logical.Where(input, own...), slices.Concat(above, correlated), ok
	case *logical.Project:
		if p := *n; !slices.ContainsFunc(n.Values, s.readsOuter) {
			p.Input, above, ok = s.pull(n.Input)
			pass(&p, readBy(above, p.Input))
			return &p, above, ok
		}
	case *logical.Join:
		return s.pullThroughJoin(*n)
	case *logical.Aggregate:
		if len(n.Keys) > 0 {
			return s.pullThroughGroups(n)
		}
	default:
	}
	return node, nil, false
}

// readBy returns those of a node's columns that some conditions read.
func readBy(conditions []*expr.Expr, node logical.Node) logical.Columns {
	read := logical.Set{}.AddRead(conditions...)
	return slices.DeleteFunc(slices.Clone(node.Columns()), func(c logical.Column) bool { return !read[c.ID] })
}

func (s *subquery) pullThroughJoin(j logical.Join) (_ logical.Node, above []*expr.Expr, ok bool) {
	above, j.Conditions = s.split(j.Conditions)
	if j.AsOf != nil || j.Kind != spec.Inner && (above != nil || j.Keeps(logical.Right) || s.isCorrelated(j.Sides[logical.Right])) {
		return &j, nil, false
	}
	for side, input := range j.Sides {
		var own []*expr.Expr
		if j.Sides[side], own, ok = s.pull(input); !ok {
			return &j, nil, false
		}
		has := logical.SetOf(j.Columns().IDs()...)
		lacking := slices.DeleteFunc(readBy(own, j.Sides[side]), func(c logical.Column) bool { return has[c.ID] })
		j.Output, above = slices.Concat(j.Output, logical.Passing(side, lacking)), append(above, own...)
	}
	return &j, above, true
}

// pullThroughGroups needs each condition to equate an outer value with an inner one, which becomes a key.
func (s *subquery) pullThroughGroups(node *logical.Aggregate) (_ *logical.Aggregate, above []*expr.Expr, ok bool) {
	a := *node
	a.Keys, a.Measures = slices.Clip(a.Keys), slices.Clone(a.Measures)
	if a.Input, above, ok = s.pull(a.Input); !ok || slices.ContainsFunc(logical.Expressions(&a), func(e **expr.Expr) bool { return s.readsOuter(*e) }) {
		return node, nil, false
	}
	isInner := logical.SetOf(a.Input.Columns().IDs()...).Has
	for i, e := range above {
		if !slices.ContainsFunc(e.Columns(), isInner) {
			continue
		}
		c, ok := e.Across(isInner)
		if ok {
			_, _, ok = c.Keys()
		}
		if !ok || !c.Sides[0].StandsFor() {
			return node, nil, false
		}
		var key logical.Columns
		a.Input, key = logical.Extend(s.ids, a.Input, c.Sides[0])
		a.Keys, above[i] = append(a.Keys, key[0]), e.Replace(c.Sides[0], key[0].Reference())
	}
	return &a, above, true
}
