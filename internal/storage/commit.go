package storage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// commit is outputs on their way to their places.
type commit struct {
	undo []func() error // for each change so far
}

// Commit puts outputs in their places. None is moved until all are safely on disk, and if one then cannot be, all that was
// changed is changed back. Once the first has moved, ctx no longer stops it. Discard must follow.
func Commit(ctx context.Context, outputs ...*Output) error {
	var moving []*Output
	for _, out := range outputs {
		if err := cmp.Or(out.Seal(), ctx.Err()); err != nil {
			return err
		}
		if !out.IsStream() {
			moving = append(moving, out)
		}
	}
	// A database cannot take a commit back, so it comes last.
	slices.SortStableFunc(moving, func(a, b *Output) int { return cmp.Compare(a.turn(), b.turn()) })
	var c commit
	for i, out := range moving {
		if err := c.place(out, i == len(moving)-1); err != nil {
			for _, undo := range slices.Backward(c.undo) {
				_ = undo() // the failure that led here is the one to report
			}
			return failure("write", out.Path, err)
		}
	}
	return nil
}

func (o *Output) turn() int {
	if o.Transaction != nil {
		return 1
	}
	return 0
}

// place moves an output. What the last one replaces need not be kept.
func (c *commit) place(o *Output, isLast bool) error {
	if tidy, ok := o.fs.(*Tidy); ok {
		if err := tidy.beginCommit(); err != nil {
			return err
		}
	}
	if o.Transaction != nil {
		return o.Transaction.Commit()
	} else if o.upload != nil {
		return o.upload.complete()
	}
	folder := folderOf(o.target)
	if err := makeFolders(o.fs, folder, func(made string) { c.onFailure(func() error { return o.fs.Remove(made) }) }); err != nil {
		return err
	}
	var err error
	switch {
	case o.replaces:
		err = c.replaceFolder(o)
	case o.isFolder:
		err = c.move(o.fs, o.temporary, o.target)
	case !o.overwrite:
		err = c.addFile(o)
	default:
		err = c.replaceFile(o, isLast)
	}
	if err != nil {
		return err
	}
	// This makes the move last through a power cut. The output is in place either way, and not every system can.
	if dir, err := o.fs.OpenFile(folder, os.O_RDONLY, 0); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return nil
}

func (c *commit) onFailure(undo func() error) { c.undo = append(c.undo, undo) }

func (c *commit) move(files FS, from, to string) error {
	err := files.Rename(from, to)
	if err == nil {
		c.onFailure(func() error { return files.Rename(to, from) })
	}
	return err
}

// makeFolders makes a folder and those above it, and tells of each that was missing.
func makeFolders(files FS, folder string, made func(string)) error {
	_, err := files.Stat(folder)
	if parent := filepath.Dir(folder); !errors.Is(err, fs.ErrNotExist) || parent == folder {
		return err
	} else if err = makeFolders(files, parent, made); err != nil {
		return err
	}
	if err = files.Mkdir(folder); err == nil {
		made(folder)
	} else if !errors.Is(err, fs.ErrExist) { // another run may need it too
		return err
	}
	return nil
}

// addFile refuses a file that has taken the output's name since the run began.
func (c *commit) addFile(o *Output) error {
	switch err := o.fs.Link(o.temporary, o.target); {
	case err == nil:
		c.onFailure(func() error { return o.fs.Remove(o.target) })
		return nil
	case errors.Is(err, fs.ErrExist):
		return existsError(o.Path)
	}
	// Without links, looking and moving are two steps.
	if _, err := o.fs.Lstat(o.target); err == nil {
		return existsError(o.Path)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return c.move(o.fs, o.temporary, o.target)
}

// replaceFile gives the earlier file a second name, to be put back by. Where there are no links, it cannot be.
func (c *commit) replaceFile(o *Output, isLast bool) error {
	if isLast {
		return o.fs.Rename(o.temporary, o.target)
	}
	kept := o.staging.newPath()
	keeping := o.fs.Link(o.target, kept)
	if errors.Is(keeping, fs.ErrNotExist) {
		return c.move(o.fs, o.temporary, o.target)
	}
	err := o.fs.Rename(o.temporary, o.target)
	if err == nil && keeping == nil {
		c.onFailure(func() error { return o.fs.Rename(kept, o.target) })
	}
	return err
}

// replaceFolder swaps the two in one step where the system can. Elsewhere the old one is first moved aside, and whoever
// clears the staging folder puts it back if the new one never came.
func (c *commit) replaceFolder(o *Output) error {
	if !o.overwrite { // it was empty, and must not have been given a file since
		if names, err := o.fs.Names(o.target, 1); err != nil {
			return err
		} else if len(names) > 0 {
			return notEmptyError(o.Path)
		}
	}
	if o.fs.Exchange(o.temporary, o.target) == nil {
		c.onFailure(func() error { return o.fs.Exchange(o.temporary, o.target) })
		return nil
	}
	aside := filepath.Join(o.staging.dir, asideName)
	if err := o.fs.Mkdir(aside); err != nil {
		return err
	}
	if err := c.move(o.fs, o.target, filepath.Join(aside, filepath.Base(o.target))); err != nil {
		return err
	}
	return c.move(o.fs, o.temporary, o.target)
}

// Seal ends a file ahead of Commit, so that any number can wait for that.
func (o *Output) Seal() error {
	if err := o.seal(); err != nil {
		return failure("write", o.Path, err)
	}
	return nil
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
