package optimize

import (
	"math/bits"
	"slices"

	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/optimize/estimate"
)

// orderJoins gives each run of inner joins the cheapest tree that it finds.
//
// A tree's rows come in the order of its inputs from left to right. So where the order is required, a tree must keep the inputs as
// they were written, or else pay for numbering their rows and sorting the result by those numbers.
func (o *Optimizer) orderJoins(plan logical.Node) logical.Node { return o.order(plan, false) }

// order is told whether only the node's first rows are wanted, which a sort would make wait for all.
func (o *Optimizer) order(node logical.Node, limited bool) logical.Node {
	if root, ok := node.(*logical.Join); ok && isFree(root) {
		g := newJoinGraph(root)
		for _, input := range g.places {
			*input = o.order(*input, limited)
		}
		if len(g.places) < 3 {
			return node
		}
		return o.cheapest(g, root, limited)
	}
	_, isLimit := node.(*logical.Limit)
	for _, input := range node.Inputs() {
		*input = o.order(*input, isLimit || limited && !logical.Blocks(node))
	}
	return node
}

func (o *Optimizer) cheapest(g *joinGraph, root *logical.Join, limited bool) logical.Node {
	g.measure()
	best := g.search(!root.Unordered)
	cost, restores := best.cost, false
	if !root.Unordered && !limited {
		if other := g.search(false); other.cost+estimate.ReorderCost(other.rows) < cost || o.Eager && !other.keepsInputOrder() {
			best, cost, restores = other, other.cost+estimate.ReorderCost(other.rows), true
		}
	}
	// The summaries then count other joins than were asked for, so the gain must be a clear one.
	const worthwhile, leastCost = 0.7, 1e7
	if asked := g.asWritten(root, !root.Unordered).cost; !o.Eager && (asked < leastCost || cost > worthwhile*asked) {
		return root
	}
	first := best.firstJoin()
	o.Notes.Addf("%s was joined to %s first, which gives the same rows for less work", g.inputs[first.sides[left].input].Name(), g.inputs[first.sides[right].input].Name())
	var ordinals []logical.SortKey
	for i := 0; restores && i < len(g.inputs); i++ {
		numbered := &logical.Number{Unary: logical.Over(g.inputs[i]), Ordinal: o.IDs.Ordinal()}
		g.inputs[i], ordinals = numbered, append(ordinals, logical.SortKey{Column: numbered.Ordinal})
	}
	node := g.build(best, root.Unordered || restores)
	if restores {
		node = &logical.Sort{Unary: logical.Over(node), Keys: ordinals, Restores: true}
	}
	return logical.NewProject(o.IDs, node, root.Columns().References())
}

// joinTree is a way to join some inputs.
type joinTree struct {
	set        inputSet
	rows, cost float64
	sides      [2]*joinTree // nil for one input
	input      int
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
		var best *joinTree
		for i, a := range trees {
			for k := i + 1; k < len(trees) && (!ordered || k == i+1); k++ {
				if t := g.join(a, trees[k], g.rows(a.set|trees[k].set), ordered); best == nil || t.rows+t.cost-a.cost-trees[k].cost < best.rows+best.ownCost() {
					best = &t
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
			if t := g.join(a, b, rows, ordered); best[all] == nil || t.cost < best[all].cost {
				best[all] = new(t)
			}
		}
	}
	return best[len(best)-1]
}

func (t *joinTree) ownCost() float64 { return t.cost - t.sides[left].cost - t.sides[right].cost }

func (g *joinGraph) leaf(i int) *joinTree {
	return &joinTree{set: 1 << i, rows: g.inputRows[i], input: i}
}

// join costs a join that gives so many rows. Unless it is ordered, the larger side comes first, to be the one that streams.
func (g *joinGraph) join(a, b *joinTree, rows float64, ordered bool) joinTree {
	if !ordered && a.rows < b.rows {
		a, b = b, a
	}
	cost := estimate.HashCost(b.rows, a.rows)
	if !g.hasKey(a.set, b.set) {
		cost += a.rows * b.rows * estimate.PairCost
	} else if ordered {
		cost = min(cost, estimate.HashCost(a.rows, b.rows)+estimate.ReorderCost(rows))
	}
	return joinTree{set: a.set | b.set, rows: rows, cost: a.cost + b.cost + cost + rows*estimate.CopyCost, sides: [2]*joinTree{a, b}}
}

// asWritten costs the tree that the plan has.
func (g *joinGraph) asWritten(node logical.Node, ordered bool) *joinTree {
	if i := slices.IndexFunc(g.places, func(place *logical.Node) bool { return *place == node }); i >= 0 {
		return g.leaf(i)
	}
	j, ok := node.(*logical.Join)
	if !ok {
		return g.asWritten(*node.Inputs()[0], ordered)
	}
	a, b := g.asWritten(j.Sides[left], ordered), g.asWritten(j.Sides[right], ordered)
	return new(g.join(a, b, g.rows(a.set|b.set), ordered))
}
