package expr

import "github.com/tenon/tenon/internal/column"

// stylesOf returns the styles in which text may spell a value of a class.
func stylesOf(c class) column.Styles {
	switch c {
	case exactClass, floatClass:
		return column.NumberStyles
	case momentClass:
		return column.DateStyles
	}
	return 0
}

// spellingOf returns how an expression's text spells its values, which are about to be needed.
func spellingOf(e *Expr) *column.Spelling {
	if e.class != textClass {
		return nil
	}
	return e.Type.Spelling.Want()
}

// parseSpelt returns the step that reads a row of text as another class. Empty text is null.
func parseSpelt(text *Expr, c class) func(*row) error {
	parse, styles := parsers[c], stylesOf(c)
	var spelling *column.Spelling
	if styles != 0 {
		spelling = spellingOf(text)
	}
	return func(r *row) error {
		cell := r.text(0)
		if len(cell) == 0 {
			return r.setNull()
		}
		if spelling.Trusts() && parse(r, cell) == nil {
			return nil
		}
		plain, problem := spelling.Plain(&r.scratch, cell, styles)
		if problem != "" {
			return badText{0, problem}
		}
		return parse(r, plain)
	}
}

// Ordered returns what to put in order in place of e: untyped text with its numbers or dates in the plain spelling.
func (e *Expr) Ordered() *Expr {
	if spelling := spellingOf(e); spelling == nil || spelling.Wordy {
		return e
	}
	return respelt(e, (*column.Respeller).Ordered)
}

// compared is Ordered for a column whose cells each decide how they compare, whatever the others are.
func compared(e *Expr) *Expr {
	if spellingOf(e) == nil {
		return e
	}
	return respelt(e, func(r *column.Respeller, s *column.Spelling, v *column.Vector, active column.Bitmap) (*column.Vector, *column.CellError) {
		return r.Values(s, v, column.NumberStyles|column.DateStyles, active)
	})
}

func respelt(e *Expr, rewrite func(*column.Respeller, *column.Spelling, *column.Vector, column.Bitmap) (*column.Vector, *column.CellError)) *Expr {
	plain := derive(e.span, textClass, column.Of(column.Text), []*Expr{e}, func(w *worker) evaluate {
		input := e.start(w)
		var respeller column.Respeller
		return func(active column.Bitmap) (*column.Vector, error) {
			v, err := input(active)
			if err != nil {
				return nil, err
			}
			v, cell := rewrite(&respeller, e.Type.Spelling, v, active)
			if cell != nil {
				return nil, w.fault(e, cell.Row, []byte(cell.Text), cell.Problem)
			}
			return v, nil
		}
	})
	plain.name = e.name
	return plain
}
