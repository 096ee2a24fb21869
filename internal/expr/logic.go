package expr

import (
	"cmp"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// Not returns the negation of a condition.
func Not(e *Expr) *Expr { return not(e.Span, e) }

func not(at syntax.Span, e *Expr) *Expr {
	return operator{identity: identity{kind: notOp}, total: true, kernel: strict(eval.Not)}.on(at, eval.BoolClass, e.Type, e)
}

// IsNullCell returns the test for a cell of any type that is null, and not merely spelt as a missing value.
func IsNullCell(e *Expr) *Expr { return isNull(e.Span, e) }

func isNull(at syntax.Span, e *Expr) *Expr {
	if e.Type.Kind.IsNested() && e.op.kind == loadOp { // which would print every value
		e = stored(e)
	}
	find := func(_ *Expr, _ *worker, inputs []eval.Func) eval.Func { return eval.IsNull(inputs[0]) }
	return operator{identity: identity{kind: isNullOp}, total: true, kernel: find}.on(at, eval.BoolClass, column.Of(column.Bool), e)
}

// All returns the condition that all of conditions hold. A row that one makes false cannot fail in a later one.
func All(conditions []*Expr) *Expr { return joined(andOp, conditions) }

// Any returns the condition that one of conditions holds. A row that one makes true cannot fail in a later one.
func Any(conditions []*Expr) *Expr { return joined(orOp, conditions) }

func joined(k kind, conditions []*Expr) *Expr {
	switch len(conditions) {
	case 0:
		return Bool(k == andOp)
	case 1:
		return conditions[0]
	}
	return connect(conditions[0].Span, k, conditions)
}

// connect is "and", where false is decisive, or "or", where true is. A row that one argument decides cannot fail in a
// later one, so that `b <> 0 and a / b > 1` is safe.
func connect(at syntax.Span, k kind, args []*Expr) *Expr {
	op := operator{identity: identity{kind: k}, total: true, kernel: func(_ *Expr, w *worker, inputs []eval.Func) eval.Func {
		return w.Connect(eval.Bit(k == orOp), inputs)
	}}
	return op.on(at, eval.BoolClass, column.Of(column.Bool), args...)
}

func notDistinct(at syntax.Span, args []*Expr) (*Expr, error) {
	same, err := compare(at, Equal, args[0], args[1])
	if err != nil {
		return nil, err
	}
	op := operator{identity: identity{kind: notDistinctOp}, total: true, kernel: chooseRows}
	bothNull := connect(at, andOp, []*Expr{isNull(at, same.args[0]), isNull(at, same.args[1])})
	return op.on(at, eval.BoolClass, same.Type, isNull(at, same), bothNull, same), nil
}

func allPresent(args []*Expr) (present []*Expr) {
	for _, e := range args {
		present = append(present, e.Present())
	}
	return present
}

func coalesce(at syntax.Span, args []*Expr) (*Expr, error) {
	var cases []*Expr
	args = allPresent(args)
	for _, e := range args[:len(args)-1] {
		cases = append(cases, not(at, isNull(at, e)), e)
	}
	return chooseAmong("coalesce", at, append(cases, args[len(args)-1]))
}

func nullIf(at syntax.Span, args []*Expr) (*Expr, error) {
	same, err := compare(at, Equal, args[0], args[1])
	if err != nil {
		return nil, err
	}
	return choose(at, []*Expr{same, nulls(at, eval.NullClass, column.Of(column.Null)), args[0]})
}

// extreme returns the argument that beats every other, leaving nulls out.
func extreme(name string, beats Outcomes) binding {
	const mostArguments = 16 // each is compared with every later one
	return func(at syntax.Span, args []*Expr) (*Expr, error) {
		if len(args) > mostArguments {
			return nil, at.Errorf("%s takes at most %d arguments", name, mostArguments)
		}
		var cases []*Expr
		args = allPresent(args)
		for i, e := range args[:len(args)-1] {
			tests := []*Expr{not(at, isNull(at, e))}
			for _, other := range args[i+1:] {
				wins, err := compare(at, beats|Equal, e, other)
				if err != nil {
					return nil, err
				}
				tests = append(tests, connect(at, orOp, []*Expr{isNull(at, other), wins}))
			}
			cases = append(cases, connect(at, andOp, tests), e)
		}
		return chooseAmong(name, at, append(cases, args[len(args)-1]))
	}
}

// concatWith puts the separator before each text, and then drops the first.
func concatWith(at syntax.Span, args []*Expr) (*Expr, error) {
	var failed error
	apply := func(name string, args ...*Expr) *Expr {
		e, err := call(at, name, args...)
		if failed = cmp.Or(failed, err); err != nil {
			return args[0]
		}
		return e
	}
	var parts []*Expr
	for _, e := range args[1:] {
		parts = append(parts, apply("||", args[0], e))
	}
	e := apply("substring", apply("concat", parts...), apply("+", apply("length", args[0]), Int(1)))
	return e, failed
}

const nullAsEmpty = "null as empty"

// textOrEmpty is asText, with empty text for null.
func textOrEmpty(e *Expr) (*Expr, error) {
	return chooseAmong(nullAsEmpty, e.Span, []*Expr{isNull(e.Span, e), textConstant(e.Span, ""), asText(e)})
}

// unify returns the class and the type that hold all of results. Text makes all text, so that its cells stay as they are.
func unify(at syntax.Span, results []*Expr) (c eval.Class, t column.Type, err error) {
	for _, e := range results {
		switch {
		case e.class == eval.NullClass:
		case c == eval.NullClass:
			c, t = e.class, e.Type
		case c == e.class && (c != eval.DateTimeClass || column.Common(t, e.Type).Kind != column.Text):
			t = column.Common(t, e.Type)
		case c == eval.TextClass || e.class == eval.TextClass || c == e.class:
			if c, t = eval.TextClass, column.Common(t, e.Type); t.Kind != column.Text {
				t = column.Common(column.Of(column.Text), t)
			}
		case min(c, e.class) == eval.ExactClass && max(c, e.class) == eval.FloatClass:
			c, t = eval.FloatClass, column.Of(column.Float64)
		default:
			return c, t, at.Errorf("one result is %s, and another is %s", c.String(), e.class.String())
		}
	}
	for _, e := range results {
		if text, ok := e.constantText(); ok && e.class == eval.TextClass {
			t.Spelling = t.Spelling.WithText(text)
		}
	}
	return c, t, nil
}

// If returns then where the condition is true, and otherwise elsewhere, in a type that holds both.
func If(condition, then, otherwise *Expr) (*Expr, error) {
	return choose(then.Span, []*Expr{condition, then, otherwise})
}

// chooseAmong is choose for a function whose arguments are the results.
func chooseAmong(name string, at syntax.Span, args []*Expr) (*Expr, error) {
	e, err := choose(at, args)
	if err != nil {
		return nil, err
	}
	return e.called(name), nil
}

// choose takes conditions and results in turn, and last the result for no condition.
func choose(at syntax.Span, args []*Expr) (*Expr, error) {
	results := results(args)
	c, t, err := unify(at, results)
	for i := 0; i < len(args) && err == nil; i++ {
		if i%2 == 1 || i == len(args)-1 {
			args[i], err = as(args[i], c)
		} else {
			args[i], err = as(args[i], eval.BoolClass)
		}
	}
	if err != nil {
		return nil, err
	}
	e := choice.on(at, c, t, args...)
	if c != eval.TextClass { // text has the spelling of all its results
		e = e.InCurrencyOf(results...)
	}
	return e, nil
}

var choice = operator{identity: identity{kind: caseOp}, total: true, kernel: chooseRows}

func chooseRows(e *Expr, w *worker, inputs []eval.Func) eval.Func { return w.Choose(e.class, inputs) }
