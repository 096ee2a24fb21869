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
	columns []int
	bounds  []format.Bound
	rows    int64  // of a morsel
	next    morsel // only its start is set
}

func (t *table) Scan(request format.Request) (format.Source, error) {
	for _, position := range request.Columns {
		if f := t.fields[position]; f.refusal != "" {
			return nil, &diag.Error{Kind: diag.DataError, Place: diag.Place{Path: t.in.Path}, Column: f.Name, Problem: f.refusal}
		}
	}
	s := &source{table: t, columns: request.Columns, bounds: request.Bounds, rows: int64(t.env.Settings.RowGroupRows), next: t.first}
	if request.MorselRows > 0 {
		s.rows = min(s.rows, int64(request.MorselRows))
	}
	return s, nil
}

// claim splits a large row group evenly, so that a file of few groups still occupies every worker.
func (s *source) claim() (morsel, bool) {
	for ; s.next.group < len(s.groups); s.next = (morsel{group: s.next.group + 1, before: s.next.before + s.next.from}) {
		if group := &s.groups[s.next.group]; s.next.from == 0 && s.excludes(group) {
			s.next.from = group.NumRows
			s.env.Skipped.Add(group.NumRows)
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

// reader keeps its place in a row group from one morsel to the next, so that no page is decompressed twice.
type reader struct {
	*source
	morsel  morsel
	group   int   // that the cursors are in, or -1
	row     int64 // of the cursors, within the group
	cursors []cursor
	pages   pageReader
	batch   column.Batch
}

func (s *source) Reader() format.Reader {
	r := &reader{source: s, group: -1, cursors: make([]cursor, len(s.columns))}
	r.batch = column.Batch{Columns: make([]*column.Vector, len(s.columns)), Origin: r}
	r.pages = pageReader{in: s.in, pool: s.env.Pool}
	for i, position := range s.columns {
		if f := s.fields[position]; f.isLeaf() {
			r.cursors[i] = &flatCursor{chunkReader: chunkReader{field: f, pages: &r.pages}}
		} else {
			r.cursors[i] = newNestedCursor(f, &r.pages)
		}
	}
	return r
}

func (r *reader) Claim(context.Context) (ok bool, _ error) {
	r.morsel, ok = r.claim()
	return ok, nil
}

func (r *reader) Read(push func(*column.Batch) error) error {
	if err := r.seek(); err != nil {
		return err
	}
	for ; r.row < r.morsel.to; r.row += int64(r.batch.Len) {
		// A batch stays within one page of each column, so that it has one buffer and one encoding.
		r.batch.Len = int(min(r.morsel.to-r.row, int64(r.env.Settings.BatchRows)))
		for i := range r.cursors {
			var err error
			if r.batch.Len, err = r.cursors[i].available(r.batch.Len); err != nil {
				return r.failure(i, err)
			}
		}
		for i := range r.cursors {
			var err error
			if r.batch.Columns[i], err = r.cursors[i].read(r.batch.Len); err != nil {
				return r.failure(i, err)
			}
		}
		if err := push(&r.batch); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) seek() error {
	entering := r.group != r.morsel.group
	if entering {
		r.group, r.row = r.morsel.group, 0
	}
	for i, c := range r.cursors {
		if entering {
			if err := c.enter(&r.groups[r.group]); err != nil {
				return r.failure(i, err)
			}
		}
		if err := c.skip(r.morsel.from - r.row); err != nil {
			return r.failure(i, err)
		}
	}
	r.row = r.morsel.from
	return nil
}

// unsupported is a sound file's use of something that Tenon does not read.
type unsupported string

func (u unsupported) Error() string { return string(u) }

func (r *reader) failure(i int, err error) error {
	if _, ok := errors.AsType[*diag.Error](err); ok {
		return err
	}
	failure := diag.Errorf(diag.DataError, "row group %d is damaged: %v", r.group+1, err).In(r.in.Path)
	if _, ok := errors.AsType[unsupported](err); ok {
		failure.Problem = err.Error()
	}
	failure.Column = r.fields[r.columns[i]].Name
	return failure
}

// Locate implements column.Origin for the current batch.
func (r *reader) Locate(row int) diag.Place {
	return diag.Place{Path: r.in.Path, Row: r.morsel.before + r.row + int64(row) + 1}
}

func (r *reader) Close() {
	for i := range r.cursors {
		r.cursors[i].close()
	}
	r.pages.close()
}
