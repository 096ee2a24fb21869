package expr

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// suitsEntries reports whether a node had better work on its one column's dictionary than on the rows, as a test of it or
// a parse of it does. A join that tries many pairs thus parses each cell once.
func (e *Expr) suitsEntries() bool {
	if e.op.kind == convertOp && e.op.name == parseText {
		return e.args[0].isColumn()
	}
	return e.class == eval.BoolClass && len(e.columns) == 1 && !e.respells && e.op.kind != loadOp
}

// byEntry returns what evaluates a node once for each entry, as soon as the rows have outnumbered those, and otherwise by row.
func (w *worker) byEntry(e *Expr, byRow eval.Func) eval.Func {
	index := w.positionOf(e.columns[0])
	keepsNulls := nullAnalysis{func(int) bool { return true }, map[fingerprint]possible{}}.of(e) == mayBeNull
	var onEntries *worker
	var evaluate eval.Func
	var dict, entries *column.Vector
	var rows int
	var out column.Builder
	return func(active column.Bitmap) (*column.Vector, error) {
		v := w.Batch.Columns[index]
		if v.Dict != dict {
			dict, entries, rows = v.Dict, nil, 0
		}
		if dict != nil && rows < dict.Len && rows+v.Len >= dict.Len {
			if onEntries == nil {
				onEntries = newWorker(e.columns, e)
				onEntries.MostText, evaluate = w.MostText, onEntries.start(e)
			}
			onEntries.begin(&column.Batch{Len: dict.Len, Columns: []*column.Vector{dict}})
			// An entry that fails may be one that no active row uses, so the rows are left to find it.
			if entries, _ = evaluate(nil); onEntries.HasLarge() {
				entries = nil
			}
		}
		if rows += v.Len; entries == nil || v.Valid != nil && !keepsNulls {
			return byRow(active)
		}
		return gather.Take(&out, entries, v.Codes(), v.Valid), nil
	}
}
