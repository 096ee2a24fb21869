package sort

import (
	"bytes"
	"context"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/radix"
)

// collate pushes the rows of inputs that have one schema and one order into sink, in that order. Rows that tie go by input.
// It reads each input once, and holds little of any.
func collate(ctx context.Context, env exec.Env, inputs []*Input, sink exec.Sink) error {
	const leastMorsel = 4 << 10
	each, kinds := env, make([]atomic.Uint32, len(inputs[0].Orders))
	each.Settings.Threads = max(env.Settings.Threads/len(inputs), 1)
	each.Settings.MorselBytes = min(env.Settings.MorselBytes, max(int(env.Pool.Limit()/int64(128*len(inputs))), leastMorsel))
	for _, in := range inputs {
		in.kinds = kinds
		defer in.Start(ctx, each)()
	}
	return exec.Run(ctx, env, collation{env, inputs, pieceBytes(each)/2 + 1}, sink)
}

// collation is a source whose morsels are the rows of every input up to some key.
type collation struct {
	env    exec.Env
	inputs []*Input
	share  int // the bytes of one input's that a morsel has at most, but for a chunk
}

func (c collation) Reader() format.Reader {
	return &collator{collation: c, all: gather.NewBatchAppender(c.inputs[0].Schema)}
}

type collator struct {
	collation
	spans    Piece
	arrived  uint64
	arrivals []uint64
	keys     key.SortKeys
	sorter   radix.Sorter
	all      *gather.BatchAppender
	taker    gather.Taker
}

// Claim takes the share of the input whose share ends first, and the rows of the others that come before its end.
func (c *collator) Claim(ctx context.Context) (bool, error) {
	var bound []byte
	limiting, chunks := -1, 0
	for i, in := range c.inputs {
		n, size := 0, 0
		for ; size < c.share; n, size = n+1, size+in.pending[n].size {
			if more, err := in.fill(ctx, n); err != nil {
				return false, err
			} else if !more {
				break
			}
		}
		if n == 0 {
			continue
		}
		if last := in.pending[n-1]; limiting < 0 || bytes.Compare(last.key(last.batch.Len-1), bound) < 0 {
			limiting, chunks, bound = i, n, bytes.Clone(last.key(last.batch.Len-1))
		}
	}
	c.spans = c.spans[:0]
	for i, in := range c.inputs {
		for taken := 0; len(in.pending) > 0 && (i != limiting || taken < chunks); taken++ {
			chunk := in.pending[0]
			to := chunk.from + sort.Search(chunk.batch.Len-chunk.from, func(row int) bool {
				order := bytes.Compare(chunk.key(chunk.from+row), bound)
				return order > 0 || order == 0 && i > limiting
			})
			if c.spans = in.take(c.spans, to); to < chunk.batch.Len {
				break
			}
		}
	}
	return limiting >= 0, nil
}

func (c *collator) Read(push exec.Push) error {
	defer c.spans.Release()
	c.all.Reset()
	for _, s := range c.spans {
		c.all.Append(s.batch, s.from, s.to)
		c.arrivals = column.Resize(c.arrivals, s.to-s.from)
		for i := range c.arrivals {
			c.arrivals[i], c.arrived = c.arrived, c.arrived+1
		}
		c.keys.Make(s.to-s.from, c.arrivals, func(dst []byte, row int) []byte { return append(dst, s.key(s.from+row)...) })
		c.sorter.Add(c.keys.Bytes, c.keys.Ends)
	}
	all := c.all.Batch()
	for rows := range slices.Chunk(c.sorter.Sort(), c.env.Settings.BatchRows) {
		if err := push(c.taker.Take(all, rows)); err != nil {
			return err
		}
	}
	return nil
}

func (*collator) Close() {}
