package plan

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

type sortNode struct {
	Node
	env  exec.Env
	keys []key.SortKey // by position in the schema
	// kinds is, by key, what its cells are in other tasks.
	kinds []key.CellKinds
}

func (p *Plan) bindSort(ctx context.Context, s *spec.Sort) (Node, error) {
	input, err := p.bind(ctx, s.Input)
	if err != nil {
		return nil, err
	}
	if len(s.Keys) == 0 {
		return nil, spec.Errorf(spec.UsageError, "the sort has no keys").Hintf("pass --by")
	}
	keys, err := p.sortKeys(input, s.Keys)
	return &sortNode{Node: input, env: p.env, keys: keys}, err
}

func (p *Plan) sortKeys(input Node, named []spec.SortKey) (keys []key.SortKey, err error) {
	for _, k := range named {
		position, err := p.Inputs.Resolve(input, k.Column)
		if err == nil {
			err = checkKeys(input, position)
		}
		if err != nil {
			return nil, err
		}
		input.Schema()[position].Type.Spelling.WantOrder()
		keys = append(keys, key.SortKey{Position: position, Order: key.Order{Descending: k.Descending, NullsFirst: k.NullsFirst}})
	}
	return keys, nil
}

// withKeys returns the wanted columns together with those of keys, and the keys by their positions among them.
func withKeys(wanted []int, keys []key.SortKey) (columns []int, moved []key.SortKey) {
	columns, moved = slices.Clone(wanted), slices.Clone(keys)
	for _, k := range keys {
		columns = append(columns, k.Position)
	}
	columns = ascending(columns)
	for i := range moved {
		moved[i].Position = slices.Index(columns, moved[i].Position)
	}
	return columns, moved
}

func (n *sortNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	if len(want.Columns) == 0 { // rows that are only counted need no order
		return n.Node.Run(ctx, want, sink)
	}
	columns, keys := withKeys(want.Columns, n.keys)
	sorter := sort.NewSorter(n.env, n.Schema().Select(columns), keys)
	defer sorter.Release()
	sorter.Assume(n.kinds)
	sorter.UseDevice(ctx)
	if err := n.Node.Run(ctx, Request{Columns: columns, Bounds: want.Bounds}, sorter); err != nil {
		return err
	}
	return sorter.Emit(ctx, exec.Pick(within(columns, want.Columns), sink))
}
