package optimize

import (
	"maps"
	"math"
	"slices"

	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/optimize/estimate"
)

// keyShare has how many values of a key each of some inputs has.
type keyShare struct {
	set    inputSet
	values map[inputSet]float64
}

// measure estimates the inputs, with the conditions that are on only one, and what each tie keeps.
func (g *joinGraph) measure() {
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
		g.inputRows = append(g.inputRows, g.estimates.Of(g.inputs[i]).Rows)
	}
	for i, t := range g.conditions {
		g.conditions[i].share = g.estimates.Share([]*expr.Expr{t.Expr}, g.inputs...)
		g.conditions[i].isKey = isKey(t.Expr, func(id int) bool { return g.inputOf[id] == t.set&-t.set })
	}
	for _, k := range g.keys {
		g.addKey(k)
	}
	g.measureKeys()
}

func (g *joinGraph) measureKeys() {
	for _, class := range g.classes {
		if slices.ContainsFunc(g.shares, func(s keyShare) bool { return s.set == class.set }) {
			continue
		}
		parts := map[inputSet][]estimate.Column{}
		for _, other := range g.classes {
			for i := 0; other.set == class.set && i < len(other.columns); i++ {
				input := g.inputOf[other.columns[i].ID]
				parts[input] = append(parts[input], g.estimates.Column(g.inputs[input.first()], other.columns[i].ID))
			}
		}
		share := keyShare{class.set, map[inputSet]float64{}}
		for input, columns := range parts {
			share.values[input] = estimate.KeyValues(columns, slices.Collect(maps.Values(parts))...)
		}
		g.shares = append(g.shares, share)
	}
}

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
