package storage

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/tenon/tenon/internal/spec"
)

// Store is a file system and the place for its temporary files.
type Store struct {
	FS      FS
	TempDir string // the system's if empty
	S3      spec.S3
	// Transport, if not nil, makes the requests for URLs.
	Transport http.RoundTripper

	tempsSwept atomic.Bool
}

// Temp is a temporary file that only its owner can read.
type Temp struct {
	fs        FS
	file      File
	dir, path string // path is empty once the file has no name
}

const tempPrefix = hiddenPrefix + "spill-"

// Temp creates a temporary file. Where the system allows, it has no name or loses it at once, so that no crash leaves it behind.
func (s *Store) Temp() (*Temp, error) {
	dir := cmp.Or(s.TempDir, os.TempDir())
	if file, err := s.FS.OpenNameless(dir); err == nil {
		return &Temp{fs: s.FS, file: file, dir: dir}, nil
	}
	if !s.tempsSwept.Swap(true) {
		s.sweepTemps(dir)
	}
	path := filepath.Join(dir, randomName(tempPrefix))
	file, err := s.FS.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, failure("write a temporary file", dir, err)
	}
	if err := s.FS.Remove(path); err == nil || errors.Is(err, fs.ErrNotExist) {
		path = ""
	}
	return &Temp{s.FS, file, dir, path}, nil
}

// sweepTemps removes the temporary files that killed runs left. It cannot harm a run that lives: that has its file open,
// so the name is either of no use to it or, on Windows, not removed.
func (s *Store) sweepTemps(dir string) {
	names, _ := s.FS.Names(dir, 0) // what cannot be cleared now can wait
	for _, name := range names {
		if isRandomName(name, tempPrefix) {
			_ = s.FS.Remove(filepath.Join(dir, name))
		}
	}
}

// WriteAt writes data at an offset. It is safe for concurrent use, as is ReadAt.
func (t *Temp) WriteAt(data []byte, offset int64) error {
	if _, err := t.file.WriteAt(data, offset); err != nil {
		return failure("write a temporary file", t.dir, err)
	}
	return nil
}

// ReadAt fills dst from an offset.
func (t *Temp) ReadAt(dst []byte, offset int64) error {
	if n, err := t.file.ReadAt(dst, offset); n < len(dst) {
		return failure("read a temporary file", t.dir, err)
	}
	return nil
}

// Prefetch has the system start to read some bytes, if they have left its cache.
func (t *Temp) Prefetch(offset, size int64) { startReading(t.file, offset, size) }

// CopyTo writes size bytes, from an offset, to out. With a size of 0, t may be nil.
func (t *Temp) CopyTo(out io.Writer, offset, size int64) error {
	buffer := make([]byte, min(size, streamBuffer))
	for end := offset + size; offset < end; offset += int64(len(buffer)) {
		buffer = buffer[:min(int64(len(buffer)), end-offset)]
		if err := t.ReadAt(buffer, offset); err != nil {
			return err
		}
		if _, err := out.Write(buffer); err != nil {
			return err
		}
	}
	return nil
}

// Close deletes the file.
func (t *Temp) Close() error {
	err := t.file.Close()
	if t.path != "" {
		err = errors.Join(err, t.fs.Remove(t.path))
	}
	return err
}
