package plan

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
)

// This file has the planner's part in reading a workbook.

// resolveKeys is resolveAll for columns by which rows are to be matched.
func (p *Plan) resolveKeys(node Node, names []string) ([]int, error) {
	positions, err := p.Inputs.ResolveAll(node, names)
	if err != nil {
		return nil, err
	}
	return positions, checkKeys(node, positions...)
}

// checkKeys refuses a column that has a merged number. That is given to its first row only, so that an amount counts once,
// and as a key it would part the rows that it is meant to join.
func checkKeys(node Node, positions ...int) (err error) {
	for i := 0; i < len(positions) && err == nil; i++ {
		err = eachSource(node, positions[i], (*files.Table).CheckKey)
	}
	return err
}

// checkEquality is checkKeys for a part of a join's condition, if that equates the sides.
func (n *joinNode) checkEquality(e *expr.Expr) (err error) {
	if c, ok := n.across(e); ok && c.Outcomes == expr.Equal {
		for side, operand := range c.Sides {
			err = cmp.Or(err, eachSourceOf(n.sides[side].Node, operand, n.shift(side), (*files.Table).CheckKey))
		}
	}
	return err
}

// addingUp has the aggregates that a repeated amount would change.
var addingUp = []string{"sum", "sum_overflow", "mean", "avg", "product", "variance", "std", "stddev", "m2", "median", "quantile"}

// checkCountsOnce refuses to add up a column that has a merged figure. Like any text, that is given to each of its rows.
func checkCountsOnce(input Node, c expr.Call) error {
	if !slices.Contains(addingUp, c.Name) || len(c.Args) == 0 {
		return nil
	}
	return eachSourceOf(input, c.Args[0], 0, (*files.Table).CheckAddend)
}

// eachSourceOf is eachSource for the columns that an expression reads, which knows them by their positions plus shift.
func eachSourceOf(input Node, e *expr.Expr, shift int, check func(*files.Table, int) error) (err error) {
	for _, position := range e.Columns() {
		err = cmp.Or(err, eachSource(input, position-shift, check))
	}
	return err
}

// eachSource follows a column back to those of files, for as long as each row's cell comes from that row alone.
// It returns the first error of check.
func eachSource(node Node, position int, check func(*files.Table, int) error) error {
	name := node.Schema()[position].Name
	switch n := node.(type) {
	case *files.Table:
		return check(n, position)
	case *titledNode:
		return eachSource(n.Node, position, check)
	case *computeNode:
		return eachSourceOf(n.Node, n.columns[position].Expr, n.shift, check)
	case *windowNode:
		if position < len(n.Node.Schema()) {
			return eachSource(n.Node, position, check)
		}
	case *unpivotNode:
		var sources []int // the names have none
		if position < len(n.kept) {
			sources = n.kept[position : position+1]
		} else if position > len(n.kept) {
			sources = n.stacked
		}
		for _, from := range sources {
			if err := eachSource(n.Node, from, check); err != nil {
				return err
			}
		}
	case *joinNode:
		for side, from := range n.from[position] {
			if from != exec.Absent {
				return eachSource(n.sides[side].Node, from, check)
			}
		}
	case *concatNode:
		for i, input := range n.inputs {
			if from := slices.Index(n.places[i], position); from >= 0 {
				if err := eachSource(input, from, check); err != nil {
					return err
				}
			}
		}
	case *step:
		switch n.Node.(type) {
		case *files.Table, *titledNode, *computeNode, *unpivotNode, *joinNode, *concatNode:
			return eachSource(n.Node, position, check)
		}
		for _, input := range n.inputs { // the other verbs keep the names of the columns that they carry
			if from := slices.Index(input.Schema().Names(), name); from >= 0 {
				return eachSource(input, from, check)
			}
		}
	}
	return nil
}
