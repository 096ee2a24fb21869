// Package logical describes a query as a tree of relational operations, which says what the rows are and not how to get them.
//
// Every column has an ID that is unique in its query, and that it keeps for as long as it passes through nodes with its values
// unchanged. Expressions name columns by those, so a rule can move an expression without rewriting it.
package logical

import (
	"slices"

	"github.com/tenon/tenon/internal/expr"
)

// Node is a relational operation. Its rows have an order, which a rewrite must keep unless nothing above it can tell.
//
//sumtype:decl
type Node interface {
	Columns() Columns
	// Inputs returns where the node keeps its inputs, so that a rule can replace them.
	Inputs() []*Node
	// Name tells the node's rows apart in a message.
	Name() string
	describe() (title string, details []string)
}

// Unary is what a node with one input embeds. Unless the node says otherwise, it has that input's columns and name.
type Unary struct{ Input Node }

// Columns implements Node.
func (u *Unary) Columns() Columns { return u.Input.Columns() }

// Inputs implements Node.
func (u *Unary) Inputs() []*Node { return []*Node{&u.Input} }

// Name implements Node.
func (u *Unary) Name() string { return u.Input.Name() }

// Over returns the Unary of an input.
func Over(input Node) Unary { return Unary{input} }

// Rewrite puts rule's result in place of each node, from the leaves up. It changes the plan that it is given.
func Rewrite(node Node, rule func(Node) Node) Node {
	for _, input := range node.Inputs() {
		*input = Rewrite(*input, rule)
	}
	return rule(node)
}

// Contains reports whether a plan, or a subplan of it, has a node that meets a test.
func Contains(plan Node, test func(Node) bool) bool {
	var has func(node Node) bool
	has = func(node Node) bool {
		return test(node) || slices.ContainsFunc(node.Inputs(), func(input *Node) bool { return has(*input) })
	}
	return has(plan) || slices.ContainsFunc(Subplans(plan), func(s *Subplan) bool { return has(s.Root) })
}

// Expressions returns where a node keeps its own.
func Expressions(node Node) (places []**expr.Expr) {
	add := func(list []*expr.Expr) {
		for i := range list {
			places = append(places, &list[i])
		}
	}
	var measures []Measure
	switch n := node.(type) {
	case *Filter:
		add(n.Conditions)
	case *Project:
		add(n.Values)
	case *Join:
		if add(n.Conditions); n.AsOf != nil {
			add(n.AsOf.Coordinates[:])
		}
	case *Aggregate:
		measures = n.Measures
	case *Window:
		measures = n.Measures
		for i := range n.Order {
			places = append(places, &n.Order[i].Value)
		}
	default:
	}
	for _, m := range measures {
		add(m.Call.Args)
	}
	return places
}

// Blocks reports whether a node reads all its input before it gives a row.
func Blocks(node Node) bool {
	switch node.(type) {
	case *Sort, *Aggregate, *Window, *Sample, *Pivot, *Transpose, *Describe, *Profile, *Cluster:
		return true
	default:
		return false
	}
}

// PassesRows reports whether a node is a filter or a projection, each of whose rows is one of its input's.
func PassesRows(node Node) bool {
	switch node.(type) {
	case *Filter, *Project:
		return true
	default:
		return false
	}
}

// MustFinish reports whether stopping a plan early would lose a check, or rows that are set aside.
func MustFinish(plan Node) bool {
	return Contains(plan, func(node Node) bool {
		j, _ := node.(*Join)
		program, _ := node.(*Program)
		scan, _ := node.(*Scan)
		groups, _ := node.(*Aggregate)
		return j != nil && j.OwesAccount() || groups != nil && groups.SortedBy != nil || program != nil && program.Errors != nil || scan != nil && scan.Origin != nil && MustFinish(scan.Origin)
	})
}
