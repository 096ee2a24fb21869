package storage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/spec"
)

// CreateFolder starts an output that is a folder. Until Commit, its files go to a staging folder on the same file system.
// A folder that is not empty is replaced only with overwrite, and never if it holds one of the kept inputs. Discard must follow.
func (s *Store) CreateFolder(path string, overwrite bool, kept []*spec.Scan) (_ *Output, err error) {
	if path == "" {
		return nil, diag.Errorf(diag.UsageError, "the folder has no name")
	}
	out := &Output{Path: path, fs: s.FS, isFolder: true, overwrite: overwrite}
	if out.target, err = s.followLinks(filepath.Clean(path)); err == nil {
		err = s.startFolder(out, kept)
	}
	if err != nil {
		out.Discard()
		return nil, failure("write a folder", path, err)
	}
	return out, nil
}

func (s *Store) startFolder(out *Output, kept []*spec.Scan) (err error) {
	out.target = physical(out.target)
	// Staging comes first, since it may put a folder back. Its failure comes last, since the others have more to say.
	var staging error
	out.staging, staging = s.stagingFor(out.target)
	names, err := s.FS.Names(out.target, 1)
	switch out.replaces = err == nil; {
	case errors.Is(err, syscall.ENOTDIR):
		return diag.Errorf(diag.IOError, "cannot write a folder: a file is in the way").In(out.Path).Hintf("remove it, or name another")
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case len(names) > 0 && !out.overwrite:
		return notEmptyError(out.Path)
	}
	for _, other := range append(kept, &spec.Scan{Path: "."}) {
		if holdsInput(out.target, other) {
			return holdsError(out.Path, other.Path)
		}
	}
	if staging != nil {
		return staging
	}
	out.temporary = out.staging.newPath()
	if err := s.FS.Mkdir(out.temporary); err != nil || !out.replaces {
		return err
	}
	old, err := s.FS.Stat(out.target)
	if err != nil {
		return err
	}
	if temporary, err := s.FS.OpenFile(out.temporary, os.O_RDONLY, 0); err == nil {
		inherit(temporary, old, old.Mode()|0o700)
		_ = temporary.Close() // nothing was written
	}
	return nil
}

func notEmptyError(path string) error {
	return diag.Errorf(diag.IOError, "the folder exists, and is not empty").In(path).Hintf("to replace it and all that it holds, %v", opt.Overwrite.Pass())
}

func holdsError(path, kept string) error {
	return diag.Errorf(diag.UsageError, "the folder cannot be replaced, since it holds %q", kept).In(path).Hintf("name another with %v", opt.Output)
}

// Add starts a file in an output that is a folder. Its name may begin with folders, each ending in a slash.
// Seal or Discard must follow, and may be called on another goroutine.
func (o *Output) Add(name string) (*Output, error) {
	if o.upload != nil {
		return o.upload.stage(o.target+name, o.upload.key+name)
	}
	out := &Output{Path: filepath.Join(o.Path, name), fs: o.fs, target: filepath.Join(o.temporary, name)}
	if err := makeFolders(o.fs, filepath.Dir(out.target), func(string) {}); err != nil {
		return nil, failure("write", out.Path, err)
	}
	file, err := o.fs.OpenFile(out.target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, failure("write", out.Path, err)
	}
	out.file, out.writer = file, file
	return out, nil
}
