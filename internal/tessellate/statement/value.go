package statement

import (
	"strconv"
	"time"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/tessellate/java"
)

// class is a family of values that convert alike.
type class uint8

const (
	null    class = iota
	text          // in bytes
	jsonRaw       // in bytes: compact JSON that is neither null nor, when it is being converted, a string
	numeral       // in bytes: the digits of a number, which was no text
	whole         // in integer
	truth         // in integer
	real32        // in float
	real64        // in float
	instant       // in datetime
)

// value is one cell on its way from one type to another.
type value struct {
	class    class
	bytes    []byte
	integer  int64
	float    float64
	dateTime time.Time
	from     *fieldType // how an instant is printed
}

// cells reads the values of one column. Each is valid until the next is read.
type cells struct {
	*fieldType
	scratch []byte
}

func (c *cells) read(v *column.Vector, row int) value {
	if v.IsNull(row) {
		return value{}
	}
	v, row = v.Entry(row)
	switch kind := v.Type.Kind; {
	case c.isJSON:
		return value{class: jsonRaw, bytes: v.Bytes(row)}
	case kind.HasViews():
		return value{class: text, bytes: v.Bytes(row)}
	case kind.IsInteger() && kind != column.Uint64:
		return value{class: whole, integer: v.Int(row)}
	case kind == column.Bool:
		return value{class: truth, integer: int64(v.Data[row])}
	case kind == column.Float32:
		return value{class: real32, float: v.Float(row)}
	case kind == column.Float64:
		return value{class: real64, float: v.Float(row)}
	case kind.IsDateTime():
		m := column.DateTimeAt(v, row)
		return value{class: instant, dateTime: time.Unix(m.Seconds, int64(m.Nanos)), from: c.fieldType}
	case kind == column.Null:
		return value{}
	}
	c.scratch = column.AppendText(c.scratch[:0], v, row)
	switch kind := v.Type.Kind; {
	case kind.IsNested():
		return value{class: jsonRaw, bytes: c.scratch}
	case kind.IsNumber():
		return value{class: numeral, bytes: c.scratch}
	}
	return value{class: text, bytes: c.scratch}
}

// appendText appends the value as a file of text holds it. A null has none, and a JSON string loses its quotes.
func (v *value) appendText(dst []byte) []byte {
	switch v.class {
	case whole:
		return strconv.AppendInt(dst, v.integer, 10)
	case truth:
		return strconv.AppendBool(dst, v.integer != 0)
	case real32:
		return java.AppendFloat(dst, v.float, 32)
	case real64:
		return java.AppendFloat(dst, v.float, 64)
	case instant:
		return v.from.appendDateTime(dst, v.dateTime)
	case jsonRaw:
		if v.bytes[0] == '"' {
			return column.AppendUnquotedJSON(dst, v.bytes)
		}
	}
	return append(dst, v.bytes...)
}

func (t *fieldType) appendDateTime(dst []byte, dateTime time.Time) []byte {
	switch {
	case t.pattern != nil:
		return t.pattern.Append(dst, dateTime)
	case t.stored.Zoned:
		return java.AppendInstant(dst, dateTime)
	}
	return column.DateTime{Seconds: dateTime.Unix(), Nanos: int32(dateTime.Nanosecond()), HasClock: t.stored.Kind != column.Date}.AppendText(dst)
}

// appendJSON appends the value as a member of an object. Text is a string, whatever it spells.
func (v *value) appendJSON(dst []byte) []byte {
	switch v.class {
	case null:
		return append(dst, "null"...)
	case jsonRaw:
		return append(dst, v.bytes...)
	case text:
		return column.AppendJSONString(dst, v.bytes)
	case instant:
		var printed [64]byte
		return column.AppendJSONString(dst, v.appendText(printed[:0]))
	}
	if v.float-v.float != 0 { // JSON has no NaN and no infinity
		return append(v.appendText(append(dst, '"')), '"')
	}
	return v.appendText(dst)
}
