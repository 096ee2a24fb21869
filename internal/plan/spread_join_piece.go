package plan

import (
	"context"
	"math"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// piece is the rows of each side that one task joins.
type piece struct {
	rows [2]Node
	// numbered says that a side's node has ordinals after its last column, and shared that other tasks have its rows too.
	numbered, shared [2]bool
	// alone, if not nil, gets the ordinals of a side's rows that match nothing in the piece.
	alone [2]*marks
}

// join gives the piece's rows for a kind of join, and writes those that match nothing, unless they are shared.
func (j *spreadJoin) join(ctx context.Context, p piece, kind spec.JoinKind, want Request, sink exec.Sink) (spec.JoinReport, error) {
	n, to := *j.joinNode, targets{sink}
	for side := range n.sides {
		n.setInput(side, p.rows[side])
		own := &n.sides[side]
		var sinks exec.Tee
		if own.hasOrdinals = p.numbered[side]; p.shared[side] {
			own.unmatched = nil
		} else if own.unmatched != nil {
			sinks = append(sinks, withoutLast(own.unmatched.Sink()))
		}
		if p.alone[side] != nil {
			sinks = append(sinks, p.alone[side].sink())
		}
		if sinks != nil {
			to[1+side] = sinks
		}
	}
	if leftOnly(kind) && p.shared[left] { // only the marks are wanted, and its rows would count against --max-rows
		unlimited := *n.spec
		unlimited.MaxRows = nil
		n.spec, want, to[0] = &unlimited, Request{}, new(exec.Count)
	}
	r := n.newRun(want, true)
	r.gives, r.keepsOrder = kind, j.demand.order != anyOrder && !j.restores
	err := r.all(ctx, want, to)
	return n.report, err
}

// kindWithout returns the kind of join that does not give the rows of the shared sides that match nothing.
func (j *spreadJoin) kindWithout(shared [2]bool) spec.JoinKind {
	if leftOnly(j.kind) {
		return j.kind
	}
	keeps := func(side int, kind spec.JoinKind) bool {
		return !shared[side] && (j.kind == kind || j.kind == spec.Full)
	}
	return map[[2]bool]spec.JoinKind{
		{false, false}: spec.Inner, {true, false}: spec.Left, {false, true}: spec.Right, {true, true}: spec.Full,
	}[[2]bool{keeps(left, spec.Left), keeps(right, spec.Right)}]
}

// byKeysAlone reports whether any two rows with equal keys match.
func (n *joinNode) byKeysAlone() bool { return len(n.residual) == 0 && n.sides[left].points == nil }

// ordinalsOf marks every row of a side of a piece.
func (p piece) ordinalsOf(ctx context.Context, side int) (*marks, error) {
	all := new(marks)
	return all, p.rows[side].Run(ctx, Request{Columns: []int{len(p.rows[side].Schema())}}, all.sink())
}

// joinShared joins a piece, and marks the shared rows that it matches. Those are counted in the task that is their home.
func (j *spreadJoin) joinShared(ctx context.Context, p piece, isHome [2]bool, want Request, sink exec.Sink) error {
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
		if err == nil && isHome[side] && j.keyed && j.byKeysAlone() {
			j.account.Repeated, err = j.repeatedKeys(ctx, p, side)
		}
	}
	j.account.add(report)
	return err
}

// repeatedKeys marks the rows of a broadcast side whose key an earlier row has. If two tasks match one, the keys are many-to-many.
func (j *spreadJoin) repeatedKeys(ctx context.Context, p piece, side int) (*marks, error) {
	r, repeated, seen := j.keysRoute(side), new(marks), map[uint64]struct{}{}
	r.extras = append(slices.Clip(r.extras), expr.Named{Expr: expr.Reference(len(p.rows[side].Schema())+r.shift, ordinalField)})
	rows := r.seen(p.rows[side])
	return repeated, rows.Run(ctx, Request{Columns: rows.schema.Positions()}, r.look(exec.InTurn(j.env, func(batch *column.Batch) error {
		for row, hash := range (dealt{seen: batch}).hashes() {
			if _, again := seen[hash]; again {
				repeated.add(batch.Columns[len(rows.schema)-1].Int(row))
			}
			seen[hash] = struct{}{}
		}
		return nil
	})))
}

// giveLoneRows joins to nothing the shared rows that no task matched or, for a semi join, gives those that one did.
func (j *spreadJoin) giveLoneRows(ctx context.Context, p piece, matched [2]*marks, isHome [2]bool, want Request, sink exec.Sink) (err error) {
	for side := 0; side < len(j.sides) && err == nil; side++ {
		if !p.shared[side] || !isHome[side] || !j.keeps(side) {
			continue
		}
		lone := piece{numbered: [2]bool{true, true}}
		lone.rows[1-side] = j.spread.inPlaceOf(j.sides[1-side].Node, math.MaxInt, func(context.Context, Request, exec.Sink) error { return nil })
		lone.rows[side] = j.marked(p.rows[side], matched[side], false)
		if _, err = j.join(ctx, lone, j.kind, want, sink); err == nil && j.kind == spec.Semi && side == left {
			// A row that matched is one that an anti join with nothing keeps. It is not to be written as unmatched.
			semi := *j
			semi.joinNode = new(*j.joinNode)
			semi.sides[left].unmatched, lone.rows[left] = nil, j.marked(p.rows[left], matched[left], true)
			_, err = semi.join(ctx, lone, spec.Anti, want, sink)
		}
	}
	return err
}

// marked returns the rows whose ordinals, which are always asked for, are among some marks or are not.
func (j *spreadJoin) marked(rows Node, m *marks, among bool) Node {
	return j.spread.inPlaceOf(rows, 1, func(ctx context.Context, want Request, sink exec.Sink) error {
		return rows.Run(ctx, want, exec.Keep(func(batch *column.Batch, row int) bool {
			return m.has(batch.Columns[len(batch.Columns)-1].Int(row)) == among
		}, sink))
	})
}

// sortedByOrdinals is reordered for rows that have their ordinals already, and keep them.
func (r *joinRun) sortedByOrdinals(ctx context.Context, to targets, work func(*joinRun, targets) error) error {
	fields, _ := r.results()
	sorter := sort.NewSorter(r.env, fields, []key.SortKey{{Position: len(fields) - 2}, {Position: len(fields) - 1}})
	defer sorter.Release()
	unordered, sink := *r, to[0]
	unordered.keepsOrder, to[0] = false, sorter
	if err := work(&unordered, to); err != nil {
		return err
	}
	return sorter.Emit(ctx, sink)
}
