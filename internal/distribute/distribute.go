// Package distribute cuts a physical plan into stages of tasks, for a cluster.
//
// Every process plans the whole query from the same statistics, and cuts it in the same way. The cutting rewires the operators:
// a scan reads the split of the task that is running, and an input that other tasks make reads the blocks that they sent. A task
// then runs the operators of its own stage, which are the ones that a local run would use.
package distribute

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/exec/reshape"
	"github.com/tenon/tenon/internal/exec/subplan"
	"github.com/tenon/tenon/internal/optimize"
	"github.com/tenon/tenon/internal/output"
	"github.com/tenon/tenon/internal/physical"
	"github.com/tenon/tenon/internal/spec"
)

// Plan is a physical plan that has been cut into stages.
type Plan struct {
	Stages []*Stage

	run      *engine.Execution
	env      exec.Env
	ctx      context.Context // of the cutting
	cluster  spec.Cluster
	splits   map[*spec.Scan]spec.Splits
	sides    int
	counted  map[*reshape.Offer]rowCounts
	subplans map[*subplan.Rows]delivery
	// shuffles are the routes that are not broadcasts.
	shuffles []shuffle
	shown    string         // the plan as it was bound
	joins    []*joinAccount // of the task, for each of the plan's joins

	task Task
	// number is the task's among all those of its share, and place the same within the input of a concatenation that it reads.
	number, place int
	rows          int64 // of the result, in this task
	sent          sums  // of this task's receipts
}

// Stage is tasks that can run at once.
type Stage struct {
	ID, Tasks int
	// Partitions is how many tasks its shuffled blocks are for.
	Partitions           int
	Shuffles, Broadcasts []int
	Steps                []string

	first int // of its tasks' numbers in their share
	// trial says that it only looks at rows that another stage makes again, so its counts and its files are not wanted.
	trial bool
	// open returns the task's rows and their outputs.
	open func(context.Context) (root exec.Operator, columns []int, sink func() exec.Sink, err error)
}

// share is an operator's rows, of which each of some tasks has a part. Its Run gives those of the task that is running.
type share struct {
	exec.Operator
	sets []taskSet
}

// taskSet is consecutive tasks of a share that wait for the same stages, and so will be one stage themselves.
type taskSet struct {
	tasks                int
	shuffles, broadcasts []int
	follows              bool // it also needs what the earlier sets broadcast
	steps                []string
}

func (s share) tasks() (n int) {
	for _, c := range s.sets {
		n += c.tasks
	}
	return n
}

// with returns the same tasks, with another operator.
func (s share) with(node exec.Operator) share { return share{node, s.sets} }

func (s share) change(change func(*taskSet)) share {
	s.sets = slices.Clone(s.sets)
	for i := range s.sets {
		change(&s.sets[i])
	}
	return s
}

// then adds a step to what --explain tells.
func (s share) then(format string, args ...any) share {
	return s.change(func(c *taskSet) { c.steps = append(slices.Clip(c.steps), fmt.Sprintf(format, args...)) })
}

// hearing gives the tasks what some stages broadcast.
func (s share) hearing(stages []int) share {
	return s.change(func(c *taskSet) { c.broadcasts = appendNew(slices.Clip(c.broadcasts), stages...) })
}

// beside returns one set of tasks that does the work of two.
func (c taskSet) beside(other taskSet) taskSet {
	c.shuffles, c.broadcasts = appendNew(slices.Clip(c.shuffles), other.shuffles...), appendNew(slices.Clip(c.broadcasts), other.broadcasts...)
	c.steps = slices.Concat(c.steps, other.steps)
	return c
}

// order is how much of the order of a share's rows is needed.
type order uint8

const (
	anyOrder order = iota
	// steadyOrder is the same in every attempt of a task. It is needed where a row's position decides where it goes, since
	// tasks may get their blocks from different attempts.
	steadyOrder
	// localOrder is that of a local run, when the tasks' rows are taken in turn.
	localOrder
)

// demand is what is wanted of a share.
type demand struct {
	columns []int
	order   order
	// tasks is how many there should be at least, if the input can be cut so.
	tasks int
}

// mostTasks keeps a part's number to five digits.
const mostTasks = output.MaxParts - 1

func withDefaults(c spec.Cluster) spec.Cluster {
	c.Slots, c.TaskMemory = cmp.Or(c.Slots, 8), cmp.Or(c.TaskMemory, 512<<20)
	c.TaskBytes, c.BroadcastBytes = cmp.Or(c.TaskBytes, min(c.TaskMemory/4, 256<<20)), cmp.Or(c.BroadcastBytes, min(c.TaskMemory/8, 32<<20))
	c.TaskPairs = cmp.Or(c.TaskPairs, 128<<20) // a second or so, which is about what another stage costs
	c.MarkBytes = cmp.Or(c.MarkBytes, 64<<20)  // which the driver must hold
	c.HotRows, c.BlockBytes, c.ManyTasks = cmp.Or(c.HotRows, 2048), cmp.Or(c.BlockBytes, int(min(c.TaskMemory/64, 2<<20))), cmp.Or(c.ManyTasks, 64)
	return c
}

// tasksFor returns how many tasks should share so many bytes: enough for each to hold its own, and to fill the cluster.
func (s *Plan) tasksFor(bytes float64) int {
	const worthATask = 16 << 20
	tasks, slots := int(min(math.Ceil(bytes/float64(s.cluster.TaskBytes)), mostTasks)), s.cluster.Slots
	if tasks > slots {
		tasks += (slots - tasks%slots) % slots // whole waves
	}
	return min(max(tasks, int(min(bytes/worthATask, float64(slots))), s.cluster.LeastTasks, 1), mostTasks)
}

// propertiesOf returns what is expected of a step's rows. Nothing is of an operator that is only a part of one.
func propertiesOf(node exec.Operator) (known catalog.Properties) {
	if step, ok := node.(*physical.Step); ok {
		known = step.Properties
	}
	return known
}

// bytesOf estimates what it takes to hold some columns of a step.
func bytesOf(node exec.Operator, columns int) float64 {
	t := propertiesOf(node)
	return t.Rows * (t.RowBytes*float64(columns)/float64(max(len(node.Schema()), 1)) + join.BytesPerRow)
}

func appendNew[T comparable](list []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// New plans a job's query and cuts it into stages. It cuts the inputs that are not in splits, and adds them there.
func New(ctx context.Context, x *engine.Execution, job spec.Job, cluster spec.Cluster, splits map[*spec.Scan]spec.Splits) (*Plan, error) {
	s := &Plan{run: x, env: x.Env, ctx: ctx, cluster: withDefaults(cluster), splits: splits, counted: map[*reshape.Offer]rowCounts{}}
	s.subplans = map[*subplan.Rows]delivery{}
	x.Planner.Cluster, x.Binder.Given = &s.cluster, map[spec.Query]catalog.Table{}
	var err error
	if x.Aim(job.Query, job.Output); readsWhenBound(job.Query) {
		err = s.endInOneTask(job)
	} else {
		err = s.endInPlace(job)
	}
	if err == nil {
		err = x.Outputs.CheckOnCluster()
	}
	return s, err
}

// plan plans a query by itself.
func (s *Plan) plan(query spec.Query, goal optimize.Goal) (*physical.Step, error) {
	root, err := s.run.Plan(s.ctx, query, goal)
	if err != nil {
		return nil, err
	}
	s.shown += s.run.Planner.Explain(root)
	for _, j := range s.run.Planner.Joins[len(s.joins):] {
		s.joins = append(s.joins, &joinAccount{before: j.Report})
	}
	return root, nil
}

// seal makes a stage of each set of tasks of a share, all like the given one, and returns their numbers.
func (s *Plan) seal(from share, like Stage) (stages []int) {
	for _, c := range from.sets {
		stage := like
		stage.ID, stage.Tasks, stage.Steps, stage.Shuffles, stage.Broadcasts = len(s.Stages), c.tasks, c.steps, c.shuffles, c.broadcasts
		if c.follows {
			stage.Broadcasts = appendNew(slices.Clip(c.broadcasts), stages...)
		}
		s.Stages, stages, like.first = append(s.Stages, &stage), append(stages, stage.ID), like.first+c.tasks
	}
	return stages
}

// doing returns Stage.open for work that has no output.
func doing(work func(context.Context) error) func(context.Context) (exec.Operator, []int, func() exec.Sink, error) {
	return func(context.Context) (exec.Operator, []int, func() exec.Sink, error) {
		return exec.OperatorFunc("", nil, func(ctx context.Context, _ exec.Request, _ exec.Sink) error { return work(ctx) }), nil, engine.Once(nil), nil
	}
}

// inPlaceOf returns a step with the columns and the name of another, and one of so many tasks' share of its rows.
func (s *Plan) inPlaceOf(node exec.Operator, tasks int, run exec.RunFunc) *physical.Step {
	t := propertiesOf(node)
	t.Rows /= float64(tasks)
	return physical.NewStep(s.env, exec.OperatorFunc(node.Name(), node.Schema(), run), t)
}

// after returns an operator that first calls prepare.
func (s *Plan) after(prepare func() error, node exec.Operator) exec.Operator {
	return s.inPlaceOf(node, 1, func(ctx context.Context, want exec.Request, sink exec.Sink) error {
		if err := prepare(); err != nil {
			return err
		}
		return node.Run(ctx, want, sink)
	})
}

// withOrdinals returns an operator that says it has so many more columns, which are ordinals. Its Run is the other's own.
func withOrdinals(node exec.Operator, ordinals int) exec.Operator {
	return exec.OperatorFunc(node.Name(), slices.Concat(node.Schema(), slices.Repeat(column.Schema{exec.OrdinalField}, ordinals)), node.Run)
}

// Explain returns the plan, and then its stages.
func (s *Plan) Explain() string {
	text := s.shown
	for _, stage := range s.Stages {
		text += fmt.Sprintf("stage %d: %s", stage.ID, diag.Count(int64(stage.Tasks), "task"))
		for i, read := range [][]int{stage.Shuffles, stage.Broadcasts} {
			if len(read) > 0 {
				text += fmt.Sprintf(", with the %s of %s", []string{"shuffle", "broadcast"}[i], strings.ReplaceAll(strings.Trim(fmt.Sprint(read), "[]"), " ", " and "))
			}
		}
		text += "\n  | " + strings.Join(stage.Steps, "\n  | ") + "\n"
	}
	return text
}
