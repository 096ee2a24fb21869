package distribute

import (
	"cmp"
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/aggregate"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/physical"
)

// distributeAggregate has each task sum up its own rows, and shuffles the states. Where a function has no state that merges, it
// shuffles the rows.
func (s *Plan) distributeAggregate(step *physical.Step, n *aggregate.Aggregate, d demand) (share, error) {
	wanted, title := demand{columns: n.Needs(d.columns), order: d.order}, cmp.Or(step.Title(), "dedup")
	if slices.ContainsFunc(n.Calls, givesRowNumbers) {
		return s.alone(n, title+" in one task, since it gives the numbers of rows", []*exec.Operator{&n.Input}, [][]int{wanted.columns})
	}
	if len(n.Keys) == 0 {
		d.order, wanted.order = anyOrder, anyOrder
	}
	if slices.ContainsFunc(n.Calls, aggregates.Call.FollowsOrder) || column.StructOf(n.Fields[:len(n.Keys)]...).Contains(column.Kind.IsFloat) {
		wanted.order = localOrder
	}
	tasks := s.tasksFor(bytesOf(step, len(n.Fields)))
	if !n.HasStates() {
		tasks = s.tasksFor(bytesOf(n.Input, len(wanted.columns)))
	} else if len(n.Keys) == 0 {
		tasks = 1
	}
	from, err := s.distribute(n.Input, wanted)
	switch n.Input = from.Operator; {
	case err != nil || from.tasks() == 1 && tasks == 1:
		return from.with(n).then("%s", title), err
	case !n.HasStates():
		return s.groupRows(n, from, d, keyed{columns: wanted.columns, keys: n.Keys, tasks: tasks}), nil
	}
	return s.groupStates(n, from.then("%s each task's own rows", title), d, tasks, wanted.order != anyOrder), nil
}

func givesRowNumbers(c aggregates.Call) bool { return c.Kind == aggregates.Locate }

func (s *Plan) groupRows(n *aggregate.Aggregate, from share, d demand, k keyed) share {
	for _, c := range n.Calls {
		if c.OrdersText() {
			k.texts = append(k.texts, expr.Named{Name: c.Text, Expr: c.Args[len(c.Args)-1]})
		}
	}
	k.kept, k.assume = n.Grouped, func(kinds []key.CellKinds) { n.Kinds = allKinds([][]key.CellKinds{kinds, n.Kinds}) }
	return s.eachKey(from, d, k, "group", func(input exec.Operator, numbered bool) exec.Operator {
		if n.Input = input; numbered {
			first := aggregates.ValueAt(expr.Reference(len(input.Schema())-1, exec.OrdinalField), 0)
			n.Calls, n.Fields = append(n.Calls, first), append(n.Fields, exec.OrdinalField)
		}
		return n
	})
}

// groupStates gives the rows ordinals that hold across tasks if they are numbered.
func (s *Plan) groupStates(n *aggregate.Aggregate, from share, d demand, tasks int, numbered bool) share {
	states, kindsSide, ordersText := n.StateSchema(), s.newSide(), slices.ContainsFunc(n.Calls, aggregates.Call.OrdersText)
	number := func(next exec.Sink) exec.Sink { return &exec.Number{Next: next} }
	if numbered {
		number = s.enumerate
	}
	partial := exec.OperatorFunc(n.Name(), states, func(ctx context.Context, _ exec.Request, sink exec.Sink) error {
		kinds, err := n.RunPartial(ctx, number, sink)
		if err == nil && ordersText {
			err = s.tell(kindsSide, Everyone, kinds)
		}
		return err
	})
	to := s.byKeys(from.with(partial), keyed{columns: states.Positions(), keys: []int{0}, tasks: tasks})
	if ordersText {
		to = s.assuming(to.hearing(to.sets[0].shuffles), kindsSide, func(kinds []key.CellKinds) { n.Kinds = allKinds([][]key.CellKinds{kinds, n.Kinds}) })
	}
	received := to.Operator
	to = to.with(s.inPlaceOf(n, tasks, func(ctx context.Context, want exec.Request, sink exec.Sink) error {
		return n.RunFinal(ctx, received, want, sink)
	})).then("merge the groups")
	switch d.order {
	case localOrder:
		return s.restore(to.with(withOrdinals(to.Operator, 1)), d.columns, from.tasks())
	case steadyOrder:
		return to.with(s.sortedByLast(withOrdinals(to.Operator, 1), 1))
	}
	return to
}
