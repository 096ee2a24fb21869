package expr

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/spec"
)

// This file serves the binder of whole statements.

// Special binds a node that only its statement can, such as a name or a subquery. It returns nil for any other.
type Special func(*syntax.Node) (*Expr, error)

// Binder binds the expressions of one clause. It binds the same text once.
type Binder struct{ b binder }

// NewBinder returns one that has a statement's parameters. missing returns the error for a name that special does not know.
func NewBinder(statement spec.Expression, special Special, missing func(qualifier, name string) error) Binder {
	b := newBinder(func(qualifier, name string) (int, column.Field, error) {
		return 0, column.Field{}, missing(qualifier, name)
	}, statement)
	b.special = special
	return Binder{b}
}

// Value binds an expression.
func (b Binder) Value(n *syntax.Node) (*Expr, error) { return b.b.whole(n) }

// Conditions returns the parts of a condition that "and" joins, in order. A nil one has none.
func (b Binder) Conditions(n *syntax.Node) ([]*Expr, error) {
	b.b.onlyTruth = true
	return b.b.conjuncts(n)
}

// Call binds the arguments of an aggregate.
func (b Binder) Call(n *syntax.Node) (Call, error) { return b.b.arguments(n) }

// ReferenceIn is Reference for a column of one of several tables, which are numbered from 1. Text of two tables compares as keys do.
func ReferenceIn(table int, at syntax.Span, id int, field column.Field) *Expr {
	return reference(at, id, field, table)
}

// Apply returns an operator or a function of some arguments.
func Apply(at syntax.Span, name string, args ...*Expr) (*Expr, error) { return call(at, name, args...) }

// Null returns the constant null.
func Null() *Expr { return nulls(syntax.Whole("null"), eval.NullClass, column.Of(column.Null)) }

// Only returns e, and fails in a row in which a count is more than 1.
func (e *Expr) Only(at syntax.Span, count *Expr) *Expr {
	check := operator{identity: identity{name: "at_most_one"}, kernel: strict(eval.Kernel{Each: func(r *eval.Row) error {
		if r.Int(0) > 1 {
			return diag.Errorf(diag.DataError, "the subquery gives %s, and one value is needed", diag.Count(r.Int(0), "row")).Hintf("use an aggregate, or limit 1")
		}
		return r.SetBool(true)
	}})}.on(at, eval.BoolClass, eval.BoolClass.Type(), count)
	after := func(_ *Expr, _ *worker, inputs []eval.Func) eval.Func {
		return inputs[0].Then(func(_ *column.Vector, active column.Bitmap) (*column.Vector, error) { return inputs[1](active) })
	}
	return load(operator{identity: identity{name: "only"}, total: true, kernel: after}.on(at, eval.NullClass, e.Type, check, stored(e)))
}

// Digest returns a binary value that a function makes of each row's cells, in their columns' forms. start gives one goroutine's
// function, and detail tells it from any other.
func Digest(detail any, cells []*Expr, start func() func(dst []byte, cells []*column.Vector, row int) ([]byte, error)) *Expr {
	digest := func(_ *Expr, w *worker, inputs []eval.Func) eval.Func {
		var out column.Builder
		appendRow, vectors := start(), make([]*column.Vector, len(inputs))
		return func(active column.Bitmap) (_ *column.Vector, err error) {
			for i := 0; i < len(inputs) && err == nil; i++ {
				vectors[i], err = inputs[i](active)
			}
			out.Start(column.Of(column.Binary), w.Batch.Len)
			for row := 0; row < w.Batch.Len && err == nil; row++ {
				var grown []byte
				grown, err = appendRow(out.Text(), vectors, row)
				out.SetAppended(row, grown)
			}
			return out.Finish(), err
		}
	}
	args := make([]*Expr, len(cells))
	for i, e := range cells {
		args[i] = stored(e)
	}
	op := operator{identity: identity{kind: packOp, name: "digest", detail: detail}, kernel: digest}
	return load(op.on(syntax.Whole("the row"), eval.NullClass, column.Of(column.Binary), args...))
}

// StandsFor reports whether a column that holds e's values can take its place, and has equal cells just where those are equal.
func (e *Expr) StandsFor() bool { return e.class == eval.ClassOf(e.Type) }

// Replace returns the tree with another part in place of each that is the Same as one.
func (e *Expr) Replace(part, with *Expr) *Expr {
	part = part.Rewrite(func(node *Expr) *Expr { return node }) // as it will be when it is met
	return e.Rewrite(func(node *Expr) *Expr {
		if Same(node, part) {
			return with
		}
		return node
	})
}

// CommonType returns the type in which SQL puts two columns end to end. Numbers stay numbers, though that may round or refuse some.
func CommonType(a, b column.Type) column.Type {
	t := column.Common(a, b)
	if a.Untyped() && !a.Numeric {
		a, b = b, a
	}
	switch {
	case t.Kind == column.Text && a.HoldsNumbers() && b.Spelling.Seems(column.Decimal):
		return column.Numbers
	case t.Kind == column.Text && !a.HoldsNumbers() && b.Spelling.Seems(a.Kind):
		return a
	case t.Kind != column.Text || !a.Kind.IsNumber() || !b.Kind.IsNumber():
		return t
	case a.Kind.IsFloat() || b.Kind.IsFloat():
		return column.Of(column.Float64)
	}
	return decimal(int(max(a.Scale, b.Scale)))
}

// As returns e's values in a type that CommonType has given.
func (e *Expr) As(t column.Type) *Expr {
	switch {
	case t.Numeric && e.class == eval.TextClass:
		if numbers, err := as(e, eval.ExactClass); err == nil {
			return numbers
		}
	case e.Type.Equal(t):
		return e
	case e.class == eval.TextClass && !t.Kind.HasViews():
		return load(cast(e.Span, e, column.Caster{To: t}))
	}
	if t.Kind == column.Float64 && e.class == eval.ExactClass {
		return e.converted(toFloat, eval.FloatClass, t, eval.ToFloat())
	}
	return load(castWith(e.Span, stored(e), column.Caster{To: t}))
}

// InTable returns the same values, as those of a table that has a number.
func (e Expr) InTable(table int) *Expr {
	if len(e.columns) > 0 {
		e.input = table
	}
	return &e
}

// Declared returns constant text as text by declaration, so that it is never taken for a number, and anything else as it is.
func (e *Expr) Declared() *Expr {
	if e.class != eval.TextClass || e.Type.Kind != column.Text || e.varies {
		return e
	}
	return e.typed(column.Of(column.String))
}

// Members returns those of the struct that an item spreads.
func (b Binder) Members(it syntax.Item) ([]Named, error) { return b.b.members(it) }
