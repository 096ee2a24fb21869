package rows

import (
	"encoding/binary"
	"math"

	"github.com/tenon/tenon/internal/column"
)

// Within a nested value, a cell is nullCell, or a zero and then: a struct's members; the number of a list's elements and
// then each; the length of text and then its bytes; or a value of fixed width. Numbers and lengths are varints.

func (p *Packer) packNested(b *column.Builder, v *column.Vector) *column.Vector {
	b.Start(column.Of(column.Binary), v.Len)
	for i := range v.Len {
		b.SetAppended(i, p.appendValue(b.Text(), v, i))
	}
	if v.Valid != nil {
		copy(b.Validity(), v.Valid)
	}
	return b.Finish()
}

func (p *Packer) appendValue(dst []byte, v *column.Vector, i int) []byte {
	if v.IsNull(i) {
		return append(dst, nullCell)
	}
	dst = append(dst, 0)
	v, i = v.Entry(i)
	switch kind := v.Type.Kind; {
	case kind == column.Struct:
		for _, member := range v.Children {
			dst = p.appendValue(dst, member, i)
		}
	case kind.IsNested():
		from, to := v.Elements(i)
		for dst = binary.AppendUvarint(dst, uint64(to-from)); from < to; from++ {
			dst = p.appendValue(dst, v.Children[0], from)
		}
	case kind.HasViews():
		dst = append(binary.AppendUvarint(dst, uint64(len(v.Bytes(i)))), v.Bytes(i)...)
	default:
		if dst = append(dst, v.Data[i*kind.Width():][:kind.Width()]...); p.Canonical && kind.IsFloat() {
			canonicalise(dst[len(dst)-kind.Width():])
		}
	}
	return dst
}

// canonicalise rewrites the bytes of a float of either size.
func canonicalise(float []byte) {
	var value float64
	if len(float) == 4 {
		value = float64(math.Float32frombits(binary.LittleEndian.Uint32(float)))
	} else {
		value = math.Float64frombits(binary.LittleEndian.Uint64(float))
	}
	if value == 0 {
		clear(float)
	} else if math.IsNaN(value) {
		copy(float, "\xff\xff\xff\xff\xff\xff\xff\xff")
	}
}

func (u *Unpacker) unpackNested(c int) *column.Vector {
	if u.nested == nil {
		u.nested = map[int]*column.Appender{}
	}
	if u.nested[c] == nil {
		u.nested[c] = column.NewAppender(u.schema[c].Type)
	}
	out, b := u.nested[c], &u.builders[c]
	packed := b.Start(column.Of(column.Binary), len(u.cursors))
	packed.Buffers = u.blocks
	u.unpackText(b, packed.Views())
	out.Reset()
	for i := range packed.Len {
		if packed.IsNull(i) {
			out.Null()
		} else {
			readValue(out, packed.Bytes(i))
		}
	}
	return out.Finish()
}

// readValue appends the value at the start of cells, and returns the rest.
func readValue(out *column.Appender, cells []byte) []byte {
	if cells[0] == nullCell {
		out.Null()
		return cells[1:]
	}
	cells = cells[1:]
	switch kind := out.Type().Kind; {
	case kind == column.Struct:
		for c := range out.Type().Fields {
			cells = readValue(out.Child(c), cells)
		}
	case kind.IsNested():
		n, size := binary.Uvarint(cells)
		out.Child(0).Reserve(int(n))
		for cells = cells[size:]; n > 0; n-- {
			cells = readValue(out.Child(0), cells)
		}
	case kind.HasViews():
		n, size := binary.Uvarint(cells)
		out.Bytes(cells[size:][:n])
		return cells[size+int(n):]
	default:
		out.Fixed(cells[:kind.Width()])
		return cells[kind.Width():]
	}
	out.Close()
	return cells
}
