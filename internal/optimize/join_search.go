package optimize

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/optimize/estimate"
)

// joinTree is a way to join some inputs.
type joinTree struct {
	set        inputSet
	rows, cost float64
	sides      [2]*joinTree // nil for one input
	input      int
	products   int // joins with no key
}

// beats prefers fewer products at any cost. Each multiplies the errors of two estimates, so one that looks cheap may be ruinous.
func (t *joinTree) beats(other *joinTree) bool {
	return other == nil || cmp.Or(cmp.Compare(t.products, other.products), cmp.Compare(t.cost, other.cost)) < 0
}

func (t *joinTree) keepsInputOrder() bool {
	return t.sides[left] == nil || t.sides[left].set.precedes(t.sides[right].set) && t.sides[left].keepsInputOrder() && t.sides[right].keepsInputOrder()
}

// firstJoin returns a join of two inputs.
func (t *joinTree) firstJoin() *joinTree {
	for _, side := range t.sides {
		if side.sides[left] != nil {
			return side.firstJoin()
		}
	}
	return t
}

// mostExhaustive is the most inputs for which every tree is costed, which takes three to that power steps.
const mostExhaustive = 12

// search returns the cheapest tree that it finds. If ordered, that keeps the order of the inputs, and so of the rows.
func (g *joinGraph) search(ordered bool) *joinTree {
	var trees []*joinTree
	for i := range g.inputs {
		trees = append(trees, g.leaf(i))
	}
	// Greedily, the two trees whose join has the fewest rows become one, until dynamic programming can do the rest.
	for len(trees) > mostExhaustive {
		var best, least *joinTree
		for i, a := range trees {
			for k := i + 1; k < len(trees) && (!ordered || k == i+1); k++ {
				t := g.join(a, trees[k], g.rows(a.set|trees[k].set), ordered)
				if own := (&joinTree{products: t.products - a.products - trees[k].products, cost: t.rows}); own.beats(least) {
					best, least = &t, own
				}
			}
		}
		at := slices.IndexFunc(trees, func(t *joinTree) bool { return t.set&best.set != 0 })
		trees = slices.Insert(slices.DeleteFunc(trees, func(t *joinTree) bool { return t.set&best.set != 0 }), at, best)
	}
	// best is by the set of trees that it joins.
	best := make([]*joinTree, 1<<len(trees))
	for i, t := range trees {
		best[1<<i] = t
	}
	for all := 1; all < len(best); all++ {
		first, rows := all&-all, -1.0
		for rest := (all - first) & (all - 1); rest > 0; rest = (rest - 1) & (all - first) {
			a, b := best[all^rest], best[rest]
			if a == nil || b == nil || ordered && bits.Len(uint(all^rest)) != bits.TrailingZeros(uint(rest)) {
				continue
			}
			if rows < 0 {
				rows = g.rows(a.set | b.set)
			}
			if t := g.join(a, b, rows, ordered); t.beats(best[all]) {
				best[all] = new(t)
			}
		}
	}
	return best[len(best)-1]
}

func (g *joinGraph) leaf(i int) *joinTree {
	return &joinTree{set: 1 << i, rows: g.inputRows[i], input: i}
}

// join costs a join that gives so many rows. Unless it is ordered, the larger side comes first, to be the one that streams.
func (g *joinGraph) join(a, b *joinTree, rows float64, ordered bool) joinTree {
	if !ordered && a.rows < b.rows {
		a, b = b, a
	}
	keyed := g.hasKey(a.set, b.set)
	t := joinTree{set: a.set | b.set, rows: rows, sides: [2]*joinTree{a, b}, products: a.products + b.products}
	if t.cost = a.cost + b.cost + joinCost(a.rows, b.rows, rows, keyed, ordered); !keyed {
		t.products++
	}
	return t
}

// joinCost takes the rows of each side and of the result, and builds the cheaper side.
func joinCost(l, r, rows float64, keyed, ordered bool) float64 {
	turned := estimate.HashCost(l, r)
	if ordered {
		turned += estimate.ReorderCost(rows)
	}
	if !keyed {
		rows = l * r
	}
	return min(estimate.HashCost(r, l), turned) + rows*estimate.PairCost
}

// asWritten costs the tree that the plan has.
func (g *joinGraph) asWritten(node logical.Node, ordered bool) float64 {
	if slices.ContainsFunc(g.places, func(place *logical.Node) bool { return *place == node }) {
		return 0
	}
	j, ok := node.(*logical.Join)
	if !ok {
		return g.asWritten(*node.Inputs()[0], ordered)
	}
	isLeft := logical.SetOf(j.Sides[left].Columns().IDs()...).Has
	keyed := len(j.Keys) > 0 || slices.ContainsFunc(j.Conditions, func(e *expr.Expr) bool { return isKey(e, isLeft) })
	own := joinCost(g.estimates.Of(j.Sides[left]).Rows, g.estimates.Of(j.Sides[right]).Rows, g.estimates.Of(j).Rows, keyed, ordered)
	return own + g.asWritten(j.Sides[left], ordered) + g.asWritten(j.Sides[right], ordered)
}
