package physical

import (
	"slices"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/aggregate"
	"github.com/tenon/tenon/internal/exec/diff"
	"github.com/tenon/tenon/internal/exec/reshape"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/exec/window"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/kernel/key"
	kernel "github.com/tenon/tenon/internal/kernel/reshape"
	"github.com/tenon/tenon/internal/logical"
)

// This file has the nodes that only one algorithm can do.

func (p *Planner) union(s *Step, n *logical.Union) {
	u, placeOf := &stream.Union{Fields: n.Output.Schema(), Amounts: map[int][]stream.Amounts{}}, n.Output.Positions()
	for i, step := range s.Inputs {
		positionOf, from := n.Sources[i].Columns().Positions(), make(map[int]int, len(n.Parts[i]))
		for id, part := range n.Parts[i] {
			c := placeOf(id)
			if from[c] = positionOf(part.ID); part.Amounts != nil {
				u.Amounts[c] = append(u.Amounts[c], stream.Amounts{Input: i, Spelling: part.Amounts})
			}
		}
		u.Inputs, u.From = append(u.Inputs, step), append(u.From, from)
	}
	if s.Operator = u; n.MergeBy != nil {
		s.Order = sortKeys(n.MergeBy, n.Columns().Positions())
		s.Operator = &sort.Merge{Union: u, Env: p.Env, Keys: s.Order}
	}
}

// fewRows take little memory however they are kept.
const fewRows = 32 << 10

func (p *Planner) sort(s *Step, n *logical.Sort, in input) {
	sorter := &sort.Sort{Unary: in.unary(), Env: p.Env, Keys: sortKeys(n.Keys, in.positionOf), Top: n.Top, Kinds: notTimes(n.NotTimes, len(n.Keys))}
	if s.Operator = sorter; !n.Restores {
		s.Order = sorter.Keys
	}
	// A top-N keeps a row less compactly, and has each worker keep up to twice as many as it gives.
	if float64(n.Top) > max(in.Rows/64, fewRows) {
		all := NewStep(p.Env, sorter, in.Properties)
		all.Inputs, sorter.Top = s.Inputs, 0
		s.Operator, s.details = &stream.Limit{Unary: exec.Over(all), Rows: n.Top, Drain: logical.MustFinish(n)}, []string{"which is too many to gain by, so every row is sorted"}
	}
}

// notTimes returns the kinds of so many columns of text that each have a number, if that is known.
func notTimes(known bool, columns int) []key.CellKinds {
	if !known {
		return nil
	}
	return slices.Repeat([]key.CellKinds{key.KindOf([]byte("0"))}, columns)
}

func (p *Planner) aggregate(n *logical.Aggregate, in input) exec.Operator {
	a := &aggregate.Aggregate{
		Kinds: notTimes(n.NotTimes, len(slices.DeleteFunc(slices.Clone(n.Measures), func(m logical.Measure) bool { return !m.Call.OrdersText() }))),
		Unary: in.unary(), Env: p.Env, Keys: in.positions(n.Keys), Calls: in.calls(n.Measures), Fields: n.Columns().Schema(),
		DropNullKeys: n.DropNullKeys, ByLastRow: n.ByLastRow, ByDevice: !n.PicksRows,
		Unordered: n.Unordered && p.Cluster == nil, // which keeps no order that it does not need, but may need a steady one
	}
	if size := p.estimates.Of(n.Input); size.Exact && p.Cluster == nil {
		a.ExactRows = int64(size.Rows)
	}
	if p.Cluster == nil { // where the tasks' groups are merged in any case
		a.SortedBy = n.SortedBy
	}
	return a
}

func (p *Planner) window(s *Step, n *logical.Window, in input) {
	w := &window.Window{
		Unary: in.unary(), Env: p.Env, By: in.positions(n.By), Frame: n.Frame, MinPeriods: n.MinPeriods, Calls: in.calls(n.Measures), Checks: n.Checks,
		ExpectedRows: in.ExpectedRows(), Reread: in.Rereadable && p.Cluster == nil,
	}
	for _, k := range n.Order {
		w.Order = append(w.Order, window.Key{Value: in.resolve(k.Value)[0], Order: k.Order})
	}
	if n.NotTimes {
		w.Kinds = notTimes(true, len(w.Texts()))
	}
	if s.passOrder(w); n.Top == nil {
		return
	}
	// The rows that pass for a while are several times those that stay, so a top-N pays only if those are few.
	if kept := p.estimates.Distinct(n.Input, n.By.IDs()...) * float64(n.Top.Rank); n.Top.Rank <= window.MaxTopN && (kept <= max(in.Rows/4, fewRows)) {
		w.Top, w.Ranking, s.Rows, s.Exact = int(n.Top.Rank), n.Top.Ranking, min(kept, s.Rows), false
	} else {
		s.details = []string{"but that is too many to gain by, so every row is ranked"}
	}
}

// sample makes a reservoir: rows are offered to numbered slots, and each slot keeps its last.
func (p *Planner) sample(n *logical.Sample, in input) exec.Operator {
	part := func(operator exec.Operator, input *Step) *Step {
		s := NewStep(p.Env, operator, catalog.Properties{Rows: p.estimates.Of(n).Rows, RowBytes: in.RowBytes})
		s.Inputs = []*Step{input}
		return s
	}
	schema := in.Schema()
	offer := &reshape.Offer{Unary: in.unary(), Env: p.Env, Notes: p.Notes, Reservoir: kernel.Reservoir{Slots: n.Rows, Seed: n.Seed}, Replace: n.Replace}
	offers := part(offer, in.Step)
	slots := &aggregate.Aggregate{Unary: exec.Over(offers), Env: p.Env, Keys: []int{len(schema)}, Fields: slices.Concat(column.Schema{exec.OrdinalField}, schema), ByLastRow: true}
	for _, c := range expr.References(schema) {
		slots.Calls = append(slots.Calls, aggregates.ValueAt(c.Expr, -1))
	}
	kept := part(slots, offers)
	var rows exec.Operator = stream.NewProject(kept, expr.References(slots.Fields)[1:])
	if n.Replace {
		rows = &reshape.Redraw{Unary: exec.Over(part(rows, kept)), Offers: offer}
	}
	return rows
}

func (p *Planner) changes(n *logical.Changes, in input) exec.Operator {
	op := &diff.Changes{
		Unary: in.unary(), Env: p.Env, Fields: n.Output.Schema(), Indicator: in.positionOf(n.Indicator.ID), WholeRows: n.WholeRows, Blank: n.Report, Report: n.Report,
	}
	for _, ids := range n.Shown {
		op.Shown = append(op.Shown, [2]int{in.positionOf(ids[left]), in.positionOf(ids[right])})
	}
	for _, c := range n.Compared {
		op.Compared = append(op.Compared, diff.Column{From: [2]int{in.positionOf(c.From[left]), in.positionOf(c.From[right])}, Rule: c.Rule})
	}
	p.Diffs = append(p.Diffs, op)
	return op
}

func (p *Planner) unnest(n *logical.Unnest, in input) exec.Operator {
	u := &stream.Unnest{
		Unary: in.unary(), Notes: p.Notes, List: in.positionOf(n.List.ID), Fields: n.Output.Schema(), From: in.positions(n.Output),
		Exploder: kernel.Exploder{Separator: []byte(n.Separator), Outer: n.Outer, Limit: p.Env.Settings.BatchRows},
	}
	if n.Quiet {
		u.Notes = new(diag.Notes)
	}
	for i, c := range n.Output {
		switch c.ID {
		case n.Element:
			u.From[i] = stream.FromElement
		case n.Position:
			u.From[i] = stream.FromPosition
		}
	}
	return u
}
