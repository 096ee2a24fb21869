package expr

import (
	"cmp"
	"errors"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/internal/column"
)

const secondsPerDay = 24 * 60 * 60

// interval is calendar months and a fixed length. nanos is never negative.
type interval struct {
	seconds       int64
	nanos, months int32
}

// unit is a number of months, or else a fixed length.
type unit struct {
	months int64
	length time.Duration
}

var units = map[string]unit{
	"year y": {months: 12}, "quarter": {months: 3}, "month mo": {months: 1},
	"week w": {length: 7 * 24 * time.Hour}, "day d": {length: 24 * time.Hour}, "hour h": {length: time.Hour},
	"minute min m": {length: time.Minute}, "second sec s": {length: time.Second}, "millisecond ms": {length: time.Millisecond},
	"microsecond us": {length: time.Microsecond}, "nanosecond ns": {length: time.Nanosecond},
}

func unitOf(name string) (unit, bool) {
	name = strings.ToLower(name)
	for names, u := range units {
		for _, known := range strings.Fields(names) {
			if name == known || len(known) > 2 && name == known+"s" {
				return u, true
			}
		}
	}
	return unit{}, false
}

var intervalPart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(-?[0-9]{1,12}(?:\.[0-9]+)?)\s*([a-zA-Z]+)\s*`) })

// parseInterval reads amounts with units, such as "1 month 2 days" or "1.5h".
func parseInterval(text string) (v interval, ok bool) {
	months, nanos := new(big.Rat), new(big.Rat)
	for more := true; more; more = text != "" {
		match := intervalPart().FindStringSubmatch(text)
		if match == nil {
			return v, false
		}
		u, known := unitOf(match[2])
		amount, _ := new(big.Rat).SetString(match[1])
		if !known {
			return v, false
		}
		months.Add(months, new(big.Rat).Mul(amount, big.NewRat(u.months, 1)))
		nanos.Add(nanos, new(big.Rat).Mul(amount, big.NewRat(int64(u.length), 1)))
		text = text[len(match[0]):]
	}
	seconds, rest := new(big.Int).DivMod(nanos.Num(), big.NewInt(1e9), new(big.Int))
	return interval{seconds.Int64(), int32(rest.Int64()), int32(months.Num().Int64())},
		months.IsInt() && nanos.IsInt() && months.Num().BitLen() < 24 && seconds.BitLen() < 48
}

func (v interval) negated() interval {
	if v.nanos == 0 {
		return interval{-v.seconds, 0, -v.months}
	}
	return interval{-v.seconds - 1, 1e9 - v.nanos, -v.months}
}

func (v interval) isWholeDays() bool { return v.nanos == 0 && v.seconds%secondsPerDay == 0 }

func (v interval) compare(other interval) (int, error) {
	if v.months != other.months && (v.seconds != other.seconds || v.nanos != other.nanos) {
		return 0, errors.New("months have no fixed length, so they do not compare with days")
	}
	return cmp.Or(cmp.Compare(v.months, other.months), cmp.Compare(v.seconds, other.seconds), cmp.Compare(v.nanos, other.nanos)), nil
}

// appendText writes what parseInterval reads, such as 1d2h0.5s.
func (v interval) appendText(dst []byte) []byte {
	start, sign := len(dst), ""
	if v.months != 0 {
		dst = append(strconv.AppendInt(dst, int64(v.months), 10), "mo"...)
	}
	if v.seconds < 0 {
		v, sign = v.negated(), "-"
	}
	for i, amount := range []int64{v.seconds / secondsPerDay, v.seconds / 3600 % 24, v.seconds / 60 % 60} {
		if amount != 0 {
			dst = append(strconv.AppendInt(append(dst, sign...), amount, 10), "dhm"[i])
		}
	}
	if nanos := v.seconds%60*1e9 + int64(v.nanos); nanos != 0 || len(dst) == start {
		dst = append(strconv.AppendFloat(append(dst, sign...), float64(nanos)/1e9, 'f', -1, 64), 's')
	}
	return dst
}

// shift adds the months, keeping within the month's last day, and then the rest.
func shift(m column.Moment, by interval) column.Moment {
	if by.months != 0 {
		t := time.Unix(m.Seconds, 0).UTC()
		moved := t.AddDate(0, int(by.months), 0)
		if moved.Day() != t.Day() {
			moved = moved.AddDate(0, 0, -moved.Day())
		}
		m.Seconds = moved.Unix()
	}
	nanos := m.Nanos + by.nanos
	m.Seconds, m.Nanos, m.HasClock = m.Seconds+by.seconds+int64(nanos/1e9), nanos%1e9, m.HasClock || !by.isWholeDays()
	return m
}

func between(from, to column.Moment) interval {
	d := shift(to, interval{seconds: from.Seconds, nanos: from.Nanos}.negated())
	return interval{seconds: d.Seconds, nanos: d.Nanos}
}
