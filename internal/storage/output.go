package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tenon/tenon/internal/spec"
)

// Output is a file that appears whole or not at all, or a stream that takes bytes as they come.
type Output struct {
	Path string
	// OutlastPipe drops what nobody is reading any more, in place of failing.
	OutlastPipe bool

	fs     FS
	writer io.Writer
	file   File   // nil once closed, and for a writer that the caller owns
	draft  string // the file being written; empty for a stream, and once it is committed or discarded
	target string // what draft becomes: Path, with links followed

	staged *stagedObject // of a file in a bucket, until it is sealed
	upload *upload       // what committing completes, in a bucket

	isNew            bool // nothing had its name
	replaces         bool // a folder that exists
	overwrite        bool // even if that is not empty
	written, flushed int64
}

// To returns an output that writes to writer, for as long as ctx lasts.
func To(ctx context.Context, name string, writer io.Writer) *Output {
	return &Output{Path: name, writer: &streamWriter{ctx: ctx, writer: writer}}
}

// Create starts an output. Until Commit, the bytes go to a hidden file on the same file system, and no folder is made.
// A device or a pipe is written directly.
func (s *Store) Create(ctx context.Context, path string, overwrite bool) (*Output, error) {
	info, err := s.FS.Stat(path)
	exists := err == nil
	switch {
	case exists && info.IsDir(), path == "" || os.IsPathSeparator(path[len(path)-1]):
		return nil, isFolderError(path)
	case exists && (!info.Mode().IsRegular() || isDescriptor(path)):
		file, err := s.FS.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return nil, failure("write", path, err)
		}
		return &Output{Path: path, writer: &streamWriter{ctx: ctx, writer: file}, file: file}, nil
	case exists && !overwrite:
		return nil, existsError(path)
	case !exists && !errors.Is(err, fs.ErrNotExist):
		return nil, failure("write", path, err)
	}
	mode := fs.FileMode(0o666)
	if exists {
		mode = info.Mode().Perm()
	}
	out := &Output{Path: path, fs: s.FS, target: s.followLinks(path), isNew: !exists}
	if out.file, out.draft, err = s.createUnique(s.nearestFolder(out.target), mode); err != nil {
		return nil, failure("write", path, err)
	}
	if exists {
		_ = out.file.Chmod(mode) // restores what the umask took; some file systems have no modes
	}
	out.writer = out.file
	return out, nil
}

func isFolderError(path string) error {
	return spec.Errorf(spec.UsageError, "cannot write: it is a folder").In(path).Hintf("name a file")
}

func existsError(path string) error {
	err := spec.Errorf(spec.IOError, "the file exists").In(path).Hintf("to replace it, leave out --no-overwrite")
	err.Cause = fs.ErrExist
	return err
}

// isDescriptor reports whether path names one of the process's open files, which must not be replaced.
func isDescriptor(path string) bool {
	return path == "/dev/stdout" || path == "/dev/stderr" ||
		strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

func (s *Store) followLinks(path string) string {
	const maxLinks = 40
	for range maxLinks {
		target, err := s.FS.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.Split(path) // not cleaned, since the folder may be a link too
			target = dir + target
		}
		path = target
	}
	return path
}

func (s *Store) nearestFolder(path string) string {
	for {
		dir := folderOf(path)
		if _, err := s.FS.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == path {
			return dir
		}
		path = dir
	}
}

// IsStream reports whether bytes, once written, cannot be taken back.
func (o *Output) IsStream() bool { return o.target == "" }

// writebackStep is how many bytes gather before the disk is told to start on them, so that the last sync is short.
const writebackStep = 16 << 20

// Write appends to the output. It serves one goroutine at a time.
func (o *Output) Write(data []byte) (int, error) {
	n, err := o.writer.Write(data)
	if o.OutlastPipe && errors.Is(err, syscall.EPIPE) {
		o.writer = io.Discard
		return len(data), nil
	}
	if err != nil {
		return n, failure("write", o.Path, err)
	}
	if o.written += int64(n); o.written-o.flushed >= writebackStep && !o.IsStream() {
		startWriteback(o.file, o.flushed, o.written-o.flushed)
		o.flushed = o.written
	}
	return n, nil
}

// Commit puts outputs in their places. None is moved until all are safely on disk, and if one then cannot be, the files
// that replaced none are taken back.
func Commit(outputs ...*Output) error {
	for _, step := range []func(*Output) error{(*Output).seal, (*Output).makeFolder, (*Output).rename} {
		for _, out := range outputs {
			if err := step(out); err != nil {
				takeBack(outputs)
				return failure("write", out.Path, err)
			}
		}
	}
	return nil
}

func takeBack(outputs []*Output) {
	for _, out := range outputs {
		if out.isNew && out.draft == "" {
			_ = out.fs.Remove(out.target) // the failure that led here is the one to report
		}
	}
}

func (o *Output) seal() error {
	if o.staged != nil {
		defer o.unstage()
		return o.staged.send()
	}
	if o.file == nil {
		return nil
	}
	if !o.IsStream() {
		if err := o.file.Sync(); err != nil && !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
			return err
		}
	}
	file := o.file
	o.file = nil
	return file.Close()
}

func (o *Output) makeFolder() error {
	if o.IsStream() || o.upload != nil {
		return nil
	}
	return o.fs.MkdirAll(folderOf(o.target))
}

func (o *Output) rename() error {
	if o.IsStream() {
		return nil
	}
	if o.upload != nil {
		return o.upload.complete()
	}
	move := func() error { return o.fs.Rename(o.draft, o.target) }
	if o.replaces {
		move = o.replaceFolder
	}
	if err := move(); err != nil {
		return err
	}
	o.draft = ""
	// This makes the rename last through a power cut. The output is in place either way, and not every system can.
	if dir, err := o.fs.OpenFile(folderOf(o.target), os.O_RDONLY, 0); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return nil
}

func (o *Output) unstage() {
	if o.staged != nil {
		_ = o.staged.temp.Close()
		o.staged = nil
	}
}

// Discard deletes whatever has not been committed.
func (o *Output) Discard() {
	if o.unstage(); o.upload != nil {
		o.upload.abandon()
	}
	if o.file != nil {
		_ = o.file.Close()
	}
	if o.draft != "" {
		_ = o.fs.RemoveAll(o.draft)
	}
	o.file, o.draft = nil, ""
}
