// Package storage does all input and output: it opens inputs, keeps temporary files and commits outputs.
package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tenon/tenon/internal/diag"
)

// FS is the file system, as an interface so that tests can make any call fail.
type FS interface {
	OpenFile(path string, flag int, mode fs.FileMode) (File, error)
	// OpenNameless creates a file that no folder lists, on dir's file system. Not every one can.
	OpenNameless(dir string) (File, error)
	Stat(path string) (fs.FileInfo, error)
	Lstat(path string) (fs.FileInfo, error)
	Readlink(path string) (string, error)
	Mkdir(path string) error
	Link(from, to string) error
	Rename(from, to string) error
	// Exchange swaps two names in one step. Not every file system can.
	Exchange(a, b string) error
	Remove(path string) error
	RemoveAll(path string) error
	ReadDir(path string) ([]fs.DirEntry, error)
	// Names returns some of the names in a folder, in any order: up to most or, if that is 0, all.
	Names(path string, most int) ([]string, error)
}

// File is an open file.
type File interface {
	io.ReadWriteCloser
	io.ReaderAt
	io.WriterAt
	Stat() (fs.FileInfo, error)
	Chmod(mode fs.FileMode) error
	Chown(user, group int) error
	Sync() error
	// Lock takes the file's lock until it is closed, or fails at once with ErrLocked.
	Lock() error
}

// ErrLocked is a lock that another holds.
var ErrLocked = errors.New("the file is locked")

// OS is the operating system's FS.
type OS struct{}

type osFile struct{ *os.File }

func opened(file *os.File, err error) (File, error) {
	if err != nil {
		return nil, err
	}
	return osFile{file}, nil
}

// OpenFile implements FS.
func (OS) OpenFile(path string, flag int, mode fs.FileMode) (File, error) {
	return opened(os.OpenFile(path, flag, mode))
}

// OpenNameless implements FS.
func (OS) OpenNameless(dir string) (File, error) { return opened(openNameless(dir)) }

// Lstat implements FS.
func (OS) Lstat(path string) (fs.FileInfo, error) { return os.Lstat(path) }

// Stat implements FS.
func (OS) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// Readlink implements FS.
func (OS) Readlink(path string) (string, error) { return os.Readlink(path) }

// Mkdir implements FS.
func (OS) Mkdir(path string) error { return os.Mkdir(path, 0o777) }

// Link implements FS.
func (OS) Link(from, to string) error { return os.Link(from, to) }

// Exchange implements FS.
func (OS) Exchange(a, b string) error { return exchange(a, b) }

// Rename implements FS.
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// Remove implements FS.
func (OS) Remove(path string) error { return os.Remove(path) }

// RemoveAll implements FS.
func (OS) RemoveAll(path string) error { return os.RemoveAll(path) }

// ReadDir implements FS.
func (OS) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }

// Names implements FS.
func (OS) Names(path string, most int) ([]string, error) {
	dir, err := os.Open(path + string(filepath.Separator)) // the separator refuses a pipe, whose opening would wait
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }() // it was only read
	names, err := dir.Readdirnames(most)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return names, err
}

// failure names the file as the user did, where the system's error may name a temporary one.
func failure(verb, path string, cause error) error {
	if _, explained := errors.AsType[*diag.Error](cause); explained {
		return cause
	}
	if errors.Is(cause, context.Canceled) || errors.Is(cause, context.DeadlineExceeded) {
		return cause
	}
	reason := cause
	if e, ok := errors.AsType[*fs.PathError](cause); ok {
		reason = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](cause); ok {
		reason = e.Err
	}
	err := diag.Errorf(diag.IOError, "cannot %s: %v", verb, reason).In(path)
	err.Cause = cause
	return err
}
