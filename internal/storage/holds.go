package storage

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/spec"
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

// folderOf returns the physical folder in which a path's last name lies.
func folderOf(path string) string {
	dir, _ := filepath.Split(path)
	return physical(dir + ".")
}

// holds reports whether a path, or what it links to, is the given place or lies within it.
func holds(place, path string) bool {
	place = physical(place)
	own, _ := os.Stat(place)
	for _, at := range []string{physical(path), folderOf(path)} {
		for below := ""; at != below; below, at = at, filepath.Dir(at) {
			// One place has several names where letter case is ignored, or where it is mounted twice.
			if info, err := os.Stat(at); at == place || err == nil && os.SameFile(info, own) && (info.IsDir() || strings.EqualFold(at, place)) {
				return true
			}
		}
	}
	return false
}

// holdsOpen reports whether a reader is a file within a folder, as redirected standard input may be.
func holdsOpen(folder string, reader io.Reader) (found bool) {
	file, ok := unshared(reader).(fs.File)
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

// holdsInput reports whether a local place is an input, or holds it.
func holdsInput(place string, input *spec.Scan) bool {
	isLocal := input.Reader == nil && !isWeb(input.Path) && !isS3(input.Path)
	return isLocal && holds(place, input.Path) || holdsOpen(place, input.Reader)
}

// Replaces reports whether committing the output would do away with an input.
func (o *Output) Replaces(input *spec.Scan) bool {
	if o.Transaction != nil {
		return false // see Is
	} else if isS3(o.target) {
		return withinKey(o.target, input.Path)
	}
	return !o.IsStream() && !o.isNew && holdsInput(o.target, input)
}

// Is reports whether the output is the table of a database that has an identity.
func (o *Output) Is(identity string) bool { return o.Transaction != nil && o.target == identity }

// withinKey reports whether a URL in a bucket is a place, or lies within it.
func withinKey(place, url string) bool {
	return place == url || strings.HasSuffix(place, "/") && strings.HasPrefix(url, place)
}

// Overlaps reports whether two outputs would be committed to one place, or one within the other.
func (o *Output) Overlaps(other *Output) bool {
	if o.Transaction != nil || other.Transaction != nil {
		return o.target == other.target
	} else if o.upload != nil || other.upload != nil {
		return withinKey(o.target, other.target) || withinKey(other.target, o.target)
	}
	return !o.IsStream() && !other.IsStream() && (holds(o.target, other.target) || holds(other.target, o.target))
}
