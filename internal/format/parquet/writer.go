package parquet

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/codec"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

const title = "Parquet"

func checkWrite(schema column.Schema, options spec.Write) error {
	return cmp.Or(
		format.CheckCompression(title, compressions, options.Compression), format.CheckOptions(title, options, opt.RowGroupRows, opt.Metadata),
		checkMetadata(options.Metadata), checkFields(schema),
	)
}

type writer struct {
	env      format.Env
	out      io.Writer
	schema   column.Schema
	leaves   []leafPath
	metadata map[string]string
	codec    meta.CompressionCodec
	offset   int64
	order    []meta.SortingColumn
	file     meta.FileMetaData // but for its row groups
	groups   [][]byte          // encoded, since a wide table has many small ones
}

func create(env format.Env, out io.Writer, schema column.Schema, order []key.SortKey, options spec.Write) format.Writer {
	l := layOut(schema)
	w := &writer{env: env, out: out, schema: schema, leaves: l.leaves, metadata: options.Metadata, codec: compressions[options.Compression]}
	for _, by := range order {
		if schema[by.Position].Type.Kind.IsNested() {
			break
		}
		chunk := slices.IndexFunc(w.leaves, func(leaf leafPath) bool { return leaf.column == by.Position })
		w.order = append(w.order, meta.SortingColumn{ColumnIdx: int32(chunk), Descending: by.Descending, NullsFirst: by.NullsFirst})
	}
	w.file = meta.FileMetaData{Version: 1, CreatedBy: "tenon", Schema: l.elements, RowGroups: []meta.RowGroup{}}
	for range w.leaves {
		w.file.ColumnOrders = append(w.file.ColumnOrders, meta.ColumnOrder{Value: &meta.TypeDefinedOrder{}})
	}
	return w
}

func (w *writer) write(data []byte) error {
	if w.offset == 0 {
		if _, err := io.WriteString(w.out, magic); err != nil {
			return err
		}
		w.offset = int64(len(magic))
	}
	n, err := w.out.Write(data)
	w.offset += int64(n)
	return err
}

func (w *writer) Write(part *format.Part) error {
	start := max(w.offset, int64(len(magic)))
	groups, _ := part.Meta.([]meta.RowGroup)
	for _, group := range groups {
		group.FileOffset, group.SortingColumns = group.FileOffset+start, w.order
		at := group.FileOffset
		for i := range group.Columns {
			chunk := &group.Columns[i].MetaData
			if chunk.DataPageOffset += start; chunk.DataPageOffset > at {
				chunk.DictionaryPageOffset = at
			}
			at += chunk.TotalCompressedSize
		}
		encoded, err := encodeStruct(&group)
		if err != nil {
			return err
		}
		if err := w.env.Pool.Charge(int64(len(encoded))); err != nil {
			return err
		}
		w.groups, w.file.NumRows = append(w.groups, slices.Clone(encoded)), w.file.NumRows+group.NumRows
	}
	return w.write(part.Bytes)
}

func (w *writer) Close() (err error) {
	if w.file.KeyValueMetadata, err = fileMetadata(w.schema, w.metadata); err != nil {
		return err
	}
	pieces, err := w.footer()
	size := 0
	for i := 0; i < len(pieces) && err == nil; i++ {
		size, err = size+len(pieces[i]), w.write(pieces[i])
	}
	if err != nil {
		return err
	}
	return w.write(append(binary.LittleEndian.AppendUint32(nil, uint32(size)), magic...))
}

// footer puts the encoded row groups in place of an empty list, which is the byte before the end of the required fields.
func (w *writer) footer() ([][]byte, error) {
	const ofStructs, longList = 0x0c, 15
	required, err := encodeStruct(&meta.FileMetaData{Version: w.file.Version, Schema: w.file.Schema, NumRows: w.file.NumRows, RowGroups: w.file.RowGroups})
	if err != nil {
		return nil, err
	}
	whole, err := encodeStruct(&w.file)
	if err != nil {
		return nil, err
	}
	at, list := len(required)-2, []byte{byte(min(len(w.groups), longList))<<4 | ofStructs}
	if len(w.groups) >= longList {
		list = binary.AppendUvarint(list, uint64(len(w.groups)))
	}
	return slices.Concat([][]byte{whole[:at], list}, w.groups, [][]byte{whole[at+1:]}), nil
}

// encoder makes a row group of each call.
type encoder struct {
	leaves  []leafPath
	chunks  chunkEncoder
	vectors []*column.Vector
	size    int // of the latest row group, which the next is likely to match
}

func (w *writer) Encoder() format.Encoder {
	return &encoder{leaves: w.leaves, chunks: chunkEncoder{
		pool: w.env.Pool, codec: w.codec, compressor: codec.Compressor{Codec: codecs[w.codec].Codec}, checksum: crc32.ChecksumIEEE,
		dictionary: dictionary{hasher: hash.New()}, shredder: shredder{arena: memory.NewArena(w.env.Pool)},
	}}
}

func (e *encoder) Encode(part *format.Part, batches ...*column.Batch) (err error) {
	group := meta.RowGroup{FileOffset: int64(len(part.Bytes))}
	if part.Bytes, err = e.chunks.pool.Grow(part.Bytes, e.size+e.size/8); err != nil {
		return err
	}
	for _, batch := range batches {
		group.NumRows += int64(batch.Len)
	}
	for i := range e.leaves {
		leaf := &e.leaves[i]
		e.vectors = e.vectors[:0]
		for _, batch := range batches {
			e.vectors = append(e.vectors, batch.Columns[leaf.column])
		}
		chunk, err := e.chunks.encode(part, leaf, e.vectors, int(group.NumRows))
		if err != nil {
			return err
		}
		group.Columns = append(group.Columns, meta.ColumnChunk{MetaData: chunk})
		group.TotalByteSize += chunk.TotalUncompressedSize
		group.TotalCompressedSize += chunk.TotalCompressedSize
	}
	groups, _ := part.Meta.([]meta.RowGroup)
	part.Meta, e.size = append(groups, group), int(group.TotalCompressedSize)
	return nil
}

func (e *encoder) Close() { e.chunks.pool.Put(e.chunks.codeBlock) }
