package estimate

import (
	"math"
	"slices"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/logical"
)

type columnOf struct {
	node logical.Node
	id   int
}

// Column returns what is known of a column, by following it down to a table.
func (e *Estimator) Column(node logical.Node, id int) catalog.ColumnStatistics {
	if e.columns == nil {
		e.columns = map[columnOf]catalog.ColumnStatistics{}
	}
	s, ok := e.columns[columnOf{node, id}]
	if !ok {
		s = e.column(node, id)
		s.Distinct = min(s.Distinct, max(e.Of(node).Rows, 1))
		e.columns[columnOf{node, id}] = s
	}
	return s
}

func (e *Estimator) column(node logical.Node, id int) (s catalog.ColumnStatistics) {
	switch n := node.(type) {
	case *logical.Scan:
		return n.Table.Statistics(n.Positions[slices.IndexFunc(n.Output, func(c logical.Column) bool { return c.ID == id })])
	case *logical.Project:
		value := n.Values[slices.IndexFunc(n.Output, func(c logical.Column) bool { return c.ID == id })]
		if source, ok := value.Source(); ok {
			return e.Column(n.Input, source)
		}
		return s
	case *logical.Filter:
		return narrowed(e.Column(n.Input, id), id, n.Conditions, e.Of(n.Input).Rows, e.Of(n).Rows)
	case *logical.Union:
		return e.unionColumn(n, id)
	case *logical.Join:
		from := n.Output[slices.IndexFunc(n.Output, func(c logical.JoinColumn) bool { return c.ID == id })].From
		if side := slices.IndexFunc(from[:], func(id int) bool { return id != logical.None }); side >= 0 {
			return e.Column(n.Sides[side], from[side])
		}
		return s
	default: // which pass a column on under its ID, or make a new one
		if inputs := node.Inputs(); has(*inputs[0], id) {
			return e.Column(*inputs[0], id)
		}
		return s
	}
}

func has(node logical.Node, id int) bool {
	return slices.ContainsFunc(node.Columns(), func(c logical.Column) bool { return c.ID == id })
}

// unionColumn takes the inputs to share their values, as files of one kind do.
func (e *Estimator) unionColumn(u *logical.Union, id int) (all catalog.ColumnStatistics) {
	all.Low, all.High, all.Ranged = math.Inf(1), math.Inf(-1), true
	for i, from := range u.Output[slices.IndexFunc(u.Output, func(c logical.UnionColumn) bool { return c.ID == id })].From {
		own := catalog.ColumnStatistics{NullShare: 1}
		if from != logical.None {
			own = e.Column(u.Sources[i], from)
			all.Low, all.High, all.Ranged = min(all.Low, own.Low), max(all.High, own.High), all.Ranged && own.Ranged
		}
		all.Distinct = max(all.Distinct, own.Distinct)
		all.NullShare += own.NullShare * e.Of(u.Sources[i]).Rows / max(e.Of(u).Rows, 1)
	}
	return all
}

// narrowed returns what a filter that keeps some of so many rows leaves of a column.
func narrowed(s catalog.ColumnStatistics, id int, conditions []*expr.Expr, rows, kept float64) catalog.ColumnStatistics {
	before := s.Distinct
	for _, condition := range conditions {
		if c, ok := againstConstant(condition); ok && c.id == id {
			s = c.narrow(s)
		}
	}
	if before > 0 && rows > 0 { // a value stays if any of its rows does
		s.Distinct = max(min(s.Distinct, before*(1-math.Pow(1-kept/rows, rows/before))), 1)
	}
	return s
}
