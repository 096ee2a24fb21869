package expr

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
)

// occurrences counts, for each distinct node of some trees, the distinct nodes that take it, and the trees that it is.
// Columns as they are in the batch cost nothing, and are left out.
func occurrences(roots ...*Expr) map[fingerprint]int {
	counts := map[fingerprint]int{}
	var visit func([]*Expr)
	visit = func(list []*Expr) {
		for _, e := range list {
			if e.op.kind == columnOp {
				continue
			}
			if counts[e.fingerprint]++; counts[e.fingerprint] == 1 {
				visit(e.args)
			}
		}
	}
	visit(roots)
	return counts
}

// shared evaluates a node that several others take, each of which may ask for its own rows. Usually the first asks for all that
// the others will. Otherwise, as in the branches of a case, each has an answer in memory of its own, since the earlier ones are
// still in use, and no row is worked out that nothing asked for.
//
// Branches within branches could make that exponential. So after a few answers it tries more rows than it is asked for: all, and
// failing that, those of the shared node above. An error from such a try is dropped, since its row may not be active.
type shared struct {
	*worker
	node    *Expr
	answers []*answer // of which the first given are for this batch
	batch   int64
	given   int
	misses  int // tries that have failed in this batch
}

// narrowAnswers is how many answers a batch has only the rows that were asked for.
const narrowAnswers = 8

type answer struct {
	evaluate eval.Func
	rows     column.Bitmap // with every bit set past the last row
	values   *column.Vector
}

func (s *shared) evaluate(active column.Bitmap) (*column.Vector, error) {
	if s.batch != s.batches {
		s.batch, s.given, s.misses = s.batches, 0, 0
	}
	for _, a := range s.answers[:s.given] {
		if a.covers(active) {
			return a.values, nil
		}
	}
	if s.node.op.kind == constantOp || s.node.isColumn() { // whose kernels do every row anyway
		return s.answer(nil)
	}
	for wider := [...]column.Bitmap{nil, s.enclosing}; s.given >= narrowAnswers && s.misses < len(wider); s.misses++ {
		if v, err := s.answer(wider[s.misses]); err == nil {
			return v, nil
		}
	}
	return s.answer(active)
}

func (s *shared) answer(active column.Bitmap) (_ *column.Vector, err error) {
	if s.given == len(s.answers) {
		s.answers = append(s.answers, &answer{evaluate: s.node.start(s.worker, s.startAll(s.node.args)...)})
	}
	a, outer, n := s.answers[s.given], s.enclosing, s.Batch.Len
	s.enclosing = active
	a.values, err = a.evaluate(active)
	if s.enclosing = outer; err != nil {
		return nil, err
	}
	if a.rows = eval.CopyActive(a.rows, active, n); n%64 != 0 {
		a.rows[n/64] |= ^uint64(0) << (n % 64)
	}
	s.given++
	return a.values, nil
}

func (a *answer) covers(active column.Bitmap) bool {
	for i, word := range a.rows {
		if word != ^uint64(0) && (active == nil || active[i]&^word != 0) {
			return false
		}
	}
	return true
}
