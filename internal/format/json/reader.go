package json

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/storage"
)

// maxBatchBytes shortens the batches of a table with very many columns.
const maxBatchBytes = 4 << 20

// morsel is some of a chunk's rows.
type morsel struct {
	*chunk
	from, to int
}

// source hands out the chunks that the survey found.
type source struct {
	*table
	request format.Request
	left    []chunk
	taken   int // rows of the first chunk that is left
}

func (t *table) Scan(request format.Request) (format.Source, error) {
	return &source{table: t, request: request, left: t.chunks}, nil
}

func (s *source) claim() (m morsel) {
	m = morsel{&s.left[0], s.taken, s.left[0].rows}
	if s.request.MorselRows > 0 {
		m.to = min(m.to, m.from+s.request.MorselRows)
	}
	if s.taken = m.to; m.to == m.rows {
		s.left, s.taken = s.left[1:], 0
	}
	return m
}

// reader turns morsels into batches whose strings point into the text.
type reader struct {
	source *source
	morsel morsel
	window
	decoder
	row        *slot
	batchStart int // in the text
	batchRow   int // in the chunk
	buffers    [2][]byte
	batch      column.Batch
}

func (s *source) Reader() format.Reader {
	r := &reader{source: s, decoder: decoder{pool: s.env.Pool}, row: newSlot(&s.root, s.request.Columns)}
	r.batch = column.Batch{Columns: r.row.vector.Children, Origin: r}
	return r
}

func (r *reader) Claim(context.Context) (bool, error) {
	if len(r.source.left) == 0 {
		return false, nil
	}
	r.morsel = r.source.claim()
	return true, nil
}

func (r *reader) Close() {
	r.pool.Put(r.buffer)
	_ = r.pool.Charge(-r.charged) // giving back cannot fail
}

func (r *reader) Read(push func(*column.Batch) error) error {
	m, t := r.morsel, r.source.table
	if err := r.load(t, m.offset, m.size); err != nil {
		return err
	}
	if r.text = r.buffer; checksum(r.text[:r.size]) != m.checksum {
		return storage.Changed(t.in.Path)
	}
	if r.row.room == 0 && !r.reserve(r.row, min(t.env.At(r.source.request.Pace).Settings.BatchRows, maxBatchBytes/r.row.rowBytes()+1)) {
		return r.refusal
	}
	i := r.skipRows(0, m.from)
	for r.batchRow = m.from; r.batchRow < m.to; r.batchRow += r.batch.Len {
		r.batchStart, r.batch.Len, r.rewritten = i, min(m.to-r.batchRow, r.row.room), r.rewritten[:0]
		for row := range r.batch.Len {
			i = r.object(r.row, row, r.nextRow(i))
		}
		if r.refusal != nil {
			return r.refusal
		}
		r.buffers = [2][]byte{inChunk: r.text, inRewritten: r.rewritten}
		r.row.finish(r.batch.Len, r.buffers[:])
		if err := push(&r.batch); err != nil {
			return err
		}
		r.row.reset()
	}
	return nil
}

// nextRow returns the place of the first row from i, which is outside any.
func (r *reader) nextRow(i int) int {
	for r.text[i] != '{' {
		i++
	}
	return i
}

func (r *reader) skipRows(i, rows int) int {
	for range rows {
		i = column.SkipJSON(r.text, r.nextRow(i))
	}
	return i
}

// Locate implements column.Origin for the current batch.
func (r *reader) Locate(row int) diag.Place {
	start := r.nextRow(r.skipRows(r.batchStart, row))
	return diag.Place{
		Path: r.source.in.Path, Line: r.morsel.line + int64(countLines(r.text[:start])), Row: r.morsel.rowsBefore + int64(r.batchRow+row+1),
	}
}
