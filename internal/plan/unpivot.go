package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/reshape"
	"github.com/tenon/tenon/internal/spec"
)

// unpivotNode gives the kept columns, then the name of a stacked column, and then its cell.
type unpivotNode struct {
	Node
	env           exec.Env
	kept, stacked []int
	schema        column.Schema
}

func (p *Plan) bindUnpivot(ctx context.Context, u *spec.Unpivot) (Node, error) {
	input, err := p.bind(ctx, u.Input)
	if err != nil {
		return nil, err
	}
	n, schema := &unpivotNode{Node: input, env: p.env}, input.Schema()
	if n.kept, err = p.Inputs.ResolveAll(input, u.By); err != nil {
		return nil, err
	}
	if n.stacked, err = p.Inputs.ResolveAll(input, u.Columns); err != nil {
		return nil, err
	}
	if len(n.stacked) == 0 {
		n.stacked = others(schema, n.kept)
	} else if len(n.kept) == 0 {
		n.kept = others(schema, n.stacked)
	}
	if len(n.stacked) == 0 {
		return nil, spec.Errorf(spec.UsageError, "--by lists every column, so none is left to unpivot")
	}
	value := column.Field{Name: cmp.Or(u.Values, "value")}
	for _, position := range n.stacked {
		value.Type = column.Common(value.Type, schema[position].Type)
	}
	if retyped := slices.DeleteFunc(schema.Select(n.stacked), func(f column.Field) bool {
		return f.Type.String() == value.Type.String() || f.Type.Kind == column.Null
	}); len(retyped) > 0 {
		p.notes.Addf("the values of %s are held as %s, to fit the other columns", listNames(retyped), value.Type)
	}
	n.schema = append(schema.Select(n.kept), column.Field{Name: cmp.Or(u.Names, "name"), Type: column.Of(column.String)}, value)
	return n, checkNewNames(n.schema, len(n.kept), "name the new columns otherwise, with --names and --values")
}

func (n *unpivotNode) Schema() column.Schema { return n.schema }

func (n *unpivotNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	read, kept := ascending(slices.Concat(n.kept, n.stacked)), len(n.kept)
	alike := slices.Concat(n.schema[:kept], n.Node.Schema().Select(n.stacked))
	for i := kept; i < len(alike); i++ {
		alike[i].Type = n.schema[kept+1].Type
	}
	names := column.TextVector(alike[kept:].Names())
	stack := &exec.Transform{Next: exec.Pick(want.Columns, sink), Start: func(push exec.Push) exec.Push {
		values := column.NewAppender(n.schema[kept+1].Type)
		var rows, columns []uint32
		var taker gather.Taker
		var named column.Builder
		return func(batch *column.Batch) (err error) {
			step := max(n.env.Settings.BatchRows/names.Len, 1)
			for from := 0; from < batch.Len && err == nil; from += step {
				to := min(from+step, batch.Len)
				rows, columns = rows[:0], columns[:0]
				for cell := range (to - from) * names.Len {
					rows, columns = append(rows, uint32(from+cell/names.Len)), append(columns, uint32(cell%names.Len))
				}
				values.Reset()
				reshape.Interleave(values, batch.Columns[kept:], from, to)
				out := taker.Take(&column.Batch{Columns: batch.Columns[:kept], Origin: batch.Origin}, rows)
				out.Columns = append(out.Columns, gather.Refer(&named, names, columns, nil), values.Finish())
				err = push(out)
			}
			return err
		}
	}}
	return n.Node.Run(ctx, want.With(read), &exec.Convert{Schema: alike, From: within(read, slices.Concat(n.kept, n.stacked)), Next: stack})
}
