package plan

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/write"
	"github.com/tenon/tenon/internal/output"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// This file has the last stages, which write or count the result.

// readsWhenBound reports whether a query has a verb whose columns depend on its rows.
func readsWhenBound(query spec.Query) bool {
	return len(spec.All[spec.Pivot](query))+len(spec.All[spec.Transpose](query)) > 0
}

// endInPlace has the tasks that make the result write it.
func (s *Spread) endInPlace(job spec.Job) error {
	root, err := s.bind(job.Query)
	if err == nil {
		err = s.plan.Inputs.CheckSharedTypes()
	}
	if err != nil {
		return err
	}
	var d demand
	var untyped []int
	var out *output.Output
	if job.Output != nil {
		if out, err = s.plan.Outputs.Check(job.Output, s.plan.Rows(root)); err != nil {
			return err
		}
		d.columns, untyped = root.Schema().Positions(), out.UntypedColumns()
	}
	bytes := bytesOf(root, len(d.columns))
	dealsParts := job.Output != nil && job.Output.Parts != nil
	if endsSorted(root) || dealsParts {
		d.order = localOrder
	} else {
		root.(*step).traits.order = nil // which a file would claim
	}
	from, err := s.spread(root, d)
	if err != nil {
		return err
	}
	if dealsParts {
		from = s.dealParts(from, out, s.tasksFor(bytes))
	}
	var profiles func() ([]column.Profile, error)
	if from.tasks() > 1 && untyped != nil {
		from, profiles = s.profile(from, untyped)
	}
	s.finish(from, job.Output, func(context.Context) (Node, error) { return from.Node, nil }, profiles)
	return nil
}

// dealParts brings all the rows of each of the partition verb's parts to the task that writes it.
func (s *Spread) dealParts(from share, out *output.Output, tasks int) share {
	count, hashed := out.Parts()
	tasks = min(tasks, count)
	r := route{columns: from.Schema().Positions(), tasks: tasks, stamps: positionStamps()}
	if !hashed {
		return s.gather(from, r.columns).then("one task, since rows are dealt to the parts in turn")
	}
	if tasks == 1 {
		return s.gather(from, r.columns)
	}
	var parts []uint32
	assign := out.PartAssigner()
	r.deal = func(rows dealt) error {
		parts = column.Resize(parts, rows.sent.Len)
		if err := assign(s.ctx, column.As[int32](column.AsBytes(parts)), rows.sent); err != nil {
			return err
		}
		for i := range parts {
			parts[i] %= uint32(tasks)
		}
		return rows.out.Add(rows.sent, nil, parts)
	}
	return s.send(from.then("shuffle by part to %s", spec.Count(int64(tasks), "task")), r).share()
}

// endsSorted reports whether nothing but verbs that work on each row by itself follow a sort.
func endsSorted(node Node) bool {
	switch n := node.(*step).Node.(type) {
	case *sortNode, *mergeNode:
		return true
	default:
		input := rowWiseInput(n)
		return input != nil && endsSorted(*input)
	}
}

// profile adds the stages that see every cell of some columns. In a task, profiles returns what they saw, by column.
func (s *Spread) profile(from share, columns []int) (_ share, profiles func() ([]column.Profile, error)) {
	stages, found := survey(s, from.then("find the types of %s", listNames(from.Schema().Select(columns))),
		func(ctx context.Context) ([]column.Profile, error) {
			typing := write.NewTyping(s.env, from.Schema().Select(columns), nil)
			err := from.Run(ctx, Request{Columns: columns}, typing)
			return typing.Profiles(), err
		},
		func(byTask [][]column.Profile) []column.Profile {
			all := make([]column.Profile, len(from.Schema()))
			for _, own := range byTask {
				for i, position := range columns {
					all[position].Merge(&own[i])
				}
			}
			return all
		})
	return from.hearing(stages), found
}

// endInOneTask spreads the queries below the verbs that must read rows to know their columns. One task binds and runs the rest.
func (s *Spread) endInOneTask(job spec.Job) error {
	last := crew{tasks: 1}
	for waiting := []spec.Query{job.Query}; len(waiting) > 0; waiting = waiting[1:] {
		query := waiting[0]
		if readsWhenBound(query) {
			waiting = append(waiting, spec.Inputs(query)...)
			continue
		}
		root, err := s.bind(query)
		if err != nil {
			return err
		}
		from, err := s.whole(root, root.Schema().Positions())
		if err != nil {
			return err
		}
		s.gathered[query], last = from.Node, last.beside(from.crews[0])
	}
	rest := share{crews: []crew{last}}.then("one task from here on, since the columns of a pivot or a transpose depend on every row")
	s.finish(rest, job.Output, func(ctx context.Context) (Node, error) {
		s.plan.steps = nil
		return s.plan.bind(ctx, job.Query)
	}, nil)
	return s.plan.Inputs.CheckSharedTypes()
}

// finish adds the stages that write rows, or count them if the output is nil. If profiles is not nil, they decide the types.
func (s *Spread) finish(from share, output *spec.Output, rows func(context.Context) (Node, error), profiles func() ([]column.Profile, error)) {
	if output == nil {
		from = from.then("count")
	} else {
		from = from.then("write %s", storage.Shown(output.Path))
	}
	s.seal(from, Stage{open: func(ctx context.Context) (Node, []int, func() exec.Sink, error) {
		node, err := rows(ctx)
		if err != nil {
			return nil, nil, nil, err
		}
		root, _ := node.(*step)
		counted := s.inPlaceOf(root, 1, func(ctx context.Context, want Request, sink exec.Sink) error {
			err := root.Run(ctx, want, sink)
			s.rows = root.rows
			return err
		})
		if output == nil {
			return counted, nil, Once(nil), nil
		}
		output.Attempt.Task = s.number
		out, err := s.plan.Outputs.Add(ctx, output, s.plan.Rows(root))
		if err == nil && output.Parts != nil {
			out.LeaveParts(func(part int) bool { return part%from.tasks() != s.number })
		}
		if err == nil && profiles != nil {
			var all []column.Profile
			if all, err = profiles(); err == nil {
				out.DecideBy(all)
			}
		}
		return counted, root.Schema().Positions(), out.Sink, err
	}})
}
