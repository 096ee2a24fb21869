package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	execaggregate "github.com/tenon/tenon/internal/exec/aggregate"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/spec"
)

// dedupNode is a group that picks a whole row for each key, so it holds no row that it has seen to be a repeat.
type dedupNode struct {
	Node
	env           exec.Env
	keys          []int
	keep          spec.Keep
	nullsDistinct bool
	fields        column.Schema // of the keys as they come out, or nil if as they come in
}

func (p *Plan) bindDedup(ctx context.Context, d *spec.Dedup) (Node, error) {
	keep := cmp.Or(d.Keep, spec.KeepFirst)
	if !slices.Contains([]spec.Keep{spec.KeepFirst, spec.KeepLast, spec.KeepNone}, keep) {
		return nil, spec.Errorf(spec.UsageError, "%q is not a row to keep", keep).Hintf("--keep takes first, last or none")
	}
	input, err := p.bind(ctx, d.Input)
	if err != nil {
		return nil, err
	}
	keys, err := p.Inputs.ResolveAll(input, d.By)
	if err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		keys = input.Schema().Positions()
	}
	fields := input.Schema().Select(keys)
	keepMarks(fields)
	return &dedupNode{input, p.env, keys, keep, d.NullsDistinct, fields}, checkKeys(input, keys...)
}

func (n *dedupNode) Schema() column.Schema {
	schema := slices.Clone(n.Node.Schema())
	for i, field := range n.fields {
		schema[n.keys[i]] = field
	}
	return schema
}

func (n *dedupNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	read := ascending(slices.Concat(want.Columns, n.keys))
	schema, rows := n.Schema().Select(read), group.Rows{Keys: within(read, n.keys), Args: map[int][]int{}}
	keyColumns := rows.Keys
	if n.nullsDistinct {
		schema, rows.Keys = append(schema, ordinalField), append(slices.Clip(rows.Keys), len(read))
	}
	// A key stands for its cell, unless it has floats: -0 and 0 are one key.
	picked, from := []int{len(schema)}, []int(nil)
	for _, position := range within(read, want.Columns) {
		at := slices.Index(rows.Keys, position)
		if at < 0 || schema[position].Type.Contains(column.Kind.IsFloat) {
			at, picked = len(rows.Keys)+len(picked), append(picked, position)
		}
		from = append(from, at)
	}
	functions := []aggregate.Function{aggregate.Pick(append(schema, ordinalField).Select(picked), aggregate.Choice{Last: n.keep == spec.KeepLast}, false)}
	if rows.Args[0] = picked; n.keep == spec.KeepNone {
		functions, rows.Args[1] = append(functions, aggregate.Count()), nil
	}
	groups := execaggregate.NewGroups(n.env, schema.Select(rows.Keys), functions, make([]execaggregate.Label, len(functions)))
	defer groups.Release()
	feed := groups.Feed(rows)
	if n.nullsDistinct {
		feed = setApart(func(batch *column.Batch, row int) bool {
			return slices.ContainsFunc(keyColumns, func(position int) bool { return batch.Columns[position].IsNull(row) })
		}, feed)
	}
	number := &exec.Number{Next: feed}
	if err := n.Node.Run(ctx, Request{Columns: read}, number); err != nil {
		return err
	}
	return inOrder(ctx, n.env, n.Schema().Select(want.Columns), number, withoutLast(sink), func(unordered exec.Sink) error {
		defer groups.Release()
		return groups.Emit(ctx, n.kept(len(rows.Keys), exec.Pick(append(from, len(rows.Keys)), unordered)))
	})
}

// kept returns the stage that turns the groups that stay into their keys, the picked row's ordinal and its other cells.
func (n *dedupNode) kept(keys int, next exec.Sink) exec.Sink {
	next = exec.Rearrange(func(dst, columns []*column.Vector) []*column.Vector {
		if picked := columns[keys]; picked.Type.Kind == column.Struct {
			return append(append(dst, columns[:keys]...), picked.Children...)
		}
		return append(dst, columns...)
	}, next)
	if n.keep != spec.KeepNone {
		return next
	}
	return exec.Keep(func(batch *column.Batch, row int) bool { return batch.Columns[keys+1].Int(row) == 1 }, next)
}
