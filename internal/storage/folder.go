package storage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tenon/tenon/internal/spec"
)

// CreateFolder starts an output that is a folder. Until Commit, its files go to a hidden one on the same file system.
// A folder that is not empty is replaced only with overwrite, and never if it holds one of the kept inputs.
func (s *Store) CreateFolder(path string, overwrite bool, kept []*spec.Scan) (*Output, error) {
	target := s.followLinks(filepath.Clean(path))
	out := &Output{Path: path, fs: s.FS, target: target, overwrite: overwrite}
	entries, err := s.FS.ReadDir(target)
	switch {
	case path == "":
		return nil, spec.Errorf(spec.UsageError, "the folder has no name")
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, failure("write a folder", path, err)
	case len(entries) > 0 && !overwrite:
		return nil, notEmptyError(path)
	default:
		out.replaces = true
	}
	for _, other := range append(kept, &spec.Scan{Path: "."}) {
		if holdsInput(target, other) {
			return nil, holdsError(path, other.Path)
		}
	}
	out.draft = hiddenName(s.nearestFolder(target))
	if err := s.FS.MkdirAll(out.draft); err != nil {
		return nil, failure("write", path, err)
	}
	if old, err := s.FS.Stat(target); err == nil {
		if draft, err := s.FS.OpenFile(out.draft, os.O_RDONLY, 0); err == nil {
			_, _ = draft.Chmod(old.Mode()|0o700), draft.Close() // some file systems have no modes
		}
	}
	return out, nil
}

func notEmptyError(path string) error {
	return spec.Errorf(spec.IOError, "the folder exists, and is not empty").In(path).Hintf("to replace it and all that it holds, pass --overwrite")
}

func holdsError(path, kept string) error {
	return spec.Errorf(spec.UsageError, "the folder cannot be replaced, since it holds %q", kept).In(path).Hintf("name another with -o")
}

// Add starts a file in an output that is a folder. Its name may begin with folders, each ending in a slash.
// Seal or Discard must follow, and may be called on another goroutine.
func (o *Output) Add(name string) (*Output, error) {
	if o.upload != nil {
		return o.upload.stage(o.target+name, o.upload.key+name)
	}
	out := &Output{Path: filepath.Join(o.Path, name), fs: o.fs, target: filepath.Join(o.draft, name)}
	if err := o.fs.MkdirAll(filepath.Dir(out.target)); err != nil {
		return nil, failure("write", out.Path, err)
	}
	file, err := o.fs.OpenFile(out.target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, failure("write", out.Path, err)
	}
	out.file, out.writer = file, file
	return out, nil
}

// Seal ends a file ahead of Commit, so that any number can wait for that.
func (o *Output) Seal() error {
	if err := o.seal(); err != nil {
		return failure("write", o.Path, err)
	}
	return nil
}

// replaceFolder moves the old folder aside, since no system call replaces one that has files, and back if the new one
// cannot take its place.
func (o *Output) replaceFolder() error {
	if !o.overwrite { // it was empty, and cannot be removed if it has since been given a file
		if err := o.fs.Remove(o.target); err != nil {
			return err
		}
		return o.fs.Rename(o.draft, o.target)
	}
	old := hiddenName(folderOf(o.target))
	if err := o.fs.Rename(o.target, old); err != nil {
		return err
	}
	if err := o.fs.Rename(o.draft, o.target); err != nil {
		return errors.Join(err, o.fs.Rename(old, o.target))
	}
	_ = o.fs.RemoveAll(old) // the output is in place either way
	return nil
}
