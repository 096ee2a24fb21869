package storage

import (
	"cmp"
	"slices"
	"sync"
)

const (
	// minFetch costs about as much as one byte would.
	minFetch = 64 << 10
	// maxFetch is enough that the wait for a reply hardly counts.
	maxFetch = 8 << 20
	// fetchesAhead is how many requests may run ahead of one reader.
	fetchesAhead = 8
)

// cache holds the parts of remote files that a run has lately read or is about to.
//
// It tells text, which is read from end to end, from a format that picks its columns, by how far a read has already run on
// without a gap. Requests grow with that streak and start early, so what is fetched in vain stays in proportion to what is used.
type cache struct {
	meter         Meter
	room, largest int64 // of all extents, and of one

	mutex   sync.Mutex
	extents []*extent
	size    int64
	clock   int64
}

// extent is the bytes of one request. They and err may be read once done is closed.
type extent struct {
	file     *remoteFile
	from, to int64
	streak   int64 // the bytes before it that were fetched without a gap
	used     int64 // by the cache's clock

	done  chan struct{}
	bytes []byte
	err   error
}

func newCache(meter Meter) *cache {
	room := min(meter.Limit()/8, 32*maxFetch)
	return &cache{meter: meter, room: room, largest: max(room/32, minFetch)}
}

// extentAt returns the extent that holds an offset, from which want bytes are about to be read.
func (c *cache) extentAt(f *remoteFile, offset, want int64) (*extent, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// A decompressor that was given up on may still be reading, and must start nothing once the file has been forgotten.
	if err := f.ctx.Err(); err != nil {
		return nil, err
	}
	e, err := c.findOrFetch(f, offset, want)
	if err != nil {
		return nil, err
	}
	horizon := max(offset+want, e.to+e.streak/2-minFetch)
	horizon = min(horizon, e.to+min(fetchesAhead*c.largest, c.room/4), f.version.size)
	for ahead := e; ahead != nil && ahead.to < horizon; {
		ahead, _ = c.findOrFetch(f, ahead.to, offset+want-ahead.to) // without the memory, it waits until it is needed
	}
	return e, nil
}

func (c *cache) findOrFetch(f *remoteFile, offset, want int64) (*extent, error) {
	c.clock++
	e := &extent{file: f, from: offset, to: f.version.size, used: c.clock}
	for _, other := range c.extents {
		switch {
		case other.file != f:
		case other.from > offset:
			e.to = min(e.to, other.from)
		case other.to > offset:
			other.used = c.clock
			return other, nil
		case other.to == offset:
			e.streak = other.streak + other.to - other.from
		}
	}
	e.to = offset + min(e.to-offset, max(want, e.streak/4, minFetch), c.largest)
	if err := c.add(e); err != nil {
		return nil, err
	}
	f.fetching.Go(func() {
		defer close(e.done)
		e.bytes = make([]byte, e.to-e.from)
		e.err = f.fetch(e.bytes, e.from)
	})
	return e, nil
}

// add makes room by dropping the extents that were used longest ago. Whoever is waiting for one still gets it.
func (c *cache) add(e *extent) error {
	size := e.to - e.from
	for len(c.extents) > 0 && c.size+size > c.room {
		oldest := slices.MinFunc(c.extents, func(a, b *extent) int { return cmp.Compare(a.used, b.used) })
		c.drop(func(other *extent) bool { return other == oldest })
	}
	if err := c.meter.Charge(size); err != nil {
		return err
	}
	e.done = make(chan struct{})
	c.extents, c.size = append(c.extents, e), c.size+size
	return nil
}

func (c *cache) drop(unwanted func(*extent) bool) {
	c.extents = slices.DeleteFunc(c.extents, func(e *extent) bool {
		if !unwanted(e) {
			return false
		}
		c.size -= e.to - e.from
		_ = c.meter.Charge(e.from - e.to)
		return true
	})
}

// keep adds the start of a file.
func (c *cache) keep(f *remoteFile, head []byte) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	e := &extent{file: f, to: int64(len(head)), used: c.clock, bytes: head}
	if err := c.add(e); err != nil {
		return err
	}
	close(e.done)
	return nil
}

// forget drops all of a file.
func (c *cache) forget(f *remoteFile) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.drop(func(e *extent) bool { return e.file == f })
}
