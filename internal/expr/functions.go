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
	connects      habits = 1 << iota // if only its truth matters, then so does only its arguments'
	equates                          // see asSpelt
	firstIsNested                    // its first argument may be a list, struct or map
	allAreNested                     // so may the others
	takesNow                         // it is given the text of the time at which the run began
)

// specialForms returns the operators and choices that package function does not define.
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
		form("concat_ws(separator, x, …)", "", "Joins the texts that are not null. It is null only if the separator is", concatWith),
		form("case(condition, a, b, …)", "", "", choose),
		logical("and(a, b)", connects, func(at syntax.Span, args []*Expr) *Expr { return connect(at, andOp, args) }),
		logical("or(a, b)", connects, func(at syntax.Span, args []*Expr) *Expr { return connect(at, orOp, args) }),
		logical("not(a)", 0, func(at syntax.Span, args []*Expr) *Expr { return not(at, args[0]) }),
		logical("true()", 0, func(at syntax.Span, _ []*Expr) *Expr { return boolConstant(at, true) }),
		logical("false()", 0, func(at syntax.Span, _ []*Expr) *Expr { return boolConstant(at, false) }),
		logical("null()", 0, func(at syntax.Span, _ []*Expr) *Expr { return nulls(at, eval.NullClass, eval.NullClass.Type()) }),
		{function.Function{Usage: "is null(x)"}, firstIsNested, infallible(func(at syntax.Span, args []*Expr) *Expr { return isNull(at, args[0].Present()) })},
		test("in(x, a, …)", equates, in), test("is not distinct from(a, b)", 0, notDistinct),
		infix("+", orCalendar(add, 1)), infix("-", orCalendar(subtract, -1)), infix("*", orScaled),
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

// topic is a part of the manual.
type topic struct {
	title   string
	entries []entry
}

func topics() []topic {
	all := []topic{{"Nulls and choice", specialForms()}}
	for _, t := range function.Topics() {
		var entries []entry
		for _, f := range t.Functions {
			entries = append(entries, entry{Function: f})
		}
		if t.Title == "Times" {
			entries = append(entries, clockForms()...)
		}
		all = append(all, topic{t.Title, entries})
	}
	return append(all, topic{"Lists, structs and maps", nestedForms()})
}

// Manual returns every operator and function, by topic.
func Manual() (manual []function.Topic) {
	for _, t := range topics() {
		functions := make([]function.Function, len(t.entries))
		for i, e := range t.entries {
			functions[i] = e.Function
		}
		manual = append(manual, function.Topic{Title: t.title, Functions: functions})
	}
	return manual
}

var byName struct {
	sync.Once
	entries map[string]*entry
}

// entries returns every operator and function, by each of its names.
func entries() map[string]*entry {
	byName.Do(func() {
		byName.entries = map[string]*entry{}
		for _, t := range topics() {
			for i, f := range t.entries {
				byName.entries[f.Name()], byName.entries[cmp.Or(f.Also, f.Name())] = &t.entries[i], &t.entries[i]
			}
		}
	})
	return byName.entries
}

// call binds a call that the user did not write.
func call(at syntax.Span, name string, args ...*Expr) (*Expr, error) {
	return entries()[name].call(at, args)
}

func (f *entry) call(at syntax.Span, args []*Expr) (e *Expr, err error) {
	if err := convertAll(args, f.Takes); err != nil {
		return nil, err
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

func convertAll(args []*Expr, takes []function.Type) (err error) {
	for i := 0; i < len(args) && takes != nil && err == nil; i++ {
		args[i], err = asArgument(args[i], takes[min(i, len(takes)-1)])
	}
	return err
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
	if err == nil {
		err = convertAll(args, c.Takes)
	}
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
