package function

import (
	"errors"
	"math"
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
				if name := strings.ToLower(string(c.Args[0].Constant)); name != "" && (name == part.Name() || name == part.Also) {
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
		{Usage: "date_diff('day', from, to)", Also: "datediff", Takes: of(Setting, DateTime), Gives: Whole, Doc: "How many of the unit's boundaries are crossed", Prepare: difference},
		{Usage: "time_bucket(width, x[, origin])", Takes: of(Interval, DateTime), Gives: DateTime, Prepare: bucket,
			Doc: "The start of the interval in which `x` falls. They are counted from the origin, which is Monday 3 January 2000, or for months that January"},
		{Usage: "last_day(x)", Takes: of(DateTime), Gives: DateTime, Doc: "The last date of the month", Each: func(r *eval.Row) error {
			t := civil(r.DateTime(0))
			return r.SetDateTime(column.DateTime{Seconds: time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Unix()})
		}},
		dateName("dayname", func(t time.Time) string { return t.Weekday().String() }), dateName("monthname", func(t time.Time) string { return t.Month().String() }),
		{Usage: "strftime(x, format)", Takes: of(DateTime, Text), Gives: TextOrEmpty, Doc: "Text in a [format](expressions.md#formats-of-times) such as `'%d %b %Y'`", Prepare: formatTime},
		{Usage: "strptime(x, format)", Takes: of(Text), Gives: DateTime, Doc: "The timestamp that text spells in a format", Prepare: parseTime(false)},
		{Usage: "try_strptime(x, format)", Takes: of(Text), Gives: DateTime, Doc: "The same, or null where the text does not fit", Prepare: parseTime(true)},
		{Usage: "timezone(zone, x)", Takes: of(Text, DateTime), Gives: DateTime, Prepare: atTimeZone,
			Doc: "`x at time zone 'Europe/Oslo'`: the local time of an instant, or the instant of a local time. Of one that comes twice, that is the later"},
		{Usage: "to_timestamp(seconds)", Takes: of(Float), Gives: DateTime, Doc: "The instant so long after the start of 1970, to the microsecond", Prepare: fromEpoch},
		fromSerial("serial_date", column.Of(column.Date)), fromSerial("serial_timestamp", timestamp(false)),
	}...)
}

// dateParts read their last argument, so that they serve date_part too.
func dateParts() []Function {
	const date, clock = "A part of the date. Weeks are ISO's, and Sunday is day 0, or ISO's 7", "A part of the time of day"
	return []Function{
		datePart("year", date, time.Time.Year),
		datePart("quarter", date, func(t time.Time) int { return int(t.Month()+2) / 3 }),
		datePart("month", date, month),
		datePart("week", date, isoWeek), datePart("isoyear", date, isoYear),
		datePart("day", date, time.Time.Day),
		also("dow", datePart("dayofweek", date, weekday)), datePart("isodow", date, func(t time.Time) int { return (weekday(t)+6)%7 + 1 }),
		also("doy", datePart("dayofyear", date, time.Time.YearDay)),
		datePart("hour", clock, time.Time.Hour), datePart("minute", clock, time.Time.Minute), datePart("second", clock, time.Time.Second),
		{Usage: "epoch(x)", Takes: of(DateTime), Gives: Whole, Properties: Total, Doc: "Seconds since 1970, with their fraction", Prepare: epoch},
	}
}

//go:noinline
func datePart(name, doc string, f func(time.Time) int) Function {
	return Function{Usage: name + "(x)", Takes: of(DateTime), Gives: Whole, Properties: Total, Doc: doc,
		Each: func(r *eval.Row) error { return r.SetInt(int64(f(civil(r.DateTime(r.Args() - 1))))) }}
}

//go:noinline
func dateName(name string, f func(time.Time) string) Function {
	return Function{Usage: name + "(x)", Takes: of(DateTime), Gives: TextOrEmpty, Properties: Total, Doc: "In English",
		Each: func(r *eval.Row) error { return r.SetAppended(append(r.Buffer(), f(civil(r.DateTime(0)))...)) }}
}

func timestamp(zoned bool) column.Type {
	return column.Type{Kind: column.Timestamp, Unit: column.Micro, Zoned: zoned}
}

func atMicros(micros int64) column.DateTime {
	t := time.UnixMicro(micros)
	return column.DateTime{Seconds: t.Unix(), Nanos: int32(t.Nanosecond()), HasClock: true}
}

func fromEpoch(c *Call) error {
	c.Type, c.Each = timestamp(true), func(r *eval.Row) error {
		const first, last = -62167219200, 253402300800
		if !(r.Float(0) >= first && r.Float(0) < last) {
			return errors.New("the time is not in the years 0 to 9999; if the number is of milliseconds, divide it by 1000")
		}
		seconds, fraction := math.Modf(r.Float(0))
		m := atMicros(int64(seconds)*1e6 + int64(math.Round(fraction*1e6)))
		m.Zoned = true
		return r.SetDateTime(m)
	}
	return nil
}

// fromSerial reads the days since the end of 1899, among which spreadsheets count a 29 February 1900.
func fromSerial(name string, t column.Type) Function {
	const leapDay, lastDay, epochDay = 60, 2958465, 25569
	each := func(r *eval.Row) error {
		days := r.Float(0)
		if !(days >= 1 && days < lastDay+1) || math.Floor(days) == leapDay {
			return errors.New("the number is not that of a day from 1900 to 9999")
		}
		m := atMicros(1000 * int64(math.Round((days+float64(eval.Bit(days < leapDay))-epochDay)*1000*column.SecondsPerDay)))
		if t.Kind == column.Date {
			m = m.Date()
		}
		return r.SetDateTime(m)
	}
	return Function{Usage: name + "(x)", Takes: of(Float), Gives: DateTime, Doc: "The date, or the time to the millisecond, that a spreadsheet means by a number such as 45292.5",
		Each: each, Prepare: func(c *Call) error { c.Type = t; return nil }}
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

func bucket(c *Call) error {
	const monday = 946857600 // 3 January 2000
	c.Type, c.Each = c.Args[1].Type, func(r *eval.Row) error {
		width, m, origin := r.Interval(0), r.DateTime(1), column.DateTime{Seconds: monday}
		if r.Args() > 2 {
			origin = r.DateTime(2)
		}
		if _, err := eval.CompareDateTimes(m, origin); err != nil {
			return err
		}
		length, isFixed := width.Ticks(column.Micro)
		at, fits := column.DateTime{Seconds: m.Seconds, Nanos: m.Nanos / 1000 * 1000}.Ticks(column.Micro)
		from, originFits := origin.Ticks(column.Micro)
		var start column.DateTime
		switch monthly := (column.Period{Months: 1}); {
		case width.Months > 0 && width.Seconds == 0 && width.Nanos == 0:
			first := floorTo(boundaries(monthly, m), int64(width.Months), boundaries(monthly, origin))
			start.Seconds = time.Date(0, time.Month(first+1), 1, 0, 0, 0, 0, time.UTC).Unix()
		case !isFixed || length <= 0:
			return errors.New("the width must be above zero, and either whole months or whole microseconds")
		case !fits || !originFits:
			return errors.New("the time is out of range")
		default:
			start = atMicros(floorTo(at, length, from))
		}
		if start.HasClock, start.Zoned = true, m.Zoned; !m.HasClock {
			start = start.Date()
		}
		return r.SetDateTime(start)
	}
	if c.Type.Kind == column.Timestamp {
		c.Type.Unit = max(c.Type.Unit, column.Micro)
	}
	return nil
}

// floorTo returns the greatest number up to x that is whole steps from the origin.
func floorTo(x, step, origin int64) int64 { return origin + eval.FloorDivide(x-origin, step)*step }
