package expr

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
)

// Scope finds the ID of the column that a name means. The qualifier is what stood before a dot, if anything did.
type Scope func(qualifier, name string) (id int, field column.Field, err error)

// maxNodes bounds an evaluator's memory, which is a batch for each distinct node.
const maxNodes = 20_000

type binder struct {
	scope      Scope
	parameters []spec.Parameter
	aggregates *Aggregates // nil where none may be called
	starts     []int       // see BindCondition
	// onlyTruth says that the node is a condition for which false will do as well as null.
	onlyTruth bool
	*memo
}

// memo lets a binder bind the same text once, however often the user or the parser repeats it.
type memo struct {
	numbers map[*node]int // equal for nodes that say the same
	shapes  map[string]int
	bound   map[use]*Expr
}

type use struct {
	number    int
	onlyTruth bool
}

func newBinder(scope Scope, parameters []spec.Parameter) binder {
	return binder{scope: scope, parameters: parameters, memo: &memo{map[*node]int{}, map[string]int{}, map[use]*Expr{}}}
}

func (m *memo) number(n *node) int {
	if m.numbers[n] == 0 {
		shape := fmt.Appendf(nil, "%d %q %q %v", n.kind, n.qualifier, n.text, n.marks)
		for _, arg := range n.args {
			shape = fmt.Append(shape, " ", m.number(arg))
		}
		if n.owner != nil {
			shape = fmt.Append(shape, " of ", m.number(n.owner))
		}
		m.numbers[n] = cmp.Or(m.shapes[string(shape)], len(m.shapes)+1)
		m.shapes[string(shape)] = m.numbers[n]
	}
	return m.numbers[n]
}

// BindCondition returns the parts of a condition that "and" joins, in order. For a join, whose inputs' IDs ascend from one to
// the next, starts has the least ID of each input after the first.
func BindCondition(source spec.Expression, scope Scope, starts ...int) ([]*Expr, error) {
	root, err := parse(source.Text, len(source.Parameters), func(p *parser) *node { return p.expression(0) })
	if err != nil {
		return nil, err
	}
	b := newBinder(scope, source.Parameters)
	b.starts, b.onlyTruth = starts, true
	return b.conjuncts(root)
}

func (b binder) conjuncts(n *node) ([]*Expr, error) {
	if n.kind == callNode && n.text == "and" {
		first, err := b.conjuncts(n.args[0])
		if err != nil {
			return nil, err
		}
		rest, err := b.conjuncts(n.args[1])
		return append(first, rest...), err
	}
	e, err := b.whole(n)
	if err == nil {
		e, err = as(e, boolClass)
	}
	if err != nil {
		return nil, err
	}
	return []*Expr{e}, nil
}

// Named is a column that an expression makes.
type Named struct {
	Name string
	*Expr
}

// BindColumns binds a list such as "a, b * 2 as c, *", in which * stands for all.
func BindColumns(source spec.Expression, all []Named, scope Scope) ([]Named, error) {
	return newBinder(scope, source.Parameters).columns(source, all)
}

func (b binder) columns(source spec.Expression, all []Named) (columns []Named, err error) {
	items, err := parse(source.Text, len(source.Parameters), (*parser).items)
	if err != nil {
		return nil, err
	}
	for _, it := range items {
		if it.value == nil && b.aggregates != nil {
			return nil, spec.Errorf(spec.UsageError, "* is not an aggregate").Hintf("to count rows, write count(*)")
		}
		if it.value == nil {
			columns = append(columns, all...)
			continue
		}
		if text := it.value.String(); it.name == "" && new(column.Number).Scan([]byte(text)) &&
			slices.ContainsFunc(all, func(c Named) bool { return strings.TrimSpace(c.Name) == text }) {
			it.value = &node{kind: nameNode, text: text, span: it.value.span}
		}
		e, err := b.whole(it.value)
		switch {
		case err != nil:
			return nil, err
		case it.name == "" && it.value.kind == nameNode:
			it.name = e.name
		case it.name == "":
			it.name = it.value.String()
		}
		columns = append(columns, Named{it.name, e})
	}
	return columns, nil
}

// whole binds a node that is no argument of another.
func (b binder) whole(n *node) (*Expr, error) {
	e, err := b.bind(n)
	if err == nil && len(e.args) > 0 && len(occurrences(e)) > maxNodes {
		return nil, n.errorf("this is too long").Hintf("make a column of a part of it first, with select")
	}
	return e, err
}

func (b binder) bind(n *node) (e *Expr, err error) {
	key := use{b.number(n), b.onlyTruth}
	if b.bound[key] == nil {
		b.bound[key], err = b.bindAnew(n)
		return b.bound[key], err
	}
	again := *b.bound[key]
	again.span = n.span
	return &again, nil
}

func (b binder) bindAnew(n *node) (*Expr, error) {
	switch n.kind {
	case nameNode:
		return b.name(n)
	case stringNode:
		return textConstant(n.span, n.text), nil
	case numberNode:
		return numberConstant(n.span, n.text)
	case parameterNode:
		index, _ := strconv.Atoi(n.text)
		return parameter(n.span, b.parameters[index])
	}
	if n.kind == callNode && b.aggregates != nil && slices.Contains(b.aggregates.Names, n.text) {
		return b.aggregate(n)
	}
	if _, known := functionTable()[n.text]; n.kind == callNode && !known {
		return nil, b.unknownFunction(n)
	}
	args, inner := make([]*Expr, len(n.args)), b
	inner.onlyTruth = b.onlyTruth && n.kind == callNode && (n.text == "and" || n.text == "or")
	for i, arg := range n.args {
		var err error
		if args[i], err = inner.bind(arg); err != nil {
			return nil, err
		}
		if args[i].Type.Kind.IsNested() && n.kind != castNode && n.text != "is null" {
			return nil, arg.errorf("a list, struct or map can only be tested for null, or cast to text")
		}
	}
	if n.kind == callNode && slices.Contains(textTests, n.text) {
		if err := unspace(args); err != nil {
			return nil, err
		}
	}
	if b.onlyTruth && n.kind == callNode && (n.text == "=" || n.text == "in") {
		args = asSpelt(args)
	}
	e, err := apply(n, args)
	if err != nil {
		return nil, err
	}
	return fold(e)
}

func parameter(at span, p spec.Parameter) (*Expr, error) {
	text := textConstant(at, p.Text)
	switch p.Type {
	case "":
		return nulls(at, nullClass, column.Of(column.Null)), nil
	case "text":
		return text, nil
	case "interval":
		return asInterval(text)
	case "float64":
		if value, err := strconv.ParseFloat(p.Text, 64); err == nil && isFinite(value) {
			return numberConstant(at, floatLiteral(value))
		}
	}
	t, err := column.ParseType(p.Type)
	if err != nil {
		return nil, at.errorf("the parameter is %s, which an expression cannot take", p.Type)
	}
	return fold(load(cast(at, text, column.Caster{To: t})))
}

// floatLiteral spells a float as a person would write it in an expression, where 19.9 is exact.
func floatLiteral(value float64) string {
	if digits := strconv.FormatFloat(value, 'f', -1, 64); value != math.Trunc(value) && len(digits) <= column.MaxPrecision {
		return digits
	}
	return string(column.AppendFloat(nil, value, 64))
}

func numberConstant(at span, text string) (*Expr, error) {
	if strings.ContainsAny(text, "eE") {
		return as(textConstant(at, text), floatClass)
	}
	e, err := as(textConstant(at, text), exactClass)
	if err != nil {
		return nil, err
	}
	_, fraction, hasPoint := strings.Cut(text, ".")
	if _, err := strconv.ParseInt(text, 10, 64); err == nil {
		e = e.typed(column.Of(column.Int64))
	} else if len(text) <= column.MaxPrecision+int(boolByte(hasPoint)) {
		e = e.typed(decimal(len(fraction)))
	}
	return e, nil
}

func decimal(scale int) column.Type {
	return column.Type{Kind: column.Decimal, Precision: column.MaxPrecision, Scale: uint8(scale)}
}

// function binds a call, once the number of its arguments has been checked.
type function struct {
	least, most int
	bind        func(at span, args []*Expr) (*Expr, error)
}

// many is the most arguments of a function that takes a list.
const many = 1 << 30

// functions returns every operator and function, by name.
func functions() map[string]function {
	all := map[string]function{}
	for _, group := range []map[string]function{logicFunctions(), comparisons(), arithmetic(), mathFunctions(), textFunctions(), timeFunctions()} {
		maps.Copy(all, group)
	}
	return all
}

var functionTable = sync.OnceValue(functions)

func apply(n *node, args []*Expr) (*Expr, error) {
	if n.kind == castNode {
		t, err := column.ParseType(n.text)
		if err != nil {
			return nil, n.errorf("%v", err)
		}
		if t.Kind.IsNested() {
			return nil, n.errorf("nothing can be cast to a list, struct or map")
		}
		var amounts []*Expr
		if t.Kind.IsNumber() {
			amounts = args
		}
		e := cast(n.span, castable(args[0], t), column.Caster{To: t, NullOnFailure: n.qualifier == "try_cast", DropTime: true})
		e.op.kind = castOp
		return load(e.with(e.args...)).inCurrencyOf(amounts...), nil
	}
	f := functionTable()[n.text]
	switch {
	case n.marks != Marks{}:
		return nil, n.errorf("*, distinct, ignore nulls and respect nulls are for aggregates, and %s is not one", n.text)
	case len(args) < f.least:
		return nil, n.errorf("%s needs %s", n.text, spec.Count(int64(f.least), "argument"))
	case len(args) > f.most:
		return nil, n.errorf("%s takes at most %s", n.text, spec.Count(int64(f.most), "argument"))
	}
	e, err := f.bind(n.span, args)
	if err == nil && e.op.kind == callOp && e.op.name == "" {
		e = e.called(n.text)
	}
	return e, err
}

func (b binder) unknownFunction(n *node) error {
	names := slices.Sorted(maps.Keys(functionTable()))
	if b.aggregates != nil {
		names = slices.Concat(b.aggregates.Names, names)
	}
	closest := slices.MinFunc(names, func(a, b string) int {
		return levenshtein.ComputeDistance(a, n.text) - levenshtein.ComputeDistance(b, n.text)
	})
	err := n.errorf("there is no function %s", n.text)
	if levenshtein.ComputeDistance(closest, n.text) <= len(n.text)/3 {
		err.Hint = "the closest is " + closest
	} else if b.aggregates == nil {
		err.Hint = "an aggregate belongs in the --agg of group or window, and not inside another"
	}
	return err
}

// castable returns the text from which e converts to t.
func castable(e *Expr, t column.Type) *Expr {
	switch {
	case e.class == boolClass && t.Kind.IsNumber():
		e = operation{identity: conversion("to number"), total: true, class: exactClass, each: func(r *row) error { return r.setInt(int64(r.args[0].Data[r.i])) }}.on(e.span, e)
	case e.class == floatClass && t.Kind == column.Float64:
		e = widened(e)
	case e.class == momentClass && t.Kind == column.Date && e.Type.Kind != column.Time:
		e = dateOf(conversion("to date"), e.span, e)
	}
	return asText(e)
}

// wholeClass stands, in a signature, for an exact number that must be whole.
const wholeClass class = 255

// taking returns a function whose arguments convert to the given classes, of which the last optional may be left out.
func taking(optional int, classes []class, bind func(at span, args []*Expr) (*Expr, error)) function {
	return function{len(classes) - optional, len(classes), func(at span, args []*Expr) (_ *Expr, err error) {
		for i := range args {
			if classes[i] == wholeClass {
				args[i], err = asInt(args[i])
			} else {
				args[i], err = as(args[i], classes[i])
			}
			if err != nil {
				return nil, err
			}
		}
		return bind(at, args)
	}}
}

var plainTypes = map[class]column.Type{
	boolClass: column.Of(column.Bool), exactClass: column.Of(column.Int64), floatClass: column.Of(column.Float64),
	textClass: column.Of(column.String),
}

// plain returns a function that works a row at a time, and whose result has the plainest type of its class.
// Text made from untyped text stays untyped.
func plain(result class, optional int, classes []class, each func(*row) error) function {
	return taking(optional, classes, func(at span, args []*Expr) (*Expr, error) {
		o := operation{class: result, t: plainTypes[result], each: each}
		if result == textClass && len(args) > 0 && args[0].Type.Untyped() && (args[0].isColumn() || args[0].Type.Spelling != nil) {
			o.t = args[0].Type
			o.t.Spelling = o.t.Spelling.Edited()
		}
		return o.on(at, args...), nil
	})
}
