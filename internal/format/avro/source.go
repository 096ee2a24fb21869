package avro

import (
	"context"
	"errors"
	"fmt"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
)

const (
	// leastBlock is a block's two counts and its sync marker. The counts of a sound block take no more than this.
	leastBlock = 2 + syncSize
	// maxBlock keeps offsets within the 31 bits of a view.
	maxBlock = 1 << 30
)

const errLargeBlock unreadable = "a block is damaged, or holds more than 1GB, which is the most that Tenon reads"

// block is some rows, at buffer[from:to].
type block struct {
	number, rows int64 // the first is number 1
	from, to     int
}

// morsel is consecutive blocks, as they lie in the file.
type morsel struct {
	buffer []byte // from the pool, with padding to spare
	blocks []block
	before int64 // rows in earlier morsels
}

// source cuts a file into morsels. It reads straight through, so a stream serves as well as a file.
type source struct {
	*table
	env     format.Env // at the request's pace
	columns []int
	size    int // of a morsel, but for the rest of its last block

	offset       int64 // of the first byte not read
	blocks, rows int64 // so far
	ended        bool
}

func (t *table) Scan(request format.Request) (format.Source, error) {
	for _, position := range request.Columns {
		if refusal := t.row.children[position].refusal; refusal != "" {
			return nil, &diag.Error{
				Kind: diag.DataError, Place: diag.Place{Path: t.in.Path}, Column: t.schema[position].Name,
				Problem: diag.Plain(refusal), Hint: diag.Textf("leave it out, with %v", opt.Drop),
			}
		}
	}
	// The last block usually fits in the quarter that is left of a buffer.
	size := float64(t.env.Settings.MorselBytes) * 3 / 4
	if request.MorselRows > 0 {
		size = min(size, float64(request.MorselRows)*t.storedRow)
	}
	return &source{table: t, env: t.env.At(request.Pace), columns: request.Columns, size: max(int(size), 1), offset: t.start}, nil
}

// claim fills m with the next blocks, and reports whether there were any.
func (s *source) claim(ctx context.Context, m *morsel) (bool, error) {
	m.buffer, m.blocks, m.before = m.buffer[:0], m.blocks[:0], s.rows
	if err := s.fill(ctx, m, s.size); err != nil {
		return false, err
	}
	for at := 0; at < len(m.buffer); {
		b, err := s.nextBlock(ctx, m, at)
		if err != nil {
			return false, err
		}
		m.blocks, s.rows, at = append(m.blocks, b), s.rows+b.rows, b.to+syncSize
	}
	return len(m.blocks) > 0, nil
}

// nextBlock reads what is missing of the block that starts at the given place in m, and nothing beyond it.
func (s *source) nextBlock(ctx context.Context, m *morsel, at int) (b block, _ error) {
	s.blocks++
	if err := s.fill(ctx, m, at+leastBlock); err != nil {
		return b, err
	}
	c := cursor{data: m.buffer, at: at}
	rows, size := c.long(), c.long()
	switch unread := size + syncSize - int64(len(m.buffer)-c.at); {
	case len(m.buffer) < at+leastBlock:
		return b, s.cutOffInBlock()
	case c.err != nil || rows < 0 || size < 0:
		return b, s.failure(s.blocks, errors.New("its counts of rows and bytes are malformed"))
	case size > maxBlock:
		return b, s.failure(s.blocks, errLargeBlock)
	case !s.in.IsStream() && unread > s.in.Size()-s.offset:
		return b, s.cutOffInBlock()
	}
	b = block{number: s.blocks, rows: rows, from: c.at, to: c.at + int(size)}
	if err := s.fill(ctx, m, b.to+syncSize); err != nil {
		return b, err
	}
	switch {
	case len(m.buffer) < b.to+syncSize:
		return b, s.cutOffInBlock()
	case [syncSize]byte(m.buffer[b.to:]) != s.sync:
		return b, s.failure(b.number, errors.New("it does not end with the file's sync marker"))
	}
	return b, nil
}

func (s *source) cutOffInBlock() error {
	return s.cutOff(fmt.Sprint("block ", s.before().blocks+s.blocks))
}

// fill reads until m's buffer has size bytes, or the input ends. For a stream, whose length is not known, the buffer grows
// only as fast as bytes come to bear the size out.
func (s *source) fill(ctx context.Context, m *morsel, size int) (err error) {
	for len(m.buffer) < size && !s.ended {
		have, more := len(m.buffer), size-len(m.buffer)
		if s.in.IsStream() {
			more = min(more, max(have, s.size))
		}
		if s.end > 0 && s.end-s.offset < int64(more) {
			more, s.ended = int(s.end-s.offset), true
		}
		if m.buffer, err = s.env.Pool.Grow(m.buffer, more+padding); err != nil {
			return err
		}
		n, err := s.in.Fill(ctx, m.buffer[have:have+more], s.offset)
		if err != nil {
			return err
		}
		m.buffer, s.offset, s.ended = m.buffer[:have+n], s.offset+int64(n), s.ended || n < more
	}
	return nil
}

// failure returns the error for what went wrong in a block.
func (t *table) failure(block int64, cause error) *diag.Error {
	if failure, ok := errors.AsType[*diag.Error](cause); ok {
		return failure
	}
	if _, ok := errors.AsType[unreadable](cause); ok {
		return diag.Errorf(diag.DataError, "%v", cause).In(t.in.Path)
	}
	return diag.Errorf(diag.DataError, "block %d of the Avro file is damaged: %v", t.before().blocks+block, cause).In(t.before().path).
		Hintf("write or copy it again")
}
