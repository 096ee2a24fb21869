package plan

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

type sortNode struct {
	Node
	env  exec.Env
	keys []exec.SortKey // by position in the schema
}

func (p *Plan) bindSort(ctx context.Context, s *spec.Sort) (Node, error) {
	input, err := p.bind(ctx, s.Input)
	if err != nil {
		return nil, err
	}
	if len(s.Keys) == 0 {
		return nil, spec.Errorf(spec.UsageError, "the sort has no keys").Hintf("pass --by")
	}
	n := &sortNode{Node: input, env: p.env}
	for _, k := range s.Keys {
		position, err := p.resolve(input, k.Column)
		if err != nil {
			return nil, err
		}
		n.keys = append(n.keys, exec.SortKey{Position: position, Order: key.Order{Descending: k.Descending, NullsFirst: k.NullsFirst}})
	}
	return n, nil
}

func (n *sortNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	if len(want.Columns) == 0 { // rows that are only counted need no order
		return n.Node.Run(ctx, want, sink)
	}
	columns, keys := slices.Clone(want.Columns), slices.Clone(n.keys)
	for _, k := range keys {
		columns = append(columns, k.Position)
	}
	columns = ascending(columns)
	for i := range keys {
		keys[i].Position = slices.Index(columns, keys[i].Position)
	}
	sort := exec.NewSort(n.env, n.Schema().Select(columns), keys)
	defer sort.Release()
	if err := n.Node.Run(ctx, Request{Columns: columns, Bounds: want.Bounds}, sort); err != nil {
		return err
	}
	return sort.Emit(ctx, &exec.Project{Schema: n.Schema().Select(want.Columns), From: within(columns, want.Columns), Next: sink})
}
