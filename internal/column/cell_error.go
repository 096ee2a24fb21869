package column

import (
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
)

// CellError is a cell that does not convert. Problem completes a sentence that begins with the cell's text.
type CellError struct {
	Row     int
	Text    string
	Problem diag.Text
}

// Message returns the whole sentence.
func (e *CellError) Message() diag.Text { return diag.Textf("%q %s", e.Text, e.Problem) }

func (e *CellError) Error() string { return e.Message().String() }

// BadCell returns the error for a cell of batch, in the named column, that does not convert.
func BadCell(batch *Batch, name string, cell *CellError) *diag.Error {
	return &diag.Error{
		Kind: diag.DataError, Place: batch.LocateCell(cell.Row, name), Column: name, Value: cell.Text,
		Problem: diag.Textf("%s %s", diag.Quote(cell.Text), cell.Problem),
	}
}

// OrNull sets the hint for a cell that does not convert: to read it as null, if it is in delimited text and holds no
// value, or the other remedy.
func OrNull(e *diag.Error, other diag.Text) *diag.Error {
	if e.Hint = other; e.Place.Line > 0 && e.Place.Row == 0 && !holdsValue(e.Value) {
		if e.Hint = "to read it as null, " + opt.Null.Pass(diag.Quote(e.Value)); other != "" {
			e.Hint += "; or " + other
		}
	}
	return e
}
