package key

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// part encodes one key column.
type part struct {
	Rule
	flat, formatted, out column.Builder
	values               ValueReader
	loosener             loosener
	caster               column.Caster
	number               column.Number
	text, plain          []byte
}

// encode returns a byte string for each row of v, of length zero where the row is null or empty.
func (p *part) encode(v *column.Vector) (*column.Vector, *column.CellError) {
	v = gather.Flatten(&p.flat, v)
	if p.Trim && v.Type.Kind.HasViews() {
		v = p.loosener.trim(v)
	}
	cells := v
	if p.cast != nil {
		var err error
		if v, err = p.caster.Cast(v); err != nil {
			cell, _ := errors.AsType[*column.CellError](err)
			return nil, cell
		}
	}
	if p.domain == asText || v.Type.Kind == column.Null {
		return p.encodeText(v), nil
	}
	out := p.out.Start(column.Of(column.Binary), v.Len)
	if cell := p.encodeValues(out.Views(), v); cell != nil {
		return nil, cell
	}
	blankNulls(out, v.Valid)
	return p.out.Finish(), p.checkCurrency(cells)
}

// checkCurrency refuses to match amounts with the other side's, if those are in another currency.
func (p *part) checkCurrency(cells *column.Vector) *column.CellError {
	switch two, err := column.TwoCurrencies(p.spelling, p.other); {
	case cells.Len == 0:
	case err != nil:
		return &column.CellError{Text: string(cells.Bytes(0)), Problem: diag.Textf("cannot be checked against the other side's currency: %s", err)}
	case two != "":
		return &column.CellError{Text: string(cells.Bytes(0)), Problem: diag.Textf("is a key of a join whose sides are in %s; %s", two, column.CurrencyAdvice)}
	}
	return nil
}

func blankNulls(v *column.Vector, valid column.Bitmap) {
	views := v.Views()
	for i := range valid.Zeros(v.Len) {
		views[i] = column.View{}
	}
}

func (p *part) encodeText(v *column.Vector) *column.Vector {
	switch {
	case p.EmptyIsValue && v.Type.Kind.HasViews():
		v = p.lengthenZeros(v)
	case !v.Type.Kind.HasViews():
		v = p.formatted.Format(v, column.Of(column.Text))
	case v.Valid != nil:
		v = p.formatted.StartCopy(v)
		blankNulls(v, v.Valid)
	}
	if p.IgnoreSpaces {
		v = p.loosener.unspace(v)
	}
	if p.IgnoreComposition || p.IgnoreAccents {
		v = p.loosener.decompose(v, p.IgnoreAccents)
	}
	if p.IgnoreCase {
		v = p.loosener.foldCase(v)
	}
	if p.mixed {
		v = p.values.respell(&p.out, v)
	}
	return v
}

// lengthenZeros adds a zero to text that has only zeros, so that empty text has a length and is still like no other.
func (p *part) lengthenZeros(v *column.Vector) *column.Vector {
	out := p.formatted.StartCopy(v)
	for i, view := range v.Views() {
		if view.Head>>32 == 0 && len(bytes.TrimLeft(v.Bytes(i), "\x00")) == 0 {
			p.formatted.SetBytes(i, make([]byte, view.Len()+1))
		}
	}
	blankNulls(out, v.Valid)
	return p.formatted.Finish()
}

func (p *part) encodeValues(out []column.View, v *column.Vector) *column.CellError {
	switch kind := v.Type.Kind; {
	case kind.HasViews():
		return p.encodeCells(out, v)
	case p.domain == asDateTime:
		for i := range out {
			m := column.DateTimeAt(v, i)
			out[i] = dateTimeView(m)
			if !v.IsNull(i) && !p.zonesAgree(m) {
				return zoneError(i, column.AppendText(nil, v, i), m)
			}
		}
	case kind.IsNested():
		for i := range out {
			p.out.SetAppended(i, Order{ByBytes: true}.Append(p.out.Text(), v, i))
		}
	case kind == column.Int64 || kind == column.Timestamp || kind == column.Time || kind == column.Duration:
		encodeInts(out, column.Values[int64](v))
	case kind == column.Int32 || kind == column.Date:
		encodeInts(out, column.Values[int32](v))
	case kind == column.Bool:
		encodeInts(out, v.Data)
	case kind.IsFloat():
		for i := range out {
			p.encodeFloat(out, i, v.Float(i), 8*kind.Width())
		}
	case kind.Width() == 16 && p.domain == asStored:
		for i, wide := range column.Values[column.Int128](v) {
			if value, ok := wide.Int64(); ok {
				out[i] = OfInteger(value)
			} else {
				p.out.SetBytes(i, v.Data[16*i:][:16])
			}
		}
	default:
		p.encodeExactNumbers(out, v)
	}
	return nil
}

// OfInteger holds an integer in as few bytes as it needs, from 1 to 8, so that compound keys tend to stay inline.
// Every other value of the same domain takes more than 8.
func OfInteger(value int64) column.View {
	zigzag := uint64(value<<1 ^ value>>63)
	return column.View{Head: uint64(bits.Len64(zigzag|1)+7)/8 | zigzag<<32, Tail: zigzag >> 32}
}

// Integer returns the value of a key, or of a part, if that equals some value of a column whose rule KeepsIntegers.
func Integer(view column.View) (value int64, ok bool) {
	zigzag := view.Head>>32 | view.Tail<<32
	return int64(zigzag>>1) ^ -int64(zigzag&1), view.Len() >= 1 && view.Len() <= 8
}

func encodeInts[T uint8 | int32 | int64](out []column.View, values []T) {
	for i, value := range values[:len(out)] {
		out[i] = OfInteger(int64(value))
	}
}

func dateTimeView(m column.DateTime) column.View {
	if m.Nanos == 0 {
		return OfInteger(m.Seconds)
	}
	return column.View{Head: 12 | uint64(m.Nanos)<<32, Tail: uint64(m.Seconds)}
}

func (p *part) encodeExactNumbers(out []column.View, v *column.Vector) {
	for i := range out {
		if kind := v.Type.Kind; kind.IsInteger() && (kind != column.Uint64 || v.Int(i) >= 0) {
			out[i] = OfInteger(v.Int(i))
		} else {
			p.text = column.AppendText(p.text[:0], v, i)
			p.encodeNumber(out, i, p.text)
		}
	}
}

func (p *part) encodeFloat(out []column.View, i int, value float64, size int) {
	// No float64 has more significant digits than this.
	const allDigits = 767
	whole := value == math.Trunc(value)
	switch {
	case whole && value >= math.MinInt64 && value < math.MaxInt64:
		out[i] = OfInteger(int64(value))
	case value != value:
		out[i] = column.View{Head: 9}
	case p.floats == floatBits || math.IsInf(value, 0):
		word := math.Float64bits(value)
		out[i] = column.View{Head: 9 | word<<32, Tail: word >> 32}
	case p.floats == floatShortest && !whole:
		p.text = strconv.AppendFloat(p.text[:0], value, 'e', -1, size)
		p.encodeNumber(out, i, p.text)
	default:
		p.text = strconv.AppendFloat(p.text[:0], value, 'e', allDigits, 64)
		p.encodeNumber(out, i, p.text)
	}
}

func (p *part) encodeNumber(out []column.View, i int, text []byte) bool {
	if value, ok := column.PlainInt(text); ok {
		out[i] = OfInteger(value)
		return true
	}
	if !p.number.Scan(text) {
		value, ok := column.NonFinite(text)
		p.encodeFloat(out, i, value, 64)
		return ok
	}
	if value, ok := p.number.Int64(); ok {
		out[i] = OfInteger(value)
	} else { // the zeros make it longer than an integer or a float
		p.out.SetAppended(i, binary.LittleEndian.AppendUint64(p.number.AppendCanonical(p.out.Text()), 0))
	}
	return true
}

// encodeCells reads text as numbers or as datetimes.
func (p *part) encodeCells(out []column.View, v *column.Vector) *column.CellError {
	for i := range out {
		text := v.Bytes(i)
		if len(text) == 0 || v.IsNull(i) {
			out[i] = column.View{}
			continue
		}
		if p.spelling.Trusts() && p.encodeCell(out, i, text) == nil {
			continue
		}
		plain, problem := p.spelling.Plain(&p.plain, text, p.styles())
		if problem != "" {
			return &column.CellError{Row: i, Text: string(text), Problem: problem}
		}
		if cell := p.encodeCell(out, i, plain); cell != nil {
			return cell
		}
	}
	return nil
}

func (p *part) encodeCell(out []column.View, i int, text []byte) *column.CellError {
	if p.domain == asNumber {
		if !p.encodeNumber(out, i, text) {
			return &column.CellError{Row: i, Text: string(text), Problem: "is not a number"}
		}
		return nil
	}
	m, ok := column.ParseDateTime(text)
	if !ok {
		return &column.CellError{Row: i, Text: string(text), Problem: column.NotDateTime}
	}
	if out[i] = dateTimeView(m); !p.zonesAgree(m) {
		return zoneError(i, text, m)
	}
	return nil
}

// zonesAgree reports whether m has a zone just if the first key of either side had one. A date agrees with any.
func (p *part) zonesAgree(m column.DateTime) bool {
	kind := uint32(1)
	if m.Zoned {
		kind = 2
	}
	return p.zones == nil || !m.HasClock || p.zones.Load() == kind || p.zones.CompareAndSwap(0, kind) || p.zones.Load() == kind
}

func zoneError(row int, text []byte, m column.DateTime) *column.CellError {
	problem := diag.Text("has no time zone, and other keys have one")
	if m.Zoned {
		problem = "has a time zone, and other keys have none"
	}
	return &column.CellError{Row: row, Text: string(text), Problem: problem}
}
