package window

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/memory"
)

// runOnTop is Run over only the rows that a TopN leaves. If the input can be read again, that keeps only their keys and ordinals.
func (n *Window) runOnTop(ctx context.Context, want exec.Request, sink exec.Sink) error {
	var rows aggregates.Operands
	input, read := n.Input.Schema(), n.Needs(want.Columns)
	rereads := n.Reread && len(read) > len(n.By)+len(n.Order)
	for i := 0; !rereads && i < len(read); i++ {
		rows.Append(expr.Reference(read[i], input[read[i]]))
	}
	keys := n.keys(rows.Add)
	schema := expr.SchemaOf(rows.List)
	if rereads {
		schema = append(schema, exec.OrdinalField)
	}
	top := NewTopN(n.Env, schema, keys, n.Ranking, n.Top)
	defer top.Release()
	number, feed := &exec.Number{Next: top}, exec.Sink(top)
	if rereads {
		feed = number
	}
	if err := stream.NewProject(n.Input, rows.List).Run(ctx, exec.Request{Columns: column.Positions(0, len(rows.List))}, feed); err != nil {
		return err
	}
	rest := *n
	rest.Top, rest.Reread, rest.Kinds = 0, false, nil
	for i, text := range n.Texts() {
		if i < len(n.Kinds) {
			top.Assume(rows.Add(text.Expr), n.Kinds[i])
		}
		rest.Kinds = append(rest.Kinds, top.Kinds(rows.Add(text.Expr)))
	}
	rest.Input = exec.OperatorFunc(n.Name(), input, func(ctx context.Context, want exec.Request, sink exec.Sink) error {
		if rereads {
			return n.readAgain(ctx, top, number, want, sink)
		}
		defer top.Release()
		return top.Emit(ctx, exec.Pick(column.Within(read, want.Columns), sink))
	})
	return rest.Run(ctx, want, sink)
}

// readAgain pushes the input's rows whose ordinals a TopN has left.
func (n *Window) readAgain(ctx context.Context, top *TopN, number *exec.Number, want exec.Request, sink exec.Sink) error {
	left, err := memory.Zeros[uint64](n.Env.Pool, column.BitmapWords(int(number.Total())))
	if err != nil {
		return err
	}
	defer memory.Free(n.Env.Pool, left)
	if err := top.Emit(ctx, number.Renumber([]int{-1}, exec.Mark(left))); err != nil {
		return err
	}
	top.Release()
	return number.Again(n.Name(), &exec.Marked{Bits: left, Set: true, Next: exec.WithoutLast(sink)}, func(again exec.Sink) error {
		return n.Input.Run(ctx, exec.Request{Columns: want.Columns}, again)
	})
}
