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
	"github.com/tenon/tenon/internal/spill"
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
	offers := &offerNode{Node: input, plan: p, reservoir: reshape.Reservoir{Slots: s.Rows, Seed: s.Seed}, replace: s.Replace}
	var slots Node = &dedupNode{Node: offers, env: p.env, keys: []int{len(input.Schema())}, keep: spec.KeepLast}
	if s.Replace {
		slots = &redrawNode{slots, offers}
	}
	return &titledNode{newComputeNode(slots, references(input.Schema(), 0), 0), "sample"}, nil
}

// redrawNode repeats or drops each row of a reservoir.
type redrawNode struct {
	Node
	offers *offerNode
}

func (n *redrawNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	env := n.offers.plan.env
	tape := spill.NewBuffer(env, n.Schema().Select(want.Columns))
	defer tape.Release()
	if err := n.Node.Run(ctx, Request{Columns: want.Columns}, tape); err != nil {
		return err
	}
	tape.Seal()
	redraw := n.offers.reservoir.Redraw(n.offers.rows, func() bool { return ctx.Err() != nil })
	return cmp.Or(exec.Run(ctx, env, exec.Morsel(func(push exec.Push) error {
		return exec.ReadInOrder(ctx, tape.Source(0, tape.Len()), exec.Repeat(env, redraw.Next, push))
	}), sink), ctx.Err())
}

// offerNode gives each row that is offered to a slot. The slot is a last column, which must be asked for.
type offerNode struct {
	Node
	plan      *Plan
	reservoir reshape.Reservoir
	replace   bool
	rows      int64 // of the input, once it has run
	// In a task, before is the rows of those before it, and continued says that there are others after it.
	before    int64
	continued bool
	// counted are the stages that count the tasks' rows, after which starts returns the rows before each task, and then all.
	counted []int
	starts  func() ([]int64, error)
}

func (n *offerNode) Schema() column.Schema { return append(slices.Clip(n.Node.Schema()), ordinalField) }

func (n *offerNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	env, own := n.plan.env, len(want.Columns)-1
	numbered := exec.NewEnumerate(env, &exec.Transform{Next: sink, Start: func(push exec.Push) exec.Push {
		var taker gather.Taker
		var rows []uint32
		slots := column.NewAppender(ordinalField.Type)
		return func(batch *column.Batch) error {
			rows = rows[:0]
			slots.Reset()
			for i, first := 0, batch.Columns[own].Int(0); i < batch.Len; i++ {
				if slot, offered := n.reservoir.Slot(first + int64(i)); offered {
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
	}}).From(n.before)
	err := n.Node.Run(ctx, Request{Columns: want.Columns[:own]}, numbered)
	if n.rows = numbered.Rows(); err == nil && !n.continued && n.rows < n.reservoir.Slots && (n.rows == 0 || !n.replace) {
		n.plan.notes.Addf("the sample has only %s, since there are no more", spec.Count(n.rows, "row"))
	}
	return err
}
