package join

import (
	"context"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
)

// BytesPerRow is what a build row takes beyond its cells: its key, its place, and its share of the index.
const BytesPerRow = 52

// Overflow is the sink that fills a build side up to an allowance, and gives every later morsel to another sink.
type Overflow struct {
	Build       *BuildSide
	Allowance   int64
	ExtraPerRow int // what the join will need for each row, beyond holding it
	Rest        exec.Sink
	overflowed  atomic.Bool
}

// Full reports whether the build side has passed its allowance.
func (o *Overflow) Full() bool {
	if o.Build.bytes.Load()+o.Build.arrived.Load()*int64(BytesPerRow+o.ExtraPerRow) > o.Allowance {
		o.overflowed.Store(true)
	}
	return o.overflowed.Load()
}

// Consumer implements Sink.
func (o *Overflow) Consumer() exec.Consumer {
	return &overflowing{step: o, both: exec.Consumers{o.Build.Consumer(), o.Rest.Consumer()}}
}

type overflowing struct {
	step    *Overflow
	both    exec.Consumers
	current exec.Consumer
}

func (o *overflowing) Begin() {
	if o.current = o.both[0]; o.step.Full() {
		o.current = o.both[1]
	}
	o.current.Begin()
}

func (o *overflowing) Push(ctx context.Context, batch *column.Batch) error {
	return o.current.Push(ctx, batch)
}
func (o *overflowing) End(ctx context.Context) error { return o.current.End(ctx) }
func (o *overflowing) Close()                        { o.both.Close() }

// Replay pushes the build rows into sink as they came. The payload must have every column.
func (h *BuildSide) Replay(ctx context.Context, sink exec.Sink) error {
	from := make([]int, len(h.side.Schema))
	for i, position := range h.payload {
		from[position] = i
	}
	none := make(column.Bitmap, column.BitmapWords(h.Len()))
	return exec.Run(ctx, h.env, h.marked(none, false), &exec.Convert{Schema: h.side.Schema, From: from, Next: sink})
}
