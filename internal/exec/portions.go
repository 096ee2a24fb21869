package exec

import (
	"errors"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/eval"
)

// mostMadeText bounds the text that one worker's expressions make at a time, which is outside the memory limit.
const mostMadeText = 2 << 20

// portions cuts batches into as many parts as their expressions need to stay within mostMadeText.
type portions struct {
	evaluator *expr.Evaluator
	rows      int // of a part, or 0 while batches go whole
	served    int // parts, since rows last changed
}

func newPortions(evaluator *expr.Evaluator) portions {
	evaluator.MostText = mostMadeText
	return portions{evaluator: evaluator}
}

// each calls take for each part of a batch. A part for which that gives eval.ErrMuchText is cut again.
func (p *portions) each(batch *column.Batch, take Push) error {
	const patience = 16 // parts, before longer ones are tried
	for from := 0; from < batch.Len; {
		part := batch
		if p.rows > 0 && p.rows < batch.Len || from > 0 {
			if part = batch.Slice(from, min(from+p.rows, batch.Len)); batch.Origin != nil {
				part.Origin = shifted{batch.Origin, from}
			}
		}
		switch err := take(part); {
		case errors.Is(err, eval.ErrMuchText):
			p.rows, p.served = max(part.Len/2, 1), 0
		case err != nil:
			return err
		default:
			if from, p.served = from+part.Len, p.served+1; p.served >= patience && part != batch {
				p.rows, p.served = 2*p.rows, 0
			}
		}
	}
	return nil
}

// shifted is the origin of a batch's rows from one on.
type shifted struct {
	column.Origin
	from int
}

func (s shifted) Locate(row int) diag.Place    { return s.Origin.Locate(s.from + row) }
func (s shifted) Elsewhere(name string) string { return column.Elsewhere(s.Origin, name) }
