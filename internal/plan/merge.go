package plan

import (
	"context"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

type mergeNode struct {
	*concatNode
	env  exec.Env
	keys []key.SortKey
}

func (p *Plan) bindMerge(ctx context.Context, m *spec.Merge) (Node, error) {
	if len(m.Inputs) == 0 || len(m.Keys) == 0 {
		return nil, spec.Errorf(spec.UsageError, "merge needs inputs, and the --by that they are sorted by")
	}
	all, err := p.bindConcat(ctx, &spec.Concat{Inputs: m.Inputs})
	if err != nil {
		return nil, err
	}
	keys, err := p.sortKeys(all, m.Keys)
	return &mergeNode{all, p.env, keys}, err
}

func (n *mergeNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	columns, keys := withKeys(want.Columns, n.keys)
	shared := sort.Input{Schema: n.schema.Select(columns), Hint: "sort each input by the same --by first, or use sort in place of merge"}
	for _, k := range keys {
		shared.Keys, shared.Orders = append(shared.Keys, k.Position), append(shared.Orders, k.Order)
		shared.Types = append(shared.Types, shared.Schema[k.Position].Type)
	}
	inputs := make([]*sort.Input, len(n.inputs))
	for i := range inputs {
		inputs[i] = new(shared)
		inputs[i].Run = func(ctx context.Context, sink exec.Sink) error {
			return n.runInput(ctx, i, Request{Columns: columns}, sink)
		}
	}
	return sort.Collate(ctx, n.env, inputs, exec.Pick(within(columns, want.Columns), sink))
}
