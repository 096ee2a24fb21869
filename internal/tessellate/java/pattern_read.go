package java

import (
	"bytes"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a region must be known on a machine that has none installed
)

// reading is what has been read of some text so far. A field that the pattern lacks stays as it is at the start of 1970.
type reading struct {
	text                        []byte
	year, month, day, yearDay   int
	hour, minute, second, nanos int
	afternoon                   bool
	halfDay                     bool // the hour is of a twelve-hour clock
	offset                      int  // seconds east of UTC
	hasOffset                   bool // it was spelt out, and so overrules a zone's name
	region                      *time.Location
}

// Parse reads an instant. Unlike Java, it refuses text after the pattern's end, and fields that are out of their range.
// A week says too little of a day, so a pattern that has one reads nothing.
func (p *Pattern) Parse(text []byte) (time.Time, bool) {
	r := reading{text: text, year: 1970, month: 1, day: 1, region: time.UTC}
	if !p.readParts(&r, p.parts) || len(r.text) > 0 {
		return time.Time{}, false
	}
	if r.halfDay && r.afternoon {
		r.hour += 12
	}
	if r.yearDay > 0 {
		r.month, r.day = 1, r.yearDay
	}
	if r.hasOffset {
		r.region = time.UTC
	}
	t := time.Date(r.year, time.Month(r.month), r.day, r.hour, r.minute, r.second, r.nanos, r.region)
	exists := r.day <= 28 || t.Day() == r.day || r.yearDay > 0 && t.Year() == r.year
	return t.Add(-time.Duration(r.offset) * time.Second), exists
}

func (p *Pattern) readParts(r *reading, parts []part) (ok bool) {
	for i := range parts {
		switch f := &parts[i]; {
		case f.optional != nil:
			if before := *r; !p.readParts(r, f.optional) {
				*r = before
			}
			ok = true
		case f.letter == 0:
			r.text, ok = bytes.CutPrefix(r.text, []byte(f.literal))
		case f.isNumber():
			ok = p.readNumber(r, f)
		default:
			ok = r.readWord(f)
		}
		if !ok {
			return false
		}
	}
	return true
}

// digits reads as many as there are, up to most.
func (r *reading) digits(most int) (value, count int) {
	for count < min(most, len(r.text)) && r.text[count]-'0' <= 9 {
		value, count = value*10+int(r.text[count]-'0'), count+1
	}
	r.text = r.text[count:]
	return value, count
}

func (p *Pattern) readNumber(r *reading, f *part) bool {
	strict := p.dialect == DateTimeFormatter
	if !strict {
		r.text = bytes.TrimLeft(r.text, " \t")
	}
	least, most := 1, maxDigits
	if f.abuts && (f.count > 1 || !strict) || strict && (f.count == 2 || f.letter == 'S') {
		least, most = f.count, f.count
	} else if strict {
		least = f.count
	}
	value, count := r.digits(most)
	if count < least {
		return false
	}
	set := func(field *int, low, high, to int) bool {
		*field = to
		return value >= low && value <= high
	}
	switch f.letter {
	case 'y':
		return set(&r.year, 0, 99_999, p.fullYear(value, f.count <= 2 && count == 2))
	case 'M':
		return set(&r.month, 1, 12, value)
	case 'd':
		return set(&r.day, 1, 31, value)
	case 'D':
		return set(&r.yearDay, 1, 366, value)
	case 'H':
		return set(&r.hour, 0, 23, value)
	case 'k':
		return set(&r.hour, 1, 24, value%24)
	case 'K':
		r.halfDay = true
		return set(&r.hour, 0, 11, value)
	case 'h':
		r.halfDay = true
		return set(&r.hour, 1, 12, value%12)
	case 'm':
		return set(&r.minute, 0, 59, value)
	case 's':
		return set(&r.second, 0, 59, value)
	case 'S':
		if !strict {
			return set(&r.nanos, 0, 999, value*1e6)
		}
		for r.nanos = value; count < 9; count++ {
			r.nanos *= 10
		}
		return true
	case 'n':
		return set(&r.nanos, 0, 1e9-1, value)
	case 'Q':
		return set(&r.month, 1, 4, max(r.month, 3*value-2))
	case slotLetter:
		r.hour = value * p.slot / 60
		return set(&r.minute, 0, 24*60/p.slot-1, value*p.slot%60)
	}
	return f.letter == weekdayLetter
}

var thisYear = sync.OnceValue(func() int { return time.Now().UTC().Year() })

// fullYear puts a year of two digits in this century or, for SimpleDateFormat, within the last 80 years or the next 20.
func (p *Pattern) fullYear(year int, isShort bool) int {
	switch {
	case !isShort:
		return year
	case p.dialect == DateTimeFormatter:
		return 2000 + year
	}
	first := thisYear() - 80
	return first + ((year-first)%100+100)%100
}

// take reads a word, in any case.
func (r *reading) take(word string) bool {
	found := len(r.text) >= len(word) && strings.EqualFold(string(r.text[:len(word)]), word)
	if found {
		r.text = r.text[len(word):]
	}
	return found
}

func (r *reading) takeName(full string) bool { return r.take(full) || r.take(full[:3]) }

func (r *reading) readWord(f *part) bool {
	switch f.letter {
	case 'G':
		return r.take("AD")
	case 'a':
		r.afternoon = r.take("PM")
		return r.afternoon || r.take("AM")
	case 'M':
		for r.month = 1; r.month <= 12; r.month++ {
			if r.takeName(time.Month(r.month).String()) {
				return true
			}
		}
		return false
	case 'E':
		for day := range time.Weekday(7) {
			if r.takeName(day.String()) {
				return true
			}
		}
		return false
	case 'Q':
		return false
	}
	return r.readZone()
}

// zoneHours are the abbreviations that mean one offset the world over, or that Java takes as American.
var zoneHours = []struct {
	name  string
	hours int
}{
	{"EST", -5}, {"EDT", -4}, {"CST", -6}, {"CDT", -5}, {"MST", -7}, {"MDT", -6}, {"PST", -8}, {"PDT", -7}, {"AKST", -9}, {"AKDT", -8},
	{"HST", -10}, {"WET", 0}, {"WEST", 1}, {"CET", 1}, {"CEST", 2}, {"EET", 2}, {"EEST", 3}, {"JST", 9}, {"AEST", 10}, {"AEDT", 11},
}

// regions holds each *time.Location that has been loaded, by name.
var regions sync.Map

func (r *reading) readZone() bool {
	named := r.take("UTC") || r.take("GMT") || r.take("Coordinated Universal Time")
	if len(r.text) > 0 && (r.text[0] == '+' || r.text[0] == '-') {
		return r.readOffset()
	}
	if named || r.take("Z") {
		r.hasOffset = r.hasOffset || !named
		return true
	}
	for _, zone := range zoneHours {
		if r.take(zone.name) {
			if !r.hasOffset {
				r.offset = zone.hours * 3600
			}
			return true
		}
	}
	rest := bytes.TrimLeftFunc(r.text, func(c rune) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || strings.ContainsRune("/_-", c) })
	name := string(r.text[:len(r.text)-len(rest)])
	if !strings.Contains(name, "/") {
		return false
	}
	region, known := regions.Load(name)
	if !known {
		loaded, err := time.LoadLocation(name)
		if err != nil {
			return false
		}
		region, _ = regions.LoadOrStore(name, loaded)
	}
	r.region, r.text = region.(*time.Location), rest
	return true
}

// readOffset reads +01, +0100 or +01:00.
func (r *reading) readOffset() bool {
	west := r.text[0] == '-'
	r.text, r.hasOffset = r.text[1:], true
	hours, hourDigits := r.digits(2)
	hasColon := r.take(":")
	minutes, minuteDigits := r.digits(2)
	if r.offset = hours*3600 + minutes*60; west {
		r.offset = -r.offset
	}
	return hourDigits > 0 && hours <= 18 && minutes < 60 && (minuteDigits == 2 || minuteDigits == 0 && !hasColon)
}
