package column

// maxTextBuffer keeps offsets within the 31 bits that Arrow allows.
const maxTextBuffer = 1 << 30

// Builder makes one vector after another in the same memory. Each is valid until the builder starts the next.
// The zero value is ready to use.
type Builder struct {
	vector   Vector
	data     []uint64
	valid    Bitmap
	buffers  [][]byte // every buffer but text, which comes last
	text     []byte
	children []*Builder
}

// Start begins a vector of n valid rows with arbitrary values. Every row must be set or made null.
func (b *Builder) Start(t Type, n int) *Vector { return b.start(t, n, t.Kind.Width()) }

// StartCodes begins a vector of n rows that point into dict.
func (b *Builder) StartCodes(dict *Vector, n int) *Vector {
	b.start(dict.Type, n, 4).Dict = dict
	return &b.vector
}

func (b *Builder) start(t Type, n, width int) *Vector {
	b.data = Resize(b.data, (n*width+7)/8)
	b.buffers, b.text = b.buffers[:0], b.text[:0]
	b.vector = Vector{Type: t, Len: n, Data: AsBytes(b.data)[:n*width], Children: b.vector.Children[:0]}
	return &b.vector
}

// StartCopy begins a vector with the rows of src, which is not nested, and shares its buffers or dictionary.
func (b *Builder) StartCopy(src *Vector) *Vector {
	v := b.start(src.Type, src.Len, src.Width())
	v.Dict = src.Dict
	copy(v.Data, src.Data)
	b.Borrow(src.Buffers)
	if src.Valid != nil {
		copy(b.Validity(), src.Valid)
	}
	return v
}

// Nulls returns a vector of n nulls.
func (b *Builder) Nulls(t Type, n int) *Vector {
	v := b.Start(t, n)
	clear(v.Data)
	clear(b.Validity())
	childRows := 0
	if t.Kind == Struct {
		childRows = n
	}
	for i, field := range t.Fields {
		v.Children = append(v.Children, b.Child(i).Nulls(field.Type, childRows))
	}
	return v
}

// Child returns the builder of the vector's i-th child.
func (b *Builder) Child(i int) *Builder {
	for len(b.children) <= i {
		b.children = append(b.children, new(Builder))
	}
	return b.children[i]
}

// Validity returns the vector's bitmap for the caller to change. It starts with every row valid.
func (b *Builder) Validity() Bitmap {
	if b.vector.Valid == nil {
		b.valid = b.valid.Filled(b.vector.Len)
		b.vector.Valid = b.valid
	}
	return b.vector.Valid
}

// SetNull makes row i null and zeroes its value.
func (b *Builder) SetNull(i int) {
	b.Validity().Clear(i)
	width := b.vector.Width()
	clear(b.vector.Data[i*width:][:width])
}

// Borrow lets views point into buffers, and returns the number of the first. Call it before any SetBytes.
func (b *Builder) Borrow(buffers [][]byte) int {
	first := len(b.buffers)
	b.buffers = append(b.buffers, buffers...)
	b.vector.Buffers = b.buffers
	return first
}

// SetBytes copies text into row i. Finish must follow the last call.
func (b *Builder) SetBytes(i int, text []byte) { b.SetAppended(i, append(b.text, text...)) }

// Text returns the buffer to which a row's bytes are appended for SetAppended.
func (b *Builder) Text() []byte { return b.text }

// SetAppended sets row i to the bytes that the caller appended to Text. Finish must follow the last call.
func (b *Builder) SetAppended(i int, grown []byte) {
	start := len(b.text)
	view := ViewOf(grown[start:], len(b.buffers), start)
	b.vector.Views()[i] = view
	switch {
	case view.IsInline():
		b.text = grown[:start]
	case len(grown) < maxTextBuffer:
		b.text = grown
	default:
		b.buffers, b.text = append(b.buffers, grown), nil
	}
}

// Finish returns the vector with the text that was set.
func (b *Builder) Finish() *Vector {
	if len(b.text) > 0 {
		b.buffers = append(b.buffers, b.text)
	}
	b.vector.Buffers = b.buffers
	return &b.vector
}

// SetInt sets row i of a vector of integers, dates, times or timestamps. The value must fit.
func (b *Builder) SetInt(i int, value int64) {
	switch v := &b.vector; v.Type.Kind.Width() {
	case 1:
		v.Data[i] = byte(value)
	case 2:
		Values[int16](v)[i] = int16(value)
	case 4:
		Values[int32](v)[i] = int32(value)
	default:
		Values[int64](v)[i] = value
	}
}

// TextVector returns a new vector of text.
func TextVector(values []string) *Vector {
	var b Builder
	b.Start(Of(String), len(values))
	for i, value := range values {
		b.SetBytes(i, []byte(value))
	}
	return b.Finish()
}
