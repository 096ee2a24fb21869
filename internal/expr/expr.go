// Package expr parses SQL expressions, binds them to columns, and evaluates them a batch at a time.
package expr

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
)

// class is the form that values take while an expression works on them.
type class uint8

const (
	nullClass     class = iota
	boolClass           // a Bool vector
	exactClass          // an Int64 vector, or one of exact values: it may differ from batch to batch
	floatClass          // a Float64 vector
	textClass           // a flat vector of views
	momentClass         // a vector of column.Moment
	intervalClass       // a vector of interval
	pointClass          // a vector of column.Point, for a join to search by
)

// wide is the type of the vectors of 16-byte values that exist only within an expression.
var wide = column.Of(column.UUID)

var classNames = [...]string{"null", "true or false", "a number", "a number", "text", "a date or time", "an interval"}

var classTypes = [...]column.Type{
	column.Of(column.Null), column.Of(column.Bool), wide, column.Of(column.Float64), column.Of(column.Text), wide, wide, wide,
}

func classOf(t column.Type) class {
	switch kind := t.Kind; {
	case kind == column.Null:
		return nullClass
	case kind == column.Bool:
		return boolClass
	case kind.IsFloat():
		return floatClass
	case kind.IsNumber():
		return exactClass
	case kind.IsMoment() || kind == column.Time:
		return momentClass
	case kind == column.Duration:
		return intervalClass
	}
	return textClass
}

// Expr is a bound expression. It never changes, and each worker makes its own Evaluator of it.
type Expr struct {
	// Type is that of the results. A number or a time worked out from text is Text again, since its digits after the
	// point, or its having a clock and a zone, may differ from row to row.
	Type column.Type

	class class
	span
	columns  []int // that it reads, ascending
	steps    int   // that an evaluator of it has. An argument that is used twice counts twice
	position int   // of the column that it merely is, or -1
	input    int   // of a join, from 1, to which all its columns belong; or severalInputs
	name     string
	start    func(*worker) evaluate

	comparison *Comparison      // if it is one
	form       *form            // if a step of a Program can make it
	member     *Expr            // if it is that of a struct: its vectors as they are in the batch
	amounts    *column.Spelling // of the text whose currency its values are in
}

// evaluate returns a value for each row of the worker's batch, valid until the next call.
// Only rows in active, which is nil for all, may cause an error; the others' values mean nothing.
type evaluate func(active column.Bitmap) (*column.Vector, error)

// worker is what the steps of one Evaluator share.
type worker struct {
	layout []int // the schema's position of each column of batch
	batch  *column.Batch
	numbers
}

func derive(at span, c class, t column.Type, args []*Expr, start func(*worker) evaluate) *Expr {
	t.Notation = "" // a pipeline's pattern may not show all of a value that is worked out
	e := &Expr{Type: t, class: c, span: at, position: -1, input: commonInput(args), start: start}
	for _, arg := range args {
		e.columns, e.steps = append(e.columns, arg.columns...), e.steps+arg.steps+1
	}
	slices.Sort(e.columns)
	e.columns = slices.Compact(e.columns)
	return e
}

const severalInputs = -1

func commonInput(args []*Expr) (input int) {
	for _, arg := range args {
		if input != 0 && arg.input != 0 && arg.input != input {
			return severalInputs
		}
		input = cmp.Or(input, arg.input)
	}
	return input
}

// Columns returns the positions of the columns that the expression reads, ascending.
func (e *Expr) Columns() []int { return e.columns }

// Column returns the position of the column that the expression merely names, if it does.
func (e *Expr) Column() (position int, ok bool) { return e.position, e.position >= 0 }

// CellOrigin is the Origin of a batch whose columns come from different inputs.
type CellOrigin interface {
	LocateCell(row, column int) column.Place
}

// fault returns the error for a row whose value of e, printed as text, has a problem.
func (w *worker) fault(e *Expr, row int, text []byte, problem string) *spec.Error {
	err := spec.BadCell(w.batch, e.name, &column.CellError{Row: row, Text: string(text), Problem: problem})
	if origin, ok := w.batch.Origin.(CellOrigin); ok && len(e.columns) == 1 {
		err.Place = origin.LocateCell(row, slices.Index(w.layout, e.columns[0]))
	}
	if e.name == "" {
		err.Problem = "in `" + e.excerpt() + "`: " + err.Problem
		return err
	}
	return err.OrNull("")
}

// failure returns the error for a row on which the operation at a span fails.
func (w *worker) failure(at span, row int, cause error) error {
	problem, hint := cause.Error(), ""
	if explained, ok := errors.AsType[*spec.Error](cause); ok {
		problem, hint = explained.Problem, explained.Hint
	}
	return spec.Errorf(spec.DataError, "in `%s`: %s", at.excerpt(), problem).At(w.batch.Locate(row)).Hintf("%s", hint)
}

// Evaluator evaluates an expression for one goroutine.
type Evaluator struct {
	worker
	run evaluate
}

// Evaluator returns an evaluator for batches whose columns are those at the positions in layout.
func (e *Expr) Evaluator(layout []int) *Evaluator {
	v := &Evaluator{worker: worker{layout: layout}}
	v.run = stored(e).start(&v.worker)
	return v
}

// Evaluate returns the expression's value for each row, valid until the next call.
func (v *Evaluator) Evaluate(batch *column.Batch) (*column.Vector, error) {
	v.batch, v.large = batch, v.large[:0]
	return v.run(nil)
}

// Select returns the rows for which a condition is true, in the memory of rows.
func (v *Evaluator) Select(rows []uint32, batch *column.Batch) ([]uint32, error) {
	truth, err := v.Evaluate(batch)
	if err != nil {
		return nil, err
	}
	rows = column.Resize(rows, batch.Len)
	n := 0
	for i, value := range truth.Data[:batch.Len] {
		rows[n] = uint32(i)
		n += int(value)
	}
	if rows = rows[:n]; truth.Valid != nil {
		rows = slices.DeleteFunc(rows, func(row uint32) bool { return truth.IsNull(int(row)) })
	}
	return rows, nil
}
