package exec

import (
	"bytes"
	"context"
	"math"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
)

// MaxCollected is the most rows of a table in memory, and the most elements of a column's lists.
const MaxCollected = math.MaxInt32

// ErrTooLong returns the error for a table beyond MaxCollected.
func ErrTooLong() error {
	return diag.Errorf(diag.MemoryError, "a table in memory holds at most %s rows or elements", diag.Thousands(MaxCollected)).
		Hintf("use a query, which streams")
}

// Collect is the sink that makes one batch of all its rows, on Go's heap. Fresh memory is what that costs, so rows go
// straight to their last place, and those that are early wait in buffers that are used again.
type Collect struct {
	order   *Sequencer[*waitingBatch]
	spare   sync.Pool
	columns []*column.Appender
	// The rows so far, those for which there is room, and those that are likely to come in all.
	rows, room, expected int
	lines                Lines // nil once it is not known where some row was read
}

// waitingBatch is a copy of a batch, and the memory that holds it.
type waitingBatch struct {
	*column.Batch
	memory []byte
	used   int
	lines  Lines
}

// Alloc implements memory.Allocator.
func (w *waitingBatch) Alloc(n int) ([]byte, error) {
	start := w.used
	if w.used += (n + 15) &^ 15; w.used > len(w.memory) {
		return make([]byte, n), nil
	}
	return w.memory[start : start+n : start+n], nil
}

// NewCollect returns the sink. expected is an estimate of the rows.
func NewCollect(env Env, schema column.Schema, expected int64) *Collect {
	c := &Collect{expected: int(min(expected, env.Pool.Limit()/int64(32*len(schema)+1), MaxCollected))}
	for _, field := range schema {
		c.columns = append(c.columns, column.NewAppender(field.Type))
	}
	c.order, c.spare.New = NewSequencer(WaitingRoom(env, 16<<20), c.append), func() any { return new(waitingBatch) }
	return c
}

func (c *Collect) append(batch *waitingBatch) error {
	if batch == nil {
		return nil
	}
	if batch.Len > MaxCollected-c.rows {
		return ErrTooLong()
	}
	if c.rows+batch.Len > c.room {
		c.grow(c.rows + batch.Len)
	}
	const mostRuns = 1 << 16
	if c.rows > 0 && c.lines == nil || batch.Len > 0 && batch.lines == nil || len(c.lines) > mostRuns {
		c.lines, batch.lines = nil, nil
	}
	for _, first := range batch.lines {
		c.lines = c.lines.add(c.rows+first.row, first.place)
	}
	for i, v := range batch.Columns {
		c.columns[i].Rows(v, 0, v.Len)
	}
	c.rows, batch.Batch = c.rows+batch.Len, nil
	c.spare.Put(batch)
	return nil
}

// grow trusts the estimate only once many rows have come, and only so far, since it may be wild.
func (c *Collect) grow(needed int) {
	const many, furthest = 64 << 10, 256
	if c.room = max(needed, 2*c.rows); needed > many {
		c.room = max(c.room, min(c.expected, furthest*needed))
	}
	for _, a := range c.columns {
		memory.AdviseHugePages(a.Reserve(c.room - c.rows))
	}
}

// Batch returns the rows, once they have all come.
func (c *Collect) Batch() *column.Batch {
	batch := &column.Batch{Len: c.rows}
	if c.lines != nil {
		batch.Origin = c.lines
	}
	for _, a := range c.columns {
		v := a.Finish()
		if cap(v.Data) > 2*len(v.Data) {
			v.Data = bytes.Clone(v.Data)
		}
		batch.Columns = append(batch.Columns, v)
	}
	return batch
}

// Consumer implements Sink.
func (c *Collect) Consumer() Consumer {
	return &collector{Collect: c, builders: make([]column.Builder, len(c.columns))}
}

type collector struct {
	*Collect
	ticket   int
	builders []column.Builder
	flat     column.Batch
}

func (c *collector) Begin() { c.ticket = c.order.Ticket() }
func (c *collector) Close() {}

func (c *collector) Push(ctx context.Context, batch *column.Batch) (err error) {
	c.flat = column.Batch{Len: batch.Len, Columns: append(c.flat.Columns[:0], batch.Columns...)}
	for i, v := range batch.Columns {
		if v.Dict != nil && len(v.Dict.Buffers) == 0 { // here it is done in parallel; long text is better shared
			c.flat.Columns[i] = gather.Flatten(&c.builders[i], v)
		}
	}
	w, _ := c.spare.Get().(*waitingBatch)
	if w.used > len(w.memory) {
		w.memory = make([]byte, w.used+w.used/4)
	}
	w.used, w.lines = 0, linesOf(batch)
	if w.Batch, err = gather.Clone(w, &c.flat); err != nil {
		return err
	}
	return c.order.Put(ctx, c.ticket, w, max(w.used, EmptyItemSize), false)
}

func (c *collector) End(ctx context.Context) error {
	return c.order.Put(ctx, c.ticket, nil, EmptyItemSize, true)
}
