package statement

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/tessellate/java"
)

// converter makes a vector of one type from values of any. Each of its set methods returns what is wrong with a value
// that does not convert, as the end of a sentence that begins with it, or else "".
type converter struct {
	*fieldType
	out     column.Builder
	vector  *column.Vector
	scratch []byte
	compact bytes.Buffer
	cut     int // values that lost digits
}

const notUTF8 = "is not UTF-8"

func (c *converter) start(rows int) { c.vector = c.out.Start(c.stored, rows) }

func (c *converter) set(row int, v value) (problem string) {
	if v.class == jsonRaw && !c.isJSON {
		v = c.unwrap(v.bytes)
	}
	kind := c.stored.Kind
	if v.class == text && (len(v.bytes) == 0 && (kind != column.String || c.isJSON || c.isChar) || c.nullToken != "" && string(v.bytes) == c.nullToken) {
		v.class = null
	}
	switch {
	case v.class == null:
		c.setNull(row)
	case c.isJSON:
		problem = c.setJSON(row, v)
	case kind == column.String:
		problem = c.setString(row, v)
	case kind == column.Timestamp:
		problem = c.setDateTime(row, v)
	case kind.IsFloat():
		problem = c.setFloat(row, v)
	case kind == column.Bool:
		problem = c.setBool(row, v)
	default:
		problem = c.setInteger(row, v)
	}
	if problem != "" {
		c.out.SetNull(row)
	}
	return problem
}

// unwrap returns the plain value of some JSON that is no object and no array.
func (c *converter) unwrap(raw []byte) value {
	switch raw[0] {
	case '"':
		c.scratch = column.AppendUnquotedJSON(c.scratch[:0], raw)
		return value{class: text, bytes: c.scratch}
	case 't':
		return value{class: truth, integer: 1}
	case 'f':
		return value{class: truth}
	case '{', '[':
		return value{class: text, bytes: raw}
	}
	return value{class: numeral, bytes: raw}
}

func (c *converter) setNull(row int) {
	switch {
	case !c.zeroes:
		c.out.SetNull(row)
	case c.isChar:
		c.out.SetBytes(row, []byte{0})
	default:
		c.out.SetInt(row, 0)
	}
}

func (c *converter) setString(row int, v value) (problem string) {
	start := len(c.out.Text())
	grown := v.appendText(c.out.Text())
	switch {
	case !utf8.Valid(grown[start:]):
		return notUTF8
	case c.isChar && utf8.RuneCount(grown[start:]) != 1:
		return "is not one character"
	}
	c.out.SetAppended(row, grown)
	return ""
}

// setJSON takes text that is JSON for that value, and any other for a string.
func (c *converter) setJSON(row int, v value) (problem string) {
	if !utf8.Valid(v.bytes) {
		return notUTF8
	}
	if v.class != text || c.setCompact(row, v.bytes) != nil {
		c.out.SetAppended(row, v.appendJSON(c.out.Text()))
	}
	return ""
}

// setCompact sets the row only if text is JSON.
func (c *converter) setCompact(row int, text []byte) error {
	c.compact.Reset()
	if err := json.Compact(&c.compact, text); err != nil {
		return err
	}
	if compact := c.compact.Bytes(); string(compact) == "null" {
		c.out.SetNull(row)
	} else {
		c.out.SetBytes(row, compact)
	}
	return nil
}

func (c *converter) setBool(row int, v value) (problem string) {
	isTrue := v.integer != 0 || v.float != 0
	switch v.class {
	case numeral:
		number, _ := java.ParseFloat(v.bytes, 64)
		isTrue = number != 0
	case text:
		isTrue = bytes.EqualFold(v.bytes, []byte("true"))
	case instant:
		return "is a time, and neither true nor false"
	}
	if c.vector.Data[row] = 0; isTrue {
		c.vector.Data[row] = 1
	}
	return ""
}

func parseInteger(digits []byte) (int64, bool) {
	if integer, ok := column.PlainInt(digits); ok {
		return integer, true
	}
	integer, err := strconv.ParseInt(unsafe.String(unsafe.SliceData(digits), len(digits)), 10, 64)
	return integer, err == nil
}

// truncated returns a value as an integer, if it is a number that fits. An instant counts milliseconds.
func (c *converter) truncated(v value) (int64, bool) {
	switch v.class {
	case text:
		return parseInteger(v.bytes)
	case numeral:
		if !bytes.ContainsAny(v.bytes, "eE") {
			digits, _, _ := bytes.Cut(v.bytes, []byte{'.'})
			return parseInteger(digits)
		}
		number, ok := java.ParseFloat(v.bytes, 64)
		return int64(number), ok && math.Abs(number) < 1<<63
	case real32, real64:
		return int64(v.float), math.Abs(v.float) < 1<<63
	case instant:
		if v.dateTime.Nanosecond()%1e6 != 0 {
			c.cut++
		}
		return v.dateTime.UnixMilli(), true
	}
	return v.integer, true
}

func (c *converter) setInteger(row int, v value) (problem string) {
	integer, ok := c.truncated(v)
	bits := 8 * c.stored.Kind.Width()
	switch fits := ok && integer>>(bits-1) == integer>>63; {
	case !fits && v.class == instant:
		return "is a time, whose milliseconds need a long"
	case !fits:
		return "is not a whole number of " + strconv.Itoa(bits) + " bits"
	}
	c.out.SetInt(row, integer)
	return ""
}

func (c *converter) setFloat(row int, v value) (problem string) {
	number, bits, ok := v.float, 8*c.stored.Kind.Width(), true
	switch v.class {
	case text, numeral:
		number, ok = java.ParseFloat(v.bytes, bits)
	case whole, truth, instant:
		integer, _ := c.truncated(v)
		number = float64(integer)
	}
	if bits == 64 {
		column.Values[float64](c.vector)[row] = number
	} else {
		column.Values[float32](c.vector)[row] = float32(number)
		ok = ok && math.IsInf(float64(float32(number)), 0) == math.IsInf(number, 0)
	}
	if !ok {
		return "is not a number that fits a float of " + strconv.Itoa(bits) + " bits"
	}
	return ""
}

func (c *converter) setDateTime(row int, v value) (problem string) {
	ok := true
	switch {
	case v.class == text && c.pattern != nil:
		if v.dateTime, ok = c.pattern.Parse(v.bytes); !ok {
			return "does not fit the pattern " + c.spelling
		}
	case v.class == text:
		m, isDateTime := column.ParseDateTime(v.bytes)
		if v.dateTime = time.Unix(m.Seconds, int64(m.Nanos)); !isDateTime || !m.Zoned {
			return "is not an instant like 2024-02-29T15:04:05Z"
		}
	case v.class != instant:
		v.integer, ok = c.truncated(v)
		v.dateTime = time.UnixMilli(v.integer)
	}
	finer := v.dateTime.Nanosecond() % int(1e9/c.stored.Unit.PerSecond())
	ticks, fits := column.DateTime{Seconds: v.dateTime.Unix(), Nanos: int32(v.dateTime.Nanosecond() - finer)}.Ticks(c.stored.Unit)
	if !ok || !fits {
		return "is too far from 1970 to be held"
	}
	if c.out.SetInt(row, ticks); finer != 0 {
		c.cut++
	}
	return ""
}
