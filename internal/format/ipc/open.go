package ipc

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// continuation comes before each message's length.
const continuation = "\xff\xff\xff\xff"

// mostMetadata bounds a message or a footer, which is held outside the memory budget.
const mostMetadata = 256 << 20

// Format returns Arrow's IPC format: the file, and the stream.
func Format() format.Format {
	return format.Format{
		Name: "arrow", Extensions: []string{".arrow", ".feather", ".ipc", streamExtension}, Typed: true, Grouped: true,
		Recognises: func(head []byte) bool {
			return bytes.HasPrefix(head, []byte(magic+"\x00\x00")) || bytes.HasPrefix(head, []byte(continuation))
		},
		Open: open, OpenPiece: openPiece, Check: checkWrite, Create: create,
	}
}

// table is an opened file or stream.
type table struct {
	env      format.Env
	in       *storage.Input
	fields   []*stored
	schema   column.Schema
	refusals []error // by column
	footer   *footer // nil for a stream
	start    int64   // of a stream's first message after the schema
	unended  atomic.Bool

	rowsBefore int64 // a piece
}

func open(ctx context.Context, env format.Env, in *storage.Input, _ spec.Read) (format.Table, error) {
	t := &table{env: env, in: in}
	if err := t.readSchema(ctx); err != nil {
		return nil, t.explain(err)
	}
	if len(t.fields) == 0 {
		return nil, diag.Errorf(diag.DataError, "the Arrow table has no columns").In(in.Path)
	}
	for _, f := range t.fields {
		kind, err := typeOf(f.Field, 0)
		if err != nil {
			kind, err = column.Of(column.Binary), &diag.Error{Kind: diag.DataError, Place: diag.Place{Path: in.Path}, Column: f.Name, Problem: diag.MessageOf(err)}
		}
		t.schema, t.refusals = append(t.schema, column.Field{Name: f.Name, Type: kind}), append(t.refusals, err)
	}
	return t, nil
}

func (t *table) explain(err error) error {
	failure, explained := errors.AsType[*diag.Error](err)
	if memory.Refused(err) { // which a damaged length may have caused
		return new(*failure).In(t.in.Path)
	}
	if explained || err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return diag.Errorf(diag.DataError, "it is not Arrow, or is damaged or cut off: %v", err).In(t.in.Path)
}

func (t *table) readSchema(ctx context.Context) error {
	head, err := t.in.Peek(ctx, len(magic))
	if err != nil {
		return err
	}
	if string(head) == magic { // whose index is at its end
		if err := t.env.Store.Spool(ctx, t.in); err != nil {
			return err
		}
		end, err := readFooter(t.readAt(heap{}), t.in.Size())
		t.footer, t.fields = &end, end.fields
		return err
	}
	m, more, err := nextMessage(func(size int64) ([]byte, error) {
		head, err := t.in.Peek(ctx, int(t.start+size))
		start := min(t.start, int64(len(head)))
		t.start += size
		return head[start:], err
	})
	if err != nil || !more || m.kind != schemaMessage {
		return cmp.Or(err, errors.New("it does not begin with a schema"))
	}
	t.fields, err = readSchema(m.header)
	return err
}

// readAt returns the way to read a file into memory from an allocator.
func (t *table) readAt(allocator memory.Allocator) readAt {
	return func(offset, size int64) ([]byte, error) {
		if offset < 0 || size < 0 || size > t.in.Size()-offset {
			return nil, errDamaged
		}
		data, err := allocator.Alloc(int(size))
		if err == nil {
			err = t.in.ReadAt(data, offset)
		}
		return data, err
	}
}

var errUnended = errors.New("it has no end marker")

// nextMessage reads a stream's next message, if it has one. take returns the next bytes, or as many as are left.
func nextMessage(take func(size int64) ([]byte, error)) (m message, more bool, err error) {
	length, err := take(4)
	if len(length) == 0 && err == nil {
		return m, false, errUnended
	}
	if string(length) == continuation && err == nil {
		length, err = take(4)
	}
	if err != nil || len(length) < 4 {
		return m, false, cmp.Or(err, errDamaged)
	}
	size := int64(binary.LittleEndian.Uint32(length))
	if size == 0 || size > mostMetadata {
		return m, false, map[bool]error{true: errMetadata}[size > 0]
	}
	metadata, err := take(size)
	if err != nil || int64(len(metadata)) < size {
		return m, false, cmp.Or(err, errDamaged)
	}
	m, err = readMessage(metadata)
	return m, err == nil, err
}

func (t *table) Schema() column.Schema { return t.schema }

func (t *table) Properties() format.Properties {
	rowBytes := int64(1 + 10*len(t.schema))
	return format.Properties{Rows: t.in.LikelySize() / rowBytes, RowBytes: rowBytes}
}

func (t *table) Notes() []diag.Text {
	if t.unended.Load() {
		return []diag.Text{diag.Textf("%s: the stream has no end marker, so it may have been cut off between two batches", t.in.Path)}
	}
	return nil
}
