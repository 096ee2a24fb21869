// Package expr binds SQL expressions to columns, and evaluates them a batch at a time.
package expr

import (
	"cmp"
	"hash/maphash"
	"reflect"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// Expr is a node of a bound expression: an operator and its arguments. It never changes, and may be an argument of many others.
// It knows a column by its ID, a number that means that column throughout a query.
type Expr struct {
	// Type is that of the results. A number or a time worked out from text is Text again, since its digits after the
	// point, or its having a clock and a zone, may differ from row to row.
	Type  column.Type
	class eval.Class
	op    operator
	args  []*Expr

	// These are settled at binding, and outlast any rewriting.
	syntax.Span
	name    string           // of the column or member that it stands for, for messages
	input   int              // of a join, from 1, to which all its columns belong; or severalInputs
	varies  bool             // it was not a constant
	amounts *column.Spelling // of the text whose currency its values are in

	// These sum up the tree, and with works them out.
	columns     []int // the IDs that it reads, ascending
	fails       bool  // some row may be an error
	respells    bool  // it consults a Spelling, which may survey a file and keeps a record
	fingerprint fingerprint
}

// kind sorts operators by what a walk must know of them. Up to notOp, they give null if an argument is null.
type kind uint8

const (
	callOp    kind = iota // a function or an infix operator, by its name
	loadOp                // see load
	convertOp             // a conversion that binding added
	castOp                // one that the user wrote
	memberOp
	compareOp // the detail is a comparing
	inOp
	notOp
	columnOp   // the detail is its ID
	constantOp // the detail is its value, or nil
	andOp
	orOp
	isNullOp
	packOp        // makes a value of its arguments, null or not, as a list or a program's function does
	caseOp        // conditions and results in turn, and last the result for no condition
	notDistinctOp // a case whose last result is the equality
)

// identity is all that tells one operator from another. Whatever a kernel depends on must be here, or in the types.
type identity struct {
	kind      kind
	name      string
	detail    any
	spellings [2]*column.Spelling
}

// operator is what a node does with its arguments.
type operator struct {
	identity
	total  bool // no arguments make it fail
	fits   bool // nor give a result that its type cannot hold
	kernel kernel
	list   []*Expr // the constants of an inOp
}

// kernel returns what evaluates a node for one worker, given what evaluates its arguments. It knows those only through e,
// since rewriting replaces them.
type kernel func(e *Expr, w *worker, inputs []eval.Func) eval.Func

// on returns a new node.
func (op operator) on(at syntax.Span, c eval.Class, t column.Type, args ...*Expr) *Expr {
	t.Notation = "" // a pipeline's pattern may not show all of a value that is worked out
	t.Numeric = t.Kind == column.Text && (c == eval.ExactClass || c == eval.NullClass && t.Numeric)
	varies := slices.ContainsFunc(args, func(arg *Expr) bool { return arg.varies })
	return Expr{Type: t, class: c, op: op, Span: at, input: commonInput(args), varies: varies}.with(slices.Clone(args)...)
}

// with returns a copy of the node that has the given arguments.
func (e Expr) with(args ...*Expr) *Expr {
	type shape struct {
		identity
		detail           reflect.Type // which the hash of an interface leaves out, so that "" would be as nothing
		class            eval.Class
		kind             column.Kind
		precision, scale uint8
		unit             column.Unit
		zoned            bool
		size             int32
	}
	t, id := e.Type, e.op.identity
	if id.detail == nil {
		id.detail = struct{}{} // under the tag purego, maphash panics at a nil interface
	}
	e.fingerprint = fingerprintOf(shape{id, reflect.TypeOf(id.detail), e.class, t.Kind, t.Precision, t.Scale, t.Unit, t.Zoned, t.Size})
	e.args, e.columns, e.fails, e.respells = args, nil, !e.op.total, e.op.spellings != [2]*column.Spelling{}
	if e.op.kind == columnOp {
		e.columns = []int{e.op.detail.(int)}
	}
	for _, arg := range args {
		e.columns, e.fails, e.respells = append(e.columns, arg.columns...), e.fails || arg.fails, e.respells || arg.respells
		e.fingerprint = fingerprintOf([2]fingerprint{e.fingerprint, arg.fingerprint})
	}
	slices.Sort(e.columns)
	e.columns = slices.Compact(e.columns)
	return &e
}

// typed returns a copy of the node that has another type of the same class.
func (e Expr) typed(t column.Type) *Expr {
	e.Type = t
	return e.with(e.args...)
}

// called returns a copy of the node whose operator has another name.
func (e Expr) called(name string) *Expr {
	e.op.name = name
	return e.with(e.args...)
}

// fingerprint is a hash of a whole tree. It has 128 bits under random seeds, so trees that differ do not have the same one.
type fingerprint [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func fingerprintOf[T comparable](value T) fingerprint {
	return fingerprint{maphash.Comparable(seeds[0], value), maphash.Comparable(seeds[1], value)}
}

// Same reports whether two expressions apply the same operators to the same columns and constants, however they were written.
func Same(a, b *Expr) bool { return a.fingerprint == b.fingerprint }

// Key stands for an expression in a map. Those that are the Same have one.
type Key fingerprint

// Key returns e's.
func (e *Expr) Key() Key { return Key(e.fingerprint) }

const severalInputs = -1

func commonInput(args []*Expr) (input int) {
	for _, arg := range args {
		if input != 0 && arg.input != 0 && arg.input != input {
			return severalInputs
		}
		input = cmp.Or(input, arg.input)
	}
	return input
}
