package expr

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// conversion identifies an operator that binding adds to give its one argument another form.
func conversion(name string, spelling ...*column.Spelling) identity {
	id := identity{kind: convertOp, name: name}
	copy(id.spellings[:], spelling)
	return id
}

// converted returns e in another class, by a kernel that cannot fail.
func (e *Expr) converted(name string, c eval.Class, t column.Type, k eval.Kernel) *Expr {
	return operator{identity: conversion(name), total: true, kernel: strict(k)}.on(e.Span, c, t, e)
}

// bindCast binds a cast that the user wrote.
func bindCast(n *syntax.Node, arg *Expr) (*Expr, error) {
	t, err := column.ParseType(n.Text)
	from := arg
	switch {
	case err != nil:
		return nil, n.Errorf("%v", err)
	case t.Kind.IsNested():
		return nil, n.Errorf("nothing can be cast to a list, struct or map")
	case arg.class == eval.BoolClass && t.Kind.IsNumber():
		from = arg.converted(toInt, eval.ExactClass, column.Of(column.Int64), eval.ToInt(eval.BoolClass))
	case arg.class == eval.FloatClass && t.Kind == column.Float64:
		from = widened(arg)
	case arg.class == eval.DateTimeClass && t.Kind == column.Date && arg.Type.Kind != column.Time:
		from = arg.converted("to date", eval.DateTimeClass, t, eval.Kernel{Each: eval.ToDate})
	}
	if from.class == eval.TextClass && from.Type.Spelling == nil && t.Kind.Styles() != 0 { // a spelling passes over spaces itself
		if from, err = call(n.Span, "trim", from); err != nil {
			return nil, err
		}
		from.op.identity, from.name = conversion("unspace"), arg.name
		from = from.with(from.args...)
	}
	e := cast(n.Span, asText(from), column.Caster{To: t, NullOnFailure: n.Qualifier == "try_cast", DropTime: true})
	e.op.kind = castOp
	if e = load(e.with(e.args...)); t.Kind.IsNumber() {
		e = e.InCurrencyOf(arg)
	}
	return e, nil
}

const toInt, toFloat, parseText = "to integer", "to float", "parse"

// casting is what tells casts to one type apart.
type casting struct{ nullOnFailure, dropTime bool }

// cast converts text, as an unused caster says, to vectors that load may take.
func cast(at syntax.Span, text *Expr, how column.Caster) *Expr {
	if how.To.Kind.Styles() != 0 {
		how.Spelling = spellingOf(text)
	}
	return castWith(at, text, how)
}

// castWith is cast with the spelling that the caster has, and from vectors of any column's form.
func castWith(at syntax.Span, from *Expr, how column.Caster) *Expr {
	op := operator{identity: conversion("cast", how.Spelling), kernel: func(e *Expr, w *worker, inputs []eval.Func) eval.Func {
		return eval.Cast(how, inputs[0], func(cell *column.CellError) error { return w.fault(e.args[0], cell) })
	}}
	kind := how.To.Kind
	op.detail = casting{how.NullOnFailure, how.DropTime}
	op.total = kind == column.Text || kind == column.Binary || how.NullOnFailure && how.Spelling == nil && kind != column.String
	return op.on(at, eval.NullClass, how.To, from)
}

// widened returns floats as float64, which is the form that they have already.
func widened(e *Expr) *Expr {
	if e.Type.Kind == column.Float64 {
		return e
	}
	same := func(_ *Expr, _ *worker, inputs []eval.Func) eval.Func { return inputs[0] }
	return operator{identity: conversion("widen"), total: true, kernel: same}.on(e.Span, eval.FloatClass, column.Of(column.Float64), e)
}

// Canonical returns a value whose cells are the same just where e's are equal. That is e, unless its numbers each have their own places.
func (e *Expr) Canonical() *Expr {
	if !e.Type.Numeric {
		return e
	}
	return e.converted("canonical", eval.TextClass, column.Of(column.Text), eval.Kernel{Each: eval.ToShortest})
}

// asText prints any class.
func asText(e *Expr) *Expr {
	switch e.class {
	case eval.TextClass:
		return e
	case eval.NullClass:
		return nulls(e.Span, eval.TextClass, eval.TextClass.Type())
	}
	return e.converted("to text", eval.TextClass, eval.TextClass.Type(), eval.Print(e.class, e.Type))
}

// as returns e in class c, converting text, null and exact numbers, or says that it is of the wrong type.
func as(e *Expr, c eval.Class) (*Expr, error) {
	t := column.Of(column.Text)
	if c == eval.FloatClass || c == eval.BoolClass {
		t = c.Type()
	}
	switch {
	case e.class == c:
		return e, nil
	case c == eval.TextClass:
		return asText(e), nil
	case e.class == eval.NullClass && c == eval.ExactClass:
		return nulls(e.Span, c, column.Of(column.Int64)), nil
	case e.class == eval.NullClass:
		return nulls(e.Span, c, t), nil
	case e.class == eval.TextClass && c != eval.NullClass:
		spelling := spellingOf(e)
		return fold(operator{identity: conversion(parseText, spelling), kernel: strict(eval.Parse(c, spelling))}.on(e.Span, c, t, e).InCurrencyOf(e))
	case e.class == eval.ExactClass && c == eval.FloatClass:
		return fold(e.converted(toFloat, c, t, eval.ToFloat()).InCurrencyOf(e))
	}
	return nil, e.Errorf("expected %s, and this is %s", c.String(), e.describe())
}

func (e *Expr) describe() string {
	if e.Type.Kind == column.Text {
		return e.class.String()
	}
	return e.Type.String()
}

// asInt returns e as whole numbers that fit in 64 bits.
func asInt(e *Expr) (_ *Expr, err error) {
	if e.class != eval.FloatClass {
		if e, err = as(e, eval.ExactClass); err != nil {
			return nil, err
		}
	}
	total := e.Type.Kind.IsInteger() && e.Type.Kind != column.Uint64 && (e.op.kind == loadOp || e.op.fits)
	op := operator{identity: conversion(toInt), total: total, fits: true, kernel: strict(eval.ToInt(e.class))}
	whole := op.on(e.Span, eval.ExactClass, column.Of(column.Int64), e)
	if e.class == eval.FloatClass { // whose fraction is an error only in a row that needs it
		return whole, nil
	}
	return fold(whole)
}
