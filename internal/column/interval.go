package column

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Interval is calendar months and a fixed length. Nanos is never negative.
type Interval struct {
	Seconds       int64
	Nanos, Months int32
}

// An interval that is written or computed has no more bits than these, so that it can be added to a time.
const secondBits, monthBits = 55, 23

// Period is a unit of time: a number of months, or else a fixed length.
type Period struct {
	Months int64
	Length time.Duration
}

var periods = map[string]Period{
	"year y": {Months: 12}, "quarter": {Months: 3}, "month mo": {Months: 1},
	"week w": {Length: 7 * 24 * time.Hour}, "day d": {Length: 24 * time.Hour}, "hour h": {Length: time.Hour},
	"minute min m": {Length: time.Minute}, "second sec s": {Length: time.Second}, "millisecond ms": {Length: time.Millisecond},
	"microsecond us": {Length: time.Microsecond}, "nanosecond ns": {Length: time.Nanosecond},
}

// PeriodOf finds a unit by its name or abbreviation.
func PeriodOf(name string) (Period, bool) {
	name = strings.ToLower(name)
	for names, u := range periods {
		for _, known := range strings.Fields(names) {
			if name == known || len(known) > 2 && name == known+"s" {
				return u, true
			}
		}
	}
	return Period{}, false
}

var intervalPart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(-?[0-9]{1,19}(?:\.[0-9]+)?)\s*([a-zA-Z]+)\s*`) })

var intervalClock = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|,?\s)(?:\+|(-))?([0-9]+):([0-5][0-9]):([0-5][0-9](?:\.[0-9]+)?)\s*$`)
})

// ParseInterval reads amounts with units, such as "1 month 2 days" or "1.5h". Hours, minutes and seconds may end it as 1:30:00,
// after a comma or a plus sign if need be, as Python and pandas write them.
func ParseInterval(text string) (v Interval, ok bool) {
	if strings.Contains(text, ":") {
		text = intervalClock().ReplaceAllString(text, " ${1}${2}h${1}${3}m${1}${4}s")
	}
	months, nanos := new(big.Rat), new(big.Rat)
	for more := true; more; more = text != "" {
		match := intervalPart().FindStringSubmatch(text)
		if match == nil {
			return v, false
		}
		u, known := PeriodOf(match[2])
		amount, _ := new(big.Rat).SetString(match[1])
		if !known {
			return v, false
		}
		months.Add(months, new(big.Rat).Mul(amount, big.NewRat(u.Months, 1)))
		nanos.Add(nanos, new(big.Rat).Mul(amount, big.NewRat(int64(u.Length), 1)))
		text = text[len(match[0]):]
	}
	seconds, rest := new(big.Int).DivMod(nanos.Num(), big.NewInt(1e9), new(big.Int))
	return Interval{seconds.Int64(), int32(rest.Int64()), int32(months.Num().Int64())},
		months.IsInt() && nanos.IsInt() && months.Num().BitLen() <= monthBits && seconds.BitLen() <= secondBits
}

// Negated returns the interval in the other direction.
func (v Interval) Negated() Interval {
	if v.Nanos == 0 {
		return Interval{-v.Seconds, 0, -v.Months}
	}
	return Interval{-v.Seconds - 1, 1e9 - v.Nanos, -v.Months}
}

// Plus returns the sum of two intervals, and whether all three are in the range that ParseInterval reads.
func (v Interval) Plus(other Interval) (Interval, bool) {
	nanos := v.Nanos + other.Nanos
	sum := Interval{v.Seconds + other.Seconds + int64(nanos/1e9), nanos % 1e9, v.Months + other.Months}
	return sum, v.inRange() && other.inRange() && sum.inRange()
}

// Times returns a multiple of the interval, and whether that is in range and has whole months. It is exact for a whole
// factor, and otherwise to the nearest microsecond.
func (v Interval) Times(factor float64) (Interval, bool) {
	months := float64(v.Months) * factor
	if !(math.Abs(months) < 1<<monthBits && (math.Abs(float64(v.Seconds))+1)*math.Abs(factor) < 1<<secondBits) || months != math.Trunc(months) {
		return v, false
	}
	whole, fraction := math.Modf(factor)
	n := int64(whole)
	seconds, rest := math.Modf(fraction * (float64(v.Seconds) + float64(v.Nanos)/1e9))
	t := time.Unix(v.Seconds*n+n/1e9*int64(v.Nanos)+int64(seconds), n%1e9*int64(v.Nanos)+1000*int64(math.Round(rest*1e6)))
	return Interval{t.Unix(), int32(t.Nanosecond()), int32(months)}, true
}

func (v Interval) inRange() bool {
	return -1<<secondBits < v.Seconds && v.Seconds < 1<<secondBits && -1<<monthBits < v.Months && v.Months < 1<<monthBits
}

// IsWholeDays reports whether the interval leaves the time of day as it is.
func (v Interval) IsWholeDays() bool { return v.Nanos == 0 && v.Seconds%SecondsPerDay == 0 }

// AppendText writes what ParseInterval reads, such as 1d2h0.5s.
func (v Interval) AppendText(dst []byte) []byte {
	start, sign := len(dst), ""
	if v.Months != 0 {
		dst = append(strconv.AppendInt(dst, int64(v.Months), 10), "mo"...)
	}
	if v.Seconds < 0 {
		v, sign = v.Negated(), "-"
	}
	seconds := uint64(v.Seconds) // which also holds the negation of the least int64
	for i, amount := range []uint64{seconds / SecondsPerDay, seconds / 3600 % 24, seconds / 60 % 60} {
		if amount != 0 {
			dst = append(strconv.AppendUint(append(dst, sign...), amount, 10), "dhm"[i])
		}
	}
	if nanos := seconds%60*1e9 + uint64(v.Nanos); nanos != 0 || len(dst) == start {
		dst = append(strconv.AppendFloat(append(dst, sign...), float64(nanos)/1e9, 'f', -1, 64), 's')
	}
	return dst
}

// Shift adds the months, keeping within the month's last day, and then the rest.
func Shift(m DateTime, by Interval) DateTime {
	if by.Months != 0 {
		t := time.Unix(m.Seconds, 0).UTC()
		moved := t.AddDate(0, int(by.Months), 0)
		if moved.Day() != t.Day() {
			moved = moved.AddDate(0, 0, -moved.Day())
		}
		m.Seconds = moved.Unix()
	}
	nanos := m.Nanos + by.Nanos
	m.Seconds, m.Nanos, m.HasClock = m.Seconds+by.Seconds+int64(nanos/1e9), nanos%1e9, m.HasClock || !by.IsWholeDays()
	return m
}

// Between returns the time that passes from one datetime to another.
func Between(from, to DateTime) Interval {
	d := Shift(to, Interval{Seconds: from.Seconds, Nanos: from.Nanos}.Negated())
	return Interval{Seconds: d.Seconds, Nanos: d.Nanos}
}

// IntervalAt returns row i of a flat vector of durations.
func IntervalAt(v *Vector, i int) Interval {
	m := DateTimeAt(v, i)
	return Interval{Seconds: m.Seconds, Nanos: m.Nanos}
}

// Ticks returns the interval as a count of unit, if it has no months and is a whole number of them that fits.
func (v Interval) Ticks(unit Unit) (int64, bool) {
	ticks, fits := DateTime{Seconds: v.Seconds, Nanos: v.Nanos}.Ticks(unit)
	return ticks, fits && v.Months == 0
}
