package exec

import (
	"context"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
)

// Write is the sink that encodes rows in parallel and writes them in order.
type Write struct {
	env    Env
	create func(column.Schema) format.Writer
	names  []string
	parts  *sequencer[format.Part]
	groups *grouper // nil unless the format is grouped

	once   sync.Once
	writer format.Writer
	empty  bool
}

// NewWrite returns a sink for columns of the given names. It creates its writer when the first batch shows their types.
func NewWrite(env Env, names []string, grouped bool, create func(column.Schema) format.Writer) *Write {
	w := &Write{env: env, create: create, names: names}
	w.parts = newSequencer(waitingRoom(env, 4<<20), w.deliver)
	if grouped {
		w.parts.limit = waitingRoom(env, 16<<20)
		w.groups = newGrouper(env, w.parts.ticket)
	}
	return w
}

func (w *Write) deliver(part format.Part) error {
	defer w.env.Pool.Put(part.Bytes)
	if len(part.Bytes) == 0 {
		return nil
	}
	return w.writer.Write(&part)
}

// Consumer implements Sink.
func (w *Write) Consumer() Consumer {
	if w.groups != nil {
		return w.groupWriter()
	}
	return &batchWriter{partEncoder: partEncoder{Write: w}}
}

// Finish ends the file, which takes the given schema if no rows came.
func (w *Write) Finish(ctx context.Context, schema column.Schema) error {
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
func (w *Write) IsEmpty() bool { return w.empty }

// partEncoder is one worker's encoder, and the part that it is filling.
type partEncoder struct {
	*Write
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
	return e.parts.put(ctx, ticket, part, max(cap(part.Bytes), emptyItemSize), last)
}

// emptyItemSize is what an item counts for at least, so that empty ones cannot pile up without bound.
const emptyItemSize = 1 << 10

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

func (w *batchWriter) Begin() { w.ticket = w.parts.ticket() }

func (w *batchWriter) Push(ctx context.Context, batch *column.Batch) error {
	if err := w.encode(batch); err != nil || len(w.part.Bytes) < 3*w.env.Settings.MorselBytes {
		return err
	}
	return w.submit(ctx, w.ticket, false)
}

func (w *batchWriter) End(ctx context.Context) error { return w.submit(ctx, w.ticket, true) }
