package storage

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// This file finds what lies within what, however the paths are spelt.

// physical returns an absolute path with no links in as much of it as exists.
func physical(path string) string {
	if here, err := os.Getwd(); err == nil && !filepath.IsAbs(path) {
		path = here + string(filepath.Separator) + path // not cleaned, since ".." may follow a link
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	dir, name := filepath.Split(path)
	if name == "" {
		dir, name = filepath.Split(filepath.Clean(path))
	}
	if name == "" || dir == "" {
		return path
	}
	return filepath.Join(physical(dir), name)
}

// holds reports whether a path, or what it links to, is the given place or lies within it.
func holds(place, path string) bool {
	place = physical(place)
	own, _ := os.Stat(place)
	dir, _ := filepath.Split(path)
	for _, at := range []string{physical(path), physical(dir + ".")} {
		for below := ""; at != below; below, at = at, filepath.Dir(at) {
			// One folder has several names where letter case is ignored, or where it is mounted twice.
			if info, err := os.Stat(at); at == place || err == nil && info.IsDir() && os.SameFile(info, own) {
				return true
			}
		}
	}
	return false
}

// holdsOpen reports whether a reader is a file within a folder, as redirected standard input may be.
func holdsOpen(folder string, reader io.Reader) (found bool) {
	file, ok := reader.(fs.File)
	if !ok {
		return false
	}
	open, err := file.Stat()
	if err != nil || !open.Mode().IsRegular() {
		return false
	}
	_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		found = found || err == nil && os.SameFile(info, open)
		return nil
	})
	return found
}

// Overlaps reports whether two outputs would be committed to one place, or one within the other.
func (o *Output) Overlaps(other *Output) bool {
	if o.upload != nil || other.upload != nil {
		within := func(a, b string) bool { return a == b || strings.HasSuffix(a, "/") && strings.HasPrefix(b, a) }
		return within(o.target, other.target) || within(other.target, o.target)
	}
	return !o.IsStream() && !other.IsStream() && (holds(o.target, other.target) || holds(other.target, o.target))
}
