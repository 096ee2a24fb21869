package exec

import (
	"context"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
)

// HeldPerRow is what a held row takes beyond its cells: its key, its place, and its share of the index.
const HeldPerRow = 52

// Overflow is the sink that fills a held side up to an allowance, and gives every later morsel to another sink.
type Overflow struct {
	Held        *Held
	Allowance   int64
	ExtraPerRow int // what the join will need for each row, beyond holding it
	Rest        Sink
	overflowed  atomic.Bool
}

// Full reports whether the held side has passed its allowance.
func (o *Overflow) Full() bool {
	if o.Held.bytes.Load()+o.Held.arrived.Load()*int64(HeldPerRow+o.ExtraPerRow) > o.Allowance {
		o.overflowed.Store(true)
	}
	return o.overflowed.Load()
}

// Consumer implements Sink.
func (o *Overflow) Consumer() Consumer {
	return &overflowing{stage: o, both: tee{o.Held.Consumer(), o.Rest.Consumer()}}
}

type overflowing struct {
	stage   *Overflow
	both    tee
	current Consumer
}

func (o *overflowing) Begin() {
	if o.current = o.both[0]; o.stage.Full() {
		o.current = o.both[1]
	}
	o.current.Begin()
}

func (o *overflowing) Push(ctx context.Context, batch *column.Batch) error {
	return o.current.Push(ctx, batch)
}
func (o *overflowing) End(ctx context.Context) error { return o.current.End(ctx) }
func (o *overflowing) Close()                        { o.both.Close() }

// Replay pushes the held rows into sink as they came. The payload must have every column.
func (h *Held) Replay(ctx context.Context, sink Sink) error {
	from := make([]int, len(h.side.Schema))
	for i, position := range h.payload {
		from[position] = i
	}
	none := make(column.Bitmap, column.BitmapWords(h.Len()))
	return Run(ctx, h.env, h.marked(none, false), &Project{Schema: h.side.Schema, From: from, Next: sink})
}
