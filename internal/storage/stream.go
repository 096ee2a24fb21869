package storage

import (
	"bytes"
	"context"
	"io"
	"sync/atomic"

	"github.com/tenon/tenon/internal/diag"
)

// streamBuffer is the most that one read of a stream asks for.
const streamBuffer = 256 << 10

// await runs call on another goroutine, since a call on a pipe may block for ever, and gives up when ctx ends.
// The call may then finish after the run has, so it must touch only memory of its own.
func await(ctx context.Context, call func() (int, error)) (int, error) {
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() { done <- err }()
		defer diag.Blame(&err, "stream")
		n, err = call()
	}()
	select {
	case err := <-done:
		return n, err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// streamReader reads a stream for as long as a context lasts.
type streamReader struct {
	reader io.Reader
	buffer []byte
	unread bytes.Reader
	err    error
	total  int // bytes passed on
}

func (r *streamReader) read(ctx context.Context, dst []byte) (int, error) {
	for r.unread.Len() == 0 {
		if r.err != nil {
			return 0, r.err
		}
		if r.buffer == nil {
			r.buffer = make([]byte, streamBuffer)
		}
		var n int
		n, r.err = await(ctx, func() (int, error) { return r.reader.Read(r.buffer) })
		r.unread.Reset(r.buffer[:n])
	}
	n, err := r.unread.Read(dst)
	r.total += n
	return n, err
}

// streamWriter writes a stream for as long as a context lasts.
type streamWriter struct {
	ctx    context.Context
	writer io.Writer
	buffer []byte
}

func (w *streamWriter) Write(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	if w.ctx.Done() == nil {
		return w.writer.Write(data)
	}
	w.buffer = append(w.buffer[:0], data...)
	return await(w.ctx, func() (int, error) { return w.writer.Write(w.buffer) })
}

// Shared is a stream that several runs may open, one after another, for as long as they only peek at it.
// Any later run is refused, where it would otherwise start in the middle.
type Shared struct {
	io.Reader
	taken  atomic.Bool
	stream *streamReader
	peeked []byte
}

// Stream returns an input that reads from reader, which may come from Share.
func Stream(name string, reader io.Reader) (*Input, error) {
	state, isFile := asItIs(name, reader)
	if file, ok := reader.(*section); ok && isFile {
		return &Input{Path: name, file: unchangedFile{state, file}, size: file.Size()}, nil
	} else if ok {
		return &Input{Path: name, file: file, size: file.Size()}, nil
	}
	in := &Input{Path: name, stream: &streamReader{reader: reader}}
	if isFile {
		in.stream.reader = unchangedStream{state, reader}
	}
	shared, ok := reader.(*Shared)
	if !ok {
		return in, nil
	}
	if shared.taken.Swap(true) {
		return nil, diag.Errorf(diag.UsageError, "the stream has already been read").In(name).
			Hintf("to use its rows twice, collect them into a table")
	}
	if shared.stream != nil {
		in.stream, in.peeked = shared.stream, shared.peeked
	}
	in.close = append(in.close, func() error {
		if !in.scanned && in.stream.total == len(in.peeked) {
			shared.stream, shared.peeked = in.stream, in.peeked
			shared.taken.Store(false)
		}
		return nil
	})
	return in, nil
}
