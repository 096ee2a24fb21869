package reshape

import (
	"cmp"
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
	kernel "github.com/tenon/tenon/internal/kernel/reshape"
	"github.com/tenon/tenon/internal/spill"
)

// A sample is a reservoir: rows are offered to numbered slots, and an aggregate keeps the last of each.

// Redraw repeats or drops each row of a reservoir, for a sample with replacement.
type Redraw struct {
	exec.Unary
	Offers *Offer
}

// Run implements exec.Operator.
func (n *Redraw) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	env := n.Offers.Env
	buffer := spill.NewBuffer(env, n.Schema().Select(want.Columns))
	defer buffer.Release()
	if err := n.Input.Run(ctx, exec.Request{Columns: want.Columns}, buffer); err != nil {
		return err
	}
	buffer.Seal()
	redraw := n.Offers.Reservoir.Redraw(n.Offers.Rows, func() bool { return ctx.Err() != nil })
	return cmp.Or(exec.Run(ctx, env, exec.Morsel(func(push exec.Push) error {
		return exec.ReadInOrder(ctx, buffer.Source(0, buffer.Len()), exec.Repeat(env, redraw.Next, push))
	}), sink), ctx.Err())
}

// Offer gives each row that is offered to a slot. The slot is a last column, which must be asked for.
type Offer struct {
	exec.Unary
	Env       exec.Env
	Notes     *diag.Notes
	Reservoir kernel.Reservoir
	Replace   bool
	// Rows is how many the input had, once it has run.
	Rows int64
	// In a task, Before is the rows of those before it, and Continued says that there are others after it.
	Before    int64
	Continued bool
}

// Schema implements exec.Operator.
func (n *Offer) Schema() column.Schema {
	return append(slices.Clip(n.Input.Schema()), exec.OrdinalField)
}

// Run implements exec.Operator.
func (n *Offer) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	env, own := n.Env, len(want.Columns)-1
	numbered := exec.NewEnumerate(env, &exec.Transform{Next: sink, Start: func(push exec.Push) exec.Push {
		var taker gather.Taker
		var rows []uint32
		slots := column.NewAppender(exec.OrdinalField.Type)
		return func(batch *column.Batch) error {
			rows = rows[:0]
			slots.Reset()
			for i, first := 0, batch.Columns[own].Int(0); i < batch.Len; i++ {
				if slot, offered := n.Reservoir.Slot(first + int64(i)); offered {
					rows = append(rows, uint32(i))
					slots.Word(uint64(slot))
				}
			}
			if len(rows) == 0 {
				return nil
			}
			offered := taker.Take(&column.Batch{Columns: batch.Columns[:own]}, rows)
			offered.Columns = append(offered.Columns, slots.Finish())
			return push(offered)
		}
	}}).From(n.Before)
	err := n.Input.Run(ctx, exec.Request{Columns: want.Columns[:own]}, numbered)
	if n.Rows = numbered.Rows(); err == nil && !n.Continued && n.Rows < n.Reservoir.Slots && (n.Rows == 0 || !n.Replace) {
		n.Notes.Addf("the sample has only %s, since there are no more", diag.Count(n.Rows, "row"))
	}
	return err
}
