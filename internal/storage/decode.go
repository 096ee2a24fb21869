package storage

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/tenon/tenon/internal/diag"
)

// Decode makes an input that has only been peeked at into the stream that decode makes of its bytes. An error of that
// stream's own is damage to the named encoding.
func (in *Input) Decode(name string, decode func(io.Reader) (io.Reader, error)) {
	raw := *in
	open := func() io.Reader {
		d := &decoder{name: name, decode: decode, path: in.Path, raw: &watchedReader{}}
		if raw.IsStream() {
			d.raw.Reader = io.MultiReader(bytes.NewReader(raw.peeked), blockingReader{raw.stream})
		} else {
			d.raw.Reader = bufio.NewReaderSize(io.NewSectionReader(raw.file, 0, raw.size), streamBuffer)
		}
		return d
	}
	in.file, in.size, in.peeked, in.decoded, in.stream = nil, 0, nil, true, &streamReader{reader: open()}
	if in.peekedAll, in.reopen = false, nil; !raw.IsStream() {
		in.reopen, in.packed = open, raw.size
	}
}

// IsDecoded reports whether the input's bytes are no longer those of its file.
func (in *Input) IsDecoded() bool { return in.decoded }

// Rereadable returns an input that is the stream that open gives, which it may call again to start from the beginning.
func Rereadable(name string, open func() io.Reader) *Input {
	return &Input{Path: name, stream: &streamReader{reader: open()}, reopen: open, decoded: true}
}

// Again returns an input from which the same bytes can be read while these are, or nil if a stream cannot start again.
func (in *Input) Again() *Input {
	switch {
	case !in.IsStream():
		return in
	case in.reopen == nil:
		return nil
	}
	return Rereadable(in.Path, in.reopen)
}

// rewind starts a stream again, if it can be and has been read past what was peeked.
func (in *Input) rewind(ctx context.Context) error {
	if in.reopen == nil || in.stream.total == len(in.peeked) {
		return nil
	}
	peeked := in.peeked
	in.stream, in.peeked = &streamReader{reader: in.reopen()}, nil
	_, err := in.Peek(ctx, len(peeked))
	return err
}

// Keep makes sure that an input can be scanned again from its start.
func (s *Store) Keep(ctx context.Context, in *Input) error {
	if in.reopen != nil {
		return nil
	}
	return s.Spool(ctx, in)
}

// blockingReader is for a goroutine that nobody waits for once a run has been cancelled.
type blockingReader struct{ *streamReader }

func (r blockingReader) Read(dst []byte) (int, error) { return r.read(context.Background(), dst) }

// watchedReader remembers its failure, which a decoder may report as its own.
type watchedReader struct {
	io.Reader
	failure error
}

func (r *watchedReader) Read(dst []byte) (int, error) {
	n, err := r.Reader.Read(dst)
	if err != nil && err != io.EOF { //nolint:errorlint // an error that wraps it is a failure
		r.failure = err
	}
	return n, err
}

type decoder struct {
	name, path string
	decode     func(io.Reader) (io.Reader, error)
	raw        *watchedReader
	decoded    io.Reader
}

func (d *decoder) Read(dst []byte) (n int, err error) {
	if d.decoded == nil {
		d.decoded, err = d.decode(d.raw)
	}
	if err == nil {
		if n, err = d.decoded.Read(dst); err == nil || err == io.EOF { //nolint:errorlint // only the bare error is a sound end
			return n, err
		}
	}
	if d.raw.failure != nil {
		return n, d.raw.failure
	} else if own, ok := errors.AsType[*diag.Error](err); ok {
		return n, own.In(d.path)
	}
	return n, diag.Errorf(diag.DataError, "the %s is damaged or cut off: %v", d.name, err).In(d.path)
}
