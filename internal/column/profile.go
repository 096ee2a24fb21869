package column

import (
	"bytes"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
)

// property is something that a cell can be, and that bears on its column's type.
type property uint8

const (
	isOther property = iota
	isEmpty
	isInDoubt
	isMoney
	isPadded
	isPlusSigned
	isNotUTF8
	isBool
	isInteger
	isFraction
	isCodeLike // such as 12E4
	isNonFinite
	isDate
	isWallClock
	isInstant
	exceedsInt64
	exceedsFloat
	needsNanos
	exceedsNanos
	// These are of the column, as its Outlook has them.
	isMarked
	isKey
	isFloats
	// These say that a cell is a missing value, and what the values of its column in the file are.
	amongBools
	amongIntegers
	amongFractions
	amongDates
	amongWallClocks
	amongInstants
	propertyCount
)

const (
	textProperties     = 1<<isOther | 1<<isEmpty | 1<<isInDoubt | 1<<isMoney | 1<<isPadded | 1<<isPlusSigned
	numberProperties   = 1<<isInteger | 1<<isFraction | 1<<isCodeLike | 1<<isNonFinite
	dateTimeProperties = 1<<isDate | 1<<isWallClock | 1<<isInstant
	columnProperties   = 1<<propertyCount - 1<<isMarked
)

// maxExample bounds the cells quoted in a reason.
const maxExample = 40

// Profile gathers what decides the type of a text column. The zero value has seen no cells.
type Profile struct {
	seen                uint32
	examples            []string // the first cell with each property that has been seen, in their order. Copies may share it
	wholeDigits, places int
	doubt               string // the problem of the cell that is in doubt
}

// Observe adds the cells of a flat text vector. It leaves no record in the spelling.
func (p *Profile) Observe(v *Vector, spelling *Spelling) {
	views := v.Views()
	var space []byte
	if spelling != nil {
		for t, has := range [...]bool{isMarked: spelling.Marked, isKey: spelling.Key, isFloats: spelling.Floats} {
			if has {
				p.note(property(t), nil)
			}
		}
	}
	for i := 0; i < len(views) && p.seen&textProperties == 0; i++ {
		if spelling.Trusts() {
			i = p.observeShort(v, i)
		}
		if i < len(views) && !v.IsNull(i) {
			p.observe(views[i].Bytes(v.Buffers), spelling, &space)
		}
	}
	if p.seen&textProperties != 0 && !p.has(isNotUTF8) {
		if i := firstInvalidUTF8(v); i >= 0 {
			p.note(isNotUTF8, v.Bytes(i))
		}
	}
}

func (p *Profile) has(t property) bool { return p.seen&(1<<t) != 0 }

func (p *Profile) note(t property, text []byte) {
	if !p.has(t) {
		p.record(t, text)
	}
}

func (p *Profile) record(t property, text []byte) {
	if len(text) > maxExample {
		p.add(t, strings.ToValidUTF8(string(text[:maxExample]), "")+"…")
	} else {
		p.add(t, string(text))
	}
}

// add gives p a property that it lacks.
func (p *Profile) add(t property, example string) {
	p.seen, p.examples = p.seen|1<<t, slices.Insert(slices.Clip(p.examples), p.rank(t), example)
}

func (p *Profile) rank(t property) int { return bits.OnesCount32(p.seen & (1<<t - 1)) }

func (p *Profile) example(t property) string {
	if !p.has(t) {
		return ""
	}
	return p.examples[p.rank(t)]
}

func (p *Profile) observe(text []byte, spelling *Spelling, space *[]byte) {
	if len(text) <= 15 && len(text) > 0 && text[0] != '0' && digitRun(text) == len(text) {
		p.note(isInteger, text)
		p.wholeDigits = max(p.wholeDigits, len(text))
		return
	}
	if spelling.Trusts() && p.observeValue(text, text) {
		return
	}
	plain, problem := text, diag.Text("")
	if spelling.typesMarks() && MarkOf(text) != 0 {
		var null bool
		if null, problem = spelling.marksAreNull(0); null {
			if p.IsEmpty() {
				p.observeAbsence(spelling, text)
			}
			return
		}
	} else if !p.has(isKey) { // a folder's name is taken as it stands
		plain, _, problem = spelling.respell(space, text, anyValue&^Money)
	}
	if problem != "" {
		p.doubt = problem.String()
		p.note(isInDoubt, text)
	} else if p.observeValue(plain, text) {
		return
	} else if holds := contentsOf(plain); holds == bools {
		p.note(isBool, text)
	} else if holds&numbers != 0 { // and not one with digits
		p.note(isNonFinite, text)
	} else if len(text) == 0 {
		p.note(isEmpty, text)
	} else if a := (amount{}); a.scan(trimSpaces(text)) && a.style == Money {
		p.note(isMoney, text)
	} else {
		p.note(isOther, text)
	}
}

// observeAbsence adds a mark that is null, so that rows which have no value still get the type of their column.
func (p *Profile) observeAbsence(spelling *Spelling, mark []byte) {
	r, _ := spelling.Settle()
	switch r.Holds & (values | initials | money | padded | fractions | wallClocks | instants) {
	case bools:
		p.note(amongBools, mark)
	case numbers:
		p.note(amongIntegers, mark)
	case numbers | fractions:
		p.note(amongFractions, mark)
	case dateTimes:
		p.note(amongDates, mark)
	case dateTimes | wallClocks:
		p.note(amongWallClocks, mark)
	case dateTimes | instants:
		p.note(amongInstants, mark)
	}
}

// absentTypes has the type for each property from amongBools on.
var absentTypes = [...]Type{Of(Bool), Of(Int64), Of(Float64), Of(Date), {Kind: Timestamp, Unit: Micro}, {Kind: Timestamp, Unit: Micro, Zoned: true}}

// observeValue adds a cell if its plain spelling is that of a number or a datetime.
func (p *Profile) observeValue(plain, cell []byte) bool {
	var n Number
	if n.Scan(plain) {
		p.observeNumber(&n, plain, cell)
		return true
	}
	m, ok := ParseDateTime(plain)
	if ok {
		p.observeDateTime(m, cell)
	}
	return ok
}

// InDoubt reports whether the column stays text because a cell could be either of two values.
func (p *Profile) InDoubt() bool { return p.has(isInDoubt) && !p.has(isMarked) }

func (p *Profile) observeNumber(n *Number, plain, text []byte) {
	switch {
	case n.ZeroPadded:
		p.note(isPadded, text)
	case n.Plus:
		p.note(isPlusSigned, text)
	case n.Integral:
		p.note(isInteger, text)
		if _, ok := n.Int64(); !ok {
			p.note(exceedsInt64, text)
		}
	case n.places <= 0 && !bytes.ContainsAny(plain, ".+-"):
		p.note(isCodeLike, text)
	default:
		p.note(isFraction, text)
	}
	if !p.has(exceedsFloat) && (!n.survivesFloat(plain) || n.Integral && !n.isFloat(plain)) {
		p.note(exceedsFloat, text)
	}
	p.wholeDigits, p.places = max(p.wholeDigits, n.wholeDigits()), max(p.places, n.places)
}

func (p *Profile) observeDateTime(m DateTime, text []byte) {
	switch {
	case m.Zoned:
		p.note(isInstant, text)
	case m.HasClock:
		p.note(isWallClock, text)
	default:
		p.note(isDate, text)
	}
	if m.Nanos%1000 != 0 {
		p.note(needsNanos, text)
	}
	if _, ok := m.Ticks(Nano); !ok {
		p.note(exceedsNanos, text)
	}
}

// Merge adds what later saw in the cells that follow p's. The result is as if p had seen them itself.
func (p *Profile) Merge(later *Profile) {
	settled := p.seen&textProperties != 0
	if !settled {
		p.doubt = later.doubt
	}
	for t := range propertyCount {
		if later.has(t) && !p.has(t) && (!settled || t == isNotUTF8 || t >= isMarked) {
			p.add(t, later.example(t))
		}
	}
	p.wholeDigits, p.places = max(p.wholeDigits, later.wholeDigits), max(p.places, later.places)
}

// Decide returns the plainest type that changes none of the cells seen, and why.
func (p *Profile) Decide() (t Type, reason string) {
	t, reason = p.decide(p.seen &^ columnProperties)
	switch {
	case p.has(isFloats) && !p.has(isMarked) && (t.Kind.IsNumber() || p.IsEmpty() || p.seen&^columnProperties&^numberProperties == 0):
		return Of(Float64), "every transposed column is of numbers"
	case t.Kind.HasViews():
	case p.has(isMarked):
		return Of(String), "its file marks as text some cells that read as numbers, times or bools"
	case p.has(isKey) && t.Kind != Int64 && t.Kind != Date:
		return Of(String), "it names folders, and not with integers or dates"
	}
	return t, reason
}

// DecideAsDecimal is Decide, but for a decimal in place of a float where the numbers have no more than so many places and digits.
func (p *Profile) DecideAsDecimal(mostPlaces, mostDigits int, precision uint8) (t Type, reason string) {
	if t, reason = p.Decide(); t.Kind == Float64 && !p.has(isNonFinite) && !p.has(isFloats) && p.places > 0 && p.places <= mostPlaces && p.wholeDigits+p.places <= mostDigits {
		t = Type{Kind: Decimal, Precision: precision, Scale: uint8(p.places)}
	}
	return t, reason
}

// IsEmpty reports whether no cell has had a value.
func (p *Profile) IsEmpty() bool { return p.seen&^columnProperties == 0 }

func (p *Profile) decide(seen uint32) (Type, string) {
	text := Of(String)
	switch {
	case seen == 0:
		for i, t := range absentTypes {
			if p.has(amongBools + property(i)) {
				return t, "every cell is a missing value, and the rest of its column has this type"
			}
		}
		return text, "every cell is null"
	case p.has(isNotUTF8):
		return Of(Binary), p.cite(isNotUTF8, "is not UTF-8 text")
	case p.has(isMoney):
		return text, p.cite(isMoney, "would lose its currency or its brackets")
	case p.has(isPadded):
		return text, p.cite(isPadded, "is zero-padded")
	case p.has(isPlusSigned):
		return text, p.cite(isPlusSigned, "would lose its plus sign")
	case p.has(isEmpty):
		return text, "a cell holds empty text, which is not null"
	case p.has(isInDoubt):
		return text, p.cite(isInDoubt, p.doubt)
	case p.has(isOther):
		return text, p.cite(isOther, "is not a number, date or bool")
	case seen == 1<<isBool:
		return Of(Bool), "every value is true or false"
	case p.seen&(dateTimeProperties|1<<isBool) == 0:
		return p.decideNumber()
	case p.seen&(numberProperties|1<<isBool) == 0:
		return p.decideDateTime()
	}
	return text, fmt.Sprintf("%q and %q are of different types", p.firstOf(isBool, isInteger, isFraction, isCodeLike, isNonFinite),
		p.firstOf(isDate, isWallClock, isInstant, isInteger, isFraction, isCodeLike, isNonFinite))
}

func (p *Profile) decideNumber() (Type, string) {
	integers := p.seen&numberProperties == 1<<isInteger
	switch {
	case p.seen&numberProperties == 1<<isNonFinite:
		return Of(String), p.cite(isNonFinite, "stands among no numbers")
	case p.has(isCodeLike) && !p.has(isFraction):
		return Of(String), p.cite(isCodeLike, "may be a code, since no value has a fraction")
	case integers && !p.has(exceedsInt64):
		return Of(Int64), "every value is an integer"
	case !integers && !p.has(exceedsFloat):
		return Of(Float64), "every value is a number that a float64 prints back"
	}
	reason := p.cite(exceedsFloat, "has more digits than a float64 keeps")
	if integers {
		reason = p.cite(exceedsInt64, "is too large for an int64")
	}
	// Only two precisions, those of 8 and of 16 bytes, so that files of like data get the same type.
	switch digits := p.wholeDigits + p.places; {
	case p.has(isNonFinite) || digits > MaxPrecision:
		return Of(String), reason + ", and no decimal holds every value"
	case digits <= 18:
		return Type{Kind: Decimal, Precision: 18, Scale: uint8(p.places)}, reason
	}
	return Type{Kind: Decimal, Precision: MaxPrecision, Scale: uint8(p.places)}, reason
}

func (p *Profile) decideDateTime() (Type, string) {
	t := Type{Kind: Timestamp, Unit: Micro, Zoned: p.has(isInstant)}
	if p.has(needsNanos) {
		t.Unit = Nano
	}
	switch {
	case p.seen&dateTimeProperties == 1<<isDate:
		return Of(Date), "every value is a date"
	case t.Zoned && p.seen&dateTimeProperties != 1<<isInstant:
		return Of(String), p.cite(isInstant, fmt.Sprintf("has a time zone and %q has none", p.firstOf(isWallClock, isDate)))
	case t.Unit == Nano && p.has(exceedsNanos):
		return Of(String), p.cite(exceedsNanos, "is outside the range of a timestamp in nanoseconds")
	case t.Zoned:
		return t, "every value is a time with an offset, kept as an instant in UTC"
	}
	return t, "every value is a date and time"
}

func (p *Profile) cite(t property, predicate string) string {
	return fmt.Sprintf("%q %s", p.example(t), predicate)
}

func (p *Profile) firstOf(properties ...property) string {
	for _, t := range properties {
		if p.has(t) {
			return p.example(t)
		}
	}
	return ""
}
