package orc

import (
	"github.com/tenon/tenon/internal/format/codec"
	"github.com/tenon/tenon/internal/memory"
)

// streamWriter compresses one stream after another, a chunk at a time. It keeps its first failure.
type streamWriter struct {
	pool       *memory.Pool
	compressor *codec.Compressor
	pending    []byte // callers append to it, and call drain now and then
	stored     []byte // from the pool
	err        error
}

// drain stores the whole chunks that are pending.
func (s *streamWriter) drain() {
	if whole := len(s.pending) / writtenChunkSize * writtenChunkSize; whole > 0 {
		s.store(s.pending[:whole])
		s.pending = s.pending[:copy(s.pending, s.pending[whole:])]
	}
}

// write appends data of any length, without holding more than a chunk of it.
func (s *streamWriter) write(data []byte) {
	for len(s.pending)+len(data) >= writtenChunkSize {
		n := max(writtenChunkSize-len(s.pending), 0)
		s.pending, data = append(s.pending, data[:n]...), data[n:]
		s.drain()
	}
	s.pending = append(s.pending, data...)
}

func (s *streamWriter) store(data []byte) {
	for len(data) > 0 && s.err == nil {
		chunk := data[:min(len(data), writtenChunkSize)]
		data, s.err = data[len(chunk):], s.storeChunk(chunk)
	}
}

func (s *streamWriter) storeChunk(chunk []byte) error {
	body, err := s.compressor.Compress(chunk)
	if err != nil {
		return err
	}
	header := 2 * len(body)
	if len(body) == 0 || len(body) >= len(chunk) {
		body, header = chunk, 2*len(chunk)+1
	}
	if s.stored, err = s.pool.Grow(s.stored, chunkHeaderSize+len(body)); err != nil {
		return err
	}
	if s.compressor.Codec != codec.None {
		s.stored = append(s.stored, byte(header), byte(header>>8), byte(header>>16))
	}
	s.stored = append(s.stored, body...)
	return nil
}

// finish returns the stream, which is valid until the next is written.
func (s *streamWriter) finish() ([]byte, error) {
	s.store(s.pending)
	stored := s.stored
	s.pending, s.stored = s.pending[:0], s.stored[:0]
	return stored, s.err
}

func (s *streamWriter) close() { s.pool.Put(s.stored) }
