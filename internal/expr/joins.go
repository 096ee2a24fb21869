package expr

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/spec"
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
	case c.Outcomes != Equal || class == intervalClass || c.byCells():
		return sides, "", false
	case class == textClass:
		for i, e := range sides { // empty text equals itself here, but is no key
			sides[i] = operation{identity: conversion("to key"), total: true, class: textClass, t: column.Of(column.Binary), each: func(r *row) error {
				return r.setAppended(append(append(r.builder.Text(), '='), r.text(0)...))
			}}.on(e.Span, e)
		}
	case untyped && class == momentClass:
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
	sides [2]*Expr
	exact bool
	first *atomic.Pointer[cellKind] // of either side's cells, where only they can tell
}

// cellKind is what a value must have in common with those that it is compared with.
type cellKind struct {
	class   class
	moment  column.Moment // for its zone
	example string
}

// Scale returns the comparison's scale, if its class has one. With exact, values that differ have points that differ by
// as much, or are an error.
func (c Comparison) Scale(exact bool) (*Scale, bool) {
	switch class := c.Sides[0].class; {
	case class == boolClass, class == intervalClass && (c.Sides[0].Type.Kind != column.Duration || c.Sides[1].Type.Kind != column.Duration),
		class == textClass && exact && !judgesCells(c.Sides):
		return nil, false
	}
	return &Scale{sides: c.Sides, exact: exact, first: new(atomic.Pointer[cellKind])}, true
}

// Floats reports whether the points are ordered floats.
func (s *Scale) Floats() bool {
	return s.sides[0].class == floatClass || s.sides[1].class == floatClass
}

// SamePoints reports whether two scales make the same points of a side.
func (s *Scale) SamePoints(other *Scale, side int) bool {
	a, b := s.sides[side], other.sides[side]
	return Same(a.unchecked(), b.unchecked()) && s.Floats() == other.Floats() && judgesCells(s.sides) == judgesCells(other.sides)
}

// Follow makes the scale require its cells to be of the kind that other's are.
func (s *Scale) Follow(other *Scale) { s.first = other.first }

// Points returns the points of a side, as 16-byte values.
func (s *Scale) Points(side int, reversed bool) *Expr {
	e := s.sides[side]
	if s.Floats() {
		e, _ = as(e, floatClass)
	}
	if e.isColumn() && e.Type.Kind == column.Timestamp && s.sides[1-side].Type.Kind == column.Timestamp { // whose zones agree
		return timestampPoints(e, reversed)
	}
	type pointing struct {
		*Scale
		reversed bool
	}
	o := operation{identity: identity{kind: convertOp, name: "to points", detail: pointing{s, reversed}}, class: pointClass, t: wide, each: func(r *row) error {
		point, err := s.pointOf(r, e.class)
		if reversed {
			point = point.Reversed()
		}
		column.Values[column.Point](r.out)[r.i] = point
		return err
	}}
	if e.class == exactClass {
		o.all = func(b *column.Builder, args []*column.Vector) *column.Vector {
			if args[0].Type.Kind != column.Int64 {
				return nil
			}
			out := b.Start(wide, args[0].Len)
			points := column.Values[column.Point](out)
			for i, value := range column.Values[int64](args[0]) {
				if points[i] = (column.Point{Whole: value}); reversed {
					points[i] = points[i].Reversed()
				}
			}
			return out
		}
	}
	return o.on(e.Span, e)
}

// timestampPoints makes the points of a column with no moments in between.
func timestampPoints(e *Expr, reversed bool) *Expr {
	perSecond := e.Type.Unit.PerSecond()
	perTick := uint64(column.PointScale / perSecond)
	op := operator{identity: identity{kind: convertOp, name: "ticks to points", detail: reversed}, total: true}
	op.kernel = func(_ *Expr, _ *worker, inputs []evaluate) evaluate {
		var flat, b column.Builder
		return inputs[0].then(func(v *column.Vector, _ column.Bitmap) (*column.Vector, error) {
			v = gather.Flatten(&flat, v)
			out := b.Start(wide, v.Len)
			out.Valid = v.Valid
			points := column.Values[column.Point](out)
			for i, ticks := range column.Values[int64](v) {
				seconds := floorDivide(ticks, perSecond)
				if points[i] = (column.Point{Whole: seconds, Fraction: uint64(ticks-seconds*perSecond) * perTick}); reversed {
					points[i] = points[i].Reversed()
				}
			}
			return out, nil
		})
	}
	return op.on(e.Span, pointClass, wide, stored(e))
}

func (s *Scale) pointOf(r *row, c class) (column.Point, error) {
	switch {
	case c == floatClass:
		return column.Point{Whole: column.OrderedFloat(r.float(0))}, nil
	case c == exactClass:
		return s.numberPoint(r, r.exact(0))
	case c == momentClass:
		if m := r.moment(0); s.agrees(momentClass, m, nil) {
			return momentPoint(m), nil
		}
		return column.Point{}, errZones
	case c == intervalClass:
		return momentPoint(column.Moment{Seconds: r.interval(0).Seconds, Nanos: r.interval(0).Nanos}), nil
	case !judgesCells(s.sides):
		return textPoint(r.text(0)), nil
	case len(r.text(0)) == 0:
		return column.Point{}, r.setNull()
	}
	return s.cellPoint(r, r.text(0))
}

func (s *Scale) cellPoint(r *row, text []byte) (column.Point, error) {
	if x, ok := r.parse(text); ok {
		if s.agrees(exactClass, column.Moment{}, text) {
			return s.numberPoint(r, x)
		}
	} else if m, ok := column.ParseMoment(text); ok {
		if s.agrees(momentClass, m, text) {
			return momentPoint(m), nil
		}
	} else if s.exact {
		return column.Point{}, badText{0, "is not a number, a date or a timestamp"}
	} else if s.agrees(textClass, column.Moment{}, text) {
		return textPoint(text), nil
	}
	return column.Point{}, badText{0, "does not compare with " + spec.Quote(s.first.Load().example) +
		": both must be numbers, times with a zone, times without one, or other text; to compare bytes, cast both with ::text"}
}

func (s *Scale) agrees(c class, m column.Moment, example []byte) bool {
	for {
		first := s.first.Load()
		if first != nil && (first.class != c || first.moment.HasClock || !m.HasClock) { // dates leave the zone open
			return first.class == c && first.moment.ComparesWith(m)
		}
		s.first.CompareAndSwap(first, &cellKind{c, m, string(example)})
	}
}

func momentPoint(m column.Moment) column.Point {
	return column.Point{Whole: m.Seconds, Fraction: uint64(m.Nanos) * (column.PointScale / 1e9)}
}

func textPoint(text []byte) column.Point {
	var start [16]byte
	copy(start[:], text)
	return column.Point{Whole: int64(binary.BigEndian.Uint64(start[:]) ^ 1<<63), Fraction: binary.BigEndian.Uint64(start[8:])}
}

func (s *Scale) numberPoint(r *row, x exact) (column.Point, error) {
	point, fits := r.point(x)
	if s.exact && !fits {
		return point, errors.New("distances are measured between numbers of up to 18 digits on each side of the point; cast others to float64")
	}
	return point, nil
}

// point rounds down, and reports whether nothing was lost.
func (n *numbers) point(x exact) (_ column.Point, fits bool) {
	const places = 18
	if x.large == 0 && x.places <= places {
		one := int64(column.PowersOfTen[x.places])
		whole := floorDivide(x.digits, one)
		return column.Point{Whole: whole, Fraction: uint64(x.digits-whole*one) * column.PowersOfTen[places-x.places]}, true
	}
	whole, rest := big.NewInt(x.digits|1), new(big.Int)
	if x.large != notFinite {
		whole.DivMod(n.toBig(x, x.places), bigPower(x.places), rest)
	}
	switch {
	case whole.IsInt64() && x.large != notFinite:
		fraction, lost := new(big.Int).QuoRem(rest.Mul(rest, bigPower(places)), bigPower(x.places), new(big.Int))
		return column.Point{Whole: whole.Int64(), Fraction: fraction.Uint64()}, lost.Sign() == 0
	case whole.Sign() > 0:
		return column.Point{Whole: math.MaxInt64, Fraction: column.PointScale}, false
	}
	return column.Point{Whole: math.MinInt64}, false
}

// Distance reads a distance between points: a number, or a length of time such as 90s.
// Where cells say what they are, it returns a check to make once they have.
func (s *Scale) Distance(text string) (_ column.Point, check func() error, err error) {
	var n numbers
	var distance column.Point
	given := exactClass
	if x, ok := n.parse([]byte(text)); x.large == notFinite {
		distance.Whole = -1
	} else if ok && s.Floats() {
		distance.Whole = column.OrderedFloat(n.toFloat(x))
	} else if ok {
		distance, _ = n.point(x)
	} else if v, ok := column.ParseInterval(text); ok && v.Months == 0 {
		distance, given = momentPoint(column.Moment{Seconds: v.Seconds, Nanos: v.Nanos}), momentClass
	} else {
		distance.Whole = -1
	}
	check = func() error {
		actual := s.sides[0].class
		if first := s.first.Load(); first != nil {
			actual = first.class
		}
		if distance.Whole < 0 || actual != textClass && (actual >= momentClass) != (given == momentClass) {
			return spec.Errorf(spec.UsageError, "%q is not a distance between these values", text).
				Hintf("between numbers, pass a number; between times, a length such as 90s, 2h or 1d")
		}
		return nil
	}
	return distance, check, check()
}
