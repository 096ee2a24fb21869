package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/tenon/tenon/internal/bind"
	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/profile"
	"github.com/tenon/tenon/internal/invariants"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/optimize"
	"github.com/tenon/tenon/internal/output"
	"github.com/tenon/tenon/internal/physical"
	"github.com/tenon/tenon/internal/progress"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Execution is one piece of work, from the opening of its inputs to the commit of its outputs. Close must follow, whatever happens.
type Execution struct {
	Env     exec.Env
	Inputs  *files.Catalog
	Outputs *output.Set
	Notes   *diag.Notes
	Watch   *progress.Watch
	Binder  *bind.Binder
	Planner *physical.Planner

	places       *storage.Places
	stopWatching func()
	// Members are the names, besides those in a query, by which its columns will be asked for. Plan makes a column of any that is a path.
	Members []string
}

// NewExecution returns one that has done nothing. With accountable, every join counts all its rows, however few are wanted.
func NewExecution(env exec.Env, accountable bool) *Execution {
	x := &Execution{Env: env, Notes: new(diag.Notes), places: env.Store.Places(env.Pool)}
	x.Watch, x.stopWatching = progress.Start(env)
	x.Inputs = files.New(env, x.places, x.Notes, x.Watch)
	x.Outputs = output.New(env, x.places, x.Notes, x.Inputs)
	x.Binder = &bind.Binder{Env: env, Catalog: x.Inputs, Notes: x.Notes, Materialize: x.materialize, Accountable: accountable}
	x.Planner = &physical.Planner{Env: env, Notes: x.Notes, Watch: x.Watch, AddOutput: func(ctx context.Context, to *spec.Output, rows *physical.Step) (func() exec.Sink, error) {
		out, err := x.Outputs.Add(ctx, to, x.Rows(rows, false))
		return out.Sink, err
	}}
	return x
}

// Aim says, before Plan, that a query's rows go only to an output or, if that is nil, are only counted.
func (x *Execution) Aim(query spec.Query, to *spec.Output) {
	if to != nil {
		if x.Members = to.Options.PartitionBy; to.Parts != nil {
			x.Members = slices.Concat(x.Members, to.Parts.By)
		}
		f, _ := output.FormatOf(to)
		if f.PlainNames || to.Options.SafeNames {
			x.Binder.PlainNames = query
		}
		if f.CreateCells == nil || output.IsFolder(to) {
			return
		}
	}
	x.Binder.Cells = query
}

// Plan binds a query, rewrites it for what is wanted of it, and chooses its operators. It opens the inputs and the side outputs,
// and finds every fault that needs no rows to be read.
func (x *Execution) Plan(ctx context.Context, query spec.Query, goal optimize.Goal) (*physical.Step, error) {
	node, err := x.Binder.Bind(ctx, query)
	if err != nil {
		return nil, err
	}
	return x.plan(ctx, x.Binder.WithMembers(node, x.Members...), goal)
}

func (x *Execution) plan(ctx context.Context, node logical.Node, goal optimize.Goal) (*physical.Step, error) {
	node = x.Binder.EquateNumbers(node)
	if settings := x.Env.Settings; !settings.NoOptimizer {
		node = (&optimize.Optimizer{Goal: goal, IDs: &x.Binder.IDs, Notes: x.Notes, Eager: settings.PreferReorder}).Optimize(node)
	}
	return x.Planner.Plan(ctx, node)
}

// materialize runs the input of a node while the rest of the query is still to be bound.
func (x *Execution) materialize(ctx context.Context, node logical.Node) (catalog.Table, error) {
	earlier := len(x.Outputs.Outputs())
	step, err := x.plan(ctx, node, optimize.Rows)
	if err != nil {
		return nil, err
	}
	return step.Load(ctx, func(sink exec.Sink) error {
		input := step.Inputs[0]
		return x.run(ctx, input, input.Schema().Positions(), Once(sink), x.Outputs.Outputs()[earlier:])
	})
}

// Rows describes a step to an output. Only the query's result may replace an input.
func (x *Execution) Rows(step *physical.Step, isResult bool) output.Rows {
	_, cells := step.CellRows()
	return output.Rows{Relation: step, Order: step.Order, Cells: cells, IsResult: isResult, ResolveKeys: x.Binder.KeyResolver(step.Node)}
}

// Once returns a function that gives sink on its first call, and nil on later ones.
func Once(sink exec.Sink) func() exec.Sink {
	return func() (first exec.Sink) {
		first, sink = sink, nil
		return first
	}
}

// Execute runs root into sink and into every output. Where an output guessed a text column's type wrongly, it runs root a
// second time for that output alone, so sink must be fresh on each call. A nil sink drops the rows.
func (x *Execution) Execute(ctx context.Context, root exec.Operator, columns []int, sink func() exec.Sink) (err error) {
	defer diag.MarkFlowing(&err)
	if err := x.run(ctx, root, columns, sink, x.Outputs.Outputs()); err != nil {
		return err
	}
	for _, program := range x.Planner.Programs {
		rows := program.BadRows()
		if rows == nil {
			continue
		}
		out, err := x.Outputs.Add(ctx, program.Errors, output.Rows{Relation: rows})
		if err == nil {
			err = x.run(ctx, rows, rows.Schema().Positions(), out.Sink, []*output.Output{out})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *Execution) run(ctx context.Context, root exec.Operator, columns []int, sink func() exec.Sink, outputs []*output.Output) error {
	return x.Outputs.Run(ctx, outputs, func() error {
		defer x.Planner.Forget()
		return root.Run(ctx, exec.Request{Columns: columns}, cmp.Or[exec.Sink](sink(), new(exec.Count)))
	})
}

// AllNotes returns the notes of the inputs, the programs, the device and the verbs, each once.
func (x *Execution) AllNotes() []diag.Text {
	notes := x.Inputs.Notes()
	for _, program := range x.Planner.Programs {
		notes = append(notes, program.Notes()...)
	}
	for _, clusters := range x.Planner.Clusters {
		notes = append(notes, clusters.Notes()...)
	}
	if x.Env.Device != nil {
		notes = append(notes, x.Env.Device.Notes()...)
	}
	seen := map[diag.Text]bool{}
	return slices.DeleteFunc(slices.Concat(notes, x.Notes.List()), func(note diag.Text) (repeated bool) {
		repeated, seen[note] = seen[note], true
		return repeated
	})
}

// Report accounts for the latest run of root.
func (x *Execution) Report(root *physical.Step) spec.Report {
	report := x.account(root)
	if report.Plan = x.Outputs.Explain() + x.Planner.Explain(root); x.Env.Device != nil {
		report.Plan += describeLaunches(x.Env.Device)
	}
	return report
}

// account is Report without the plan.
func (x *Execution) account(root *physical.Step) spec.Report {
	report := spec.Report{
		Rows: root.ActualRows(), Joins: []spec.JoinReport{}, Notes: x.Env.Settings.Terms.All(x.AllNotes()), PeakMemory: x.Env.Pool.Peak(), Spilled: x.Env.Spilled.Load(),
	}
	for _, join := range x.Planner.Joins {
		if !join.Node.Summary.Hidden {
			report.Joins = append(report.Joins, join.Account())
		}
	}
	for _, changes := range x.Planner.Diffs {
		report.Diffs = append(report.Diffs, changes.Report)
	}
	if described, ok := root.Operator.(*profile.Profile); ok {
		report.Profile = described.Report
	}
	return report
}

// Commit puts every output in its place. It first closes the inputs, which some systems require before an output can replace one.
func (x *Execution) Commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if device := x.Env.Device; device != nil {
		if invariants.Enabled && device.Used() != 0 {
			panic("the run still holds memory on the GPU")
		}
		if err := device.Close(); err != nil {
			return err
		}
	}
	x.Inputs.CloseInputs()
	return x.Outputs.Commit(ctx)
}

// AssertIdle checks, in a build with internal checks, that work which succeeded has left no memory behind.
func (x *Execution) AssertIdle() {
	if invariants.Enabled {
		x.release()
		x.Env.Pool.AssertIdle()
	}
}

func (x *Execution) release() {
	x.Planner.Release()
	x.Outputs.Release()
	x.Inputs.Release()
}

// Close releases the inputs, and discards outputs that were not committed.
func (x *Execution) Close() {
	x.stopWatching()
	x.release()
	x.Inputs.CloseInputs()
	x.Outputs.Discard()
	x.places.Close()
}
