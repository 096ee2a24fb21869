package function

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr/eval"
)

// This file has strftime and strptime. Their specifiers are DuckDB's, which differ from C's in %c, %f, %g, %n, %x and %z.

// field is a part of a time that can be read from text.
type field uint8

const (
	unreadable field = iota
	yearField
	shortYearField
	monthField
	dayField
	yearDayField
	weekdayField
	hourField
	shortHourField
	afternoonField
	minuteField
	secondField
	fractionField
	offsetField
	fields
)

// specifier is a part of a format: a number of some digits, the name that a number has, or text that stands for itself.
type specifier struct {
	field
	of       func(time.Time) int
	digits   int
	names    []string
	unpadded bool
	literal  string
}

func isoYear(t time.Time) int { year, _ := t.ISOWeek(); return year }
func isoWeek(t time.Time) int { _, week := t.ISOWeek(); return week }
func month(t time.Time) int   { return int(t.Month()) }
func weekday(t time.Time) int { return int(t.Weekday()) }
func isoDay(t time.Time) int  { return (weekday(t)+6)%7 + 1 }

// namesOf returns what the numbers from first to last are called, cut to some letters.
func namesOf[T interface {
	~int
	String() string
}](first, last T, letters int) []string {
	names := make([]string, last+1)
	for i := first; i <= last; i++ {
		names[i] = i.String()[:min(len(i.String()), letters)]
	}
	return names
}

func specifiers() map[byte]specifier {
	number := func(f field, digits int, of func(time.Time) int) specifier {
		return specifier{field: f, of: of, digits: digits}
	}
	named := func(f field, of func(time.Time) int, names []string) specifier {
		return specifier{field: f, of: of, names: names}
	}
	return map[byte]specifier{
		'Y': number(yearField, 4, time.Time.Year), 'y': number(shortYearField, 2, func(t time.Time) int { return (t.Year()%100 + 100) % 100 }),
		'm': number(monthField, 2, month), 'd': number(dayField, 2, time.Time.Day), 'j': number(yearDayField, 3, time.Time.YearDay),
		'B': named(monthField, month, namesOf(time.January, time.December, 9)), 'b': named(monthField, month, namesOf(time.January, time.December, 3)),
		'A': named(weekdayField, weekday, namesOf(time.Sunday, time.Saturday, 9)), 'a': named(weekdayField, weekday, namesOf(time.Sunday, time.Saturday, 3)),
		'H': number(hourField, 2, time.Time.Hour), 'I': number(shortHourField, 2, func(t time.Time) int { return (t.Hour()+11)%12 + 1 }),
		'p': named(afternoonField, func(t time.Time) int { return t.Hour() / 12 }, []string{"AM", "PM"}),
		'M': number(minuteField, 2, time.Time.Minute), 'S': number(secondField, 2, time.Time.Second),
		'g': number(fractionField, 3, func(t time.Time) int { return t.Nanosecond() / 1e6 }),
		'f': number(fractionField, 6, func(t time.Time) int { return t.Nanosecond() / 1e3 }), 'n': number(fractionField, 9, time.Time.Nanosecond),
		'G': number(unreadable, 4, isoYear), 'V': number(unreadable, 2, isoWeek), 'u': number(unreadable, 1, isoDay), 'w': number(unreadable, 1, weekday),
		'U': number(unreadable, 2, func(t time.Time) int { return (t.YearDay() + 6 - weekday(t)) / 7 }),
		'W': number(unreadable, 2, func(t time.Time) int { return (t.YearDay() + 7 - isoDay(t)) / 7 }),
		'z': {field: offsetField, literal: "+00"}, '%': {literal: "%"},
	}
}

type timeFormat []specifier

func parseTimeFormat(arg Arg, toRead bool) (format timeFormat, _ error) {
	if arg.Constant == nil {
		return nil, arg.Errorf("the format must be text, the same for every row")
	}
	const date, clock = "%Y-%m-%d", "%H:%M:%S"
	rest, known := strings.NewReplacer("%%", "%%", "%c", date+" "+clock, "%x", date, "%F", date, "%X", clock, "%T", clock).Replace(string(arg.Constant)), specifiers()
	for {
		literal, after, found := strings.Cut(rest, "%")
		if format = append(format, specifier{literal: literal}); !found {
			return format, nil
		}
		after, unpadded := strings.CutPrefix(after, "-")
		if after == "" {
			return nil, arg.Errorf("the format ends in %%").Hintf("write %%%% for the sign itself")
		}
		s, ok := known[after[0]]
		switch {
		case !ok:
			return nil, arg.Errorf("there is no specifier %%%c", []rune(after)[0]).Hintf("the usual ones are in '%%Y-%%m-%%d %%H:%%M:%%S'")
		case toRead && s.field == unreadable && s.of != nil:
			return nil, arg.Errorf("%%%c can be written, but not read", after[0])
		}
		s.unpadded = unpadded && s.field != fractionField
		format, rest = append(format, s), after[1:]
	}
}

func (f timeFormat) appendTime(dst []byte, t time.Time) []byte {
	for i := range f {
		switch s := &f[i]; {
		case s.of == nil:
			dst = append(dst, s.literal...)
		case s.names != nil:
			dst = append(dst, s.names[s.of(t)]...)
		default:
			start, value := len(dst), s.of(t)
			for dst = strconv.AppendInt(dst, int64(value), 10); len(dst)-start < s.digits && !s.unpadded && value >= 0; {
				dst = slices.Insert(dst, start, '0')
			}
		}
	}
	return dst
}

func formatTime(c *Call) error {
	format, err := parseTimeFormat(c.Args[1], false)
	c.Each = func(r *eval.Row) error { return r.SetAppended(format.appendTime(r.Buffer(), civil(r.DateTime(0)))) }
	return err
}

// read returns the value of the field with which text begins, and the text after it. Any spaces will do for one in a format.
func (s *specifier) read(text []byte) (value int, rest []byte, ok bool) {
	switch {
	case s.field == offsetField:
		rest = bytes.TrimLeft(text, "Z+-:0123456789")
		value, ok = column.ParseOffset(text[:len(text)-len(rest)])
		return value, rest, ok
	case s.of == nil:
		for _, c := range []byte(s.literal) {
			if c == ' ' {
				text = bytes.TrimLeft(text, " ")
			} else if text, ok = bytes.CutPrefix(text, []byte{c}); !ok {
				return 0, nil, false
			}
		}
		return 0, text, true
	case s.names != nil:
		for value, name := range s.names {
			if name != "" && len(name) <= len(text) && bytes.EqualFold(text[:len(name)], []byte(name)) {
				return value, text[len(name):], true
			}
		}
		return 0, nil, false
	}
	n := 0
	for ; n < min(s.digits, len(text)) && text[n]-'0' <= 9; n++ {
		value = 10*value + int(text[n]-'0')
	}
	for place := n; s.field == fractionField && place < 9; place++ {
		value *= 10
	}
	return value, text[n:], n == s.digits || n > 0 && s.field != yearField // so that 1/2/24 is not in the year 24
}

// read takes a field that is absent from the start of 1900, as Python and DuckDB do.
func (f timeFormat) read(text []byte) (_ column.DateTime, ok bool) {
	var v [fields]int
	var has [fields]bool
	v[yearField], v[monthField], v[dayField] = 1900, 1, 1
	text = bytes.TrimSpace(text)
	for i := range f {
		if v[f[i].field], text, ok = f[i].read(text); !ok {
			return column.DateTime{}, false
		}
		has[f[i].field] = true
	}
	if has[shortYearField] {
		v[yearField] = 1969 + (v[shortYearField]+31)%100
	}
	if has[shortHourField] {
		ok, v[hourField] = v[shortHourField] >= 1 && v[shortHourField] <= 12, v[shortHourField]
	}
	if has[shortHourField] && !has[afternoonField] {
		v[afternoonField] = v[hourField] / 12
	}
	if (has[shortHourField] || has[afternoonField]) && v[hourField] <= 12 {
		v[hourField] = v[hourField]%12 + 12*v[afternoonField]
	}
	t := time.Date(v[yearField], time.Month(v[monthField]), v[dayField], v[hourField], v[minuteField], v[secondField], 0, time.UTC)
	ok = ok && len(text) == 0 && month(t) == v[monthField] && t.Day() == v[dayField] && v[hourField] < 24 && max(v[minuteField], v[secondField]) < 60
	if has[yearDayField] {
		t = t.AddDate(0, 0, v[yearDayField]-t.YearDay())
	}
	return column.DateTime{Seconds: t.Unix() - int64(v[offsetField]), Nanos: int32(v[fractionField]), HasClock: true, Zoned: has[offsetField]}, ok && t.Year() == v[yearField]
}

func parseTime(nullOnFailure bool) func(*Call) error {
	return func(c *Call) error {
		format, err := parseTimeFormat(c.Args[1], true)
		c.Type = timestamp(slices.ContainsFunc(format, func(s specifier) bool { return s.field == offsetField }))
		if slices.ContainsFunc(format, func(s specifier) bool { return s.digits == 9 }) {
			c.Type.Unit = column.Nano
		}
		problem := eval.BadText{Problem: diag.Textf("is not a time in the format '%s'", string(c.Args[1].Constant))}
		c.Each = func(r *eval.Row) error {
			switch m, ok := format.read(r.Text(0)); {
			case ok:
				return r.SetDateTime(m)
			case nullOnFailure || column.MarkOf(r.Text(0)) != 0:
				return r.SetNull()
			}
			return problem
		}
		return err
	}
}
