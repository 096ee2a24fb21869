package storage

import (
	"context"
	"io/fs"
	"os"
	"syscall"
)

// open is the FS's OpenFile for a file that exists, and may be a named pipe.
func (s *Store) open(ctx context.Context, path string, flag int) (File, error) {
	opened := s.unblock(ctx, path)
	file, err := s.FS.OpenFile(path, flag, 0)
	if opened(); err == nil && ctx.Err() != nil {
		_ = file.Close() // nothing was written
		return nil, ctx.Err()
	}
	return file, err
}

// unblock keeps the opening of a named pipe from waiting for its other end beyond ctx, by then becoming that end.
// Its result must be called once the opening has returned.
func (s *Store) unblock(ctx context.Context, path string) (opened func()) {
	returned, left := make(chan struct{}), make(chan struct{})
	forget := context.AfterFunc(ctx, func() {
		defer close(left)
		if info, err := s.FS.Stat(path); err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
			return
		}
		if end, err := s.FS.OpenFile(path, os.O_RDWR|syscall.O_NONBLOCK, 0); err == nil {
			<-returned
			_ = end.Close() // nothing was written
		}
	})
	return func() {
		if close(returned); !forget() {
			<-left
		}
	}
}
