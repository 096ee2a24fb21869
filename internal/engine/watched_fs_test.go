package engine_test

import (
	"bytes"
	"errors"
	"io/fs"
	"runtime/debug"
	"strings"
	"sync/atomic"

	"github.com/tenon/tenon/internal/storage"
)

// watchedFS counts the calls that are made on it and its files, and lets a test step in before one of them.
type watchedFS struct {
	// interrupt comes before the call whose number is at, counting from 1. If it gives an error, so does the call.
	at        int64
	interrupt func() error
	root      string // above which no folder is listed
	plain     bool   // it cannot swap names, or make a file that has none

	calls, open atomic.Int64
	interrupted string // the call's name
	sampling    bool   // the call was for statistics, which a run can do without
}

func (w *watchedFS) do(name string, call func() error) error {
	if w.calls.Add(1) == w.at {
		w.interrupted, w.sampling = name, bytes.Contains(debug.Stack(), []byte("files.(*Table).Statistics"))
		if err := w.interrupt(); err != nil {
			return err
		}
	}
	return call()
}

func watch[T any](w *watchedFS, name string, call func() (T, error)) (result T, err error) {
	err = w.do(name, func() error { result, err = call(); return err })
	return result, err
}

var system storage.OS

func (w *watchedFS) opened(file storage.File, err error) (storage.File, error) {
	if err != nil {
		return nil, err
	}
	w.open.Add(1)
	return &watchedFile{File: file, fs: w}, nil
}

func (w *watchedFS) OpenFile(path string, flag int, mode fs.FileMode) (storage.File, error) {
	return w.opened(watch(w, "OpenFile", func() (storage.File, error) { return system.OpenFile(path, flag, mode) }))
}

func (w *watchedFS) OpenNameless(dir string) (storage.File, error) {
	if w.plain {
		return nil, errors.ErrUnsupported
	}
	return w.opened(watch(w, "OpenNameless", func() (storage.File, error) { return system.OpenNameless(dir) }))
}

func (w *watchedFS) Exchange(a, b string) error {
	if w.plain {
		return errors.ErrUnsupported
	}
	return w.do("Exchange", func() error { return system.Exchange(a, b) })
}

func (w *watchedFS) Names(path string, most int) ([]string, error) {
	if !strings.HasPrefix(path, w.root) && !strings.Contains(path, "_delta_log") {
		return nil, nil
	}
	return watch(w, "Names", func() ([]string, error) { return system.Names(path, most) })
}

func (w *watchedFS) ReadDir(path string) ([]fs.DirEntry, error) {
	return watch(w, "ReadDir", func() ([]fs.DirEntry, error) { return system.ReadDir(path) })
}

func (w *watchedFS) Stat(path string) (fs.FileInfo, error) {
	return watch(w, "Stat", func() (fs.FileInfo, error) { return system.Stat(path) })
}

func (w *watchedFS) Lstat(path string) (fs.FileInfo, error) {
	return watch(w, "Lstat", func() (fs.FileInfo, error) { return system.Lstat(path) })
}

func (w *watchedFS) Readlink(path string) (string, error) {
	return watch(w, "Readlink", func() (string, error) { return system.Readlink(path) })
}

func (w *watchedFS) Mkdir(path string) error {
	return w.do("Mkdir", func() error { return system.Mkdir(path) })
}

func (w *watchedFS) Link(from, to string) error {
	return w.do("Link", func() error { return system.Link(from, to) })
}

func (w *watchedFS) Rename(from, to string) error {
	return w.do("Rename", func() error { return system.Rename(from, to) })
}

func (w *watchedFS) Remove(path string) error {
	return w.do("Remove", func() error { return system.Remove(path) })
}

func (w *watchedFS) RemoveAll(path string) error {
	return w.do("RemoveAll", func() error { return system.RemoveAll(path) })
}

type watchedFile struct {
	storage.File
	fs              *watchedFS
	written, synced bool
}

func (f *watchedFile) Read(dst []byte) (int, error) {
	return watch(f.fs, "Read", func() (int, error) { return f.File.Read(dst) })
}

func (f *watchedFile) ReadAt(dst []byte, offset int64) (int, error) {
	if len(dst) == 0 { // for which the system is not called
		return 0, nil
	}
	return watch(f.fs, "ReadAt", func() (int, error) { return f.File.ReadAt(dst, offset) })
}

func (f *watchedFile) Write(data []byte) (int, error) {
	f.written = true
	return watch(f.fs, "Write", func() (int, error) { return f.File.Write(data) })
}

func (f *watchedFile) WriteAt(data []byte, offset int64) (int, error) {
	return watch(f.fs, "WriteAt", func() (int, error) { return f.File.WriteAt(data, offset) })
}

func (f *watchedFile) Stat() (fs.FileInfo, error) { return watch(f.fs, "File.Stat", f.File.Stat) }

func (f *watchedFile) Lock() error { return f.fs.do("Lock", f.File.Lock) }

// Sync does not wait for the disk, which no test could tell.
func (f *watchedFile) Sync() error {
	f.synced = f.written
	return f.fs.do(map[bool]string{false: "Sync", true: "Sync output"}[f.written], func() error { return nil })
}

func (f *watchedFile) Close() error {
	f.fs.open.Add(-1)
	err := f.File.Close()
	return f.fs.do(map[bool]string{false: "Close", true: "Close output"}[f.synced], func() error { return err })
}
