package orc

import (
	"errors"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format/calendar"
)

var errOutOfRange = errors.New("a value does not fit the column's type")

// decode reads n values into the first n rows of v.
func (c *cursor) decode(v *column.Vector, n int) error {
	switch kind := c.Type.Kind; {
	case n == 0 && !kind.IsNested():
		return nil
	case kind == column.Null:
		return errOutOfRange
	case kind == column.Bool:
		return c.decodeBools(v.Data[:n])
	case kind == column.Int8:
		return c.bytes.read(v.Data[:n])
	case kind.IsFloat():
		data, err := c.plain.take(n * kind.Width())
		copy(v.Data, data)
		return err
	case c.kind == kindLong && kind.Width() == 8:
		return c.numbers.read(column.Values[int64](v)[:n])
	}
	c.scratch = column.Resize(c.scratch, n)
	if err := c.numbers.read(c.scratch); err != nil {
		return err
	}
	return c.decodeWith(v, c.scratch)
}

// decodeWith makes a value of each of the numbers, with what the column's other streams add.
func (c *cursor) decodeWith(v *column.Vector, numbers []int64) error {
	if c.dictionary != nil {
		return setCodes(column.As[uint32](v.Data), numbers, c.dictionary.Len)
	}
	switch c.Type.Kind {
	case column.Int16:
		return narrow[int16](v, numbers)
	case column.Int32:
		return narrow[int32](v, numbers)
	case column.Date:
		for i := 0; c.chunks.julian && i < len(numbers); i++ {
			var err error
			if numbers[i], err = calendar.FromJulianDay(numbers[i]); err != nil {
				return unsupported(err.Error())
			}
		}
		return narrow[int32](v, numbers)
	case column.Uint8:
		return narrow[uint8](v, numbers)
	case column.Uint16:
		return narrow[uint16](v, numbers)
	case column.Uint32:
		return narrow[uint32](v, numbers)
	case column.Decimal, column.Uint64:
		return c.decodeDecimals(v, numbers)
	case column.Timestamp:
		return c.decodeTimestamps(column.Values[int64](v)[:len(numbers)], numbers)
	case column.List, column.Map:
		return c.decodeLists(v, numbers)
	}
	return c.decodeText(v, numbers)
}

func (c *cursor) decodeBools(dst []byte) error {
	c.bits = column.Resize(c.bits, column.BitmapWords(len(dst)))
	err := c.bytes.readBits(c.bits, len(dst))
	for i := range dst {
		dst[i] = byte(c.bits[i/64] >> (i & 63) & 1)
	}
	return err
}

func narrow[T int16 | int32 | uint8 | uint16 | uint32](v *column.Vector, numbers []int64) error {
	dst, lost := column.Values[T](v)[:len(numbers)], int64(0)
	for i, number := range numbers {
		dst[i], lost = T(number), lost|(number^int64(T(number)))
	}
	if lost != 0 {
		return errOutOfRange
	}
	return nil
}

func setCodes(codes []uint32, numbers []int64, entries int) error {
	var highest uint64
	for i, number := range numbers {
		codes[i], highest = uint32(number), max(highest, uint64(number))
	}
	if highest >= uint64(entries) {
		return errors.New("a value is not in its dictionary")
	}
	return nil
}

// decodeText makes views that point into the stream's buffer.
func (c *cursor) decodeText(v *column.Vector, lengths []int64) error {
	text, err := takeText(&c.plain, lengths, c.Type)
	if err != nil {
		return err
	}
	if c.Type.Kind == column.UUID {
		copy(v.Data, text)
		return nil
	}
	views, at := v.Views()[:len(lengths)], 0
	for i, length := range lengths {
		if n := int(length); n <= column.MaxInline && cap(text) > 0 {
			views[i] = column.InlineView((*[column.MaxInline]byte)(text[at:at+column.MaxInline]), n)
		} else {
			views[i] = column.ViewOf(text[at:at+n], 0, at)
		}
		at += int(length)
	}
	c.buffers[0] = text
	v.Buffers = c.buffers[:]
	return nil
}
