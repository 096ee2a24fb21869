package syntax

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

// mostSets bounds the copies that are made of each row.
const mostSets = 4096

// grouping reads what follows "group by". Each set of one element goes with each set of every other.
func (p *parser) grouping() *Grouping {
	g := &Grouping{All: p.accept("all"), Sets: [][]int{nil}}
	for more := !g.All; more; more = p.accept(",") && !p.atClause() {
		g.Sets = p.combine(g.Sets, p.groupingSets(g))
	}
	return g
}

func (p *parser) combine(sets, others [][]int) (product [][]int) {
	if len(sets)*len(others) > mostSets {
		p.fail(p.last.Errorf("there can be at most %s grouping sets", diag.Thousands(mostSets)))
		return sets
	}
	for _, a := range sets {
		for _, b := range others {
			product = append(product, slices.Concat(a, b))
		}
	}
	return product
}

// groupingSets reads one element, and adds its keys to g.
func (p *parser) groupingSets(g *Grouping) (sets [][]int) {
	defer p.nest()()
	switch {
	case p.accept("grouping", "sets", "("):
		for more := true; more; more = p.accept(",") {
			sets = p.combine([][]int{nil}, append(sets, p.groupingSets(g)...))
		}
	case p.accept("rollup", "("):
		for sets = [][]int{nil}; len(sets) == 1 || p.accept(","); {
			sets = slices.Insert(sets, 0, slices.Concat(sets[0], p.groupingKeys(g)))
		}
	case p.accept("cube", "("):
		sets = [][]int{nil}
		for more := true; more; more = p.accept(",") {
			sets = p.combine(sets, [][]int{p.groupingKeys(g), nil})
		}
	default:
		return [][]int{p.groupingKeys(g)}
	}
	p.expect(")")
	return sets
}

// groupingKeys reads a key, or any number in brackets.
func (p *parser) groupingKeys(g *Grouping) []int {
	first := len(g.Keys)
	if !p.accept("(", ")") {
		g.Keys = append(g.Keys, p.expression(0).Members()...)
	}
	return column.Positions(first, len(g.Keys))
}
