package plan

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	execaggregate "github.com/tenon/tenon/internal/exec/aggregate"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/key"
)

// spreadGroup has each task sum up its own rows, and shuffles the states. Where a function has no state that merges, it
// shuffles the rows.
func (s *Spread) spreadGroup(n *groupNode, d demand) (share, error) {
	wanted := demand{columns: s.needs(n, &n.input, d.columns), order: d.order}
	if n.numbers != nil {
		return s.alone(n, "group in one task, since it gives the numbers of rows", []*Node{&n.input}, [][]int{wanted.columns})
	}
	if n.keys == 0 {
		d.order, wanted.order = anyOrder, anyOrder
	}
	if n.followsOrder || slices.ContainsFunc(n.schema[:n.keys], func(key column.Field) bool { return key.Type.Contains(column.Kind.IsFloat) }) {
		wanted.order = localOrder
	}
	tasks := s.tasksFor(bytesOf(n, len(n.schema)))
	if n.passes != nil {
		tasks = s.tasksFor(bytesOf(n.input, len(wanted.columns)))
	} else if n.keys == 0 {
		tasks = 1
	}
	from, err := s.spread(n.input, wanted)
	switch n.input = from.Node; {
	case err != nil || from.tasks() == 1 && tasks == 1:
		return from.with(n).then("group"), err
	case n.passes != nil:
		return s.groupRows(n, from, d, keyed{columns: wanted.columns, tasks: tasks}), nil
	}
	return s.groupStates(n, from, d, tasks, wanted.order != anyOrder), nil
}

// textFunctions returns the functions whose values depend on whether all the cells of their last argument are times.
func (n *groupNode) textFunctions() (numbers []int) {
	for i, f := range n.functions {
		if f.Kinds != nil {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

func (n *groupNode) assume(kinds []key.CellKinds) {
	for i, function := range n.textFunctions()[:len(kinds)] {
		n.functions[function].Kinds.Or(uint32(kinds[i]))
	}
}

func (s *Spread) groupRows(n *groupNode, from share, d demand, k keyed) share {
	for _, operand := range n.operands[:n.keys] {
		position, _ := operand.Column()
		k.keys = append(k.keys, position)
	}
	for _, function := range n.textFunctions() {
		args := n.args[function]
		k.texts, k.assume = append(k.texts, n.operands[args[len(args)-1]]), n.assume
	}
	k.kept = n.grouped
	return s.eachKey(from, d, k, "group", func(input Node, numbered bool) Node {
		if n.input = input; numbered {
			first := aggregate.Pick(column.Schema{ordinalField}, aggregate.Choice{}, false)
			n.measure(execaggregate.Label{}, first, expr.Reference(len(input.Schema())-1, ordinalField))
		}
		return n
	})
}

// groupStates gives the rows ordinals that hold across tasks if they are numbered.
func (s *Spread) groupStates(n *groupNode, from share, d demand, tasks int, numbered bool) share {
	newGroup := func() *execaggregate.Groups {
		return execaggregate.NewGroups(s.env, n.schema[:n.keys], n.functions, n.labels)
	}
	states, kindsSide, texts := newGroup().StateSchema(), s.newSide(), n.textFunctions()
	partial := &madeNode{n.Name(), states, func(ctx context.Context, _ Request, sink exec.Sink) error {
		groups, operands := newGroup(), newComputeNode(from.Node, n.operands, 0)
		defer groups.Release()
		feed := n.grouped(column.Positions(0, n.keys), groups.Feed(n.rows()))
		if numbered {
			feed = exec.NewEnumerate(s.env, feed).From(s.firstOrdinal())
		} else {
			feed = &exec.Number{Next: feed}
		}
		err := operands.Run(ctx, Request{Columns: operands.schema.Positions()}, feed)
		if err == nil && texts != nil {
			var kinds []uint32
			for _, function := range texts {
				kinds = append(kinds, n.functions[function].Kinds.Load())
			}
			err = s.tell(kindsSide, Everyone, kinds)
		}
		if err != nil {
			return err
		}
		return groups.EmitStates(ctx, sink)
	}}
	to := s.byKeys(from.with(partial).then("group each task's own rows"), keyed{columns: states.Positions(), keys: []int{0}, tasks: tasks})
	if texts != nil {
		to = s.assuming(to.hearing(to.crews[0].shuffles), kindsSide, n.assume)
	}
	received := to.Node
	// A group's values are followed by the ordinal of its first row.
	to = to.with(s.inPlaceOf(n, tasks, func(ctx context.Context, want Request, sink exec.Sink) error {
		groups := newGroup()
		defer groups.Release()
		if err := received.Run(ctx, Request{Columns: states.Positions()}, groups.FeedStates()); err != nil {
			return err
		}
		return groups.Emit(ctx, exec.Pick(want.Columns, sink))
	})).then("merge the groups")
	switch d.order {
	case localOrder:
		return s.restore(to.with(s.withOrdinals(to.Node, 1)), d.columns, from.tasks())
	case steadyOrder:
		return to.with(s.sortedByLast(s.withOrdinals(to.Node, 1), 1))
	}
	return to
}
