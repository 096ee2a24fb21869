package screen

import (
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

// cell is a value as a table shows it.
type cell struct {
	text         string
	width        int
	null, number bool
}

const nullText = "null"

// newCell puts text in quotes where it would otherwise look like nothing, like null, or like other text.
func newCell(value []byte, quoted bool) cell {
	if len(value) == 0 && !quoted {
		return cell{text: nullText, width: len(nullText), null: true}
	}
	text := diag.Visible(string(value))
	if text == "" || text == nullText || text != strings.TrimSpace(text) || len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"' {
		text = `"` + text + `"`
	}
	return cell{text: text, width: Width(text), number: column.IsPlainNumber(value)}
}

// rowSplitter finds the rows of the CSV that Tenon writes by default, which may come in pieces of any size.
// It keeps only as much of a row as a screen could show, so that rows and cells may be of any length.
type rowSplitter struct {
	mostCells, mostBytes int

	cells  []cell
	count  int64 // of the row's cells, kept or not
	value  []byte
	quotes int // in the cell so far
}

// next uses up data to the end of a row, and returns the rest. Until a row ends, it returns no cells.
func (s *rowSplitter) next(data []byte) (cells []cell, count int64, rest []byte) {
	for i, c := range data {
		switch {
		case c == '"':
			if s.quotes++; s.quotes == 1 || s.quotes%2 == 0 {
				continue
			}
		case s.quotes%2 == 0 && c == ',':
			s.endCell()
			continue
		case s.quotes%2 == 0 && c == '\n':
			s.endCell()
			cells, count, s.cells, s.count = s.cells, s.count, nil, 0
			return cells, count, data[i+1:]
		}
		if len(s.value) <= s.mostBytes {
			s.value = append(s.value, c)
		}
	}
	return nil, 0, nil
}

func (s *rowSplitter) endCell() {
	if s.count++; len(s.cells) < s.mostCells {
		c := newCell(s.value, s.quotes > 0)
		if len(s.value) > s.mostBytes { // the mark shows if what was kept is narrow enough to fit
			c = cell{text: c.text + "…", width: c.width + 1}
		}
		s.cells = append(s.cells, c)
	}
	s.value, s.quotes = s.value[:0], 0
}
