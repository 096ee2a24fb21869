package physical

import (
	"context"
	"math"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/exec/subplan"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/logical"
)

// This file has the nodes whose rows are made once, and kept.

func (p *Planner) shared(ctx context.Context, n *logical.Shared) (exec.Operator, error) {
	if p.subplans[n.Plan] == nil {
		root, err := p.plan(ctx, n.Plan.Root, math.Inf(1))
		if err != nil {
			return nil, err
		}
		p.subplans[n.Plan] = &subplan.Rows{Unary: exec.Over(root), Env: p.Env}
	}
	op, positionOf := &subplan.Shared{Rows: p.subplans[n.Plan], Fields: n.Output.Schema(), Title: n.Name()}, n.Plan.Root.Columns().Positions()
	for _, id := range n.From {
		op.Positions = append(op.Positions, positionOf(id))
	}
	return op, nil
}

// Forget frees the rows of subplans, so that the next run makes them again, and feeds their side outputs.
func (p *Planner) Forget() {
	for _, rows := range p.subplans {
		rows.Release()
	}
}

// recursion returns the operator of a node, which its working tables need before it has its inputs.
func (p *Planner) recursion(n *logical.Recursive) *subplan.Recursive {
	if p.recursions[n] == nil {
		p.recursions[n] = &subplan.Recursive{Env: p.Env, Fields: n.Output.Schema()}
	}
	return p.recursions[n]
}

func (p *Planner) recursive(s *Step, n *logical.Recursive) exec.Operator {
	op := p.recursion(n)
	for i, place := range []*exec.Operator{&op.Base, &op.Step} {
		*place = stream.NewProject(s.Inputs[i], expr.ReferencesAt(s.Inputs[i].Schema(), inputOf(s.Inputs[i]).positions(n.From[i])))
	}
	for _, plan := range logical.Subplans(n.Step) {
		if n.Feeds(plan.Root) {
			op.Dependents = append(op.Dependents, p.subplans[plan])
		}
	}
	return op
}
