package window

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	folds "github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/key"
	kernel "github.com/tenon/tenon/internal/kernel/window"
)

// program is a window's calls as the functions of kernels. Those see pages of an ordinal and then the operands.
type program struct {
	*Window
	operands aggregates.Operands
	spec     kernel.Spec
	labels   []aggregates.Label
}

// keys returns the partition and the order, given the function that finds a value's position.
func (n *Window) keys(place func(*expr.Expr) int) (spec kernel.Spec) {
	for _, by := range expr.ReferencesAt(n.Input.Schema(), n.By) {
		spec.Partition = append(spec.Partition, key.ByBytes([]int{place(by.Expr)})...)
	}
	for _, k := range n.Order {
		spec.Order = append(spec.Order, key.SortKey{Position: place(k.Value), Order: k.Order})
	}
	return spec
}

func (n *Window) compile() *program {
	p := &program{Window: n}
	p.spec = n.keys(func(e *expr.Expr) int { return 1 + p.operands.Add(e) })
	p.spec.Frame, p.spec.MinPeriods = n.Frame, n.MinPeriods
	for _, c := range n.Calls {
		p.spec.Functions, p.labels = append(p.spec.Functions, p.function(c)), append(p.labels, c.Label)
	}
	return p
}

func (p *program) function(c aggregates.Call) kernel.Function {
	ordinal := kernel.Column{Type: exec.OrdinalField.Type}
	args, positions := []kernel.Column{ordinal}, []int(nil)
	for i, e := range c.Args {
		positions = append(positions, 1+p.operands.Add(e))
		args = append(args[:i], kernel.Column{Position: positions[i], Type: e.Type})
	}
	switch c.Kind {
	case aggregates.Count:
		return kernel.Count(positions...)
	case aggregates.Fold:
		return kernel.Fold(c.Fold, positions...)
	case aggregates.Pick:
		return kernel.Pick(args[0], args[1], folds.Choice{By: &c.Order})
	case aggregates.Locate:
		return kernel.Pick(ordinal, args[0], folds.Choice{By: &c.Order})
	case aggregates.Nth:
		return kernel.Nth(args[0], c.Position, c.IgnoreNulls)
	case aggregates.Quantile:
		return kernel.FrameQuantile(positions[0], c.Quantile)
	case aggregates.Rank:
		return c.Ranking.Function(c.Position)
	case aggregates.Shift:
		return kernel.Shift(args[0], c.Position)
	}
	if c.Collecting.Counted {
		return kernel.CountDistinct(args[0], c.Collecting.Gathering)
	}
	return kernel.List(args[0], c.Collecting.Gathering)
}

func (p *program) newEvaluator() *Evaluator {
	return NewEvaluator(p.Env, slices.Concat(column.Schema{exec.OrdinalField}, expr.SchemaOf(p.operands.List)), p.spec, p.labels, p.ExpectedRows)
}
