package csv

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/storage"
)

// This file lets a stream be surveyed while it is being scanned. Evidence is gathered from the rows as they pass, and only
// when a survey is asked for is the rest copied to a temporary file. So a plain stream flows, and is never copied.
// What can start again, such as a compressed file, is not watched: a survey reads it afresh.
//
// Mutexes are taken in this order: format.Spellings', a watchedSource's, the table's, a watchedReader's. A reader gives up
// its own while it pushes a batch, since the stages may ask for a survey.

// watchedSource is the scan of a stream.
type watchedSource struct {
	*source
	watched []int // the places in a batch of the columns that may need a survey

	mutex   sync.Mutex // guards claims, and what follows
	readers []*watchedReader
	broken  bool // a claim has failed, so no later row is read
	rest    *remainder
}

// remainder is the text that had not been claimed when the first survey began.
type remainder struct {
	carried []byte
	file    *storage.Temp
	size    int64
	end     error // what ended the text
}

// watch returns the source itself, unless it reads a stream that cannot start again.
func (t *table) watch(s *source) format.Source {
	open := t.spellings.Open()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.in.Again() != nil {
		return s.inStretches()
	}
	w := &watchedSource{source: s}
	for place, position := range s.columns {
		if _, isOpen := slices.BinarySearch(open, position); isOpen {
			w.watched = append(w.watched, place)
		}
	}
	t.watched.Store(w)
	return w
}

type watchedReader struct {
	*reader
	stream *watchedSource

	mutex    sync.Mutex        // guards the chunk, but for while a batch is pushed, and what follows
	evidence []column.Evidence // by watched column
	pending  bool              // some of the chunk's rows are not in the evidence
}

func (w *watchedSource) Reader() format.Reader {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.readers = append(w.readers, &watchedReader{reader: w.newReader(), stream: w, evidence: make([]column.Evidence, len(w.watched))})
	return w.readers[len(w.readers)-1]
}

func (r *watchedReader) Claim(ctx context.Context) (claimed bool, err error) {
	r.stream.mutex.Lock()
	defer r.stream.mutex.Unlock()
	r.pending, err = r.reader.Claim(ctx)
	r.stream.broken = r.stream.broken || err != nil
	return r.pending, err
}

func (r *watchedReader) Read(push func(*column.Batch) error) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	err := r.reader.Read(func(batch *column.Batch) error {
		for i, place := range r.stream.watched {
			r.evidence[i].ObserveAll(batch.Columns[place], r.spellings.Dates)
		}
		r.mutex.Unlock()
		defer r.mutex.Lock()
		return push(batch)
	})
	r.pending = r.pending && err != nil
	return err
}

func (r *watchedReader) Close() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.catchUp()
	r.reader.Close()
}

// catchUp adds all of a pending chunk to the evidence, and leaves its bytes as they are.
func (r *watchedReader) catchUp() {
	if !r.pending || len(r.evidence) == 0 {
		return
	}
	r.pending = false
	text, quote := r.chunk.buffer[:r.chunk.end], []byte{r.dialect.quote}
	for row := range r.chunk.shape.rows(text, r.chunk.shape.bounds(nil, r.chunk.end)) {
		for i := 0; i < len(r.evidence) && fits(text, row, len(r.schema), r.trailing); i++ {
			position := r.columns[r.stream.watched[i]]
			cell := text[row[position]+1 : row[position+1]]
			if len(cell) == 0 {
				continue
			}
			if inner, isQuoted := bytes.CutPrefix(cell, quote); isQuoted && r.dialect.quoting { // with a quote left inside, it is text anyway
				cell = bytes.TrimSuffix(inner, quote)
			}
			r.observeCell(&r.evidence[i], cell)
		}
	}
}

// survey is the table's, with both mutexes held.
func (w *watchedSource) survey(ctx context.Context, columns []int) (all []column.Evidence, err error) {
	var places []int
	for _, position := range columns {
		at := slices.IndexFunc(w.watched, func(place int) bool { return w.columns[place] == position })
		if places = append(places, at); at < 0 {
			return nil, nil
		}
	}
	if all = make([]column.Evidence, len(columns)); !w.broken {
		if all, err = w.surveyRest(ctx, columns); err != nil {
			return nil, err
		}
	}
	for _, r := range w.readers {
		r.mutex.Lock()
		r.catchUp()
		for i, at := range places {
			all[i].Merge(r.evidence[at])
		}
		r.mutex.Unlock()
	}
	return all, nil
}

func (w *watchedSource) surveyRest(ctx context.Context, columns []int) ([]column.Evidence, error) {
	if w.rest == nil {
		w.keepRest(ctx)
	}
	s := w.newSource(format.Request{Columns: columns})
	s.started, s.carried, s.text = true, slices.Clone(w.rest.carried), &remainderReader{remainder: w.rest}
	return s.observe(ctx)
}

// keepRest reads the stream to its end, and has the scan go on from the copy. A failure takes the place of the end.
func (w *watchedSource) keepRest(ctx context.Context) {
	rest := &remainder{carried: slices.Clone(w.carried)}
	if w.rest, rest.end = rest, io.EOF; w.atEOF {
		return
	}
	if rest.file, rest.end = w.env.Store.Temp(); rest.end == nil {
		w.in.AfterClose(rest.file.Close)
	}
	w.raw.ctx = ctx
	for buffer := make([]byte, 1<<18); rest.end == nil; {
		var n int
		if n, rest.end = readFull(w.text, buffer); n < len(buffer) && rest.end == nil {
			rest.end = io.EOF
		}
		if err := rest.file.WriteAt(buffer[:n], rest.size); err != nil {
			n, rest.end = 0, err
		}
		rest.size += int64(n)
	}
	w.text = &remainderReader{remainder: rest}
}

type remainderReader struct {
	*remainder
	offset int64
}

func (r *remainderReader) Read(dst []byte) (int, error) {
	if r.offset == r.size {
		return 0, r.end
	}
	dst = dst[:min(int64(len(dst)), r.size-r.offset)]
	if err := r.file.ReadAt(dst, r.offset); err != nil {
		return 0, err
	}
	r.offset += int64(len(dst))
	return len(dst), nil
}
