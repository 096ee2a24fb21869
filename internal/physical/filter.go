package physical

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/logical"
)

// filter also hands its conditions to the scan below it, to pass over files and row groups.
func (p *Planner) filter(s *Step, n *logical.Filter, in input) {
	below := in.Step
	for below.Files() == nil && len(below.Inputs) == 1 && logical.PassesRows(below.Node) {
		below = below.Inputs[0]
	}
	if table := below.Files(); table != nil {
		scan := below.Node.(*logical.Scan)
		positionOf := scan.Output.Positions()
		table.Prune(n.Conditions, func(id int) int {
			if position := positionOf(id); position != logical.None {
				return scan.Positions[position]
			}
			return exec.Absent
		})
	}
	conditions := in.resolve(n.Conditions...)
	s.passOrder(&stream.Filter{Unary: in.unary(), Env: p.Env, Condition: expr.All(conditions), Bounds: boundsOf(in.Schema(), conditions), Lenient: n.Lenient})
}

// boundsOf returns the ranges that conditions such as "day >= '2024-01-01'" put on typed columns.
func boundsOf(schema column.Schema, conditions []*expr.Expr) (bounds []format.Bound) {
	for _, e := range conditions {
		c, ok := e.Comparison()
		if !ok {
			continue
		}
		position, outcomes, text, ok := c.WithConstant()
		if !ok || schema[position].Type.Kind == column.Text {
			continue
		}
		var b column.Builder
		b.Start(column.Of(column.Text), 1)
		b.SetBytes(0, text)
		value, err := (&column.Caster{To: schema[position].Type}).Cast(b.Finish())
		if err != nil { // such as 2.5 beside integers
			continue
		}
		bound, limit := format.Bound{Column: position}, key.Order{}.Append(nil, value, 0)
		if outcomes&expr.Less == 0 {
			bound.Low = limit
		}
		if outcomes&expr.Greater == 0 {
			bound.High = limit
		}
		bounds = append(bounds, bound)
	}
	return bounds
}

// limitScan tells a scan, if only projections lie between, how many of its rows are wanted. A sum that has overflowed is no limit.
func limitScan(below *Step, rows int64) {
	for _, passes := below.Node.(*logical.Project); passes; _, passes = below.Node.(*logical.Project) {
		below = below.Inputs[0]
	}
	if table := below.Files(); table != nil && rows >= 0 {
		table.Limit(rows)
	}
}
