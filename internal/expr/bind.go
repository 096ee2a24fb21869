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
	"github.com/tenon/tenon/internal/expr/syntax"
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
	numbers map[*syntax.Node]int // equal for nodes that say the same
	shapes  map[string]int
	bound   map[use]*Expr
}

type use struct {
	number    int
	onlyTruth bool
}

func newBinder(scope Scope, parameters []spec.Parameter) binder {
	return binder{scope: scope, parameters: parameters, memo: &memo{map[*syntax.Node]int{}, map[string]int{}, map[use]*Expr{}}}
}

func (m *memo) number(n *syntax.Node) int {
	if m.numbers[n] == 0 {
		shape := fmt.Appendf(nil, "%d %q %q %v", n.Kind, n.Qualifier, n.Text, n.Marks)
		for _, arg := range n.Args {
			shape = fmt.Append(shape, " ", m.number(arg))
		}
		if n.Owner != nil {
			shape = fmt.Append(shape, " of ", m.number(n.Owner))
		}
		m.numbers[n] = cmp.Or(m.shapes[string(shape)], len(m.shapes)+1)
		m.shapes[string(shape)] = m.numbers[n]
	}
	return m.numbers[n]
}

// BindCondition returns the parts of a condition that "and" joins, in order. For a join, whose inputs' IDs ascend from one to
// the next, starts has the least ID of each input after the first.
func BindCondition(source spec.Expression, scope Scope, starts ...int) ([]*Expr, error) {
	root, err := syntax.Parse(source)
	if err != nil {
		return nil, err
	}
	b := newBinder(scope, source.Parameters)
	b.starts, b.onlyTruth = starts, true
	return b.conjuncts(root)
}

func (b binder) conjuncts(n *syntax.Node) ([]*Expr, error) {
	if n.Kind == syntax.CallNode && n.Text == "and" {
		first, err := b.conjuncts(n.Args[0])
		if err != nil {
			return nil, err
		}
		rest, err := b.conjuncts(n.Args[1])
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
	items, err := syntax.ParseItems(source)
	if err != nil {
		return nil, err
	}
	for _, it := range items {
		if it.Value == nil && b.aggregates != nil {
			return nil, spec.Errorf(spec.UsageError, "* is not an aggregate").Hintf("to count rows, write count(*)")
		}
		if it.Value == nil {
			columns = append(columns, all...)
			continue
		}
		if text := it.Value.String(); it.Name == "" && new(column.Number).Scan([]byte(text)) &&
			slices.ContainsFunc(all, func(c Named) bool { return strings.TrimSpace(c.Name) == text }) {
			it.Value = &syntax.Node{Kind: syntax.NameNode, Text: text, Span: it.Value.Span}
		}
		e, err := b.whole(it.Value)
		switch {
		case err != nil:
			return nil, err
		case it.Name == "" && it.Value.Kind == syntax.NameNode:
			it.Name = e.name
		case it.Name == "":
			it.Name = it.Value.String()
		}
		columns = append(columns, Named{it.Name, e})
	}
	return columns, nil
}

// whole binds a node that is no argument of another.
func (b binder) whole(n *syntax.Node) (*Expr, error) {
	e, err := b.bind(n)
	if err == nil && len(e.args) > 0 && len(occurrences(e)) > maxNodes {
		return nil, n.Errorf("this is too long").Hintf("make a column of a part of it first, with select")
	}
	return e, err
}

func (b binder) bind(n *syntax.Node) (e *Expr, err error) {
	key := use{b.number(n), b.onlyTruth}
	if b.bound[key] == nil {
		b.bound[key], err = b.bindAnew(n)
		return b.bound[key], err
	}
	again := *b.bound[key]
	again.Span = n.Span
	return &again, nil
}

func (b binder) bindAnew(n *syntax.Node) (*Expr, error) {
	switch n.Kind {
	case syntax.NameNode:
		return b.name(n)
	case syntax.StringNode:
		return textConstant(n.Span, n.Text), nil
	case syntax.NumberNode:
		return numberConstant(n.Span, n.Text)
	case syntax.ParameterNode:
		index, _ := strconv.Atoi(n.Text)
		return parameter(n.Span, b.parameters[index])
	}
	if n.Kind == syntax.CallNode && b.aggregates != nil && slices.Contains(b.aggregates.Names, n.Text) {
		return b.aggregate(n)
	}
	if _, known := functionTable()[n.Text]; n.Kind == syntax.CallNode && !known {
		return nil, b.unknownFunction(n)
	}
	args, inner := make([]*Expr, len(n.Args)), b
	inner.onlyTruth = b.onlyTruth && n.Kind == syntax.CallNode && (n.Text == "and" || n.Text == "or")
	for i, arg := range n.Args {
		var err error
		if args[i], err = inner.bind(arg); err != nil {
			return nil, err
		}
		if args[i].Type.Kind.IsNested() && n.Kind != syntax.CastNode && n.Text != "is null" {
			return nil, arg.Errorf("a list, struct or map can only be tested for null, or cast to text")
		}
	}
	if n.Kind == syntax.CallNode && slices.Contains(textTests, n.Text) {
		if err := unspace(args); err != nil {
			return nil, err
		}
	}
	if b.onlyTruth && n.Kind == syntax.CallNode && (n.Text == "=" || n.Text == "in") {
		args = asSpelt(args)
	}
	e, err := apply(n, args)
	if err != nil {
		return nil, err
	}
	return fold(e)
}

func parameter(at syntax.Span, p spec.Parameter) (*Expr, error) {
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
		return nil, at.Errorf("the parameter is %s, which an expression cannot take", p.Type)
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

func numberConstant(at syntax.Span, text string) (*Expr, error) {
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
	bind        func(at syntax.Span, args []*Expr) (*Expr, error)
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

func apply(n *syntax.Node, args []*Expr) (*Expr, error) {
	if n.Kind == syntax.CastNode {
		t, err := column.ParseType(n.Text)
		if err != nil {
			return nil, n.Errorf("%v", err)
		}
		if t.Kind.IsNested() {
			return nil, n.Errorf("nothing can be cast to a list, struct or map")
		}
		var amounts []*Expr
		if t.Kind.IsNumber() {
			amounts = args
		}
		e := cast(n.Span, castable(args[0], t), column.Caster{To: t, NullOnFailure: n.Qualifier == "try_cast", DropTime: true})
		e.op.kind = castOp
		return load(e.with(e.args...)).inCurrencyOf(amounts...), nil
	}
	f := functionTable()[n.Text]
	switch {
	case n.Marks != syntax.Marks{}:
		return nil, n.Errorf("*, distinct, ignore nulls and respect nulls are for aggregates, and %s is not one", n.Text)
	case len(args) < f.least:
		return nil, n.Errorf("%s needs %s", n.Text, spec.Count(int64(f.least), "argument"))
	case len(args) > f.most:
		return nil, n.Errorf("%s takes at most %s", n.Text, spec.Count(int64(f.most), "argument"))
	}
	e, err := f.bind(n.Span, args)
	if err == nil && e.op.kind == callOp && e.op.name == "" {
		e = e.called(n.Text)
	}
	return e, err
}

func (b binder) unknownFunction(n *syntax.Node) error {
	names := slices.Sorted(maps.Keys(functionTable()))
	if b.aggregates != nil {
		names = slices.Concat(b.aggregates.Names, names)
	}
	closest := slices.MinFunc(names, func(a, b string) int {
		return levenshtein.ComputeDistance(a, n.Text) - levenshtein.ComputeDistance(b, n.Text)
	})
	err := n.Errorf("there is no function %s", n.Text)
	if levenshtein.ComputeDistance(closest, n.Text) <= len(n.Text)/3 {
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
		e = operation{identity: conversion("to number"), total: true, class: exactClass, each: func(r *row) error { return r.setInt(int64(r.args[0].Data[r.i])) }}.on(e.Span, e)
	case e.class == floatClass && t.Kind == column.Float64:
		e = widened(e)
	case e.class == momentClass && t.Kind == column.Date && e.Type.Kind != column.Time:
		e = dateOf(conversion("to date"), e.Span, e)
	}
	return asText(e)
}

// wholeClass stands, in a signature, for an exact number that must be whole.
const wholeClass class = 255

// taking returns a function whose arguments convert to the given classes, of which the last optional may be left out.
func taking(optional int, classes []class, bind func(at syntax.Span, args []*Expr) (*Expr, error)) function {
	return function{len(classes) - optional, len(classes), func(at syntax.Span, args []*Expr) (_ *Expr, err error) {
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
	return taking(optional, classes, func(at syntax.Span, args []*Expr) (*Expr, error) {
		o := operation{class: result, t: plainTypes[result], each: each}
		if result == textClass && len(args) > 0 && args[0].Type.Untyped() && (args[0].isColumn() || args[0].Type.Spelling != nil) {
			o.t = args[0].Type
			o.t.Spelling = o.t.Spelling.Edited()
		}
		return o.on(at, args...), nil
	})
}
