package expr

import (
	"math"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
)

// Band returns inequalities between the sides of a join, with left's first, that hold whenever e does, if e limits a difference
// between the sides: `a - b < k`, or `abs(a - b) <= k`. A constant k moves to the given side, and any other to its own.
func (e *Expr) Band(isLeft func(id int) bool, toLeft bool) []Comparison {
	c, ok := e.Comparison()
	if !ok || c.Outcomes == Less|Greater {
		return nil
	}
	if _, oneSided := c.Sides[0].OneSided(isLeft); oneSided || len(c.Sides[0].columns) == 0 {
		c = c.Mirrored()
	}
	gap, k := c.Sides[0].unchecked(), c.Sides[1]
	if inLeft, ok := k.OneSided(isLeft); ok {
		toLeft = inLeft
	} else if len(k.columns) > 0 {
		return nil
	}
	if gap.op.kind == convertOp && gap.op.name == toFloat {
		gap = gap.args[0]
	}
	absolute := gap.calls("abs")
	if absolute {
		gap = gap.args[0]
	}
	terms, ok := gap.difference(isLeft)
	if !ok {
		return nil
	}
	var band []Comparison
	add := func(outcomes Outcomes, sign int64, k *Expr) {
		u, v := terms[0], terms[1] // u - v has the outcomes against sign × k
		if inLeft, _ := v.OneSided(isLeft); inLeft != toLeft {
			u, v, outcomes, sign = v, u, outcomes.Mirrored(), -sign
		}
		if limit, outcomes := limitOf(v, k, sign, outcomes); limit != nil && toLeft {
			band = append(band, Comparison{outcomes, [2]*Expr{u, limit}}.Mirrored())
		} else if limit != nil {
			band = append(band, Comparison{outcomes, [2]*Expr{u, limit}})
		}
	}
	for _, direction := range []Outcomes{Less, Greater} {
		if c.Outcomes&direction.Mirrored() != 0 || absolute && direction == Greater {
			continue
		}
		if k, outcomes := toleranceIn(gap.class, k, c.Outcomes|direction); k != nil {
			if add(outcomes, 1, k); absolute {
				add(outcomes.Mirrored(), -1, k)
			}
		}
	}
	return band
}

func (e *Expr) calls(name string) bool { return e.op.kind == callOp && e.op.name == name }

// difference returns what e subtracts from what, if those are of different sides.
func (e *Expr) difference(isLeft func(id int) bool) (terms [2]*Expr, ok bool) {
	if terms, ok = e.timeDifference(isLeft); ok && e.calls("date_diff") {
		origin, _ := literal(column.Date)(e.Span, []*Expr{textConstant(e.Span, "1970-01-01")})
		origin, _ = fold(origin)
		return [2]*Expr{e.with(e.args[0], origin, terms[0]), e.with(e.args[0], origin, terms[1])}, true
	}
	if ok || !e.calls("-") || !e.class.IsNumber() || !opposed([2]*Expr(e.args), isLeft) {
		return terms, ok
	}
	if terms = [2]*Expr(e.args); e.class == eval.FloatClass || terms[1].Type.Kind == column.Text {
		terms[1] = terms[1].converted("NaN first", e.class, terms[1].Type, eval.NaNFirst(e.class))
	}
	return terms, true
}

// timeDifference returns the end and the start of a length of time between the sides.
func (e *Expr) timeDifference(isLeft func(id int) bool) (terms [2]*Expr, ok bool) {
	switch {
	case e.calls("date_diff"):
		terms = [2]*Expr{e.args[2], e.args[1]}
	case e.calls("-") && e.class == eval.IntervalClass && e.args[0].class == eval.DateTimeClass:
		terms = [2]*Expr(e.args)
	default:
		return terms, false
	}
	a, b := terms[0].Type, terms[1].Type
	return terms, opposed(terms, isLeft) && (a.Kind != column.Timestamp || b.Kind != column.Timestamp || a.Zoned == b.Zoned)
}

func opposed(pair [2]*Expr, isLeft func(id int) bool) bool {
	firstLeft, firstOK := pair[0].OneSided(isLeft)
	secondLeft, secondOK := pair[1].OneSided(isLeft)
	return firstOK && secondOK && firstLeft != secondLeft
}

// toleranceIn returns k in the class of a difference that it limits in one direction, and no tighter; or nil.
func toleranceIn(c eval.Class, k *Expr, outcomes Outcomes) (*Expr, Outcomes) {
	var err error
	switch value, _ := k.Number(); {
	case c == eval.IntervalClass && k.lacksMonths():
		return k, outcomes
	case k.class == c && c.IsNumber():
	case c == eval.FloatClass:
		k, err = as(k, c)
		outcomes |= Equal
	case c == eval.ExactClass && math.Abs(value) > 1e-20:
		margin := math.Abs(value) * 1e-9
		if outcomes&Greater != 0 {
			margin = -margin
		}
		k, err = as(textConstant(k.Span, strconv.FormatFloat(value+margin, 'e', 10, 64)), c)
	default:
		return nil, 0
	}
	if err == nil {
		k, err = fold(operator{identity: conversion("finite"), kernel: strict(eval.Finite(c))}.on(k.Span, c, k.Type, k))
	}
	if err != nil {
		return nil, 0
	}
	return k, outcomes
}

// limitOf returns what u must compare with, and how, for u - v to have some outcomes against sign × k; or nil.
func limitOf(v, k *Expr, sign int64, outcomes Outcomes) (*Expr, Outcomes) {
	op := operator{identity: identity{name: "limit", detail: [2]int64{sign, int64(outcomes)}}}
	switch v.class {
	case eval.FloatClass:
		direction := 1 - 2*float64(eval.Bit(outcomes&Greater != 0))
		op.kernel, outcomes = strict(eval.FloatLimit(float64(sign), direction, outcomes&Equal == 0)), outcomes|Equal
	case eval.DateTimeClass:
		op.kernel = strict(eval.DateTimeLimit(sign))
	case eval.ExactClass:
		op.kernel = strict(map[int64]eval.Arithmetic{1: eval.Add, -1: eval.Subtract}[sign].In(v.class))
	default:
		return nil, 0
	}
	return op.on(v.Span, v.class, v.Type, v, k), outcomes
}
