package parquet

import (
	"sync"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/memory"
)

// sharedPages holds those of a scan's pages that span several morsels, so that each is decompressed and kept once, and not by
// every worker. Some writers make a single page of a column, however large its row group.
type sharedPages struct {
	pool *memory.Pool
	// least is the entries from which a page is shared.
	least int64

	mutex sync.Mutex
	held  map[pagePlace]*sharedPage
}

// pagePlace has the column too, since two of a damaged file's may disagree about one page.
type pagePlace struct {
	chunk  int
	offset int64
}

type sharedPage struct {
	place pagePlace
	users int
	load  sync.Once
	bytes []byte
	err   error
}

// join returns a page, which it reads unless another worker has or is about to. Even if that fails, leave must follow.
func (s *sharedPages) join(place pagePlace, read func() ([]byte, error)) *sharedPage {
	s.mutex.Lock()
	page := s.held[place]
	if page == nil {
		page = &sharedPage{place: place}
		s.held[place] = page
	}
	page.users++
	s.mutex.Unlock()
	page.load.Do(func() {
		defer diag.Recover(&page.err)
		page.bytes, page.err = read()
	})
	return page
}

// leave ignores nil.
func (s *sharedPages) leave(page *sharedPage) {
	if page == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if page.users--; page.users == 0 {
		delete(s.held, page.place)
		s.pool.Put(page.bytes)
	}
}
