package storage

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"

	"github.com/tenon/tenon/internal/spec"
)

// Store is a file system and the place for its temporary files.
type Store struct {
	FS      FS
	TempDir string // the system's if empty
	S3      spec.S3
	// Transport, if not nil, makes the requests for URLs.
	Transport http.RoundTripper
}

const hiddenPrefix = ".tenon-"

func hiddenName(dir string) string {
	return filepath.Join(dir, fmt.Sprintf("%s%016x.tmp", hiddenPrefix, rand.Uint64()))
}

// createUnique creates a hidden file of a new name in dir.
func (s *Store) createUnique(dir string, mode fs.FileMode) (File, string, error) {
	for {
		path := hiddenName(dir)
		file, err := s.FS.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
		if !errors.Is(err, fs.ErrExist) {
			return file, path, err
		}
	}
}

// Temp is a temporary file that only its owner can read.
type Temp struct {
	fs        FS
	file      File
	dir, path string // path is empty once the file has no name
}

// Temp creates a temporary file. Where the system allows, it loses its name at once, so that no crash leaves it behind.
func (s *Store) Temp() (*Temp, error) {
	dir := s.TempDir
	if dir == "" {
		dir = os.TempDir()
	}
	file, path, err := s.createUnique(dir, 0o600)
	if err != nil {
		return nil, failure("write a temporary file", dir, err)
	}
	if s.FS.Remove(path) == nil {
		path = ""
	}
	return &Temp{s.FS, file, dir, path}, nil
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
