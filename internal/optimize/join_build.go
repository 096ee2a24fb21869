package optimize

import (
	"math/bits"

	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// build returns the plan of a tree. Its joins take the places of the old ones among the summaries.
func (g *joinGraph) build(t *joinTree, unordered bool) logical.Node {
	if t.sides[left] == nil {
		return g.inputs[t.input]
	}
	j := &logical.Join{Kind: spec.Inner, Options: new(spec.Join), Unordered: unordered}
	sets := [2]inputSet{t.sides[left].set, t.sides[right].set}
	for side, tree := range t.sides {
		j.Sides[side] = g.build(tree, unordered)
		j.Output = append(j.Output, logical.Passing(side, j.Sides[side].Columns())...)
	}
	for _, class := range g.classes {
		for _, l := range g.toCompare(class, sets[left]) {
			for _, r := range g.toCompare(class, sets[right]) {
				j.Keys = append(j.Keys, logical.JoinKey{Columns: [2]logical.Column{class.columns[l], class.columns[r]}, Rules: [2]key.Rule{class.rules[l], class.rules[r]}})
			}
		}
	}
	var later []predicate
	for _, c := range g.conditions {
		switch isNew := c.set&^t.set == 0 && c.set&sets[left] != 0 && c.set&sets[right] != 0; {
		case isNew && (c.isKey || len(j.Keys) == 0):
			j.Conditions = append(j.Conditions, c.Expr)
		case isNew:
			later = append(later, predicate{Expr: c.Expr})
		}
	}
	j.Summary = logical.Summary{Number: g.summaries[0].Number, Kind: spec.Inner, Partial: true}
	if g.summaries = g.summaries[1:]; !g.hasKey(sets[left], sets[right]) {
		j.Summary.Kind = spec.CrossKind
	}
	return filtered(j, later)
}

// toCompare returns the columns of a class that stand for some inputs. One does, once a join among them has made all equal.
func (g *joinGraph) toCompare(class *keyClass, set inputSet) (members []int) {
	for i, c := range class.columns {
		if g.inputOf[c.ID]&set != 0 {
			members = append(members, i)
		}
	}
	if bits.OnesCount64(uint64(class.set&set)) > 1 {
		return members[:1]
	}
	return members
}
