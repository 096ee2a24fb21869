// Package orc reads and writes ORC files. Streams go a compression chunk at a time, straight to and from vectors.
package orc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/codec"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Format returns the ORC format.
func Format() format.Format {
	return format.Format{
		Name: "orc", Extensions: []string{".orc"}, Recognises: recognises, Typed: true, Grouped: true,
		Open: open, OpenPiece: openPiece, Check: checkWrite, Create: create,
	}
}

// recognises asks for a byte that text lacks, since text too may begin with the magic. 1 serves as a delimiter.
func recognises(head []byte) bool {
	return bytes.HasPrefix(head, []byte(magic)) && slices.ContainsFunc(head, func(c byte) bool { return c < '\t' && c != 1 })
}

// table is an opened file.
type table struct {
	env       format.Env
	in        *storage.Input
	codec     codec.Codec
	chunkSize int
	stripes   []stripeInfo
	passed    int // stripes before a piece
	rows      uint64
	rowBytes  int64
	stride    uint64 // the rows between entries of an index, or 0
	types     int
	julian    bool // days before 15 October 1582 are
	byJava    bool // Apache's Java library wrote it, as for Spark and Hive
	root      *node
}

// unsupported is a sound file's use of something that Tenon does not read.
type unsupported string

func (u unsupported) Error() string { return string(u) }

// failure words an error of decoding the named part of the file.
func (t *table) failure(part string, err error) *diag.Error {
	if failure, ok := errors.AsType[*diag.Error](err); ok {
		return failure
	}
	if _, ok := errors.AsType[unsupported](err); ok {
		return diag.Errorf(diag.DataError, "%v", err).In(t.in.Path)
	}
	return diag.Errorf(diag.DataError, "%s is damaged: %v", part, err).In(t.in.Path)
}

func open(ctx context.Context, env format.Env, in *storage.Input, _ spec.Read) (format.Table, error) {
	if err := env.Store.Spool(ctx, in); err != nil {
		return nil, err
	}
	head, err := in.Peek(ctx, len(magic))
	if err != nil {
		return nil, err
	}
	if string(head) != magic {
		return nil, diag.Errorf(diag.DataError, "this is not an ORC file").In(in.Path).Hintf("if it is text, %v", opt.From.Pass("csv"))
	}
	t := &table{env: env, in: in}
	footer, err := t.readPostscript()
	if err == nil {
		err = t.readFooter(footer)
	}
	if err != nil {
		return nil, t.failure("the ORC file", err)
	}
	return t, nil
}

// readPostscript returns where the footer lies.
func (t *table) readPostscript() (footer extent, err error) {
	tail := make([]byte, min(t.in.Size(), 256))
	if err := t.in.ReadAt(tail, t.in.Size()-int64(len(tail))); err != nil {
		return footer, err
	}
	size := int(tail[len(tail)-1])
	footer.end = t.in.Size() - 1 - int64(size)
	var p parser
	var length, compression uint64
	var version []uint64
	t.chunkSize = writtenChunkSize
	for f := range p.fields(tail[max(len(tail)-1-size, 0) : len(tail)-1]) {
		switch f.number {
		case postscriptFooterLength:
			length = f.value
		case postscriptCompression:
			compression = f.value
		case postscriptChunkSize:
			t.chunkSize = int(min(f.value, maxChunkSize))
		case postscriptVersion:
			version = p.numbers(version, f)
		case postscriptMagic: // the oldest files lack it
			if string(f.bytes) != magic {
				p.err = errMalformed
			}
		}
	}
	switch {
	case p.err != nil || length == 0 || length > uint64(max(footer.end, 0)):
		return footer, diag.Errorf(diag.DataError, "the ORC file is cut off: it does not end with its footer").In(t.in.Path).
			Hintf("write or copy it again")
	case len(version) > 0 && version[0] != 0:
		return footer, unsupported("the ORC file is of a version after 0.12, which Tenon does not read")
	case compression >= uint64(len(compressions)):
		return footer, unsupported(fmt.Sprintf("the ORC file has compression number %d, which Tenon does not read", compression))
	case compressions[compression] == lzo:
		return footer, diag.Errorf(diag.DataError, "the ORC file is compressed with LZO, which Tenon does not read").In(t.in.Path).
			Hintf("write it again with zstd, zlib, Snappy or LZ4")
	}
	t.codec, footer.start = compressions[compression], footer.end-int64(length)
	return footer, nil
}

func (t *table) readFooter(footer extent) error {
	chunks := &chunkReader{table: t}
	defer chunks.close()
	encoded, err := chunks.readWhole(footer)
	if err != nil {
		return err
	}
	var p parser
	var schema schemaReader
	var rows, writer, calendar uint64
	for f := range p.fields(encoded) {
		switch f.number {
		case footerStripe:
			v := p.values(f.bytes)
			s := stripeInfo{v[stripeOffset], v[stripeIndexLength], v[stripeDataLength], v[stripeFooterLength], v[stripeRows]}
			if err := t.addStripe(s, uint64(footer.start)); err != nil {
				return err
			}
		case footerType:
			schema.types = append(schema.types, f.bytes)
		case footerStatistics:
			schema.statistics = append(schema.statistics, f.bytes)
		case footerRows:
			rows = f.value
		case footerIndexStride:
			t.stride = uint64(uint32(f.value))
		case footerWriter:
			writer = f.value
		case footerCalendar:
			calendar = f.value
		case footerEncryption:
			return unsupported("the ORC file has encrypted columns, which Tenon does not read")
		}
		if max(len(schema.types), len(schema.statistics)) > format.MaxColumns {
			return unsupported("the ORC file has more than " + diag.Count(format.MaxColumns, "column"))
		}
	}
	if p.err != nil {
		return p.err
	}
	if err := t.env.CheckColumns(t.in.Path, len(schema.types)-1); err != nil {
		return err
	}
	// Java's writer had only the old calendar until it began to name one. The others have only ever had the Gregorian.
	t.byJava = writer == javaWriter
	t.julian = calendar == julianGregorian || t.byJava && calendar != prolepticGregorian
	if rows != t.rows {
		return errors.New("its stripes do not have the rows that its footer counts")
	}
	if t.root, err = schema.read(); err != nil {
		return err
	}
	t.types, t.rowBytes = len(schema.types), max(int64(min(schema.bytes/float64(max(rows, 1)), format.MaxCellBytes)), 4*int64(len(t.root.children)))
	findScales(chunks, schema.unscaled)
	t.root.settleType()
	return nil
}

func (t *table) addStripe(s stripeInfo, end uint64) error {
	const maxRows = 1 << 56
	if max(s.offset, s.indexLength, s.dataLength, s.footerLength) > end || s.offset+s.indexLength+s.dataLength+s.footerLength > end ||
		s.rows > maxRows-t.rows {
		return errors.New("a stripe lies outside it")
	}
	if s.rows > 0 {
		t.stripes, t.rows = append(t.stripes, s), t.rows+s.rows
	}
	return nil
}

func (t *table) Schema() column.Schema { return t.root.Type.Fields }

func (t *table) Properties() format.Properties {
	return format.Properties{Rows: int64(t.rows), RowBytes: t.rowBytes, Exact: true}
}

func (t *table) Notes() []diag.Text { return nil }
