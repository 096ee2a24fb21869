package optimize

import (
	"math"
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
	// partial says that conditions are, or will be, tried below the joins that they followed.
	partial bool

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

// keyShare has, for each input that a key is in, the share of pairs that it keeps if that input has the more values of it.
type keyShare struct {
	set    inputSet
	values map[inputSet]float64
}

// isFree reports whether a join is an inner one whose keys and conditions could be tried in any order, on any rows.
func isFree(j *logical.Join) bool {
	o := j.Options
	return j.Kind == spec.Inner && j.Leading == left && !j.IsWall() && j.AsOf == nil && !j.Lookup && j.CacheRows == nil &&
		o.Algorithm == "" && !o.LoosensText() && !o.NullsEqual && !o.EmptyIsValue &&
		!slices.ContainsFunc(j.Keys, logical.JoinKey.CanFail) && !slices.ContainsFunc(j.Conditions, func(e *expr.Expr) bool { return e.CanFail() && !guardsInput(j, e) }) &&
		!slices.ContainsFunc(j.Output, func(c logical.JoinColumn) bool { return !slices.Contains(c.From[:], c.ID) })
}

// guardsInput reports whether a condition is on one side alone, which is no join. It sees all those rows in any tree.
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
			g.conditions = append(g.conditions, tie{Expr: e})
		}
		g.partial = g.partial || j.Summary.Partial || conditions != nil
	}
	add(new(logical.Node(root)))
	return g
}

// measure estimates the inputs, with the conditions that are on only one, and what each tie keeps.
func (g *joinGraph) measure() {
	var estimates estimate.Estimator
	g.inputOf = map[int]inputSet{}
	for i, place := range g.places {
		for _, c := range (*place).Columns() {
			g.inputOf[c.ID] = 1 << i
		}
	}
	for i := range g.conditions {
		for _, id := range g.conditions[i].Columns() {
			g.conditions[i].set |= g.inputOf[id]
		}
	}
	for i, place := range g.places {
		var own []predicate
		g.conditions = slices.DeleteFunc(g.conditions, func(t tie) bool {
			if t.set&^(1<<i) == 0 {
				own = append(own, predicate{Expr: t.Expr})
			}
			return t.set&^(1<<i) == 0
		})
		g.inputs = append(g.inputs, filtered(*place, own))
		g.inputRows = append(g.inputRows, estimates.Of(g.inputs[i]).Rows)
	}
	for i, t := range g.conditions {
		g.conditions[i].share = estimates.Share([]*expr.Expr{t.Expr}, g.inputs...)
		if c, ok := t.Across(func(id int) bool { return g.inputOf[id] == t.set&-t.set }); ok {
			_, _, g.conditions[i].isKey = c.Keys()
		}
	}
	for _, k := range g.keys {
		g.addKey(k)
	}
	g.measureKeys(&estimates)
}

func (g *joinGraph) addKey(k logical.JoinKey) {
	class := &keyClass{columns: k.Columns[:], rules: k.Rules[:], set: g.inputOf[k.Columns[left].ID] | g.inputOf[k.Columns[right].ID], open: k.Identical()}
	g.classes = append(slices.DeleteFunc(g.classes, func(other *keyClass) bool {
		ids := other.columns.IDs()
		if !class.open || !other.open || !slices.Contains(ids, k.Columns[left].ID) && !slices.Contains(ids, k.Columns[right].ID) {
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

func (g *joinGraph) measureKeys(estimates *estimate.Estimator) {
	for _, class := range g.classes {
		if slices.ContainsFunc(g.shares, func(s keyShare) bool { return s.set == class.set }) {
			continue
		}
		parts, fewest := map[inputSet][]int{}, math.Inf(1)
		for _, other := range g.classes {
			for i := 0; other.set == class.set && i < len(other.columns); i++ {
				input := g.inputOf[other.columns[i].ID]
				parts[input], fewest = append(parts[input], other.columns[i].ID), min(fewest, g.inputRows[input.first()])
			}
		}
		share := keyShare{class.set, map[inputSet]float64{}}
		for input, ids := range parts {
			share.values[input] = max(estimates.KeyValues(g.inputs[input.first()], ids, fewest), 1)
		}
		g.shares = append(g.shares, share)
	}
}

func (s inputSet) first() int { return bits.TrailingZeros64(uint64(s)) }

// rows estimates the join of some inputs, which is the same in any tree.
func (g *joinGraph) rows(set inputSet) float64 {
	var logRows float64 // since the product of many inputs is beyond a float
	for rest := set; rest != 0; rest &= rest - 1 {
		logRows += math.Log(max(g.inputRows[rest.first()], 1))
	}
	for _, t := range g.conditions {
		if t.set&^set == 0 {
			logRows += math.Log(t.share)
		}
	}
	// The values of the input that has the fewest are taken to be among those of each other.
	for _, s := range g.shares {
		fewest := math.Inf(1)
		for rest := s.set & set; rest != 0; rest &= rest - 1 {
			values := math.Log(s.values[rest&-rest])
			logRows, fewest = logRows-values, min(fewest, values)
		}
		if s.set&set != 0 {
			logRows += fewest
		}
	}
	return math.Exp(min(max(logRows, 0), 300))
}

// hasKey reports whether an equality ties two sets of inputs.
func (g *joinGraph) hasKey(a, b inputSet) bool {
	for _, class := range g.classes {
		if class.set&a != 0 && class.set&b != 0 {
			return true
		}
	}
	return slices.ContainsFunc(g.conditions, func(t tie) bool { return t.isKey && t.set&a != 0 && t.set&b != 0 && t.set&^(a|b) == 0 })
}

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
	j.Summary = logical.Summary{Number: g.summaries[0].Number, Kind: spec.Inner, Partial: g.partial}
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
