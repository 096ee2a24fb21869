package column

import "unsafe"

// Vector is a run of values of one type. Its layout is Arrow's, but that a bool takes a byte.
//
// Data holds, for each row:
//   - of a dictionary-encoded vector, a uint32 position in Dict;
//   - of text and binary, a View into Buffers;
//   - of a list or map, a Span of Children[0];
//   - of a struct, nothing: its members are Children, each as long as the struct;
//   - otherwise the value.
//
// What lies under a null is arbitrary, but safe to follow. Whoever receives a vector must not change it.
type Vector struct {
	Type     Type
	Len      int
	Valid    Bitmap // nil means that no row is null
	Data     []byte
	Buffers  [][]byte
	Children []*Vector

	// Dict is flat, not empty, never changed and on Go's heap. So it may be kept after the batch has gone, and its
	// address identifies it in a cache. Only Valid says which rows are null: no valid row points at a null entry.
	Dict *Vector
}

// Span is the range of child rows that make up one list or map.
type Span struct{ Start, Len uint32 }

// IsNull reports whether row i is null.
func (v *Vector) IsNull(i int) bool { return v.Valid != nil && !v.Valid.Get(i) }

// NullCount returns the number of null rows.
func (v *Vector) NullCount() int {
	if v.Valid == nil {
		return 0
	}
	return v.Len - v.Valid.Count(v.Len)
}

// Width returns the bytes that one row takes in Data.
func (v *Vector) Width() int {
	if v.Dict != nil {
		return 4
	}
	return v.Type.Kind.Width()
}

// Views returns the views of a flat text or binary vector.
func (v *Vector) Views() []View { return Values[View](v) }

// Codes returns the dictionary positions of a dictionary-encoded vector.
func (v *Vector) Codes() []uint32 { return Values[uint32](v) }

// Bytes returns row i of a flat text or binary vector.
func (v *Vector) Bytes(i int) []byte { return v.Views()[i].Bytes(v.Buffers) }

// Entry returns the flat vector and the row in it that hold the value of row i.
func (v *Vector) Entry(i int) (*Vector, int) {
	if v.Dict != nil {
		return v.Dict, int(v.Codes()[i])
	}
	return v, i
}

// Int returns row i of a flat vector of integers, dates, times or timestamps. A uint64 keeps its bits.
func (v *Vector) Int(i int) int64 {
	switch v.Type.Kind {
	case Int8:
		return int64(Values[int8](v)[i])
	case Int16:
		return int64(Values[int16](v)[i])
	case Int32, Date:
		return int64(Values[int32](v)[i])
	case Uint8:
		return int64(v.Data[i])
	case Uint16:
		return int64(Values[uint16](v)[i])
	case Uint32:
		return int64(Values[uint32](v)[i])
	default:
		return Values[int64](v)[i]
	}
}

// Float returns row i of a flat vector of floats.
func (v *Vector) Float(i int) float64 {
	if v.Type.Kind == Float32 {
		return float64(Values[float32](v)[i])
	}
	return Values[float64](v)[i]
}

// Values returns v's Data as one T a row. T must be as wide as v.Width.
func Values[T any](v *Vector) []T { return As[T](v.Data)[:v.Len] }

// As returns the memory of data as values of T, which must hold no pointers.
func As[T any](data []byte) []T {
	var zero T
	if uintptr(len(data)) < unsafe.Sizeof(zero) {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data))/unsafe.Sizeof(zero))
}

// AsBytes returns the memory of values, which must hold no pointers.
func AsBytes[T any](values []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), uintptr(len(values))*unsafe.Sizeof(zero))
}

// Resize returns a slice of length n with arbitrary contents, in s's memory if that is large enough.
func Resize[S ~[]T, T any](s S, n int) S {
	if cap(s) < n {
		return make(S, n, n+n/8)
	}
	return s[:n]
}

// Made returns *p, which it first makes if it is nil. It serves memory that is kept for each column, and that few need.
func Made[T any](p **T) *T {
	if *p == nil {
		*p = new(T)
	}
	return *p
}

// Slice returns the rows from up to to, which share v's values.
func (v *Vector) Slice(from, to int) *Vector {
	if from == 0 && to == v.Len {
		return v
	}
	part := *v
	if part.Len, part.Data = to-from, v.Data[from*v.Width():to*v.Width()]; v.Valid != nil {
		part.Valid = v.Valid.Slice(from, to)
	}
	if v.Type.Kind == Struct {
		part.Children = make([]*Vector, len(v.Children))
		for i, member := range v.Children {
			part.Children[i] = member.Slice(from, to)
		}
	}
	return &part
}

// Size returns the bytes that v keeps in use, apart from its dictionary.
func (v *Vector) Size() int {
	size := len(v.Data) + 8*len(v.Valid)
	for _, buffer := range v.Buffers {
		size += len(buffer)
	}
	for _, child := range v.Children {
		size += child.Size()
	}
	return size
}

// Extent returns the bytes that a copy of row i takes beyond its own place in Data: its long text, and its elements.
func (v *Vector) Extent(i int) (size int) {
	if v.IsNull(i) {
		return 0
	}
	v, i = v.Entry(i)
	switch kind := v.Type.Kind; {
	case kind == Struct:
		for _, member := range v.Children {
			size += member.Type.Kind.Width() + member.Extent(i)
		}
	case kind.IsNested():
		for from, to := v.Elements(i); from < to; from++ {
			size += v.Children[0].Type.Kind.Width() + v.Children[0].Extent(from)
		}
	case kind.HasViews() && !v.Views()[i].IsInline():
		size = v.Views()[i].Len()
	}
	return size
}
