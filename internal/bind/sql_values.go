package bind

import (
	"slices"
	"strconv"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// This file has the tables that a statement spells out.

// values makes a table of constants. Rows that name anything are each a select.
func (s *sqlBinder) values(q *syntax.Values, outer outerNames) (_ logical.Node, err error) {
	needsRow := func(n *syntax.Node) bool { return n.Kind == syntax.NameNode || n.Kind == syntax.SubqueryNode }
	if !slices.ContainsFunc(slices.Concat(q.Rows...), func(n *syntax.Node) bool { return n.Find(needsRow) != nil }) {
		return s.constants(q.Rows)
	}
	rows := make([]logical.Node, len(q.Rows))
	for i, row := range q.Rows {
		one := &syntax.Select{Span: q.Span}
		for at, value := range row {
			one.Items = append(one.Items, syntax.Item{Value: value, Name: valuesName(at)})
		}
		if rows[i], err = s.selection(one, outer); err != nil {
			return nil, err
		}
	}
	return s.unionOf(q.Span, rows)
}

func valuesName(position int) string { return "col" + strconv.Itoa(position) }

func (s *sqlBinder) constants(rows [][]*syntax.Node) (logical.Node, error) {
	c, columns := s.newClause("values", new(scope), noOuterNames, nil), make([][]*expr.Expr, len(rows[0]))
	for i := range columns {
		for _, row := range rows {
			e, err := c.Value(row[i])
			if err != nil {
				return nil, err
			}
			columns[i] = append(columns[i], e.Declared())
		}
	}
	return s.tableOf(column.Of(column.Null), columns...)
}

// tableOf returns the scan of some columns of constants, each in a type that also holds the given one.
func (s *sqlBinder) tableOf(least column.Type, columns ...[]*expr.Expr) (*logical.Scan, error) {
	table := &spec.Values{Rows: &column.Batch{Len: 1}}
	for i, cells := range columns {
		field := column.Field{Name: valuesName(i), Type: least}
		for _, e := range cells {
			field.Type = expr.CommonType(field.Type, e.Type)
		}
		values := column.NewAppender(field.Type)
		for _, e := range cells {
			v, err := e.As(field.Type).Evaluator(nil).Evaluate(&column.Batch{Len: 1})
			if err != nil {
				return nil, err
			}
			values.Row(v, 0)
		}
		table.Schema, table.Rows.Columns, table.Rows.Len = append(table.Schema, field), append(table.Rows.Columns, values.Finish()), len(cells)
	}
	return s.scanOf(catalog.NewValues(s.Env, table)), nil
}

func (s *sqlBinder) oneRow() logical.Node {
	scan, _ := s.tableOf(column.Type{}) // which has no cell to fail
	return scan
}
