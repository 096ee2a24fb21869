package expr

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/spec"
)

// Aggregates are the functions of many rows that an expression may call. Their values are worked out elsewhere.
type Aggregates struct {
	Names []string
	// Scope finds the columns in their arguments.
	Scope Scope
	// Bind returns what stands for a call's value, such as a Reference to a column that will hold it. If that
	// is an amount when its argument is, as a sum is, it should pass through InCurrencyOf.
	Bind func(Call) (*Expr, error)
}

// Call is a call of an aggregate.
type Call struct {
	Name string
	Args []*Expr
	syntax.Marks
	syntax.Span
}

// BindAggregates binds a list such as "sum(x) as total, max(x) - min(x)". scope finds the names outside aggregates.
func BindAggregates(source spec.Expression, scope Scope, aggregates Aggregates) ([]Named, error) {
	b := newBinder(scope, source.Parameters)
	b.aggregates = &aggregates
	return b.columns(source, nil)
}

func (b binder) aggregate(n *syntax.Node) (*Expr, error) {
	call, inner := Call{Name: n.Text, Marks: n.Marks, Span: n.Span}, newBinder(b.aggregates.Scope, b.parameters)
	for _, arg := range n.Args {
		e, err := inner.whole(arg)
		if err != nil {
			return nil, err
		}
		call.Args = append(call.Args, e)
	}
	return b.aggregates.Bind(call)
}

// ColumnName returns the name of the column that the expression merely names, or nothing.
func (e *Expr) ColumnName() string { return e.name }

// Constant returns the text of an expression that reads no column and is not null.
func (e *Expr) Constant() (string, bool) {
	text, ok := e.constantText()
	return string(text), ok
}

// AsFloat returns numbers, or text that spells them, as the nearest float64.
func (e *Expr) AsFloat() (*Expr, error) {
	if e.class != eval.FloatClass {
		return as(e, eval.FloatClass)
	}
	return widened(e), nil
}

// AsInt returns whole numbers, or text that spells them, as int64.
func (e *Expr) AsInt() (*Expr, error) { return asInt(e) }

// AsSummand returns untyped text that holds lengths of time as durations, and anything else as it is.
func (e *Expr) AsSummand() (*Expr, error) {
	switch isDurations, inDoubt, err := spellingOf(e).HoldsDurations(); {
	case inDoubt:
		return e, diag.Errorf(diag.DataError, "in `%s`: the m of cells like 5m may be minutes, metres or millions", e.Excerpt()).
			Hintf("for minutes, cast with ::duration; otherwise remove the m with replace()")
	case !isDurations:
		return e, err
	}
	return load(cast(e.Span, e, column.Caster{To: duration(column.Micro)})), nil
}

// Otherwise returns e where present is not null, and fallback elsewhere.
func (e *Expr) Otherwise(present, fallback *Expr) (*Expr, error) {
	if e.Type.Kind.IsNested() || fallback.Type.Kind.IsNested() {
		return nil, fallback.Errorf("a list, struct or map can have no default")
	}
	return choose(e.Span, []*Expr{isNull(e.Span, present), fallback, e})
}
