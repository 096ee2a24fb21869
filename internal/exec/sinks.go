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

// Deliver is the sink that copies batches to Go's heap, and passes them to a function in order, one at a time.
type Deliver struct{ order *Sequencer[*column.Batch] }

// NewDeliver returns the sink.
func NewDeliver(env Env, receive func(*column.Batch) error) *Deliver {
	return &Deliver{NewSequencer(WaitingRoom(env, 16<<20), func(batch *column.Batch) error {
		if batch == nil {
			return nil
		}
		return receive(batch)
	})}
}

// Consumer implements Sink.
func (d *Deliver) Consumer() Consumer { return &deliverer{Deliver: d} }

type deliverer struct {
	*Deliver
	ticket int
}

func (d *deliverer) Begin() { d.ticket = d.order.Ticket() }
func (d *deliverer) Close() {}

func (d *deliverer) Push(ctx context.Context, batch *column.Batch) error {
	var heap memory.Heap
	clone, err := gather.Clone(&heap, batch)
	if err != nil {
		return err
	}
	return d.order.Put(ctx, d.ticket, clone, max(heap.Allocated, EmptyItemSize), false)
}

func (d *deliverer) End(ctx context.Context) error {
	return d.order.Put(ctx, d.ticket, nil, EmptyItemSize, true)
}

// InTurn returns the sink that passes batches to a function in their order, one at a time.
func InTurn(env Env, receive Push) Sink {
	if env.Settings.Threads > 1 {
		return NewDeliver(env, receive)
	}
	return &Transform{Next: new(Count), Start: func(Push) Push { return receive }}
}
