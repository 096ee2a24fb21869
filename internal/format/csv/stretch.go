package csv

import (
	"cmp"
	"context"
)

// This file lets workers read and scan a file's chunks at once.
//
// A worker claims a stretch of bytes, and its chunk is the rows that end there. It guesses where the first of those starts from
// the text just before, then reads and scans from there. In its turn, the chunk before has been cut, so the true start is known.
// If the guess was right, as it nearly always is, the cut costs next to nothing. If not, the chunk is read again as a stream's
// would be, so no guess can change a row. The first chunk and the last are always read so.

// stretches hands out a file's bytes.
type stretches struct {
	from, end int64 // of the bytes that have not been claimed. from is 0 until the first chunk is cut
	size      int   // of a stretch
	reach     int   // how far before a stretch its first row is sought
	latest    *turn
}

// stretch is the bytes of the file between two offsets.
type stretch struct {
	ctx         context.Context
	from, to    int64
	before, own *turn
}

// turn is a stretch's time to be cut, in which the source's state is its own. Nil is one that has ended.
type turn struct {
	ended chan struct{}
	err   error // which ends every later turn too
}

func (t *turn) end(err error) {
	t.err = err
	close(t.ended)
}

func (t *turn) wait(ctx context.Context) error {
	if t == nil {
		return nil
	}
	select {
	case <-t.ended:
		return t.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// inStretches has the source read that way, if its text lies in a file as it is. A server is better read in order,
// and so are rows so long that the guesses would scan much of the file twice.
func (s *source) inStretches() *source {
	const leastReach, rowsInReach, longRow = 2 << 10, 4, 8 << 10
	if in := s.raw.in; s.encoding == nil && !in.IsStream() && !in.IsRemote() && s.rowBytes <= longRow {
		size := s.chunkSize() - margin
		reach := min(max(leastReach, rowsInReach*int(s.rowBytes)), size/2)
		if s.stretches = (&stretches{end: in.Size(), size: size - reach, reach: reach}); s.piece != nil {
			s.stretches.end = s.piece.to
		}
	}
	return s
}

// claim returns nil in place of the first stretch and of the last.
func (s *stretches) claim(ctx context.Context) *stretch {
	to := s.from + int64(s.size)
	if s.from == 0 || to >= s.end {
		return nil
	}
	next := &stretch{ctx, s.from, to, s.latest, &turn{ended: make(chan struct{})}}
	s.from, s.latest = to, next.own
	return next
}

// load makes the chunk of a stretch that has been claimed, and reports whether it has rows.
func (r *reader) load() (found bool, err error) {
	st := r.stretch
	if st == nil {
		return true, nil
	}
	guess, err := r.scanAhead(st)
	if err = cmp.Or(st.before.wait(st.ctx), err); err == nil {
		found, err = r.cutStretch(st, guess)
	}
	r.stretch = nil
	st.own.end(err)
	return found && err == nil, err
}

// scanAhead fills the chunk from where its first row seems to start, and returns that offset.
func (r *reader) scanAhead(st *stretch) (guess int64, err error) {
	c, reach := &r.chunk, r.stretches.reach
	scan := func(from, to int64) error {
		c.buffer = c.buffer[:margin+to-from]
		err := r.raw.in.ReadAt(c.buffer[margin:], from)
		c.shape.scan(c.buffer, r.dialect)
		return err
	}
	if c.buffer, err = r.env.Pool.Grow(c.buffer[:0], r.stretches.size+reach+2*margin+1); err != nil {
		return 0, err
	}
	guess = st.from - int64(reach)
	if err := scan(guess, st.from); err != nil {
		return 0, err
	}
	// A scan that starts on the wrong side of a quote soon finds its way, as it takes a closing quote for an ordinary character.
	c.shape.stray = 0
	guess += int64(r.cut(c, false) - margin)
	return guess, scan(guess, st.to)
}

// cutStretch is the stretch's turn.
func (r *reader) cutStretch(st *stretch, guess int64) (bool, error) {
	start := r.next.offset
	if r.piece != nil {
		start += r.piece.from
	}
	if r.atEOF || r.raw.offset >= st.to { // a long row has led an earlier chunk through it
		return false, nil
	}
	if guess == start {
		if took, err := r.take(&r.chunk); took || err != nil {
			r.raw.offset = st.to
			return true, err
		}
	}
	return r.cutNext(st.ctx, &r.chunk, int(min(st.to-start, maxChunk)))
}
