package expr

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr/eval"
)

// This file turns the parts of a join's condition into columns that an algorithm can search by.

// WithConstant returns the comparison as one of a column with the text of a constant, if it is one.
func (c Comparison) WithConstant() (id int, outcomes Outcomes, text []byte, ok bool) {
	if !c.Sides[0].isColumn() {
		c = Comparison{c.Outcomes.Mirrored(), [2]*Expr{c.Sides[1], c.Sides[0]}}
	}
	id, isColumn := c.Sides[0].Column()
	text, ok = c.Sides[1].constantText()
	return id, c.Outcomes, text, ok && isColumn && c.Sides[0].class == c.Sides[1].class && !c.byCells()
}

// CanFail reports whether some value could make a side of the comparison an error.
func (c Comparison) CanFail() bool {
	return !c.Sides[0].isColumn() || !c.Sides[1].isColumn() || c.Outcomes != Equal && judgesCells(c.Sides)
}

// Discarded returns an expression that evaluates e, and keeps next to nothing of it.
func (e *Expr) Discarded() *Expr { return isNull(e.Span, e) }

// Keys returns the sides of an equality as join keys, and the key type under which they are equal just when it holds.
func (c Comparison) Keys() (sides [2]*Expr, keyType string, ok bool) {
	sides = c.Sides
	untyped := sides[0].Type.Kind == column.Text || sides[1].Type.Kind == column.Text
	switch class := sides[0].class; {
	case c.Outcomes != Equal || class == eval.IntervalClass || c.byCells():
		return sides, "", false
	case class == eval.TextClass:
		for i, e := range sides { // empty text equals itself here, but is no key
			sides[i] = e.converted("to key", eval.TextClass, column.Of(column.Binary), eval.Kernel{Each: func(r *eval.Row) error {
				return r.SetAppended(append(append(r.Buffer(), '='), r.Text(0)...))
			}})
		}
	case untyped && class == eval.MomentClass:
		keyType = "date"
	case untyped:
		keyType = "number"
	}
	return sides, keyType, true
}

// Guarded returns e for the rows that meet every condition, and null, without evaluating it, for the others.
func Guarded(e *Expr, conditions []*Expr) *Expr {
	if len(conditions) == 0 {
		return e
	}
	return choice.on(e.Span, e.class, e.Type, All(conditions), e, nulls(e.Span, e.class, e.Type))
}

// Scale makes points of both sides of a comparison, such that a lesser value never has a greater point.
type Scale struct {
	sides  [2]*Expr
	points *eval.Scale
}

// Scale returns the comparison's scale, if its class has one. With exact, values that differ have points that differ by
// as much, or are an error.
func (c Comparison) Scale(exact bool) (*Scale, bool) {
	switch class := c.Sides[0].class; {
	case class == eval.BoolClass, class == eval.IntervalClass && (c.Sides[0].Type.Kind != column.Duration || c.Sides[1].Type.Kind != column.Duration),
		class == eval.TextClass && exact && !judgesCells(c.Sides):
		return nil, false
	}
	return &Scale{c.Sides, eval.NewScale(exact, judgesCells(c.Sides))}, true
}

// Floats reports whether the points are ordered floats.
func (s *Scale) Floats() bool {
	return s.sides[0].class == eval.FloatClass || s.sides[1].class == eval.FloatClass
}

// SamePoints reports whether two scales make the same points of a side.
func (s *Scale) SamePoints(other *Scale, side int) bool {
	a, b := s.sides[side], other.sides[side]
	return Same(a.unchecked(), b.unchecked()) && s.Floats() == other.Floats() && judgesCells(s.sides) == judgesCells(other.sides)
}

// Follow makes the scale require its cells to be of the kind that other's are.
func (s *Scale) Follow(other *Scale) { s.points.Follow(other.points) }

// Points returns the points of a side, as 16-byte values.
func (s *Scale) Points(side int, reversed bool) *Expr {
	e := s.sides[side]
	if s.Floats() {
		e, _ = as(e, eval.FloatClass)
	}
	type pointing struct {
		*eval.Scale
		reversed bool
	}
	op := operator{identity: conversion("to points"), kernel: strict(s.points.Points(e.class, reversed))}
	op.detail = pointing{s.points, reversed}
	if unit := e.Type.Unit; e.isColumn() && e.Type.Kind == column.Timestamp && s.sides[1-side].Type.Kind == column.Timestamp { // whose zones agree
		e, op.total, op.kernel = stored(e), true, func(_ *Expr, _ *worker, inputs []eval.Func) eval.Func {
			return eval.TimestampPoints(unit, reversed, inputs[0])
		}
	}
	return op.on(e.Span, eval.PointClass, eval.PointClass.Type(), e)
}

// Distance reads a distance between points: a number, or a length of time such as 90s.
// Where cells say what they are, it returns a check to make once they have.
func (s *Scale) Distance(text string) (_ column.Point, check func() error, err error) {
	distance, isTime := eval.ParseDistance(text, s.Floats())
	check = func() error {
		actual, ok := s.points.Seen()
		if !ok {
			actual = s.sides[0].class
		}
		if distance.Whole < 0 || actual != eval.TextClass && (actual >= eval.MomentClass) != isTime {
			return diag.Errorf(diag.UsageError, "%q is not a distance between these values", text).
				Hintf("between numbers, pass a number; between times, a length such as 90s, 2h or 1d")
		}
		return nil
	}
	return distance, check, check()
}
