package plan

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// merging is the order that both sides share, on the first of the join's keys.
type merging struct {
	orders []key.Order
	types  []column.Type
}

// mergeOrder returns the order that a merge join can use, or the reason that there is none.
func (n *joinNode) mergeOrder() (m *merging, reason string) {
	switch {
	case len(n.spec.Keys) == 0:
		return nil, "it needs keys from --on"
	case n.cluster != nil && !n.spec.Sorted && n.spec.Algorithm != spec.MergeJoin:
		return nil, "on a cluster it would be one task"
	case n.spec.LoosensText() || n.spec.NullsEqual || n.spec.EmptyIsValue:
		return nil, "rows that --trim, an --ignore- flag or --nulls-equal match need not be side by side"
	case n.asOf != nil && n.kind == spec.Right:
		return nil, "a right as-of join must be sorted afterwards"
	}
	m, reason = new(merging), "the inputs are not known to be in one order on the first key (to declare it, pass --sorted)"
	known := [2][]key.SortKey{traitsOf(n.sides[left].Node).order, traitsOf(n.sides[right].Node).order}
	for i, k := range n.spec.Keys {
		t, order, ok := n.mergeType(i)
		if !ok {
			return nil, fmt.Sprintf("the two sides' values of %q have no order in common", k.Left)
		}
		if !n.spec.Sorted {
			for side, sorted := range known {
				s := &n.sides[side]
				own := s.Schema()[s.keys[i]].Type // whose order a conversion to or from text would not keep
				ok = ok && i < len(sorted) && sorted[i].Position == s.keys[i] && sorted[i].Descending == known[left][i].Descending &&
					!own.Untyped() && own.Kind.HasViews() == t.Kind.HasViews() && k.Type == ""
			}
			if !ok {
				break
			}
			order.Descending = known[left][i].Descending
		}
		m.orders, m.types = append(m.orders, order), append(m.types, t)
	}
	if m.orders == nil {
		return nil, reason
	}
	return m, ""
}

// mergeType returns a type and an order under which a key's values tie if they are equal.
func (n *joinNode) mergeType(i int) (t column.Type, order key.Order, ok bool) {
	var types [2]column.Type
	for side := range n.sides {
		s := &n.sides[side]
		if target, converts := s.rules[i].Converted(); converts {
			return target, order, true
		} else if s.rules[i].ReadsMoments() && n.spec.Keys[i].Type == "" {
			return column.Of(column.Text), key.Order{AsMoments: true}, true
		}
		types[side] = s.Schema()[s.keys[i]].Type
	}
	switch common := column.Common(types[left], types[right]); n.spec.Keys[i].Type {
	case "":
		if s := common.Spelling; s != nil && n.spec.Sorted { // it only orders the keys, so it tells their files of nothing
			common.Spelling = &column.Spelling{Outlook: s.Outlook, Survey: s.WantOrder().Settle}
		}
		return common, order, common.Kind != column.Text || types[left].Equal(types[right])
	case "text":
		return column.Of(column.Binary), order, true
	case "number":
		return column.Of(column.Text), key.Order{ByValue: true}, !types[left].Kind.IsFloat() && !types[right].Kind.IsFloat()
	case "date":
		return column.Of(column.Text), key.Order{AsMoments: true}, true
	}
	return t, order, false
}

func (r *joinRun) merged(ctx context.Context, to targets) error {
	hint := "the file says that it is sorted, and is not: pass --algorithm hash"
	if r.spec.Sorted {
		hint = "sort both inputs on the keys, or leave out --sorted; if they are in order as numbers, times or bytes, pass --key-type"
	}
	r.skipAhead()
	var inputs [2]*sort.Input
	for side, reading := range r.readings {
		inputs[side] = &sort.Input{Schema: reading.side.Schema, Keys: reading.side.Keys, Rules: reading.side.Rules, Orders: r.merge.orders, Types: r.merge.types, Hint: hint, Run: r.input(side, Request{})}
	}
	// Rows that only right has come last, so they wait in a sort that has no keys.
	fields, _ := r.results()
	waiting := sort.NewSorter(r.env, fields, nil)
	defer waiting.Release()
	if r.kind == spec.Full && len(fields) > 0 {
		to[3] = waiting
	}
	merge := &join.Merger{Build: inputs[r.build], Probe: inputs[1-r.build], Sinks: to[:]}
	merge.Join = func(ctx context.Context, env exec.Env, w join.Range, sinks []exec.Sink) error {
		report, err := r.joinFeeds(ctx, env, r.stage(targets(sinks)), feedOf(env, w.Build), feedOf(env, w.Probe))
		r.total.add(report)
		return err
	}
	merge.Rest = func(ctx context.Context, rest join.Range) error {
		other := *r
		other.rest = &rest
		return other.hashed(ctx, Request{}, to)
	}
	if err := merge.Run(ctx, r.env); err != nil {
		return err
	}
	return waiting.Emit(ctx, to[0])
}
