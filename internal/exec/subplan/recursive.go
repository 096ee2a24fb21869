package subplan

import (
	"cmp"
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/spill"
)

// Recursive gives the rows of its base, and then those of its step for as long as that gives any.
type Recursive struct {
	Env        exec.Env
	Base, Step exec.Operator
	Fields     column.Schema
	// Dependents are made of one round's rows.
	Dependents []*Rows
	// KeepsAll says that the step reads every round so far.
	KeepsAll bool

	rounds []*spill.Buffer
}

// Schema implements exec.Operator.
func (n *Recursive) Schema() column.Schema { return n.Fields }

// Name implements exec.Operator.
func (n *Recursive) Name() string { return "the recursive query" }

// Run implements exec.Operator. A sink may spend much on each run that feeds it, so small rounds are passed on several at once. The
// first are not held back, since a limit may be all that ends them.
func (n *Recursive) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	const mostRounds, mostRows = 64, 64 << 10
	defer func() { n.forget(len(n.rounds)) }()
	var waiting int // rounds
	var waitingRows int64
	for next, round := n.Base, 1; ; next, round = n.Step, round+1 {
		rows, err := keep(ctx, n.Env, next)
		if err != nil { // a limit may want no more than is waiting
			return cmp.Or(n.push(ctx, n.rounds[len(n.rounds)-waiting:], want, sink), err)
		}
		for _, dependent := range n.Dependents {
			dependent.Release()
		}
		n.rounds, waiting, waitingRows = append(n.rounds, rows), waiting+1, waitingRows+rows.Len()
		if rows.Len() > 0 && waiting < min(round/2, mostRounds) && waitingRows < mostRows {
			continue
		}
		if err := n.push(ctx, n.rounds[len(n.rounds)-waiting:], want, sink); err != nil || rows.Len() == 0 {
			return err
		}
		if waiting, waitingRows = 0, 0; !n.KeepsAll {
			n.forget(len(n.rounds) - 1)
		} else if err := n.compact(ctx); err != nil {
			return err
		}
	}
}

// compact makes one of the small rounds before the latest, since each round reads them all and pays for each.
func (n *Recursive) compact(ctx context.Context) error {
	last := len(n.rounds) - 1
	from := last
	for from > 0 && n.rounds[from-1].Len() < int64(n.Env.Settings.BatchRows) {
		from--
	}
	if last-from < 2 {
		return nil
	}
	all := exec.NewCollect(n.Env, n.Fields, 0)
	if err := n.push(ctx, n.rounds[from:last], exec.Request{Columns: n.Fields.Positions()}, all); err != nil {
		return err
	}
	one := spill.NewBuffer(n.Env, n.Fields)
	err := exec.Run(ctx, n.Env, exec.Batches([]*column.Batch{all.Batch()}, n.Fields.Positions()), one)
	one.Seal()
	for _, rows := range n.rounds[from:last] {
		rows.Release()
	}
	n.rounds = slices.Replace(n.rounds, from, last, one)
	return err
}

// forget frees the first rounds.
func (n *Recursive) forget(count int) {
	for _, rows := range n.rounds[:count] {
		rows.Release()
	}
	n.rounds = slices.Delete(n.rounds, 0, count)
}

// Working returns the operator of the latest round, or of all.
func (n *Recursive) Working(all bool) exec.Operator {
	n.KeepsAll = n.KeepsAll || all
	return exec.OperatorFunc(n.Name(), n.Fields, func(ctx context.Context, want exec.Request, sink exec.Sink) error {
		if all {
			return n.push(ctx, n.rounds, want, sink)
		}
		return n.push(ctx, n.rounds[len(n.rounds)-1:], want, sink)
	})
}

// push passes on the rows of some rounds in one run.
func (n *Recursive) push(ctx context.Context, rounds []*spill.Buffer, want exec.Request, sink exec.Sink) error {
	starts := make([]int, len(rounds)+1)
	for i, rows := range rounds {
		starts[i+1] = starts[i] + int(rows.Len())
	}
	read := func(from, to int, push exec.Push) (err error) {
		after, _ := slices.BinarySearch(starts, from+1)
		for i := after - 1; starts[i] < to && err == nil; i++ {
			reader := rounds[i].Reader()
			err = reader.Read(int64(max(from-starts[i], 0)), int64(min(to, starts[i+1])-starts[i]), push)
			reader.Release()
		}
		return err
	}
	env, total, step := n.Env, starts[len(rounds)], exec.MorselBatches*n.Env.Settings.BatchRows
	if total <= step {
		env.Settings.Threads = 1
	}
	return exec.Run(ctx, env, exec.Ranges(0, total, step, func() exec.ReadRange { return read }), exec.Pick(want.Columns, sink))
}
