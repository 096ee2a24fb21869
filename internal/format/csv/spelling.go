package csv

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
)

// takeSpellings gives each column its spelling. A survey that a later call sets off runs within ctx.
func (t *table) takeSpellings(ctx context.Context, s *sample, isWhole bool) (err error) {
	if t.spellings, err = format.NewSpellings(t.options, len(t.schema)); err != nil {
		return err
	}
	rows := s.later
	if t.options.NoHeader {
		rows = slices.Concat([][]uint32{s.first}, rows)
	}
	t.windows = []window{{s.buffer, rows}}
	spaced := !t.isSheet && s.isSpaced()
	for i := range t.schema {
		for _, row := range rows {
			if len(s.raw(row, i)) > 0 {
				t.observeCell(t.spellings.Glimpse(i), s.cell(row, i))
			}
		}
		t.schema[i].Type.Spelling = t.spellings.Of(i)
	}
	t.spellings.Begin(t.dialect.delimiter == ';', isWhole)
	for _, field := range t.schema[1:] {
		field.Type.Spelling.Spaced = spaced && field.Type.Spelling.Wordy
	}
	t.spellings.Survey = func(columns []int) ([]column.Evidence, error) { return t.survey(ctx, columns) }
	return nil
}

// isSpaced reports whether a space follows every delimiter that has a cell after it.
func (s *sample) isSpaced() bool {
	for _, row := range append([][]uint32{s.first}, s.later...) {
		for i := 1; i < len(row)-1; i++ {
			if cell := s.raw(row, i); len(cell) > 0 && cell[0] != ' ' {
				return false
			}
		}
	}
	return true
}

// observeCell takes one that was not left empty.
func (t *table) observeCell(evidence *column.Evidence, cell []byte) {
	if !t.isNull(cell) {
		evidence.Observe(cell, t.spellings.Dates)
	}
}

func (t *table) isNull(cell []byte) bool {
	return slices.ContainsFunc(t.nulls, func(token []byte) bool { return bytes.Equal(token, cell) })
}

// survey implements format.Spellings.Survey.
func (t *table) survey(ctx context.Context, columns []int) ([]column.Evidence, error) {
	w := t.watched.Load()
	if w != nil {
		w.mutex.Lock()
		defer w.mutex.Unlock()
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	switch {
	case t.closed:
		return nil, nil
	case w != nil && w.started && t.in.IsStream():
		return w.survey(ctx, columns)
	}
	if err := t.env.Store.Keep(ctx, t.in); err != nil {
		return nil, err
	}
	s := t.newSource(format.Request{Columns: columns, Pace: t.env.PaceFor(len(columns))})
	s.raw.in = t.in.Again()
	return s.inStretches().observe(ctx)
}

// observe passes over rows of the wrong width, and stops at broken quoting. The scan that wants them reports them.
func (s *source) observe(ctx context.Context) ([]column.Evidence, error) {
	s.surveying = true
	evidence, err := format.Observe(ctx, s, s.env.Settings.Threads, len(s.columns), func(evidence []column.Evidence, batch *column.Batch) {
		for i, v := range batch.Columns {
			evidence[i].ObserveAll(v, s.spellings.Dates)
		}
	})
	if fault, ok := errors.AsType[*diag.Error](err); ok && fault.Kind == diag.DataError && fault.Place.Line > 0 {
		err = nil
	}
	return evidence, err
}

func (t *table) spellingNotes() []diag.Text {
	if t.spellings == nil { // it is read literally
		return nil
	}
	return t.spellings.Notes(t.in.Path, t.schema.Names())
}
