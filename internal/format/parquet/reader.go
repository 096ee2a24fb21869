package parquet

import (
	"context"
	"errors"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
)

// morsel is a run of rows within a row group.
type morsel struct {
	group    int
	from, to int64
	before   int64 // rows in earlier groups
}

type source struct {
	*table
	env     format.Env // at the request's pace
	request format.Request
	rows    int64  // of a morsel
	next    morsel // only its start is set
	shared  sharedPages
}

func (t *table) Scan(request format.Request) (format.Source, error) {
	for _, position := range request.Columns {
		if f := t.fields[position]; f.refusal != "" {
			return nil, &diag.Error{Kind: diag.DataError, Place: diag.Place{Path: t.in.Path}, Column: f.Name, Problem: diag.Plain(f.refusal)}
		}
	}
	s := &source{table: t, env: t.env.At(request.Pace), request: request, rows: int64(t.env.Settings.RowGroupRows), next: t.first}
	if request.MorselRows > 0 {
		s.rows = min(s.rows, int64(request.MorselRows))
	}
	s.shared = sharedPages{pool: t.env.Pool, least: 2 * s.rows, held: map[pagePlace]*sharedPage{}}
	return s, nil
}

// claim splits a large row group evenly, so that a file of few groups still occupies every worker.
func (s *source) claim() (morsel, bool) {
	for ; s.next.group < len(s.groups); s.next = (morsel{group: s.next.group + 1, before: s.next.before + s.next.from}) {
		if group := &s.groups[s.next.group]; s.next.from == 0 {
			if filter := s.excluder(group); filter != nil {
				s.next.from = group.NumRows
				filter.Drop(group.NumRows, false)
			}
		}
		if left := s.groups[s.next.group].NumRows - s.next.from; left > 0 {
			m := s.next
			m.to = m.from + left/max(left/s.rows, 1)
			s.next.from = m.to
			return m, true
		}
	}
	return morsel{}, false
}

// cursor is a place among the rows of one column.
type cursor interface {
	// enter moves to the start of a row group.
	enter(group *rowGroup) error
	// available returns how many of the wanted rows can be read at once, which is at least one.
	available(wanted int) (int, error)
	// read returns the next n rows, which must be available. They are valid until the cursor moves again.
	read(n int) (*column.Vector, error)
	skip(rows int64) error
	close()
}

// lazyCursor moves only when its column is read, so a page in which no row is wanted is never fetched.
type lazyCursor struct {
	cursor
	group int   // that it is in, or -1
	row   int64 // within the group
	taken column.Builder
}

// reader keeps its place in a row group from one morsel to the next, so that no page is decompressed twice.
type reader struct {
	*source
	morsel  morsel
	row     int64 // the first of those being read, within the group
	cursors []lazyCursor
	all     []int // the places of the cursors
	pages   pageReader
	batch   column.Batch

	sieve          *format.Sieve
	sifting        bool         // it dropped some of the latest rows
	early, late    []int        // the places of the columns that it reads, and of the others
	tested         column.Batch // has only the early columns
	picked         []uint32     // the batch's rows, counted from row; nil if they are consecutive
	offsets, every []uint32
}

func (s *source) Reader() format.Reader {
	n := len(s.request.Columns)
	r := &reader{source: s, cursors: make([]lazyCursor, n), all: column.Positions(0, n), sieve: format.NewSieve(s.request)}
	r.batch, r.tested.Columns = column.Batch{Columns: make([]*column.Vector, n), Origin: r}, make([]*column.Vector, n)
	r.pages = pageReader{in: s.in, pool: s.env.Pool, shared: &s.shared}
	for i, position := range s.request.Columns {
		if f := s.fields[position]; f.isLeaf() {
			r.cursors[i] = lazyCursor{cursor: &flatCursor{chunkReader: chunkReader{field: f, pages: &r.pages}}, group: -1}
		} else {
			r.cursors[i] = lazyCursor{cursor: newNestedCursor(f, &r.pages), group: -1}
		}
	}
	return r
}

func (r *reader) Claim(context.Context) (ok bool, _ error) {
	r.morsel, ok = r.claim()
	return ok, nil
}

func (r *reader) Read(push func(*column.Batch) error) (err error) {
	pushBatch, n := func() error { return push(&r.batch) }, 0
	for r.row = r.morsel.from; r.row < r.morsel.to && err == nil; r.row += int64(n) {
		if r.picked = nil; r.sieve.Wake(r.env.Settings.BatchRows) {
			n, err = r.readSifted(pushBatch)
		} else if n, err = r.readAll(&r.batch, r.all, r.env.Settings.BatchRows); err == nil {
			err = pushBatch()
		}
	}
	return err
}

// readAll sets some columns of a batch to the next rows, and returns how many those are, which is at most n.
func (r *reader) readAll(batch *column.Batch, places []int, n int) (_ int, err error) {
	if batch.Len, err = r.reach(places, r.row, int(min(r.morsel.to-r.row, int64(n)))); err != nil {
		return 0, err
	}
	for _, i := range places {
		r.cursors[i].row += int64(batch.Len)
		if batch.Columns[i], err = r.cursors[i].read(batch.Len); err != nil {
			return 0, r.failure(i, err)
		}
	}
	return batch.Len, nil
}

// reach moves some cursors on to a row, and returns how many of the n rows from there they can all read at once. A batch stays within
// one page of each column, so that it has one buffer and one encoding.
func (r *reader) reach(places []int, row int64, n int) (_ int, err error) {
	// The morsels of a group begin with different columns, so that their workers decompress different shared pages at once.
	first := int(r.morsel.from / r.rows)
	for k := range places {
		i := places[(first+k)%len(places)]
		c := &r.cursors[i]
		if c.group != r.morsel.group {
			c.group, c.row = r.morsel.group, 0
			err = c.enter(&r.groups[c.group])
		}
		if err == nil && c.row < row {
			err = c.skip(row - c.row)
		}
		if c.row = row; err == nil {
			n, err = c.available(n)
		}
		if err != nil {
			return 0, r.failure(i, err)
		}
	}
	return n, nil
}

// unsupported is a sound file's use of something that Tenon does not read.
type unsupported diag.Text

func (u unsupported) Error() string { return diag.Text(u).String() }

func (r *reader) failure(i int, err error) error {
	if _, ok := errors.AsType[*diag.Error](err); ok {
		return err
	}
	failure := diag.Errorf(diag.DataError, "row group %d is damaged: %v", r.morsel.group+1, err).In(r.in.Path)
	if problem, ok := errors.AsType[unsupported](err); ok {
		failure.Problem = diag.Text(problem)
	}
	failure.Column = r.fields[r.request.Columns[i]].Name
	return failure
}

// Locate implements column.Origin for the current batch.
func (r *reader) Locate(row int) diag.Place {
	if r.picked != nil {
		row = int(r.picked[row])
	}
	return diag.Place{Path: r.in.Path, Row: r.morsel.before + r.row + int64(row) + 1}
}

func (r *reader) Close() {
	for i := range r.cursors {
		r.cursors[i].close()
	}
	r.pages.close()
}
