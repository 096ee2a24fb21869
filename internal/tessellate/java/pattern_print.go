package java

import (
	"strconv"
	"time"
)

// Append appends an instant.
func (p *Pattern) Append(dst []byte, t time.Time) []byte { return p.appendParts(dst, p.parts, t.UTC()) }

func (p *Pattern) appendParts(dst []byte, parts []part, t time.Time) []byte {
	for i := range parts {
		switch f := &parts[i]; {
		case f.letter == 0:
			dst = p.appendParts(append(dst, f.literal...), f.optional, t)
		case f.letter == 'S' && p.dialect == DateTimeFormatter:
			dst = appendPadded(dst, t.Nanosecond(), 9)[:len(dst)+f.count]
		case f.isNumber():
			dst = appendPadded(dst, p.number(f, t), f.count)
		default:
			dst = append(dst, p.word(f, t)...)
		}
	}
	return dst
}

func appendPadded(dst []byte, value, width int) []byte {
	if value < 0 {
		dst, value = append(dst, '-'), -value
	}
	var buffer [20]byte
	digits := strconv.AppendInt(buffer[:0], int64(value), 10)
	for range width - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

func (p *Pattern) number(f *part, t time.Time) int {
	switch f.letter {
	case 'y', 'Y':
		if f.letter == 'Y' {
			t = endOfWeek(t)
		}
		if f.count == 2 {
			return t.Year() % 100
		}
		return t.Year()
	case 'Q':
		return (int(t.Month()) + 2) / 3
	case 'M':
		return int(t.Month())
	case 'w':
		return (endOfWeek(t).YearDay() + 6) / 7
	case 'D':
		return t.YearDay()
	case 'd':
		return t.Day()
	case weekdayLetter:
		return (int(t.Weekday())+6)%7 + 1
	case 'H':
		return t.Hour()
	case 'k':
		return (t.Hour()+23)%24 + 1
	case 'K':
		return t.Hour() % 12
	case 'h':
		return (t.Hour()+11)%12 + 1
	case 'm':
		return t.Minute()
	case 's':
		return t.Second()
	case 'S':
		return t.Nanosecond() / 1e6
	case 'n':
		return t.Nanosecond()
	}
	return (t.Hour()*60 + t.Minute()) / p.slot
}

// endOfWeek returns the Saturday of t's week. As in the United States, a week belongs to the year in which it ends.
func endOfWeek(t time.Time) time.Time { return t.AddDate(0, 0, int(time.Saturday-t.Weekday())) }

func (p *Pattern) word(f *part, t time.Time) string {
	name := func(full string) string {
		switch {
		case f.count < 4:
			return full[:3]
		case f.count > 4 && p.dialect == DateTimeFormatter:
			return full[:1]
		}
		return full
	}
	switch f.letter {
	case 'G':
		return "AD"
	case 'Q':
		return "Q" + strconv.Itoa(p.number(f, t))
	case 'M':
		return name(t.Month().String())
	case 'E':
		return name(t.Weekday().String())
	case 'a':
		return [...]string{"AM", "PM"}[t.Hour()/12]
	case 'X':
		return "Z"
	case 'x':
		return [...]string{"+00", "+0000", "+00:00", "+0000", "+00:00"}[min(f.count, 5)-1]
	case 'Z':
		if f.count < 4 || p.dialect == SimpleDateFormat {
			return "+0000"
		}
		return [...]string{"GMT", "Z"}[min(f.count, 5)-4]
	}
	if f.count < 4 {
		return "UTC"
	}
	return "Coordinated Universal Time"
}

// AppendInstant appends an instant as Instant.toString would, with 0, 3, 6 or 9 digits of fraction.
func AppendInstant(dst []byte, t time.Time) []byte {
	dst = t.UTC().AppendFormat(dst, "2006-01-02T15:04:05")
	if fraction, digits := t.Nanosecond(), 9; fraction != 0 {
		for fraction%1000 == 0 {
			fraction, digits = fraction/1000, digits-3
		}
		dst = appendPadded(append(dst, '.'), fraction, digits)
	}
	return append(dst, 'Z')
}
