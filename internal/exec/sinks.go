package exec

import (
	"context"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
)

// SinkFunc is a sink that ignores where morsels begin and end. All workers call the one function.
type SinkFunc func(context.Context, *column.Batch) error

// Consumer implements Sink.
func (f SinkFunc) Consumer() Consumer { return funcConsumer{push: f} }

type funcConsumer struct {
	NoMorsels
	push SinkFunc
}

func (f funcConsumer) Push(ctx context.Context, batch *column.Batch) error { return f.push(ctx, batch) }
func (funcConsumer) Close()                                                {}

// NoMorsels is embedded by a consumer that has nothing to do where morsels begin and end.
type NoMorsels struct{}

// Begin implements Consumer.
func (NoMorsels) Begin() {}

// End implements Consumer.
func (NoMorsels) End(context.Context) error { return nil }

// Count is the sink that counts rows and drops them.
type Count struct{ rows atomic.Int64 }

// Rows returns the rows seen.
func (c *Count) Rows() int64 { return c.rows.Load() }

// Consumer implements Sink.
func (c *Count) Consumer() Consumer {
	return SinkFunc(func(_ context.Context, batch *column.Batch) error {
		c.rows.Add(int64(batch.Len))
		return nil
	}).Consumer()
}

// Tee is the sink that gives every row to each of several.
type Tee []Sink

// Consumer implements Sink.
func (t Tee) Consumer() Consumer {
	consumers := make(Consumers, len(t))
	for i, sink := range t {
		consumers[i] = sink.Consumer()
	}
	return consumers
}

// Consumers is the consumer that gives every call to each of several.
type Consumers []Consumer

// Begin implements Consumer.
func (t Consumers) Begin() {
	for _, c := range t {
		c.Begin()
	}
}

// Push implements Consumer.
func (t Consumers) Push(ctx context.Context, batch *column.Batch) error {
	for _, c := range t {
		if err := c.Push(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// End implements Consumer.
func (t Consumers) End(ctx context.Context) error {
	for _, c := range t {
		if err := c.End(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Close implements Consumer.
func (t Consumers) Close() {
	for _, c := range t {
		c.Close()
	}
}

// Deliver is the sink that makes something of each batch, and passes those to a function in order, one at a time.
type Deliver[T any] struct {
	order *Sequencer[*T]
	start func() Maker[T]
}

// Maker makes something that outlasts a batch, for one goroutine, and tells its size.
type Maker[T any] func(*column.Batch) (_ *T, size int, _ error)

// NewDeliver returns the sink.
func NewDeliver[T any](env Env, start func() Maker[T], receive func(*T) error) *Deliver[T] {
	return &Deliver[T]{NewSequencer(WaitingRoom(env, 16<<20), func(made *T) error {
		if made == nil {
			return nil
		}
		return receive(made)
	}), start}
}

func copyOf(batch *column.Batch) (*column.Batch, int, error) {
	var heap memory.Heap
	clone, err := gather.Clone(&heap, batch)
	return clone, heap.Allocated, err
}

// Copies gives the Maker of copies of batches, on Go's heap, which know their Lines where they can.
func Copies() Maker[column.Batch] {
	return func(batch *column.Batch) (*column.Batch, int, error) {
		clone, size, err := copyOf(batch)
		if lines := linesOf(batch); lines != nil && err == nil {
			clone.Origin = lines
		}
		return clone, size, err
	}
}

// Consumer implements Sink.
func (d *Deliver[T]) Consumer() Consumer { return &deliverer[T]{Deliver: d, make: d.start()} }

type deliverer[T any] struct {
	*Deliver[T]
	make   Maker[T]
	ticket int
}

func (d *deliverer[T]) Begin() { d.ticket = d.order.Ticket() }
func (d *deliverer[T]) Close() {}

func (d *deliverer[T]) Push(ctx context.Context, batch *column.Batch) error {
	made, size, err := d.make(batch)
	if err != nil {
		return err
	}
	return d.order.Put(ctx, d.ticket, made, max(size, EmptyItemSize), false)
}

func (d *deliverer[T]) End(ctx context.Context) error {
	return d.order.Put(ctx, d.ticket, nil, EmptyItemSize, true)
}

// InTurn returns the sink that passes batches to a function in their order, one at a time.
func InTurn(env Env, receive Push) Sink {
	if env.Settings.Threads > 1 {
		return NewDeliver(env, func() Maker[column.Batch] { return copyOf }, receive)
	}
	return &Transform{Next: new(Count), Start: func(Push) Push { return receive }}
}
