package expr

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// This file reads untyped text as its column's Spelling says.

// spellingOf returns how an expression's text spells its values, which are about to be needed.
func spellingOf(e *Expr) *column.Spelling {
	if e.class != eval.TextClass {
		return nil
	}
	return e.Type.Spelling.Want()
}

// Present returns e with null in place of untyped text that marks a missing value.
func (e *Expr) Present() *Expr { return e.presentBut(nil) }

// presentBut is Present, but keeps the cells that one of some constants spells, since 'NA' asks for those.
func (e *Expr) presentBut(others []*Expr) *Expr {
	if e.class != eval.TextClass || !e.Type.Spelling.MayLackValues() {
		return e
	}
	var kept []string
	for _, other := range others {
		if text, ok := other.constantText(); ok && column.MarkOf(text) != 0 {
			kept = append(kept, string(text))
		}
	}
	// Only the column's survey can fail, which is no fault of a row: this looks at all rows, active or not.
	return respelt(e, e.Type, rewriting{fmt.Sprintf("present but %q", kept), true,
		func(r *column.Respeller, s *column.Spelling, v *column.Vector, _ column.Bitmap) (*column.Vector, *column.CellError) {
			return r.Present(s, v, kept...)
		}})
}

// Ordered returns what to compare or put in order in place of e: untyped text with its values in the plain spelling.
func (e *Expr) Ordered() *Expr { return e.ordered(inOrder) }

// rewriting is a method of a Respeller.
type rewriting struct {
	name  string
	total bool
	apply func(*column.Respeller, *column.Spelling, *column.Vector, column.Bitmap) (*column.Vector, *column.CellError)
}

var (
	inOrder = rewriting{name: "ordered", apply: (*column.Respeller).Ordered}
	byValue = rewriting{name: "by value", apply: (*column.Respeller).ByValue}
	paired  = rewriting{name: "paired", apply: (*column.Respeller).Paired}
)

func (e *Expr) ordered(rewrite rewriting) *Expr {
	if spellingOf(e).WantOrder() == nil {
		return e
	}
	plain := respelt(e, column.Of(column.Text), rewrite)
	plain.amounts = e.currency()
	return plain
}

// pairedWith is Ordered for text that is compared cell by cell with other.
func (e *Expr) pairedWith(other *Expr) *Expr {
	if s := spellingOf(e); s.IsText() || s.MayBeLabels() && spellingOf(other).IsText() {
		return respelt(e, column.Of(column.Text), paired)
	}
	return e.Ordered()
}

// currency returns the spelling of the column whose currency, if it has any, e's values are in.
func (e *Expr) currency() *column.Spelling {
	if e.class == eval.TextClass {
		return cmp.Or(e.amounts, e.Type.Spelling)
	}
	return e.amounts
}

// InCurrencyOf returns e, whose values are amounts if those of the arguments are.
func (e Expr) InCurrencyOf(args ...*Expr) *Expr {
	for _, arg := range args {
		e.amounts = cmp.Or(e.amounts, arg.currency())
	}
	return &e
}

// unspace takes the space that follows a delimiter off a column that is tested against constant text, unless a constant has one too.
func unspace(args []*Expr) (err error) {
	at := slices.IndexFunc(args, func(e *Expr) bool {
		return e.Type.Spelling != nil && e.Type.Spelling.Spaced && e.class == eval.TextClass
	})
	if at < 0 {
		return nil
	}
	for i, e := range args {
		if text, isConstant := e.constantText(); i != at && (!isConstant || bytes.HasPrefix(text, []byte{' '})) {
			return nil
		}
	}
	trimmed, err := call(args[at].Span, "ltrim", args[at])
	if err == nil {
		trimmed.op.identity = conversion("unspace")
		args[at] = trimmed.with(trimmed.args...)
	}
	return err
}

// asTimes reads a column as times where it is equated with constant ones, which its cells may spell in another way.
func asTimes(args []*Expr) (err error) {
	at := slices.IndexFunc(args, func(e *Expr) bool { return e.class == eval.TextClass && e.Type.Spelling.RespellsTimes() })
	for i, e := range args {
		if text, _ := e.constantText(); at < 0 || i != at && (e.class != eval.TextClass || classOfCell(text) != eval.DateTimeClass) {
			return nil
		}
	}
	args[at], err = as(args[at], eval.DateTimeClass)
	return err
}

// asSpelt returns the arguments of an equality of which only the truth matters. If they are text and constant text, the first loses its
// spelling: a mark then gives false and not null, which spares plain cells a pass and a stream its survey.
func asSpelt(args []*Expr) []*Expr {
	isConstant := func(e *Expr) bool { return len(e.columns) == 0 }
	cells := slices.DeleteFunc(slices.Clone(args), isConstant)
	if len(cells) == 1 && !slices.ContainsFunc(args, func(e *Expr) bool { return e.class != eval.TextClass }) {
		bare := *cells[0]
		bare.Type.Spelling = nil
		args[slices.Index(args, cells[0])] = &bare
	}
	return args
}

func respelt(e *Expr, t column.Type, rewrite rewriting) *Expr {
	spelling := spellingOf(e)
	op := operator{identity: conversion(rewrite.name, spelling), total: rewrite.total, kernel: func(e *Expr, w *worker, inputs []eval.Func) eval.Func {
		var respeller column.Respeller
		return inputs[0].Then(func(v *column.Vector, active column.Bitmap) (*column.Vector, error) {
			v, cell := rewrite.apply(&respeller, spelling, v, active)
			if cell != nil {
				return nil, w.fault(e.args[0], cell)
			}
			return v, nil
		})
	}}
	plain := op.on(e.Span, eval.TextClass, t, e)
	plain.name = e.name
	return plain
}

// inOneCurrency makes two sides, which are to be added or compared, fail if they are amounts in different currencies.
func inOneCurrency(at syntax.Span, sides []*Expr) {
	a, b := sides[0].amounts, sides[1].amounts
	if a == nil || b == nil || a == b {
		return
	}
	op := operator{identity: conversion(currencyCheck, a, b), kernel: func(_ *Expr, _ *worker, inputs []eval.Func) eval.Func {
		return inputs[0].Then(func(v *column.Vector, _ column.Bitmap) (*column.Vector, error) {
			two, err := column.TwoCurrencies(a, b)
			if two != "" {
				return nil, diag.Errorf(diag.DataError, "in `%s`: the amounts are in %s", at.Excerpt(), two).Hintf("%s", column.CurrencyAdvice)
			}
			return v, err
		})
	}}
	for i, e := range sides {
		checked := *e
		checked.op = op
		sides[i] = checked.with(e)
	}
}

const currencyCheck = "in one currency"

// unchecked returns e without the check that inOneCurrency may have put around it.
func (e *Expr) unchecked() *Expr {
	if e.op.kind == convertOp && e.op.name == currencyCheck {
		return e.args[0]
	}
	return e
}

// equatesCells reports whether an equality is of untyped text on both sides, and within one input. Across a join's, cells are keys.
func equatesCells(sides [2]*Expr) bool {
	isCells := func(e *Expr) bool { return e.class == eval.TextClass && e.Type.Untyped() && e.varies }
	return isCells(sides[0]) && isCells(sides[1]) && commonInput(sides[:]) != severalInputs
}

// sortableDuration returns a constant that is a length of time as Ordered gives the cells of a column, if that has such lengths.
func sortableDuration(constant, cells *Expr) (_ *Expr, ok bool, err error) {
	text, isConstant := constant.constantText()
	if !isConstant || cells.Type.Spelling == nil || !column.IsDuration(text) {
		return constant, false, nil
	}
	sortable, changed, err := spellingOf(cells).WantOrder().AppendSortableDuration(nil, text)
	if changed {
		constant = textConstant(constant.Span, string(sortable))
	}
	return constant, true, err
}
