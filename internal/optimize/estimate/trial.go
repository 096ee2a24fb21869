package estimate

import (
	"math"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// trial tries conditions on the sampled cells of their columns, which shows skew and serves any function.
type trial struct {
	// kept has the rows that have met each condition so far, so that those that go together are not taken as independent.
	kept []uint32
}

const (
	trialRows = 1024
	// fewestRows is how many must be left for a share among them to mean anything.
	fewestRows = 32
)

// correct returns the share of the rows that are left which meet a condition. The expected share stands unless the sample is
// further from it than chance would put it.
func (t *trial) correct(expected float64, j judge, condition *expr.Expr) float64 {
	e, ok := condition.Unspelt()
	if !ok || len(e.Columns()) == 0 {
		return expected
	}
	batch, sampled := &column.Batch{Len: trialRows}, trialRows
	for _, id := range e.Columns() {
		input := j.inputOf(id)
		cells := j.Column(j.inputs[input], id).Cells
		if cells == nil {
			return expected
		}
		// One input's cells come from the same rows. Another's are taken in an order of their own.
		rows := make([]uint32, trialRows)
		for row := range rows {
			rows[row] = uint32((row*(1+2*197*input) + 311*input) % trialRows * cells.Len / trialRows)
		}
		batch.Columns, sampled = append(batch.Columns, gather.Take(new(column.Builder), cells, rows, nil)), min(sampled, cells.Len)
	}
	passed, err := e.Evaluator(e.Columns()).Select(nil, batch)
	if err != nil {
		return expected
	}
	tried := trialRows
	if len(t.kept)*sampled >= fewestRows*trialRows {
		tried, passed = len(t.kept), slices.DeleteFunc(passed, func(row uint32) bool { _, found := slices.BinarySearch(t.kept, row); return !found })
	}
	t.kept = passed
	cells := float64(tried*sampled) / trialRows
	seen := float64(len(passed)) / float64(tried) * cells
	if math.Abs(seen-expected*cells) <= 3*math.Sqrt(cells*expected*max(1-expected, 0))+1 {
		return expected
	}
	return max(seen, 0.5) / cells
}
