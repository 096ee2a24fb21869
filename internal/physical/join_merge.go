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
	m = new(join.MergeOrder)
	for i, k := range n.Keys {
		t, order, ok := mergeType(k, options.Sorted)
		if !ok {
			return nil, diag.Textf("the two sides' values of %q have no order in common", k.Columns[left].Name)
		}
		if !options.Sorted {
			for side, in := range j.inputs {
				own := k.Columns[side].Type // whose order a conversion to or from text would not keep
				ok = ok && i < len(in.Order) && in.Order[i].Position == j.op.Sides[side].Keys[i] && in.Order[i].Descending == j.inputs[left].Order[i].Descending &&
					!own.Untyped() && own.Kind.HasViews() == t.Kind.HasViews() && k.Rules[side].Type == ""
			}
			if !ok {
				break
			}
			order.Descending = j.inputs[left].Order[i].Descending
		}
		m.Orders, m.Types = append(m.Orders, order), append(m.Types, t)
	}
	if m.Orders == nil {
		return nil, diag.Textf("the inputs are not known to be in one order on the first key (to declare it, %v)", opt.Sorted.Pass())
	}
	return m, ""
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
