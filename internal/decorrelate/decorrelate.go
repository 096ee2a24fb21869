// Package decorrelate turns a subquery that reads the columns of an outer one into joins.
//
// Where it can, it pulls the conditions that read them up to the join. Otherwise it works the subquery out once for each distinct
// combination of their values, as in Neumann and Kemper's "Unnesting Arbitrary Queries".
package decorrelate

import (
	"errors"
	"maps"
	"slices"

	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// ErrRecursive is the error for the one kind of plan that cannot be decorrelated.
var ErrRecursive = errors.New("a recursive query that reads the columns of an outer one is not supported")

// Free returns the columns that a plan reads and does not have.
func Free(plan logical.Node) logical.Set { return freeColumns{}.of(plan) }

// freeColumns remembers those of each node, as it was when first asked about.
type freeColumns map[logical.Node]logical.Set

func (known freeColumns) of(node logical.Node) logical.Set {
	if known[node] != nil {
		return known[node]
	}
	free, inputs := logical.Set{}, node.Inputs()
	for _, e := range logical.Expressions(node) {
		free.AddRead(*e)
	}
	for _, input := range inputs {
		for _, c := range (*input).Columns() {
			delete(free, c.ID)
		}
	}
	if s, ok := node.(*logical.Shared); ok {
		inputs = []*logical.Node{&s.Plan.Root}
	}
	for _, input := range inputs {
		maps.Copy(free, known.of(*input))
	}
	known[node] = free
	return free
}

// subquery is one plan that is being joined to an outer one.
type subquery struct {
	ids   *logical.IDs
	outer logical.Node
	// read are the outer columns that it reads.
	read logical.Columns
	free freeColumns

	shared    *logical.Subplan // the outer plan, once its values are needed
	flattened map[*logical.Subplan]logical.Columns
	err       error
}

func newSubquery(ids *logical.IDs, outer, inner logical.Node) *subquery {
	s := &subquery{ids: ids, outer: outer, free: freeColumns{}, flattened: map[*logical.Subplan]logical.Columns{}}
	s.read = slices.DeleteFunc(slices.Clone(outer.Columns()), func(c logical.Column) bool { return !s.free.of(inner)[c.ID] })
	return s
}

func (s *subquery) isOuter(id int) bool {
	return slices.ContainsFunc(s.read, func(c logical.Column) bool { return c.ID == id })
}

func (s *subquery) readsOuter(e *expr.Expr) bool { return slices.ContainsFunc(e.Columns(), s.isOuter) }

func (s *subquery) isCorrelated(node logical.Node) bool {
	return slices.ContainsFunc(s.read, func(c logical.Column) bool { return s.free.of(node)[c.ID] })
}

// split sorts conditions into those that read outer columns and the others.
func (s *subquery) split(conditions []*expr.Expr) (correlated, own []*expr.Expr) {
	for _, e := range conditions {
		if s.readsOuter(e) {
			correlated = append(correlated, e)
		} else {
			own = append(own, e)
		}
	}
	return correlated, own
}

// Join returns the inner, left, semi or anti join of each row of outer with the rows that inner has for it. It uses up both.
func Join(ids *logical.IDs, kind spec.JoinKind, outer, inner logical.Node, conditions ...*expr.Expr) (logical.Node, error) {
	s := newSubquery(ids, outer, inner)
	if u, ok := inner.(*logical.Unnest); ok && kind == spec.Left && conditions == nil && followsOneRow(u) && logical.IsOneRow(*u.Input.Inputs()[0]) {
		u.Outer, kind = true, spec.Inner
	}
	if kind == spec.Inner && followsOneRow(inner) {
		return logical.Where(s.graft(inner), conditions...), nil
	}
	if pulled, above, ok := s.pull(inner); ok {
		return logical.NewJoin(ids, kind, outer, pulled, append(above, conditions...)...), nil
	}
	s.share()
	flat, values := s.flatten(inner)
	return logical.NewJoin(ids, kind, s.outer, flat, conditions...).MatchCells(s.read, values), s.err
}

// Measures returns each row of outer with the measures that an aggregate with no keys has for it. It uses up both.
func Measures(ids *logical.IDs, outer logical.Node, a *logical.Aggregate) (logical.Node, error) {
	s := newSubquery(ids, outer, a)
	if !s.isCorrelated(a) {
		j := logical.NewJoin(ids, spec.Inner, outer, a)
		j.Single = true
		return j, nil
	}
	if groups, above, ok := s.pullThroughGroups(a); ok {
		return s.pad(outer, groups, nil, nil, above...), nil
	}
	s.share()
	values := s.groupByValues(a)
	return s.pad(s.outer, a, s.read, values), s.err
}

// pad returns each of some rows with the measures of its group, or of no rows.
func (s *subquery) pad(rows logical.Node, groups *logical.Aggregate, own, keys logical.Columns, conditions ...*expr.Expr) logical.Node {
	return logical.Padded(s.ids, groups, func() logical.Node {
		j := logical.NewJoin(s.ids, spec.Left, rows, groups, conditions...).MatchCells(own, keys)
		j.Single = true
		return j
	})
}

// followsOneRow reports whether a plan only computes, tests and unnests values, so that it can do so on each outer row in turn.
func followsOneRow(node logical.Node) bool {
	switch node.(type) {
	case *logical.Filter, *logical.Project, *logical.Unnest:
		return followsOneRow(*node.Inputs()[0])
	default:
		return logical.IsOneRow(node)
	}
}

// graft puts the outer plan in place of the one row.
func (s *subquery) graft(node logical.Node) logical.Node {
	if logical.IsOneRow(node) {
		return s.outer
	}
	*node.Inputs()[0] = s.graft(*node.Inputs()[0])
	pass(node, s.outer.Columns())
	return node
}

// pass makes a node give some further columns of its first input, unless it gives all anyway.
func pass(node logical.Node, columns logical.Columns) {
	switch n := node.(type) {
	case *logical.Project:
		has := logical.SetOf(n.Output.IDs()...)
		for _, c := range columns {
			if !has[c.ID] {
				n.Output, n.Values = append(slices.Clip(n.Output), c), append(slices.Clip(n.Values), c.Reference())
			}
		}
	case *logical.Unnest:
		n.Output = slices.Concat(n.Output, columns)
	default:
	}
}
