package plan

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/reshape"
	"github.com/tenon/tenon/internal/spec"
)

// bindSample makes a reservoir: rows are offered to numbered slots, and each slot keeps its last.
func (p *Plan) bindSample(ctx context.Context, s *spec.Sample) (Node, error) {
	if s.Rows < 0 || s.Rows > maxOffset {
		return nil, spec.Errorf(spec.UsageError, "cannot draw %d rows", s.Rows)
	}
	input, err := p.bind(ctx, s.Input)
	if err != nil {
		return nil, err
	}
	offers := &offerNode{Node: input, plan: p, reservoir: reshape.Reservoir{Slots: s.Rows, Seed: s.Seed, Replace: s.Replace}}
	slots := &dedupNode{Node: offers, env: p.env, keys: []int{len(input.Schema())}, keep: spec.KeepLast}
	return &titledNode{newComputeNode(slots, references(input.Schema(), 0), 0), "sample"}, nil
}

// offerNode gives each row once for each slot that it is offered to. The slot is a last column, which must be asked for.
type offerNode struct {
	Node
	plan      *Plan
	reservoir reshape.Reservoir
}

func (n *offerNode) Schema() column.Schema { return append(slices.Clip(n.Node.Schema()), ordinalField) }

func (n *offerNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	env, own := n.plan.env, len(want.Columns)-1
	numbered := exec.NewEnumerate(env, &exec.Transform{Next: sink, Start: func(push exec.Push) exec.Push {
		var taker gather.Taker
		return func(batch *column.Batch) error {
			for rows, slots := range n.reservoir.Offers(batch.Columns[own].Int(0), batch.Len, env.Settings.BatchRows) {
				offered := taker.Take(&column.Batch{Columns: batch.Columns[:own]}, rows)
				offered.Columns = append(offered.Columns, slots)
				if err := push(offered); err != nil {
					return err
				}
			}
			return nil
		}
	}})
	err := n.Node.Run(ctx, Request{Columns: want.Columns[:own]}, numbered)
	if rows := numbered.Rows(); err == nil && rows < n.reservoir.Slots && (rows == 0 || !n.reservoir.Replace) {
		n.plan.notef("the sample has only %s, since there are no more", spec.Count(rows, "row"))
	}
	return err
}
