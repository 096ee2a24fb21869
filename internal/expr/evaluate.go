package expr

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// Evaluator evaluates a list of expressions for one goroutine. What they have in common, it works out once a batch.
// Its results are valid until its next call.
type Evaluator struct {
	*worker
	roots []eval.Func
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
	for from := 0; from < batch.Len; from += 8 {
		eight := truth.Data[from:min(from+8, batch.Len)]
		if len(eight) == 8 && binary.LittleEndian.Uint64(eight) == 0 {
			continue
		}
		for i, value := range eight {
			rows[n] = uint32(from + i)
			n += int(value)
		}
	}
	if rows = rows[:n]; truth.Valid != nil {
		rows = slices.DeleteFunc(rows, func(row uint32) bool { return truth.IsNull(int(row)) })
	}
	return rows, nil
}

// worker is what the kernels of one Evaluator share.
type worker struct {
	layout []int // the ID of each column of a batch
	eval.Context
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

// positionOf returns where a column is in a batch. A long layout usually ascends.
func (w *worker) positionOf(id int) int {
	if position, found := slices.BinarySearch(w.layout, id); found {
		return position
	}
	return slices.Index(w.layout, id)
}

func (w *worker) begin(batch *column.Batch) {
	w.Begin(batch)
	w.batches++
}

// start returns what evaluates a tree.
func (w *worker) start(e *Expr) eval.Func {
	s := w.shared[e.fingerprint]
	if s == nil {
		return e.start(w, w.startAll(e.args)...)
	}
	s.node = cmp.Or(s.node, e)
	return s.evaluate
}

func (w *worker) startAll(list []*Expr) []eval.Func {
	started := make([]eval.Func, len(list))
	for i, e := range list {
		started[i] = w.start(e)
	}
	return started
}

// start returns what evaluates one node, given what evaluates its arguments.
func (e *Expr) start(w *worker, inputs ...eval.Func) eval.Func {
	if e.suitsEntries() {
		return w.byEntry(e, e.op.kernel(e, w, inputs))
	}
	return e.op.kernel(e, w, inputs)
}

// strict returns the kernel of an operation that gives null where an argument is null.
func strict(k eval.Kernel) kernel {
	return func(e *Expr, w *worker, inputs []eval.Func) eval.Func {
		return k.Start(&w.Context, e.class, inputs, func(r *eval.Row, err error) error {
			if bad, ok := errors.AsType[eval.BadText](err); ok {
				return w.fault(e.args[bad.Arg], &column.CellError{Row: r.Index(), Text: string(r.Text(bad.Arg)), Problem: bad.Problem})
			}
			return w.failure(e.Span, r.Index(), err)
		})
	}
}

// CellOrigin is the Origin of a batch whose columns come from different inputs.
type CellOrigin interface {
	LocateCell(row, column int) diag.Place
}

// fault returns the error for a row whose value of e, printed as text, has a problem.
func (w *worker) fault(e *Expr, cell *column.CellError) error {
	err := column.BadCell(w.Batch, e.name, cell)
	if origin, ok := w.Batch.Origin.(CellOrigin); ok && len(e.columns) == 1 {
		err.Place = origin.LocateCell(cell.Row, w.positionOf(e.columns[0]))
	}
	if e.name == "" {
		err.Problem = diag.Textf("in `%s`: %s", e.Excerpt(), err.Problem)
		return err
	}
	return column.OrNull(err, "")
}

// failure returns the error for a row on which the operation at a span fails.
func (w *worker) failure(at syntax.Span, row int, cause error) *diag.Error {
	problem, hint := diag.MessageOf(cause), diag.Text("")
	if explained, ok := errors.AsType[*diag.Error](cause); ok {
		problem, hint = explained.Problem, explained.Hint
	}
	return diag.Errorf(diag.DataError, "in `%s`: %s", at.Excerpt(), problem).At(w.Batch.Locate(row)).Hintf("%s", hint)
}
