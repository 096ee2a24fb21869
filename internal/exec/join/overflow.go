package join

import (
	"context"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
)

// BytesPerRow is what a build row takes beyond its cells: its key, its place, and its share of the index.
const BytesPerRow = 52

// overflow is the sink that fills a build side up to an allowance, and gives every later morsel to another sink.
type overflow struct {
	build      *BuildSide
	allowance  int64
	perRow     int              // what the join will need for each row, beyond its cells
	rest       func() exec.Sink // called by each worker that needs it
	overflowed atomic.Bool
}

// held returns what the join needs for the rows so far.
func (o *overflow) held() int64 { return o.build.bytes.Load() + o.build.arrived.Load()*int64(o.perRow) }

// full reports whether the build side has passed its allowance.
func (o *overflow) full() bool {
	if o.held() > o.allowance {
		o.overflowed.Store(true)
	}
	return o.overflowed.Load()
}

func (o *overflow) Consumer() exec.Consumer {
	return &overflowing{Consumer: o.build.Consumer(), step: o}
}

type overflowing struct {
	exec.Consumer
	step     *overflow
	diverted bool
}

func (o *overflowing) Begin() {
	if !o.diverted && o.step.full() {
		o.Close()
		o.Consumer, o.diverted = o.step.rest().Consumer(), true
	}
	o.Consumer.Begin()
}

// Replay pushes the build rows into sink as they came. The payload must have every column.
func (h *BuildSide) Replay(ctx context.Context, sink exec.Sink) error {
	from := make([]int, len(h.side.Schema))
	for i, position := range h.payload {
		from[position] = i
	}
	none := make(column.Bitmap, column.BitmapWords(h.Len()))
	return exec.Run(ctx, h.env, h.marked(none, false), &exec.Convert{Schema: h.side.Schema, From: from, Next: sink})
}
