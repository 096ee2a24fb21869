package sort

import (
	"bytes"
	"context"
	"slices"
	"sort"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/radix"
	"github.com/tenon/tenon/internal/spill"
)

// collate pushes the rows of inputs that have one schema and one order into sink, in that order. Rows that tie go by input.
// It reads each input once. If they are too many to read at once, it first merges neighbours into longer runs, which wait in a buffer.
func collate(ctx context.Context, env exec.Env, like Input, runs []func(context.Context, exec.Sink) error, sink exec.Sink) error {
	var earlier *spill.Buffer
	for most := fanIn(env, len(like.Schema)); len(runs) > most; {
		buffer, rows := spill.NewBuffer(env, like.Schema), new(exec.Count)
		defer buffer.Release()
		var longer []func(context.Context, exec.Sink) error
		for some := range slices.Chunk(runs, most) {
			from := int(rows.Rows())
			if err := collateAtOnce(ctx, env, like, some, exec.Tee{rows, buffer}); err != nil {
				return err
			}
			to := int(rows.Rows())
			longer = append(longer, func(ctx context.Context, sink exec.Sink) error {
				// A morsel of a page or two is all that each run then has loaded.
				return exec.Run(ctx, env.At(format.Pace{Threads: 1}), buffer.Ranges(from, to, env.Settings.BatchRows, func(r *spill.BufferReader) exec.ReadRange {
					return func(from, to int, push exec.Push) error { return r.Read(int64(from), int64(to), push) }
				}), sink)
			})
		}
		if buffer.Seal(); earlier != nil {
			earlier.Release()
		}
		runs, earlier = longer, buffer
	}
	return collateAtOnce(ctx, env, like, runs, sink)
}

// fanIn returns how many inputs to read at once. Each has buffers and perhaps a descriptor, and each morsel looks at all of them.
func fanIn(env exec.Env, columns int) int {
	const least, most, inputBytes, columnBytes = 2, 128, 2 << 20, 2 << 10
	return int(min(max(env.Pool.Limit()/int64(inputBytes+columns*columnBytes), least), most))
}

func collateAtOnce(ctx context.Context, env exec.Env, like Input, runs []func(context.Context, exec.Sink) error, sink exec.Sink) error {
	const leastMorsel = 4 << 10
	each, inputs := env, make([]*Input, len(runs))
	each.Settings.Threads = max(env.Settings.Threads/len(inputs), 1)
	each.Settings.MorselBytes = min(env.Settings.MorselBytes, max(int(env.Pool.Limit()/int64(128*len(inputs))), leastMorsel))
	for i, run := range runs {
		inputs[i] = new(like)
		inputs[i].Run = run
		defer inputs[i].Start(ctx, each)()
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
