package physical

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// mergeOrder returns the order that a merge join can use, or the reason that there is none.
func (j *joinPlanner) mergeOrder() (m *join.MergeOrder, reason diag.Text) {
	n, options := j.node, j.node.Options
	switch {
	case len(n.Keys) == 0:
		return nil, diag.Textf("it needs keys from %v", opt.On)
	case j.Cluster != nil && !options.Sorted && options.Algorithm != spec.MergeJoin:
		return nil, "on a cluster it would be one task"
	case options.LoosensText() || options.NullsEqual || options.EmptyIsValue ||
		slices.ContainsFunc(n.Keys, func(k logical.JoinKey) bool { return k.Rules[left].EmptyIsValue && !n.Lookup }):
		return nil, diag.Textf("rows that %v, %v or %v match need not be side by side", opt.Trim, opt.AnyIgnore, opt.NullsEqual)
	case n.AsOf != nil && n.Leading == right:
		return nil, "a right as-of join must be sorted afterwards"
	}
	for _, k := range n.Keys {
		if _, _, ok := mergeType(k, false); !ok && options.SortedBy == nil {
			return nil, diag.Textf("the two sides' values of %q have no order in common", k.Columns[left].Name)
		}
	}
	m = new(join.MergeOrder)
	for _, sorted := range j.sharedOrder() {
		k := n.Keys[sorted.Position]
		t, order, ok := mergeType(k, options.Sorted)
		for side, c := range k.Columns { // whose order a conversion to or from text would not keep
			ok = ok && (options.Sorted || !c.Type.Untyped() && c.Type.Kind.HasViews() == t.Kind.HasViews() && k.Rules[side].Type == "")
		}
		if order.Descending = sorted.Descending; !ok {
			break
		}
		m.Keys, m.Orders, m.Types = append(m.Keys, sorted.Position), append(m.Orders, order), append(m.Types, t)
	}
	if m.Orders == nil {
		return nil, diag.Textf("the inputs are not known to be in one order on a key (to declare it, %v)", opt.Sorted.Pass())
	}
	return m, ""
}

// sharedOrder returns the order that is declared, or else as much as both inputs are known to have, by positions among the keys.
func (j *joinPlanner) sharedOrder() (shared []key.SortKey) {
	if j.node.Options.Sorted {
		return j.node.SortedBy
	}
	sides := &j.op.Sides
	for i, l := range j.inputs[left].Order[:min(len(j.inputs[left].Order), len(j.inputs[right].Order))] {
		r, k := j.inputs[right].Order[i], 0
		for k < len(j.node.Keys) && (sides[left].Keys[k] != l.Position || sides[right].Keys[k] != r.Position) {
			k++
		}
		if k == len(j.node.Keys) || l.Descending != r.Descending {
			break
		}
		shared = append(shared, key.SortKey{Position: k, Order: key.Order{Descending: l.Descending}})
	}
	return shared
}

// mergeType returns a type and an order under which a key's values tie if they are equal.
func mergeType(k logical.JoinKey, declared bool) (t column.Type, order key.Order, ok bool) {
	for _, rule := range k.Rules {
		if target, converts := rule.Converted(); converts {
			return target, order, true
		} else if rule.ReadsDateTimes() && rule.Type == "" {
			return column.Of(column.Text), key.Order{AsDateTimes: true}, true
		}
	}
	l, r := k.Columns[left].Type, k.Columns[right].Type
	switch common := column.Common(l, r); k.Rules[left].Type {
	case "":
		if s := common.Spelling; s != nil && declared { // it only orders the keys, so it tells their files of nothing
			common.Spelling = &column.Spelling{Outlook: s.Outlook, Survey: s.WantOrder().Settle}
		}
		return common, order, common.Kind != column.Text || l.Equal(r)
	case "text":
		return column.Of(column.Binary), order, true
	case "number":
		return column.Of(column.Text), key.Order{ByValue: true}, !l.Kind.IsFloat() && !r.Kind.IsFloat()
	case "date":
		return column.Of(column.Text), key.Order{AsDateTimes: true}, true
	}
	return t, order, false
}
