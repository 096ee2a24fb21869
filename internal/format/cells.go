package format

import "github.com/tenon/tenon/internal/column"

// A table whose rows are too long to be batches can be written as its cells, one after another, header first.

// CellSchema returns the columns of such batches: the cell, which may be of any flat type, and its mark.
func CellSchema() column.Schema {
	return column.Schema{{Name: "cell", Type: column.Of(column.String)}, {Name: "mark", Type: column.Of(column.Uint8)}}
}

// The bits of a cell's mark.
const (
	EndsRow = 1 << iota
	InHeader
)

// CellRow marks the cells of consecutive rows, and passes them on.
type CellRow struct {
	width, added int64
	usual        byte
	push         func(*column.Batch) error
	marks        column.Builder
}

// NewCellRow returns the start of a row of the given number of cells.
func NewCellRow(width int64, header bool, push func(*column.Batch) error) *CellRow {
	r := &CellRow{width: width, push: push}
	if header {
		r.usual = InHeader
	}
	return r
}

// Add passes on some cells, which do not reach past the row's end. After that, the next row starts.
func (r *CellRow) Add(cells *column.Vector) error {
	marks := r.marks.Start(column.Of(column.Uint8), cells.Len)
	for i := range marks.Data {
		marks.Data[i] = r.usual
	}
	if r.added = (r.added + int64(cells.Len)) % r.width; r.added == 0 {
		marks.Data[cells.Len-1] |= EndsRow
	}
	return r.push(&column.Batch{Len: cells.Len, Columns: []*column.Vector{cells, marks}})
}
