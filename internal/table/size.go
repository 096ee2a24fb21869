package table

import "github.com/tenon/tenon/internal/column"

// Size returns the bytes of the buffers that t keeps in use.
func Size(t *Table) (size int64) {
	for _, v := range t.Rows.Columns {
		if size += int64(v.Size()); v.Dict != nil {
			size += int64(v.Dict.Size())
		}
	}
	return size
}

// RowBits returns the bits that each row takes in the layout of Arrow's plainest types.
func RowBits(t *Table) []int64 {
	bits := make([]int64, t.Rows.Len)
	for _, v := range t.Rows.Columns {
		bitsOf := bitCounter(v)
		for row := range bits {
			bits[row] += bitsOf(row)
		}
	}
	return bits
}

func bitCounter(v *column.Vector) func(row int) int64 {
	const offsetBits = 32
	fixed := int64(min(v.NullCount(), 1))
	var children []func(int) int64
	for _, child := range v.Children {
		children = append(children, bitCounter(child))
	}
	switch t := v.Type; {
	case t.Kind.HasViews() || t.Kind == column.List || t.Kind == column.Map, t.Kind == column.Decimal && t.Precision <= 9:
		fixed += offsetBits
	case t.Kind == column.Decimal && t.Precision <= 18:
		fixed += 64
	default:
		fixed += 8 * int64(t.Kind.Width())
	}
	return func(row int) int64 {
		bits := fixed
		switch kind := v.Type.Kind; {
		case kind == column.Struct:
			for _, member := range children {
				bits += member(row)
			}
		case kind.IsNested():
			for from, to := v.Elements(row); from < to; from++ {
				bits += children[0](from)
			}
		case kind.HasViews() && !v.IsNull(row):
			flat, entry := v.Entry(row)
			bits += 8 * int64(flat.Views()[entry].Len())
		}
		return bits
	}
}
