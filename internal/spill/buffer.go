package spill

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/memory"
)

// Buffer is the sink that keeps rows in order, so that they can be read again, from any place. Each batch becomes a page:
// a copy of its columns while memory is plentiful, and records in a temporary file from then on.
//
// Feed it, call Seal, read it, and in any case Release.
type Buffer struct {
	env     exec.Env
	schema  column.Schema
	store   *Store
	tickets atomic.Int64
	charged atomic.Int64
	onDisk  atomic.Bool

	mutex  sync.Mutex
	pages  []bufferPage
	arenas []*memory.Arena
	starts []int64
}

type bufferPage struct {
	ticket int64
	rows   int
	batch  *column.Batch // nil if the page is in the store
	Block
}

// NewBuffer returns an empty buffer.
func NewBuffer(env exec.Env, schema column.Schema) *Buffer {
	t := &Buffer{env: env, schema: schema, store: NewStore(env)}
	t.store.DiskOnly = true
	t.onDisk.Store(env.Settings.ForceSpills)
	return t
}

// BufferOf returns a sealed buffer whose pages are parts of a batch. It needs no release.
func BufferOf(batch *column.Batch, pageRows int) *Buffer {
	t := new(Buffer)
	for from := 0; from < batch.Len; from += pageRows {
		page := batch.Slice(from, min(from+pageRows, batch.Len))
		t.pages = append(t.pages, bufferPage{rows: page.Len, batch: page})
	}
	t.Seal()
	return t
}

// Release frees the buffer. It may be called again.
func (t *Buffer) Release() {
	for _, arena := range t.arenas {
		arena.Release()
	}
	_ = t.env.Pool.Charge(-t.charged.Swap(0)) // which cannot fail
	t.store.Release()
	t.pages = nil
}

// Consumer implements Sink.
func (t *Buffer) Consumer() exec.Consumer {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.arenas = append(t.arenas, memory.NewArena(t.env.Pool))
	return &recorder{Buffer: t, arena: t.arenas[len(t.arenas)-1], dicts: make([]*column.Vector, len(t.schema))}
}

type recorder struct {
	*Buffer
	ticket  int64
	arena   *memory.Arena
	dicts   []*column.Vector // the latest of each column
	packer  rows.Packer
	records []byte
}

func (r *recorder) Begin()                    { r.ticket = r.tickets.Add(1) }
func (r *recorder) End(context.Context) error { return nil }
func (r *recorder) Close()                    {}

func (r *recorder) Push(_ context.Context, batch *column.Batch) (err error) {
	page := bufferPage{ticket: r.ticket, rows: batch.Len}
	if len(r.schema) == 0 || !r.onDisk.Load() && plentiful(r.env) {
		page.batch, err = r.clone(batch)
	}
	if page.batch == nil && (err == nil || memory.Refused(err)) {
		r.onDisk.Store(true)
		page.Block, err = r.save(batch)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.pages = append(r.pages, page)
	return err
}

// clone charges for what the copy keeps on Go's heap: its vectors, and any dictionary that is new.
func (r *recorder) clone(batch *column.Batch) (*column.Batch, error) {
	const vectorSize = 200
	size := int64(vectorSize * len(batch.Columns))
	for i, v := range batch.Columns {
		if v.Dict != nil && v.Dict != r.dicts[i] {
			r.dicts[i], size = v.Dict, size+int64(v.Dict.Size())
		}
	}
	if err := r.env.Pool.Charge(size); err != nil {
		return nil, err
	}
	r.charged.Add(size)
	return gather.Clone(r.arena, batch)
}

func (r *recorder) save(batch *column.Batch) (Block, error) {
	size, err := r.packer.Load(batch.Columns, batch.Len)
	if err != nil {
		return Block{}, err
	}
	r.records = column.Resize(r.records, size+4*batch.Len)
	at := 0
	for i := range batch.Len {
		end := r.packer.Put(r.records, at+4, i)
		binary.LittleEndian.PutUint32(r.records[at:], uint32(end-at))
		at = end
	}
	return r.store.Put(r.records[:at])
}

// Seal ends the feeding.
func (t *Buffer) Seal() {
	slices.SortStableFunc(t.pages, func(a, b bufferPage) int { return cmp.Compare(a.ticket, b.ticket) })
	t.starts = make([]int64, len(t.pages)+1)
	for i, page := range t.pages {
		t.starts[i+1] = t.starts[i] + int64(page.rows)
	}
}

// Len returns the number of rows.
func (t *Buffer) Len() int64 { return t.starts[len(t.pages)] }

// Pages returns the number of pages.
func (t *Buffer) Pages() int { return len(t.pages) }

// Source returns the rows from up to to.
func (t *Buffer) Source(from, to int64) format.Source {
	return t.Ranges(int(from), int(to), exec.MorselBatches*t.env.Settings.BatchRows, func(r *BufferReader) exec.ReadRange {
		return func(from, to int, push exec.Push) error { return r.Read(int64(from), int64(to), push) }
	})
}

// Ranges returns a source of ranges of numbers, whose workers each have a reader.
func (t *Buffer) Ranges(from, to, step int, open func(*BufferReader) exec.ReadRange) format.Source {
	return exec.Ranges(from, to, step, func() exec.ReadRange {
		r := t.Reader()
		read := open(r)
		return func(from, to int, push exec.Push) error {
			defer r.Release()
			return read(from, to, push)
		}
	})
}

// BufferReader reads a buffer for one goroutine. It implements aggregate.Pages.
type BufferReader struct {
	buffer *Buffer
	latest int           // the page that PageOf last found
	loaded []*loadedPage // from the store, the most recently used last
}

type loadedPage struct {
	page  int
	batch *column.Batch
	*blockReader
}

// loadedPages is enough for the two ends of a frame, the row between them, and a page beside each, unless pages are very wide.
func (t *Buffer) loadedPages() int {
	const columnBytes = 4 << 10 // so that they take a small share of the limit
	return int(min(max(t.env.Pool.Limit()/int64(columnBytes*len(t.schema)+1), 2), 6))
}

// Reader returns a reader of a sealed buffer. Release must follow.
func (t *Buffer) Reader() *BufferReader { return &BufferReader{buffer: t} }

// Release frees the reader's pages. It can still be used.
func (r *BufferReader) Release() {
	for _, l := range r.loaded {
		l.page = -1
		l.arena.Release()
	}
}

// Starts implements aggregate.Pages.
func (r *BufferReader) Starts() []int64 { return r.buffer.starts }

// PageOf implements aggregate.Pages.
func (r *BufferReader) PageOf(row int64) int {
	if starts := r.buffer.starts; row < starts[r.latest] || row >= starts[r.latest+1] {
		r.latest = sort.Search(len(starts), func(page int) bool { return starts[page] > row }) - 1
	}
	return r.latest
}

// Page implements aggregate.Pages.
func (r *BufferReader) Page(page int) (_ *column.Batch, err error) {
	if batch := r.buffer.pages[page].batch; batch != nil {
		return batch, nil
	}
	at := slices.IndexFunc(r.loaded, func(l *loadedPage) bool { return l.page == page })
	if at < 0 && len(r.loaded) < r.buffer.loadedPages() {
		r.loaded = slices.Insert(r.loaded, 0, &loadedPage{blockReader: newBlockReader(r.buffer.env, r.buffer.schema)})
	}
	l := r.loaded[max(at, 0)]
	r.loaded = append(slices.Delete(r.loaded, max(at, 0), max(at, 0)+1), l)
	if at < 0 {
		l.page = -1
		if err = l.load(r.buffer.pages[page].Block); err == nil {
			l.page, l.batch = page, l.unpack(l.places)
		}
	}
	return l.batch, err
}

// Read passes the rows from up to to.
func (r *BufferReader) Read(from, to int64, push exec.Push) error {
	for from < to {
		page := r.PageOf(from)
		batch, err := r.Page(page)
		if err != nil {
			return err
		}
		start, end := r.buffer.starts[page], min(to, r.buffer.starts[page+1])
		if err := push(batch.Slice(int(from-start), int(end-start))); err != nil {
			return err
		}
		from = end
	}
	return nil
}

// Beside returns the step that puts the buffer's columns before those of each batch. The batch's last column, which is
// dropped, has the numbers of consecutive rows of the buffer.
func (t *Buffer) Beside(next exec.Sink) exec.Sink { return besideBuffer{t, next} }

type besideBuffer struct {
	buffer *Buffer
	next   exec.Sink
}

func (b besideBuffer) Consumer() exec.Consumer {
	return &zipper{Consumer: b.next.Consumer(), reader: b.buffer.Reader()}
}

type zipper struct {
	exec.Consumer
	reader *BufferReader
}

func (z *zipper) Push(ctx context.Context, batch *column.Batch) error {
	first, done := exec.RowNumbers(batch)[0], 0
	return z.reader.Read(first, first+int64(batch.Len), func(kept *column.Batch) error {
		for _, v := range batch.Columns[:len(batch.Columns)-1] {
			kept.Columns = append(kept.Columns, v.Slice(done, done+kept.Len))
		}
		done += kept.Len
		return z.Consumer.Push(ctx, kept)
	})
}

func (z *zipper) Close() {
	z.reader.Release()
	z.Consumer.Close()
}
