package physical

import (
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/logical"
)

// input is a step, and the positions of its columns.
type input struct {
	*Step
	positionOf func(id int) int
}

func inputOf(s *Step) input { return input{s, s.Node.Columns().Positions()} }

func (in input) unary() exec.Unary { return exec.Over(in.Step) }

func (in input) positions(columns logical.Columns) []int {
	positions := make([]int, len(columns))
	for i, c := range columns {
		positions[i] = in.positionOf(c.ID)
	}
	return positions
}

// resolve returns expressions that know the columns by their positions.
func (in input) resolve(list ...*expr.Expr) []*expr.Expr {
	resolved := make([]*expr.Expr, len(list))
	for i, e := range list {
		resolved[i] = e.Renumber(in.positionOf)
	}
	return resolved
}

func (in input) named(columns logical.Columns, values []*expr.Expr) []expr.Named {
	named := make([]expr.Named, len(columns))
	for i, e := range in.resolve(values...) {
		named[i] = expr.Named{Name: columns[i].Name, Expr: e}
	}
	return named
}

func (in input) calls(measures []logical.Measure) (calls []aggregates.Call) {
	for _, m := range measures {
		m.Call.Args = in.resolve(m.Call.Args...)
		calls = append(calls, m.Call)
	}
	return calls
}

func sortKeys(keys []logical.SortKey, positionOf func(id int) int) (sorted []key.SortKey) {
	for _, k := range keys {
		sorted = append(sorted, key.SortKey{Position: positionOf(k.ID), Order: k.Order})
	}
	return sorted
}
