package optimize

import (
	"math/bits"
	"slices"

	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/optimize/estimate"
	"github.com/tenon/tenon/internal/spec"
)

// inputSet has a bit for each of some inputs of a joinGraph.
type inputSet uint64

// mostInputs is how many one graph has. What lies beyond them is an input, with a graph of its own.
const mostInputs = 64

func (s inputSet) precedes(other inputSet) bool {
	return bits.Len64(uint64(s)) <= bits.TrailingZeros64(uint64(other))
}

// joinGraph is a run of inner joins as their inputs and what ties those together, with no tree.
type joinGraph struct {
	// places are where the plan keeps the inputs, in the order in which it has them.
	places     []*logical.Node
	summaries  []logical.Summary
	keys       []logical.JoinKey
	conditions []tie

	estimates estimate.Estimator
	inputs    []logical.Node
	inputRows []float64
	inputOf   map[int]inputSet // by a column's ID
	classes   []*keyClass
	// shares has the classes that tie the same inputs as one key, since its parts are seldom independent.
	shares []keyShare
}

// tie is a condition, the inputs that it reads, and the share of their combinations that it keeps.
type tie struct {
	*expr.Expr
	set   inputSet
	share float64
	isKey bool
}

// keyClass is columns that must all be equal. Any two can be compared, unless their key is not Identical: it then has just those.
type keyClass struct {
	columns logical.Columns
	rules   []key.Rule
	set     inputSet
	open    bool
}

// isFree reports whether a join is an inner one whose keys and conditions could be tried in any order, on any rows.
func isFree(j *logical.Join) bool {
	o := j.Options
	return j.Kind == spec.Inner && j.Leading == left && !j.IsWall() && !j.Summary.Hidden && j.AsOf == nil && !j.Lookup && j.CacheRows == nil &&
		o.Algorithm == "" && !o.LoosensText() && !o.NullsEqual && !o.EmptyIsValue &&
		!slices.ContainsFunc(j.Keys, logical.JoinKey.CanFail) && !slices.ContainsFunc(j.Conditions, func(e *expr.Expr) bool { return e.CanFail() && !guardsInput(j, e) }) &&
		!slices.ContainsFunc(j.Output, func(c logical.JoinColumn) bool { return !slices.Contains(c.From[:], c.ID) })
}

// guardsInput reports whether a condition reads only one side, and that side is an input of the graph. It then sees the same rows in any tree.
func guardsInput(j *logical.Join, e *expr.Expr) bool {
	return slices.ContainsFunc(j.Sides[:], func(side logical.Node) bool {
		return joinWithin(side) == nil && logical.SetOf(side.Columns().IDs()...).Covers(e)
	})
}

// joinWithin returns the join below any projections that only choose and rename, and filters that are early or cannot fail.
func joinWithin(node logical.Node) *logical.Join {
	switch n := node.(type) {
	case *logical.Join:
		return n
	case *logical.Project:
		if len(n.Computed()) == 0 {
			return joinWithin(n.Input)
		}
	case *logical.Filter:
		if n.Lenient || !slices.ContainsFunc(n.Conditions, (*expr.Expr).CanFail) {
			return joinWithin(n.Input)
		}
	default:
	}
	return nil
}

func newJoinGraph(root *logical.Join) *joinGraph {
	g, room := new(joinGraph), mostInputs-1
	var add func(place *logical.Node)
	add = func(place *logical.Node) {
		j := joinWithin(*place)
		if j == nil || !isFree(j) || room == 0 {
			g.places = append(g.places, place)
			return
		}
		room--
		add(&j.Sides[left])
		add(&j.Sides[right])
		g.summaries, g.keys = append(g.summaries, j.Summary), append(g.keys, j.Keys...)
		conditions := j.Conditions
		for node := *place; node != j; node = *node.Inputs()[0] {
			if filter, ok := node.(*logical.Filter); ok && !filter.Lenient {
				conditions = slices.Concat(conditions, filter.Conditions)
			}
		}
		for _, e := range conditions {
			if k, ok := logical.KeyOf(e, logical.SetOf(j.Sides[left].Columns().IDs()...).Has); ok && k.Identical() {
				g.keys = append(g.keys, k)
			} else {
				g.conditions = append(g.conditions, tie{Expr: e})
			}
		}
	}
	add(new(logical.Node(root)))
	return g
}

// isKey reports whether a join can find the pairs that meet a condition by hash.
func isKey(e *expr.Expr, isLeft func(id int) bool) bool {
	c, ok := e.Across(isLeft)
	if ok {
		_, _, ok = c.Keys()
	}
	return ok
}

func (g *joinGraph) addKey(k logical.JoinKey) {
	class := &keyClass{columns: k.Columns[:], rules: k.Rules[:], set: g.inputOf[k.Columns[left].ID] | g.inputOf[k.Columns[right].ID], open: k.Identical()}
	g.classes = append(slices.DeleteFunc(g.classes, func(other *keyClass) bool {
		ids := other.columns.IDs()
		if !class.open || !other.open || class.rules[0].EmptyIsValue != other.rules[0].EmptyIsValue || !slices.Contains(ids, k.Columns[left].ID) && !slices.Contains(ids, k.Columns[right].ID) {
			return false
		}
		for i, c := range other.columns {
			if !slices.Contains(class.columns.IDs(), c.ID) {
				class.columns, class.rules = append(class.columns, c), append(class.rules, other.rules[i])
			}
		}
		class.set |= other.set
		return true
	}), class)
}

func (s inputSet) first() int { return bits.TrailingZeros64(uint64(s)) }

// hasKey reports whether an equality ties two sets of inputs.
func (g *joinGraph) hasKey(a, b inputSet) bool {
	for _, class := range g.classes {
		if class.set&a != 0 && class.set&b != 0 {
			return true
		}
	}
	return slices.ContainsFunc(g.conditions, func(t tie) bool { return t.isKey && t.set&a != 0 && t.set&b != 0 && t.set&^(a|b) == 0 })
}
