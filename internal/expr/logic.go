package expr

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

func logicFunctions() map[string]function {
	truth := func(text string) function {
		return function{0, 0, func(at span, _ []*Expr) (*Expr, error) { return as(textConstant(at, text), boolClass) }}
	}
	connective := func(decisive byte) function {
		return taking(0, []class{boolClass, boolClass}, func(at span, args []*Expr) (*Expr, error) { return connect(at, decisive, args), nil })
	}
	return map[string]function{
		"true": truth("true"), "false": truth("false"), "and": connective(0), "or": connective(1),
		"null":    {0, 0, func(at span, _ []*Expr) (*Expr, error) { return nulls(at, nullClass, column.Of(column.Null)), nil }},
		"not":     taking(0, []class{boolClass}, func(at span, args []*Expr) (*Expr, error) { return not(at, args[0]), nil }),
		"is null": {1, 1, func(at span, args []*Expr) (*Expr, error) { return isNull(at, args[0].Present()), nil }},
		"in":      {2, many, in}, "is not distinct from": {2, 2, notDistinct}, "case": {3, many, choose}, "if": {3, 3, choose},
		"coalesce": {1, many, coalesce}, "ifnull": {2, 2, coalesce}, "nullif": {2, 2, nullIf},
		"least": extreme(Less), "greatest": extreme(Greater),
	}
}

func not(at span, e *Expr) *Expr {
	return operation{class: boolClass, t: e.Type, all: func(b *column.Builder, args []*column.Vector) *column.Vector {
		out := b.Start(args[0].Type, args[0].Len)
		for i := range out.Data {
			out.Data[i] = args[0].Data[i] ^ 1
		}
		return out
	}}.on(at, e).formed(opNot, 0, e)
}

func isNull(at span, e *Expr) *Expr {
	return derive(at, boolClass, column.Of(column.Bool), []*Expr{e}, func(w *worker) evaluate {
		input := e.start(w)
		var b column.Builder
		return func(active column.Bitmap) (*column.Vector, error) {
			v, err := input(active)
			if err != nil {
				return nil, err
			}
			out := b.Start(column.Of(column.Bool), v.Len)
			clear(out.Data)
			for i := range v.Valid.Zeros(v.Len) {
				out.Data[i] = 1
			}
			return out, nil
		}
	}).formed(opIsNull, 0, e)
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

// connect is "and" where false is decisive, and "or" where true is. A row that one argument decides cannot fail in a
// later one, so that `b <> 0 and a / b > 1` is safe.
func connect(at span, decisive byte, args []*Expr) *Expr {
	return derive(at, boolClass, column.Of(column.Bool), args, func(w *worker) evaluate {
		inputs := startAll(w, args)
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
	}).formed(opConnect, decisive, args...)
}

func in(at span, args []*Expr) (_ *Expr, err error) {
	if e := inSet(at, args[0], args[1:]); e != nil {
		return e, nil
	}
	tests := make([]*Expr, len(args)-1)
	for i := range tests {
		if tests[i], err = compare(at, Equal, args[0], args[i+1]); err != nil {
			return nil, err
		}
	}
	return connect(at, 1, tests), nil
}

// inSet returns a lookup in a set, if the list is all constant text and so is compared as text, or all constant integers.
func inSet(at span, subject *Expr, list []*Expr) *Expr {
	set, c := map[string]bool{}, list[0].class
	for _, e := range list {
		text, ok := e.constantText()
		if !ok || e.class != c || e.Type.Kind != column.Text && e.Type.Kind != column.Int64 {
			return nil
		}
		set[string(text)] = true
	}
	o := operation{class: boolClass, t: column.Of(column.Bool)}
	switch {
	case c == textClass && subject.Type.Kind.HasViews() && subject.class == textClass:
		o.each = func(r *row) error { return r.setBool(set[string(r.text(0))]) }
	case list[0].Type.Kind == column.Int64 && (subject.class == exactClass || subject.class == textClass):
		o.each = func(r *row) error {
			whole, rest, _ := r.divide(r.exact(0), exact{digits: 1})
			r.scratch = r.appendText(r.scratch[:0], whole)
			return r.setBool(set[string(r.scratch)] && r.compare(rest, exact{}) == 0)
		}
	default:
		return nil
	}
	if c == textClass {
		subject = subject.presentBut(list)
	}
	subject, err := as(subject, c)
	if err != nil || slices.ContainsFunc(list, func(e *Expr) bool { return e.Type.Kind != list[0].Type.Kind }) {
		return nil
	}
	return o.on(at, subject)
}

func notDistinct(at span, args []*Expr) (*Expr, error) {
	same, err := compare(at, Equal, args[0], args[1])
	if err != nil {
		return nil, err
	}
	sides := same.comparison.Sides
	return coalesce(at, []*Expr{same, connect(at, 0, []*Expr{isNull(at, sides[0]), isNull(at, sides[1])})})
}

func allPresent(args []*Expr) (present []*Expr) {
	for _, e := range args {
		present = append(present, e.Present())
	}
	return present
}

func coalesce(at span, args []*Expr) (*Expr, error) {
	var cases []*Expr
	args = allPresent(args)
	for _, e := range args[:len(args)-1] {
		cases = append(cases, not(at, isNull(at, e)), e)
	}
	return choose(at, append(cases, args[len(args)-1]))
}

func nullIf(at span, args []*Expr) (*Expr, error) {
	same, err := compare(at, Equal, args[0], args[1])
	if err != nil {
		return nil, err
	}
	return choose(at, []*Expr{same, nulls(at, nullClass, column.Of(column.Null)), args[0]})
}

// extreme returns the argument that beats every other, leaving nulls out.
func extreme(beats Outcomes) function {
	const mostArguments = 16 // each is compared with every later one
	return function{1, mostArguments, func(at span, args []*Expr) (*Expr, error) {
		var cases []*Expr
		args = allPresent(args)
		for i, e := range args[:len(args)-1] {
			tests := []*Expr{not(at, isNull(at, e))}
			for _, other := range args[i+1:] {
				wins, err := compare(at, beats|Equal, e, other)
				if err != nil {
					return nil, err
				}
				tests = append(tests, connect(at, 1, []*Expr{isNull(at, other), wins}))
			}
			cases = append(cases, connect(at, 0, tests), e)
		}
		return choose(at, append(cases, args[len(args)-1]))
	}}
}

// unify returns the class and the type that hold all of results. Text makes all text, so that its cells stay as they are.
func unify(at span, results []*Expr) (c class, t column.Type, err error) {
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
			return c, t, at.errorf("one result is %s, and another is %s", classNames[c], classNames[e.class])
		}
	}
	for _, e := range results {
		if text, ok := e.constantText(); ok && e.class == textClass {
			t.Spelling = t.Spelling.WithText(text)
		}
	}
	return c, t, nil
}

// choose takes conditions and results in turn, and last the result for no condition.
func choose(at span, args []*Expr) (*Expr, error) {
	isResult := func(i int) bool { return i%2 == 1 || i == len(args)-1 }
	var results []*Expr
	for i, e := range args {
		if isResult(i) {
			results = append(results, e)
		}
	}
	c, t, err := unify(at, results)
	for i := 0; i < len(args) && err == nil; i++ {
		if isResult(i) {
			args[i], err = as(args[i], c)
		} else {
			args[i], err = as(args[i], boolClass)
		}
	}
	if err != nil {
		return nil, err
	}
	start := func(w *worker) evaluate { return (&chooser{worker: w, class: c, inputs: startAll(w, args)}).evaluate }
	e := derive(at, c, t, args, start).formed(opChoose, 0, args...)
	if c != textClass { // text has the spelling of all its results
		e.inCurrencyOf(results...)
	}
	return e, nil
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
