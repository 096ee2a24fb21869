package storage

import (
	"errors"
	"io"
	"io/fs"
	"strconv"
)

// version tells one state of a file from another.
type version struct {
	size          int64
	tag, modified string
}

func versionOf(info fs.FileInfo) version {
	return version{size: info.Size(), modified: strconv.FormatInt(info.ModTime().UnixNano(), 10)}
}

// unchanged reads a regular file for as long as it stays as it was. It looks after each read, so that no rows of two
// versions are ever given together. To rename or delete the file does not change it.
type unchanged struct {
	path string
	file statter
	was  fs.FileInfo
}

type statter interface{ Stat() (fs.FileInfo, error) }

// hasVersions reports whether a file's size and time say anything. Files under /proc have no size.
func hasVersions(info fs.FileInfo) bool { return info.Mode().IsRegular() && info.Size() > 0 }

func (u unchanged) after(n int, err error) (int, error) {
	if err != nil && !errors.Is(err, io.EOF) {
		return n, err
	}
	now, statErr := u.file.Stat()
	if statErr != nil {
		return 0, statErr
	}
	if now.Size() != u.was.Size() || !now.ModTime().Equal(u.was.ModTime()) {
		return 0, Changed(u.path)
	}
	return n, err
}

type unchangedFile struct {
	unchanged
	reader io.ReaderAt
}

func (f unchangedFile) ReadAt(dst []byte, offset int64) (int, error) {
	if len(dst) == 0 {
		return 0, nil
	}
	return f.after(f.reader.ReadAt(dst, offset))
}

type unchangedStream struct {
	unchanged
	reader io.Reader
}

func (s unchangedStream) Read(dst []byte) (int, error) { return s.after(s.reader.Read(dst)) }

// asItIs returns the state of a program's reader, if that is a regular file, as redirected standard input may be.
func asItIs(name string, reader io.Reader) (_ unchanged, ok bool) {
	file, ok := unshared(reader).(statter)
	if !ok {
		return unchanged{}, false
	}
	info, err := file.Stat()
	return unchanged{name, file, info}, err == nil && hasVersions(info)
}

// IsSameVersion reports whether two openings of a file found it in one state.
func (in *Input) IsSameVersion(other *Input) bool { return in.version == other.version }
