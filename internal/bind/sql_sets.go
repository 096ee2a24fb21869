package bind

import (
	"slices"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// This file has the queries that put rows end to end, or take them from one another.

func (s *sqlBinder) setOperation(q *syntax.SetOperation, outer outerNames) (_ logical.Node, err error) {
	var sides [2]logical.Node
	for side, query := range q.Sides {
		if sides[side], err = s.query(query, outer); err != nil {
			return nil, err
		}
	}
	if q.ByName {
		sides = s.byName(sides)
	}
	if q.Operator == "union" {
		all, err := s.unionOf(q.Span, sides[:])
		if err != nil || q.All {
			return all, err
		}
		return s.pickRows(all, all.Columns(), spec.KeepFirst, false)
	}
	schema, err := commonSchema(q.Span, sides[left].Columns().Schema(), sides[right].Columns().Schema())
	if err != nil {
		return nil, err
	}
	for side := range sides {
		if sides[side] = s.converted(sides[side], schema); q.All { // a row's nth copy matches the other side's nth
			sides[side], _ = logical.Numbered(&s.IDs, sides[side], sides[side].Columns())
		}
	}
	kind := map[string]spec.JoinKind{"intersect": spec.Semi, "except": spec.Anti}[q.Operator]
	j := logical.NewJoin(&s.IDs, kind, sides[left], sides[right]).MatchCells(sides[left].Columns(), sides[right].Columns())
	if columns := j.Columns()[:len(schema)]; q.All {
		return s.project(j, columns.References()), s.checkKeys(columns.IDs()...)
	}
	return s.pickRows(j, j.Columns(), spec.KeepFirst, false)
}

// byName returns both sides with the columns of either, in one order.
func (s *sqlBinder) byName(sides [2]logical.Node) [2]logical.Node {
	schema, places := catalog.MatchColumns(new(diag.Notes), s.relation(sides[left]), s.relation(sides[right]))
	for side, node := range sides {
		columns := make([]expr.Named, len(schema))
		for i, field := range schema {
			columns[i] = expr.Named{Name: field.Name, Expr: expr.Null()}
		}
		for i, c := range node.Columns() {
			columns[places[side][i]].Expr = c.Reference()
		}
		sides[side] = s.project(node, columns)
	}
	return sides
}

// commonSchema has the names of a, and types that hold the values of both.
func commonSchema(at syntax.Span, a, b column.Schema) (column.Schema, error) {
	if len(a) != len(b) {
		return nil, at.Errorf("one side has %s, and the other %d", diag.Count(int64(len(a)), "column"), len(b))
	}
	both := slices.Clone(a)
	for i := range both {
		both[i].Type = expr.CommonType(a[i].Type, b[i].Type)
	}
	return both, nil
}

// converted returns a node's columns with other names and types.
func (s *sqlBinder) converted(node logical.Node, schema column.Schema) logical.Node {
	columns := node.Columns().References()
	for i, field := range schema {
		columns[i] = expr.Named{Name: field.Name, Expr: columns[i].As(field.Type)}
	}
	return s.project(node, columns)
}

// unionOf matches columns by their positions.
func (s *sqlBinder) unionOf(at syntax.Span, sources []logical.Node) (_ logical.Node, err error) {
	schema := sources[0].Columns().Schema()
	for _, source := range sources[1:] {
		if schema, err = commonSchema(at, schema, source.Columns().Schema()); err != nil {
			return nil, err
		}
	}
	u := &logical.Union{Output: s.IDs.NewColumns(schema)}
	for _, source := range sources {
		source, parts := s.converted(source, schema), map[int]logical.UnionPart{}
		for i, c := range source.Columns() {
			parts[u.Output[i].ID] = logical.UnionPart{ID: c.ID}
			s.derive(u.Output[i].ID, c.ID)
		}
		u.Sources, u.Parts = append(u.Sources, source), append(u.Parts, parts)
	}
	return u, nil
}
