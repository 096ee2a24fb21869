package optimize

import (
	"slices"

	"github.com/tenon/tenon/internal/expr"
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
	// from is the filter that it was written in.
	from *logical.Filter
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
			own = append(own, predicate{e, n.Lenient, n})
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
		var keys logical.Set
		if predicates != nil { // since asking may read a sample
			keys, n.NotTimes = wholeSets(n.Input, n.Keys, n.Measures, nil)
		}
		through(&n.Unary, keys)
	case *logical.Window:
		var keys logical.Set
		if predicates != nil {
			keys, n.NotTimes = wholeSets(n.Input, n.By, n.Measures, n.Order)
		}
		through(&n.Unary, keys)
	case *logical.Sort:
		// Untyped text goes by time only if every cell is one, and those that are left might be.
		n.NotTimes = predicates != nil && n.Top == 0 && !slices.ContainsFunc(n.Keys, func(k logical.SortKey) bool { return k.Type.Untyped() && !hasNumber(n.Input, k.Reference()) })
		through(&n.Unary, onlyIf(n.NotTimes, logical.SetOf(n.Columns().IDs()...)))
	case *logical.Number:
		through(&n.Unary, logical.SetOf(n.Input.Columns().IDs()...))
	case *logical.Unnest:
		through(&n.Unary, logical.SetOf(n.Input.Columns().IDs()...))
	case *logical.Unpivot:
		through(&n.Unary, logical.SetOf(n.Kept.IDs()...))
	case *logical.Scan, *logical.Shared, *logical.Recursive, *logical.Working, *logical.Limit, *logical.Sample, *logical.Program, *logical.Describe, *logical.Pivot, *logical.Transpose,
		*logical.Changes, *logical.Profile, *logical.Cluster:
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
			below = append(below, predicate{moved, p.copied || stays, p.from})
		}
	}
	return below, above
}

// filtered returns the rows of node that meet the predicates.
func filtered(node logical.Node, predicates []predicate) logical.Node {
	var applied, lenient []*expr.Expr
	var last, from *logical.Filter
	for _, p := range predicates {
		isSame := func(e *expr.Expr) bool { return expr.Same(e, p.Expr) }
		switch {
		case slices.ContainsFunc(applied, isSame) || p.copied && slices.ContainsFunc(lenient, isSame):
		case p.copied && p.CanFail():
			lenient = append(lenient, p.Expr)
		default:
			// A null drops a row from an earlier filter, but within one it spares the row no later condition.
			if last == nil || p.CanFail() && p.from != from {
				last, from = &logical.Filter{Unary: logical.Over(node)}, p.from
				node = last
			}
			last.Conditions, applied = append(last.Conditions, p.Expr), append(applied, p.Expr)
		}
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
		return logical.SetOf(n.Keys.IDs()...).Covers(e)
	case *logical.Window:
		return logical.SetOf(n.By.IDs()...).Covers(e)
	case *logical.Join:
		return !n.IsWall()
	default:
		return false
	}
}
