package xlsx

import (
	"slices"
	"strconv"
	"strings"
)

// area is a range of cells, ends included. Rows and columns count from 1.
type area struct{ top, left, bottom, right int }

// columnOf returns the column of a reference such as AB12, or 0 if it has none. One beyond a sheet's is maxColumns+1.
func columnOf(reference string) (number int) {
	for _, c := range []byte(reference) {
		if c >= 'A' && c <= 'Z' {
			number = min(number*26+int(c-'A')+1, maxColumns+1)
		}
	}
	return number
}

// parseArea takes a reference such as A2:B3 or A2. What is none gives an area that holds no cell.
func parseArea(reference string) area {
	rowOf := func(cell string) int {
		row, _ := strconv.Atoi(strings.TrimLeft(cell, "$ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
		return row
	}
	first, last, isRange := strings.Cut(reference, ":")
	if !isRange {
		last = first
	}
	return area{rowOf(first), columnOf(first), rowOf(last), columnOf(last)}
}

func (a area) holds(row, column int) bool {
	return row >= a.top && row <= a.bottom && column >= a.left && column <= a.right
}

func (a area) String() string {
	if a.top == a.bottom && a.left == a.right {
		return cellName(a.top, a.left)
	}
	return cellName(a.top, a.left) + ":" + cellName(a.bottom, a.right)
}

func cellName(row, column int) string { return columnName(column) + strconv.Itoa(row) }

// columnName takes a number from 1.
func columnName(column int) (name string) {
	for ; column > 0; column = (column - 1) / 26 {
		name = string(rune('A'+(column-1)%26)) + name
	}
	return name
}

// findings are the areas of some kind in each column. Which rows are data is known only once all have been read, so it
// keeps more than could lie above the header, and the last.
type findings map[int][]area

func (f findings) add(column int, a area) {
	const kept = 32
	f[column] = append(f[column][:min(len(f[column]), kept)], a)
}

// below returns a column's first area that lies below so many rows.
func (f findings) below(column, rows int) (area, bool) {
	if at := slices.IndexFunc(f[column], func(a area) bool { return a.top > rows }); at >= 0 {
		return f[column][at], true
	}
	return area{}, false
}
