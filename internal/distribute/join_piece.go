package distribute

import (
	"context"
	"math"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/spec"
)

// piece is the rows of each side that one task joins.
type piece struct {
	rows [2]exec.Operator
	// numbered says that a side's node has ordinals after its last column, and shared that other tasks have its rows too.
	numbered, shared [2]bool
	// alone, if not nil, gets the ordinals of a side's rows that match nothing in the piece.
	alone [2]*marks
}

// join gives the piece's rows for a kind of join, and writes those that match nothing, unless they are shared.
func (j *joinPlan) join(ctx context.Context, p piece, kind spec.JoinKind, want exec.Request, sink exec.Sink) (spec.JoinReport, error) {
	n := *j.Join
	var unmatched [2]exec.Sink
	for side := range n.Sides {
		own := &n.Sides[side]
		own.Operator, own.Rows = p.rows[side], propertiesOf(p.rows[side]).Rows
		var sinks exec.Tee
		if own.HasOrdinals = p.numbered[side]; p.shared[side] {
			own.Unmatched = nil
		} else if own.Unmatched != nil {
			sinks = append(sinks, exec.WithoutLast(own.Unmatched()))
		}
		if p.alone[side] != nil {
			sinks = append(sinks, p.alone[side].sink())
		}
		if sinks != nil {
			unmatched[side] = sinks
		}
	}
	if kind.LeftOnly() && p.shared[left] { // only the marks are wanted, and its rows would count against --max-rows
		unlimited := *n.Options
		unlimited.MaxRows = nil
		n.Options, want, sink = &unlimited, exec.Request{}, new(exec.Count)
	}
	err := n.RunPiece(ctx, kind, j.demand.order != anyOrder && !j.restores, want, sink, unmatched)
	return n.Report, err
}

// kindWithout returns the kind of join that does not give the rows of the shared sides that match nothing.
func (j *joinPlan) kindWithout(shared [2]bool) spec.JoinKind {
	if j.Kind.LeftOnly() {
		return j.Kind
	}
	keeps := func(side int, kind spec.JoinKind) bool {
		return !shared[side] && (j.Kind == kind || j.Kind == spec.Full)
	}
	return map[[2]bool]spec.JoinKind{
		{false, false}: spec.Inner, {true, false}: spec.Left, {false, true}: spec.Right, {true, true}: spec.Full,
	}[[2]bool{keeps(left, spec.Left), keeps(right, spec.Right)}]
}

// ordinalsOf marks every row of a side of a piece.
func (p piece) ordinalsOf(ctx context.Context, side int) (*marks, error) {
	all := new(marks)
	return all, p.rows[side].Run(ctx, exec.Request{Columns: []int{len(p.rows[side].Schema())}}, all.sink())
}

// joinShared joins a piece, and marks the shared rows that it matches. Those are counted in the task that is their home.
func (j *joinPlan) joinShared(ctx context.Context, p piece, isHome [2]bool, want exec.Request, sink exec.Sink) error {
	for side, shared := range p.shared {
		if shared {
			p.alone[side] = new(marks)
		}
	}
	report, err := j.join(ctx, p, j.kindWithout(p.shared), want, sink)
	for side, counts := range []*spec.SideReport{&report.Left, &report.Right} {
		if !p.shared[side] {
			continue
		}
		if counts.Matched = 0; !isHome[side] {
			*counts = spec.SideReport{}
		}
		if err == nil {
			j.account.Matched[side], err = p.ordinalsOf(ctx, side)
			j.account.Matched[side].remove(p.alone[side])
		}
		if err == nil && isHome[side] && j.Keyed && j.ByKeysAlone() {
			j.account.Repeated, err = j.repeatedKeys(ctx, p, side)
		}
	}
	j.account.add(report)
	return err
}

// repeatedKeys marks the rows of a broadcast side whose key an earlier row has. If two tasks match one, the keys are many-to-many.
func (j *joinPlan) repeatedKeys(ctx context.Context, p piece, side int) (*marks, error) {
	r, repeated, seen := j.keysRoute(side), new(marks), map[uint64]struct{}{}
	r.extras = append(slices.Clip(r.extras), expr.Named{Expr: expr.Reference(len(p.rows[side].Schema()), exec.OrdinalField)})
	rows := r.seen(p.rows[side])
	return repeated, rows.Run(ctx, exec.Request{Columns: rows.Schema().Positions()}, r.look(exec.InTurn(j.Env, func(batch *column.Batch) error {
		for row, hash := range (dealt{seen: batch}).hashes() {
			if _, again := seen[hash]; again {
				repeated.add(batch.Columns[len(rows.Schema())-1].Int(row))
			}
			seen[hash] = struct{}{}
		}
		return nil
	})))
}

// giveLoneRows joins to nothing the shared rows that no task matched or, for a semi join, gives those that one did.
func (j *joinPlan) giveLoneRows(ctx context.Context, p piece, matched [2]*marks, isHome [2]bool, want exec.Request, sink exec.Sink) (err error) {
	for side := 0; side < len(j.Sides) && err == nil; side++ {
		if !p.shared[side] || !isHome[side] || !j.keeps(side) {
			continue
		}
		lone := piece{numbered: [2]bool{true, true}}
		lone.rows[1-side] = j.plan.inPlaceOf(j.Sides[1-side].Operator, math.MaxInt, func(context.Context, exec.Request, exec.Sink) error { return nil })
		lone.rows[side] = j.marked(p.rows[side], matched[side], false)
		if _, err = j.join(ctx, lone, j.Kind, want, sink); err == nil && j.Kind == spec.Semi && side == left {
			// A row that matched is one that an anti join with nothing keeps. It is not to be written as unmatched.
			semi := *j
			semi.Join = new(*j.Join)
			semi.Sides[left].Unmatched, lone.rows[left] = nil, j.marked(p.rows[left], matched[left], true)
			_, err = semi.join(ctx, lone, spec.Anti, want, sink)
		}
	}
	return err
}

// marked returns the rows whose ordinals, which are always asked for, are among some marks or are not.
func (j *joinPlan) marked(rows exec.Operator, m *marks, among bool) exec.Operator {
	return j.plan.inPlaceOf(rows, 1, func(ctx context.Context, want exec.Request, sink exec.Sink) error {
		return rows.Run(ctx, want, exec.Keep(func(batch *column.Batch, row int) bool {
			return m.has(batch.Columns[len(batch.Columns)-1].Int(row)) == among
		}, sink))
	})
}
