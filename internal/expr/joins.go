package expr

import (
	"slices"
	"strings"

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
	case untyped && class == eval.DateTimeClass:
		keyType = "date"
	case untyped:
		keyType = "number"
	}
	return sides, keyType, true
}

// Relation is Across for any way to write a comparison. With nullIsValue, null equals null and differs from all else.
// An equality holds just when e does, and any other comparison at least then.
func (e *Expr) Relation(isLeft func(id int) bool) (c Comparison, nullIsValue, ok bool) {
	if inner, negated := e.Negated(); negated {
		c, nullIsValue, ok = inner.Relation(isLeft)
		c.Outcomes ^= Less | Equal | Greater
		return c, nullIsValue, ok && (c.Outcomes != Equal || !nullIsValue)
	}
	if e.op.kind == notDistinctOp {
		c, ok = e.args[len(e.args)-1].Across(isLeft)
		return c, true, ok
	}
	parts := e.Disjuncts()
	for i := 0; i < len(parts) && len(parts) == 2; i++ {
		if c, ok = parts[i].Across(isLeft); ok && c.Outcomes == Equal && parts[1-i].findsBothNull(c.Sides) {
			return c, true, true
		}
	}
	c, ok = e.Across(isLeft)
	return c, false, ok
}

func (e *Expr) findsBothNull(sides [2]*Expr) bool {
	tests := e.Conjuncts()
	for _, side := range sides {
		if !slices.ContainsFunc(tests, func(test *Expr) bool { return Same(test, isNull(e.Span, side)) }) {
			return false
		}
	}
	return len(tests) == 2
}

// Hazards returns, for each side of a join, what to work out for a row to learn whether its cells could make e an error.
// pairwise says that some pair of other rows could too, and not merely by a sum or a product that is out of range.
func (e *Expr) Hazards(isLeft func(id int) bool) (checks [2][]*Expr, pairwise bool) {
	check := func(e *Expr) bool {
		inLeft, ok := e.OneSided(isLeft)
		if side := eval.Bit(!inLeft); ok {
			checks[side] = append(checks[side], e.Discarded())
		}
		return ok
	}
	seen := map[fingerprint]bool{}
	var visit func(*Expr)
	visit = func(e *Expr) {
		if !e.fails || seen[e.fingerprint] || check(e) {
			return
		}
		seen[e.fingerprint] = true
		c, compares := e.Across(isLeft)
		if d, ok := e.unchecked().timeDifference(isLeft); ok {
			c, compares = Comparison{Less, d}, true
		}
		if compares && !e.op.total && c.Sides[0].class != eval.IntervalClass && (c.isOrdered() || !c.byCells()) {
			scale, _ := c.Scale(false) // which fails on values of two kinds
			check(scale.Coordinates(0, false))
			check(scale.Coordinates(1, false))
			return
		}
		pairwise = pairwise || !e.op.total && e.unchecked() == e && (!e.class.IsNumber() || !slices.Contains([]string{"+", "-", "*", "abs"}, e.op.name))
		for _, arg := range e.args {
			visit(arg)
		}
	}
	visit(e)
	return checks, pairwise
}

// Guarded returns e for the rows that meet every condition, and null, without evaluating it, for the others.
func Guarded(e *Expr, conditions []*Expr) *Expr {
	if len(conditions) == 0 {
		return e
	}
	return choice.on(e.Span, e.class, e.Type, All(conditions), e, nulls(e.Span, e.class, e.Type))
}

// Scale makes coordinates of both sides of a comparison, such that a lesser value never has a greater coordinate.
type Scale struct {
	sides       [2]*Expr
	exact       bool
	coordinates *eval.Scale
}

// Scale returns the comparison's scale, if its class has one. With exact, values that differ have coordinates that differ by
// as much, or are an error.
func (c Comparison) Scale(exact bool) (*Scale, bool) {
	switch class := c.Sides[0].class; {
	case class == eval.BoolClass, class == eval.IntervalClass && (c.Sides[0].Type.Kind != column.Duration || c.Sides[1].Type.Kind != column.Duration),
		class == eval.TextClass && exact && !judgesCells(c.Sides):
		return nil, false
	}
	return &Scale{c.Sides, exact, eval.NewScale(exact, judgesCells(c.Sides))}, true
}

// Floats reports whether the coordinates are ordered floats.
func (s *Scale) Floats() bool {
	return s.sides[0].class == eval.FloatClass || s.sides[1].class == eval.FloatClass
}

// SameCoordinates reports whether two scales make the same coordinates of a side.
func (s *Scale) SameCoordinates(other *Scale, side int) bool {
	a, b := s.sides[side], other.sides[side]
	return Same(a.unchecked(), b.unchecked()) && s.Floats() == other.Floats() && judgesCells(s.sides) == judgesCells(other.sides)
}

// Follow makes the scale require its cells to be of the kind that other's are.
func (s *Scale) Follow(other *Scale) { s.coordinates.Follow(other.coordinates) }

// Coordinates returns the coordinates of a side, as 16-byte values.
func (s *Scale) Coordinates(side int, reversed bool) *Expr {
	e := s.sides[side]
	if s.Floats() && s.exact {
		e, _ = as(e, eval.FloatClass)
	}
	op := operator{identity: conversion("to coordinates"), kernel: strict(s.coordinates.Coordinates(e.class, reversed))}
	op.detail = coordinating{s.coordinates, reversed}
	if s.Floats() && e.class == eval.ExactClass {
		op.kernel = strict(eval.PointsAmongFloats(reversed))
	}
	if unit := e.Type.Unit; e.isColumn() && e.Type.Kind == column.Timestamp && s.sides[1-side].Type.Kind == column.Timestamp { // whose zones agree
		e, op.total, op.kernel = stored(e), true, func(_ *Expr, _ *worker, inputs []eval.Func) eval.Func {
			return eval.TimestampCoordinates(unit, reversed, inputs[0])
		}
	}
	return op.on(e.Span, eval.CoordinateClass, eval.CoordinateClass.Type(), e)
}

// pointing is what tells apart the operators that make coordinates.
type coordinating struct {
	*eval.Scale
	reversed bool
}

// ReversesCoordinates reports whether e is coordinates that a scale has made in reverse.
func (e *Expr) ReversesCoordinates() bool {
	p, _ := e.op.detail.(coordinating)
	return p.reversed
}

// Stepped returns coordinates that a scale has made, moved by a step of 1 or -1 where that leaves out only their own values.
func Stepped(coordinates *Expr, reversed bool, step int64) *Expr {
	op := operator{identity: conversion("step"), total: true, kernel: strict(eval.StepCoordinates(reversed, step))}
	op.detail = step
	return op.on(coordinates.Span, eval.CoordinateClass, coordinates.Type, coordinates)
}

// Distance reads a distance between coordinates: a number, or a length of time such as 90s.
// Where cells say what they are, it returns a check to make once they have.
func (s *Scale) Distance(text string) (_ column.Coordinate, check func() error, err error) {
	distance, isTime := eval.ParseDistance(text, s.Floats())
	check = func() error {
		actual, ok := s.coordinates.Seen()
		if !ok {
			actual = s.sides[0].class
		}
		if distance.Whole < 0 || actual != eval.TextClass && (actual >= eval.DateTimeClass) != isTime {
			return diag.Errorf(diag.UsageError, "%q is not a distance between these values", text).
				Hintf("between numbers, pass a number; between times, a length such as 90s, 2h or 1d")
		}
		return nil
	}
	return distance, check, check()
}

// AgainstConstants takes apart a test of one column: for null, against a constant, or among some. The operator is as format.Condition has it.
func (e *Expr) AgainstConstants() (id int, operator string, texts []string, ok bool) {
	operator, tested := "is null", e
	if inner, isNegated := e.Negated(); isNegated {
		operator, tested = "is not null", inner
	}
	if operand, isTest := tested.NullTest(); isTest {
		id, ok = operand.Column()
		return id, operator, nil, ok
	}
	if subject, constants, isLookup := e.Members(); isLookup {
		for _, constant := range constants {
			text, known := constant.constantText()
			if texts = append(texts, string(text)); !known {
				return 0, "", nil, false
			}
		}
		if id, ok = subject.Source(); ok && subject.isColumn() {
			return id, "in", texts, len(texts) > 0
		}
	}
	c, ok := e.Comparison()
	if !ok {
		return 0, "", nil, false
	}
	id, outcomes, text, ok := c.WithConstant()
	return id, strings.Replace(" "+comparisonSigns[outcomes], " =", " in", 1)[1:], []string{string(text)}, ok && outcomes != Less|Greater
}
