package plan

import (
	"slices"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// traits is what is known of a node's rows before any is read.
type traits struct {
	rows     float64
	exact    bool
	rowBytes float64
	order    []key.SortKey
	span     format.Bound // of the first column of order, if there is one
}

// selectivity is the share of rows or pairs that a condition is assumed to keep.
const selectivity = 0.25

func traitsOf(node Node) (t traits) {
	switch n := node.(type) {
	case *step:
		return n.traits
	case catalog.Table:
		known := n.Properties()
		t = traits{known.Rows, known.Exact, known.RowBytes, known.Order, known.Span}
	case *concatNode:
		t.exact = true
		for _, input := range n.inputs {
			of := traitsOf(input)
			t.rows, t.exact, t.rowBytes = t.rows+of.rows, t.exact && of.exact, max(t.rowBytes, of.rowBytes)
		}
	case *describeNode:
		t = traits{rows: float64(len(n.input.Schema())), exact: true, rowBytes: 64}
	case *headNode:
		t = traitsOf(n.Node)
		t.rows = min(t.rows, float64(n.rows))
	case *filterNode:
		t = traitsOf(n.Node)
		t.rows, t.exact = t.rows*selectivity, false
	case *sortNode:
		t = traitsOf(n.Node)
		t.order, t.span = n.keys, format.Bound{}
	case *computeNode:
		t = traitsOf(n.Node)
		t.order = moveOrder(t.order, len(n.columns), func(c int) int {
			position, _ := n.columns[c].Column()
			return position
		})
	case *joinNode:
		t = n.traits()
	default:
		t = reshapedTraits(node)
	}
	return t
}

func reshapedTraits(node Node) (t traits) {
	const usualElements = 4
	switch n := node.(type) {
	case *titledNode:
		return traitsOf(n.Node)
	case lookupTable:
		return traitsOf(n.Node)
	case *programNode:
		input := traitsOf(n.Node)
		return traits{rows: input.rows, rowBytes: input.rowBytes}
	case *windowNode:
		return traitsOf(n.Node)
	case *mergeNode:
		t = traitsOf(n.concatNode)
		t.order = n.keys
		return t
	case *dedupNode:
		t = traitsOf(n.Node)
		t.exact = false
		return t
	case *offerNode:
		if t = traitsOf(n.Node); n.replace || t.rows > float64(n.reservoir.Slots) {
			t.rows = float64(n.reservoir.Slots)
		}
		return t
	case *groupNode:
		if t.rows, t.exact = traitsOf(n.input).rows*selectivity, n.keys == 0; t.exact {
			t.rows = 1
		}
	case *explodeNode:
		t.rows = traitsOf(n.Node).rows * usualElements
	case *unpivotNode:
		input := traitsOf(n.Node)
		t.rows, t.exact = input.rows*float64(len(n.stacked)), input.exact
	case *pivotNode:
		t.rows = traitsOf(n.input).rows / float64(max(len(n.names), usualElements))
	case *transposeNode:
		t.rows, t.exact = float64(len(n.values)), true
	}
	t.rowBytes = 16 * float64(len(node.Schema()))
	return t
}

// moveOrder returns as much of an input's order as shows in n columns, given where each comes from.
func moveOrder(order []key.SortKey, n int, source func(int) int) (moved []key.SortKey) {
	sources := make([]int, n)
	for c := range sources {
		sources[c] = source(c)
	}
	for _, k := range order {
		if k.Position = slices.Index(sources, k.Position); k.Position < 0 {
			break
		}
		moved = append(moved, k)
	}
	return moved
}

// traits takes a join on keys, a range or a time to be a lookup, which gives about a row for each of its larger side's.
func (n *joinNode) traits() traits {
	sides := [2]traits{traitsOf(n.sides[left].Node), traitsOf(n.sides[right].Node)}
	t := traits{rows: max(sides[left].rows, sides[right].rows), rowBytes: sides[left].rowBytes + sides[right].rowBytes}
	switch {
	case leftOnly(n.kind) || n.asOf != nil:
		t.rows = sides[left].rows
	case n.loops && len(n.residual)+len(n.sides[left].guards)+len(n.sides[right].guards) > 0:
		t.rows = sides[left].rows * sides[right].rows * selectivity
	case n.loops:
		t.rows, t.exact = sides[left].rows*sides[right].rows, sides[left].exact && sides[right].exact && n.kind == spec.Inner
	}
	if leading := n.leading(); n.kind != spec.Full && !n.unordered {
		t.order = moveOrder(sides[leading].order, len(n.schema), func(c int) int {
			if n.from[c][1-leading] != exec.Absent { // a merged key may hold the other side's spelling
				return exec.Absent
			}
			return n.from[c][leading]
		})
	}
	return t
}
