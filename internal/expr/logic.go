package expr

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/kernel/gather"
)

func logicFunctions() map[string]function {
	truth := func(text string) function {
		return function{0, 0, func(at syntax.Span, _ []*Expr) (*Expr, error) { return as(textConstant(at, text), boolClass) }}
	}
	connective := func(k kind) function {
		return taking(0, []class{boolClass, boolClass}, func(at syntax.Span, args []*Expr) (*Expr, error) { return connect(at, k, args), nil })
	}
	return map[string]function{
		"true": truth("true"), "false": truth("false"), "and": connective(andOp), "or": connective(orOp),
		"null": {0, 0, func(at syntax.Span, _ []*Expr) (*Expr, error) {
			return nulls(at, nullClass, column.Of(column.Null)), nil
		}},
		"not":     taking(0, []class{boolClass}, func(at syntax.Span, args []*Expr) (*Expr, error) { return not(at, args[0]), nil }),
		"is null": {1, 1, func(at syntax.Span, args []*Expr) (*Expr, error) { return isNull(at, args[0].Present()), nil }},
		"in":      {2, many, in}, "is not distinct from": {2, 2, notDistinct}, "case": {3, many, choose}, "if": {3, 3, choose},
		"coalesce": {1, many, coalesce}, "ifnull": {2, 2, coalesce}, "nullif": {2, 2, nullIf},
		"least": extreme("least", Less), "greatest": extreme("greatest", Greater),
	}
}

// Not returns the negation of a condition.
func Not(e *Expr) *Expr { return not(e.Span, e) }

func not(at syntax.Span, e *Expr) *Expr {
	return operation{identity: identity{kind: notOp}, total: true, step: Step{Op: opNot}, class: boolClass, t: e.Type, all: func(b *column.Builder, args []*column.Vector) *column.Vector {
		out := b.Start(args[0].Type, args[0].Len)
		for i := range out.Data {
			out.Data[i] = args[0].Data[i] ^ 1
		}
		return out
	}}.on(at, e)
}

// IsNullCell returns the test for a cell of any type that is null, and not merely spelt as a missing value.
func IsNullCell(e *Expr) *Expr { return isNull(e.Span, e) }

func isNull(at syntax.Span, e *Expr) *Expr {
	if e.Type.Kind.IsNested() && e.op.kind == loadOp { // which would print every value
		e = stored(e)
	}
	return operator{identity: identity{kind: isNullOp}, total: true, step: Step{Op: opIsNull}, kernel: findNulls}.on(at, boolClass, column.Of(column.Bool), e)
}

func findNulls(_ *Expr, _ *worker, inputs []evaluate) evaluate {
	var b column.Builder
	return inputs[0].then(func(v *column.Vector, _ column.Bitmap) (*column.Vector, error) {
		out := b.Start(column.Of(column.Bool), v.Len)
		clear(out.Data)
		for i := range v.Valid.Zeros(v.Len) {
			out.Data[i] = 1
		}
		return out, nil
	})
}

// having returns the word of a bitmap, at the given position, of the rows in which a Bool vector has the value.
func having(v *column.Vector, w int, value byte) (word uint64) {
	for i, truth := range v.Data[w*64 : min(w*64+64, v.Len)] {
		word |= uint64(truth^value^1) << (i & 63)
	}
	if v.Valid != nil {
		word &= v.Valid[w]
	}
	return word
}

func copyActive(dst, active column.Bitmap, n int) column.Bitmap {
	dst = dst.Filled(n)
	copy(dst, active)
	return dst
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
	decisive := boolByte(k == orOp)
	op := operator{identity: identity{kind: k}, total: true, step: Step{opConnect, uint32(decisive)}}
	op.kernel = func(_ *Expr, w *worker, inputs []evaluate) evaluate {
		var b column.Builder
		var open column.Bitmap
		return func(active column.Bitmap) (*column.Vector, error) {
			out := b.Start(column.Of(column.Bool), w.batch.Len)
			open = copyActive(open, active, out.Len)
			for _, input := range inputs {
				v, err := input(open)
				if err != nil {
					return nil, err
				}
				for i := range open {
					open[i] &^= having(v, i, decisive)
				}
				propagateNulls(&b, nil, v.Valid)
			}
			for i := range out.Data {
				out.Data[i] = decisive ^ byte(open[i/64]>>(i&63)&1)
			}
			for i := range out.Valid {
				out.Valid[i] |= ^open[i]
			}
			return out, nil
		}
	}
	return op.on(at, boolClass, column.Of(column.Bool), args...)
}

func notDistinct(at syntax.Span, args []*Expr) (*Expr, error) {
	same, err := compare(at, Equal, args[0], args[1])
	if err != nil {
		return nil, err
	}
	op := operator{identity: identity{kind: notDistinctOp}, total: true, step: Step{Op: opChoose}, kernel: chooseRows}
	bothNull := connect(at, andOp, []*Expr{isNull(at, same.args[0]), isNull(at, same.args[1])})
	return op.on(at, boolClass, same.Type, isNull(at, same), bothNull, same), nil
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
	return choose(at, []*Expr{same, nulls(at, nullClass, column.Of(column.Null)), args[0]})
}

// extreme returns the argument that beats every other, leaving nulls out.
func extreme(name string, beats Outcomes) function {
	const mostArguments = 16 // each is compared with every later one
	return function{1, mostArguments, func(at syntax.Span, args []*Expr) (*Expr, error) {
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
	}}
}

// unify returns the class and the type that hold all of results. Text makes all text, so that its cells stay as they are.
func unify(at syntax.Span, results []*Expr) (c class, t column.Type, err error) {
	for _, e := range results {
		switch {
		case e.class == nullClass:
		case c == nullClass:
			c, t = e.class, e.Type
		case c == e.class && (c != momentClass || column.Common(t, e.Type).Kind != column.Text):
			t = column.Common(t, e.Type)
		case c == textClass || e.class == textClass || c == e.class:
			if c, t = textClass, column.Common(t, e.Type); t.Kind != column.Text {
				t = column.Common(column.Of(column.Text), t)
			}
		case min(c, e.class) == exactClass && max(c, e.class) == floatClass:
			c, t = floatClass, column.Of(column.Float64)
		default:
			return c, t, at.Errorf("one result is %s, and another is %s", classNames[c], classNames[e.class])
		}
	}
	for _, e := range results {
		if text, ok := e.constantText(); ok && e.class == textClass {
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
func chooseAmong(function string, at syntax.Span, args []*Expr) (*Expr, error) {
	e, err := choose(at, args)
	if err != nil {
		return nil, err
	}
	return e.called(function), nil
}

// choose takes conditions and results in turn, and last the result for no condition.
func choose(at syntax.Span, args []*Expr) (*Expr, error) {
	results := results(args)
	c, t, err := unify(at, results)
	for i := 0; i < len(args) && err == nil; i++ {
		if i%2 == 1 || i == len(args)-1 {
			args[i], err = as(args[i], c)
		} else {
			args[i], err = as(args[i], boolClass)
		}
	}
	if err != nil {
		return nil, err
	}
	e := choice.on(at, c, t, args...)
	if c != textClass { // text has the spelling of all its results
		e = e.inCurrencyOf(results...)
	}
	return e, nil
}

var choice = operator{identity: identity{kind: caseOp}, total: true, step: Step{Op: opChoose}, kernel: chooseRows}

func chooseRows(e *Expr, w *worker, inputs []evaluate) evaluate {
	return (&chooser{worker: w, class: e.class, inputs: inputs}).evaluate
}

type chooser struct {
	*worker
	class       class
	inputs      []evaluate
	open, taken column.Bitmap
	rows        []uint32
	out, ints   column.Builder
}

func (c *chooser) evaluate(active column.Bitmap) (*column.Vector, error) {
	out := c.out.Nulls(classTypes[c.class], c.batch.Len)
	c.open = copyActive(c.open, active, out.Len)
	for inputs := c.inputs; len(inputs) > 0; inputs = inputs[1:] {
		if c.taken = copyActive(c.taken, c.open, out.Len); len(inputs) > 1 {
			condition, err := inputs[0](c.open)
			if err != nil {
				return nil, err
			}
			for w := range c.taken {
				c.taken[w] &= having(condition, w, 1)
				c.open[w] &^= c.taken[w]
			}
			inputs = inputs[1:]
		}
		result, err := inputs[0](c.taken)
		if err != nil {
			return nil, err
		}
		c.rows = c.taken.Ones(c.rows, out.Len)
		c.copyRows(out, result)
	}
	if c.class == exactClass {
		return narrow(&c.ints, out), nil
	}
	return out, nil
}

func (c *chooser) copyRows(out, result *column.Vector) {
	if c.class != exactClass {
		gather.Overlay(&c.out, out, result, c.rows)
		return
	}
	for _, row := range c.rows {
		if i := int(row); !result.IsNull(i) {
			column.Values[exact](out)[i] = exactAt(result, i)
			out.Valid.Set(i)
		}
	}
}
