package expr

import (
	"math"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
)

// This file answers a planner's questions about a tree.

// Columns returns the IDs of the columns that the expression reads, ascending.
func (e *Expr) Columns() []int { return e.columns }

// Column returns the ID of the column that the expression merely names, or -1.
func (e *Expr) Column() (id int, ok bool) {
	if !e.isColumn() {
		return -1, false
	}
	return e.columns[0], true
}

func (e *Expr) isColumn() bool { return e.op.kind == loadOp && e.args[0].op.kind == columnOp }

// Source returns the column that the expression merely reads and converts, as price is in `price > 5` on untyped text.
func (e *Expr) Source() (id int, ok bool) {
	for e.op.kind == loadOp || e.op.kind == convertOp || e.op.kind == castOp {
		e = e.args[0]
	}
	if e.op.kind != columnOp {
		return -1, false
	}
	return e.columns[0], true
}

// CanFail reports whether some row may make the expression an error, or give a value that its type cannot hold.
func (e *Expr) CanFail() bool { return e.fails || stored(e).fails }

// Conjuncts returns the parts that "and" joins, at any depth, in order and once each. Anything else is its own one part.
func (e *Expr) Conjuncts() []*Expr { return e.parts(andOp) }

// Disjuncts is Conjuncts for "or".
func (e *Expr) Disjuncts() []*Expr { return e.parts(orOp) }

func (e *Expr) parts(k kind) []*Expr { return e.appendParts(nil, k, map[fingerprint]bool{}) }

func (e *Expr) appendParts(parts []*Expr, k kind, seen map[fingerprint]bool) []*Expr {
	if seen[e.fingerprint] {
		return parts
	}
	if seen[e.fingerprint] = true; e.op.kind != k {
		return append(parts, e)
	}
	for _, arg := range e.args {
		parts = arg.appendParts(parts, k, seen)
	}
	return parts
}

// Negated returns what the expression is the "not" of, if it is one.
func (e *Expr) Negated() (inner *Expr, ok bool) {
	if e.op.kind != notOp {
		return nil, false
	}
	return e.args[0], true
}

// NullTest returns the operand of an "is null".
func (e *Expr) NullTest() (operand *Expr, ok bool) {
	if e.op.kind != isNullOp {
		return nil, false
	}
	if operand = e.args[0]; operand.Type.Kind.IsNested() && operand.class == eval.NullClass {
		operand = load(operand)
	}
	return operand, true
}

// NotDistinct returns the equality within an "is not distinct from", which also holds where both its sides are null.
func (e *Expr) NotDistinct() (Comparison, bool) {
	if e.op.kind != notDistinctOp {
		return Comparison{}, false
	}
	return e.args[len(e.args)-1].Comparison()
}

// InList returns the subject of an "in" that is a lookup, and the length of its list. Any other "in" is an "or" of equalities.
func (e *Expr) InList() (subject *Expr, n int, ok bool) {
	if e.op.kind != inOp {
		return nil, 0, false
	}
	return e.args[0], len(e.op.list), true
}

// Truth returns whether a condition that is a constant is true. Null is not.
func (e *Expr) Truth() (value, isConstant bool) {
	value, _ = constantOf[bool](e)
	return value, e.op.kind == constantOp
}

// IsNull reports whether the expression is the constant null.
func (e *Expr) IsNull() bool { return e.op.kind == constantOp && e.op.detail == nil }

// Number returns a constant number as the nearest float, and a constant date or timestamp as seconds since 1970.
func (e *Expr) Number() (float64, bool) {
	if x, ok := constantOf[eval.Exact](e); ok {
		return new(eval.Numbers).ToFloat(x), true
	}
	if bits, ok := constantOf[floatBits](e); ok {
		return math.Float64frombits(uint64(bits)), true
	}
	m, ok := constantOf[column.DateTime](e)
	return float64(m.Seconds) + float64(m.Nanos)/1e9, ok
}

// RejectsNulls reports whether a condition is sure not to be true when the given columns are all null.
func (e *Expr) RejectsNulls(isNull func(id int) bool) bool {
	return nullAnalysis{isNull, map[fingerprint]possible{}}.of(e)&mayBeTrue == 0
}

// possible is a set of the results that a node may have. A value that is neither null nor a truth counts as both truths.
type possible uint8

const (
	mayBeFalse possible = 1 << iota
	mayBeTrue
	mayBeNull
	anyValue = mayBeFalse | mayBeTrue
)

func (p possible) when(condition bool) possible { return p * possible(eval.Bit(condition)) }

// nullAnalysis evaluates a tree over sets of results.
type nullAnalysis struct {
	isNull func(id int) bool
	known  map[fingerprint]possible
}

func (a nullAnalysis) of(e *Expr) possible {
	if a.known[e.fingerprint] == 0 {
		args := make([]possible, len(e.args))
		for i, arg := range e.args {
			args[i] = a.of(arg)
		}
		a.known[e.fingerprint] = a.apply(e, args)
	}
	return a.known[e.fingerprint]
}

func (a nullAnalysis) apply(e *Expr, args []possible) (result possible) {
	switch e.op.kind {
	case columnOp:
		return mayBeNull | anyValue.when(!a.isNull(e.columns[0]))
	case constantOp:
		if e.op.detail == nil {
			return mayBeNull
		}
		return mayBeTrue.when(e.op.detail != false) | mayBeFalse.when(e.op.detail != true)
	case notOp:
		return args[0]&mayBeNull | mayBeTrue.when(args[0]&mayBeFalse != 0) | mayBeFalse.when(args[0]&mayBeTrue != 0)
	case packOp:
		return mayBeNull | anyValue
	case isNullOp:
		return mayBeTrue.when(args[0]&mayBeNull != 0) | mayBeFalse.when(args[0] != mayBeNull)
	case andOp, orOp:
		decisive := mayBeFalse << eval.Bit(e.op.kind == orOp)
		result = anyValue &^ decisive
		for _, arg := range args {
			result = result&arg | (result|arg)&(decisive|mayBeNull)
		}
		return result
	case caseOp, notDistinctOp:
		for ; len(args) > 1; args = args[2:] {
			if result |= args[1].when(args[0]&mayBeTrue != 0); args[0] == mayBeTrue {
				return result
			}
		}
		return result | args[0]
	}
	return mayBeNull | anyValue.when(!slices.Contains(args, mayBeNull))
}
