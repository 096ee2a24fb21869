package expr

import (
	"bytes"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
)

// This file reads untyped text as its column's Spelling says.

// stylesOf returns the styles in which text may spell a value of a class.
func stylesOf(c class) column.Styles {
	return map[class]column.Kind{
		boolClass: column.Bool, exactClass: column.Decimal, floatClass: column.Float64, momentClass: column.Timestamp, intervalClass: column.Duration,
	}[c].Styles()
}

// spellingOf returns how an expression's text spells its values, which are about to be needed.
func spellingOf(e *Expr) *column.Spelling {
	if e.class != textClass {
		return nil
	}
	return e.Type.Spelling.Want()
}

// parseSpelt returns the step that reads a row of text as another class. Empty text, like a missing value, is null.
func parseSpelt(text *Expr, c class) func(*row) error {
	parse, styles, spelling := parsers[c], stylesOf(c), spellingOf(text)
	return func(r *row) error {
		cell := r.text(0)
		if len(cell) > 0 && spelling.Trusts() && parse(r, cell) == nil {
			return nil
		}
		switch plain, problem := spelling.Plain(&r.scratch, cell, styles); {
		case problem != "":
			return badText{0, problem}
		case len(plain) == 0:
			return r.setNull()
		default:
			return parse(r, plain)
		}
	}
}

// Present returns e with null in place of untyped text that marks a missing value.
func (e *Expr) Present() *Expr {
	if e.class != textClass || !e.Type.Spelling.MayLackValues() {
		return e
	}
	return respelt(e, e.Type, func(r *column.Respeller, s *column.Spelling, v *column.Vector, _ column.Bitmap) (*column.Vector, *column.CellError) {
		return r.Present(s, v)
	})
}

// Ordered returns what to put in order in place of e: untyped text with its values in the plain spelling.
func (e *Expr) Ordered() *Expr {
	if s := spellingOf(e); s == nil || s.Wordy && s.IsText() && e.Type.Kind == column.Text {
		return e
	}
	return respelt(e, column.Of(column.Text), (*column.Respeller).Ordered)
}

// compared is Ordered for a column whose cells each decide how they compare, whatever the others are.
func compared(e *Expr) *Expr {
	if spellingOf(e) == nil {
		return e
	}
	plain := respelt(e, column.Of(column.Text), (*column.Respeller).Compared)
	plain.amounts = e.Type.Spelling
	return plain
}

func respelt(e *Expr, t column.Type, rewrite func(*column.Respeller, *column.Spelling, *column.Vector, column.Bitmap) (*column.Vector, *column.CellError)) *Expr {
	spelling := spellingOf(e)
	plain := derive(e.span, textClass, t, []*Expr{e}, func(w *worker) evaluate {
		input := e.start(w)
		var respeller column.Respeller
		return func(active column.Bitmap) (*column.Vector, error) {
			v, err := input(active)
			if err != nil {
				return nil, err
			}
			v, cell := rewrite(&respeller, spelling, v, active)
			if cell != nil {
				return nil, w.fault(e, cell.Row, []byte(cell.Text), cell.Problem)
			}
			return v, nil
		}
	})
	plain.name = e.name
	return plain
}

// inOneCurrency makes two sides, which are to be added or compared, fail once they have read amounts in different currencies.
func inOneCurrency(at span, sides []*Expr) {
	a, b := sides[0].amounts, sides[1].amounts
	if a == nil || b == nil || a == b {
		return
	}
	for i, e := range sides {
		checked := *e
		checked.start = func(w *worker) evaluate {
			input := e.start(w)
			return func(active column.Bitmap) (*column.Vector, error) {
				v, err := input(active)
				if x, y := a.Currency(), b.Currency(); err == nil && x != y && x != "" && y != "" {
					return nil, spec.Errorf(spec.DataError, "in `%s`: the amounts are in two currencies, %s and %s", at.excerpt(), x, y).Hintf(column.CurrencyAdvice)
				}
				return v, err
			}
		}
		sides[i] = &checked
	}
}

// equatesCells reports whether an equality is of untyped text on both sides, and within one input. Across a join's, cells are keys.
func equatesCells(sides [2]*Expr) bool {
	isCells := func(e *Expr) bool { return e.class == textClass && e.Type.Untyped() && len(e.columns) > 0 }
	return isCells(sides[0]) && isCells(sides[1]) && commonInput(sides[:]) != severalInputs
}

// refuseRespeltNumbers makes an equality of text fail on cells such as 19.9 and 19.90, of which nothing says how they are meant.
func refuseRespeltNumbers(o *operation, sides [2]*Expr) {
	each, all, spellings := o.each, o.all, [2]*column.Spelling{spellingOf(sides[0]), spellingOf(sides[1])}
	isSuspect := func(a, b []byte) bool { return column.MayBeSameNumber(a, b) && !bytes.Equal(a, b) }
	o.all = func(b *column.Builder, args []*column.Vector) *column.Vector {
		others := args[1].Views()
		for i, view := range args[0].Views() {
			if (view != others[i] || !view.IsInline()) && isSuspect(args[0].Bytes(i), args[1].Bytes(i)) {
				return nil
			}
		}
		return all(b, args)
	}
	o.each = func(r *row) error {
		a, b := r.text(0), r.text(1)
		if !isSuspect(a, b) {
			return each(r)
		}
		switch same, doubt := column.SameNumber(spellings, [2][]byte{a, b}); {
		case doubt != nil:
			return badText{doubt.Row, doubt.Problem}
		case same:
			return spec.Errorf(spec.DataError, "%s and %s are the same number, spelt differently", spec.Quote(string(a)), spec.Quote(string(b))).
				Hintf("to compare numbers, cast both with ::decimal(38,10) or ::float64; to compare text, cast both with ::text")
		}
		return each(r)
	}
}
