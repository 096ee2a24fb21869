package estimate

import (
	"cmp"
	"math"
	"slices"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/logical"
)

// Column is what is known of the values that a column may have. Dropping rows for the sake of other columns does not change it.
type Column struct {
	catalog.ColumnStatistics
	// TableRows is how many rows the table has that it comes from, or the node that makes it.
	TableRows float64
}

type columnOf struct {
	node logical.Node
	id   int
}

// Column returns what is known of a column, by following it down to a table.
func (e *Estimator) Column(node logical.Node, id int) Column {
	if e.columns == nil {
		e.columns = map[columnOf]Column{}
	}
	s, ok := e.columns[columnOf{node, id}]
	if !ok {
		s = e.column(node, id)
		s.TableRows = cmp.Or(s.TableRows, e.Of(node).Rows)
		e.columns[columnOf{node, id}] = s
	}
	return s
}

func (e *Estimator) column(node logical.Node, id int) (s Column) {
	switch n := node.(type) {
	case *logical.Scan:
		s.ColumnStatistics = n.Table.Statistics(n.Positions[slices.IndexFunc(n.Output, func(c logical.Column) bool { return c.ID == id })])
		return s
	case *logical.Project:
		value := n.Values[slices.IndexFunc(n.Output, func(c logical.Column) bool { return c.ID == id })]
		if source, ok := value.Source(); ok {
			s = e.Column(n.Input, source)
		}
		if _, isColumn := value.Column(); !isColumn {
			s.Cells = nil
		}
		return s
	case *logical.Filter:
		s = e.Column(n.Input, id)
		for _, condition := range untried(n) {
			if c, ok := againstConstant(condition); ok && c.id == id {
				s = c.narrow(s)
			}
			if slices.Contains(condition.Columns(), id) {
				s.Cells = nil
			}
		}
		return s
	case *logical.Shared:
		return e.Column(n.Plan.Root, n.From[slices.Index(n.Output.IDs(), id)])
	case *logical.Working:
		return s
	case *logical.Union:
		return e.unionColumn(n, id)
	case *logical.Join:
		from := n.Output[slices.IndexFunc(n.Output, func(c logical.JoinColumn) bool { return c.ID == id })].From
		if side := slices.IndexFunc(from[:], func(id int) bool { return id != logical.None }); side >= 0 {
			s = e.Column(n.Sides[side], from[side])
		}
		if !slices.Contains(from[:], id) { // a merged key may have another type
			s.Cells = nil
		}
		return s
	case *logical.Window:
		if slices.ContainsFunc(n.Measures, func(m logical.Measure) bool {
			return m.ID == id && m.Call.Kind == aggregates.Rank && m.Call.Ranking.FollowsEarlierRows()
		}) {
			size := e.Of(n).Rows / max(e.Distinct(n.Input, n.By.IDs()...), 1)
			s.Distinct, s.Ranged, s.High = size, true, size
			return s
		}
	default:
	}
	if input := *node.Inputs()[0]; has(input, id) { // which passes it on under its ID
		return e.Column(input, id)
	}
	return s
}

func has(node logical.Node, id int) bool {
	return slices.ContainsFunc(node.Columns(), func(c logical.Column) bool { return c.ID == id })
}

// unionColumn takes the inputs to share their values, as files of one kind do.
func (e *Estimator) unionColumn(u *logical.Union, id int) (all Column) {
	all.Low, all.High, all.Ranged = math.Inf(1), math.Inf(-1), true
	for i, parts := range u.Parts {
		own := Column{ColumnStatistics: catalog.ColumnStatistics{NullShare: 1}}
		if part, has := parts[id]; has {
			own = e.Column(u.Sources[i], part.ID)
			all.Low, all.High, all.Ranged = min(all.Low, own.Low), max(all.High, own.High), all.Ranged && own.Ranged
		}
		all.Distinct = max(all.Distinct, own.Distinct)
		all.NullShare += own.NullShare * e.Of(u.Sources[i]).Rows / max(e.Of(u).Rows, 1)
	}
	return all
}
