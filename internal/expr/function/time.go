package function

import (
	"errors"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
)

func times() []Function {
	parts := dateParts()
	return append(parts, []Function{
		{Usage: "date_part('year', x)", Takes: of(Setting, DateTime), Gives: Whole, Doc: "Any of those, as is `extract(year from x)`", Prepare: func(c *Call) error {
			for _, part := range parts {
				if part.Name() == strings.ToLower(string(c.Args[0].Constant)) {
					call, err := part.Bind(c.Args[1:])
					*c = *call
					return err
				}
			}
			return c.Args[0].Errorf("expected a part of a date, such as year, day or hour")
		}},
		{Usage: "date(x)", Takes: of(DateTime), Gives: DateTime, Doc: "The date of a time", Each: eval.ToDate},
		{Usage: "make_date(year, month, day)", Takes: of(Whole), Gives: DateTime, Doc: "A date from its parts", Each: makeDate},
		{Usage: "date_trunc('month', x)", Takes: of(Setting, DateTime), Gives: DateTime, Doc: "The start of a unit, from `microsecond` to `year`", Prepare: truncate},
		{Usage: "date_diff('day', from, to)", Takes: of(Setting, DateTime), Gives: Whole, Doc: "How many of the unit's boundaries are crossed", Prepare: difference},
	}...)
}

// dateParts read their last argument, so that they serve date_part too.
func dateParts() []Function {
	const date, clock = "A part of the date. Weeks are ISO's, and Sunday is day 0", "A part of the time of day"
	return []Function{
		datePart("year", date, time.Time.Year),
		datePart("quarter", date, func(t time.Time) int { return int(t.Month()+2) / 3 }),
		datePart("month", date, func(t time.Time) int { return int(t.Month()) }),
		datePart("week", date, func(t time.Time) int { _, week := t.ISOWeek(); return week }),
		datePart("day", date, time.Time.Day),
		datePart("dayofweek", date, func(t time.Time) int { return int(t.Weekday()) }),
		datePart("dayofyear", date, time.Time.YearDay),
		datePart("hour", clock, time.Time.Hour), datePart("minute", clock, time.Time.Minute), datePart("second", clock, time.Time.Second),
		{Usage: "epoch(x)", Takes: of(DateTime), Gives: Whole, Properties: Total, Doc: "Seconds since 1970, with their fraction", Prepare: epoch},
	}
}

//go:noinline
func datePart(name, doc string, f func(time.Time) int) Function {
	return Function{Usage: name + "(x)", Takes: of(DateTime), Gives: Whole, Properties: Total, Doc: doc,
		Each: func(r *eval.Row) error { return r.SetInt(int64(f(civil(r.DateTime(r.Args() - 1))))) }}
}

func civil(m column.DateTime) time.Time { return time.Unix(m.Seconds, int64(m.Nanos)).UTC() }

// epoch is exact, with as many places as each time needs.
func epoch(c *Call) error {
	if c.Args[0].Type.Kind != column.Date {
		c.Type = column.Of(column.Text)
	}
	c.Each = func(r *eval.Row) error {
		m := r.DateTime(r.Args() - 1)
		fraction := eval.Exact{Digits: int64(m.Nanos), Places: int32(column.Nano)}
		for fraction.Places > 0 && fraction.Digits%10 == 0 {
			fraction.Digits, fraction.Places = fraction.Digits/10, fraction.Places-1
		}
		return r.SetExact(r.Add(eval.Exact{Digits: m.Seconds}, fraction))
	}
	return nil
}

func makeDate(r *eval.Row) error {
	t := time.Date(int(r.Int(0)), time.Month(r.Int(1)), int(r.Int(2)), 0, 0, 0, 0, time.UTC)
	if r.Int(0) < 0 || r.Int(0) > 9999 || int64(t.Month()) != r.Int(1) || int64(t.Day()) != r.Int(2) {
		return errors.New("there is no such date")
	}
	return r.SetDateTime(column.DateTime{Seconds: t.Unix()})
}

func constantUnit(arg Arg) (column.Period, error) {
	u, ok := column.PeriodOf(string(arg.Constant))
	if !ok || u.Months == 0 && u.Length < time.Microsecond {
		return u, arg.Errorf("expected a unit from 'microsecond' to 'year'")
	}
	return u, nil
}

// mondayOffset moves the epoch to a Monday, so that weeks start on one.
const mondayOffset = 3 * column.SecondsPerDay

// boundaries returns how many of the unit's boundaries lie between its origin and m.
func boundaries(u column.Period, m column.DateTime) int64 {
	switch t := civil(m); {
	case u.Months > 0:
		return eval.FloorDivide(int64(t.Year())*12+int64(t.Month())-1, u.Months)
	case u.Length >= time.Second:
		return eval.FloorDivide(m.Seconds+mondayOffset, int64(u.Length/time.Second))
	}
	return m.Seconds*int64(time.Second/u.Length) + int64(m.Nanos)/int64(u.Length)
}

func truncate(c *Call) error {
	u, err := constantUnit(c.Args[0])
	c.Type, c.Each = c.Args[1].Type, func(r *eval.Row) error {
		m := r.DateTime(1)
		switch {
		case u.Months > 0:
			m.Seconds, m.Nanos = time.Date(0, time.Month(boundaries(u, m)*u.Months+1), 1, 0, 0, 0, 0, time.UTC).Unix(), 0
		case u.Length >= time.Second:
			m.Seconds, m.Nanos = boundaries(u, m)*int64(u.Length/time.Second)-mondayOffset, 0
		default:
			m.Nanos -= m.Nanos % int32(u.Length)
		}
		return r.SetDateTime(m)
	}
	return err
}

func difference(c *Call) error {
	u, err := constantUnit(c.Args[0])
	c.Each = func(r *eval.Row) error {
		_, err := eval.CompareDateTimes(r.DateTime(1), r.DateTime(2))
		return r.SetExact(eval.Exact{Digits: boundaries(u, r.DateTime(2)) - boundaries(u, r.DateTime(1))}, err)
	}
	return err
}
