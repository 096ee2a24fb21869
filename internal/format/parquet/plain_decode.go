package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
)

// plainValues is a place among the values of a page in the plain encoding. The page has padding in its capacity.
type plainValues struct {
	page    []byte
	at, bit int
	buffers [1][]byte
}

// decode reads n values into the first n rows of dst. Text points into the page.
func (p *plainValues) decode(dst *column.Vector, n int, l *field) error {
	if err := p.decodeStored(dst, n, l); err != nil {
		return err
	}
	err := format.CheckRange(dst, n, nil)
	if err == nil && l.rebase != nil {
		err = l.rebase.Apply(dst, n, nil)
	}
	if err != nil {
		return unsupported(err.Error())
	}
	return nil
}

func (p *plainValues) decodeStored(dst *column.Vector, n int, l *field) error {
	p.buffers[0] = p.page
	if dst.Type.Kind.HasViews() {
		dst.Buffers = p.buffers[:]
	}
	switch {
	case dst.Type.Kind == column.Null && n > 0:
		return errors.New("a column of nulls has values")
	case l.physical == meta.Boolean:
		return p.decodeBools(dst.Data[:n])
	case l.physical == meta.ByteArray && dst.Type.Kind == column.Decimal:
		return p.decodeVariableDecimals(column.Values[column.Int128](dst)[:n])
	case l.physical == meta.ByteArray:
		return p.decodeViews(dst.Views()[:n])
	}
	size := storedSize(l.physical, l.size)
	if n*size > len(p.page)-p.at {
		return errShortPage
	}
	start := p.at
	p.at += n * size
	return convertFixed(dst, n, l.physical, p.page[start:p.at], start)
}

// skip passes over n values.
func (p *plainValues) skip(n int, l *field) error {
	at := p.at
	switch l.physical {
	case meta.Boolean:
		p.bit += n
	case meta.ByteArray:
		for ; n > 0 && at+4 <= len(p.page); n-- {
			at += 4 + int(binary.LittleEndian.Uint32(p.page[at:]))
		}
		at += 4 * n
	default:
		at += n * storedSize(l.physical, l.size)
	}
	if at > len(p.page) {
		return errShortPage
	}
	p.at = at
	return nil
}

// pick passes over n values, which are not booleans, and makes a page in dst of those at some positions among them.
func (p *plainValues) pick(dst []byte, positions []uint32, n int, l *field) (_ []byte, err error) {
	if start, size := p.at, storedSize(l.physical, l.size); l.physical != meta.ByteArray {
		if err = p.skip(n, l); err != nil {
			return dst, err
		}
		dst = slices.Grow(dst, len(positions)*size+padding)[:len(positions)*size]
		for i, position := range positions {
			switch to, from := dst[i*size:], p.page[start+int(position)*size:]; size { // a copy of a constant size is not a call
			case 4:
				*(*[4]byte)(to) = [4]byte(from)
			case 8:
				*(*[8]byte)(to) = [8]byte(from)
			default:
				copy(to[:size], from)
			}
		}
		return dst, nil
	}
	next := 0
	for _, position := range positions {
		err = p.skip(int(position)-next, l)
		start := p.at
		if err = cmp.Or(err, p.skip(1, l)); err != nil {
			return dst, err
		}
		dst, next = append(dst, p.page[start:p.at]...), int(position)+1
	}
	return slices.Grow(dst, padding), p.skip(n-next, l)
}

// storedSize returns the bytes that a value of a fixed-width physical type takes.
func storedSize(physical meta.Type, fixedLength int) int {
	switch physical {
	case meta.Int32, meta.Float:
		return 4
	case meta.Int64, meta.Double:
		return 8
	case meta.Int96:
		return 12
	}
	return fixedLength
}

func (p *plainValues) decodeBools(dst []byte) error {
	bits := p.page[p.at:]
	if p.bit+len(dst) > 8*len(bits) {
		return errShortPage
	}
	for i := range dst {
		dst[i] = bits[(p.bit+i)/8] >> ((p.bit + i) % 8) & 1
	}
	p.bit += len(dst)
	return nil
}

func (p *plainValues) decodeViews(views []column.View) error {
	page, at, end := p.page[:cap(p.page)], p.at, len(p.page)
	for i := range views {
		window := (*[4 + column.MaxInline]byte)(page[at:])
		n := int(binary.LittleEndian.Uint32(window[:]))
		if n <= column.MaxInline {
			views[i] = column.InlineView((*[column.MaxInline]byte)(window[4:]), n)
		} else {
			views[i] = column.View{Head: binary.LittleEndian.Uint64(window[:])}.Moved(0, at+4)
		}
		if at += 4 + n; at > end {
			return errShortPage
		}
	}
	p.at = at
	return nil
}

func (p *plainValues) decodeVariableDecimals(dst []column.Int128) error {
	for i := range dst {
		value, err := lengthPrefixed(p.page[p.at:])
		if err != nil {
			return err
		}
		if dst[i], err = bigEndianInt128(value); err != nil {
			return err
		}
		p.at += 4 + len(value)
	}
	return nil
}

var errOutOfRange = errors.New("a value is beyond the range of its type")

func bigEndianInt128(bytes []byte) (x column.Int128, err error) {
	if len(bytes) > 0 {
		x = column.Int128Of(int64(int8(bytes[0])) >> 7)
	}
	for _, b := range bytes {
		if x.Hi<<8>>8 != x.Hi {
			return x, errOutOfRange
		}
		x = column.Int128{Lo: x.Lo<<8 | uint64(b), Hi: x.Hi<<8 | int64(x.Lo>>56)}
	}
	return x, nil
}

// convertFixed sets dst's first n rows from stored, which lies at offset in its page.
func convertFixed(dst *column.Vector, n int, physical meta.Type, stored []byte, offset int) (err error) {
	if n == 0 {
		return nil
	}
	switch kind, size := dst.Type.Kind, len(stored)/n; {
	case kind == column.Binary:
		for i := range n {
			dst.Views()[i] = column.ViewOf(stored[i*size:][:size], 0, offset+i*size)
		}
	case kind == column.Decimal && physical == meta.FixedLenByteArray:
		for i := 0; i < n && err == nil; i++ {
			column.Values[column.Int128](dst)[i], err = bigEndianInt128(stored[i*size:][:size])
		}
	case kind == column.Decimal && physical == meta.Int32:
		widen(column.Values[column.Int128](dst), column.As[int32](stored))
	case kind == column.Decimal:
		widen(column.Values[column.Int128](dst), column.As[int64](stored))
	case kind == column.Float32 && physical == meta.FixedLenByteArray:
		convertHalves(column.Values[float32](dst), column.As[uint16](stored))
	case physical == meta.Int96:
		return convertInt96(column.Values[int64](dst)[:n], stored, dst.Type.Unit)
	case size == kind.Width():
		copy(dst.Data, stored)
	default:
		return convertInt32(dst, column.As[int32](stored))
	}
	return err
}

func widen[T int32 | int64](dst []column.Int128, src []T) {
	for i, value := range src {
		dst[i] = column.Int128Of(int64(value))
	}
}

func convertInt32(dst *column.Vector, src []int32) error {
	switch dst.Type.Kind {
	case column.Int8:
		return convertExactly(column.Values[int8](dst), src)
	case column.Int16:
		return convertExactly(column.Values[int16](dst), src)
	case column.Uint8:
		return convertExactly(column.Values[uint8](dst), src)
	case column.Uint16:
		return convertExactly(column.Values[uint16](dst), src)
	}
	return convertExactly(column.Values[int64](dst), src)
}

func convertExactly[T int8 | int16 | uint8 | uint16 | int64](dst []T, src []int32) error {
	for i, value := range src {
		if dst[i] = T(value); int32(dst[i]) != value {
			return errOutOfRange
		}
	}
	return nil
}

// convertHalves widens floats of a sign, five bits of exponent and ten of fraction.
func convertHalves(dst []float32, halves []uint16) {
	for i, half := range halves {
		magnitude := uint32(half & 0x7fff)
		switch magnitude >> 10 {
		case 0: // subnormal
			magnitude = math.Float32bits(float32(magnitude) * 0x1p-24)
		case 31: // infinite, or NaN
			magnitude = magnitude<<13 | 0xff<<23
		default:
			magnitude = magnitude<<13 + (127-15)<<23
		}
		dst[i] = math.Float32frombits(uint32(half>>15)<<31 | magnitude)
	}
}

// convertInt96 reads the old timestamps of Impala and Spark: nanoseconds into the day, then the Julian day.
func convertInt96(dst []int64, stored []byte, unit column.Unit) error {
	const julianEpoch = 2440588
	for i := range dst {
		nanos := int64(binary.LittleEndian.Uint64(stored[12*i:]))
		day := int64(int32(binary.LittleEndian.Uint32(stored[12*i+8:]))) - julianEpoch
		var fits bool
		if dst[i], fits = (column.DateTime{Seconds: day*86400 + nanos/1e9, Nanos: int32(nanos % 1e9)}).Ticks(unit); !fits && unit == column.Nano {
			return unsupported(diag.Textf("an INT96 timestamp lies outside the years 1677 to 2262, which nanoseconds cover; to reach further, declare its column timestamp(us) with %v", opt.Types))
		} else if !fits {
			return unsupported(diag.Textf("an INT96 timestamp does not fit the unit of its column; to keep every digit, declare that timestamp(ns) with %v", opt.Types))
		}
	}
	return nil
}
