package ipc

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/codec"
)

// encoder makes a record batch of each call: its body is the part's bytes, and its metadata the part's Meta.
// It goes a column at a time, since arrow-go would hold the whole batch several times over, outside the memory budget.
type encoder struct {
	*writer
	joined     []*column.Appender // by column, and shared by those of one type
	compressor codec.Compressor

	part           *format.Part
	nodes, buffers []int64 // as the metadata lists them
}

func (w *writer) Encoder() format.Encoder {
	e := &encoder{writer: w, compressor: codec.Compressor{Codec: compressions[w.options.Compression]}}
	var distinct []*column.Appender
	for _, field := range w.schema {
		at := slices.IndexFunc(distinct, func(a *column.Appender) bool { return a.Type().Equal(field.Type) })
		if at < 0 {
			at, distinct = len(distinct), append(distinct, column.NewAppender(field.Type))
		}
		e.joined = append(e.joined, distinct[at])
	}
	return e
}

func (*encoder) Close() {}

func (e *encoder) Encode(part *format.Part, batches ...*column.Batch) error {
	e.part, e.nodes, e.buffers = part, e.nodes[:0], e.buffers[:0]
	rows := 0
	for i, joined := range e.joined {
		joined.Reset()
		for _, batch := range batches {
			joined.Rows(batch.Columns[i], 0, batch.Len)
		}
		rows = joined.Len()
		_, array, err := export(e.schema[i].Name, joined.Finish(), Plain)
		if err != nil {
			return &diag.Error{Kind: diag.DataError, Column: e.schema[i].Name, Problem: diag.MessageOf(err)}
		}
		if err := e.addArray(array); err != nil {
			return err
		}
	}
	if len(part.Bytes) == 0 { // as when every column is of the null type; a part without bytes would not be written
		if err := e.appendPadded(nil, make([]byte, 1)); err != nil {
			return err
		}
	}
	part.Meta = e.metadata(rows)
	return nil
}

func (e *encoder) addArray(array arrow.ArrayData) (err error) {
	if array.DataType().ID() == arrow.NULL {
		e.nodes = append(e.nodes, int64(array.Len()), int64(array.Len()))
		return nil
	}
	e.nodes = append(e.nodes, int64(array.Len()), int64(array.NullN()))
	for _, buffer := range array.Buffers() {
		var data []byte
		if buffer != nil {
			data = buffer.Bytes()
		}
		if err := e.addBuffer(data); err != nil {
			return err
		}
	}
	for i := 0; i < len(array.Children()) && err == nil; i++ {
		err = e.addArray(array.Children()[i])
	}
	return err
}

func (e *encoder) addBuffer(data []byte) (err error) {
	var size []byte
	if e.compressor.Codec != codec.None && len(data) > 0 {
		size = binary.LittleEndian.AppendUint64(nil, uint64(len(data)))
		if data, err = e.compressor.Compress(data); err != nil {
			return err
		}
	}
	e.buffers = append(e.buffers, int64(len(e.part.Bytes)), int64(len(size)+len(data)))
	return e.appendPadded(size, data)
}

// appendPadded adds bytes to the body, and the zeros that let the next start at a multiple of eight.
func (e *encoder) appendPadded(prefix, data []byte) (err error) {
	var zeros [8]byte
	if e.part.Bytes, err = e.env.Pool.Grow(e.part.Bytes, len(prefix)+len(data)+len(zeros)); err == nil {
		e.part.Bytes = append(append(append(e.part.Bytes, prefix...), data...), zeros[:-len(data)&7]...)
	}
	return err
}

// metadata returns a Message that holds a RecordBatch, with its length before it. All that is of a fixed size comes first:
// for each table, the list of where its fields are, and then the table, which begins with the way back to that list.
func (e *encoder) metadata(rows int) []byte {
	const message, batch, compression, nodes = 16, 56, 88, 100
	buffers := nodes + 8 + 8*len(e.nodes)
	compressionField, codecNumber := 0, slices.Index(bodyCodecs, e.compressor.Codec)
	if codecNumber >= 0 {
		compressionField = 20
	}
	out := appendEach[uint32](nil, message)
	out = appendEach[uint16](out, 12, 24, 16, 20, 4, 8)
	out = appendEach[uint32](out, 12, batch-(message+4))
	out = appendEach[uint64](out, len(e.part.Bytes))
	out = appendEach[uint32](out, version5, batchMessage, 0)

	out = appendEach[uint16](out, 12, 24, 8, 4, 16, compressionField)
	out = appendEach[uint32](out, 12, nodes-(batch+4))
	out = appendEach[uint64](out, rows)
	out = appendEach[uint32](out, buffers-(batch+16), compression-(batch+20))

	out = appendEach[uint16](out, 6, 8, 4, 0)
	out = appendEach[uint32](out, 8, max(codecNumber, 0))

	for _, pairs := range [][]int64{e.nodes, e.buffers} {
		out = append(appendEach[uint32](out, 0, len(pairs)/2), column.AsBytes(pairs)...)
	}
	return slices.Concat([]byte(continuation), appendEach[uint32](nil, len(out)), out)
}
