package optimize

import (
	"math"
	"slices"

	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/logical"
)

// useTopRanks lets a window leave out the rows that a filter on their rank would drop. Its other measures must be ranks too,
// since only those do not depend on the rows that come later.
func useTopRanks(plan logical.Node) logical.Node {
	return logical.Rewrite(plan, func(node logical.Node) logical.Node {
		filter, ok := node.(*logical.Filter)
		if !ok {
			return node
		}
		w, ok := filter.Input.(*logical.Window)
		if !ok || len(w.Order) == 0 || slices.ContainsFunc(w.Measures, func(m logical.Measure) bool {
			return m.Call.Kind != aggregates.Rank || !m.Call.Ranking.FollowsEarlierRows()
		}) {
			return node
		}
		for _, e := range filter.Conditions {
			id, lowest, ok := greatestAllowed(e)
			if at := slices.IndexFunc(w.Measures, func(m logical.Measure) bool { return m.ID == id }); ok && at >= 0 && (w.Top == nil || lowest < w.Top.Rank) {
				w.Top = &logical.TopRanks{Ranking: w.Measures[at].Call.Ranking, Rank: lowest}
			}
		}
		return node
	})
}

// greatestAllowed returns a column of whole numbers from 1 that a condition limits, and its greatest value that could pass.
func greatestAllowed(e *expr.Expr) (id int, greatest int64, ok bool) {
	c, ok := e.Comparison()
	if !ok {
		return 0, 0, false
	}
	if len(c.Sides[0].Columns()) == 0 {
		c = c.Mirrored()
	}
	id, isColumn := c.Sides[0].Column()
	limit, isNumber := c.Sides[1].Number()
	if c.Outcomes == expr.Less && limit == math.Trunc(limit) {
		limit--
	}
	return id, int64(max(limit, 1)), isColumn && isNumber && c.Outcomes&expr.Greater == 0 && limit < math.MaxInt32
}
