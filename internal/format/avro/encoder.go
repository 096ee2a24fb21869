package avro

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/codec"
)

const (
	// usualBlockBytes is well past the window of Snappy and deflate, and still fits in the second-level cache.
	usualBlockBytes = 256 << 10
	// mostBlockBytes ends a block whose rows were asked for by number.
	mostBlockBytes = 64 << 20
)

// encoder makes whole blocks of each call.
type encoder struct {
	env        format.Env
	row        *node
	sync       []byte
	compressor codec.Compressor
	// A block ends when it has either.
	fullRows, fullBytes int

	block   []byte
	rows    int
	problem *diag.Error // with a value that Avro cannot hold
	err     error
}

func (w *writer) Encoder() format.Encoder {
	e := &encoder{
		env: w.env, row: w.row, sync: w.sync[:], compressor: codec.Compressor{Codec: codecs[w.codecName]},
		fullRows: maxEmptyValues, fullBytes: usualBlockBytes,
	}
	if w.blockRows > 0 {
		e.fullRows = min(w.blockRows, e.fullRows)
		e.fullBytes = int(min(mostBlockBytes, w.env.Pool.Limit()/int64(16*w.env.Settings.Threads)))
	}
	if w.row == nil {
		e.err = w.err
	}
	return e
}

func (e *encoder) Close() {}

func (e *encoder) Encode(part *format.Part, batches ...*column.Batch) error {
	if e.err != nil {
		return e.err
	}
	for _, batch := range batches {
		for row := range batch.Len {
			for i, field := range e.row.children {
				if e.block = e.appendValue(e.block, field, batch.Columns[i], row); e.problem != nil {
					e.problem.Column = e.row.names[i]
					return e.problem
				}
			}
			if e.rows++; e.rows >= e.fullRows || len(e.block) >= e.fullBytes {
				if err := e.endBlock(part); err != nil {
					return err
				}
			}
		}
	}
	return e.endBlock(part)
}

func (e *encoder) endBlock(part *format.Part) error {
	if e.rows == 0 {
		return nil
	}
	if len(e.block) > maxBlock {
		return diag.Errorf(diag.DataError, "a row takes more than 1GB, which is the most that Tenon puts in a block of Avro")
	}
	stored, err := e.compressor.Compress(e.block)
	if err != nil {
		return err
	}
	var space [crc32.Size]byte
	checksum := space[:0]
	if e.compressor.Codec == codec.Snappy {
		checksum = binary.BigEndian.AppendUint32(checksum, crc32.ChecksumIEEE(e.block))
	}
	if part.Bytes, err = e.env.Pool.Grow(part.Bytes, 2*binary.MaxVarintLen64+len(stored)+len(checksum)+syncSize); err != nil {
		return err
	}
	out := binary.AppendVarint(binary.AppendVarint(part.Bytes, int64(e.rows)), int64(len(stored)+len(checksum)))
	part.Bytes = append(append(append(out, stored...), checksum...), e.sync...)
	e.block, e.rows = e.block[:0], 0
	return nil
}

// appendValue appends row i of v. Every union that Tenon writes is of null and then one other type.
func (e *encoder) appendValue(dst []byte, n *node, v *column.Vector, i int) []byte {
	switch null := v.IsNull(i); {
	case n.wire == wireUnion && null:
		return append(dst, 0)
	case n.wire == wireUnion:
		dst, n = append(dst, 2), n.children[1]
	case null && n.wire != wireNull:
		e.problem = diag.Errorf(diag.DataError, "a map has a null key, which Avro does not allow").Hintf("cast the column with ::text")
		return dst
	}
	v, i = v.Entry(i)
	switch n.wire {
	case wireInt, wireLong:
		return binary.AppendVarint(dst, v.Int(i))
	case wireBoolean:
		return append(dst, v.Data[i])
	case wireFloat:
		return binary.LittleEndian.AppendUint32(dst, column.Values[uint32](v)[i])
	case wireDouble:
		return binary.LittleEndian.AppendUint64(dst, column.Values[uint64](v)[i])
	case wireString:
		return e.appendString(dst, v, i)
	case wireBytes:
		return appendBinary(dst, v, i)
	case wireFixed:
		value := v.Bytes(i)
		if len(value) != n.size {
			e.problem = diag.Errorf(diag.DataError, "a value has %s, and its type says %d", diag.Count(int64(len(value)), "byte"), n.size)
		}
		return append(dst, value...)
	case wireRecord:
		for c, child := range n.children {
			dst = e.appendValue(dst, child, v.Children[c], i)
		}
	case wireArray:
		return e.appendItems(dst, n.children[0], v, i)
	}
	return dst
}

func (e *encoder) appendItems(dst []byte, item *node, v *column.Vector, i int) []byte {
	for from, to := v.Elements(i); from < to; {
		end := min(to, from+maxEmptyValues)
		for dst = binary.AppendVarint(dst, int64(end-from)); from < end; from++ {
			dst = e.appendValue(dst, item, v.Children[0], from)
		}
	}
	return append(dst, 0)
}

func (e *encoder) appendString(dst []byte, v *column.Vector, i int) []byte {
	if v.Type.Kind == column.UUID {
		const uuidText = 36
		return column.AppendText(binary.AppendVarint(dst, uuidText), v, i)
	}
	text := v.Bytes(i)
	if !utf8.Valid(text) {
		e.problem = diag.Errorf(diag.DataError, "%s is not UTF-8, which Avro requires of text", diag.Quote(string(text))).
			Hintf("save the input as UTF-8, or cast the column with ::binary")
	}
	return appendBytes(dst, text)
}

func appendBinary(dst []byte, v *column.Vector, i int) []byte {
	switch v.Type.Kind {
	case column.Decimal:
		return appendDecimal(dst, column.Values[column.Int128](v)[i])
	case column.Uint64:
		return appendDecimal(dst, column.Int128{Lo: column.Values[uint64](v)[i]})
	}
	return appendBytes(dst, v.Bytes(i))
}

// appendDecimal appends the fewest bytes of two's complement that keep the sign.
func appendDecimal(dst []byte, number column.Int128) []byte {
	sign := uint64(number.Hi >> 63)
	length := bits.Len64(number.Lo ^ sign)
	if high := uint64(number.Hi) ^ sign; high != 0 {
		length = 64 + bits.Len64(high)
	}
	var whole [16]byte
	binary.BigEndian.PutUint64(whole[:], uint64(number.Hi))
	binary.BigEndian.PutUint64(whole[8:], number.Lo)
	return appendBytes(dst, whole[15-length/8:])
}

func appendBytes(dst, value []byte) []byte {
	return append(binary.AppendVarint(dst, int64(len(value))), value...)
}
