package expr

import (
	"errors"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/function"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// This file has the operators and the constants of times and intervals.

// literal has a zone, and nanoseconds, if its text does.
func literal(kind column.Kind) binding {
	return func(at syntax.Span, args []*Expr) (*Expr, error) {
		t := column.Of(kind)
		if kind != column.Date {
			spelling, _ := args[0].constantText()
			m, _ := column.ParseDateTime(spelling)
			if t.Unit, t.Zoned = column.Micro, m.Zoned; m.Nanos%1000 != 0 {
				t.Unit = column.Nano
			}
		}
		return load(cast(at, args[0], column.Caster{To: t})), nil
	}
}

// clockForms give the time at which the run began, so that every row has the same.
func clockForms() []entry {
	return []entry{
		{function.Function{Usage: "now()", Also: "current_timestamp", Doc: "The instant at which the run began. The second name needs no brackets"}, takesNow, literal(column.Timestamp)},
		{function.Function{Usage: "today()", Also: "current_date", Doc: "Its date in UTC, likewise"}, takesNow, func(at syntax.Span, args []*Expr) (*Expr, error) {
			return call(at, "date", args...)
		}},
	}
}

// calendar returns an operator on times or intervals, which the binder will name.
func calendar(each func(*eval.Row) error) operator {
	return operator{kernel: strict(eval.Kernel{Each: each})}
}

// orCalendar binds + or -, whose sign is given, as calendar arithmetic if either side is a time or an interval.
func orCalendar(numeric arithmetic, sign int) binding {
	return func(at syntax.Span, args []*Expr) (*Expr, error) {
		a, b := args[0], args[1]
		if sign > 0 && (a.class == eval.IntervalClass || b.class == eval.DateTimeClass) {
			a, b = b, a
		}
		if a.class < eval.DateTimeClass && b.class < eval.DateTimeClass {
			return numeric.bind(at, args)
		}
		if a.class == eval.IntervalClass && b.class == eval.IntervalClass {
			return combined(at, a, b, sign), nil
		}
		a, err := as(a, eval.DateTimeClass)
		switch {
		case err != nil:
			return nil, err
		case a.Type.Kind == column.Time || b.Type.Kind == column.Time:
			return nil, at.Errorf("a time of day takes no arithmetic")
		case b.class == eval.IntervalClass:
			return shifted(at, a, b, sign), nil
		case sign < 0 && b.class >= eval.TextClass:
			return elapsed(at, a, b)
		case a.Type.Kind != column.Date:
			return nil, b.Errorf("expected an interval, such as interval '2 hours'")
		}
		if b, err = asInt(b); err != nil {
			return nil, err
		}
		return calendar(func(r *eval.Row) error {
			if days := r.Int(1); days == int64(int32(days)) {
				return r.SetDateTime(column.Shift(r.DateTime(0), column.Interval{Seconds: int64(sign) * days * column.SecondsPerDay}))
			}
			return errors.New("the date is out of range")
		}).on(at, eval.DateTimeClass, a.Type, a, b), nil
	}
}

// orScaled binds *, which may have an interval on one side.
func orScaled(at syntax.Span, args []*Expr) (*Expr, error) {
	interval, factor := args[0], args[1]
	if factor.class == eval.IntervalClass {
		interval, factor = factor, interval
	}
	if interval.class != eval.IntervalClass {
		return multiply.bind(at, args)
	}
	factor, err := as(factor, eval.FloatClass)
	if err != nil {
		return nil, err
	}
	t := interval.Type
	if t.Kind == column.Duration {
		t = duration(max(t.Unit, column.Micro))
	}
	return calendar(func(r *eval.Row) error {
		product, ok := r.Interval(0).Times(r.Float(1))
		if !ok {
			return errors.New("the interval is out of range, or has a fraction of a month")
		}
		return r.SetInterval(product)
	}).on(at, eval.IntervalClass, t, interval, factor), nil
}

// asInterval gives a constant without months the type of a duration, so that it sorts and adds up as one.
func asInterval(e *Expr) (*Expr, error) {
	e, err := as(e, eval.IntervalClass)
	if err != nil || e.op.kind != constantOp || e.Type.Kind != column.Text {
		return e, err
	}
	switch v, _ := constantOf[column.Interval](e); {
	case v.Months != 0:
		return e, nil
	case v.Nanos%1000 != 0:
		return e.typed(duration(column.Nano)), nil
	}
	return e.typed(duration(column.Micro)), nil
}

func duration(unit column.Unit) column.Type { return column.Type{Kind: column.Duration, Unit: unit} }

// combined is the sum or difference of two intervals. Only text can hold one that has months.
func combined(at syntax.Span, a, b *Expr, sign int) *Expr {
	t := column.Of(column.Text)
	if a.Type.Kind == column.Duration && b.Type.Kind == column.Duration {
		t = duration(max(a.Type.Unit, b.Type.Unit))
	}
	return calendar(func(r *eval.Row) error {
		other := r.Interval(1)
		if sign < 0 {
			other = other.Negated()
		}
		sum, fits := r.Interval(0).Plus(other)
		if !fits {
			return errors.New("the interval is out of range")
		}
		return r.SetInterval(sum)
	}).on(at, eval.IntervalClass, t, a, b)
}

// shifted has a type fine enough for the result. A date stays a date if it moves by a constant number of whole days.
func shifted(at syntax.Span, dateTime, by *Expr, sign int) *Expr {
	step := column.Interval{Nanos: 1000}
	if by.op.kind == constantOp {
		step, _ = constantOf[column.Interval](by)
	}
	t := dateTime.Type
	if t.Kind == column.Date && !step.IsWholeDays() || t.Kind == column.Timestamp && step.Nanos%1e6 != 0 {
		t.Kind, t.Unit = column.Timestamp, max(t.Unit, column.Micro)
	}
	if t.Kind == column.Timestamp && step.Nanos%1000 != 0 {
		t.Unit = column.Nano
	}
	return calendar(func(r *eval.Row) error {
		if sign < 0 {
			return r.SetDateTime(column.Shift(r.DateTime(0), r.Interval(1).Negated()))
		}
		return r.SetDateTime(column.Shift(r.DateTime(0), r.Interval(1)))
	}).on(at, eval.DateTimeClass, t, dateTime, by)
}

// elapsed is a number of days between dates, and a duration between other times.
func elapsed(at syntax.Span, to, from *Expr) (*Expr, error) {
	from, err := as(from, eval.DateTimeClass)
	if err != nil {
		return nil, err
	}
	if to.Type.Kind == column.Date && from.Type.Kind == column.Date {
		return call(at, "date_diff", textConstant(at, "day"), from, to)
	}
	unit := max(to.Type.Unit, from.Type.Unit)
	if to.Type.Kind == column.Text || from.Type.Kind == column.Text {
		unit = max(unit, column.Micro)
	}
	return calendar(func(r *eval.Row) error {
		if _, err := eval.CompareDateTimes(r.DateTime(0), r.DateTime(1)); err != nil {
			return err
		}
		return r.SetInterval(column.Between(r.DateTime(1), r.DateTime(0)))
	}).on(at, eval.IntervalClass, duration(unit), to, from), nil
}
