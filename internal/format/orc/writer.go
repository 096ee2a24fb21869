package orc

import (
	"cmp"
	"io"
	"maps"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/codec"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

const (
	writtenChunkSize = 256 << 10
	// header has a byte of padding, by which the file is told from text whatever its first stream holds.
	header = magic + "\x00"
	// unregisteredWriter is no known writer's number, so that readers do not allow for the faults of one.
	unregisteredWriter = 0x7e
	firstWriterVersion = 6
)

var codecs = map[string]codec.Codec{
	"": codec.Zstd, "zstd": codec.Zstd, "zlib": codec.Deflate, "deflate": codec.Deflate, "snappy": codec.Snappy, "lz4": codec.LZ4,
	"none": codec.None,
}

func checkWrite(schema column.Schema, options spec.Write) error {
	return cmp.Or(
		format.CheckCompression("ORC", codecs, options.Compression),
		format.CheckOptions("ORC", options, opt.RowGroupRows, opt.Metadata),
		format.CheckNames("ORC", schema),
	)
}

type writer struct {
	env      format.Env
	out      io.Writer
	root     column.Type
	codec    codec.Codec
	metadata map[string]string

	offset, rows     uint64
	stripes          message // their fields in the footer
	stripeStatistics message
	statistics       []statistics // of the file, by column
}

// encodedStripe is what the writer must know of a stripe in a part.
type encodedStripe struct {
	stripeInfo // its offset counts from the start of the part
	statistics []statistics
}

func create(env format.Env, out io.Writer, schema column.Schema, _ []key.SortKey, options spec.Write) format.Writer {
	w := &writer{env: env, out: out, root: column.StructOf(schema...), codec: codecs[options.Compression], metadata: options.Metadata}
	w.statistics = appendEmptyStatistics(nil, w.root)
	return w
}

func (w *writer) write(data []byte) error {
	if w.offset == 0 {
		if _, err := io.WriteString(w.out, header); err != nil {
			return err
		}
		w.offset = uint64(len(header))
	}
	n, err := w.out.Write(data)
	w.offset += uint64(n)
	return err
}

func (w *writer) end() uint64 { return max(w.offset, uint64(len(header))) }

func (w *writer) Write(part *format.Part) error {
	stripes, _ := part.Meta.([]encodedStripe)
	for _, s := range stripes {
		w.stripes = w.stripes.bytes(footerStripe, message{}.uint(stripeOffset, w.end()+s.offset).uint(stripeIndexLength, 0).
			uint(stripeDataLength, s.dataLength).uint(stripeFooterLength, s.footerLength).uint(stripeRows, s.rows))
		var columns message
		for i := range s.statistics {
			columns = columns.bytes(onlyField, s.statistics[i].message())
			w.statistics[i].merge(&s.statistics[i])
		}
		w.stripeStatistics, w.rows = w.stripeStatistics.bytes(onlyField, columns), w.rows+s.rows
	}
	return w.write(part.Bytes)
}

func (w *writer) footer() message {
	footer := append(message{}.uint(footerHeaderLength, uint64(len(magic))).uint(footerContentLength, w.end()), w.stripes...)
	for _, t := range appendTypes(nil, w.root) {
		footer = footer.bytes(footerType, t)
	}
	for _, name := range slices.Sorted(maps.Keys(w.metadata)) {
		footer = footer.bytes(footerUserMetadata, pair(name, w.metadata[name]))
	}
	footer = footer.uint(footerRows, w.rows)
	for i := range w.statistics {
		footer = footer.bytes(footerStatistics, w.statistics[i].message())
	}
	return footer.uint(footerIndexStride, 0).uint(footerWriter, unregisteredWriter).uint(footerCalendar, prolepticGregorian).
		bytes(footerSoftware, []byte("tenon"))
}

func (w *writer) Close() error {
	tail := streamWriter{pool: w.env.Pool, compressor: &codec.Compressor{Codec: w.codec}}
	defer tail.close()
	tail.store(w.stripeStatistics)
	metadataLength := len(tail.stored)
	if tail.store(w.footer()); tail.err != nil {
		return tail.err
	}
	postscript := message{}.uint(postscriptFooterLength, uint64(len(tail.stored)-metadataLength)).
		uint(postscriptCompression, uint64(slices.Index(compressions, w.codec))).uint(postscriptChunkSize, writtenChunkSize).
		bytes(postscriptVersion, []byte{0, 12}).uint(postscriptMetadataLength, uint64(metadataLength)).
		uint(postscriptWriterVersion, firstWriterVersion).bytes(postscriptMagic, []byte(magic))
	if err := w.write(tail.stored); err != nil {
		return err
	}
	return w.write(append(postscript, byte(len(postscript))))
}
