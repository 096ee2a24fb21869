package ipc

import (
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// Pack writes a table as an Arrow IPC file of one record batch, straight from its memory where the layouts agree.
func Pack(out io.Writer, table *spec.Values) error {
	record, err := Record(table.Schema, table.Rows, Tight)
	if err != nil {
		return err
	}
	writer, err := arrowipc.NewFileWriter(out, arrowipc.WithSchema(record.Schema()))
	if err == nil {
		err = writer.Write(record)
	}
	if err == nil {
		err = writer.Close()
	}
	return err
}

// Unpack returns the schema of an Arrow IPC file and the rows of each of its record batches, which point into it.
func Unpack(file []byte) (schema column.Schema, batches []*column.Batch, err error) {
	defer func() {
		if _, explained := errors.AsType[*diag.Error](err); err != nil && !explained {
			err = diag.Errorf(diag.DataError, "the bytes are not a packed table: %v", err)
		}
	}()
	end, err := readFooter(within(file), int64(len(file)))
	if err != nil {
		return nil, nil, err
	}
	fields := make([]arrow.Field, len(end.fields))
	for i, f := range end.fields {
		fields[i] = f.Field
	}
	if schema, err = Schema(fields); err != nil {
		return nil, nil, err
	}
	known := newDictionaries(end.fields, end.fields, nil)
	for _, b := range end.dictionaries {
		if err := known.addBlock(b, within(file)); err != nil {
			return nil, nil, err
		}
	}
	for _, b := range end.batches {
		batch, err := unpackBatch(b, within(file), end.fields, schema, known)
		if batches = append(batches, batch); err != nil {
			return nil, nil, err
		}
	}
	return schema, batches, nil
}

func unpackBatch(b block, file readAt, fields []*stored, schema column.Schema, known dictionaries) (*column.Batch, error) {
	m, read, err := b.read(file, batchMessage)
	if err != nil {
		return nil, err
	}
	body, err := known.open(m.header, m.version, read, heap{})
	if err != nil {
		return nil, err
	}
	batch := &column.Batch{Len: body.rows, Columns: make([]*column.Vector, len(fields))}
	for i, f := range fields {
		array, err := body.next(f, true)
		if err == nil {
			batch.Columns[i], err = array.rows(schema[i].Type, 0, batch.Len)
		}
		if err != nil {
			return nil, err
		}
	}
	return batch, nil
}

// PackChunks yields what Pack writes in pieces of the given size, until yield reports false.
func PackChunks(table *spec.Values, size int, yield func([]byte) bool) error {
	if size < 1 {
		return diag.Errorf(diag.UsageError, "a chunk cannot have %d bytes", size)
	}
	out := &chunker{size: size, yield: yield}
	if err := Pack(out, table); err != nil && !out.stopped {
		return err
	}
	if len(out.chunk) > 0 && !out.stopped {
		yield(out.chunk)
	}
	return nil
}

type chunker struct {
	size    int
	chunk   []byte
	yield   func([]byte) bool
	stopped bool
}

func (c *chunker) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0 && !c.stopped; {
		n := min(len(rest), c.size-len(c.chunk))
		if c.chunk, rest = append(c.chunk, rest[:n]...), rest[n:]; len(c.chunk) == c.size {
			c.chunk, c.stopped = c.chunk[:0], !c.yield(c.chunk)
		}
	}
	if c.stopped {
		return 0, io.ErrClosedPipe
	}
	return len(data), nil
}
