package expr

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/spec"
)

// Evaluator evaluates a list of expressions for one goroutine. What they have in common, it works out once a batch.
// Its results are valid until its next call.
type Evaluator struct {
	*worker
	roots []evaluate
	flat  column.Builder
}

// NewEvaluator returns an evaluator for batches whose columns have the IDs in layout.
func NewEvaluator(list []*Expr, layout []int) *Evaluator {
	roots := make([]*Expr, len(list))
	for i, e := range list {
		roots[i] = stored(e)
	}
	w := newWorker(layout, roots...)
	return &Evaluator{worker: w, roots: w.startAll(roots)}
}

// Evaluator returns an evaluator of the one expression.
func (e *Expr) Evaluator(layout []int) *Evaluator { return NewEvaluator([]*Expr{e}, layout) }

// EvaluateAll sets a vector of results for each expression.
func (v *Evaluator) EvaluateAll(results []*column.Vector, batch *column.Batch) (err error) {
	v.begin(batch)
	for i, root := range v.roots {
		if results[i], err = root(nil); err != nil {
			return err
		}
	}
	return nil
}

// Evaluate returns the first expression's value for each row.
func (v *Evaluator) Evaluate(batch *column.Batch) (*column.Vector, error) {
	v.begin(batch)
	return v.roots[0](nil)
}

// Select returns the rows for which the first expression is true, in the memory of rows.
func (v *Evaluator) Select(rows []uint32, batch *column.Batch) ([]uint32, error) {
	truth, err := v.Evaluate(batch)
	if err != nil {
		return nil, err
	}
	truth, rows = gather.Flatten(&v.flat, truth), column.Resize(rows, batch.Len)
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

// worker is what the kernels of one Evaluator share.
type worker struct {
	layout []int // the ID of each column of batch
	batch  *column.Batch
	numbers
	shared    map[fingerprint]*shared
	batches   int64         // so far
	enclosing column.Bitmap // the rows of the innermost shared node that is being worked out
}

func newWorker(layout []int, roots ...*Expr) *worker {
	w := &worker{layout: layout, shared: map[fingerprint]*shared{}}
	for key, count := range occurrences(roots...) {
		if count > 1 {
			w.shared[key] = &shared{worker: w}
		}
	}
	return w
}

func (w *worker) begin(batch *column.Batch) {
	w.batch, w.large = batch, w.large[:0]
	w.batches++
}

// start returns what evaluates a tree.
func (w *worker) start(e *Expr) evaluate {
	s := w.shared[e.fingerprint]
	if s == nil {
		return e.start(w, w.startAll(e.args)...)
	}
	s.node = cmp.Or(s.node, e)
	return s.evaluate
}

func (w *worker) startAll(list []*Expr) []evaluate {
	started := make([]evaluate, len(list))
	for i, e := range list {
		started[i] = w.start(e)
	}
	return started
}

// start returns what evaluates one node, given what evaluates its arguments.
func (e *Expr) start(w *worker, inputs ...evaluate) evaluate { return e.op.kernel(e, w, inputs) }

// then returns what passes the results of input through next.
func (input evaluate) then(next func(v *column.Vector, active column.Bitmap) (*column.Vector, error)) evaluate {
	return func(active column.Bitmap) (*column.Vector, error) {
		v, err := input(active)
		if err != nil {
			return nil, err
		}
		return next(v, active)
	}
}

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
		err.Problem = "in `" + e.Excerpt() + "`: " + err.Problem
		return err
	}
	return err.OrNull("")
}

// failure returns the error for a row on which the operation at a span fails.
func (w *worker) failure(at syntax.Span, row int, cause error) error {
	problem, hint := cause.Error(), ""
	if explained, ok := errors.AsType[*spec.Error](cause); ok {
		problem, hint = explained.Problem, explained.Hint
	}
	return spec.Errorf(spec.DataError, "in `%s`: %s", at.Excerpt(), problem).At(w.batch.Locate(row)).Hintf("%s", hint)
}
