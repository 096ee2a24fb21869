package expr

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// conversion identifies an operator that binding adds to give its one argument another form.
func conversion(name string, spelling ...*column.Spelling) identity {
	id := identity{kind: convertOp, name: name}
	copy(id.spellings[:], spelling)
	return id
}

// casting is what tells casts to one type apart.
type casting struct{ nullOnFailure, dropTime bool }

// cast converts text, as an unused caster says, to vectors that load may take.
func cast(at syntax.Span, text *Expr, how column.Caster) *Expr {
	if how.To.Kind.Styles() != 0 {
		how.Spelling = spellingOf(text)
	}
	return castWith(at, text, how)
}

// castWith is cast with the spelling that the caster has, and from vectors of any column's form.
func castWith(at syntax.Span, from *Expr, how column.Caster) *Expr {
	op := operator{identity: conversion("cast", how.Spelling), kernel: func(e *Expr, w *worker, inputs []evaluate) evaluate {
		var wanted column.Builder
		caster := how
		return inputs[0].then(func(v *column.Vector, active column.Bitmap) (*column.Vector, error) {
			if active != nil && !v.Type.Kind.IsNested() {
				v = wanted.StartCopy(v)
				propagateNulls(&wanted, nil, active)
			}
			v, err := caster.Cast(v)
			if cell, ok := errors.AsType[*column.CellError](err); ok {
				return nil, w.fault(e.args[0], cell.Row, []byte(cell.Text), cell.Problem)
			}
			return v, err
		})
	}}
	kind := how.To.Kind
	op.detail = casting{how.NullOnFailure, how.DropTime}
	op.total = kind == column.Text || kind == column.Binary || how.NullOnFailure && how.Spelling == nil && kind != column.String
	return op.on(at, nullClass, how.To, from)
}

// widened returns floats as float64, which is the form that they have already.
func widened(e *Expr) *Expr {
	if e.Type.Kind == column.Float64 {
		return e
	}
	same := func(_ *Expr, _ *worker, inputs []evaluate) evaluate { return inputs[0] }
	return operator{identity: conversion("widen"), total: true, kernel: same}.on(e.Span, floatClass, column.Of(column.Float64), e)
}

// asText prints any class.
func asText(e *Expr) *Expr {
	o := operation{identity: conversion("to text"), total: true, class: textClass, t: column.Of(column.Text)}
	switch e.class {
	case textClass:
		return e
	case nullClass:
		return nulls(e.Span, textClass, o.t)
	case boolClass:
		o.each = func(r *row) error {
			return r.setAppended(strconv.AppendBool(r.builder.Text(), r.args[0].Data[r.i] != 0))
		}
	case exactClass:
		o.each = func(r *row) error { return r.setAppended(r.appendText(r.builder.Text(), r.exact(0))) }
	case floatClass:
		o.each = func(r *row) error {
			return r.setAppended(column.AppendFloat(r.builder.Text(), r.float(0), 8*e.Type.Kind.Width()))
		}
	case intervalClass:
		o.each = func(r *row) error { return r.setAppended(r.interval(0).AppendText(r.builder.Text())) }
	default:
		o.each = func(r *row) error { return r.setAppended(r.moment(0).AppendText(r.builder.Text())) }
		if e.Type.Kind == column.Time {
			o.each = func(r *row) error { return r.setAppended(r.moment(0).AppendClock(r.builder.Text())) }
		}
	}
	return o.on(e.Span, e)
}

func notNumber(text []byte) string {
	if _, isMoment := column.ParseMoment(text); isMoment {
		return "is not a number; to take it as a time, cast it with ::date or ::timestamp"
	}
	return "is not a number"
}

// parsers read text as another class.
var parsers = map[class]func(*row, []byte) error{
	boolClass: func(r *row, text []byte) error {
		value, ok := column.ReadBool(text)
		return unless(ok, r.setBool(value != 0), "is not true or false")
	},
	exactClass: func(r *row, text []byte) error {
		value, ok := r.parse(text)
		if !ok {
			return unless(false, nil, notNumber(text))
		}
		return r.setExact(value, nil)
	},
	floatClass: func(r *row, text []byte) error {
		value, ok := column.NearestFloat(text)
		return unless(ok, r.setFloat(value), "is not a number")
	},
	momentClass: func(r *row, text []byte) error {
		value, ok := column.ParseMoment(text)
		return unless(ok, r.setMoment(value), column.NotMoment)
	},
	intervalClass: func(r *row, text []byte) error {
		value, ok := column.ParseInterval(string(text))
		column.Values[column.Interval](r.out)[r.i] = value
		return unless(ok, nil, "is not an interval like '2 days' or '1h30m'")
	},
}

func unless(ok bool, err error, problem string) error {
	if !ok {
		return badText{0, problem}
	}
	return err
}

// as returns e in class c, converting text, null and exact numbers, or says that it is of the wrong type.
func as(e *Expr, c class) (*Expr, error) {
	t := column.Of(column.Text)
	if c == floatClass || c == boolClass {
		t = classTypes[c]
	}
	switch {
	case e.class == c:
		return e, nil
	case c == textClass:
		return asText(e), nil
	case e.class == nullClass && c == exactClass:
		return nulls(e.Span, c, column.Of(column.Int64)), nil
	case e.class == nullClass:
		return nulls(e.Span, c, t), nil
	case e.class == textClass && c != nullClass:
		spelling := spellingOf(e)
		parse := onceForEachEntry(operation{class: c, each: parseSpelt(spelling, c)}.kernel)
		return fold(operator{identity: conversion("parse", spelling), kernel: parse}.on(e.Span, c, t, e).inCurrencyOf(e))
	case e.class == exactClass && c == floatClass:
		each := func(r *row) error { return r.setFloat(r.toFloat(r.exact(0))) }
		return fold(operation{identity: conversion("to float"), total: true, step: Step{Op: opToFloat}, class: c, t: t, each: each}.on(e.Span, e).inCurrencyOf(e))
	}
	return nil, e.Errorf("expected %s, and this is %s", classNames[c], e.describe())
}

func (e *Expr) describe() string {
	if e.Type.Kind == column.Text {
		return classNames[e.class]
	}
	return e.Type.String()
}

// asInt returns e as whole numbers that fit in 64 bits.
func asInt(e *Expr) (*Expr, error) {
	o := operation{identity: conversion("to integer"), class: exactClass, t: column.Of(column.Int64)}
	errFraction := errors.New("the value is not a whole number of 64 bits")
	if e.class == floatClass {
		o.each = func(r *row) error {
			if value := r.float(0); value == math.Trunc(value) && math.Abs(value) < math.MaxInt64 {
				return r.setInt(int64(value))
			}
			return errFraction
		}
		return o.on(e.Span, e), nil
	}
	o.each = func(r *row) error {
		whole, rest, _ := r.divide(r.exact(0), exact{digits: 1})
		if whole.large != 0 || r.compare(rest, exact{}) != 0 {
			return errFraction
		}
		return r.setInt(whole.digits)
	}
	o.all = func(b *column.Builder, args []*column.Vector) *column.Vector {
		if args[0].Type.Kind != column.Int64 {
			return nil
		}
		return b.StartCopy(args[0])
	}
	e, err := as(e, exactClass)
	if err != nil {
		return nil, err
	}
	_, isColumn := e.Column()
	o.total = isColumn && e.Type.Kind.IsInteger() && e.Type.Kind != column.Uint64
	return fold(o.on(e.Span, e))
}

// onceForEachEntry makes a kernel of one argument work on a column's dictionary in place of its rows where that
// saves time. A join that tries many pairs thus parses each cell once.
func onceForEachEntry(parse kernel) kernel {
	return func(e *Expr, w *worker, inputs []evaluate) evaluate {
		byRow := parse(e, w, inputs)
		id, isColumn := e.args[0].Column()
		if !isColumn {
			return byRow
		}
		index, onEntries := slices.Index(w.layout, id), newWorker([]int{id})
		byEntry := parse(e, onEntries, []evaluate{onEntries.start(e.args[0])})
		var dict, entries *column.Vector
		var rows int
		var out column.Builder
		return func(active column.Bitmap) (*column.Vector, error) {
			v := w.batch.Columns[index]
			if v.Dict != dict {
				dict, entries, rows = v.Dict, nil, 0
			}
			if dict != nil && rows < dict.Len && rows+v.Len >= dict.Len {
				onEntries.begin(&column.Batch{Len: dict.Len, Columns: []*column.Vector{dict}})
				// An entry that fails may be one that no active row uses, so the rows are left to find it.
				if entries, _ = byEntry(nil); len(onEntries.large) > 0 {
					entries = nil
				}
			}
			if rows += v.Len; entries == nil {
				return byRow(active)
			}
			return gather.Take(&out, entries, v.Codes(), v.Valid), nil
		}
	}
}
