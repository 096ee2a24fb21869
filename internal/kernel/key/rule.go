// Package key defines when two keys are equal. It turns key columns of any type into byte strings that are equal
// exactly when the keys are, so that an algorithm needs to know only byte strings.
package key

import (
	"cmp"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
)

// domain is the family of values within which two columns compare.
type domain uint8

const (
	asText domain = iota
	asNumber
	asDateTime
	asStored // both sides have one type, in which equal values have equal bytes
)

// floatForm is how a float that is not an int64 is spelt.
type floatForm uint8

const (
	floatBits     floatForm = iota // the other side has no such numbers, or has floats too
	floatExact                     // every digit of its value
	floatShortest                  // as it prints, which is what a person means by it
)

// Options loosen a comparison.
type Options struct {
	Type                           string // "text", "number", "date", Mixed or a column type; if empty, the columns' types decide
	Trim, IgnoreSpaces, IgnoreCase bool
	// IgnoreComposition makes a letter the same as its base and its combining marks. IgnoreAccents also drops the accents.
	IgnoreComposition, IgnoreAccents bool
	// EmptyIsValue makes empty text a key like any other, and not the same as null.
	EmptyIsValue bool
	// Derived marks a part that comes from a condition. Where it is null the key matches nothing, but is not counted as empty.
	Derived bool
	// NullIsValue makes a derived part that is null match another that is.
	NullIsValue bool
}

// Rule says how one side's column becomes its part of the key.
type Rule struct {
	Options
	domain   domain
	mixed    bool
	cast     *column.Type // what the column converts to first, if anything
	floats   floatForm
	spelling *column.Spelling // of untyped text whose values are needed
	other    *column.Spelling // of the other side, if both may be amounts
	zones    *atomic.Uint32   // what kinds of datetime either side's cells have been, when only they can tell
}

// Converted returns the other side's type, if the column converts to it without having been asked to.
func (r Rule) Converted() (column.Type, bool) {
	if r.cast == nil || r.Type != "" {
		return column.Type{}, false
	}
	return *r.cast, true
}

// IsText reports whether keys under the rule are text, which other options could loosen further.
func (r Rule) IsText() bool { return r.domain == asText }

// ReadsDateTimes reports whether text is read as dates and timestamps of any kind.
func (r Rule) ReadsDateTimes() bool { return r.zones != nil }

// IsMixed reports whether the rule's type is Mixed.
func (r Rule) IsMixed() bool { return r.mixed }

// Encodes reports whether the rule makes the same keys of a column of type t as another does.
func (r Rule) Encodes(t column.Type, other Rule) bool {
	converted := func(r Rule) column.Type { return *cmp.Or(r.cast, &t) }
	return r.domain == other.domain && r.mixed == other.mixed && converted(r).Equal(converted(other)) && (r.floats == other.floats || !t.Kind.IsFloat())
}

// CanFail reports whether some value of type t may be refused.
func (r Rule) CanFail(t column.Type) bool {
	return r.cast != nil || r.zones != nil || t.Kind.HasViews() && r.domain != asText
}

// KeepsIntegers reports whether a column of type t holds signed integers of 32 or 64 bits that are its keys as they stand.
func (r Rule) KeepsIntegers(t column.Type) bool {
	switch t.Kind {
	case column.Int32, column.Int64, column.Date, column.Time, column.Timestamp, column.Duration:
		return r.cast == nil && (r.domain == asNumber || r.domain == asStored)
	}
	return false
}

// Bind returns the rules under which columns of two types compare, or says why they cannot.
func Bind(left, right column.Type, options Options) (rules [2]Rule, err error) {
	if options.Type == "" && (left.Numeric || right.Numeric) {
		options.Type = "number"
	}
	rules, err = bind([2]column.Type{left, right}, options)
	for side, t := range []column.Type{left, right} {
		if rules[side].styles() != 0 {
			rules[side].spelling = t.Spelling.Want()
		}
	}
	if rules[0].styles()&rules[1].styles()&column.Money != 0 {
		rules[0].other, rules[1].other = rules[1].spelling, rules[0].spelling
	}
	return rules, err
}

// styles returns those in which text may spell the key. A mark for a missing value stays text.
func (r Rule) styles() column.Styles {
	switch {
	case r.mixed:
		return column.NumberStyles | column.DateStyles
	case r.cast != nil:
		return r.cast.Kind.Styles() &^ column.Missing
	case r.domain == asNumber:
		return column.Decimal.Styles() &^ column.Missing
	case r.domain == asDateTime:
		return column.Timestamp.Styles() &^ column.Missing
	}
	return 0
}

// Plain returns a key column with its numbers or dates in the plain spelling, if the rule needs their values.
func (r Rule) Plain(respeller *column.Respeller, v *column.Vector) (*column.Vector, *column.CellError) {
	return respeller.Values(r.spelling, v, r.styles(), nil)
}

func bind(types [2]column.Type, options Options) (rules [2]Rule, err error) {
	rules = [2]Rule{{Options: options}, {Options: options}}
	name := strings.ToLower(options.Type)
	switch name {
	case "":
		for side, t := range types {
			if other := types[1-side]; t.Kind.HasViews() && other.Kind == column.Date { // the text may have times and zones
				return rules, bindLoosely(&rules, types, asDateTime, column.Kind.IsDateTime)
			} else if t.Kind == column.Null || t.Kind.HasViews() && isTyped(other) {
				rules[side].cast, types[side] = &other, other
			}
		}
	case "text", "string":
		return rules, nil
	case Mixed:
		rules[0].mixed, rules[1].mixed = true, true
		return rules, nil
	case "number":
		return rules, bindLoosely(&rules, types, asNumber, column.Kind.IsNumber)
	case "date", "timestamp":
		return rules, bindLoosely(&rules, types, asDateTime, column.Kind.IsDateTime)
	default:
		t, err := column.ParseType(name)
		if err != nil {
			return rules, fmt.Errorf("a key's type is text, number, date, mixed or a column type, and %w", err)
		}
		rules[0].cast, rules[1].cast, types = &t, &t, [2]column.Type{t, t}
	}
	domain, floats, err := commonDomain(types[0], types[1])
	for side := range rules {
		rules[side].domain, rules[side].floats = domain, floats
	}
	return rules, err
}

func isTyped(t column.Type) bool { return !t.Kind.HasViews() && t.Kind != column.Null }

func bindLoosely(rules *[2]Rule, types [2]column.Type, domain domain, belongs func(column.Kind) bool) error {
	var zones *atomic.Uint32
	if domain == asDateTime {
		zones = new(atomic.Uint32)
	}
	for side, t := range types {
		if isTyped(t) && !belongs(t.Kind) {
			return fmt.Errorf("%s does not compare as %s", t, rules[side].Type)
		}
		rules[side].domain, rules[side].floats, rules[side].zones = domain, floatShortest, zones
	}
	return nil
}

func commonDomain(a, b column.Type) (domain, floatForm, error) {
	exactOnly := func(t column.Type) bool { return t.Kind == column.Decimal || t.Kind == column.Uint64 }
	switch {
	case !isTyped(a) && !isTyped(b):
		return asText, 0, nil
	case a.Kind == column.Decimal && b.Kind == column.Decimal && a.Scale == b.Scale:
		return asStored, 0, nil
	case a.Kind.IsNumber() && b.Kind.IsNumber() && (exactOnly(a) || exactOnly(b)):
		return asNumber, floatExact, nil
	case a.Kind.IsNumber() && b.Kind.IsNumber():
		return asNumber, floatBits, nil
	case a.Declared().Equal(b.Declared()):
		return asStored, 0, nil
	case a.Kind.IsDateTime() && b.Kind.IsDateTime(), a.Kind == b.Kind && (a.Kind == column.Time || a.Kind == column.Duration):
		if a.Zoned != b.Zoned && a.Kind != column.Date && b.Kind != column.Date {
			return 0, 0, fmt.Errorf("%s and %s do not compare, since only one has a time zone", a, b)
		}
		return asDateTime, 0, nil
	}
	return 0, 0, fmt.Errorf("%s and %s do not compare", a, b)
}

// Remembers reports whether the rule keeps a record of a side's cells, by which the other side's are judged.
func (r Rule) Remembers() bool { return r.zones != nil || r.other != nil }
