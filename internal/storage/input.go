package storage

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/tenon/tenon/internal/diag"
)

// Input is a file or a stream. A file can be read any number of times, from any place, by any number of goroutines;
// a stream only once, until it is spooled.
type Input struct {
	Path string
	// Part is the sheet that its name asked for, if any.
	Part string
	// IsUnwrapped says that it has been cut down to its records, which a second table of it must not do again.
	IsUnwrapped bool

	file      io.ReaderAt // nil for a stream
	size      int64
	version   version
	packed    int64 // the size of the file that the stream is decoded from, if any
	stream    *streamReader
	peeked    []byte // bytes taken from stream that the next reader must see first
	peekedAll bool
	scanned   bool // beyond a peek
	close     []func() error
	decoded   bool
	remote    bool
	reopen    func() io.Reader // if not nil, starts the stream again
}

var errIsFolder = errors.New("it is a folder")

// Open opens a file. A pipe or a device becomes a stream.
func (s *Store) Open(ctx context.Context, path string) (*Input, error) {
	file, err := s.open(ctx, path, os.O_RDONLY)
	if err != nil {
		return nil, failure("read", path, err)
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = errIsFolder
	}
	if err != nil {
		_ = file.Close()
		return nil, failure("read", path, err)
	}
	in := &Input{Path: path, file: unchangedFile{unchanged{path, file, info}, file}, size: info.Size(), version: versionOf(info)}
	if !hasVersions(info) {
		in = &Input{Path: path, stream: &streamReader{reader: file}}
	}
	in.close = append(in.close, file.Close)
	return in, nil
}

// IsStream reports whether the input can be read only once.
func (in *Input) IsStream() bool { return in.file == nil }

// IsRemote reports whether each read at a new place waits for a server.
func (in *Input) IsRemote() bool { return in.remote }

// IsUsedUp reports whether the input is a stream that has been read beyond a peek.
func (in *Input) IsUsedUp() bool { return in.IsStream() && in.scanned && in.reopen == nil }

// Size returns the length of an input that is not a stream.
func (in *Input) Size() int64 { return in.size }

// IsUnsized reports whether nothing tells the input's length.
func (in *Input) IsUnsized() bool { return in.IsStream() && !in.peekedAll && in.packed <= 0 }

// LikelySize guesses the length of any input. One that gives no clue is taken to be large.
func (in *Input) LikelySize() int64 {
	const usualCompression, large = 5, 1 << 30
	switch {
	case !in.IsStream():
		return in.size
	case in.peekedAll:
		return int64(len(in.peeked))
	case in.packed > 0:
		return max(usualCompression*in.packed, int64(len(in.peeked)))
	}
	return large
}

// Peek returns the first n bytes, or all if there are fewer, without using them up. It must come before Fill.
func (in *Input) Peek(ctx context.Context, n int) ([]byte, error) {
	if have := len(in.peeked); n > have {
		more := make([]byte, n-have)
		size, err := in.fill(ctx, more, int64(have))
		if err != nil {
			return nil, err
		}
		in.peeked, in.peekedAll = append(in.peeked, more[:size]...), size < len(more)
	}
	return in.peeked[:min(n, len(in.peeked))], nil
}

// ReadAt fills dst from an input that is not a stream.
func (in *Input) ReadAt(dst []byte, offset int64) error {
	n, err := in.file.ReadAt(dst, offset)
	switch {
	case n == len(dst):
		return nil
	case errors.Is(err, io.EOF):
		return diag.Errorf(diag.DataError, "the file shrank while it was being read").In(in.Path)
	}
	return failure("read", in.Path, err)
}

// Fill reads from offset until dst is full or the input ends, and returns how much it read.
// A stream must be read in order, starting within what was peeked.
func (in *Input) Fill(ctx context.Context, dst []byte, offset int64) (int, error) {
	if !in.IsStream() { // which others may be reading
		return in.fill(ctx, dst, offset)
	}
	if in.scanned = true; offset < int64(in.stream.total) {
		if err := in.rewind(ctx); err != nil {
			return 0, err
		}
	}
	return in.fill(ctx, dst, offset)
}

func (in *Input) fill(ctx context.Context, dst []byte, offset int64) (int, error) {
	if !in.IsStream() {
		n := int(min(int64(len(dst)), in.size-offset))
		return n, in.ReadAt(dst[:n], offset)
	}
	n := copy(dst, in.peeked[min(offset, int64(len(in.peeked))):])
	for n < len(dst) {
		more, err := in.stream.read(ctx, dst[n:])
		if n += more; err == io.EOF { //nolint:errorlint // an error that wraps it is a failure
			break
		} else if err != nil {
			return n, failure("read", in.Path, err)
		}
	}
	return n, nil
}

// Spool copies a stream that has not been read to a temporary file, which then stands in for it. A file stays as it is.
func (s *Store) Spool(ctx context.Context, in *Input) error {
	if !in.IsStream() {
		return nil
	}
	if in.IsUsedUp() {
		return diag.Errorf(diag.UsageError, "the stream has already been read").In(in.Path).Hintf("to use its rows twice, collect them into a table")
	}
	temp, err := s.Temp()
	if err != nil {
		return err
	}
	in.close = append(in.close, temp.Close)
	buffer := make([]byte, streamBuffer)
	for n := len(buffer); n == len(buffer); in.size += int64(n) {
		if n, err = in.Fill(ctx, buffer, in.size); err != nil {
			return err
		}
		if err = temp.WriteAt(buffer[:n], in.size); err != nil {
			return err
		}
	}
	in.file = temp.file
	return nil
}

// AfterClose adds something to release with the input.
func (in *Input) AfterClose(release func() error) { in.close = append(in.close, release) }

// Close releases the input. A reader given to Stream stays open.
func (in *Input) Close() {
	for _, closeFile := range in.close {
		_ = closeFile() // nothing that was written is wanted
	}
}
