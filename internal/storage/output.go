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

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
)

// Output is a file that appears whole or not at all, or a stream that takes bytes as they come.
type Output struct {
	Path string
	// OutlastPipe drops what nobody is reading any more, in place of failing.
	OutlastPipe bool

	fs        FS
	writer    io.Writer
	file      File   // nil once closed, and for a writer that the caller owns
	temporary string // the file or the folder being written, in staging
	target    string // what temporary becomes: Path, with links followed

	staging       *stagingFolder // nil for a stream, and once it is discarded
	sharesStaging bool

	staged *stagedObject // of a file in a bucket, until it is sealed
	// Transaction, if not nil, is what committing completes, in a database.
	Transaction Transaction
	upload      *upload // what committing completes, in a bucket

	isNew            bool // nothing had its name
	isFolder         bool
	replaces         bool // a folder that exists
	overwrite        bool // a file, or a folder that is not empty
	written, flushed int64
	releases         []func()
}

// To returns an output that writes to writer, for as long as ctx lasts.
func To(ctx context.Context, name string, writer io.Writer) *Output {
	return &Output{Path: name, writer: &streamWriter{ctx: ctx, writer: writer}}
}

// Transaction is rows that wait in a database, unseen.
type Transaction interface {
	Commit() error
	// Discard may follow Commit, and may be called again.
	Discard()
}

// Transacted returns an output that takes no bytes, and commits a transaction. Two that have one identity overlap.
func Transacted(name, identity string, t Transaction) *Output {
	return &Output{Path: name, Transaction: t, target: identity, isNew: true}
}

// Create starts an output. Until Commit, the bytes go to a staging folder on the same file system, and no other folder is made.
// A device or a pipe is written directly. Discard must follow.
func (s *Store) Create(ctx context.Context, path string, overwrite bool) (*Output, error) {
	return s.create(ctx, path, overwrite, nil)
}

// create takes a staging folder that other outputs share, or nil.
func (s *Store) create(ctx context.Context, path string, overwrite bool, shared *stagingFolder) (*Output, error) {
	info, err := s.FS.Stat(path)
	exists := err == nil
	switch {
	case exists && info.IsDir(), path == "" || os.IsPathSeparator(path[len(path)-1]):
		return nil, isFolderError(path)
	case exists && (!info.Mode().IsRegular() || isDescriptor(path)):
		file, err := s.open(ctx, path, os.O_WRONLY|os.O_APPEND)
		if err != nil {
			return nil, failure("write", path, err)
		}
		return &Output{Path: path, writer: &streamWriter{ctx: ctx, writer: file}, file: file}, nil
	case exists && !overwrite:
		if shared == nil {
			s.sweep(path) // the run that made it may have been killed before it could clear up
		}
		return nil, existsError(path)
	case !exists && !errors.Is(err, fs.ErrNotExist):
		return nil, failure("write", path, err)
	}
	mode := fs.FileMode(0o666)
	if exists {
		mode = info.Mode().Perm() & 0o700 // until it has its group
	}
	out := &Output{Path: path, fs: s.FS, isNew: !exists, overwrite: overwrite, staging: shared, sharesStaging: shared != nil}
	if out.target, err = s.followLinks(path); err == nil && shared == nil {
		out.staging, err = s.stagingFor(out.target)
	}
	if err == nil {
		out.temporary = out.staging.newPath()
		out.file, err = s.FS.OpenFile(out.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	}
	if err != nil {
		out.Discard()
		return nil, failure("write", path, err)
	}
	if exists {
		inherit(out.file, info, info.Mode().Perm())
	}
	out.writer = fileWriter{ctx, out.file}
	return out, nil
}

// inherit gives a temporary file a mode, with the group and, where that is allowed, the owner of what it replaces. If it must stay in
// another group, that one may do no more than everybody could.
func inherit(temporary File, old fs.FileInfo, mode fs.FileMode) {
	if user, group, ok := ownerOf(old); ok && temporary.Chown(user, group) != nil && temporary.Chown(-1, group) != nil {
		mode &^= 0o070 &^ (mode << 3)
	}
	_ = temporary.Chmod(mode) // some file systems have no modes
}

// fileWriter writes a file for as long as a context lasts.
type fileWriter struct {
	ctx  context.Context
	file File
}

func (w fileWriter) Write(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.file.Write(data)
}

func isFolderError(path string) error {
	return diag.Errorf(diag.UsageError, "cannot write: it is a folder").In(path).Hintf("name a file")
}

func existsError(path string) error {
	err := diag.Errorf(diag.IOError, "the file exists").In(path).Hintf("to replace it, leave out %v", opt.NoOverwrite)
	err.Cause = fs.ErrExist
	return err
}

// isDescriptor reports whether path names one of the process's open files, which must not be replaced.
func isDescriptor(path string) bool {
	return path == "/dev/stdout" || path == "/dev/stderr" ||
		strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

func (s *Store) followLinks(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		info, err := s.FS.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode()&fs.ModeSymlink == 0 {
			return path, nil
		} else if err != nil {
			return "", err
		}
		target, err := s.FS.Readlink(path)
		if err != nil {
			return "", err
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.Split(path) // not cleaned, since the folder may be a link too
			target = dir + target
		}
		path = target
	}
	return "", syscall.ELOOP
}

// stagingFor clears what killed runs left for a path, and makes a staging folder in the nearest folder above it that exists.
func (s *Store) stagingFor(path string) (*stagingFolder, error) {
	s.sweep(path)
	for {
		dir := folderOf(path)
		if _, err := s.FS.Stat(dir); err == nil {
			return s.newStagingFolder(dir)
		} else if !errors.Is(err, fs.ErrNotExist) || dir == path {
			return nil, err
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

func (o *Output) unstage() {
	if o.staged != nil {
		_ = o.staged.temp.Close()
		o.staged = nil
	}
}

// AfterDiscard adds something to release with the output.
func (o *Output) AfterDiscard(release func()) { o.releases = append(o.releases, release) }

// Discard deletes whatever has not been committed, or has been replaced.
func (o *Output) Discard() {
	for _, release := range o.releases {
		release()
	}
	if o.Transaction != nil {
		o.Transaction.Discard()
	}
	if o.unstage(); o.upload != nil {
		o.upload.abandon()
	}
	if o.file != nil {
		_ = o.file.Close()
	}
	if o.sharesStaging && o.temporary != "" {
		_ = o.fs.Remove(o.temporary) // or else it goes with the staging folder
	} else if !o.sharesStaging && o.staging != nil {
		o.staging.clear()
	}
	o.file, o.staging, o.temporary = nil, nil, ""
}
