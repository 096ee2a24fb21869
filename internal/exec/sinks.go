package exec

import (
	"context"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
)

// Count is the sink that counts rows and drops them. It is its own consumer.
type Count struct{ rows atomic.Int64 }

// Rows returns the rows seen.
func (c *Count) Rows() int64 { return c.rows.Load() }

// Consumer implements Sink.
func (c *Count) Consumer() Consumer { return counter{c} }

type counter struct{ *Count }

func (counter) Begin()                    {}
func (counter) End(context.Context) error { return nil }
func (counter) Close()                    {}

func (c counter) Push(_ context.Context, batch *column.Batch) error {
	c.rows.Add(int64(batch.Len))
	return nil
}

// Tee is the sink that gives every row to each of several.
type Tee []Sink

// Consumer implements Sink.
func (t Tee) Consumer() Consumer {
	consumers := make(tee, len(t))
	for i, sink := range t {
		consumers[i] = sink.Consumer()
	}
	return consumers
}

type tee []Consumer

func (t tee) Begin() {
	for _, c := range t {
		c.Begin()
	}
}

func (t tee) Push(ctx context.Context, batch *column.Batch) error {
	for _, c := range t {
		if err := c.Push(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (t tee) End(ctx context.Context) error {
	for _, c := range t {
		if err := c.End(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t tee) Close() {
	for _, c := range t {
		c.Close()
	}
}

// Deliver is the sink that copies batches to Go's heap, and passes them to a function in order, one at a time.
type Deliver struct{ order *sequencer[*column.Batch] }

// NewDeliver returns the sink.
func NewDeliver(env Env, receive func(*column.Batch) error) *Deliver {
	return &Deliver{newSequencer(waitingRoom(env, 16<<20), func(batch *column.Batch) error {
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

func (d *deliverer) Begin() { d.ticket = d.order.ticket() }
func (d *deliverer) Close() {}

func (d *deliverer) Push(ctx context.Context, batch *column.Batch) error {
	var heap memory.Heap
	clone, err := gather.Clone(&heap, batch)
	if err != nil {
		return err
	}
	return d.order.put(ctx, d.ticket, clone, max(heap.Allocated, emptyItemSize), false)
}

func (d *deliverer) End(ctx context.Context) error {
	return d.order.put(ctx, d.ticket, nil, emptyItemSize, true)
}
