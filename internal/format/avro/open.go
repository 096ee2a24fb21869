// Package avro reads and writes Avro object container files. Blocks go straight to and from vectors.
package avro

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/calendar"
	"github.com/tenon/tenon/internal/format/codec"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

const (
	title    = "Avro"
	magic    = "Obj\x01"
	syncSize = 16
	// The keys of a header's metadata.
	schemaKey, codecKey = "avro.schema", "avro.codec"
	// maxHeader has room for the schema of format.MaxColumns columns.
	maxHeader = 256 << 20
)

// codecs are by the names that a header gives them.
var codecs = map[string]codec.Codec{
	"null": codec.None, "deflate": codec.Deflate, "snappy": codec.Snappy, "zstandard": codec.Zstd, "bzip2": codec.Bzip2, "xz": codec.XZ,
}

// Format returns the Avro format.
func Format() format.Format {
	return format.Format{
		Name: "avro", Extensions: []string{".avro"}, Recognises: func(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) },
		Typed: true, Grouped: true, PlainNames: true, Open: open, OpenPiece: openPiece, Check: checkWrite, Create: create,
	}
}

// header is what comes before a file's blocks.
type header struct {
	schema, codec, sync []byte
	size                int
	sparks              map[string]string // what Spark says of its file
}

// table is an opened file.
type table struct {
	env    format.Env
	in     *storage.Input
	start  int64 // of the first block
	sync   [syncSize]byte
	codec  codec.Codec
	row    *node
	schema column.Schema
	rebase *calendar.Rebase // nil unless it is in Spark's old calendar
	// storedRow is the bytes that a row of the first block takes in the file.
	storedRow  float64
	firstBlock int64 // bytes

	// Of a piece:
	end     int64
	earlier func() earlier
}

func open(ctx context.Context, env format.Env, in *storage.Input, _ spec.Read) (format.Table, error) {
	t := &table{env: env, in: in, storedRow: 1}
	h, err := t.readHeader(ctx)
	if err != nil {
		return nil, err
	}
	var known bool
	if t.codec, known = codecs[cmp.Or(string(h.codec), "null")]; !known {
		return nil, diag.Errorf(diag.DataError, "the Avro file is compressed with %s, which Tenon does not read", diag.Quote(string(h.codec))).
			In(in.Path).Hintf("write it with deflate, snappy, zstandard, bzip2 or xz")
	}
	if err := env.CheckColumns(in.Path, bytes.Count(h.schema, []byte(`"name"`))); err != nil {
		return nil, err
	}
	if err := t.takeSchema(h.schema); err != nil {
		return nil, diag.Errorf(diag.DataError, "the Avro file's schema cannot be read: %v", err).In(in.Path)
	}
	t.rebase = calendar.OfSpark(h.sparks, false)
	t.start, t.sync = int64(h.size), [syncSize]byte(h.sync)

	head, err := in.Peek(ctx, h.size+leastBlock)
	if err != nil {
		return nil, err
	}
	first := cursor{data: head, at: h.size}
	if rows, size := first.long(), first.long(); rows > 0 && size > 0 {
		t.storedRow, t.firstBlock = (float64(size)+leastBlock)/float64(rows), size
	}
	return t, nil
}

// readHeader peeks at more and more of the input, since nothing says how long the header is.
func (t *table) readHeader(ctx context.Context) (header, error) {
	for size := 4 << 10; size <= maxHeader; size *= 2 {
		head, err := t.in.Peek(ctx, size)
		if err != nil {
			return header{}, err
		}
		if !bytes.HasPrefix(head, []byte(magic)) {
			return header{}, diag.Errorf(diag.DataError, "this is not an Avro container file").In(t.in.Path).Hintf("if it is text, %v", opt.From.Pass("csv"))
		}
		switch h, err := parseHeader(head); {
		case err == nil:
			return h, nil
		case !errors.Is(err, errOverrun):
			return h, diag.Errorf(diag.DataError, "the Avro file's header is damaged: %v", err).In(t.in.Path)
		case len(head) < size:
			return h, t.cutOff("its header")
		}
	}
	return header{}, diag.Errorf(diag.DataError, "the Avro file's header is damaged, or longer than %s", memory.FormatSize(maxHeader)).In(t.in.Path)
}

func parseHeader(head []byte) (h header, _ error) {
	h.sparks = map[string]string{}
	c, entry := cursor{data: head, at: len(magic)}, &node{wire: wireRecord}
	for count, _ := c.items(entry); count > 0; count, _ = c.items(entry) {
		for ; count > 0 && c.err == nil; count-- {
			switch key, value := c.take(c.long()), c.take(c.long()); string(key) {
			case schemaKey:
				h.schema = value
			case codecKey:
				h.codec = value
			default:
				if bytes.HasPrefix(key, []byte(calendar.SparkKeys)) {
					h.sparks[string(key)] = string(value)
				}
			}
		}
	}
	h.sync = c.take(syncSize)
	h.size = c.at
	return h, c.err
}

func (t *table) cutOff(within string) error {
	return diag.Errorf(diag.DataError, "the Avro file is cut off: it ends within %s", within).In(t.in.Path).Hintf("write or copy it again")
}

func (t *table) takeSchema(text []byte) (err error) {
	if t.row, err = parseSchema(text); err != nil {
		return err
	}
	parts := 0
	for _, field := range t.row.children {
		if parts += field.parts; parts > format.MaxColumns {
			return fmt.Errorf("it has more than %d columns, counting those within others", format.MaxColumns)
		}
	}
	if t.schema = t.row.members(); len(t.schema) == 0 {
		return errors.New("it has no columns")
	}
	return nil
}

func (t *table) Schema() column.Schema { return t.schema }

func (t *table) Notes() []diag.Text { return nil }

// Properties takes the whole file to be like its first block.
func (t *table) Properties() format.Properties {
	const mostRows = 1 << 40
	size := float64(max(t.in.LikelySize()-t.start, 0))
	properties := format.Properties{Rows: int64(min(size/t.storedRow+0.5, mostRows)), RowBytes: int64(min(t.storedRow, maxBlock))}
	for _, field := range t.schema {
		properties.RowBytes += int64(field.Type.Kind.Width())
	}
	return properties
}
