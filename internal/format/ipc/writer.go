package ipc

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/codec"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// streamExtension asks for the stream, which a pipe gets whatever its name.
const streamExtension = ".arrows"

var compressions = map[string]codec.Codec{"": codec.None, "none": codec.None, "lz4": codec.LZ4Frames, "zstd": codec.Zstd}

func checkWrite(schema column.Schema, options spec.Write) error {
	for _, field := range schema {
		if err := format.CheckNames("Arrow", column.Schema{field}); err != nil { // which allows a name twice
			return err
		}
	}
	return cmp.Or(format.CheckCompression("Arrow", compressions, options.Compression), format.CheckOptions("Arrow", options, opt.RowGroupRows, opt.Metadata))
}

// writer puts the encoders' record batches between the schema and the footer.
type writer struct {
	env     format.Env
	out     io.Writer
	schema  column.Schema
	options spec.Write
	isFile  bool
	header  []byte // the schema's message, once it has been written
	offset  int64
	blocks  []byte // as the footer lists them
}

func create(env format.Env, out io.Writer, schema column.Schema, _ []key.SortKey, options spec.Write) format.Writer {
	file, ok := out.(*storage.Output)
	return &writer{env: env, out: out, schema: schema, options: options, isFile: ok && !file.IsStream() && !strings.HasSuffix(file.Path, streamExtension)}
}

func (w *writer) write(parts ...[]byte) error {
	for _, part := range parts {
		if _, err := w.out.Write(part); err != nil {
			return err
		}
		w.offset += int64(len(part))
	}
	return nil
}

func (w *writer) begin() error {
	if w.header != nil {
		return nil
	}
	empty := &column.Batch{}
	for _, field := range w.schema {
		empty.Columns = append(empty.Columns, column.NewAppender(field.Type).Finish())
	}
	record, err := Record(w.schema, empty, Plain)
	if err != nil {
		return err
	}
	var message bytes.Buffer
	payload := arrowipc.GetSchemaPayload(arrow.NewSchema(record.Schema().Fields(), new(arrow.MetadataFrom(w.options.Metadata))), memory.DefaultAllocator)
	if _, err := payload.WritePayload(&message); err != nil {
		return err
	}
	if w.header = message.Bytes(); w.isFile {
		return w.write([]byte(magic+"\x00\x00"), w.header)
	}
	return w.write(w.header)
}

func (w *writer) Write(part *format.Part) error {
	if err := w.begin(); err != nil {
		return err
	}
	metadata, _ := part.Meta.([]byte)
	w.blocks = appendEach[uint64](w.blocks, w.offset, int64(len(metadata)), int64(len(part.Bytes)))
	return w.write(metadata, part.Bytes)
}

func (w *writer) Close() error {
	err := w.begin()
	if err == nil {
		err = w.write([]byte(continuation + "\x00\x00\x00\x00"))
	}
	if err != nil || !w.isFile {
		return err
	}
	footer := w.footer()
	return w.write(footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic))
}

// footer is a flatbuffer that ends in a copy of the schema's message, and points at the schema within that.
func (w *writer) footer() []byte {
	const table, dictionaries, batches = 16, 36, 44
	message := w.header[8:]
	schema := batches + 4 + len(w.blocks) + rootOf(message).object(2).at
	footer := appendEach[uint32](nil, table)
	footer = appendEach[uint16](footer, 12, 20, 16, 4, 8, 12) // the sizes of this list and of the table, then where its fields are
	footer = appendEach[uint32](footer, table-4, schema-(table+4), dictionaries-(table+8), batches-(table+12), version5, 0, 0, len(w.blocks)/24)
	return slices.Concat(footer, w.blocks, message)
}
