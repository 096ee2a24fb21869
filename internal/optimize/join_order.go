package optimize

import (
	"math"

	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/optimize/estimate"
)

// orderJoins gives each run of inner joins the cheapest tree that it finds.
//
// A tree's rows come in the order of its inputs from left to right. So where the order is required, a tree must keep the inputs as
// they were written, or else pay for numbering their rows and sorting by those numbers.
func (o *Optimizer) orderJoins(plan logical.Node) logical.Node { return o.order(plan, reader{}) }

// reader is what reads a node's rows, as far as that bears on the cost of sorting them.
type reader struct {
	// limited says that only the first rows are wanted, which a sort would make wait for all.
	limited bool
	// groups, if not nil, is an aggregate whose groups could be sorted in place of the rows.
	groups *logical.Aggregate
}

func (r reader) sortCost(rows float64) float64 {
	if r.groups != nil {
		return min(estimate.ReorderCost(rows), rows*estimate.PairCost+estimate.ReorderCost(new(estimate.Estimator).Of(r.groups).Rows))
	} else if r.limited {
		return math.Inf(1)
	}
	return estimate.ReorderCost(rows)
}

func (o *Optimizer) order(node logical.Node, r reader) logical.Node {
	if root, ok := node.(*logical.Join); ok && isFree(root) {
		g := newJoinGraph(root)
		for _, input := range g.places {
			*input = o.order(*input, reader{limited: r.limited})
		}
		if len(g.places) == 2 && r.groups == nil { // the physical plan turns it round if that pays
			return node
		}
		return o.cheapest(g, root, r)
	}
	if !logical.PassesRows(node) {
		_, isLimit := node.(*logical.Limit)
		r = reader{limited: isLimit || r.limited && !logical.Blocks(node)}
	}
	if groups, ok := node.(*logical.Aggregate); ok && onlyOrdersGroups(groups) {
		r.groups = groups
	}
	for _, input := range node.Inputs() {
		*input = o.order(*input, r)
	}
	return node
}

func (o *Optimizer) cheapest(g *joinGraph, root *logical.Join, r reader) logical.Node {
	// The summaries then count other joins than were asked for, so the gain must be a clear one.
	const worthwhile, leastGain = 0.7, 2e7
	asked := g.asWritten(root, !root.Unordered)
	if asked < leastGain && !o.Eager {
		return root
	}
	g.measure()
	best := g.search(!root.Unordered)
	var restores bool
	if !root.Unordered {
		other := g.search(false)
		if other.cost += r.sortCost(other.rows); other.beats(best) || o.Eager && !other.keepsInputOrder() {
			best, restores = other, true
		}
	}
	if !o.Eager && (asked-best.cost < leastGain || best.cost > worthwhile*asked) {
		return root
	}
	columns, first := root.Columns().References(), best.firstJoin()
	var ordinals []logical.SortKey
	number := func(input *logical.Node) logical.Columns {
		numbered := &logical.Number{Unary: logical.Over(*input), Ordinal: o.IDs.Ordinal()}
		*input, ordinals = numbered, append(ordinals, logical.SortKey{Column: numbered.Ordinal})
		return logical.Columns{numbered.Ordinal}
	}
	var node logical.Node = root
	if len(g.inputs) == 2 { // it stays the join that was asked for, with its summary
		for side := 0; restores && side < len(root.Sides); side++ {
			root.Output, root.Unordered = append(root.Output, logical.Passing(side, number(&root.Sides[side]))...), true
		}
	} else {
		o.Notes.Addf("%s was joined to %s first, which gives the same rows for less work; the summaries are of the joins in %s",
			g.inputs[first.sides[left].input].Name(), g.inputs[first.sides[right].input].Name(), g.describe(best))
		for i := 0; restores && i < len(g.inputs); i++ {
			number(&g.inputs[i])
		}
		node = g.build(best, root.Unordered || restores)
	}
	if restores {
		node = &logical.Sort{Unary: logical.Over(node), Keys: ordinals, Restores: true}
	}
	return logical.NewProject(o.IDs, node, columns)
}

// describe returns a tree with left's inputs before right's, as in "((a with b) with c)".
func (g *joinGraph) describe(t *joinTree) string {
	if t.sides[left] == nil {
		return g.inputs[t.input].Name()
	}
	return "(" + g.describe(t.sides[left]) + " with " + g.describe(t.sides[right]) + ")"
}
