package plan

import (
	"context"
	"math"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// A join is cut into pieces, each of which one task joins as a local run would. By hash, a row is in one piece. Where a side
// is broadcast or tiled, its rows are shared among several, and none of those can tell whether a row matches nothing. They mark
// the rows that they matched, and a later crew gives the rows that stand alone.

// spreadJoin is a join and how its tasks get their rows.
type spreadJoin struct {
	*joinNode
	spread  *Spread
	account *joinAccount
	demand  demand
	inputs  [2]share
	columns [2][]int   // that are needed of each side
	bytes   [2]float64 // that those are likely to take
	// restores says that the rows leave with both sides' ordinals, to be brought back into order.
	restores bool
}

func (s *Spread) spreadJoin(n *joinNode, d demand) (_ share, err error) {
	j := &spreadJoin{joinNode: n, spread: s, account: s.joins[slices.Index(s.plan.joins, n)], demand: d}
	var ceiling [2]float64
	for side := range n.sides {
		j.columns[side] = j.needs(side)
		node := n.sides[side].Node
		j.bytes[side] = bytesOf(node, len(j.columns[side]))
		ceiling[side] = j.bytes[side] / max(traitsOf(node).rows, 1e-9) * mostRows(node)
	}
	if n.merge != nil {
		why := j.title() + " in one task, since it checks the order of every row"
		return s.alone(n, why, []*Node{&n.sides[left].Node, &n.sides[right].Node}, j.columns[:])
	}
	small, tasks := 1-n.leading(), j.tasks()
	if d.order != localOrder && ceiling[1-small] < ceiling[small] {
		small = 1 - small
	}
	if n.asOf != nil { // a left row must meet all the right rows of its key at once
		small = right
	}
	for side := range n.sides {
		own := demand{columns: j.columns[side], order: max(d.order, steadyOrder)}
		if n.asOf != nil && side == right { // of rows that tie, it takes the last
			own.order = localOrder
		}
		if !n.keyed && side != small {
			own.tasks = tasks
		}
		if j.inputs[side], err = s.spread(n.sides[side].Node, own); err != nil {
			return share{}, err
		}
	}
	large := j.inputs[1-small].tasks()
	broadcasts := ceiling[small] <= float64(s.cluster.BroadcastBytes) && !n.sides[1-small].unique &&
		(d.order != localOrder || small != n.leading()) && (n.keyed || 2*large > tasks)
	switch {
	case large == 1 && j.inputs[small].tasks() == 1 && (tasks == 1 || broadcasts), tasks == 1 && !broadcasts:
		return j.inOneTask(), nil
	case broadcasts:
		return j.broadcast(small), nil
	case n.keyed:
		return j.hashed(tasks), nil
	}
	return j.tiled(tasks), nil
}

// needs returns the columns of a side that the join reads.
func (j *spreadJoin) needs(side int) (columns []int) {
	own := &j.sides[side]
	for _, position := range j.reading(side, j.demand.columns, false).columns {
		if position < len(own.Schema()) {
			columns = append(columns, position)
			continue
		}
		for _, position := range own.hidden[position-len(own.Schema())].Columns() {
			columns = append(columns, position-j.shift(side))
		}
	}
	return ascending(columns)
}

// mostRows is an estimate that counts on no filter or group to leave fewer rows, since a broadcast that is too large fails.
func mostRows(node Node) float64 {
	if table, ok := node.(lookupTable); ok {
		node = table.Node
	}
	s, _ := node.(*step)
	rows := s.traits.rows
	if head, ok := s.Node.(*headNode); ok {
		return min(float64(head.rows), mostRows(head.Node))
	}
	for i := 0; i < len(s.inputs) && !s.traits.exact; i++ {
		rows = max(rows, mostRows(s.inputs[i]))
	}
	return rows
}

// tasks returns how many the join's work is worth.
func (j *spreadJoin) tasks() int {
	tasks := j.spread.tasksFor(j.bytes[left] + j.bytes[right])
	if !j.loops {
		return tasks
	}
	pairs := traitsOf(j.sides[left].Node).rows * traitsOf(j.sides[right].Node).rows
	// However many the pairs are, a few tasks for each slot keep the cluster busy.
	return max(tasks, int(min(math.Ceil(pairs/float64(j.spread.cluster.TaskPairs)), float64(8*j.spread.cluster.Slots))))
}

func (j *spreadJoin) title() string {
	title, _ := describe(j.joinNode)
	return title
}

// inOneTask joins as a local run does.
func (j *spreadJoin) inOneTask() share {
	one := crew{tasks: 1}
	for side := range j.sides {
		from := j.spread.gather(j.inputs[side], j.columns[side])
		j.setInput(side, from.Node)
		one = one.beside(from.crews[0])
	}
	return share{j.joinNode, []crew{one}}.then("%s", j.title())
}

func (n *joinNode) setInput(side int, node Node) {
	if side == right && n.isLookup() {
		node = lookupTable{node}
	}
	n.sides[side].Node = node
}

// keysRoute returns a route for a side that adds the hashes of its keys, and so finds a bad one while its line is known.
func (j *spreadJoin) keysRoute(side int) route {
	own := &j.sides[side]
	r := route{columns: j.columns[side], extras: own.hidden, shift: j.shift(side)}
	layout := slices.Concat(r.columns, column.Positions(len(own.Schema()), len(own.Schema())+len(own.hidden)))
	keys := &join.Side{Schema: r.seen(own.Node).schema, Keys: within(layout, own.keys), Rules: own.rules}
	r.look = func(next exec.Sink) exec.Sink {
		return hashing(func() func(*column.Batch) (func(int) []byte, error) {
			encoder := key.NewEncoder(own.rules, j.spec.NullsEqual)
			return func(batch *column.Batch) (func(int) []byte, error) {
				encoded, err := encoder.Encode(column.Pick(nil, batch.Columns, keys.Keys))
				return func(row int) []byte { return encoded.Views[row].Bytes(encoded.Buffers) }, keys.KeyError(batch, err)
			}
		}, next)
	}
	return r
}

// keeps reports whether it matters to a row of a side whether it has a match anywhere.
func (n *joinNode) keeps(side int) bool {
	keeping := [2][]spec.JoinKind{{spec.Full, spec.Left, spec.Semi, spec.Anti}, {spec.Full, spec.Right}}
	return slices.Contains(keeping[side], n.kind) || n.sides[side].unmatched != nil
}

// result returns the share of the join's rows, given how a task makes its own. Those end in two ordinals, unless they have no columns.
func (j *spreadJoin) result(to share, run func(context.Context, Request, exec.Sink) error) share {
	s, width := j.spread, len(j.schema)
	to.Node = s.inPlaceOf(j.joinNode, to.tasks(), func(ctx context.Context, want Request, sink exec.Sink) error {
		*j.account = joinAccount{before: j.account.before, Report: spec.JoinReport{Kind: j.report.Kind}, ran: true}
		own, _ := slices.BinarySearch(want.Columns, width)
		if own == len(want.Columns) {
			sink = exec.Pick(column.Positions(0, own), sink)
		}
		count := new(exec.Count)
		err := run(ctx, want.With(want.Columns[:own], want.Bounds...), exec.Tee{count, sink})
		j.account.Report.Rows, j.account.Report.Partial = count.Rows(), j.account.Report.Partial || err != nil
		return err
	})
	if !j.restores {
		return to
	}
	origins := []int{j.inputs[j.leading()].tasks(), 0}
	if other := 1 - j.leading(); j.keeps(other) {
		origins[1] = j.inputs[other].tasks()
	}
	return s.restore(to.with(s.withOrdinals(to.Node, 2)), j.demand.columns, origins...)
}
