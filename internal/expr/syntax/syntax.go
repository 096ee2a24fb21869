// Package syntax parses SQL expressions into trees that know no columns, types or functions.
package syntax

import (
	"fmt"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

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
)

// Node is parsed, but not bound. Forms such as "between" and "not like" are already spelt out in simpler ones,
// so one node may be an argument of several.
type Node struct {
	Kind            Kind
	Text, Qualifier string
	Args            []*Node
	Marks           Marks // of a call
	Owner           *Node // of a name: all before its last dot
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

// Find returns a call of a function within the tree, which may be nil, or else nil.
func (n *Node) Find(function string) (found *Node) {
	if n != nil {
		n.Replace(func(part *Node) bool {
			if found == nil && part.Kind == CallNode && part.Text == function {
				found = part
			}
			return false
		}, nil)
	}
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

// Span is a part of an expression's text.
type Span struct {
	source     string
	start, end int
}

// Whole returns the span of all of a text.
func Whole(text string) Span { return Span{text, 0, len(text)} }

func (s Span) String() string { return s.source[s.start:s.end] }

// Excerpt is the span as messages show it.
func (s Span) Excerpt() string { return diag.Excerpt(s.String(), 0) }

// Errorf returns an error that points at the span.
func (s Span) Errorf(format string, args ...any) *diag.Error {
	place := "at its end"
	if s.start < len(s.source) {
		place = fmt.Sprintf("at character %d (%s)", 1+utf8.RuneCountInString(s.source[:s.start]), s.Excerpt())
	}
	return diag.Errorf(diag.UsageError, "in `%s`, %s: %s", diag.Excerpt(s.source, s.start), place, diag.Textf(format, args...))
}
