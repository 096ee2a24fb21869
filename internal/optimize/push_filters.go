package optimize

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/logical"
)

// pushFilters moves each condition as near to the tables as it can go, where a scan may even pass over what it would drop.
//
// A condition that can fail must not be tried on a row that it would never have seen. So where the rows are not the same on both
// sides of a node, it stays, and a lenient copy goes on down.
func pushFilters(plan logical.Node) logical.Node { return push(plan, nil) }

// predicate is a condition on its way down.
type predicate struct {
	*expr.Expr
	// copied says that a filter above applies it again, or that others imply it. It is then lenient if it can fail.
	copied bool
}

// push returns node's rows that meet the predicates, which are in the order in which they are to be tried.
func push(node logical.Node, predicates []predicate) logical.Node {
	var staying []predicate
	// through pushes into a node's one input whatever reads only some columns, which it has too.
	through := func(u *logical.Unary, passing logical.Set) {
		var below []predicate
		below, staying = divide(predicates, false, func(e *expr.Expr) *expr.Expr { return onlyIf(passing.Covers(e), e) })
		u.Input = push(u.Input, below)
	}
	switch n := node.(type) {
	case *logical.Filter:
		var own []predicate
		for _, e := range n.Conditions {
			own = append(own, predicate{e, n.Lenient})
		}
		return push(n.Input, append(own, predicates...))
	case *logical.Project:
		var below []predicate
		below, staying = divide(predicates, true, inlining(n))
		n.Input = push(n.Input, below)
	case *logical.Union:
		staying = pushIntoUnion(n, predicates)
	case *logical.Join:
		staying = pushIntoJoin(n, predicates)
	case *logical.Aggregate:
		through(&n.Unary, wholeSets(n.Keys, n.Measures, nil))
	case *logical.Window:
		through(&n.Unary, wholeSets(n.By, n.Measures, n.Order))
	case *logical.Sort:
		// Untyped text goes by time only if every cell is one, so its order depends on all the rows.
		free := n.Top == 0 && !slices.ContainsFunc(n.Keys, func(k logical.SortKey) bool { return k.Type.Untyped() })
		through(&n.Unary, onlyIf(free, logical.SetOf(n.Columns().IDs()...)))
	case *logical.Number:
		through(&n.Unary, logical.SetOf(n.Input.Columns().IDs()...))
	case *logical.Unnest:
		through(&n.Unary, logical.SetOf(n.Input.Columns().IDs()...))
	case *logical.Unpivot:
		through(&n.Unary, logical.SetOf(n.Kept.IDs()...))
	case *logical.Scan, *logical.Limit, *logical.Sample, *logical.Program, *logical.Describe, *logical.Pivot, *logical.Transpose:
		staying = predicates
		for _, input := range node.Inputs() {
			*input = push(*input, nil)
		}
	}
	return filtered(node, staying)
}

// onlyIf returns a value, or else the zero of its type.
func onlyIf[T any](condition bool, value T) (zero T) {
	if condition {
		return value
	}
	return zero
}

// divide sorts predicates into those that go below a node and those that stay above it. One that can fail may do both. move returns
// a condition as it would be below, or nil. sameRows says that the node neither adds nor drops a row.
func divide(predicates []predicate, sameRows bool, move func(*expr.Expr) *expr.Expr) (below, above []predicate) {
	for _, p := range predicates {
		moved := move(p.Expr)
		stays := moved == nil || moved.CanFail() && !p.copied && (!sameRows || len(above) > 0)
		if stays {
			above = append(above, p)
		}
		if moved != nil {
			below = append(below, predicate{moved, p.copied || stays})
		}
	}
	return below, above
}

// filtered returns the rows of node that meet the predicates.
func filtered(node logical.Node, predicates []predicate) logical.Node {
	var strict, lenient []*expr.Expr
	for _, p := range predicates {
		isSame := func(e *expr.Expr) bool { return expr.Same(e, p.Expr) }
		switch {
		case slices.ContainsFunc(strict, isSame) || p.copied && slices.ContainsFunc(lenient, isSame):
		case p.copied && p.CanFail():
			lenient = append(lenient, p.Expr)
		default:
			strict = append(strict, p.Expr)
		}
	}
	if strict != nil {
		node = &logical.Filter{Unary: logical.Over(node), Conditions: strict}
	}
	if lenient != nil {
		node = &logical.Filter{Unary: logical.Over(node), Conditions: lenient, Lenient: true}
	}
	return node
}

// inlining returns the function that puts a projection's expressions in place of their columns. They are then worked out twice,
// which pays only if the condition can go on to spare a costlier node some rows.
func inlining(p *logical.Project) func(*expr.Expr) *expr.Expr {
	computed := p.Computed()
	return func(e *expr.Expr) *expr.Expr {
		if !slices.ContainsFunc(e.Columns(), func(id int) bool { return computed[id] != nil }) {
			return e
		}
		inlined := e.Substitute(func(id int) *expr.Expr { return computed[id] })
		return onlyIf(gainsBelow(p.Input, inlined), inlined)
	}
}

// gainsBelow reports whether a condition on a node's columns is likely to get past work that depends on how many rows there are.
func gainsBelow(node logical.Node, e *expr.Expr) bool {
	switch n := node.(type) {
	case *logical.Filter:
		return gainsBelow(n.Input, e)
	case *logical.Project:
		return inlining(n)(e) != nil && gainsBelow(n.Input, e)
	case *logical.Aggregate:
		return wholeSets(n.Keys, n.Measures, nil).Covers(e)
	case *logical.Window:
		return wholeSets(n.By, n.Measures, n.Order).Covers(e)
	case *logical.Join:
		return !n.IsWall()
	default:
		return false
	}
}

// wholeSets returns the keys on which a condition keeps or drops whole groups or partitions, and leaves the others' values as they are.
func wholeSets(keys logical.Columns, measures []logical.Measure, order []logical.WindowKey) logical.Set {
	// Rows are numbered among all, and untyped text goes by time only if every row's cell is one.
	if slices.ContainsFunc(measures, func(m logical.Measure) bool { return m.Call.Kind == aggregates.Locate || m.Call.OrdersText() }) ||
		slices.ContainsFunc(order, func(k logical.WindowKey) bool { return k.Value.Type.Kind == column.Text }) {
		return nil
	}
	set := logical.Set{}
	for _, k := range keys {
		set[k.ID] = !k.Type.Contains(column.Kind.IsFloat) // -0 and 0 are one key, and a condition can tell them apart
	}
	return set
}

// pushIntoUnion gives a predicate to each input that has its columns in the union's types. It returns those that some input lacks.
func pushIntoUnion(u *logical.Union, predicates []predicate) (staying []predicate) {
	positionOf, stays := u.Columns().Positions(), make([]bool, len(predicates))
	moved := make([][]*expr.Expr, len(u.Sources))
	for i, source := range u.Sources {
		columns := source.Columns()
		sourceAt := columns.Positions()
		converts := func(id int) bool {
			c := u.Output[positionOf(id)]
			return c.From[i] == logical.None || !columns[sourceAt(c.From[i])].Type.Equal(c.Type)
		}
		for at, p := range predicates {
			var e *expr.Expr
			if u.MergeBy == nil && !slices.ContainsFunc(p.Columns(), converts) { // a merge checks the order of every row
				e = p.Renumber(func(id int) int { return u.Output[positionOf(id)].From[i] })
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
				below = append(below, predicate{e, predicates[at].copied || stays[at]})
			}
		}
		u.Sources[i] = push(u.Sources[i], below)
	}
	return staying
}
