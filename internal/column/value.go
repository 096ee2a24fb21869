package column

import (
	"bytes"
	"encoding/binary"
	"math/big"
	"strconv"

	"github.com/tenon/tenon/internal/diag"
)

// This file says what value a cell of text stands for, whatever its column holds.

// Sort is a family of values.
type Sort byte

// The sorts. A Code looks like a number and is text, as 007, +4722 and 12E3 are.
const (
	NoValue Sort = iota
	Word
	Code
	NumberSort
	TimeSort
	ClockSort // a time of day
	BoolSort
)

// Value is a cell, read.
type Value struct {
	Sort Sort
	// Plain is a number in the plain spelling, and otherwise the cell.
	Plain, Currency []byte
	// Time is a time, or for a bool has its truth in Seconds.
	Time DateTime
}

// Read returns a cell's value, which may lie in *space. A problem completes a sentence that begins with a cell whose value is in doubt.
func (s *Spelling) Read(space *[]byte, cell []byte) (v Value, problem diag.Text) {
	v = Value{Sort: Word, Plain: cell}
	if len(cell) > len("Infinity") && beginsWord(ViewOf(cell, 0, 0)) {
		return v, ""
	}
	text := trimSpaces(cell)
	if MarkOf(text) != 0 && s != nil {
		if null, _ := s.marksAreNull(0); null || len(cell) == 0 {
			v.Sort = NoValue
		}
		return v, ""
	}
	var a amount
	var plain []byte
	if s != nil && a.scan(text) {
		plain, _, problem = s.restyle(space, a.digits, NumberStyles, s.Wary || a.mayCountThousands())
		if v.Currency = a.currency; a.negative {
			*space = append([]byte{'-'}, plain...)
			plain = *space
		}
	} else {
		plain, _, problem = s.respell(space, text, NumberStyles|DateStyles)
	}
	var n Number
	if problem != "" || len(plain) == 0 {
		return v, problem
	} else if n.Scan(plain) {
		if v.Sort = Code; !n.ZeroPadded && (n.Integral && !n.Plus || bytes.ContainsAny(plain[1:], ".+-")) {
			v.Sort, v.Plain = NumberSort, plain
		}
	} else if m, ok := ParseDateTime(plain); ok {
		v.Sort, v.Time = TimeSort, m
	} else if m, ok := parseClock(plain); ok {
		v.Sort, v.Time = ClockSort, m
	} else if clock, ok := appendTwelveHour(nil, plain); ok {
		v.Sort = ClockSort
		v.Time, _ = parseClock(clock)
	} else if truth, ok := parseBool(plain); ok {
		v.Sort, v.Time.Seconds = BoolSort, int64(truth)
	} else if _, ok := NonFinite(plain); ok && !s.IsText() {
		v.Sort, v.Plain = NumberSort, plain
	}
	return v, ""
}

// Float returns a number as the nearest, or a time as its seconds.
func (v *Value) Float() float64 {
	if v.Sort != NumberSort {
		return float64(v.Time.Seconds) + float64(v.Time.Nanos)/1e9
	}
	value, ok := NonFinite(v.Plain)
	if !ok {
		value, _ = strconv.ParseFloat(asString(v.Plain), 64) // out of range gives an infinity
	}
	return value
}

// Rat returns a number exactly, or nil if a float could not come near it.
func (v *Value) Rat() *big.Rat {
	var n Number
	if !n.Scan(v.Plain) || max(n.exponent, -n.exponent) > 400 {
		return nil
	}
	exact, _ := new(big.Rat).SetString(string(n.AppendCanonical(nil)))
	return exact
}

// AppendKey appends bytes that are the same for equal values, and for no others. A date is its midnight.
func (v *Value) AppendKey(dst []byte) []byte {
	var n Number
	switch v.Sort {
	case NoValue:
		return dst
	case Word, Code:
		return append(append(dst, byte(Word)), v.Plain...)
	case NumberSort:
		if dst = append(append(dst, byte(v.Sort)), v.Currency...); n.Scan(v.Plain) {
			return n.AppendCanonical(dst)
		}
		return AppendFloat(dst, v.Float(), 64)
	}
	dst = binary.AppendVarint(binary.AppendVarint(append(dst, byte(v.Sort)), v.Time.Seconds), int64(v.Time.Nanos))
	return strconv.AppendBool(dst, v.Time.Zoned)
}

// Agreed takes two columns' spellings and readings. It returns the spellings with the same choice made for both wherever they leave one
// open, but for numbers where only one file suggests decimal commas. It reports false if the same text may mean another value in each.
func Agreed(spellings [2]*Spelling, readings [2]Reading) (agreed [2]*Spelling, alike bool) {
	agreed, alike = [2]*Spelling{spellings[0].Copy(), spellings[1].Copy()}, true
	for _, family := range []Styles{NumberStyles, DayFirst | MonthFirst} {
		a, b := readings[0].Styles&family, readings[1].Styles&family
		if both := a & b; both != 0 && (a == b || family != NumberStyles || agreed[0].Wary == agreed[1].Wary) {
			agreed[0].Declared, agreed[1].Declared = agreed[0].Declared&^family|both&-both, agreed[1].Declared&^family|both&-both
		}
		alike = alike && (a == 0 || b == 0 || a&b != 0)
	}
	return agreed, alike
}

// HasStyledCell reports whether a flat vector of text may have a number or a date that is not in the plain spelling.
func (v *Vector) HasStyledCell() bool {
	for i, views := 0, v.Views(); i < len(views); i++ {
		if view := &views[i]; !isCounting(*view) && !isPlainFraction(view) && !v.IsNull(i) && !beginsWord(*view) {
			if cell := trimSpaces(view.Bytes(v.Buffers)); len(cell) > 0 && shapeOf(cell) == otherShape && bytes.ContainsAny(cell[1:], ",/-") && !new(Number).Scan(cell) {
				return true
			}
		}
	}
	return false
}
