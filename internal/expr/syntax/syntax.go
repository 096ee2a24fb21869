// Package syntax parses SQL expressions and statements into trees that know no columns, types or functions.
package syntax

import "github.com/tenon/tenon/internal/spec"

// Kind says what a Node is.
type Kind uint8

// The kinds.
const (
	NameNode      Kind = iota // Text, after an optional Qualifier
	StringNode                // Text
	NumberNode                // Text
	ParameterNode             // Text is its number, from 0
	CastNode                  // Text is the type, and Qualifier the word for the cast, if there was one
	CallNode                  // Text is an operator, a function, or a keyword such as "null"
	// SubqueryNode is the one value of a Query. Or else Text is "exists", or the sign by which Args compare with any of its rows.
	SubqueryNode
	// ColumnNode stands for a column that a * has given. Text is its name, and Qualifier tells it from all others.
	ColumnNode
)

// Node is parsed, but not bound. Forms such as "between" and "not like" are already spelt out in simpler ones,
// so one node may be an argument of several.
type Node struct {
	Kind            Kind
	Text, Qualifier string
	Args            []*Node
	Marks           Marks   // of a call
	Owner           *Node   // of a name: all before its last dot
	Over            *Window // of a call
	Query           Query
	Span
}

// Marks are the words that may stand among an aggregate's arguments. Its own are followed by the keys of its order, and then by
// its condition, if it is Filtered.
type Marks struct {
	Star, Distinct, IgnoreNulls, RespectNulls, Filtered bool
	// Directions has a byte for each key, with the bits below.
	Directions string
}

// The bits of a direction.
const (
	Descending = 1 << iota
	NullsFirst
)

// row is the call that a list in brackets is.
const row = "row"

// Members returns those of a row such as (a, b). Anything else is its own one member.
func (n *Node) Members() []*Node {
	if n.Calls(row) {
		return n.Args
	}
	return []*Node{n}
}

// Calls reports whether the node is a call of an operator or a function.
func (n *Node) Calls(name string) bool { return n.Kind == CallNode && n.Text == name }

// Conjuncts returns the parts that "and" joins in a tree, which may be nil.
func (n *Node) Conjuncts() []*Node {
	switch {
	case n == nil:
		return nil
	case n.Calls("and"):
		return append(n.Args[0].Conjuncts(), n.Args[1].Conjuncts()...)
	}
	return []*Node{n}
}

// Find returns the outermost nodes of a tree, which may be nil, that meet a test. It looks into windows, and not into queries.
func (n *Node) Find(test func(*Node) bool) (found []*Node) {
	seen := map[*Node]bool{nil: true}
	var visit func(...*Node)
	visit = func(nodes ...*Node) {
		for _, n := range nodes {
			if seen[n] {
				continue
			}
			if seen[n] = true; test(n) {
				found = append(found, n)
				continue
			}
			if visit(n.Args...); n.Over != nil {
				visit(n.Over.Partition...)
				for _, k := range n.Over.Order {
					visit(k.Value)
				}
			}
		}
	}
	visit(n)
	return found
}

// Replace returns the tree with another node in place of each that meets a test.
func (n *Node) Replace(test func(*Node) bool, with *Node) *Node {
	done := map[*Node]*Node{}
	var replace func(*Node) *Node
	replace = func(n *Node) *Node {
		switch {
		case test(n):
			return with
		case len(n.Args) == 0:
			return n
		case done[n] == nil:
			changed := *n
			changed.Args, done[n] = make([]*Node, len(n.Args)), &changed
			for i, arg := range n.Args {
				changed.Args[i] = replace(arg)
			}
		}
		return done[n]
	}
	return replace(n)
}

// Parse reads one expression.
func Parse(source spec.Expression) (*Node, error) {
	return parse(source.Text, len(source.Parameters), func(p *parser) *Node { return p.expression(0) })
}
