package parquet

import (
	"encoding/binary"
	"io"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/spec"
)

func checkWrite(schema column.Schema, options spec.Write) error {
	if _, ok := codecs[options.Compression]; !ok {
		return spec.Errorf(spec.UsageError, "%q is not a compression for Parquet", options.Compression).
			Hintf("use snappy, zstd, gzip or none")
	}
	if options.Delimiter != 0 || options.NoHeader || options.Null != "" {
		return spec.Errorf(spec.UsageError, "--out-delimiter, --out-no-header and --out-null do not apply to Parquet")
	}
	seen := map[string]bool{}
	for _, field := range schema {
		if seen[field.Name] {
			return spec.Errorf(spec.DataError, "two columns are named %q, which Parquet does not allow", field.Name).
				Hintf("rename one in the input")
		}
		if !utf8.ValidString(field.Name) {
			return spec.Errorf(spec.DataError, "the column name %q is not UTF-8, which Parquet requires", field.Name).
				Hintf("save the input as UTF-8")
		}
		if kind := field.Type.Kind; kind.IsNested() || kind == column.Duration {
			return spec.Errorf(spec.UsageError, "column %q is %s, which cannot be written to Parquet", field.Name, field.Type).
				Hintf("write CSV, or cast it with ::text")
		}
		seen[field.Name] = true
	}
	return nil
}

type writer struct {
	env    format.Env
	out    io.Writer
	schema column.Schema
	codec  meta.CompressionCodec
	offset int64
	order  []meta.SortingColumn
	file   meta.FileMetaData
}

func create(env format.Env, out io.Writer, schema column.Schema, order []format.SortedBy, options spec.Write) format.Writer {
	w := &writer{env: env, out: out, schema: schema, codec: codecs[options.Compression]}
	for _, by := range order {
		w.order = append(w.order, meta.SortingColumn{ColumnIdx: int32(by.Column), Descending: by.Descending, NullsFirst: by.NullsFirst})
	}
	w.file = meta.FileMetaData{Version: 1, CreatedBy: "tenon", RowGroups: []meta.RowGroup{}}
	w.file.Schema = append(w.file.Schema, meta.SchemaElement{Name: "schema", NumChildren: thrift.New(int32(len(schema)))})
	for _, field := range schema {
		w.file.Schema = append(w.file.Schema, schemaElement(field))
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
		w.file.RowGroups, w.file.NumRows = append(w.file.RowGroups, group), w.file.NumRows+group.NumRows
	}
	return w.write(part.Bytes)
}

func (w *writer) Close() error {
	footer, err := encodeStruct(&w.file)
	if err != nil {
		return err
	}
	return w.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
}

// encoder makes a row group of each call.
type encoder struct {
	schema  column.Schema
	chunks  chunkEncoder
	vectors []*column.Vector
	size    int // of the latest row group, which the next is likely to match
}

func (w *writer) Encoder() format.Encoder {
	return &encoder{schema: w.schema, chunks: chunkEncoder{
		pool: w.env.Pool, compressor: compressor{codec: w.codec}, dictionary: dictionary{hasher: hash.New()},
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
	for i, field := range e.schema {
		e.vectors = e.vectors[:0]
		for _, batch := range batches {
			e.vectors = append(e.vectors, batch.Columns[i])
		}
		chunk, err := e.chunks.encode(part, field, e.vectors, int(group.NumRows))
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
