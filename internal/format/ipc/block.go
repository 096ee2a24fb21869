package ipc

import (
	"cmp"
	"io"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/codec"
)

// A block is rows on their way from one process to another that knows their schema: a stream of one record batch. Values are
// described only by their layouts, as unsigned integers and binary, so that none is converted, checked or refused.

var layoutKinds = map[int]column.Kind{1: column.Uint8, 2: column.Uint16, 4: column.Uint32, 8: column.Uint64, 16: column.UUID}

func layoutOf(t column.Type) column.Type {
	switch {
	case t.Kind == column.Null:
		return t
	case t.Kind.HasViews():
		return column.Of(column.Binary)
	case !t.Kind.IsNested():
		return column.Of(layoutKinds[t.Kind.Width()])
	case t.Kind == column.Struct:
		return column.Type{Kind: column.Struct, Fields: layoutsOf(t.Fields)}
	}
	return column.Type{Kind: column.List, Fields: layoutsOf(t.Fields)}
}

func layoutsOf(fields column.Schema) column.Schema {
	layouts := make(column.Schema, len(fields))
	for i, field := range fields {
		layouts[i].Type = layoutOf(field.Type)
	}
	return layouts
}

// retyped returns a flat vector as another type of the same layout.
func retyped(v *column.Vector, t column.Type) *column.Vector {
	other := *v
	other.Type, other.Children = t, make([]*column.Vector, len(v.Children))
	for i, child := range v.Children {
		other.Children[i] = retyped(child, t.Fields[i].Type)
	}
	return &other
}

// BlockWriter makes blocks of one schema. It serves one goroutine, and Release must follow.
type BlockWriter struct {
	encoder
	body format.Part
}

// NewBlockWriter returns a writer for batches of a schema.
func NewBlockWriter(env format.Env, schema column.Schema) *BlockWriter {
	return &BlockWriter{encoder: encoder{writer: &writer{env: env, out: io.Discard, schema: layoutsOf(schema)}, compressor: codec.Compressor{Codec: codec.None}}}
}

// Block returns the pieces of the block of a batch without dictionaries. They are valid until the next call.
func (w *BlockWriter) Block(batch *column.Batch) ([][]byte, error) {
	w.part, w.body.Bytes, w.nodes, w.buffers = &w.body, w.body.Bytes[:0], w.nodes[:0], w.buffers[:0]
	for i, v := range batch.Columns {
		_, array, err := export("", retyped(v, w.schema[i].Type), Plain)
		if err == nil {
			err = w.addArray(array)
		}
		if err != nil {
			return nil, err
		}
	}
	err := w.begin()
	return [][]byte{w.header, w.metadata(batch.Len), w.body.Bytes}, err
}

// Release frees the writer.
func (w *BlockWriter) Release() { w.env.Pool.Put(w.body.Bytes) }

// ReadBlock passes some columns of a block to push, at most batchRows rows at a time. Their positions ascend.
func ReadBlock(block []byte, schema column.Schema, columns []int, batchRows int, push func(*column.Batch) error) error {
	rows, arrays, err := openBlock(block, len(schema), columns)
	if err != nil {
		return damagedBlock(err)
	}
	layouts, batch := layoutsOf(schema.Select(columns)), column.Batch{Columns: make([]*column.Vector, len(columns))}
	for from := 0; from < rows; from += batch.Len {
		batch.Len = min(rows-from, batchRows)
		for i, array := range arrays {
			v, err := array.rows(layouts[i].Type, from, batch.Len)
			if err != nil {
				return damagedBlock(err)
			}
			batch.Columns[i] = retyped(v, schema[columns[i]].Type)
		}
		if err := push(&batch); err != nil {
			return err
		}
	}
	return nil
}

func openBlock(block []byte, width int, columns []int) (rows int, arrays []*node, err error) {
	var messages [2]message
	for i, kind := range []int64{schemaMessage, batchMessage} {
		messages[i], _, err = nextMessage(func(size int64) (taken []byte, _ error) {
			size = min(size, int64(len(block)))
			taken, block = block[:size], block[size:]
			return taken, nil
		})
		if err != nil || messages[i].kind != kind {
			return 0, nil, cmp.Or(err, errMetadata)
		}
	}
	fields, err := readSchema(messages[0].header)
	if err != nil || len(fields) != width {
		return 0, nil, cmp.Or(err, errMetadata)
	}
	b, err := dictionaries{}.open(messages[1].header, messages[1].version, within(block), heap{})
	if err != nil {
		return 0, nil, err
	}
	for position := 0; len(arrays) < len(columns); position++ {
		wanted := position == columns[len(arrays)]
		array, err := b.next(fields[position], wanted)
		if err != nil {
			return 0, nil, err
		}
		if wanted {
			arrays = append(arrays, array)
		}
	}
	return b.rows, arrays, nil
}

func damagedBlock(cause error) error {
	return diag.Errorf(diag.IOError, "a block of rows from another task is damaged: %v", cause)
}
