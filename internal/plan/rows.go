package plan

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
)

// This file has the verbs that work on each row by itself.

// scope finds names among the columns of node.
func (p *Plan) scope(node Node) expr.Scope {
	return func(qualifier, name string) (int, column.Field, error) {
		if qualifier != "" {
			name = qualifier + "." + name
		}
		position, err := p.Inputs.Resolve(node, name)
		return position, node.Schema()[position], err
	}
}

type filterNode struct {
	Node
	env       exec.Env
	condition *expr.Expr
	bounds    []format.Bound
}

func (p *Plan) bindFilter(ctx context.Context, filter *spec.Filter) (Node, error) {
	input, err := p.bind(ctx, filter.Input)
	if err != nil {
		return nil, err
	}
	conditions, err := expr.BindCondition(filter.Where, p.scope(input))
	if err != nil {
		return nil, err
	}
	if scan, places := scanBelow(input); scan != nil {
		scan.Prune(conditions, func(c int) int { return places[c] })
	}
	return &filterNode{input, p.env, expr.All(conditions), boundsOf(input.Schema(), conditions)}, nil
}

func (n *filterNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	read := want.With(ascending(slices.Concat(want.Columns, n.condition.Columns())), slices.Concat(want.Bounds, n.bounds)...)
	return n.Node.Run(ctx, read, &exec.Filter{
		Env: n.env, Layout: read.Columns, Condition: n.condition, Keep: within(read.Columns, want.Columns), Next: sink,
	})
}

type computeNode struct {
	Node
	columns []expr.Named
	schema  column.Schema
	shift   int // expressions know the input's columns by their positions plus this
}

func newComputeNode(input Node, columns []expr.Named, shift int) *computeNode {
	n := &computeNode{Node: input, columns: columns, shift: shift}
	for _, c := range columns {
		n.schema = append(n.schema, column.Field{Name: c.Name, Type: c.Type})
	}
	return n
}

// references returns an expression for each column.
func references(schema column.Schema, shift int) (columns []expr.Named) {
	for position, field := range schema {
		columns = append(columns, expr.Named{Name: field.Name, Expr: expr.Reference(position+shift, field)})
	}
	return columns
}

func (p *Plan) bindSelect(ctx context.Context, s *spec.Select) (Node, error) {
	input, err := p.bind(ctx, s.Input)
	if err != nil {
		return nil, err
	}
	columns := expr.References(input.Schema())
	if s.Columns.Text != "" || len(s.Drop) == 0 {
		if columns, err = expr.BindColumns(s.Columns, columns, p.scope(input)); err != nil {
			return nil, err
		}
	}
	all, dropped := newComputeNode(input, columns, 0), map[int]bool{}
	for _, name := range s.Drop {
		position, err := p.Inputs.Resolve(all, name)
		if err != nil {
			return nil, err
		}
		dropped[position] = true
	}
	var kept []expr.Named
	made, uses := map[string]bool{}, map[string]int{}
	for position, c := range columns {
		if !dropped[position] {
			if _, isColumn := c.Column(); !isColumn || !slices.Contains(input.Schema().Names(), c.Name) {
				made[c.Name] = true
			}
			kept, uses[c.Name] = append(kept, c), uses[c.Name]+1
			if made[c.Name] && uses[c.Name] > 1 {
				return nil, spec.Errorf(spec.UsageError, "two columns would be named %q", c.Name).Hintf("name one otherwise, with \"as\"")
			}
		}
	}
	if kept == nil {
		return nil, spec.Errorf(spec.UsageError, "every column is dropped")
	}
	return newComputeNode(input, kept, 0), nil
}

func (n *computeNode) Schema() column.Schema { return n.schema }

func (n *computeNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	compute := &exec.Compute{Next: sink}
	for _, position := range want.Columns {
		e := n.columns[position].Expr
		compute.Columns, compute.Layout = append(compute.Columns, e), append(compute.Layout, e.Columns()...)
	}
	compute.Layout = ascending(compute.Layout)
	read := make([]int, len(compute.Layout))
	for i, position := range compute.Layout {
		read[i] = position - n.shift
	}
	bounds := moveBounds(want.Bounds, func(c int) int {
		if position, ok := n.columns[c].Column(); ok {
			return position - n.shift
		}
		return exec.Absent
	})
	return n.Node.Run(ctx, want.With(read, bounds...), compute)
}

// scanBelow returns the scan that a node's rows come from one for one, if any, and each column's position in it, or exec.Absent.
func scanBelow(node Node) (*files.Table, []int) {
	switch n := node.(type) {
	case *step:
		return scanBelow(n.Node)
	case *files.Table:
		return n, n.Schema().Positions()
	case *filterNode:
		return scanBelow(n.Node)
	case *computeNode:
		scan, below := scanBelow(n.Node)
		places := slices.Repeat([]int{exec.Absent}, len(n.columns))
		for i, c := range n.columns {
			if position, ok := c.Column(); ok && scan != nil {
				places[i] = below[position-n.shift]
			}
		}
		return scan, places
	}
	return nil, nil
}
