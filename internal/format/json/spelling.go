package json

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
)

// This file lets strings, at any depth, be read for their values as the cells of delimited text are.

// glimpseBytes is about how much of a file gives its strings their outlook.
const glimpseBytes = 16 << 10

// textPlace is a place in the rows whose values are strings, or strings and numbers.
type textPlace struct {
	*shape
	path   string
	column int // that it is within
}

func (s *shape) isText() bool { return s.kinds&^numerals == texts }

// findTexts appends the places within s, which is at the given one.
func (s *shape) findTexts(found []textPlace, at textPlace) []textPlace {
	switch {
	case s.isText():
		return append(found, textPlace{s, at.path, at.column})
	case s.kinds == arrays:
		return s.element.findTexts(found, textPlace{path: at.path + "[]", column: at.column})
	case s.kinds == objects:
		for i, member := range s.members {
			found = member.findTexts(found, textPlace{path: at.path + "." + s.names[i], column: at.column})
		}
	}
	return found
}

// takeSpellings comes before the shapes' types are decided. A survey that a later call sets off runs within ctx.
func (t *table) takeSpellings(ctx context.Context, options spec.Read) (err error) {
	for i, member := range t.root.members {
		member.isCells = member.kinds == texts|numerals
		t.texts = member.findTexts(t.texts, textPlace{path: t.root.names[i], column: i})
	}
	if t.spellings, err = format.NewSpellings(options, len(t.texts)); err != nil {
		return err
	}
	for i, place := range t.texts {
		if place.spelling = t.spellings.Of(i); place.shape != t.root.members[place.column] {
			t.spellings.Nested = append(t.spellings.Nested, place.path)
		}
	}
	t.spellings.Survey = func(places []int) ([]column.Evidence, error) {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		if t.closed {
			return nil, nil
		}
		return t.observe(ctx, places, t.chunks, t.env.Settings.Threads)
	}
	return nil
}

// glimpse reads the first rows. It reads all of a column that mixes numbers and strings if need be, to see whether a string is more
// than a stand-in for a number that JSON lacks.
func (t *table) glimpse(ctx context.Context) error {
	if len(t.texts) == 0 {
		return nil
	}
	var first []chunk
	rows := min(t.rows*glimpseBytes/t.in.Size()+1, t.rows)
	for _, c := range t.chunks {
		if c.rowsBefore >= rows {
			break
		}
		c.rows = min(c.rows, int(rows-c.rowsBefore))
		first = append(first, c)
	}
	evidence, err := t.observe(ctx, column.Positions(0, len(t.texts)), first, 1)
	for i := range evidence {
		t.spellings.Glimpse(i).Merge(evidence[i])
	}
	t.spellings.Begin(false, rows == t.rows)
	for _, place := range t.texts {
		if place.isCells && !place.quoted.Load() && err == nil {
			_, err = place.spelling.Settle()
		}
		place.spelling.Marked = place.quoted.Load()
	}
	return err
}

// observe returns the evidence of some places, which ascend, in some chunks.
func (t *table) observe(ctx context.Context, places []int, chunks []chunk, threads int) ([]column.Evidence, error) {
	var columns []int
	wanted := map[*shape]int{}
	for i, place := range places {
		columns, wanted[t.texts[place].shape] = append(columns, t.texts[place].column), i
	}
	var visit func([]column.Evidence, *shape, *column.Vector)
	visit = func(evidence []column.Evidence, s *shape, v *column.Vector) {
		if i, ok := wanted[s]; ok {
			evidence[i].ObserveAll(v, t.spellings.Dates)
		} else if v.Type.Kind == column.List {
			visit(evidence, s.element, v.Children[0])
		} else {
			for i, member := range v.Children {
				visit(evidence, s.members[i], member)
			}
		}
	}
	rows := &source{table: t, request: format.Request{Columns: slices.Compact(columns)}, left: chunks}
	return format.Observe(ctx, rows, threads, len(places), func(evidence []column.Evidence, batch *column.Batch) {
		for i, v := range batch.Columns {
			visit(evidence, t.root.members[rows.request.Columns[i]], v)
		}
	})
}

func (t *table) spellingNotes() []diag.Text {
	if t.spellings == nil {
		return nil
	}
	var paths []string
	for _, place := range t.texts {
		paths = append(paths, place.path)
	}
	return t.spellings.Notes(t.in.Path, paths)
}
