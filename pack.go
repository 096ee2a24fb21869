package tenon

import (
	"bytes"
	"iter"

	"github.com/tenon/tenon/internal/format/ipc"
	"github.com/tenon/tenon/internal/table"
)

// Pack returns the table as an Arrow IPC file of one record batch, for [Unpack] or any Arrow library.
// It refuses the cells that [Table.Arrow] does.
func (t *Table) Pack() ([]byte, error) {
	if err := table.CheckPortable(t.data()); err != nil {
		return nil, publicError(err)
	}
	var packed bytes.Buffer
	if err := ipc.Pack(&packed, t.data()); err != nil {
		return nil, publicError(err)
	}
	return packed.Bytes(), nil
}

// PackChunks yields what [Table.Pack] returns in pieces of size bytes, and a last that may be shorter, without holding the
// whole. Each piece is valid until the next. A failure is yielded last.
func (t *Table) PackChunks(size int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		err := table.CheckPortable(t.data())
		if err == nil {
			err = ipc.PackChunks(t.data(), size, func(chunk []byte) bool { return yield(chunk, nil) })
		}
		if err != nil {
			yield(nil, publicError(err))
		}
	}
}

// Unpack returns the table in an Arrow IPC file. If that has one record batch and is not compressed, as those of
// [Table.Pack] are, the table points into packed, which must then not change.
func Unpack(packed []byte) (*Table, error) {
	schema, batches, err := ipc.Unpack(packed)
	if err != nil {
		return nil, publicError(err)
	}
	values, err := table.OfBatches(schema, batches)
	if err == nil {
		table.InferSpellings(values)
	}
	return tableOf(values, err)
}
