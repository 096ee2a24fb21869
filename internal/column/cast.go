package column

import (
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
)

// NotDateTime is the problem of a cell that should be a date or a timestamp.
var NotDateTime = diag.Textf("is not a date like 2024-02-29 or a timestamp like 2024-02-29T15:04:05, nor in a %v that fits its column", opt.DateFormat)

// Caster converts vectors to one type, and refuses any value that the type would change.
// Its results are valid until its next call.
type Caster struct {
	To Type
	// RefusePadded rejects a number such as 007, which may be a code.
	RefusePadded bool
	// Exact rejects a number that a float64 does not print back, where the nearest would otherwise do.
	Exact bool
	// NullOnFailure gives null for a cell that does not convert to a type that is not text.
	NullOnFailure bool
	// RefuseMarks takes a mark for a missing value as the text that it is.
	RefuseMarks bool
	// Declared says that every cell of the column is converted, so that its marks need no survey: other text would stop the run.
	Declared bool
	// DropTime takes a timestamp's date, in UTC if it has a zone, where the time would otherwise have to be midnight.
	DropTime bool
	// Spelling is that of the source, if it is untyped text.
	Spelling *Spelling

	*castMemory
}

// castMemory is made by the first cast that changes anything, since most casters of a wide table never meet one.
type castMemory struct {
	out         Builder
	renamed     Vector
	text, plain []byte
	number      Number
	nested      nestedCaster
}

// Cast converts src. Empty text, like a missing value, becomes null in a type that is not text. A failure is a *CellError.
func (c *Caster) Cast(src *Vector) (*Vector, error) {
	dst, cell := c.cast(src)
	if cell != nil {
		return nil, cell
	}
	return dst, nil
}

func (c *Caster) cast(src *Vector) (*Vector, *CellError) {
	if src.Type.Equal(c.To) {
		return src, nil
	}
	Made(&c.castMemory)
	from := src.Type.Kind
	switch {
	case from == Null:
		return c.out.Nulls(c.To, src.Len), nil
	case c.To.Kind.HasViews():
		return c.castToBytes(src)
	case c.To.Kind.IsNested():
		return c.castToNested(src)
	}
	dst := c.out.Start(c.To, src.Len)
	isText := from.HasViews() && src.Dict == nil
	mayBeShort := isText && c.Spelling.Trusts() && (c.To.Kind == Int64 || c.To.Kind == Float64)
	for i := 0; i < src.Len; i++ {
		if mayBeShort {
			if i = castShort(dst, src, i); i == src.Len {
				break
			}
		}
		var text []byte
		if isText && !src.IsNull(i) {
			text = src.Bytes(i)
		} else {
			c.text = appendExactText(c.text[:0], src, i, c.To)
			text = c.text
		}
		if src.IsNull(i) {
			c.out.SetNull(i)
		} else if problem, inDoubt := c.parseSpelt(dst, i, text); problem != "" && c.NullOnFailure && !inDoubt {
			c.out.SetNull(i)
		} else if problem != "" {
			return nil, &CellError{i, string(text), problem}
		}
	}
	return dst, nil
}

// appendExactText is AppendText, but that a float32 on its way to a float64 keeps its value, not its printing.
func appendExactText(dst []byte, v *Vector, i int, to Type) []byte {
	if v.Type.Kind == Float32 && to.Kind == Float64 && !v.IsNull(i) {
		flat, row := v.Entry(i)
		return AppendFloat(dst, flat.Float(row), 64)
	}
	return AppendText(dst, v, i)
}

// IsUTF8 reports whether every value of a flat text vector is UTF-8.
func IsUTF8(v *Vector) bool { return firstInvalidUTF8(v) < 0 }

func (c *Caster) castToBytes(src *Vector) (*Vector, *CellError) {
	dst := &c.renamed
	if src.Type.Kind.HasViews() && src.Dict == nil {
		*dst = *src
		dst.Type = c.To
	} else {
		dst = c.out.Format(src, c.To)
	}
	if c.To.Kind == String && src.Type.Kind.HasViews() {
		if i := firstInvalidUTF8(dst); i >= 0 {
			return nil, &CellError{i, string(dst.Bytes(i)), "is not UTF-8 text"}
		}
	}
	return dst, nil
}

// firstInvalidUTF8 returns the first row of a flat text vector that is not UTF-8, or -1.
func firstInvalidUTF8(v *Vector) int {
	const highBits = 0x8080808080808080
	views := v.Views()
	for i := range views {
		view := &views[i]
		if view.IsInline() && (view.Head|view.Tail)&highBits == 0 {
			continue
		}
		if !utf8.Valid(view.Bytes(v.Buffers)) && !v.IsNull(i) {
			return i
		}
	}
	return -1
}

func (c *Caster) parseSpelt(dst *Vector, i int, text []byte) (problem diag.Text, inDoubt bool) {
	if len(text) > 0 && c.Spelling.Trusts() && c.parse(dst, i, text) == "" {
		return "", false
	}
	styles := c.To.Kind.Styles()
	if c.RefuseMarks || c.NullOnFailure {
		styles &^= Missing
	} else if c.Declared {
		styles |= Presumed
	}
	switch text, problem = c.Spelling.Plain(&c.plain, text, styles); {
	case problem != "":
		return problem, true
	case len(text) == 0:
		c.out.SetNull(i)
		return "", false
	}
	return c.parse(dst, i, text), false
}

// parse sets row i of dst from text, or says what is wrong with text.
func (c *Caster) parse(dst *Vector, i int, text []byte) (problem diag.Text) {
	ok := false
	switch kind := c.To.Kind; {
	case kind.IsNumber():
		return c.parseNumber(dst, i, text)
	case kind.IsDateTime() || kind == Time:
		return c.parseTemporal(i, text)
	case kind == Duration:
		if length, isLength := ParseInterval(string(text)); isLength || string(text) == "0" {
			Values[int64](dst)[i], ok = length.Ticks(c.To.Unit)
		} else if lacksUnits(text) {
			return unitsInDoubt
		}
	case kind == Bool:
		dst.Data[i], ok = ReadBool(text)
		if len(text) == 1 && text[0]-'0' <= 1 {
			dst.Data[i], ok = text[0]-'0', true
		}
	case kind == UUID:
		id, err := uuid.ParseBytes(text)
		*(*uuid.UUID)(dst.Data[16*i:]), ok = id, err == nil && len(text) == 36 // it has other forms, which would not print back
	}
	if !ok {
		return "is not a " + diag.Plain(c.To.String())
	}
	return ""
}

func (c *Caster) parseNumber(dst *Vector, i int, text []byte) (problem diag.Text) {
	kind := c.To.Kind
	if kind == Int64 {
		if value, ok := PlainInt(text); ok {
			Values[int64](dst)[i] = value
			return ""
		}
	}
	if !c.number.Scan(text) {
		value, ok := NonFinite(text)
		if !ok || !kind.IsFloat() {
			return "is not a number"
		}
		setFloat(dst, i, value)
		return ""
	}
	if c.RefusePadded && c.number.ZeroPadded {
		return "is zero-padded, so it may be a code and not a number"
	}
	var fits bool
	switch {
	case kind.IsFloat():
		var value float64
		value, fits = c.number.float(text, 8*kind.Width())
		setFloat(dst, i, value)
		fits = fits && (!c.Exact || c.number.Integral || c.number.survivesFloat(text))
	case kind == Decimal:
		Values[Int128](dst)[i], fits = c.number.Scaled(int(c.To.Precision), int(c.To.Scale))
	default:
		value, ok := c.number.Scaled(20, 0)
		fits = ok && holds(kind, value)
		c.out.SetInt(i, int64(value.Lo))
	}
	if !fits {
		return "does not fit in " + diag.Plain(c.To.String())
	}
	return ""
}

// holds reports whether value is in the range of an integer kind.
func holds(kind Kind, value Int128) bool {
	size := 8 * kind.Width()
	if kind.IsUnsigned() {
		return value.Hi == 0 && value.Lo>>size == 0
	}
	narrow, ok := value.Int64()
	return ok && narrow>>(size-1) == narrow>>63
}

func setFloat(dst *Vector, i int, value float64) {
	if dst.Type.Kind == Float32 {
		Values[float32](dst)[i] = float32(value)
	} else {
		Values[float64](dst)[i] = value
	}
}

func (c *Caster) parseTemporal(i int, text []byte) (problem diag.Text) {
	var m DateTime
	var ok bool
	if c.To.Kind == Time {
		if m, ok = parseClock(text); !ok {
			return "is not a time like 15:04:05"
		}
		m.Seconds = (m.Seconds + SecondsPerDay) % SecondsPerDay
	} else if m, ok = ParseDateTime(text); !ok {
		return NotDateTime
	}
	switch {
	case c.DropTime && c.To.Kind == Date:
		m = m.Date()
	case m.Zoned && !c.To.Zoned:
		return "has a time zone, and " + diag.Plain(c.To.String()) + " has none"
	case !m.Zoned && c.To.Zoned && m.HasClock:
		return "has no time zone, and " + diag.Plain(c.To.String()) + " needs one"
	}
	value, fits := m.Seconds/SecondsPerDay, m.Seconds%SecondsPerDay == 0 && m.Nanos == 0
	if c.To.Kind != Date {
		value, fits = m.Ticks(c.To.Unit)
	}
	if !fits {
		return "does not fit in " + diag.Plain(c.To.String())
	}
	c.out.SetInt(i, value)
	return ""
}

// parseBool reads true or false, in lower case, capitals or with one capital.
func parseBool(text []byte) (byte, bool) {
	switch string(text) {
	case "true", "True", "TRUE":
		return 1, true
	case "false", "False", "FALSE":
		return 0, true
	}
	return 0, false
}

// ReadBool is parseBool where a bool is asked for, so that t and f are too.
func ReadBool(text []byte) (byte, bool) {
	switch string(text) {
	case "t", "T":
		return 1, true
	case "f", "F":
		return 0, true
	}
	return parseBool(text)
}
