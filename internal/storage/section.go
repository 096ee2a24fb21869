package storage

import (
	"io"
	"io/fs"

	"github.com/tenon/tenon/internal/diag"
)

// section is the unread part of a program's reader that can be read from any place, and so by any number of runs.
type section struct {
	*io.SectionReader
	whole io.Reader
}

// Share prepares a program's reader for [Stream], in as many runs as it allows.
func Share(reader io.Reader) io.Reader {
	if file, ok := reader.(io.ReaderAt); ok {
		if from, to := unread(reader); from < to {
			return &section{io.NewSectionReader(blamed{file}, from, to-from), reader}
		}
	}
	return &Shared{Reader: reader}
}

// blamed is a program's reader, whose panic is the program's.
type blamed struct{ reader io.ReaderAt }

func (b blamed) ReadAt(dst []byte, offset int64) (_ int, err error) {
	defer diag.Blame(&err, "reader")
	return b.reader.ReadAt(dst, offset)
}

// unread returns the range of bytes that Read has yet to give, which is empty if the reader does not tell.
func unread(reader io.Reader) (from, to int64) {
	seeker, seeks := reader.(io.Seeker)
	var err error
	if seeks {
		if from, err = seeker.Seek(0, io.SeekCurrent); err != nil {
			return 0, 0
		}
	}
	switch r := reader.(type) {
	case interface{ Size() int64 }:
		to = r.Size()
	case fs.File:
		if info, err := r.Stat(); err == nil && info.Mode().IsRegular() {
			to = info.Size()
		}
	case io.Seeker:
		if to, err = r.Seek(0, io.SeekEnd); err != nil {
			return 0, 0
		}
		_, _ = r.Seek(from, io.SeekStart) // a courtesy, since ReadAt does not depend on it
	}
	return from, to
}

// unshared returns the reader that was given to Share, and any other as it is.
func unshared(reader io.Reader) io.Reader {
	switch r := reader.(type) {
	case *section:
		return r.whole
	case *Shared:
		return r.Reader
	}
	return reader
}
