package exec

import (
	"bytes"
	"context"

	"slices"
	"sort"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

// SortedInput is a side of a merge join: rows that are said to be in order, and are checked as they come.
type SortedInput struct {
	Side *Side
	// Orders and Types are for the first of the side's keys. A key converts to its type before it is compared.
	Orders []key.Order
	Types  []column.Type
	// Hint says what to do about rows that are out of order.
	Hint string
	Run  func(context.Context, Sink) error

	chunks  chan *chunk
	err     error // once chunks is closed
	pending []*chunk
	last    []byte // the latest key
}

// chunk is a copy of a batch, with a key for each row that sorts as the row does.
type chunk struct {
	batch *column.Batch
	arena *memory.Arena
	users *atomic.Int32 // of the arena
	keys  []byte
	ends  []uint32 // row i's key ends at ends[i+1]
	from  int      // the first row that no window has taken
	first []byte   // the first key that is not null
	fault error    // for that key's being too small
	size  int
}

func (c *chunk) key(row int) []byte { return c.keys[c.ends[row]:c.ends[row+1]] }

func (c *chunk) release() {
	if c.users.Add(-1) == 0 {
		c.arena.Release()
	}
}

// start begins reading. stop must follow.
func (in *SortedInput) start(ctx context.Context, env Env) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	in.chunks = make(chan *chunk, 64)
	order := newSequencer(waitingRoom(env, 8<<20), func(c *chunk) error { return in.send(ctx, c) })
	go func() {
		defer close(in.chunks)
		defer spec.Recover(&in.err)
		in.err = in.Run(ctx, chunking{in, env, order})
	}()
	return func() {
		cancel()
		for c := range in.chunks {
			c.release()
		}
	}
}

func (in *SortedInput) send(ctx context.Context, c *chunk) error {
	if c == nil {
		return nil
	}
	if c.first != nil {
		if bytes.Compare(c.first, in.last) < 0 {
			return c.fault
		}
		in.last = append(in.last[:0], c.key(c.batch.Len-1)...)
	}
	select {
	case in.chunks <- c:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// fill makes pending hold more than n chunks, and reports whether there were so many.
func (in *SortedInput) fill(ctx context.Context, n int) (bool, error) {
	for len(in.pending) <= n {
		select {
		case c, ok := <-in.chunks:
			if !ok {
				return false, in.err
			}
			in.pending = append(in.pending, c)
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	return true, nil
}

// span is rows of a chunk, whose memory it keeps in use.
type span struct {
	*chunk
	from, to int
}

// takeThrough takes the rows whose keys are at most bound, which nil makes endless.
func (in *SortedInput) takeThrough(ctx context.Context, bound []byte) (spans []span, err error) {
	for {
		if more, err := in.fill(ctx, 0); !more {
			return spans, err
		}
		c := in.pending[0]
		to := c.batch.Len
		if bound != nil {
			to = c.from + sort.Search(to-c.from, func(i int) bool { return bytes.Compare(c.key(c.from+i), bound) > 0 })
		}
		if to > c.from {
			c.users.Add(1)
			spans, c.from = append(spans, span{c, c.from, to}), to
		}
		if to < c.batch.Len {
			return spans, nil
		}
		c.release()
		in.pending[0], in.pending = nil, in.pending[1:]
	}
}

type chunking struct {
	in    *SortedInput
	env   Env
	order *sequencer[*chunk]
}

func (c chunking) Consumer() Consumer {
	return &chunker{chunking: c, converters: make([]converter, len(c.in.Orders)), keys: make([]*column.Vector, len(c.in.Orders))}
}

type chunker struct {
	chunking
	ticket     int
	converters []converter
	keys       []*column.Vector
	bytes      []byte
	ends       []uint32
	arena      *memory.Arena
	users      *atomic.Int32
}

func (c *chunker) Begin() { c.ticket = c.order.ticket() }

func (c *chunker) End(ctx context.Context) error {
	return c.order.put(ctx, c.ticket, nil, emptyItemSize, true)
}

func (c *chunker) Close() {
	if c.arena != nil {
		(&chunk{arena: c.arena, users: c.users}).release()
		c.arena = nil
	}
}

func (c *chunker) Push(ctx context.Context, batch *column.Batch) error {
	first, err := c.encode(batch)
	if err != nil {
		return err
	}
	if c.arena == nil || c.arena.Size() > windowBytes(c.env)/2 {
		c.Close()
		c.arena, c.users = memory.NewArena(c.env.Pool), new(atomic.Int32)
		c.users.Add(1)
	}
	out, before := &chunk{arena: c.arena, users: c.users}, c.arena.Allocated()
	if out.batch, err = gather.Clone(c.arena, batch); err != nil {
		return err
	}
	both, err := c.arena.Alloc(4*len(c.ends) + len(c.bytes))
	if err != nil {
		return err
	}
	n := copy(both, column.AsBytes(c.ends))
	copy(both[n:], c.bytes)
	out.ends, out.keys, out.size = column.As[uint32](both[:n]), both[n:], c.arena.Allocated()-before
	if first >= 0 {
		out.first, out.fault = out.key(first), c.disorder(batch, first)
	}
	c.users.Add(1)
	return c.order.put(ctx, c.ticket, out, max(out.size, emptyItemSize), false)
}

// encode sets each row's key, and returns the first row that has one, or -1. A row that can match nothing may stand
// anywhere, so it takes the key of the row before it.
func (c *chunker) encode(batch *column.Batch) (first int, err error) {
	side := c.in.Side
	for i := range c.keys {
		var failure *spec.Error
		field := column.Field{Name: side.Schema[side.Keys[i]].Name, Type: c.in.Types[i]}
		c.converters[i].caster.RefusePadded = true
		if c.keys[i], failure = c.converters[i].convert(batch.Columns[side.Keys[i]], field, batch); failure != nil {
			return 0, failure.OrNull("pass --key-type")
		}
	}
	c.bytes, c.ends, first = c.bytes[:0], append(c.ends[:0], 0), -1
	var previous []byte
	for row := range batch.Len {
		start := len(c.bytes)
		if slices.ContainsFunc(c.keys, func(v *column.Vector) bool { return isEmpty(v, row) }) {
			c.bytes = append(c.bytes, previous...)
		} else {
			for i, v := range c.keys {
				c.bytes = c.in.Orders[i].Append(c.bytes, v, row)
			}
			if bytes.Compare(c.bytes[start:], previous) < 0 {
				return 0, c.disorder(batch, row)
			}
			if first < 0 {
				first = row
			}
		}
		previous, c.ends = c.bytes[start:], append(c.ends, uint32(len(c.bytes)))
	}
	return first, nil
}

func isEmpty(v *column.Vector, row int) bool {
	if v.IsNull(row) || !v.Type.Kind.HasViews() {
		return v.IsNull(row)
	}
	flat, entry := v.Entry(row)
	return flat.Views()[entry].Len() == 0
}

func (c *chunker) disorder(batch *column.Batch, row int) error {
	var cells [][]byte
	for _, v := range c.keys {
		cells = append(cells, column.AppendText(nil, v, row))
	}
	text := string(bytes.Join(cells, []byte(", ")))
	name := c.in.Side.Schema[c.in.Side.Keys[0]].Name
	return spec.BadCell(batch, name, &column.CellError{Row: row, Text: text, Problem: "is out of order"}).Hintf("%s", c.in.Hint)
}
