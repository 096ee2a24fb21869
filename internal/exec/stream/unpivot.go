package stream

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/reshape"
)

// Unpivot gives the kept columns, then the name of a stacked column, and then its cell.
type Unpivot struct {
	exec.Unary
	Env           exec.Env
	Kept, Stacked []int
	// Labels are the names of the stacked columns.
	Labels []string
	Fields column.Schema
}

// Schema implements exec.Operator.
func (n *Unpivot) Schema() column.Schema { return n.Fields }

// Needs implements exec.Pipe.
func (n *Unpivot) Needs([]int) []int { return column.Ascending(slices.Concat(n.Kept, n.Stacked)) }

// Run implements exec.Operator.
func (n *Unpivot) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	read, kept, names := n.Needs(nil), len(n.Kept), column.TextVector(n.Labels)
	alike := slices.Clone(n.Fields[:kept])
	for _, label := range n.Labels {
		alike = append(alike, column.Field{Name: label, Type: n.Fields[kept+1].Type})
	}
	stack := &exec.Transform{Next: exec.Pick(want.Columns, sink), Start: func(push exec.Push) exec.Push {
		values := column.NewAppender(n.Fields[kept+1].Type)
		var rows, columns []uint32
		var taker gather.Taker
		var named column.Builder
		return func(batch *column.Batch) (err error) {
			step := max(n.Env.Settings.BatchRows/names.Len, 1)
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
	return n.Input.Run(ctx, want.With(read), &exec.Convert{Schema: alike, From: column.Within(read, slices.Concat(n.Kept, n.Stacked)), Next: stack})
}
