// Package storage does all input and output: it opens inputs, keeps temporary files and commits outputs.
package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/tenon/tenon/internal/spec"
)

// FS is the file system, as an interface so that tests can make any call fail.
type FS interface {
	OpenFile(path string, flag int, mode fs.FileMode) (File, error)
	Stat(path string) (fs.FileInfo, error)
	Readlink(path string) (string, error)
	MkdirAll(path string) error
	Rename(from, to string) error
	Remove(path string) error
	RemoveAll(path string) error
	ReadDir(path string) ([]fs.DirEntry, error)
}

// File is an open file.
type File interface {
	io.ReadWriteCloser
	io.ReaderAt
	io.WriterAt
	Stat() (fs.FileInfo, error)
	Chmod(mode fs.FileMode) error
	Sync() error
}

// OS is the operating system's FS.
type OS struct{}

// OpenFile implements FS.
func (OS) OpenFile(path string, flag int, mode fs.FileMode) (File, error) {
	file, err := os.OpenFile(path, flag, mode)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Stat implements FS.
func (OS) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// Readlink implements FS.
func (OS) Readlink(path string) (string, error) { return os.Readlink(path) }

// MkdirAll implements FS.
func (OS) MkdirAll(path string) error { return os.MkdirAll(path, 0o777) }

// Rename implements FS.
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// Remove implements FS.
func (OS) Remove(path string) error { return os.Remove(path) }

// RemoveAll implements FS.
func (OS) RemoveAll(path string) error { return os.RemoveAll(path) }

// ReadDir implements FS.
func (OS) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }

// failure names the file as the user did, where the system's error may name a temporary one.
func failure(verb, path string, cause error) error {
	if _, explained := errors.AsType[*spec.Error](cause); explained {
		return cause
	}
	if errors.Is(cause, context.Canceled) || errors.Is(cause, context.DeadlineExceeded) {
		return cause
	}
	if explained, ok := errors.AsType[*spec.Error](cause); ok {
		return explained
	}
	reason := cause
	if e, ok := errors.AsType[*fs.PathError](cause); ok {
		reason = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](cause); ok {
		reason = e.Err
	}
	err := spec.Errorf(spec.IOError, "cannot %s: %v", verb, reason).In(path)
	err.Cause = cause
	return err
}
