package column

import "encoding/binary"

// appendedText is the size at which an Appender starts another buffer, so that growing one never copies much.
const appendedText = 4 << 20

// Appender makes a vector of any type a row at a time, on Go's heap, when the number of rows is not known beforehand.
// It copies every value, but shares the text of dictionaries.
type Appender struct {
	vector   Vector
	nulls    []uint32
	text     int // which of the vector's buffers is being filled, or -1
	children []*Appender
	listed   int // the elements that earlier lists hold

	dict      *Vector // the latest whose buffers were taken in
	dictShift int
}

// NewAppender returns an appender of an empty vector.
func NewAppender(t Type) *Appender {
	a := &Appender{vector: Vector{Type: t}, text: -1}
	for _, field := range t.Fields {
		a.children = append(a.children, NewAppender(field.Type))
		a.vector.Children = append(a.vector.Children, &a.children[len(a.children)-1].vector)
	}
	return a
}

// Type returns the type of the vector.
func (a *Appender) Type() *Type { return &a.vector.Type }

// Len returns the number of rows so far.
func (a *Appender) Len() int { return a.vector.Len }

// Child returns the appender of a list's elements, a map's entries or one of a struct's members.
func (a *Appender) Child(i int) *Appender { return a.children[i] }

// Reset empties the vector. Its memory is used again, so what Finish returned is no longer valid.
func (a *Appender) Reset() {
	v := &a.vector
	v.Len, v.Data, a.nulls, a.listed, a.dict = 0, v.Data[:0], a.nulls[:0], 0, nil
	if a.text < 0 {
		v.Buffers = v.Buffers[:0]
	} else {
		v.Buffers, a.text = append(v.Buffers[:0], v.Buffers[a.text][:0]), 0
	}
	for _, child := range a.children {
		child.Reset()
	}
}

// Reserve makes room for n more rows, and returns that memory.
func (a *Appender) Reserve(n int) []byte {
	v := &a.vector
	if size := len(v.Data) + n*v.Width(); size > cap(v.Data) {
		v.Data = append(make([]byte, 0, size), v.Data...) // slices.Grow would touch every page, to clear it
	}
	return v.Data[len(v.Data):cap(v.Data)]
}

// Null appends a null.
func (a *Appender) Null() {
	v := &a.vector
	if v.Type.Kind == Struct {
		for _, child := range a.children {
			child.Null()
		}
	}
	var zero [16]byte
	a.nulls = append(a.nulls, uint32(v.Len))
	v.Data, v.Len = append(v.Data, zero[:v.Width()]...), v.Len+1
}

// Fixed appends values of a fixed width, given as their bytes.
func (a *Appender) Fixed(values []byte) {
	v := &a.vector
	v.Data, v.Len = append(v.Data, values...), v.Len+len(values)/v.Width()
}

// Word appends a value of up to eight bytes, given in the low bytes of word.
func (a *Appender) Word(word uint64) {
	v := &a.vector
	v.Data, v.Len = binary.LittleEndian.AppendUint64(v.Data, word)[:len(v.Data)+v.Width()], v.Len+1
}

// Bytes appends text or binary.
func (a *Appender) Bytes(text []byte) {
	if len(text) <= MaxInline {
		a.view(ViewOf(text, 0, 0))
		return
	}
	v := &a.vector
	if a.text < 0 {
		a.text, v.Buffers = len(v.Buffers), append(v.Buffers, nil)
	} else if len(v.Buffers[a.text])+len(text) > appendedText {
		a.text, v.Buffers = len(v.Buffers), append(v.Buffers, make([]byte, 0, max(appendedText, len(text))))
	}
	a.view(ViewOf(text, a.text, len(v.Buffers[a.text])))
	v.Buffers[a.text] = append(v.Buffers[a.text], text...)
}

func (a *Appender) view(view View) {
	v := &a.vector
	v.Data, v.Len = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(v.Data, view.Head), view.Tail), v.Len+1
}

// Close appends a list or a map of what its child has been given since the last, or a struct of its members' last rows.
func (a *Appender) Close() {
	if a.vector.Type.Kind == Struct {
		a.vector.Len++
		return
	}
	end := a.children[0].Len()
	a.Word(uint64(a.listed) | uint64(end-a.listed)<<32)
	a.listed = end
}

// Row appends row i of src, whose type has the same layout.
func (a *Appender) Row(src *Vector, i int) {
	switch kind := a.vector.Type.Kind; {
	case src.IsNull(i):
		a.Null()
	case kind == Struct:
		for c, child := range a.children {
			child.Row(src.Children[c], i)
		}
		a.Close()
	case kind.IsNested():
		from, to := src.Elements(i)
		a.children[0].Rows(src.Children[0], from, to)
		a.Close()
	case kind.HasViews() && src.Dict != nil:
		a.entry(src.Dict, src.Codes()[i])
	case kind.HasViews():
		a.Bytes(src.Bytes(i))
	default:
		flat, row := src.Entry(i)
		width := kind.Width()
		a.vector.Data, a.vector.Len = append(a.vector.Data, flat.Data[row*width:][:width]...), a.vector.Len+1
	}
}

func (a *Appender) entry(dict *Vector, code uint32) {
	view := dict.Views()[code]
	if !view.IsInline() {
		if dict != a.dict {
			a.dict, a.dictShift = dict, len(a.vector.Buffers)
			a.vector.Buffers = append(a.vector.Buffers, dict.Buffers...)
		}
		view.Tail += uint64(a.dictShift)
	}
	a.view(view)
}

// Rows appends the rows of src from up to to.
func (a *Appender) Rows(src *Vector, from, to int) {
	if width := src.Width(); src.Dict == nil && len(src.Buffers) == 0 && !src.Type.Kind.IsNested() && width > 0 {
		shift := a.vector.Len - from
		a.Fixed(src.Data[from*width : to*width])
		for i := from; i < to && src.Valid != nil; i++ {
			if !src.Valid.Get(i) {
				a.nulls = append(a.nulls, uint32(shift+i))
				clear(a.vector.Data[(shift+i)*width:][:width])
			}
		}
		return
	}
	for i := from; i < to; i++ {
		a.Row(src, i)
	}
}

// Finish returns the vector. More rows may follow, and then Finish again.
func (a *Appender) Finish() *Vector {
	v := &a.vector
	if len(a.nulls) == 0 {
		v.Valid = nil
	} else {
		v.Valid = v.Valid.Filled(v.Len)
	}
	for _, row := range a.nulls {
		v.Valid.Clear(int(row))
	}
	for _, child := range a.children {
		child.Finish()
	}
	return v
}
