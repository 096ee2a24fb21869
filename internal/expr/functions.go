package expr

import (
	"cmp"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/function"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// entry is an operator or a function, as the binder knows it.
type entry struct {
	function.Function
	habits habits
	// bind is nil but for a special form: one that decides which arguments to evaluate, or converts each as the others require.
	bind binding
}

// binding binds a call that has the right number of arguments.
type binding func(at syntax.Span, args []*Expr) (*Expr, error)

// habits is a set of the ways in which the binder treats a special form.
type habits uint8

const (
	connects    habits = 1 << iota // if only its truth matters, then so does only its arguments'
	equates                        // see asSpelt
	takesNested                    // its argument may be a list, struct or map
)

// specialForms returns all that package function does not define.
func specialForms() []entry {
	form := func(usage, also, doc string, bind binding) entry {
		return entry{Function: function.Function{Usage: usage, Also: also, Doc: doc}, bind: bind}
	}
	infix := func(sign string, bind binding) entry { return form(sign+"(a, b)", "", "", bind) }
	test := func(usage string, h habits, bind binding) entry {
		return entry{function.Function{Usage: usage, Properties: function.TestsText}, h, bind}
	}
	logical := func(usage string, h habits, bind func(syntax.Span, []*Expr) *Expr) entry {
		return entry{function.Function{Usage: usage, Takes: []function.Type{function.Bool}}, h, infallible(bind)}
	}
	const firstPresent, extremes = "The first that is not null", "The least or greatest of up to 16, leaving nulls out"
	all := []entry{
		form("coalesce(x, …)", "", firstPresent, coalesce), form("ifnull(x, y)", "", firstPresent, coalesce),
		form("nullif(x, y)", "", "Null where `x` equals `y`, and otherwise `x`", nullIf),
		form("if(condition, a, b)", "", "`a` where the condition is true, and otherwise `b`", choose),
		form("least(x, …)", "", extremes, extreme("least", Less)), form("greatest(x, …)", "", extremes, extreme("greatest", Greater)),
		form("case(condition, a, b, …)", "", "", choose),
		logical("and(a, b)", connects, func(at syntax.Span, args []*Expr) *Expr { return connect(at, andOp, args) }),
		logical("or(a, b)", connects, func(at syntax.Span, args []*Expr) *Expr { return connect(at, orOp, args) }),
		logical("not(a)", 0, func(at syntax.Span, args []*Expr) *Expr { return not(at, args[0]) }),
		logical("true()", 0, func(at syntax.Span, _ []*Expr) *Expr { return boolConstant(at, true) }),
		logical("false()", 0, func(at syntax.Span, _ []*Expr) *Expr { return boolConstant(at, false) }),
		logical("null()", 0, func(at syntax.Span, _ []*Expr) *Expr { return nulls(at, eval.NullClass, eval.NullClass.Type()) }),
		{function.Function{Usage: "is null(x)"}, takesNested, infallible(func(at syntax.Span, args []*Expr) *Expr { return isNull(at, args[0].Present()) })},
		test("in(x, a, …)", equates, in), test("is not distinct from(a, b)", 0, notDistinct),
		infix("+", orCalendar(add, 1)), infix("-", orCalendar(subtract, -1)), infix("*", multiply.bind),
		infix("/", divide.bind), infix("//", quotient.bind), form("%(a, b)", "mod", "", remainder.bind),
		form("unary -(x)", "", "", signed(-1)), form("unary +(x)", "", "", signed(1)),
		form("interval(text)", "", "", func(_ syntax.Span, args []*Expr) (*Expr, error) { return asInterval(args[0]) }),
		form("date literal(text)", "", "", literal(column.Date)), form("time literal(text)", "", "", literal(column.Time)),
		form("timestamp literal(text)", "", "", literal(column.Timestamp)),
	}
	for outcomes, sign := range comparisonSigns {
		all = append(all, test(sign+"(a, b)", equates*habits(eval.Bit(outcomes == Equal)), comparison(outcomes)))
	}
	return all
}

func infallible(bind func(syntax.Span, []*Expr) *Expr) binding {
	return func(at syntax.Span, args []*Expr) (*Expr, error) { return bind(at, args), nil }
}

// Manual returns every operator and function, by topic.
func Manual() []function.Topic {
	choices := function.Topic{Title: "Nulls and choice"}
	for _, f := range specialForms() {
		choices.Functions = append(choices.Functions, f.Function)
	}
	return append([]function.Topic{choices}, function.Topics()...)
}

var byName struct {
	sync.Once
	entries map[string]*entry
}

// entries returns every operator and function, by each of its names.
func entries() map[string]*entry {
	byName.Do(func() {
		all := specialForms()
		for _, topic := range function.Topics() {
			for _, f := range topic.Functions {
				all = append(all, entry{Function: f})
			}
		}
		byName.entries = map[string]*entry{}
		for i, f := range all {
			byName.entries[f.Name()], byName.entries[cmp.Or(f.Also, f.Name())] = &all[i], &all[i]
		}
	})
	return byName.entries
}

// call binds a call that the user did not write.
func call(at syntax.Span, name string, args ...*Expr) (*Expr, error) {
	return entries()[name].call(at, args)
}

func (f *entry) call(at syntax.Span, args []*Expr) (e *Expr, err error) {
	for i := 0; i < len(args) && f.Takes != nil; i++ {
		if args[i], err = asArgument(args[i], f.Takes[min(i, len(f.Takes)-1)]); err != nil {
			return nil, err
		}
	}
	bind := f.bind
	if bind == nil {
		bind = f.bindFunction
	}
	if e, err = bind(at, args); err == nil && e.op.kind == callOp && e.op.name == "" {
		e = e.called(f.Name())
	}
	return e, err
}

func asArgument(e *Expr, t function.Type) (*Expr, error) {
	switch {
	case t == function.Whole:
		return asInt(e)
	case t == function.TextOrEmpty:
		return textOrEmpty(e)
	case t == function.Setting, t == function.Number && e.class == eval.FloatClass:
		return e, nil
	}
	e, err := as(e, t.Class())
	if err != nil {
		return nil, err
	}
	return fold(e)
}

func (f *entry) bindFunction(at syntax.Span, args []*Expr) (*Expr, error) {
	known := make([]function.Arg, len(args))
	for i, e := range args {
		text, _ := e.constantText()
		known[i] = function.Arg{Span: e.Span, Class: e.class, Type: e.Type, IsColumn: e.isColumn(), Constant: text}
	}
	c, err := f.Bind(known)
	if err != nil {
		return nil, err
	}
	total := c.Properties&function.Total != 0
	e := operator{total: total, fits: total, kernel: strict(c.Kernel)}.on(at, c.Class, c.Type, args...)
	if c.Properties&function.KeepsCurrency != 0 {
		e = e.InCurrencyOf(args[0])
	}
	return e, nil
}
