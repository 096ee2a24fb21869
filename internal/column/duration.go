package column

import (
	"bytes"
	"fmt"
)

// This file says when untyped text is a length of time, and how that is ordered.

// mayBeDuration is a quick test that every duration passes, and that numbers, dates and most words fail.
func mayBeDuration(cell []byte) bool {
	if len(cell) < 2 || !isDigit(cell[0]) && cell[0] != '-' {
		return false
	}
	return cell[len(cell)-1]-'a' < 26 || shapeOf(cell) == otherShape && bytes.IndexByte(cell, ':') >= 0
}

// inferDuration is ParseInterval where nothing says that the cell is one. Units must then be in lower case, since 5M is millions.
func inferDuration(cell []byte) (Interval, bool) {
	if !mayBeDuration(cell) || bytes.ContainsFunc(cell, func(c rune) bool { return 'A' <= c && c <= 'Z' }) {
		return Interval{}, false
	}
	return ParseInterval(asString(cell))
}

// isShortClock reports whether a cell is like 9:30.
func isShortClock(cell []byte) bool {
	return len(cell) == len("9:30") && lacksUnits(cell)
}

// lacksUnits reports whether a cell is like 1:30, which as a length of time has two readings.
func lacksUnits(cell []byte) bool {
	n := digitRun(cell)
	return n > 0 && len(cell) == n+len(":30") && cell[n] == ':' && twoDigits(cell, n+1) >= 0
}

const unitsInDoubt = `may be h:mm or m:ss; for h:mm write regexp_replace(NAME, ':(..)$', 'h\1m')::duration, and for m:ss put 'm\1s' for 'h\1m'`

// AppendSortableDuration appends, if the cell is a duration in a column that may hold them, a text whose bytes sort as its length does.
// That of 09:30:00 is itself, so times of day are left alone. A month is 30 days, as in SQL.
func (s *Spelling) AppendSortableDuration(dst, cell []byte) (_ []byte, ok bool, err error) {
	if clock, ok := appendTwelveHour(dst, trimSpaces(cell)); ok {
		return clock, true, nil
	}
	if cell = trimSpaces(cell); s == nil || s.Glimpse&codes != 0 || !mayBeDuration(cell) || len(cell) > 2 && cell[2] == ':' && isDigit(cell[0]) {
		return dst, false, nil
	}
	length, ok := inferDuration(cell)
	if !ok && !isShortClock(cell) {
		return dst, false, nil
	}
	if r, err := s.Settle(); err != nil || r.Holds&codes != 0 {
		return dst, false, err
	}
	if !ok {
		return append(append(dst, '0'), cell...), true, nil
	}
	seconds, hourDigits := length.Seconds+int64(length.Months)*30*SecondsPerDay, 14
	switch {
	case seconds < 0:
		dst, seconds = append(dst, '-'), seconds+2<<secondBits
	case seconds >= 100*3600:
		dst = append(dst, "99:99:"...)
	default:
		hourDigits = 2
	}
	dst = fmt.Appendf(dst, "%0*d:%02d:%02d", hourDigits, seconds/3600, seconds/60%60, seconds%60)
	if length.Nanos != 0 {
		dst = bytes.TrimRight(fmt.Appendf(dst, ".%09d", length.Nanos), "0")
	}
	return dst, true, nil
}

// HoldsDurations reports whether the column's values are lengths of time, such as 1h30m or 01:30:00. They are in doubt if all are like 5m.
func (s *Spelling) HoldsDurations() (holds, inDoubt bool, err error) {
	if s == nil {
		return false, false, nil
	}
	r := Reading{Holds: s.Glimpse}
	if r.Holds&(values&^minutes|codes) == 0 {
		r, err = s.Settle()
	}
	holds = r.Holds&(durations|minutes) != 0 && r.Holds&numbers == 0
	return holds, holds && r.Holds&durations == 0, err
}

// IsDuration reports whether a constant is a length of time or a time of day, as a cell would be taken to be.
func IsDuration(text []byte) bool { return contentsOf(text)&(durations|times|minutes) != 0 }
