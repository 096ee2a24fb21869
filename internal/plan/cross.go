package plan

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/spec"
)

// bindCross makes a chain of inner joins, and gives each part of the condition to the first that has its columns.
func (p *Plan) bindCross(ctx context.Context, cross *spec.Cross) (Node, error) {
	var inputs []Node
	var steps []*step
	var starts []int
	var schema column.Schema
	for _, query := range cross.Inputs {
		input, err := p.bind(ctx, query)
		if err != nil {
			return nil, err
		}
		steps, p.steps = append(steps, p.steps[len(p.steps)-1]), p.steps[:len(p.steps)-1]
		starts = append(starts, len(schema))
		inputs, schema = append(inputs, input), appendRenamed(schema, input.Schema())
	}
	if len(inputs) < 2 {
		return nil, spec.Errorf(spec.UsageError, "cross takes two or more inputs")
	}
	var conditions []*expr.Expr
	if cross.Where.Text != "" {
		var err error
		if conditions, err = expr.BindCondition(cross.Where, p.crossScope(inputs, schema), starts[1:]...); err != nil {
			return nil, err
		}
	}
	chain := inputs[0]
	p.steps = append(p.steps, steps[0])
	for i, input := range inputs[1:] {
		if i > 0 {
			chain = p.push(chain, len(p.steps)-2)
		}
		p.steps = append(p.steps, steps[i+1])
		n := &joinNode{env: p.env, accountable: p.accountable, cluster: p.cluster(), spec: new(spec.Join), kind: spec.Inner, cacheRows: cross.CacheRows, sides: [2]joinSide{{Node: chain}, {Node: input}}}
		n.schema, n.report = schema[:n.shift(right)+len(input.Schema())], spec.JoinReport{Kind: spec.CrossKind, Partial: true}
		n.from = sideBySide(n.shift(right), len(input.Schema()))
		var ready []*expr.Expr
		conditions = slices.DeleteFunc(conditions, func(e *expr.Expr) bool {
			isReady := !slices.ContainsFunc(e.Columns(), func(position int) bool { return position >= len(n.schema) })
			if isReady {
				ready = append(ready, e)
			}
			return isReady
		})
		if err := n.choose(ready, p.wantedRows); err != nil {
			return nil, err
		}
		n.useConditions(ready)
		p.joins, chain = append(p.joins, n), n
	}
	return chain, nil
}

// appendRenamed gives a name that is taken, in any case, the lowest free suffix of _1, _2 and so on.
func appendRenamed(schema, more column.Schema) column.Schema {
	taken := map[string]bool{}
	for _, field := range schema {
		taken[strings.ToLower(field.Name)] = true
	}
	first := len(schema) == 0
	for _, field := range more {
		for name, i := field.Name, 1; !first && taken[strings.ToLower(field.Name)]; i++ {
			field.Name = name + "_" + strconv.Itoa(i)
		}
		schema, taken[strings.ToLower(field.Name)] = append(schema, field), true
	}
	return schema
}

// crossScope finds the result's names and, between two inputs, also left.x and right.x.
func (p *Plan) crossScope(inputs []Node, schema column.Schema) expr.Scope {
	return func(qualifier, name string) (int, column.Field, error) {
		if len(inputs) == 2 && slices.Contains(sideNames[:], strings.ToLower(qualifier)) {
			return p.joinScope(&joinNode{sides: [2]joinSide{{Node: inputs[0]}, {Node: inputs[1]}}})(qualifier, name)
		}
		return p.scope(&computeNode{Node: new(joinNode), schema: schema})(qualifier, name)
	}
}
