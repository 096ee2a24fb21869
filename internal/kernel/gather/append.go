package gather

import "github.com/tenon/tenon/internal/column"

// BatchAppender makes one batch, on Go's heap, of the rows of many.
type BatchAppender struct {
	columns []*column.Appender
	batch   column.Batch
	size    int
	taken   column.Builder
	flat    column.Builder
}

// NewBatchAppender returns an appender with no rows.
func NewBatchAppender(schema column.Schema) *BatchAppender {
	a := &BatchAppender{batch: column.Batch{Columns: make([]*column.Vector, len(schema))}}
	for _, field := range schema {
		a.columns = append(a.columns, column.NewAppender(field.Type))
	}
	return a
}

// Len returns the number of rows.
func (a *BatchAppender) Len() int { return a.batch.Len }

// Append adds the rows of src from up to to. It shares the text of dictionaries.
func (a *BatchAppender) Append(src *column.Batch, from, to int) {
	for i, out := range a.columns {
		out.Rows(src.Columns[i], from, to)
	}
	a.batch.Len += to - from
}

// Take adds the rows of src at the given positions. It copies the text of dictionaries, which a few rows should not keep alive.
func (a *BatchAppender) Take(src *column.Batch, rows []uint32) {
	for i, out := range a.columns {
		v := Flatten(&a.flat, Take(&a.taken, src.Columns[i], rows, nil))
		out.Rows(v, 0, v.Len)
		a.size += CopySize(v)
	}
	a.batch.Len += len(rows)
}

// Batch returns the rows, valid until they next change.
func (a *BatchAppender) Batch() *column.Batch {
	for i, out := range a.columns {
		a.batch.Columns[i] = out.Finish()
	}
	return &a.batch
}

// Size returns the bytes that Take has copied.
func (a *BatchAppender) Size() int { return a.size }

// Reset leaves no rows, and keeps their memory.
func (a *BatchAppender) Reset() {
	for _, out := range a.columns {
		out.Reset()
	}
	a.batch.Len, a.size = 0, 0
}

// CopySize returns the bytes that a copy of a flat vector takes.
func CopySize(v *column.Vector) int {
	size := v.Len * v.Width()
	if len(v.Buffers) > 0 || v.Type.Kind.IsNested() {
		for i := range v.Len {
			size += v.Extent(i)
		}
	}
	return size
}
