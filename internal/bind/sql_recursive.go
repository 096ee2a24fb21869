package bind

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

func (s *sqlBinder) working(r *logical.Recursive, all bool) logical.Node {
	return &logical.Working{Of: r, All: all, Output: s.IDs.NewColumns(r.Output.Schema())}
}

func (s *sqlBinder) recursive(t *syntax.CommonTable, query syntax.Query) (logical.Node, error) {
	c := s.commons[t]
	if with, ok := query.(*syntax.With); ok {
		for _, inner := range with.Tables {
			s.commons[inner] = &common{outer: c.outer}
		}
		return s.recursive(t, with.Body)
	}
	union, ok := query.(*syntax.SetOperation)
	if !ok || union.Operator != "union" || union.ByName {
		return nil, t.Name.Errorf("a recursive query must be a union, with no order by or limit of its own")
	}
	c.base = true
	base, err := s.namedQuery(t, union.Sides[left])
	if c.base = false; err != nil {
		return nil, err
	}
	defer func(was bool) { s.recursing, c.recursion = was, nil }(s.recursing)
	r := &logical.Recursive{Title: t.Name.Text, Base: base}
	s.recursing, c.recursion = true, r
	// A step may give a wider type than it reads. One that does so each time, as a product of decimals does, gets untyped text.
	for try, schema := 0, base.Columns().Schema(); r.Step == nil; try++ {
		r.Output = s.IDs.NewColumns(schema)
		if r.Step, err = s.query(union.Sides[right], c.outer); err != nil {
			return nil, err
		}
		wider, err := commonSchema(union.Span, schema, r.Step.Columns().Schema())
		if err != nil {
			return nil, err
		}
		for i, field := range wider {
			if !field.Type.Equal(schema[i].Type) && try <= len(schema) {
				if schema[i].Type, r.Step = field.Type, nil; try > 0 && field.Type.Kind == column.Decimal {
					schema[i].Type = column.Of(column.Text)
				}
			}
		}
	}
	for i, input := range r.Inputs() {
		if *input = s.converted(*input, r.Output.Schema()); !union.All {
			*input = logical.Distinct(*input, (*input).Columns())
		}
		r.From[i] = (*input).Columns()
	}
	if !union.All {
		seen := s.working(r, true)
		r.Step = logical.NewJoin(&s.IDs, spec.Anti, r.Step, seen).MatchCells(r.From[right], seen.Columns())
	}
	return r, nil
}
