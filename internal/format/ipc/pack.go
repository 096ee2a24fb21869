package ipc

import (
	"errors"
	"fmt"
	"io"

	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
)

// Pack writes a table as an Arrow IPC file of one record batch, straight from its memory where the layouts agree.
func Pack(out io.Writer, table *spec.Values) error {
	record, err := Record(table.Schema, table.Rows, true)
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
		if cause := recover(); cause != nil { // the library trusts its input
			err = fmt.Errorf("%v", cause)
		}
		if _, ours := errors.AsType[*spec.Error](err); err != nil && !ours {
			err = spec.Errorf(spec.DataError, "the bytes are not a packed table, or are damaged: %v", err)
		}
	}()
	reader, err := arrowipc.NewMappedFileReader(file)
	if err != nil {
		return nil, nil, err
	}
	if schema, err = Schema(reader.Schema()); err != nil {
		return nil, nil, err
	}
	for i := range reader.NumRecords() {
		record, err := reader.RecordBatchAt(i)
		if err != nil {
			return nil, nil, err
		}
		table, err := Table(record)
		if err != nil {
			return nil, nil, err
		}
		batches = append(batches, table.Rows)
	}
	return schema, batches, nil
}

// PackChunks yields what Pack writes in pieces of the given size, until yield reports false.
func PackChunks(table *spec.Values, size int, yield func([]byte) bool) error {
	if size < 1 {
		return spec.Errorf(spec.UsageError, "a chunk cannot have %d bytes", size)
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
