package xlsx

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/memory"
)

// cell is a value that is not null.
type cell struct {
	text []byte
	kind cellKind
}

// cellKind is what a cell is stored as.
type cellKind uint8

const (
	textCell cellKind = iota
	numberCell
	paddedCell // a number that is shown with leading zeros
	durationCell
	dateTimeCell
	clockCell
	boolCell
	errorCell
	cellKinds
)

// isAmount reports whether a cell would count twice if it were repeated.
func (c cell) isAmount() bool {
	return c.kind == numberCell || c.kind == paddedCell || c.kind == durationCell
}

// merged is a cell that is merged down several rows.
type merged struct {
	area
	cell
	// isTall says that it is in a title or a header, and so makes no row of its own.
	isTall bool
	// countsOnce says that it belongs to its first row only.
	countsOnce bool
}

// rows makes lines of CSV of a sheet's cells, which come in order. A merged cell belongs to each of its rows, but for an amount.
type rows struct {
	out *lines
	// These have, for a column, the last row in which it holds a value as text, and a stored number with a point.
	textValues, points map[int]int
	// lastOfKind has, for each column, the last row in which it holds each kind of cell.
	lastOfKind [][cellKinds]int
	// mergedFigures are merged cells of text that could be added up.
	mergedAmounts, mergedFigures findings
	keepsBlanks                  bool // a cell of spaces is no empty one, even in the header

	row    int // the number of the latest
	line   []byte
	cells  int // in line
	values int // of the row's own
	widest int // the most values in an earlier row

	merges          []area   // that are still to come, in order
	opening, opened []merged // in this row, and in earlier ones by column
	carried         int      // how many of opened have been given to this row
}

// begin starts a row, after those between that only merged cells fill.
func (r *rows) begin(number int) (err error) {
	for r.row < number && err == nil {
		if r.row++; len(r.opened) == 0 {
			r.row = number
		}
		r.opened = slices.DeleteFunc(r.opened, func(m merged) bool { return m.bottom < r.row })
		if r.line, r.cells, r.values, r.carried = r.line[:0], 0, 0, 0; r.row < number {
			err = r.end(false)
		}
	}
	return err
}

// put adds a cell, unless a merged one hides it.
func (r *rows) put(column int, c cell) error {
	if err := r.carry(column); err != nil || r.carried > 0 && r.opened[r.carried-1].left == column {
		return err
	}
	for ; len(r.merges) > 0 && compareAreas(r.merges[0], area{top: r.row, left: column}) <= 0; r.merges = r.merges[1:] {
		if a := r.merges[0]; a.top == r.row && a.left == column {
			m := merged{area: a, cell: cell{bytes.Clone(c.text), c.kind}, countsOnce: c.isAmount() && int64(r.row) > r.out.skipped}
			if r.opening = append(r.opening, m); m.countsOnce {
				r.mergedAmounts.add(column, a)
			} else if c.kind == textCell && isFigure(c.text) {
				r.mergedFigures.add(column, a)
			}
		}
	}
	for len(r.lastOfKind) < column {
		r.lastOfKind = append(r.lastOfKind, [cellKinds]int{})
	}
	if r.values++; len(c.text) > 0 {
		r.lastOfKind[column-1][c.kind] = r.row
	}
	return r.write(column, c)
}

func compareAreas(a, b area) int { return cmp.Or(a.top-b.top, a.left-b.left) }

// carry gives the row the merged cells from above, up to a column.
func (r *rows) carry(column int) (err error) {
	for ; r.carried < len(r.opened) && r.opened[r.carried].left <= column && err == nil; r.carried++ {
		if m := r.opened[r.carried]; !m.countsOnce {
			err = r.write(m.left, m.cell)
		}
	}
	return err
}

func (r *rows) write(column int, c cell) error {
	if c.kind == textCell && couldBeTyped(c.text) {
		r.textValues[column] = r.row
	} else if c.kind == numberCell && bytes.IndexByte(c.text, '.') >= 0 {
		r.points[column] = r.row
	}
	for r.cells = max(r.cells, 1); r.cells < column; r.cells++ {
		r.line = append(r.line, ',')
	}
	text := c.text
	if len(text) == 0 || r.keepsBlanks && text[0] <= ' ' || bytes.ContainsAny(text, ",\"\r\n") || bytes.HasPrefix(text, []byte("\ufeff")) {
		text = slices.Concat([]byte{'"'}, bytes.ReplaceAll(text, []byte{'"'}, []byte(`""`)), []byte{'"'})
	}
	if r.line = append(r.line, text...); len(r.line) > format.MaxCellBytes {
		return fmt.Errorf("row %d has over %s", r.row, memory.FormatSize(format.MaxCellBytes))
	}
	return nil
}

// isFigure reports whether text is an amount or a duration, or is one but for a unit such as %.
func isFigure(text []byte) bool {
	figure, _, _ := bytes.Cut(bytes.TrimSuffix(text, []byte("%")), []byte(" "))
	return (column.IsValue(text) || column.IsNumber(figure)) && !column.IsDateTime(text)
}

// couldBeTyped reports whether text reads as a value. NaN and the infinities do not count, since a sheet has no other way to hold them.
func couldBeTyped(text []byte) bool {
	_, isNonFinite := column.NonFinite(text)
	return !isNonFinite && column.IsValue(text)
}

// end gives the row. One without cells waits for a later that has some, unless it is wanted as it is.
func (r *rows) end(evenIfEmpty bool) error {
	if r.values == 0 && !slices.ContainsFunc(r.opened, func(m merged) bool { return !m.isTall }) {
		r.line, r.cells = r.line[:0], 0
	} else if err := r.carry(maxColumns); err != nil {
		return err
	}
	if len(r.opening) > 0 {
		for _, m := range r.opening {
			m.isTall = r.values > r.widest && int64(r.row) > r.out.skipped || r.values == 1 && m.right > m.left
			r.opened = append(r.opened, m)
		}
		slices.SortFunc(r.opened, func(a, b merged) int { return a.left - b.left })
		r.opened, r.opening = slices.CompactFunc(r.opened, func(a, b merged) bool { return a.left == b.left }), r.opening[:0]
	}
	if r.widest = max(r.widest, r.values); r.cells == 0 && !evenIfEmpty {
		return nil
	}
	for r.out.count < int64(r.row-1) {
		if err := r.out.add(nil, 0); err != nil {
			return err
		}
	}
	return r.out.add(r.line, r.cells)
}
