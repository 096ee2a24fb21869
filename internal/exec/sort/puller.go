package sort

import (
	"context"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
)

// chunk is a copy of a batch, with a key for each row that sorts as the row does.
type chunk struct {
	batch *column.Batch
	arena *memory.Arena
	users *atomic.Int32 // of the arena
	size  int
	from  int // the first row that has not been taken

	keys  []byte
	ends  []uint32                    // row i's key ends at ends[i+1]
	floor []byte                      // the latest key of earlier chunks, which rows before first share
	first []byte                      // the first key that is not null
	fault func(previous []byte) error // for that key's being too small
}

func (c *chunk) key(row int) []byte {
	if c.ends[row+1] == 0 {
		return c.floor
	}
	return c.keys[c.ends[row]:c.ends[row+1]]
}

func (c *chunk) release() {
	if c.users.Add(-1) == 0 {
		c.arena.Release()
	}
}

// span is rows of a chunk, whose memory it keeps in use.
type span struct {
	*chunk
	from, to int
}

func (s span) rows() *column.Batch {
	if s.to-s.from == s.batch.Len {
		return s.batch
	}
	return new(gather.Taker).Take(s.batch, gather.Range(nil, s.from, s.to))
}

// Piece is consecutive rows that have been taken from an input. Release must follow.
type Piece []span

// Release frees the rows.
func (p Piece) Release() {
	for _, s := range p {
		s.release()
	}
}

// Source returns the rows.
func (p Piece) Source() format.Source {
	return exec.Ranges(0, len(p), 1, func() exec.ReadRange {
		return func(i, _ int, push exec.Push) error { return push(p[i].rows()) }
	})
}

// puller lets chunks that are pushed by one run be pulled by another, with little read ahead.
type puller struct {
	bundleBytes int
	bundles     chan []*chunk
	err         error // once bundles is closed

	unsent     []*chunk
	unsentSize int
	pending    []*chunk
}

// send queues a chunk. One goroutine at a time may call it.
func (p *puller) send(ctx context.Context, c *chunk) error {
	if p.unsent, p.unsentSize = append(p.unsent, c), p.unsentSize+c.size; p.unsentSize < p.bundleBytes {
		return nil
	}
	return p.flush(ctx)
}

func (p *puller) flush(ctx context.Context) error {
	select {
	case p.bundles <- p.unsent:
		p.unsent, p.unsentSize = nil, 0
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// fill makes pending hold more than n chunks, and reports whether there were so many.
func (p *puller) fill(ctx context.Context, n int) (bool, error) {
	for len(p.pending) <= n {
		select {
		case bundle, ok := <-p.bundles:
			if !ok {
				return false, p.err
			}
			p.pending = append(p.pending, bundle...)
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	return true, nil
}

// take takes the first pending chunk's rows up to the given one.
func (p *puller) take(spans Piece, to int) Piece {
	c := p.pending[0]
	if to > c.from {
		c.users.Add(1)
		spans, c.from = append(spans, span{c, c.from, to}), to
	}
	if to == c.batch.Len {
		c.release()
		p.pending[0], p.pending = nil, p.pending[1:]
	}
	return spans
}

// takeWhile takes whole chunks that pass a test, until it has about size bytes.
func (p *puller) takeWhile(ctx context.Context, size int, test func(*chunk) bool) (spans Piece, err error) {
	for size > 0 {
		if more, err := p.fill(ctx, 0); !more || !test(p.pending[0]) {
			return spans, err
		}
		size -= p.pending[0].size
		spans = p.take(spans, p.pending[0].batch.Len)
	}
	return spans, nil
}

func anyChunk(*chunk) bool { return true }

// Reader implements format.Source, for the rows that have not been taken.
func (p *puller) Reader() format.Reader { return &pullReader{puller: p} }

type pullReader struct {
	*puller
	spans Piece
}

func (r *pullReader) Claim(ctx context.Context) (_ bool, err error) {
	r.spans, err = r.takeWhile(ctx, r.bundleBytes, anyChunk)
	return len(r.spans) > 0, err
}

func (r *pullReader) Read(push func(*column.Batch) error) (err error) {
	defer r.spans.Release()
	for i := 0; i < len(r.spans) && err == nil; i++ {
		err = push(r.spans[i].rows())
	}
	return err
}

func (*pullReader) Close() {}
