package optimize

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/logical"
)

// sortGroups takes a sort that restores the order of joined rows, where that only decides the order of their groups, and sorts
// the groups instead: each by the earliest of its rows' ordinals.
func (o *Optimizer) sortGroups(plan logical.Node) logical.Node {
	return logical.Rewrite(plan, func(node logical.Node) logical.Node {
		groups, ok := node.(*logical.Aggregate)
		if !ok || !onlyOrdersGroups(groups) {
			return node
		}
		place, projections := &groups.Input, []*logical.Project(nil)
		for ; logical.PassesRows(*place); place = (*place).Inputs()[0] {
			if p, ok := (*place).(*logical.Project); ok {
				projections = append(projections, p)
			}
		}
		restoring, ok := (*place).(*logical.Sort)
		if !ok || !restoring.Restores {
			return node
		}
		f := aggregate.Earliest()
		earliest := aggregates.Call{Kind: aggregates.Fold, Fold: f, Type: f.Type, Label: aggregates.Label{Text: "the earliest row"}}
		for _, k := range restoring.Keys {
			earliest.Args = append(earliest.Args, k.Reference())
			for _, p := range projections {
				p.Output, p.Values = append(p.Output, k.Column), append(p.Values, k.Reference())
			}
		}
		columns, first := groups.Columns().References(), o.IDs.New(column.Field{Name: earliest.Text, Type: f.Type})
		*place, groups.Unordered, groups.Measures = restoring.Input, true, append(groups.Measures, logical.Measure{Column: first, Call: earliest})
		return logical.NewProject(o.IDs, &logical.Sort{Unary: logical.Over(groups), Keys: []logical.SortKey{{Column: first}}, Restores: true}, columns)
	})
}

// onlyOrdersGroups reports whether the order of an aggregate's input decides the order of its groups, and nothing else.
func onlyOrdersGroups(a *logical.Aggregate) bool {
	return !a.Unordered && len(a.Keys) > 0 && !a.ByLastRow && !a.FollowsOrder() && a.SortedBy == nil
}
