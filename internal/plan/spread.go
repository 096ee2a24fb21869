package plan

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/output"
	"github.com/tenon/tenon/internal/spec"
)

// The spread_ files cut a plan into stages of tasks, for a cluster.
//
// Every process binds the whole query and cuts it in the same way. The cutting rewires the nodes: a scan reads the split of
// the task that is running, and an input that other tasks make reads the blocks that they sent. A task then runs the nodes of
// its own stage, which are the ones that a local run would use.

// Spread is a plan that has been cut into stages.
type Spread struct {
	Stages []*Stage

	plan    *Plan
	env     exec.Env
	ctx     context.Context // of the cutting
	cluster spec.Cluster
	splits  map[*spec.Scan]spec.Splits
	sides   int
	// shuffles are the routes that are not broadcasts.
	shuffles []shuffle
	shown    string // the plan as it was bound
	// gathered has the rows of each query that is bound by itself, below a verb that only the last task can bind.
	gathered map[spec.Query]Node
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
	open func(context.Context) (root Node, columns []int, sink func() exec.Sink, err error)
}

// share is a node's rows, of which each of some tasks has a part. Its Run gives those of the task that is running.
type share struct {
	Node
	crews []crew
}

// crew is consecutive tasks of a share that wait for the same stages, and so will be one stage themselves.
type crew struct {
	tasks                int
	shuffles, broadcasts []int
	follows              bool // it also needs what the earlier crews broadcast
	steps                []string
}

func (s share) tasks() (n int) {
	for _, c := range s.crews {
		n += c.tasks
	}
	return n
}

// with returns the same tasks, with another node.
func (s share) with(node Node) share { return share{node, s.crews} }

func (s share) change(change func(*crew)) share {
	s.crews = slices.Clone(s.crews)
	for i := range s.crews {
		change(&s.crews[i])
	}
	return s
}

// then adds a step to what --explain tells.
func (s share) then(format string, args ...any) share {
	return s.change(func(c *crew) { c.steps = append(slices.Clip(c.steps), fmt.Sprintf(format, args...)) })
}

// hearing gives the tasks what some stages broadcast.
func (s share) hearing(stages []int) share {
	return s.change(func(c *crew) { c.broadcasts = appendNew(slices.Clip(c.broadcasts), stages...) })
}

// beside returns one crew that does the work of two.
func (c crew) beside(other crew) crew {
	c.shuffles, c.broadcasts = slices.Concat(c.shuffles, other.shuffles), appendNew(slices.Clip(c.broadcasts), other.broadcasts...)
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

func (p *Plan) cluster() *spec.Cluster {
	if p.spread == nil {
		return nil
	}
	return &p.spread.cluster
}

// tasksFor returns how many tasks should share so many bytes: enough for each to hold its own, and to fill the cluster.
func (s *Spread) tasksFor(bytes float64) int {
	const worthATask = 16 << 20
	tasks, slots := int(min(math.Ceil(bytes/float64(s.cluster.TaskBytes)), mostTasks)), s.cluster.Slots
	if tasks > slots {
		tasks += (slots - tasks%slots) % slots // whole waves
	}
	return min(max(tasks, int(min(bytes/worthATask, float64(slots))), s.cluster.LeastTasks, 1), mostTasks)
}

// bytesOf estimates what it takes to hold some columns of a node.
func bytesOf(node Node, columns int) float64 {
	t := traitsOf(node)
	return t.rows * (t.rowBytes*float64(columns)/float64(max(len(node.Schema()), 1)) + join.BytesPerRow)
}

// Spread binds a job's query and cuts it into stages. It cuts the inputs that are not in splits, and adds them there.
func (p *Plan) Spread(ctx context.Context, job spec.Job, cluster spec.Cluster, splits map[*spec.Scan]spec.Splits) (*Spread, error) {
	s := &Spread{plan: p, env: p.env, ctx: ctx, cluster: withDefaults(cluster), splits: splits, gathered: map[spec.Query]Node{}}
	p.spread = s
	var err error
	if p.Aim(job.Query, job.Output); readsWhenBound(job.Query) {
		err = s.endInOneTask(job)
	} else {
		err = s.endInPlace(job)
	}
	if err == nil {
		err = p.Outputs.CheckOnCluster()
	}
	return s, err
}

// bind binds a query by itself.
func (s *Spread) bind(query spec.Query) (Node, error) {
	s.plan.steps = nil
	root, err := s.plan.bind(s.ctx, query)
	if err != nil {
		return nil, err
	}
	s.shown += Explain(root)
	for len(s.joins) < len(s.plan.joins) {
		s.joins = append(s.joins, &joinAccount{before: s.plan.joins[len(s.joins)].report})
	}
	return root, nil
}

// seal makes a stage of each crew of a share, all like the given one, and returns their numbers.
func (s *Spread) seal(from share, like Stage) (stages []int) {
	for _, c := range from.crews {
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
func doing(work func(context.Context) error) func(context.Context) (Node, []int, func() exec.Sink, error) {
	return func(context.Context) (Node, []int, func() exec.Sink, error) {
		return &madeNode{run: func(ctx context.Context, _ Request, _ exec.Sink) error { return work(ctx) }}, nil, Once(nil), nil
	}
}

// madeNode is a node that runs a function.
type madeNode struct {
	name   string
	schema column.Schema
	run    func(context.Context, Request, exec.Sink) error
}

func (n *madeNode) Schema() column.Schema { return n.schema }
func (n *madeNode) Name() string          { return n.name }

func (n *madeNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	return n.run(ctx, want, sink)
}

// inPlaceOf returns a node with the columns and the name of another, and one of so many tasks' share of its rows.
func (s *Spread) inPlaceOf(node Node, tasks int, run func(context.Context, Request, exec.Sink) error) *step {
	t := traitsOf(node)
	t.rows /= float64(tasks)
	return &step{Node: &madeNode{node.Name(), node.Schema(), run}, env: s.env, traits: t}
}

// after returns a node that first calls prepare.
func (s *Spread) after(prepare func() error, node Node) Node {
	return s.inPlaceOf(node, 1, func(ctx context.Context, want Request, sink exec.Sink) error {
		if err := prepare(); err != nil {
			return err
		}
		return node.Run(ctx, want, sink)
	})
}

// withOrdinals returns a node that says it has so many more columns, which are ordinals. Its Run is the node's own.
func (s *Spread) withOrdinals(node Node, ordinals int) Node {
	other := s.inPlaceOf(node, 1, node.Run)
	other.Node.(*madeNode).schema = slices.Concat(node.Schema(), slices.Repeat(column.Schema{ordinalField}, ordinals))
	return other
}

// Explain returns the plan, and then its stages.
func (s *Spread) Explain() string {
	text := s.shown
	for _, stage := range s.Stages {
		text += fmt.Sprintf("stage %d: %s", stage.ID, spec.Count(int64(stage.Tasks), "task"))
		for i, read := range [][]int{stage.Shuffles, stage.Broadcasts} {
			if len(read) > 0 {
				text += fmt.Sprintf(", with the %s of %s", []string{"shuffle", "broadcast"}[i], strings.ReplaceAll(strings.Trim(fmt.Sprint(read), "[]"), " ", " and "))
			}
		}
		text += "\n  | " + strings.Join(stage.Steps, "\n  | ") + "\n"
	}
	return text
}
