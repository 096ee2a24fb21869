package orc

import (
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/format/codec"
)

var errShortStream = errors.New("a stream ends too soon")

// padding is the capacity after a stream's bytes, so that whole words can be loaded up to their end.
const padding = 16

// extent is a range of the file's bytes.
type extent struct{ start, end int64 }

// chunkReader is what one worker's streams share.
type chunkReader struct {
	*table
	decompressor     codec.Decompressor
	stored, expanded []byte
	run              []int64 // of integers, while it is decoded
}

func (c *chunkReader) close() {
	c.env.Pool.Put(c.stored)
	c.env.Pool.Put(c.expanded)
}

// readWhole returns all that a stream of metadata holds, on Go's heap.
func (c *chunkReader) readWhole(where extent) ([]byte, error) {
	const maxMetadata = 256 << 20
	var s stream
	defer s.close()
	s.open(c, where)
	data, err := s.peek(maxMetadata)
	if len(data) >= maxMetadata {
		return nil, unsupported("the ORC file has more than 256 MB of metadata in one piece")
	}
	return slices.Clone(data), err
}

// stream is a place in one of a column's streams. It holds little more than a chunk, unless more is asked for at once.
type stream struct {
	chunks *chunkReader
	extent
	next   int64 // where the first chunk that has not been loaded lies
	buffer []byte
	at     int
}

func (s *stream) open(chunks *chunkReader, where extent) {
	*s = stream{chunks: chunks, extent: where, next: where.start, buffer: s.buffer[:0]}
}

func (s *stream) close() {
	if s.chunks != nil {
		s.chunks.env.Pool.Put(s.buffer)
	}
}

// peek returns the bytes ahead: at least n, unless the stream ends first. They are padded, and valid until the next peek.
func (s *stream) peek(n int) (_ []byte, err error) {
	if len(s.buffer)-s.at < n && s.next < s.end {
		s.buffer, s.at = s.buffer[:copy(s.buffer, s.buffer[s.at:])], 0
		for len(s.buffer) < n && s.next < s.end && err == nil {
			err = s.load(n - len(s.buffer))
		}
	}
	return s.buffer[s.at:], err
}

// take is peek for exactly n bytes, which it passes.
func (s *stream) take(n int) ([]byte, error) {
	data, err := s.peek(n)
	if err != nil {
		return nil, err
	}
	if len(data) < n {
		return nil, errShortStream
	}
	s.at += n
	return data[:n], nil
}

// load appends a chunk to the buffer. Without compression there are no chunks, and it appends at least what is wanted.
func (s *stream) load(wanted int) (err error) {
	const leastRead = 48 << 10
	c := s.chunks
	if c.codec == codec.None {
		return s.loadPlain(int(min(int64(max(wanted, leastRead)), s.end-s.next)))
	}
	if c.stored, err = c.env.Pool.Grow(c.stored[:0], chunkHeaderSize); err != nil {
		return err
	}
	header := c.stored[:chunkHeaderSize]
	if err := c.in.ReadAt(header, s.next); err != nil {
		return err
	}
	size := int(header[0])>>1 | int(header[1])<<7 | int(header[2])<<15
	if s.next += chunkHeaderSize; int64(size) > s.end-s.next {
		return errShortStream
	}
	if header[0]&1 != 0 {
		return s.loadPlain(size)
	}
	chunk, err := c.expand(s.next, size)
	if err != nil {
		return err
	}
	if s.buffer, err = c.env.Pool.Grow(s.buffer, len(chunk)+padding); err == nil {
		s.buffer, s.next = append(s.buffer, chunk...), s.next+int64(size)
	}
	return err
}

func (s *stream) loadPlain(size int) (err error) {
	if s.buffer, err = s.chunks.env.Pool.Grow(s.buffer, size+padding); err != nil {
		return err
	}
	s.buffer, s.next = s.buffer[:len(s.buffer)+size], s.next+int64(size)
	return s.chunks.in.ReadAt(s.buffer[len(s.buffer)-size:], s.next-int64(size))
}

// expand decompresses into memory of its own, because a chunk does not tell its size, and most streams need far less
// room than a chunk may take.
func (c *chunkReader) expand(offset int64, size int) (_ []byte, err error) {
	if c.stored, err = c.env.Pool.Grow(c.stored[:0], size); err != nil {
		return nil, err
	}
	if c.expanded, err = c.env.Pool.Grow(c.expanded[:0], c.chunkSize); err != nil {
		return nil, err
	}
	if err := c.in.ReadAt(c.stored[:size], offset); err != nil {
		return nil, err
	}
	if size, err = c.decompressor.Decompress(c.expanded[:cap(c.expanded)], c.stored[:size], c.codec); err != nil {
		return nil, err
	}
	return c.expanded[:size], nil
}

// positions are what is left of an entry of an index. Each stream of the column takes its own from the front.
type positions []uint64

var errBadIndex = errors.New("its index does not match its streams")

func (p *positions) next(most int64) (int64, error) {
	if len(*p) == 0 || (*p)[0] > uint64(most) {
		return 0, errBadIndex
	}
	position := (*p)[0]
	*p = (*p)[1:]
	return int64(position), nil
}

func (s *stream) seek(p *positions) error {
	offset, err := p.next(s.end - s.start)
	s.next, s.buffer, s.at = s.start+offset, s.buffer[:0], 0
	if err != nil || s.chunks.codec == codec.None {
		return err
	}
	within, err := p.next(maxChunkSize)
	if err == nil {
		_, err = s.take(int(within))
	}
	return err
}
