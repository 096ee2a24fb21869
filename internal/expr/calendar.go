package expr

import (
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/syntax"
)

func civil(m column.Moment) time.Time { return time.Unix(m.Seconds, int64(m.Nanos)).UTC() }

// floorDivide needs a positive b.
func floorDivide(a, b int64) int64 { return a/b + a%b>>63 }

var dateParts = map[string]func(time.Time) int64{
	"year":      func(t time.Time) int64 { return int64(t.Year()) },
	"quarter":   func(t time.Time) int64 { return int64(t.Month()+2) / 3 },
	"month":     func(t time.Time) int64 { return int64(t.Month()) },
	"week":      func(t time.Time) int64 { _, week := t.ISOWeek(); return int64(week) },
	"day":       func(t time.Time) int64 { return int64(t.Day()) },
	"dayofweek": func(t time.Time) int64 { return int64(t.Weekday()) },
	"dayofyear": func(t time.Time) int64 { return int64(t.YearDay()) },
	"hour":      func(t time.Time) int64 { return int64(t.Hour()) },
	"minute":    func(t time.Time) int64 { return int64(t.Minute()) },
	"second":    func(t time.Time) int64 { return int64(t.Second()) },
}

func timeFunctions() map[string]function {
	parts := map[string]function{"epoch": taking(0, []class{momentClass}, epoch)}
	for name, part := range dateParts {
		parts[name] = datePart(part)
	}
	all := map[string]function{
		"interval":   {1, 1, func(_ syntax.Span, args []*Expr) (*Expr, error) { return asInterval(args[0]) }},
		"date":       taking(0, []class{momentClass}, func(at syntax.Span, args []*Expr) (*Expr, error) { return dateOf(identity{}, at, args[0]), nil }),
		"date_trunc": taking(0, []class{textClass, momentClass}, truncate),
		"date_diff":  taking(0, []class{textClass, momentClass, momentClass}, difference),
		"make_date":  taking(0, []class{wholeClass, wholeClass, wholeClass}, makeDate),
		"date_part": {2, 2, func(at syntax.Span, args []*Expr) (*Expr, error) {
			name, _ := args[0].constantText()
			if part, ok := parts[strings.ToLower(string(name))]; ok {
				e, err := part.bind(at, args[1:])
				if err != nil {
					return nil, err
				}
				return e.called(strings.ToLower(string(name))), nil
			}
			return nil, args[0].Errorf("expected a part of a date, such as year, day or hour")
		}},
	}
	maps.Copy(all, parts)
	for _, kind := range []column.Kind{column.Date, column.Time, column.Timestamp} {
		name, _, _ := strings.Cut(column.Of(kind).String(), "(")
		all[name+" literal"] = function{1, 1, func(at syntax.Span, args []*Expr) (*Expr, error) { return literal(at, args[0], kind), nil }}
	}
	return all
}

// literal has a zone, and nanoseconds, if its text does.
func literal(at syntax.Span, text *Expr, kind column.Kind) *Expr {
	t := column.Of(kind)
	if kind != column.Date {
		spelling, _ := text.constantText()
		m, _ := column.ParseMoment(spelling)
		if t.Unit, t.Zoned = column.Micro, m.Zoned; m.Nanos%1000 != 0 {
			t.Unit = column.Nano
		}
	}
	return load(cast(at, text, column.Caster{To: t}))
}

func datePart(part func(time.Time) int64) function {
	return plain(exactClass, 0, []class{momentClass}, func(r *row) error { return r.setInt(part(civil(r.moment(0)))) })
}

// epoch is exact, with as many places as each time needs.
func epoch(at syntax.Span, args []*Expr) (*Expr, error) {
	t := column.Of(column.Text)
	if args[0].Type.Kind == column.Date {
		t = column.Of(column.Int64)
	}
	return operation{class: exactClass, t: t, each: func(r *row) error {
		fraction := exact{digits: int64(r.moment(0).Nanos), places: int32(column.Nano)}
		for fraction.places > 0 && fraction.digits%10 == 0 {
			fraction.digits, fraction.places = fraction.digits/10, fraction.places-1
		}
		return r.setExact(r.add(exact{digits: r.moment(0).Seconds}, fraction))
	}}.on(at, args...), nil
}

func dateOf(id identity, at syntax.Span, e *Expr) *Expr {
	return operation{identity: id, total: true, class: momentClass, t: column.Of(column.Date), each: func(r *row) error {
		return r.setMoment(r.moment(0).Date())
	}}.on(at, e)
}

func makeDate(at syntax.Span, args []*Expr) (*Expr, error) {
	return operation{class: momentClass, t: column.Of(column.Date), each: func(r *row) error {
		t := time.Date(int(r.int(0)), time.Month(r.int(1)), int(r.int(2)), 0, 0, 0, 0, time.UTC)
		if r.int(0) < 0 || r.int(0) > 9999 || int64(t.Month()) != r.int(1) || int64(t.Day()) != r.int(2) {
			return errors.New("there is no such date")
		}
		return r.setMoment(column.Moment{Seconds: t.Unix()})
	}}.on(at, args...), nil
}

func constantUnit(e *Expr) (column.Period, error) {
	name, _ := e.constantText()
	u, ok := column.PeriodOf(string(name))
	if !ok || u.Months == 0 && u.Length < time.Microsecond {
		return u, e.Errorf("expected a unit from 'microsecond' to 'year'")
	}
	return u, nil
}

// mondayOffset moves the epoch to a Monday, so that weeks start on one.
const mondayOffset = 3 * column.SecondsPerDay

// boundaries returns how many of the unit's boundaries lie between its origin and m.
func boundaries(u column.Period, m column.Moment) int64 {
	switch t := civil(m); {
	case u.Months > 0:
		return floorDivide(int64(t.Year())*12+int64(t.Month())-1, u.Months)
	case u.Length >= time.Second:
		return floorDivide(m.Seconds+mondayOffset, int64(u.Length/time.Second))
	}
	return m.Seconds*int64(time.Second/u.Length) + int64(m.Nanos)/int64(u.Length)
}

func truncate(at syntax.Span, args []*Expr) (*Expr, error) {
	u, err := constantUnit(args[0])
	return operation{class: momentClass, t: args[1].Type, each: func(r *row) error {
		m := r.moment(1)
		switch {
		case u.Months > 0:
			m.Seconds, m.Nanos = time.Date(0, time.Month(boundaries(u, m)*u.Months+1), 1, 0, 0, 0, 0, time.UTC).Unix(), 0
		case u.Length >= time.Second:
			m.Seconds, m.Nanos = boundaries(u, m)*int64(u.Length/time.Second)-mondayOffset, 0
		default:
			m.Nanos -= m.Nanos % int32(u.Length)
		}
		return r.setMoment(m)
	}}.on(at, args...), err
}

func difference(at syntax.Span, args []*Expr) (*Expr, error) {
	u, err := constantUnit(args[0])
	return operation{identity: identity{name: "date_diff"}, class: exactClass, t: column.Of(column.Int64), each: func(r *row) error {
		_, err := compareMoments(r.moment(1), r.moment(2))
		return r.setExact(exact{digits: boundaries(u, r.moment(2)) - boundaries(u, r.moment(1))}, err)
	}}.on(at, args...), err
}

// orCalendar binds + or -, whose sign is given, as calendar arithmetic if either side is a time or an interval.
func orCalendar(numeric calculation, sign int) func(syntax.Span, []*Expr) (*Expr, error) {
	return func(at syntax.Span, args []*Expr) (*Expr, error) {
		a, b := args[0], args[1]
		if sign > 0 && (a.class == intervalClass || b.class == momentClass) {
			a, b = b, a
		}
		if a.class < momentClass && b.class < momentClass {
			return numeric.bind(at, args)
		}
		if a.class == intervalClass && b.class == intervalClass {
			return combined(at, a, b, sign), nil
		}
		a, err := as(a, momentClass)
		switch {
		case err != nil:
			return nil, err
		case a.Type.Kind == column.Time || b.Type.Kind == column.Time:
			return nil, at.Errorf("a time of day takes no arithmetic")
		case b.class == intervalClass:
			return shifted(at, a, b, sign), nil
		case sign < 0 && b.class >= textClass:
			return elapsed(at, a, b)
		case a.Type.Kind != column.Date:
			return nil, b.Errorf("expected an interval, such as interval '2 hours'")
		}
		if b, err = asInt(b); err != nil {
			return nil, err
		}
		return operation{class: momentClass, t: a.Type, each: func(r *row) error {
			if days := r.int(1); days == int64(int32(days)) {
				return r.setMoment(column.Shift(r.moment(0), column.Interval{Seconds: int64(sign) * days * column.SecondsPerDay}))
			}
			return errors.New("the date is out of range")
		}}.on(at, a, b), nil
	}
}

// asInterval gives a constant without months the type of a duration, so that it sorts and adds up as one.
func asInterval(e *Expr) (*Expr, error) {
	e, err := as(e, intervalClass)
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
	return operation{class: intervalClass, t: t, each: func(r *row) error {
		other := r.interval(1)
		if sign < 0 {
			other = other.Negated()
		}
		sum, fits := r.interval(0).Plus(other)
		if column.Values[column.Interval](r.out)[r.i] = sum; !fits {
			return errors.New("the interval is out of range")
		}
		return nil
	}}.on(at, a, b)
}

// shifted has a type fine enough for the result. A date stays a date if it moves by a constant number of whole days.
func shifted(at syntax.Span, moment, by *Expr, sign int) *Expr {
	step := column.Interval{Nanos: 1000}
	if by.op.kind == constantOp {
		step, _ = constantOf[column.Interval](by)
	}
	t := moment.Type
	if t.Kind == column.Date && !step.IsWholeDays() || t.Kind == column.Timestamp && step.Nanos%1e6 != 0 {
		t.Kind, t.Unit = column.Timestamp, max(t.Unit, column.Micro)
	}
	if t.Kind == column.Timestamp && step.Nanos%1000 != 0 {
		t.Unit = column.Nano
	}
	return operation{class: momentClass, t: t, each: func(r *row) error {
		if sign < 0 {
			return r.setMoment(column.Shift(r.moment(0), r.interval(1).Negated()))
		}
		return r.setMoment(column.Shift(r.moment(0), r.interval(1)))
	}}.on(at, moment, by)
}

// elapsed is a number of days between dates, and a duration between other times.
func elapsed(at syntax.Span, to, from *Expr) (*Expr, error) {
	from, err := as(from, momentClass)
	if err != nil {
		return nil, err
	}
	if to.Type.Kind == column.Date && from.Type.Kind == column.Date {
		return difference(at, []*Expr{textConstant(at, "day"), from, to})
	}
	unit := max(to.Type.Unit, from.Type.Unit)
	if to.Type.Kind == column.Text || from.Type.Kind == column.Text {
		unit = max(unit, column.Micro)
	}
	return operation{class: intervalClass, t: duration(unit), each: func(r *row) error {
		column.Values[column.Interval](r.out)[r.i] = column.Between(r.moment(1), r.moment(0))
		_, err := compareMoments(r.moment(0), r.moment(1))
		return err
	}}.on(at, to, from), nil
}
