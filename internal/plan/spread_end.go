package plan

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/write"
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
		err = s.plan.checkSharedTypes()
	}
	if err != nil {
		return err
	}
	var d demand
	var untyped []int
	var out *Output
	if job.Output != nil {
		if out, err = s.plan.newOutput(job.Output, root); err != nil {
			return err
		}
		d.columns, untyped = root.Schema().Positions(), out.untypedColumns()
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
		from = s.dealParts(from, out.folder, min(s.tasksFor(bytes), out.folder.parts))
	}
	var profiles func() ([]column.Profile, error)
	if from.tasks() > 1 && untyped != nil {
		from, profiles = s.profile(from, untyped)
	}
	s.finish(from, job.Output, func(context.Context) (Node, error) { return from.Node, nil }, profiles)
	return nil
}

// untypedColumns returns those of its rows' columns that an output must find types for.
func (o *Output) untypedColumns() (untyped []int) {
	for i, position := range o.incoming() {
		if t := o.schema[i].Type; t.Kind == column.Text && o.decided == nil {
			untyped = append(untyped, position)
			t.Spelling.Want()
		}
	}
	return untyped
}

// dealParts brings all the rows of each of the partition verb's parts to the task that writes it.
func (s *Spread) dealParts(from share, f *folder, tasks int) share {
	r := route{columns: from.Schema().Positions(), tasks: tasks, stamps: positionStamps()}
	if len(f.hashed) == 0 {
		return s.gather(from, r.columns).then("one task, since rows are dealt to the parts in turn")
	}
	if tasks == 1 {
		return s.gather(from, r.columns)
	}
	var parts []uint32
	hasher := &write.SparkParts{Env: s.env}
	r.deal = func(rows dealt) error {
		parts = column.Resize(parts, rows.sent.Len)
		if err := f.assign(s.ctx, hasher, column.As[int32](column.AsBytes(parts)), rows.sent); err != nil {
			return err
		}
		for i := range parts {
			parts[i] %= uint32(tasks)
		}
		return rows.out.Add(rows.sent, nil, parts)
	}
	return s.send(from.then("shuffle by part to %s", spec.Count(int64(tasks), "task")), r).share()
}

// incoming returns the position among its rows' columns of each that the output writes.
func (o *Output) incoming() []int {
	if o.folder != nil {
		return o.folder.written
	}
	return o.schema.Positions()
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
	return s.plan.checkSharedTypes()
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
		out, err := s.plan.AddOutput(ctx, output, root)
		if err == nil && output.Parts != nil {
			out.folder.othersPart = func(part int) bool { return part%from.tasks() != s.number }
		}
		if err == nil && profiles != nil {
			err = out.decideBy(profiles)
		}
		return counted, root.Schema().Positions(), out.Sink, err
	}})
}

func (o *Output) decideBy(profiles func() ([]column.Profile, error)) error {
	all, err := profiles()
	if err != nil {
		return err
	}
	var own []column.Profile
	for _, position := range o.incoming() {
		own = append(own, all[position])
	}
	o.typing = write.NewTyping(o.plan.env, o.schema, nil)
	o.typing.Assume(own)
	o.decide()
	return nil
}

// checkSideOutputs refuses one whose parts could each give a column another type. The others are to claim no order.
func (s *Spread) checkSideOutputs() error {
	for _, out := range s.plan.outputs {
		if out.order = nil; out.mayRepeat() {
			return spec.Errorf(spec.UsageError, "on a cluster, only the result's columns are given types, and %s needs them", out.format.Name).
				In(out.spec.Path).Hintf("write these rows as CSV, or declare every column with --types")
		}
	}
	return nil
}
