// Package rows holds a table with each row's values side by side, so that fetching a row from anywhere in a table far
// larger than the cache costs one miss and not one a column.
//
// A record is its cells in order. A cell is the length of its value in one byte (or longText, and the length in four),
// and then the value. One of eight bytes leaves out its high zeros. A null is nullCell alone.
// A nested value is text that holds its members' or its elements' cells.
package rows

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
)

const (
	longText = 254
	nullCell = 255
	// overrun is how far past its end a cell may be read or written, since short ones move as whole words.
	overrun = 17
)

// Place is where a record lies: its block's number, then its offset.
type Place uint64

// PlaceOf returns the place at an offset in a block.
func PlaceOf(block, offset int) Place { return Place(block)<<32 | Place(offset) }

func (p Place) block() uint32  { return uint32(p >> 32) }
func (p Place) offset() uint32 { return uint32(p) }

// Store is a table. Writers add records in any order; Append then numbers them.
type Store struct {
	pool   *memory.Pool
	schema column.Schema
	blocks memory.Blocks
	places memory.Paged[Place]
	absent Place // a record of nulls
}

// NewStore returns an empty store.
func NewStore(pool *memory.Pool, schema column.Schema) (*Store, error) {
	s := &Store{pool: pool, schema: schema}
	writer := s.blocks.Writer(pool)
	if err := writer.Reserve(len(schema) + overrun); err != nil {
		return nil, err
	}
	writer.Filled = AppendNulls(writer.Filled, len(schema))
	return s, nil
}

// Append gives records the next row numbers, as memory.Paged does. It serves one goroutine at a time.
func (s *Store) Append(places []Place, later *memory.Copies) error {
	return s.places.Append(s.pool, places, later)
}

// Size returns roughly the bytes that the records take.
func (s *Store) Size() (size int) {
	for _, block := range s.blocks.List() {
		size += len(block)
	}
	return size
}

// Release frees the store.
func (s *Store) Release() {
	s.blocks.Release(s.pool)
	s.places.Release(s.pool)
}

// Packer turns rows into records. It serves one goroutine, and its zero value is ready to use.
type Packer struct {
	// Canonical makes equal rows give equal records, by writing one zero and one NaN for all.
	Canonical bool

	builders []column.Builder
	columns  []source
	// short has the views of the leading columns that are text without nulls or long cells, as those of text files tend
	// to be. They get a loop without branches.
	short [][]column.View
	// words has, in the same way, the values of the next columns that have eight bytes and no nulls.
	words [][]uint64
	// narrow is enough for a record without long text, and long has the views of the columns that have some.
	narrow  int
	long    [][]column.View
	records []byte
}

// source is what the inner loop needs of a flat vector.
type source struct {
	data    []byte
	views   []column.View
	valid   column.Bitmap
	buffers [][]byte
	width   int // 0 for text
}

// Load begins a batch of n rows, and returns the room that is enough for all their records.
func (p *Packer) Load(columns []*column.Vector, n int) (size int, err error) {
	if len(p.columns) != len(columns) {
		p.builders, p.columns = make([]column.Builder, len(columns)), make([]source, len(columns))
	}
	p.words = p.words[:0]
	size, p.short, p.narrow, p.long = overrun, p.short[:0], overrun, p.long[:0]
	for c, v := range columns {
		v = p.flatten(&p.builders[c], v)
		p.columns[c] = source{v.Data, nil, v.Valid, v.Buffers, v.Width()}
		size, p.narrow = size+n*(1+v.Width()), p.narrow+1+v.Width()
		if v.Width() == 8 && v.Valid == nil && len(p.short)+len(p.words) == c {
			p.words = append(p.words, column.Values[uint64](v))
		}
		if v.Type.Kind.HasViews() {
			p.columns[c].width, p.columns[c].views = 0, v.Views()
			long := longTextSize(v)
			if long > 0 {
				p.long = append(p.long, v.Views())
			}
			if size += long; long == 0 && v.Valid == nil && len(p.short) == c {
				p.short = append(p.short, v.Views())
			}
		}
	}
	if size > math.MaxInt32 {
		return 0, diag.Errorf(diag.DataError, "%s take more than 2GB, which is too long to hold", diag.Count(int64(n), "row"))
	}
	return size, nil
}

func (p *Packer) flatten(b *column.Builder, v *column.Vector) *column.Vector {
	switch kind := v.Type.Kind; {
	case kind.IsNested():
		return p.packNested(b, v)
	case p.Canonical && kind.IsFloat():
		v = ownCopy(b, v)
		for i := range v.Len {
			canonicalise(v.Data[i*kind.Width():][:kind.Width()])
		}
	case kind.HasViews() && v.Valid != nil && (v.Dict != nil || len(v.Buffers) > 0):
		// Nulls may all lie over one long value, for which each would be given room.
		v = ownCopy(b, v)
		views := v.Views()
		for i := range v.Valid.Zeros(v.Len) {
			views[i] = column.View{}
		}
	}
	return gather.Flatten(b, v)
}

// ownCopy returns v flat, with its Data in b.
func ownCopy(b *column.Builder, v *column.Vector) *column.Vector {
	if v.Dict == nil {
		return b.StartCopy(v)
	}
	return gather.Flatten(b, v)
}

// Records returns each row's record as a value of binary, built in b.
func (p *Packer) Records(b *column.Builder, columns []*column.Vector, n int) (*column.Vector, error) {
	size, err := p.Load(columns, n)
	if err != nil {
		return nil, err
	}
	p.records = column.Resize(p.records, size)
	v, at := b.Start(column.Of(column.Binary), n), 0
	for i, views := 0, v.Views(); i < n; i++ {
		end := p.Put(p.records, at, i)
		views[i], at = column.ViewOf(p.records[at:end], 0, at), end
	}
	b.Borrow([][]byte{p.records})
	return v, nil
}

// Writer packs rows into a store. It serves one goroutine.
type Writer struct {
	packer Packer
	blocks *memory.BlockWriter
}

// Writer returns a new writer.
func (s *Store) Writer() *Writer { return &Writer{blocks: s.blocks.Writer(s.pool)} }

// Size returns the bytes that the writer has taken.
func (w *Writer) Size() int { return w.blocks.Size() }

// Write copies n rows of columns into the store, and appends their places to places.
func (w *Writer) Write(places []Place, columns []*column.Vector, n int) ([]Place, error) {
	if len(columns) == 0 {
		return places, nil
	}
	size, err := w.packer.Load(columns, n)
	if err == nil {
		err = w.blocks.Reserve(size)
	}
	if err != nil {
		return places, err
	}
	block, at := w.blocks.Filled[:cap(w.blocks.Filled)], len(w.blocks.Filled)
	for i := range n {
		places = append(places, PlaceOf(w.blocks.Number, at))
		at = w.packer.Put(block, at, i)
	}
	w.blocks.Filled = block[:at]
	return places, nil
}

func longTextSize(v *column.Vector) (size int) {
	if len(v.Buffers) > 0 {
		for _, view := range v.Views() {
			size += view.Len() & ((column.MaxInline - view.Len()) >> 63) // without a branch
		}
	}
	return size
}

func putWord(cell *[9]byte, word uint64) (size int) {
	size = (bits.Len64(word|1) + 7) >> 3
	cell[0] = byte(size)
	binary.LittleEndian.PutUint64(cell[1:], word)
	return 1 + size
}

// Word returns the value of a cell of eight bytes that is not null. There must be padding after it.
func Word(cell []byte) uint64 { return wordAt((*[9]byte)(cell)) }

func wordAt(cell *[9]byte) uint64 {
	return binary.LittleEndian.Uint64(cell[1:]) & (math.MaxUint64 >> ((64 - 8*cell[0]) & 63))
}

// Room returns the room that is enough for the record of row i.
func (p *Packer) Room(i int) int {
	size := p.narrow
	for _, views := range p.long {
		size += views[i].Len()
	}
	return size
}

// Put writes the record of row i at an offset in block, and returns the offset after it. It may scribble a little further.
func (p *Packer) Put(block []byte, at, i int) int {
	for _, views := range p.short {
		view, cell := views[i], (*[overrun]byte)(block[at:at+overrun])
		binary.LittleEndian.PutUint64(cell[:], view.Head>>32<<8|view.Head&0xff)
		binary.LittleEndian.PutUint64(cell[5:], view.Tail)
		at += 1 + int(view.Head&0xff)
	}
	for _, values := range p.words {
		at += putWord((*[9]byte)(block[at:at+9]), values[i])
	}
	columns := p.columns[len(p.short)+len(p.words):]
	for c := range columns {
		src, cell := &columns[c], (*[overrun]byte)(block[at:at+overrun])
		switch {
		case src.valid != nil && !src.valid.Get(i):
			cell[0] = nullCell
			at++
		case src.width == 0:
			view := &src.views[i]
			if view.IsInline() {
				head, tail := view.Head, view.Tail
				binary.LittleEndian.PutUint64(cell[:], head>>32<<8|head&0xff)
				binary.LittleEndian.PutUint64(cell[5:], tail)
				at += 1 + int(head&0xff)
				continue
			}
			if cell[0] = byte(min(view.Len(), longText)); cell[0] == longText {
				binary.LittleEndian.PutUint32(cell[1:], uint32(view.Len()))
				at += 4
			}
			text := src.buffers[view.Buffer()][view.Tail>>32:][:view.Len()]
			if len(text) <= 32 && cap(text) >= 32 && at+33 <= len(block) { // which spares a call
				*(*[32]byte)(block[at+1:]) = [32]byte(text[:32])
				at += 1 + len(text)
			} else {
				at += 1 + copy(block[at+1:], text)
			}
		case src.width == 8:
			at += putWord((*[9]byte)(cell[:]), binary.LittleEndian.Uint64(src.data[8*i:8*i+8]))
		case src.width == 4:
			binary.LittleEndian.PutUint64(cell[:], uint64(binary.LittleEndian.Uint32(src.data[4*i:4*i+4]))<<8|4)
			at += 5
		default:
			cell[0] = byte(src.width)
			at += 1 + copy(cell[1:], src.data[src.width*i:][:src.width])
		}
	}
	return at
}

// AppendNulls appends the record of a row of n nulls.
func AppendNulls(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, nullCell)
	}
	return dst
}

// PutAll is Put for each of the first n rows in turn.
func (p *Packer) PutAll(block []byte, at, n int) int {
	for i := range n {
		at = p.Put(block, at, i)
	}
	return at
}
