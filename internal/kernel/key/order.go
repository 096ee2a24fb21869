package key

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/tenon/tenon/internal/column"
)

// Order says how one column sorts.
type Order struct {
	Descending, NullsFirst bool
	// AsDateTimes reads a Text column's cells as dates and timestamps, which they must all be.
	AsDateTimes bool
	// ByValue lets a Text column's numbers tie when they are equal, however they are spelt.
	ByValue bool
	// ByBytes orders untyped text as other text, which is cheaper where it matters only that equal values tie.
	ByBytes bool
	// AsCoordinates reads 16-byte values as column.Coordinate.
	AsCoordinates bool
}

// SortKey is a column to sort by.
type SortKey struct {
	Position int
	Order
}

// ByBytes returns the keys under which rows tie just when some columns are equal, in whatever order is cheapest.
func ByBytes(positions []int) (keys []SortKey) {
	for _, position := range positions {
		keys = append(keys, SortKey{position, Order{ByBytes: true}})
	}
	return keys
}

// Apart reports whether row i of v is a null or a NaN that has been declared to equal nothing.
func Apart(v *column.Vector, i int, nulls, nans bool) bool {
	if v.IsNull(i) {
		return nulls
	}
	v, i = v.Entry(i)
	return nans && v.Type.Kind.IsFloat() && math.IsNaN(v.Float(i))
}

// A value's bytes begin with one of these.
const nullFirst, notNull, nullLast = 0, 1, 2

// Append appends row i of v as bytes that sort as the values do. None is the start of another, so they can be strung
// together into a compound key.
//
// Untyped text has numbers first, by value and then by bytes, and then other text by bytes. Lists and structs go by their
// first difference, in which null is the greatest.
func (o Order) Append(dst []byte, v *column.Vector, i int) []byte {
	if v.IsNull(i) {
		if o.NullsFirst {
			return append(dst, nullFirst)
		}
		return append(dst, nullLast)
	}
	dst = append(dst, notNull)
	start := len(dst)
	v, i = v.Entry(i)
	switch kind := v.Type.Kind; {
	case kind == column.Text && o.AsDateTimes:
		m, _ := column.ParseDateTime(v.Bytes(i))
		dst = appendDateTime(dst, m)
	case kind.IsNested():
		dst = Order{ByBytes: o.ByBytes}.appendNested(dst, v, i)
	case o.AsCoordinates:
		coordinate := column.Values[column.Coordinate](v)[i]
		dst = binary.BigEndian.AppendUint64(appendSigned(dst, coordinate.Whole), coordinate.Fraction)
	case kind == column.Text && !o.ByBytes:
		dst = appendCell(dst, v.Bytes(i), o.ByValue)
	case kind.HasViews():
		dst = appendTerminated(dst, v.Bytes(i))
	case kind.IsFloat():
		dst = appendSigned(dst, column.OrderedFloat(v.Float(i)))
	case kind == column.Decimal:
		x := column.Values[column.Int128](v)[i]
		dst = binary.BigEndian.AppendUint64(appendSigned(dst, x.Hi), x.Lo)
	case kind == column.UUID || kind == column.Bool:
		dst = append(dst, v.Data[i*kind.Width():][:kind.Width()]...)
	case kind == column.Uint64:
		dst = binary.BigEndian.AppendUint64(dst, uint64(v.Int(i)))
	case kind == column.Int32 || kind == column.Date:
		dst = binary.BigEndian.AppendUint32(dst, uint32(v.Int(i))^1<<31)
	default:
		dst = appendSigned(dst, v.Int(i))
	}
	if o.Descending {
		invert(dst[start:])
	}
	return dst
}

func (o Order) appendNested(dst []byte, v *column.Vector, i int) []byte {
	if v.Type.Kind == column.Struct {
		for _, member := range v.Children {
			dst = o.Append(dst, member, i)
		}
		return dst
	}
	for from, to := v.Elements(i); from < to; from++ {
		dst = o.Append(dst, v.Children[0], from)
	}
	return append(dst, 0) // below the mark that every element starts with
}

func invert(bytes []byte) {
	for i := range bytes {
		bytes[i] = ^bytes[i]
	}
}

func appendSigned(dst []byte, value int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(value)^1<<63)
}

func appendDateTime(dst []byte, m column.DateTime) []byte {
	return binary.BigEndian.AppendUint32(appendSigned(dst, m.Seconds), uint32(m.Nanos))
}

// appendTerminated ends text with 0 0, and writes a 0 within it as 0 1.
func appendTerminated(dst, text []byte) []byte {
	for {
		at := bytes.IndexByte(text, 0)
		if at < 0 {
			return append(append(dst, text...), 0, 0)
		}
		dst, text = append(append(dst, text[:at]...), 0, 1), text[at+1:]
	}
}

// otherText begins the bytes of untyped text that is no number.
const otherText = 6

// WordOf returns the untyped text, up to any NUL, with whose bytes a key begins, unless that is a number. The order is not AsDateTimes.
func (o Order) WordOf(key []byte) ([]byte, bool) {
	if key = bytes.Clone(key[1:]); o.Descending {
		invert(key)
	}
	word, _, _ := bytes.Cut(key[1:], []byte{0})
	return word, key[0] == otherText
}

func appendCell(dst, text []byte, byValue bool) []byte {
	const least, negative, zero, positive, greatest, nan = 0, 1, 2, 3, 4, 5
	var n column.Number
	switch {
	case !n.Scan(text):
		switch value, ok := column.NonFinite(text); {
		case !ok:
			return appendTerminated(append(dst, otherText), text)
		case value < 0:
			dst = append(dst, least)
		case value > 0:
			dst = append(dst, greatest)
		default:
			dst = append(dst, nan)
		}
	case n.Sign() == 0:
		dst = append(dst, zero)
	case n.Sign() > 0:
		dst = n.AppendMagnitude(append(dst, positive))
	default:
		start := len(dst) + 1
		dst = n.AppendMagnitude(append(dst, negative))
		invert(dst[start:])
	}
	if byValue {
		return dst
	}
	return appendTerminated(dst, text)
}

// CellKinds is the set of things that the cells of a text column have been.
type CellKinds uint32

const (
	zonedCell CellKinds = 1 << iota
	unzonedCell
	dateCell // which is its midnight among either
	otherCell
)

// AllDateTimes reports whether the cells are all dates and timestamps that compare with each other.
func (k CellKinds) AllDateTimes() bool {
	return k&otherCell == 0 && k&^dateCell != zonedCell|unzonedCell
}

// Mixed reports whether the cells include a date or a timestamp, but are not all such as compare with each other.
func (k CellKinds) Mixed() bool { return !k.AllDateTimes() && k != otherCell }

// KindOf returns the kind of a cell.
func KindOf(cell []byte) CellKinds {
	switch m, ok := column.ParseDateTime(cell); {
	case !ok:
		return otherCell
	case m.Zoned:
		return zonedCell
	case !m.HasClock:
		return dateCell
	}
	return unzonedCell
}

// With adds the cells of a Text vector, for as long as they can still be all datetimes.
func (k CellKinds) With(v *column.Vector) CellKinds {
	for i := 0; i < v.Len && k.AllDateTimes(); i++ {
		if !v.IsNull(i) {
			flat, row := v.Entry(i)
			k |= KindOf(flat.Bytes(row))
		}
	}
	return k
}

// AcrossTypes returns an Append for numbers, or for times, whose bytes do not depend on their type. A float that is a
// fraction needs allDigits only to be told from a decimal.
func (o Order) AcrossTypes(allDigits bool) func(dst []byte, v *column.Vector, i int) []byte {
	var text []byte
	return func(dst []byte, v *column.Vector, i int) []byte {
		if v.IsNull(i) {
			return o.Append(dst, v, i)
		}
		dst = append(dst, notNull)
		start := len(dst)
		switch v, i = v.Entry(i); {
		case v.Type.Kind.IsFloat():
			text = appendDigits(text[:0], v.Float(i), allDigits)
			dst = appendCell(dst, text, true)
		case v.Type.Kind.IsNumber():
			text = column.AppendText(text[:0], v, i)
			dst = appendCell(dst, text, true)
		default:
			dst = appendDateTime(dst, column.DateTimeAt(v, i))
		}
		if o.Descending {
			invert(dst[start:])
		}
		return dst
	}
}

func appendDigits(dst []byte, value float64, allDigits bool) []byte {
	const mostDigits = 767 // that a float64 has
	switch {
	case value == math.Trunc(value):
		return strconv.AppendFloat(dst, value, 'f', 0, 64)
	case allDigits:
		return strconv.AppendFloat(dst, value, 'e', mostDigits, 64)
	}
	return strconv.AppendFloat(dst, value, 'e', -1, 64)
}
