package distribute

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/write"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/optimize"
	"github.com/tenon/tenon/internal/output"
	"github.com/tenon/tenon/internal/physical"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// This file has the last stages, which write or count the result.

// readsWhenBound reports whether a query has a verb whose columns depend on its rows.
func readsWhenBound(query spec.Query) bool {
	return len(spec.All[spec.Pivot](query))+len(spec.All[spec.Transpose](query)) > 0
}

// endInPlace has the tasks that make the result write it.
func (s *Plan) endInPlace(job spec.Job) error {
	root, err := s.plan(job.Query, engine.GoalOf(job))
	if err == nil {
		err = s.run.Inputs.CheckSharedTypes()
	}
	if err != nil {
		return err
	}
	var d demand
	var untyped []int
	var out *output.Output
	if job.Output != nil {
		if out, err = s.run.Outputs.Check(job.Output, s.run.Rows(root, true)); err != nil {
			return err
		}
		d.columns, untyped = root.Schema().Positions(), out.UntypedColumns()
	}
	bytes := bytesOf(root, len(d.columns))
	dealsParts := job.Output != nil && job.Output.Parts != nil
	if endsSorted(root) || dealsParts {
		d.order = localOrder
	} else {
		root.Order = nil // which a file would claim
	}
	from, err := s.distribute(root, d)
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
	s.finish(from, job.Output, func(context.Context) (*physical.Step, error) {
		rows := physical.NewStep(s.env, from.Operator, root.Properties)
		rows.Node = root.Node
		return rows, nil
	}, profiles)
	return nil
}

// dealParts brings all the rows of each of the partition verb's parts to the task that writes it.
func (s *Plan) dealParts(from share, out *output.Output, tasks int) share {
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
	return s.send(from.then("shuffle by part to %s", diag.Count(int64(tasks), "task")), r).share()
}

// endsSorted reports whether nothing but verbs that work on each row by itself follow a sort that was asked for.
func endsSorted(step *physical.Step) bool {
	switch n := step.Node.(type) {
	case *logical.Sort:
		return !n.Restores
	case *logical.Union:
		return n.MergeBy != nil
	default:
		return isRowWise(step) && endsSorted(step.Inputs[0])
	}
}

// profile adds the stages that see every cell of some columns. In a task, profiles returns what they saw, by column.
func (s *Plan) profile(from share, columns []int) (_ share, profiles func() ([]column.Profile, error)) {
	stages, found := survey(s, from.then("find the types of %s", diag.List(from.Schema().Select(columns).Names())),
		func(ctx context.Context) ([]column.Profile, error) {
			typing := write.NewTyping(s.env, from.Schema().Select(columns), nil)
			err := from.Run(ctx, exec.Request{Columns: columns}, typing)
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

// endInOneTask distributes the queries below the verbs that must read rows to know their columns. One task binds and runs the rest.
func (s *Plan) endInOneTask(job spec.Job) error {
	last := taskSet{tasks: 1}
	for waiting := []spec.Query{job.Query}; len(waiting) > 0; waiting = waiting[1:] {
		query := waiting[0]
		if readsWhenBound(query) {
			waiting = append(waiting, spec.Inputs(query)...)
			continue
		}
		root, err := s.plan(query, optimize.Rows)
		if err != nil {
			return err
		}
		from, err := s.whole(root, root.Schema().Positions())
		if err != nil {
			return err
		}
		s.run.Binder.Given[query], last = physical.TableOf(from.Operator, root.Properties), last.beside(from.sets[0])
	}
	rest := share{sets: []taskSet{last}}.then("one task from here on, since the columns of a pivot or a transpose depend on every row")
	s.finish(rest, job.Output, func(ctx context.Context) (*physical.Step, error) {
		return s.run.Plan(ctx, job.Query, engine.GoalOf(job))
	}, nil)
	return s.run.Inputs.CheckSharedTypes()
}

// finish adds the stages that write rows, or count them if the output is nil. If profiles is not nil, they decide the types.
func (s *Plan) finish(from share, output *spec.Output, rows func(context.Context) (*physical.Step, error), profiles func() ([]column.Profile, error)) {
	if output == nil {
		from = from.then("count")
	} else {
		from = from.then("write %s", storage.Shown(output.Path))
	}
	s.seal(from, Stage{open: func(ctx context.Context) (exec.Operator, []int, func() exec.Sink, error) {
		root, err := rows(ctx)
		if err != nil {
			return nil, nil, nil, err
		}
		counted := s.inPlaceOf(root, 1, func(ctx context.Context, want exec.Request, sink exec.Sink) error {
			err := root.Run(ctx, want, sink)
			s.rows = root.ActualRows()
			return err
		})
		if output == nil {
			return counted, nil, engine.Once(nil), nil
		}
		output.Attempt.Task = s.number
		out, err := s.run.Outputs.Add(ctx, output, s.run.Rows(root, true))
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
