package exec

import (
	"sort"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

// Locator gives rows positions, and finds the way back from one to the row's place.
//
// A position is a morsel's number above 32 bits of offset, so positions ascend with the rows. In delimited text the offset
// counts lines, and elsewhere rows.
type Locator struct {
	Input string
	// IsFile says that the rows come straight from their files.
	IsFile bool

	number *Number
	starts *sync.Map // the place of each morsel's first row, by its number
}

// Sink returns the step that adds a last column of positions. It forgets those of any earlier run.
func (l *Locator) Sink(next Sink) Sink {
	l.number, l.starts = &Number{Next: next}, new(sync.Map)
	if !l.IsFile {
		return l.number
	}
	l.number.Next = &Transform{Next: next, Start: func(push Push) Push {
		var start diag.Place
		var line int64 // of the latest row
		var lines column.Builder
		var out column.Batch
		return func(batch *column.Batch) error {
			first := RowNumbers(batch)[0]
			if uint32(first) == 0 {
				start = batch.Locate(0)
				line = start.Line - 1
				l.starts.Store(first>>32, start)
			}
			if start.Row > 0 || start.Line == 0 {
				return push(batch)
			}
			positions := lines.Start(OrdinalField.Type, batch.Len)
			line = numberLines(column.Values[int64](positions), batch, line, first>>32<<32-start.Line)
			out = column.Batch{Len: batch.Len, Columns: append(append(out.Columns[:0], batch.Columns[:len(batch.Columns)-1]...), positions), Origin: batch.Origin}
			return push(&out)
		}
	}}
	return l.number
}

// numberLines sets each row's line, plus shift, given the line of the row before. It returns that of the last. Usually the
// rows take a line each, which the last one shows.
func numberLines(lines []int64, batch *column.Batch, line, shift int64) int64 {
	consecutive := batch.Locate(batch.Len-1).Line == line+int64(batch.Len)
	for i := range lines {
		if line++; !consecutive {
			line = max(line, batch.Locate(i).Line) // a blank line that is kept as a row has no place of its own
		}
		lines[i] = shift + line
	}
	return line
}

// PlaceOf returns, once all rows have passed, where the row at a position was read, or else its number among them.
func (l *Locator) PlaceOf(position int64) diag.Place {
	stored, _ := l.starts.Load(position >> 32)
	switch start, _ := stored.(diag.Place); {
	case start.Row > 0:
		return diag.Place{Path: start.Path, Row: start.Row + int64(uint32(position))}
	case start.Line > 0:
		return diag.Place{Path: start.Path, Line: start.Line + int64(uint32(position))}
	}
	return diag.Place{Path: l.Input, Row: l.number.Rows()(position) + 1}
}

// Lines is the Origin of rows that have outlasted their reader. It has the first of each run of consecutive ones.
type Lines []firstLine

type firstLine struct {
	row   int
	place diag.Place
}

// linesOf returns nil unless a batch comes straight from a file that can locate rows cheaply.
func linesOf(batch *column.Batch) (lines Lines) {
	if _, ok := batch.Origin.(column.FileOrigin); !ok || batch.Len == 0 {
		return nil
	}
	lines = Lines{{0, batch.Locate(0)}}
	if last := batch.Len - 1; lines.Locate(last) != batch.Locate(last) {
		for row := 1; row <= last; row++ {
			lines = lines.add(row, batch.Locate(row))
		}
	}
	return lines
}

func (l Lines) add(row int, place diag.Place) Lines {
	if l != nil && l.Locate(row) == place {
		return l
	}
	return append(l, firstLine{row, place})
}

// Numbered returns the Origin of consecutive rows, given the place of the first.
func Numbered(first diag.Place) Lines { return Lines{{0, first}} }

// Locate implements column.Origin.
func (l Lines) Locate(row int) diag.Place {
	first := l[sort.Search(len(l), func(i int) bool { return l[i].row > row })-1]
	place, further := first.place, int64(row-first.row)
	place.Line, place.Row = place.Line+min(place.Line, 1)*further, place.Row+min(place.Row, 1)*further
	return place
}
