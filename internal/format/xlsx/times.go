package xlsx

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/column"
)

// A workbook has no type for times. They are numbers of days, in a style that displays them as times.

// style is what a number's format makes of it.
type style uint8

const (
	plainStyle style = iota
	dateStyle
	timestampStyle
	timeStyle
	durationStyle
)

const (
	millisPerDay = 1000 * column.SecondsPerDay
	// epochDay is the number of 1 January 1970. Days before firstDay are one off, since Excel gives 1900 a 29 February.
	epochDay, firstDay, lastDay = 25569, 61, 2958465
	daysTo1904                  = 1462
)

var literals = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|e[+-]`) })

// styleOf takes a format's number and, unless it is built in, its code.
func styleOf(id, code string) style {
	number, _ := strconv.Atoi(id)
	code = strings.ToLower(code)
	elapsed := false
	letters := literals().ReplaceAllStringFunc(code, func(literal string) string {
		elapsed = elapsed || slices.Contains([]string{"[h]", "[hh]", "[m]", "[mm]", "[s]", "[ss]"}, literal)
		return ""
	})
	switch hasDay, hasClock := strings.ContainsAny(letters, "yd"), strings.ContainsAny(letters, "hs"); {
	case code == "" && (number >= 14 && number <= 17 || number >= 27 && number <= 31 || number >= 34 && number <= 36 || number >= 50 && number <= 58):
		return dateStyle
	case code == "" && number == 22, hasDay && hasClock:
		return timestampStyle
	case code == "" && number == 46, elapsed:
		return durationStyle
	case code == "" && (number >= 18 && number <= 21 || number == 32 || number == 33 || number == 45 || number == 47), hasClock:
		return timeStyle
	case hasDay || strings.Contains(letters, "m"):
		return dateStyle
	}
	return plainStyle
}

// appendTime appends the time that a number stands for, to the millisecond, if it stands for one.
func (s style) appendTime(dst []byte, days float64, since1904 bool) ([]byte, bool) {
	if s == plainStyle || !(math.Abs(days) <= lastDay) {
		return dst, false
	}
	millis := int64(math.Round(days * millisPerDay))
	seconds := int64(math.Floor(float64(millis) / 1000))
	m := column.DateTime{Seconds: seconds, Nanos: int32(millis-seconds*1000) * 1e6, HasClock: s != dateStyle || millis%millisPerDay != 0}
	switch {
	case s == durationStyle:
		return column.Interval{Seconds: m.Seconds, Nanos: m.Nanos}.AppendText(dst), true
	case s == timeStyle && millis >= 0 && millis < millisPerDay:
		return m.AppendClock(dst), true
	case since1904:
		m.Seconds += daysTo1904 * column.SecondsPerDay
	case millis/millisPerDay == firstDay-1: // that 29 February, which no date can stand for
		return dst, false
	case days > 0 && days < firstDay-1:
		m.Seconds += column.SecondsPerDay
	}
	m.Seconds -= epochDay * column.SecondsPerDay
	return m.AppendText(dst), true
}

// daysOf returns the number and the style for a time, if a workbook holds it exactly.
func daysOf(v *column.Vector, row int, since1904 bool) (days float64, cells int, ok bool) {
	m, kind := column.DateTimeAt(v, row), v.Type.Kind
	if cells = timeCells; kind != column.Time {
		m.Seconds, cells = m.Seconds+epochDay*column.SecondsPerDay, timestampCells
	}
	days = (float64(m.Seconds)*1000 + float64(m.Nanos/1e6)) / millisPerDay
	ok = !m.Zoned && m.Nanos%1e6 == 0 && (kind == column.Time && days < 1 || kind != column.Time && days >= firstDay && days < lastDay)
	if kind == column.Date {
		cells = dateCells
	} else if m.Nanos != 0 {
		cells += fineTimestampCells - timestampCells
	}
	if since1904 && kind != column.Time {
		days -= daysTo1904
	}
	return days, cells, ok && days >= 0
}
