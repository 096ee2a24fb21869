package column

import (
	"math"
	"time"
)

// SecondsPerDay is the same for every day, since leap seconds are not counted.
const SecondsPerDay = 24 * 60 * 60

// DateTime is a date or a timestamp, free of any unit.
type DateTime struct {
	Seconds  int64 // since 1970, in UTC if Zoned
	Nanos    int32
	HasClock bool
	Zoned    bool
}

// DateTimeAt returns row i of a flat vector of dates, times or timestamps. A time falls on the first day of 1970.
func DateTimeAt(v *Vector, i int) DateTime {
	if v.Type.Kind == Date {
		return DateTime{Seconds: v.Int(i) * SecondsPerDay}
	}
	ticks, perSecond := v.Int(i), v.Type.Unit.PerSecond()
	seconds, rest := ticks/perSecond, ticks%perSecond
	if rest < 0 {
		seconds, rest = seconds-1, rest+perSecond
	}
	return DateTime{seconds, int32(rest * (1e9 / perSecond)), true, v.Type.Zoned}
}

// Date returns the day on which the datetime falls.
func (m DateTime) Date() DateTime {
	return DateTime{Seconds: m.Seconds - (m.Seconds%SecondsPerDay+SecondsPerDay)%SecondsPerDay}
}

// ComparesWith reports whether both datetimes have a zone or neither has. A date is its midnight on either scale.
func (m DateTime) ComparesWith(other DateTime) bool {
	return m.Zoned == other.Zoned || !m.HasClock || !other.HasClock
}

// Ticks returns the datetime as a count of unit, if it is a whole number of them that fits.
func (m DateTime) Ticks(unit Unit) (int64, bool) {
	perSecond := unit.PerSecond()
	nanosPerTick := int32(1e9 / perSecond)
	seconds, rest := m.Seconds, int64(m.Nanos/nanosPerTick)
	var fits bool
	if seconds < 0 {
		seconds, rest = seconds+1, rest-perSecond
		fits = seconds >= (math.MinInt64-rest)/perSecond
	} else {
		fits = seconds <= (math.MaxInt64-rest)/perSecond
	}
	return seconds*perSecond + rest, fits && m.Nanos%nanosPerTick == 0
}

// ParseDateTime reads ISO 8601: 2024-02-29, then optionally T or a space and a time, then optionally Z or an offset.
func ParseDateTime(text []byte) (DateTime, bool) {
	if len(text) < 10 || text[4] != '-' || text[7] != '-' {
		return DateTime{}, false
	}
	century, year, month, day := twoDigits(text, 0), twoDigits(text, 2), twoDigits(text, 5), twoDigits(text, 8)
	if century < 0 || year < 0 || month < 1 || month > 12 || day < 1 {
		return DateTime{}, false
	}
	midnight := time.Date(century*100+year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if day > 28 && midnight.Day() != day {
		return DateTime{}, false
	}
	if len(text) == 10 {
		return DateTime{Seconds: midnight.Unix()}, true
	}
	m, ok := parseClock(text[11:])
	m.Seconds += midnight.Unix()
	return m, ok && (text[10] == 'T' || text[10] == ' ')
}

// parseClock reads 15:04, with optional seconds, fraction and zone.
func parseClock(text []byte) (DateTime, bool) {
	hour, minute := twoDigits(text, 0), twoDigits(text, 3)
	if hour < 0 || hour > 23 || minute < 0 || minute > 59 || text[2] != ':' {
		return DateTime{}, false
	}
	m := DateTime{Seconds: int64(hour*3600 + minute*60), HasClock: true}
	if text = text[5:]; len(text) > 0 && text[0] == ':' {
		second := twoDigits(text, 1)
		if second < 0 || second > 59 {
			return DateTime{}, false
		}
		m.Seconds += int64(second)
		if text = text[3:]; len(text) > 0 && text[0] == '.' {
			n := digitRun(text[1:])
			if n == 0 || n > 9 {
				return DateTime{}, false
			}
			m.Nanos, text = int32(appendDigits(0, text[1:1+n])*PowersOfTen[9-n]), text[1+n:]
		}
	}
	if len(text) == 0 {
		return m, true
	}
	offset, ok := ParseOffset(text)
	m.Seconds, m.Zoned = m.Seconds-int64(offset), true
	return m, ok
}

// ParseOffset reads Z, +01, +0100 or +01:00 as seconds east of UTC.
func ParseOffset(text []byte) (int, bool) {
	if string(text) == "Z" {
		return 0, true
	}
	hours, minutes := twoDigits(text, 1), -1
	switch {
	case len(text) == 3:
		minutes = 0
	case len(text) == 5, len(text) == 6 && text[3] == ':':
		minutes = twoDigits(text, len(text)-2)
	}
	if hours < 0 || hours > 23 || minutes < 0 || minutes > 59 {
		return 0, false
	}
	if text[0] == '-' {
		return -(hours*3600 + minutes*60), true
	}
	return hours*3600 + minutes*60, text[0] == '+'
}

// twoDigits returns the number at text[at:at+2], or -1.
func twoDigits(text []byte, at int) int {
	if len(text) < at+2 || text[at]-'0' > 9 || text[at+1]-'0' > 9 {
		return -1
	}
	return int(text[at]-'0')*10 + int(text[at+1]-'0')
}

// AppendText appends m in ISO 8601.
func (m DateTime) AppendText(dst []byte) []byte {
	year, month, day := time.Unix(m.Seconds, 0).UTC().Date()
	if year < 0 {
		dst, year = append(dst, '-'), -year
	}
	dst = append(appendPadded(dst, uint64(year), 4), '-')
	dst = append(appendPadded(dst, uint64(month), 2), '-')
	dst = appendPadded(dst, uint64(day), 2)
	if !m.HasClock {
		return dst
	}
	m.Seconds = (m.Seconds%SecondsPerDay + SecondsPerDay) % SecondsPerDay
	return m.AppendClock(append(dst, 'T'))
}

// AppendClock appends m's seconds since midnight as a time, with as many digits of fraction as it needs.
func (m DateTime) AppendClock(dst []byte) []byte {
	seconds := uint64(m.Seconds)
	dst = append(appendPadded(dst, seconds/3600, 2), ':')
	dst = append(appendPadded(dst, seconds/60%60, 2), ':')
	dst = appendPadded(dst, seconds%60, 2)
	if m.Nanos != 0 {
		dst = appendPadded(append(dst, '.'), uint64(m.Nanos), 9)
		for dst[len(dst)-1] == '0' {
			dst = dst[:len(dst)-1]
		}
	}
	if m.Zoned {
		dst = append(dst, 'Z')
	}
	return dst
}
