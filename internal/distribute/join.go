package distribute

import (
	"context"
	"math"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/physical"
	"github.com/tenon/tenon/internal/spec"
)

// A join is cut into pieces, each of which one task joins as a local run would. By hash, a row is in one piece. Where a side
// is broadcast or tiled, its rows are shared among several, and none of those can tell whether a row matches nothing. They mark
// the rows that they matched, and a later set of tasks gives the rows that stand alone.

const left, right = logical.Left, logical.Right

// joinPlan is a join and how its tasks get their rows.
type joinPlan struct {
	*join.Join
	plan    *Plan
	account *joinAccount
	demand  demand
	title   string
	inputs  [2]share
	columns [2][]int   // that are needed of each side
	bytes   [2]float64 // that those are likely to take
	// restores says that the rows leave with both sides' ordinals, to be brought back into order.
	restores bool
}

func (s *Plan) distributeJoin(step *physical.Step, n *join.Join, d demand) (_ share, err error) {
	j := &joinPlan{Join: n, plan: s, account: s.joins[slices.IndexFunc(s.run.Planner.Joins, func(j *physical.Join) bool { return j.Join == n })], demand: d, title: step.Title()}
	var ceiling [2]float64
	for side := range n.Sides {
		j.columns[side] = n.Needs(side, d.columns)
		node := n.Sides[side].Operator
		j.bytes[side] = bytesOf(node, len(j.columns[side]))
		ceiling[side] = j.bytes[side] / max(propertiesOf(node).Rows, 1e-9) * step.Inputs[side].MostRows() // since a broadcast that is too large fails
	}
	if n.Merge != nil || n.Similar != nil {
		why := j.title + " in one task, since it checks the order of every row"
		if n.Similar != nil {
			why = j.title + " in one task, since a score depends on every row of right"
		}
		return s.alone(n, why, []*exec.Operator{&n.Sides[left].Operator, &n.Sides[right].Operator}, j.columns[:])
	}
	small, tasks := 1-n.Leading, j.tasks()
	if d.order != localOrder && ceiling[1-small] < ceiling[small] {
		small = 1 - small
	}
	if n.AsOf != nil { // a left row must meet all the right rows of its key at once
		small = right
	}
	for side := range n.Sides {
		own := demand{columns: j.columns[side], order: max(d.order, steadyOrder)}
		if n.AsOf != nil && side == right { // of rows that tie, it takes the last
			own.order = localOrder
		}
		if !n.Keyed && side != small {
			own.tasks = tasks
		}
		if j.inputs[side], err = s.distribute(n.Sides[side].Operator, own); err != nil {
			return share{}, err
		}
	}
	large := j.inputs[1-small].tasks()
	broadcasts := ceiling[small] <= float64(s.cluster.BroadcastBytes) && !n.Sides[1-small].Unique &&
		(d.order != localOrder || small != n.Leading) && (n.Keyed || 2*large > tasks)
	switch {
	case large == 1 && j.inputs[small].tasks() == 1 && (tasks == 1 || broadcasts), tasks == 1 && !broadcasts:
		return j.inOneTask(), nil
	case broadcasts:
		return j.broadcast(small), nil
	case n.Keyed:
		return j.hashed(tasks), nil
	}
	return j.tiled(tasks), nil
}

// tasks returns how many the join's work is worth.
func (j *joinPlan) tasks() int {
	tasks := j.plan.tasksFor(j.bytes[left] + j.bytes[right])
	if !j.Loops {
		return tasks
	}
	pairs := propertiesOf(j.Sides[left].Operator).Rows * propertiesOf(j.Sides[right].Operator).Rows
	// However many the pairs are, a few tasks for each slot keep the cluster busy.
	return max(tasks, int(min(math.Ceil(pairs/float64(j.plan.cluster.TaskPairs)), float64(8*j.plan.cluster.Slots))))
}

// inOneTask joins as a local run does.
func (j *joinPlan) inOneTask() share {
	one := taskSet{tasks: 1}
	for side := range j.Sides {
		from := j.plan.gather(j.inputs[side], j.columns[side])
		j.Sides[side].Operator = from.Operator
		one = one.beside(from.sets[0])
	}
	return share{j.Join, []taskSet{one}}.then("%s", j.title)
}

// keysRoute returns a route for a side that adds the hashes of its keys, and so finds a bad one while its line is known.
func (j *joinPlan) keysRoute(side int) route {
	own := &j.Sides[side]
	r := route{columns: j.columns[side], extras: own.Hidden}
	layout := slices.Concat(r.columns, column.Positions(len(own.Schema()), len(own.Schema())+len(own.Hidden)))
	keys := &join.Side{Schema: r.seen(own.Operator).Schema(), Keys: column.Within(layout, own.Keys), Rules: own.Rules}
	r.look = func(next exec.Sink) exec.Sink {
		return hashing(func() func(*column.Batch) (func(int) []byte, error) {
			encoder := key.NewEncoder(own.Rules, j.Options.NullsEqual)
			return func(batch *column.Batch) (func(int) []byte, error) {
				encoded, err := encoder.Encode(column.Pick(nil, batch.Columns, keys.Keys))
				return func(row int) []byte { return encoded.Views[row].Bytes(encoded.Buffers) }, keys.KeyError(batch, err)
			}
		}, next)
	}
	return r
}

// keeps reports whether it matters to a row of a side whether it has a match anywhere.
func (j *joinPlan) keeps(side int) bool {
	return j.Kind.Keeps(side == left) || j.Kind == spec.Semi && side == left || j.Sides[side].Unmatched != nil
}

// result returns the share of the join's rows, given how a task makes its own. Those end in two ordinals, unless they have no columns.
func (j *joinPlan) result(to share, run func(context.Context, exec.Request, exec.Sink) error) share {
	s, width := j.plan, len(j.Fields)
	to.Operator = s.inPlaceOf(j.Join, to.tasks(), func(ctx context.Context, want exec.Request, sink exec.Sink) error {
		*j.account = joinAccount{before: j.account.before, Report: spec.JoinReport{Kind: j.Report.Kind}, ran: true}
		own, _ := slices.BinarySearch(want.Columns, width)
		if own == len(want.Columns) {
			sink = exec.Pick(column.Positions(0, own), sink)
		}
		count := new(exec.Count)
		err := run(ctx, want.With(want.Columns[:own], want.Filters.Bounds()...), exec.Tee{count, sink})
		j.account.Report.Rows, j.account.Report.Partial = count.Rows(), j.account.Report.Partial || err != nil
		return err
	})
	if !j.restores {
		return to
	}
	origins := []int{j.inputs[j.Leading].tasks(), 0}
	if other := 1 - j.Leading; j.keeps(other) {
		origins[1] = j.inputs[other].tasks()
	}
	return s.restore(to.with(withOrdinals(to.Operator, 2)), j.demand.columns, origins...)
}
