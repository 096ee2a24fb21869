package aggregate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/format"
	kernel "github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spill"
)

// Aggregate gives each distinct key, and then a column for each call.
type Aggregate struct {
	exec.Unary
	Env    exec.Env
	Keys   []int // positions in the input, by which the calls know its columns too
	Calls  []aggregates.Call
	Fields column.Schema

	DropNullKeys bool
	// The groups come in order of their first rows, unless they come ByLastRow or Unordered.
	ByLastRow, Unordered bool
	ByDevice             bool
	// ExactRows is how many the input has, or 0 if that is not certain.
	ExactRows int64
	// SortedBy, if not nil, is an order that the input is said to have, by positions among Keys.
	SortedBy []key.SortKey
	// Kinds is, for each call that orders text, what its cells are in other tasks.
	Kinds []key.CellKinds
}

// Schema implements exec.Operator.
func (n *Aggregate) Schema() column.Schema { return n.Fields }

// Name implements exec.Operator.
func (n *Aggregate) Name() string { return "the groups" }

// Needs implements exec.Pipe.
func (n *Aggregate) Needs([]int) []int {
	return n.compile().operands.Columns()
}

// Run implements exec.Operator.
func (n *Aggregate) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	if n.SortedBy != nil {
		return n.runSorted(ctx, want, sink)
	}
	p := n.compile()
	groups, operands := p.newGroups(), stream.NewProject(n.Input, p.operands.List)
	defer groups.Release()
	buffer := spill.NewBuffer(n.Env, operands.Schema())
	defer buffer.Release()
	feed, all := groups.Feed, operands.Schema().Positions()
	if n.ByDevice {
		feed = groups.FeedByDevice
	}
	sinks := exec.Tee{feed(p.rows())}
	if p.passes != nil {
		sinks = append(sinks, exec.Pick(all, buffer))
	}
	number := &exec.Number{Next: n.Grouped(column.Positions(0, len(n.Keys)), sinks)}
	if err := operands.Run(ctx, exec.Request{Columns: all, Filters: n.passing(want.Filters)}, number); err != nil {
		return err
	}
	buffer.Seal()
	p.assume()
	for _, pass := range p.passes {
		if err := pass.run(ctx, &laterRows{n.Env, buffer, operands.Schema(), len(n.Keys), groups}); err != nil {
			return err
		}
	}
	buffer.Release()
	emit := func(unordered exec.Sink) error {
		defer groups.Release()
		return groups.Emit(ctx, number.Renumber(p.numbers, p.arrange(append(slices.Clip(want.Columns), len(n.Fields)), unordered)))
	}
	if n.Unordered {
		return emit(exec.WithoutLast(sink))
	}
	return sort.InOrder(ctx, n.Env, n.Fields.Select(want.Columns), number, exec.WithoutLast(sink), emit)
}

// passing returns the tests on keys, as the operands have those. A group that one rejects may then be short of some rows. That does
// no harm, since its sender drops it and a test, unlike a range, has passed nothing that can fail.
func (n *Aggregate) passing(filters format.Filters) format.Filters {
	if slices.ContainsFunc(n.Calls, func(c aggregates.Call) bool { return !c.StandsAlone() }) {
		return nil
	}
	filters = slices.DeleteFunc(filters.Costly(), func(f format.Filter) bool { return f.Test == nil || f.Test.Condition })
	return filters.Watched(func(int64) bool { return false }).Moved(func(c int) int {
		if c >= len(n.Keys) || n.Fields[c].Type.Contains(column.Kind.IsFloat) {
			return exec.Absent
		}
		return c
	})
}

// Grouped returns the sink that keeps the rows that are in a group, given where their keys are.
func (n *Aggregate) Grouped(keys []int, next exec.Sink) exec.Sink {
	if !n.DropNullKeys {
		return next
	}
	return exec.Keep(func(batch *column.Batch, row int) bool {
		return !slices.ContainsFunc(keys, func(position int) bool { return batch.Columns[position].IsNull(row) })
	}, next)
}

// HasStates reports whether every call has a small state, so that the rows can be summed up in parts.
func (n *Aggregate) HasStates() bool { return n.compile().passes == nil }

// StateSchema returns the columns of the groups' states. The first is equal exactly when their keys are.
func (n *Aggregate) StateSchema() column.Schema { return n.compile().newGroups().StateSchema() }

// RunPartial pushes the states of its input's groups, given the step that numbers the rows. It returns their Kinds.
func (n *Aggregate) RunPartial(ctx context.Context, number func(exec.Sink) exec.Sink, sink exec.Sink) (kinds []key.CellKinds, err error) {
	p := n.compile()
	groups := p.newGroups()
	defer groups.Release()
	feed := number(n.Grouped(column.Positions(0, len(n.Keys)), groups.Feed(p.rows())))
	if err := stream.NewProject(n.Input, p.operands.List).Run(ctx, exec.Request{Columns: column.Positions(0, len(p.operands.List))}, feed); err != nil {
		return nil, err
	}
	for _, f := range p.functions {
		if f.Kinds != nil {
			kinds = append(kinds, key.CellKinds(f.Kinds.Load()))
		}
	}
	return kinds, groups.EmitStates(ctx, sink)
}

// RunFinal merges states, and pushes the groups in no order. The column after their last has the ordinals that order them.
func (n *Aggregate) RunFinal(ctx context.Context, states exec.Operator, want exec.Request, sink exec.Sink) error {
	p := n.compile()
	groups := p.newGroups()
	defer groups.Release()
	if err := states.Run(ctx, exec.Request{Columns: states.Schema().Positions()}, groups.FeedStates()); err != nil {
		return err
	}
	p.assume()
	return groups.Emit(ctx, p.arrange(want.Columns, sink))
}

// Placement implements exec.Placed.
func (n *Aggregate) Placement() []string {
	if !n.ByDevice {
		return nil
	}
	p, done, others := n.compile(), []string{"finding each batch's groups"}, []string(nil)
	for i, f := range p.functions {
		switch args, fed := p.args[i]; {
		case fed && f.Fold != kernel.NoFold:
			done = append(done, "`"+p.labels[i].Text+"`")
		case len(args) > 0 && args[0] != ordinalArg:
			others = append(others, exec.OnCPU+fmt.Sprintf("`%s`, which no kernel does for %s", p.labels[i].Text, p.operands.List[args[0]].Type))
		default:
			others = append(others, exec.OnCPU+fmt.Sprintf("`%s`, which no kernel does", p.labels[i].Text))
		}
	}
	lines := append([]string{exec.OnGPU + strings.Join(done, ", ")}, others...)
	return append(lines, exec.OnCPU+"merging the batches' groups, and all of it while keys hardly repeat", exec.TooFew(n.Env))
}
