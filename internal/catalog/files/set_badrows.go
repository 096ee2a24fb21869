package files

import (
	"cmp"
	"io"
	"sync"

	"github.com/tenon/tenon/internal/storage"
)

// setBadRows holds the bad rows of a set's files, which are closed in any order, until the run ends.
type setBadRows struct {
	mutex  sync.Mutex
	store  *storage.Store
	file   *storage.Temp
	size   int64
	byFile map[*setFile]byteRange
	err    error
}

type byteRange struct{ offset, size int64 }

// take copies the rows that a file's table has set aside. Of several scans of one file, that which went furthest counts.
func (b *setBadRows) take(f *setFile, table savedTable) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	start := b.size
	b.err = cmp.Or(b.err, table.WriteBadRows(b))
	if size := b.size - start; size > b.byFile[f].size {
		b.byFile[f] = byteRange{start, size}
	} else {
		b.size = start
	}
}

// Write serves take.
func (b *setBadRows) Write(rows []byte) (_ int, err error) {
	if b.file == nil {
		if b.file, err = b.store.Temp(); err != nil {
			return 0, err
		}
	}
	if err := b.file.WriteAt(rows, b.size); err != nil {
		return 0, err
	}
	b.size += int64(len(rows))
	return len(rows), nil
}

// WriteBadRows implements savedTable, in the order of the files.
func (s *fileSet) WriteBadRows(out io.Writer) error {
	err := s.bad.err
	for i := 0; i < len(s.files) && err == nil; i++ {
		rows := s.bad.byFile[s.files[i]]
		err = s.bad.file.CopyTo(out, rows.offset, rows.size)
	}
	return err
}

// Close implements savedTable.
func (s *fileSet) Close() {
	s.surveying.Lock()
	defer s.surveying.Unlock()
	if s.closed = true; s.bad.file != nil {
		_ = s.bad.file.Close() // nothing in it is wanted
		s.bad.file = nil
	}
}
