package column

import (
	"bytes"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"sync"
	"time"
)

// This file rewrites one number or date from a given style into the plain one.

// DatePattern allows dates that are read only on request. The zero value allows none.
type DatePattern struct {
	Order     Styles
	ShortYear bool // 69 to 99 are in the 1900s, and the others in the 2000s
	Compact   bool // nothing stands between the parts
}

var datePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(Y+|M+|D+)([-/., ]*)(M+|D+)[-/., ]*(Y+|D+)([ T].*)?$`)
})

// ParseDatePattern reads a pattern such as DD/MM/YYYY or %m/%d/%y. A time may follow, and is read however it is spelt.
func ParseDatePattern(text string) (DatePattern, error) {
	letters := strings.NewReplacer("%Y", "YYYY", "%y", "YY", "%m", "MM", "%b", "MMM", "%B", "MMMM", "%d", "DD", "%e", "D").Replace(text)
	if parts := datePattern().FindStringSubmatch(strings.ToUpper(letters)); parts != nil {
		order := map[string]Styles{"DMY": DayFirst, "MDY": MonthFirst, "YMD": YearFirst}[parts[1][:1]+parts[3][:1]+parts[4][:1]]
		if order != 0 {
			return DatePattern{order, parts[1] == "YY" || parts[4] == "YY", parts[2] == ""}, nil
		}
	}
	return DatePattern{}, fmt.Errorf("%q is not a pattern of dates", text)
}

// fitting returns the styles in which a cell is a number or a date.
func (p DatePattern) fitting(space, cell []byte) (styles Styles) {
	for style := DecimalPoint; style <= YearFirst; style <<= 1 {
		if style == DayFirst && styles != 0 && !p.Compact {
			break
		}
		if _, ok := p.appendPlain(space, cell, style); ok {
			styles |= style
		}
	}
	return styles
}

func (p DatePattern) appendPlain(dst, cell []byte, style Styles) ([]byte, bool) {
	switch style {
	case DecimalPoint:
		return appendPlainNumber(dst, cell, '.', ',')
	case DecimalComma:
		return appendPlainNumber(dst, cell, ',', '.')
	}
	return p.appendPlainDate(dst, cell, style)
}

// otherMarks part thousands whatever the decimal mark is.
var otherMarks = []string{" ", "'", "\u00a0", "\u202f", "\u2019"}

// lakhsAt counts the groups of two digits with which text begins, if one last group of three follows, as in India's 1,00,000.
func lakhsAt(text []byte) (n int) {
	for ; len(text) > 0 && text[0] == ',' && digitRun(text[1:]) == 2; n++ {
		text = text[3:]
	}
	if len(text) == 0 || text[0] != ',' || digitRun(text[1:]) != 3 || len(text) > 4 && text[4] != '.' {
		return 0
	}
	return n
}

func appendPlainNumber(dst, cell []byte, decimal, thousands byte) ([]byte, bool) {
	start, text := len(dst), cell
	if text[0] == '-' || text[0] == '+' {
		dst, text = append(dst, text[0]), text[1:]
	}
	first := digitRun(text)
	mayGroup, groups := first >= 1 && first <= 3 && text[0] != '0', 0
	dst, text = append(dst, text[:first]...), text[first:]
	if mark := markAt(text, thousands); mayGroup && mark != nil {
		if lakhs := lakhsAt(text); first <= 2 && thousands == ',' && lakhs > 0 {
			for range lakhs {
				dst, text = append(dst, text[1:3]...), text[3:]
			}
		}
		for ; bytes.HasPrefix(text, mark) && digitRun(text[len(mark):]) == 3; groups++ {
			dst, text = append(dst, text[len(mark):][:3]...), text[len(mark)+3:]
		}
	}
	switch {
	case len(text) == 0 && groups == 3 && thousands == '.':
		_, err := netip.ParseAddr(string(cell))
		return dst, err != nil
	case len(text) == 0:
		return dst, first > 0
	case text[0] != decimal || first == 0 || digitRun(text[1:]) == 0:
		return dst, false
	}
	dst = append(append(dst, '.'), text[1:]...)
	var number Number
	return dst, number.Scan(dst[start:])
}

// markAt returns the thousands mark that text begins with, if any.
func markAt(text []byte, thousands byte) []byte {
	if len(text) > 0 && text[0] == thousands {
		return text[:1]
	}
	for _, mark := range otherMarks {
		if strings.HasPrefix(asString(text), mark) {
			return text[:len(mark)]
		}
	}
	return nil
}

func letterRun(text []byte) int {
	for i, c := range text {
		if c|0x20-'a' >= 26 {
			return i
		}
	}
	return len(text)
}

// monthOf returns the number of the month whose English name begins with three or more letters, or 0.
func monthOf(letters []byte) int {
	for month := time.January; month <= time.December && len(letters) >= 3; month++ {
		if name := month.String(); len(letters) <= len(name) && letters[0]&^0x20 == name[0] && strings.EqualFold(asString(letters), name[:len(letters)]) {
			return int(month)
		}
	}
	return 0
}

func startsWithMonth(text []byte) bool { return monthOf(text[:letterRun(text)]) != 0 }

// splitDate returns the three parts of a date, the marks after the first, and whatever follows.
func (p DatePattern) splitDate(text []byte) (parts [3][]byte, mark, rest []byte) {
	sizes := [3]int{2, 2, 2}
	if !p.ShortYear && p.Order == YearFirst {
		sizes[0] = 4
	} else if !p.ShortYear {
		sizes[2] = 4
	}
	compact := p.Compact && digitRun(text) == sizes[0]+sizes[1]+sizes[2]
	for i := range parts {
		size := max(digitRun(text), letterRun(text))
		if compact {
			size = sizes[i]
		}
		if parts[i], text = text[:size], text[size:]; i == 2 || compact {
			continue
		}
		gap := text[:len(text)-len(bytes.TrimLeft(text, "-/., "))]
		if text = text[len(gap):]; i == 0 {
			mark = gap
		}
		named := letterRun(parts[0])+letterRun(parts[1])+letterRun(text) > 0
		if len(gap) > 2 || !named && (len(gap) == 0 || gap[0] == ',' || gap[0] == ' ' || !bytes.Equal(gap, mark)) {
			return [3][]byte{}, nil, nil
		}
	}
	return parts, mark, text
}

func (p DatePattern) appendPlainDate(dst, cell []byte, style Styles) ([]byte, bool) {
	parts, mark, rest := p.splitDate(cell)
	day, month, year := parts[0], parts[1], parts[2]
	switch named := letterRun(parts[0])+letterRun(parts[1]) > 0; {
	case style == YearFirst:
		day, year = year, day
	case named && letterRun(day) > 0, !named && style == MonthFirst: // a name leaves no doubt, so it fits either order
		day, month = month, day
		if !named && p.Order == 0 && len(mark) > 0 && mark[0] == '.' { // nobody puts the month first between points
			return dst, false
		}
	}
	number := func(digits []byte, most int) uint64 {
		if len(digits) > most || digitRun(digits) < len(digits) {
			return 0
		}
		return appendDigits(0, digits)
	}
	y := number(year, 4)
	if len(year) == 2 && p.ShortYear && digitRun(year) == 2 {
		y = 1969 + (y+31)%100
	} else if len(year) != 4 || y == 0 {
		return dst, false
	}
	start := len(dst)
	dst = append(appendPadded(dst, y, 4), '-')
	dst = append(appendPadded(dst, max(number(month, 2), uint64(monthOf(month))), 2), '-')
	dst = appendPlainClock(appendPadded(dst, number(day, 2), 2), rest)
	_, ok := ParseDateTime(dst[start:])
	return dst, ok && (p.Order != 0 || letterRun(month) > 0 || isPlausible(y, dst[start+len("2024-"):][:len("02-29")]))
}

// isPlausible reports whether figures are likelier a date than a version such as 6.1.7601: the year is near ours, or the day is
// one that stands for always or never.
func isPlausible(year uint64, monthAndDay []byte) bool {
	return 1500 <= year && year < 2200 || year == 1 || year == 9999 ||
		string(monthAndDay) == "12-31" || string(monthAndDay) == "01-01" && (year+1)%1000 <= 1
}

// appendTwelveHour rewrites a time of day such as 3:04 PM. It leaves dst's memory alone if the cell is none.
func appendTwelveHour(dst, cell []byte) ([]byte, bool) {
	const longest = len("12:04:05.123456789\u202fPM")
	if n := len(cell); n < len("3:04PM") || n > longest || cell[n-1]|0x20 != 'm' || cell[1] != ':' && cell[2] != ':' {
		return dst, false
	}
	var spaces [2][longest + 2]byte
	clock := appendPlainClock(spaces[0][:0], append(append(spaces[1][:0], ' '), cell...))[1:]
	if _, ok := parseClock(clock); !ok {
		return dst, false
	}
	return append(dst, clock...), true
}

// appendPlainClock rewrites what follows a date, such as " 3:04 PM". It leaves ParseDateTime to refuse what is no time.
func appendPlainClock(dst, text []byte) []byte {
	text = bytes.TrimPrefix(text, []byte{','})
	if len(text) < 2 || digitRun(text[1:]) == 0 || digitRun(text[1:]) > 2 {
		return append(dst, text...)
	}
	size := digitRun(text[1:])
	hour, rest := appendDigits(0, text[1:1+size]), text[1+size:]
	if at := len(rest) - 2; at > 0 && hour >= 1 && hour <= 12 && rest[at+1]|0x20 == 'm' && (rest[at]|0x20 == 'a' || rest[at]|0x20 == 'p') {
		if hour %= 12; rest[at]|0x20 == 'p' {
			hour += 12
		}
		rest = bytes.TrimRight(rest[:at], " \u202f")
	}
	return append(appendPadded(append(dst, text[0]), hour, 2), rest...)
}
