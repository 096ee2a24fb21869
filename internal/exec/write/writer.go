// Package write has the sinks and steps that turn rows into files.
package write

import (
	"context"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
)

// Writer is the sink that encodes rows in parallel and writes them in order.
type Writer struct {
	env    exec.Env
	create func(column.Schema) format.Writer
	names  []string
	parts  *exec.Sequencer[format.Part]
	groups *grouper // nil unless the format is grouped

	once   sync.Once
	writer format.Writer
	empty  bool
}

// NewWriter returns a sink for columns of the given names. It creates its writer when the first batch shows their types.
func NewWriter(env exec.Env, names []string, grouped bool, create func(column.Schema) format.Writer) *Writer {
	w := &Writer{env: env, create: create, names: names}
	if grouped {
		w.parts = exec.NewSequencer(exec.WaitingRoom(env, 16<<20), w.deliver)
		w.groups = newGrouper(env, len(names), w.parts.Ticket)
	} else {
		w.parts = exec.NewSequencer(exec.WaitingRoom(env, 4<<20), w.deliver)
	}
	return w
}

func (w *Writer) deliver(part format.Part) error {
	defer w.env.Pool.Put(part.Bytes)
	if len(part.Bytes) == 0 {
		return nil
	}
	return w.writer.Write(&part)
}

// Consumer implements Sink.
func (w *Writer) Consumer() exec.Consumer {
	if w.groups != nil {
		return w.groupWriter()
	}
	return &batchWriter{partEncoder: partEncoder{Writer: w}}
}

// Finish ends the file, which takes the given schema if no rows came.
func (w *Writer) Finish(ctx context.Context, schema column.Schema) error {
	if w.groups != nil {
		last := w.groupWriter()
		defer last.Close()
		w.groups.closeGroup()
		if err := last.writeGroups(ctx, true); err != nil {
			return err
		}
	}
	w.once.Do(func() { w.writer, w.empty = w.create(schema), true })
	return w.writer.Close()
}

// IsEmpty reports, after Finish, whether no rows came.
func (w *Writer) IsEmpty() bool { return w.empty }

// partEncoder is one worker's encoder, and the part that it is filling.
type partEncoder struct {
	*Writer
	encoder format.Encoder
	part    format.Part
}

func (e *partEncoder) encode(batches ...*column.Batch) error {
	if e.encoder == nil {
		e.once.Do(func() {
			schema := make(column.Schema, len(e.names))
			for i, v := range batches[0].Columns {
				schema[i] = column.Field{Name: e.names[i], Type: v.Type}
			}
			e.writer = e.create(schema)
		})
		e.encoder = e.writer.Encoder()
	}
	return e.encoder.Encode(&e.part, batches...)
}

func (e *partEncoder) submit(ctx context.Context, ticket int, last bool) error {
	part := e.part
	e.part = format.Part{}
	return e.parts.Put(ctx, ticket, part, max(cap(part.Bytes), exec.EmptyItemSize), last)
}

func (e *partEncoder) Close() {
	if e.env.Pool.Put(e.part.Bytes); e.encoder != nil {
		e.encoder.Close()
	}
}

// batchWriter encodes each batch as it comes.
type batchWriter struct {
	partEncoder
	ticket int
}

func (w *batchWriter) Begin() { w.ticket = w.parts.Ticket() }

func (w *batchWriter) Push(ctx context.Context, batch *column.Batch) error {
	if err := w.encode(batch); err != nil || len(w.part.Bytes) < 3*w.env.Settings.MorselBytes {
		return err
	}
	return w.submit(ctx, w.ticket, false)
}

func (w *batchWriter) End(ctx context.Context) error { return w.submit(ctx, w.ticket, true) }
