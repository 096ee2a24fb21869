package expr

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"math/big"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// Outcomes is the set of results of a comparison that make it true.
type Outcomes uint8

// The three results.
const (
	Less Outcomes = 1 << iota
	Equal
	Greater
)

// Mirrored returns the outcomes of the same comparison with its sides swapped.
func (o Outcomes) Mirrored() Outcomes { return o&Equal | o&Less<<2 | o&Greater>>2 }

func (o Outcomes) holds(order int) bool { return o>>(order+1)&1 != 0 }

// Comparison is two expressions in the classes in which they compare.
type Comparison struct {
	Outcomes Outcomes
	Sides    [2]*Expr
}

// Comparison returns the expression as a comparison, if it is one.
func (e *Expr) Comparison() (Comparison, bool) {
	if e.op.kind != compareOp {
		return Comparison{}, false
	}
	return Comparison{e.op.detail.(comparing).outcomes, [2]*Expr(e.args)}, true
}

// comparing is what tells comparisons of the same sides apart.
type comparing struct {
	outcomes Outcomes
	byCells  bool
}

func (c Comparison) isOrdered() bool { return c.Outcomes != Equal && c.Outcomes != Less|Greater }

// byCells reports whether the comparison is of text, and yet not of its bytes.
func (c Comparison) byCells() bool {
	return c.isOrdered() && judgesCells(c.Sides) || !c.isOrdered() && equatesCells(c.Sides)
}

// isTotal reports whether any two values of the sides compare.
func (c Comparison) isTotal() bool {
	a, b := c.Sides[0], c.Sides[1]
	switch a.class {
	case momentClass:
		m, aIsKnown := a.likeEveryMoment()
		n, bIsKnown := b.likeEveryMoment()
		return aIsKnown && !m.HasClock || bIsKnown && !n.HasClock || aIsKnown && bIsKnown && m.ComparesWith(n)
	case intervalClass:
		return a.lacksMonths() && b.lacksMonths()
	}
	return !c.byCells()
}

// likeEveryMoment returns a moment that has a clock and a zone if e's do, where all of those are alike.
func (e *Expr) likeEveryMoment() (column.Moment, bool) {
	if m, ok := constantOf[column.Moment](e); ok {
		return m, true
	}
	return column.Moment{HasClock: e.Type.Kind != column.Date, Zoned: e.Type.Zoned}, e.Type.Kind != column.Text
}

func (e *Expr) lacksMonths() bool {
	v, isConstant := constantOf[column.Interval](e)
	return e.Type.Kind == column.Duration || isConstant && v.Months == 0
}

// comparisonSigns has the operator for each set of outcomes.
var comparisonSigns = map[Outcomes]string{Less: "<", Less | Equal: "<=", Equal: "=", Less | Greater: "<>", Greater | Equal: ">=", Greater: ">"}

func comparisons() map[string]function {
	all := map[string]function{}
	for outcomes, name := range comparisonSigns {
		all[name] = function{2, 2, func(at syntax.Span, args []*Expr) (*Expr, error) { return compare(at, outcomes, args[0], args[1]) }}
	}
	return all
}

// Compare returns the comparison of two expressions.
func Compare(outcomes Outcomes, a, b *Expr) (*Expr, error) { return compare(a.Span, outcomes, a, b) }

func compare(at syntax.Span, outcomes Outcomes, a, b *Expr) (*Expr, error) {
	ordered := Comparison{Outcomes: outcomes}.isOrdered()
	sides, err := reconcile(at, [2]*Expr{a, b}, ordered)
	if err != nil {
		return nil, err
	}
	order, all := orderOf(sides, ordered), shortcut(nil)
	switch c := sides[0].class; {
	case c != sides[1].class:
	case c == exactClass:
		all = compareAll(outcomes, column.Int64, compareInts)
	case c == floatClass:
		all = compareAll(outcomes, column.Float64, compareAllFloats)
	case c == textClass && !ordered:
		all = equalTexts(outcomes, nil)
	}
	c := Comparison{outcomes, sides}
	o := operation{
		identity: identity{kind: compareOp, name: comparisonSigns[outcomes], detail: comparing{outcomes, c.byCells()}},
		total:    c.isTotal(), step: Step{opCompare, uint32(outcomes)}, class: boolClass, t: column.Of(column.Bool), all: all,
		each: func(r *row) error {
			result, err := order(r)
			_ = r.setBool(outcomes.holds(result))
			return err
		},
	}
	if !ordered && c.byCells() {
		equateValues(&o, outcomes, sides)
	}
	return o.on(at, sides[:]...), nil
}

// reconcile converts the side that has less of a type to the other's class.
func reconcile(at syntax.Span, sides [2]*Expr, ordered bool) (_ [2]*Expr, err error) {
	var byLength bool
	for i := range sides {
		e, other := sides[i], sides[1-i]
		switch target := wantedClass(e, other, ordered); {
		case e.class == textClass && (other.Type.Kind == column.Time || other.Type.Kind == column.UUID && e.Type.Kind != column.UUID),
			len(e.columns) == 0 && other.Type.Kind == column.Float32 && e.class == exactClass && e.Type.Kind != column.Int64:
			sides[i], err = fold(load(cast(e.Span, asText(e), column.Caster{To: other.Type})))
		case e.class == textClass && other.Type.Kind == column.Float32:
			sides[i], err = nearestFloat32(e)
		case target != e.class:
			sides[i], err = as(e, target)
		case ordered && e.class == textClass:
			if err = checkPlainlySpelt(other, e); err == nil && !byLength && other.class == textClass {
				sides[1-i], byLength, err = sortableDuration(other, e)
			}
		}
		if err != nil {
			return sides, err
		}
	}
	switch {
	case sides[0].class == textClass && sides[1].class != textClass: // the constant on the left has said what the cells are
		return reconcile(at, sides, ordered)
	case byLength:
		sides = [2]*Expr{sides[0].ordered(byValue), sides[1].ordered(byValue)}
	case ordered && judgesCells(sides):
		sides = [2]*Expr{sides[0].pairedWith(sides[1]), sides[1].pairedWith(sides[0])}
	case sides[0].class == textClass && commonInput(sides[:]) != severalInputs:
		sides = [2]*Expr{sides[0].presentBut(sides[1:]), sides[1].presentBut(sides[:1])}
	}
	inOneCurrency(at, sides[:])
	a, b := sides[0], sides[1]
	isNumber := func(e *Expr) bool { return e.class == exactClass || e.class == floatClass }
	isTyped := a.Type.Kind != column.Text && b.Type.Kind != column.Text
	switch {
	case isNumber(a) && isNumber(b):
	case a.class != b.class || (a.Type.Kind == column.Time) != (b.Type.Kind == column.Time):
		return sides, at.Errorf("%s does not compare with %s", a.describe(), b.describe())
	case isTyped && a.Type.Zoned != b.Type.Zoned && a.Type.Kind != column.Date && b.Type.Kind != column.Date:
		return sides, at.Errorf("%s does not compare with %s, since only one has a time zone", a.describe(), b.describe())
	}
	return sides, nil
}

// nearestFloat32 reads text as the float32 that it would be the printing of, if there is one so large.
func nearestFloat32(text *Expr) (*Expr, error) {
	wide, err := as(text, floatClass)
	if err != nil {
		return nil, err
	}
	return fold(operation{identity: conversion("to float32"), total: true, class: floatClass, t: wide.Type, each: func(r *row) error {
		if narrow := float64(float32(r.float(0))); isFinite(narrow) {
			return r.setFloat(narrow)
		}
		return r.setFloat(r.float(0))
	}}.on(text.Span, wide))
}

// checkPlainlySpelt refuses to order a file's cells by their bytes against a constant such as '31/01/2024' or '$50'.
func checkPlainlySpelt(constant, cells *Expr) error {
	if text, ok := constant.constantText(); ok && cells.Type.Spelling.MightRespell(text) {
		return constant.Errorf("write a constant like 1299.99 or '2024-01-31', whatever the file's spelling; to compare bytes, cast the column with ::text")
	}
	return nil
}

// wantedClass returns the class in which e compares with other.
func wantedClass(e, other *Expr, ordered bool) class {
	switch {
	case e.class == nullClass && other.class == nullClass:
		return boolClass
	case e.class == nullClass, e.class == textClass && other.class != textClass && other.class != nullClass:
		return other.class
	case e.class == exactClass && other.class == floatClass && (e.Type.Kind == column.Text || isFloatLiteral(e)):
		return floatClass // 0.1, as a person writes it, means the float that prints so
	case e.class == textClass && other.class == textClass && ordered && len(e.columns) > 0 && e.Type.Untyped():
		if text, ok := other.constantText(); ok {
			return classOfCell(text)
		}
	}
	return e.class
}

// isFloatLiteral reports whether e is a constant that means a float when it meets one: any but an integer too large.
func isFloatLiteral(e *Expr) bool {
	text, ok := e.constantText()
	return ok && (len(text) <= 15 || bytes.ContainsRune(text, '.'))
}

// classOfCell says whether text orders as a number, as a time, or by its bytes.
func classOfCell(text []byte) class {
	var number column.Number
	if number.Scan(text) {
		return exactClass
	}
	if _, ok := column.ParseMoment(text); ok {
		return momentClass
	}
	return textClass
}

// judgesCells reports whether each pair of cells decides for itself how it orders, as those of text files do.
func judgesCells(sides [2]*Expr) bool {
	return sides[0].class == textClass && sides[0].varies && sides[1].varies && (sides[0].Type.Untyped() || sides[1].Type.Untyped())
}

func orderOf(sides [2]*Expr, ordered bool) func(*row) (int, error) {
	switch a, b := sides[0].class, sides[1].class; {
	case a == exactClass && b == exactClass:
		return func(r *row) (int, error) { return r.compare(r.exact(0), r.exact(1)), nil }
	case a == floatClass && b == floatClass:
		return func(r *row) (int, error) { return compareFloats(r.float(0), r.float(1)), nil }
	case a == exactClass:
		return func(r *row) (int, error) { return r.compareWithFloat(r.exact(0), r.float(1)), nil }
	case a == floatClass:
		return func(r *row) (int, error) { return -r.compareWithFloat(r.exact(1), r.float(0)), nil }
	case a == momentClass:
		return func(r *row) (int, error) { return compareMoments(r.moment(0), r.moment(1)) }
	case a == intervalClass:
		return func(r *row) (int, error) { return compareIntervals(r.interval(0), r.interval(1)) }
	case a == boolClass:
		return func(r *row) (int, error) { return cmp.Compare(r.args[0].Data[r.i], r.args[1].Data[r.i]), nil }
	case ordered && judgesCells(sides):
		return compareCells
	}
	return func(r *row) (int, error) { return bytes.Compare(r.text(0), r.text(1)), nil }
}

// compareFloats puts NaN after every number, and equal to itself.
func compareFloats(a, b float64) int { return cmp.Compare(-b, -a) }

func (n *numbers) compareWithFloat(x exact, f float64) int {
	if order := compareFloats(n.toFloat(x), f); order != 0 || !isFinite(f) || x.places|x.large == 0 && math.Abs(f) < 1<<53 {
		return order
	}
	return n.toRat(x).Cmp(new(big.Rat).SetFloat64(f))
}

var errZones = errors.New("one time has a zone and the other has none")

func compareMoments(a, b column.Moment) (int, error) {
	if !a.ComparesWith(b) {
		return 0, errZones
	}
	return cmp.Or(cmp.Compare(a.Seconds, b.Seconds), cmp.Compare(a.Nanos, b.Nanos)), nil
}

// compareCells orders numbers as numbers, times as times, and other text by its bytes. Empty text has no order.
func compareCells(r *row) (int, error) {
	a, b := r.text(0), r.text(1)
	if len(a) == 0 || len(b) == 0 {
		return 0, r.setNull()
	}
	x, aIs := r.parse(a)
	y, bIs := r.parse(b)
	if aIs && bIs {
		return r.compare(x, y), nil
	} else if aIs || bIs {
		return 0, badText{int(boolByte(aIs)), "is not a number, and is compared with one; to compare bytes, cast both with ::text"}
	}
	m, aIs := column.ParseMoment(a)
	n, bIs := column.ParseMoment(b)
	if aIs && bIs {
		return compareMoments(m, n)
	} else if aIs || bIs {
		return 0, badText{int(boolByte(aIs)), "is not a date or a timestamp, and is compared with one; to compare bytes, cast both with ::text"}
	}
	return bytes.Compare(a, b), nil
}

func compareAll(outcomes Outcomes, kind column.Kind, loop func(dst []byte, outcomes Outcomes, a, b *column.Vector)) shortcut {
	return func(builder *column.Builder, args []*column.Vector) *column.Vector {
		if args[0].Type.Kind != kind || args[1].Type.Kind != kind {
			return nil
		}
		out := builder.Start(column.Of(column.Bool), args[0].Len)
		loop(out.Data, outcomes, args[0], args[1])
		return out
	}
}

func compareInts(dst []byte, outcomes Outcomes, left, right *column.Vector) {
	a, b := column.Values[int64](left)[:len(dst)], column.Values[int64](right)[:len(dst)]
	if outcomes == Equal {
		for i := range dst {
			dst[i] = boolByte(a[i] == b[i])
		}
		return
	}
	for i := range dst {
		dst[i] = byte(outcomes) >> ((boolByte(a[i] >= b[i]) + boolByte(a[i] > b[i])) & 7) & 1
	}
}

func compareAllFloats(dst []byte, outcomes Outcomes, left, right *column.Vector) {
	a, b := column.Values[float64](left)[:len(dst)], column.Values[float64](right)[:len(dst)]
	for i := range dst {
		order := boolByte(a[i] >= b[i]) + boolByte(a[i] > b[i])
		if math.IsNaN(a[i]) {
			order = 1 + boolByte(!math.IsNaN(b[i]))
		}
		dst[i] = byte(outcomes) >> (order & 7) & 1
	}
}

// equalTexts gives up on a batch in which two cells differ and yet mayBeSame, which may be nil.
func equalTexts(outcomes Outcomes, mayBeSame func(a, b []byte) bool) shortcut {
	return func(builder *column.Builder, args []*column.Vector) *column.Vector {
		out, views, others := builder.Start(column.Of(column.Bool), args[0].Len), args[0].Views(), args[1].Views()
		for i, view := range views {
			same := view == others[i]
			if !view.IsInline() {
				same = view.Head == others[i].Head && bytes.Equal(args[0].Bytes(i), args[1].Bytes(i))
			}
			if mayBeSame != nil && !same && !column.PlainlyDiffer(view, others[i]) && mayBeSame(views[i].Bytes(args[0].Buffers), others[i].Bytes(args[1].Buffers)) {
				return nil
			}
			out.Data[i] = boolByte(same == (outcomes == Equal))
		}
		return out
	}
}

func compareIntervals(v, other column.Interval) (int, error) {
	if v.Months != other.Months && (v.Seconds != other.Seconds || v.Nanos != other.Nanos) {
		return 0, errors.New("months have no fixed length, so they do not compare with days")
	}
	return cmp.Or(cmp.Compare(v.Months, other.Months), cmp.Compare(v.Seconds, other.Seconds), cmp.Compare(v.Nanos, other.Nanos)), nil
}
