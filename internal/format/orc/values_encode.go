package orc

import (
	"github.com/tenon/tenon/internal/column"
)

// encodeValues writes the streams of a flat column that has no dictionary.
func (e *encoder) encodeValues(kind typeKind, vectors []*column.Vector, stats *statistics) {
	for _, v := range vectors {
		if v = e.values(v); v.Len > 0 {
			e.addValues(kind, v, stats)
		}
	}
	if kind == kindBool {
		e.endBits(dataStream)
	} else {
		e.endStream(&e.data, dataStream)
	}
	encoding := uint64(usesVersion2)
	switch kind {
	case kindBool, kindByte, kindFloat, kindDouble:
		encoding = 0
	case kindString, kindBinary:
		e.endStream(&e.extra, lengthStream)
	case kindDecimal, kindTimestamp, kindInstant:
		e.endStream(&e.extra, secondaryStream)
	}
	e.setEncoding(encoding, 0)
}

func (e *encoder) addValues(kind typeKind, v *column.Vector, stats *statistics) {
	e.numbers = column.Resize(e.numbers, v.Len)
	switch kind {
	case kindBool:
		for _, value := range v.Data[:v.Len] {
			e.addBit(value)
			stats.total += int64(value)
		}
	case kindByte:
		stats.addIntegers(widen[int8](e.numbers, v))
		e.data.pending = appendByteRuns(e.data.pending, v.Data[:v.Len])
		e.data.drain()
	case kindFloat:
		addFloats(stats, column.Values[float32](v))
		e.data.write(v.Data[:4*v.Len])
	case kindDouble:
		addFloats(stats, column.Values[float64](v))
		e.data.write(v.Data[:8*v.Len])
	case kindString, kindBinary:
		e.addText(v, stats)
	case kindDecimal:
		e.addDecimals(v, stats)
	case kindTimestamp, kindInstant:
		stats.addIntegers(column.Values[int64](v))
		e.others = column.Resize(e.others, v.Len)
		for i := range v.Len {
			e.numbers[i], e.others[i] = splitDateTime(column.DateTimeAt(v, i))
		}
		e.addNumbers(&e.data, e.numbers, true)
		e.addNumbers(&e.extra, e.others, false)
	default:
		numbers := integers(e.numbers, v)
		stats.addIntegers(numbers)
		e.addNumbers(&e.data, numbers, true)
	}
}

// integers returns the values of v, in space unless they are that wide already.
func integers(space []int64, v *column.Vector) []int64 {
	switch v.Type.Kind {
	case column.Int16:
		return widen[int16](space, v)
	case column.Int32, column.Date:
		return widen[int32](space, v)
	case column.Uint8:
		return widen[uint8](space, v)
	case column.Uint16:
		return widen[uint16](space, v)
	case column.Uint32:
		return widen[uint32](space, v)
	}
	return column.Values[int64](v)
}

func widen[T int8 | int16 | int32 | uint8 | uint16 | uint32](dst []int64, v *column.Vector) []int64 {
	for i, value := range column.Values[T](v) {
		dst[i] = int64(value)
	}
	return dst
}

func (e *encoder) addText(v *column.Vector, stats *statistics) {
	if width := v.Width(); v.Type.Kind == column.UUID {
		progression(e.numbers, int64(width), 0)
		e.data.write(v.Data[:width*v.Len])
		stats.total += int64(width * v.Len)
	} else {
		views := v.Views()
		for i := range views {
			text := views[i].Bytes(v.Buffers)
			e.numbers[i], stats.total = int64(len(text)), stats.total+int64(len(text))
			if e.data.write(text); v.Type.Kind != column.Binary {
				stats.addText(text)
			}
		}
	}
	e.addNumbers(&e.extra, e.numbers, false)
}

func (e *encoder) addDecimals(v *column.Vector, stats *statistics) {
	add := func(value column.Int128) {
		stats.addNumber(value)
		e.data.pending = appendDecimal(e.data.pending, value)
	}
	if v.Type.Kind == column.Uint64 {
		for _, value := range column.Values[uint64](v) {
			add(column.Int128{Lo: value})
		}
	} else {
		for _, value := range column.Values[column.Int128](v) {
			add(value)
		}
	}
	e.data.drain()
	progression(e.numbers, int64(v.Type.Scale), 0)
	e.addNumbers(&e.extra, e.numbers, true)
}

// encodeDictionary writes the streams of a text column, unless a dictionary would not pay.
func (e *encoder) encodeDictionary(vectors []*column.Vector, stats *statistics) bool {
	d := &e.dictionary
	if !d.build(vectors, int(stats.values)) {
		return false
	}
	order := d.sorted()
	e.numbers, e.others = column.Resize(e.numbers, len(order)), column.Resize(e.others, len(order))
	ranks := e.others
	for rank, code := range order {
		text := d.entries[code]
		e.data.write(text)
		e.numbers[rank], ranks[code] = int64(len(text)), int64(rank)
	}
	stats.addText(d.entries[order[0]])
	stats.addText(d.entries[order[len(order)-1]])
	e.addNumbers(&e.extra, e.numbers, false)
	e.endStream(&e.data, dictionaryStream)
	e.endStream(&e.extra, lengthStream)
	for codes := d.codes; len(codes) > 0; codes = codes[len(e.numbers):] {
		e.numbers = column.Resize(e.numbers, min(len(codes), maxRun))
		for i, code := range codes[:len(e.numbers)] {
			e.numbers[i], stats.total = ranks[code], stats.total+int64(len(d.entries[code]))
		}
		e.addNumbers(&e.data, e.numbers, false)
	}
	e.endStream(&e.data, dataStream)
	e.setEncoding(usesDictionary+usesVersion2, len(order))
	return true
}
