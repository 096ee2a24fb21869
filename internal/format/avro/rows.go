package avro

import (
	"encoding/binary"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
)

// padding is the bytes that must follow a block in its buffer, so that a cell can be loaded whole before its length is known.
const padding = 32

// operation is what the row loop does with a field.
type operation uint8

const (
	readInteger operation = iota
	readFloat
	readBoolean
	readBytes
	readConverted
	readAny
	skipInteger
	skipFloat
	skipBytes
	skipAny
)

// step is a field of the row, and the vector that it is filling if it is wanted.
type step struct {
	operation operation
	optional  bool // a byte comes first: tag before a value, or else the other branch's
	tag       byte
	width     int    // of a value in out
	out       []byte // with room for eight bytes at the last row
	low       int64
	span      uint64 // from low to the greatest integer allowed
	node      *node  // within the union, if the field is optional

	builder  *column.Builder // of a wanted field, unless it takes an appender
	appender *column.Appender
	vector   *column.Vector
}

func skipStep(field *node) (s step) {
	s.node, s.tag, s.optional = field.optional()
	switch s.node.wire {
	case wireInt, wireLong, wireEnum:
		s.operation = skipInteger
	case wireFloat, wireDouble:
		s.operation, s.width = skipFloat, s.node.size
	case wireBytes, wireString:
		s.operation = skipBytes
	default:
		s.operation = skipAny
	}
	return s
}

func readStep(field *node, dictionaries bool) (s step) {
	s.node, s.tag, s.optional = field.optional()
	switch n := s.node; {
	case n.wire == wireInt || n.wire == wireLong || n.wire == wireEnum && dictionaries && n.symbols.Len > 0:
		s.operation, s.low, s.span = readInteger, n.low, uint64(n.high-n.low)
	case n.wire == wireFloat || n.wire == wireDouble:
		s.operation = readFloat
	case n.wire == wireBoolean:
		s.operation = readBoolean
	case n.wire != wireBytes && n.wire != wireString && n.wire != wireFixed:
		return step{operation: readAny, node: field, appender: column.NewAppender(field.readAs)}
	case !n.readAs.Kind.HasViews():
		s.operation = readConverted
	case n.wire == wireFixed:
		return step{operation: readAny, node: field, appender: column.NewAppender(field.readAs)}
	default:
		s.operation = readBytes
	}
	s.builder = new(column.Builder)
	return s
}

// rowDecoder turns rows into vectors. Avro keeps each row's fields together and says nowhere how long they are, so it must
// go a row at a time, choosing what to do at each cell. Flat fields take no call, and their text stays in the block.
type rowDecoder struct {
	nestedDecoder
	steps   []step
	columns []int
	buffers [1][]byte
	rows    int // of the batch, so far
}

func newRowDecoder(env format.Env, row *node, columns []int) rowDecoder {
	d := rowDecoder{nestedDecoder: nestedDecoder{pool: env.Pool}, steps: make([]step, len(row.children)), columns: columns}
	for i, field := range row.children {
		d.steps[i] = skipStep(field)
	}
	for _, i := range columns {
		d.steps[i] = readStep(row.children[i], !env.Settings.NoDictionaries)
	}
	return d
}

// start begins a batch of at most the given rows, whose blocks are in buffer.
func (d *rowDecoder) start(buffer []byte, rows int) {
	const spareRows = 8 // since values of any width are stored as eight bytes
	d.buffers[0], d.rows, d.spent = buffer[:len(buffer)+padding], 0, 0
	for _, i := range d.columns {
		s := &d.steps[i]
		switch {
		case s.appender != nil:
			s.appender.Reset()
			continue
		case s.node.wire == wireEnum:
			s.vector = s.builder.StartCodes(s.node.symbols, rows+spareRows)
		default:
			s.vector = s.builder.Start(s.node.readAs, rows+spareRows)
		}
		s.out, s.width = s.vector.Data, s.vector.Width()
	}
}

// isFull reports whether the batch must end before it has all its rows.
func (d *rowDecoder) isFull() bool { return d.spent > fullBatchBytes }

// finish puts the rows since start in batch.
func (d *rowDecoder) finish(batch *column.Batch) {
	batch.Len = d.rows
	for c, i := range d.columns {
		s := &d.steps[i]
		if s.appender != nil {
			batch.Columns[c] = s.appender.Finish()
			continue
		}
		v := s.vector
		if v.Len, v.Data = d.rows, v.Data[:d.rows*s.width]; v.Valid != nil {
			v.Valid = v.Valid[:column.BitmapWords(d.rows)]
		}
		if s.operation == readBytes {
			v.Buffers = d.buffers[:]
		}
		batch.Columns[c] = v
	}
}

// shortVarint reads the number that begins word. A size over 8 means that it is longer than that, and was not read.
func shortVarint(word uint64) (zigzag uint64, size int) {
	ends := ^word & 0x8080808080808080
	word &= ends ^ (ends - 1)
	word = word&0x007f007f007f007f | word&0x7f007f007f007f00>>1
	word = word&0x00003fff00003fff | word&0x3fff00003fff0000>>2
	return word&0x0fffffff | word>>32<<28, bits.TrailingZeros64(ends)>>3 + 1
}

// decodeRows adds up to count rows from the cursor, and stops early if the batch is full. If the cursor fails, d.rows is the
// row at fault, and the result is the field, or -1 if that is not known.
//
// Each case takes the usual values itself, and leaves the rest to decodeCell.
func (d *rowDecoder) decodeRows(count int) (field int) {
	buffer, steps, at, end := d.buffers[0], d.steps, d.at, len(d.data)
	for last := d.rows + count; d.rows < last && !d.isFull(); d.rows++ {
		row := d.rows
		for i := range steps {
			s := &steps[i]
			if at > end {
				break
			}
			if s.optional {
				tag := buffer[at]
				if at++; tag != s.tag {
					if tag != s.tag^2 {
						d.fail(errBranch)
						return i
					}
					if s.builder != nil {
						s.builder.SetNull(row)
					}
					continue
				}
			}
			window := (*[16]byte)(buffer[at : at+16])
			word := binary.LittleEndian.Uint64(window[:])
			switch s.operation {
			case readInteger:
				zigzag, size := shortVarint(word)
				if value := zigzag>>1 ^ -(zigzag & 1); size <= 8 && value-uint64(s.low) <= s.span {
					binary.LittleEndian.PutUint64(s.out[row*s.width:], value)
					at += size
					continue
				}
			case readFloat:
				binary.LittleEndian.PutUint64(s.out[row*s.width:], word)
				at += s.width
				continue
			case readBoolean:
				if s.out[row] = byte(word); byte(word) <= 1 {
					at++
					continue
				}
				d.fail(errBoolean)
				return i
			case readBytes:
				if size := int(byte(word) >> 1); word&0x81 == 0 {
					view := column.InlineView((*[column.MaxInline]byte)(window[1:]), min(size, column.MaxInline))
					if size > column.MaxInline {
						view = column.View{Head: uint64(size) | word>>8<<32}.Moved(0, at+1)
					}
					putView(s.out[row*16:], view)
					at += 1 + size
					continue
				}
			case skipInteger:
				if _, size := shortVarint(word); size <= 8 {
					at += size
					continue
				}
			case skipFloat:
				at += s.width
				continue
			case skipBytes:
				if word&0x81 == 0 {
					at += 1 + int(byte(word)>>1)
					continue
				}
			}
			d.at = at
			if d.decodeCell(s); d.err != nil {
				return i
			}
			at = d.at
		}
		if at > end {
			d.fail(errOverrun)
			return -1
		}
	}
	d.at = at
	return -1
}

func putView(out []byte, view column.View) {
	binary.LittleEndian.PutUint64(out[8:], view.Tail)
	binary.LittleEndian.PutUint64(out, view.Head)
}

// decodeCell takes a value that is long, nested or at fault.
func (d *rowDecoder) decodeCell(s *step) {
	switch s.operation {
	case readInteger:
		binary.LittleEndian.PutUint64(s.out[d.rows*s.width:], uint64(d.integer(s.node)))
	case readBytes:
		text := d.bytes(s.node)
		putView(s.out[d.rows*s.width:], column.ViewOf(text, 0, d.at-len(text)))
	case readConverted:
		*(*[16]byte)(s.out[d.rows*s.width:]) = d.converted(s.node)
	case readAny:
		d.decode(s.node, s.appender)
	default:
		d.skip(s.node, 0)
	}
}
