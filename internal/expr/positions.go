package expr

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
)

// This file serves plans, which move expressions about, and operators, which know columns by their positions.

// Renumber returns the expression with another number for each column.
func (e *Expr) Renumber(numberOf func(id int) int) *Expr {
	return e.Rewrite(func(node *Expr) *Expr {
		if node.op.kind != columnOp {
			return node
		}
		number := numberOf(node.columns[0])
		if number == node.columns[0] {
			return node
		}
		other := *node
		other.op.detail = number
		return other.with()
	})
}

// ReferencesAt returns an expression for each of some columns, which knows it by its position.
func ReferencesAt(schema column.Schema, positions []int) []Named {
	named := make([]Named, len(positions))
	for i, position := range positions {
		named[i] = Named{schema[position].Name, Reference(position, schema[position])}
	}
	return named
}

// SchemaOf returns the columns that some expressions make.
func SchemaOf(columns []Named) column.Schema {
	schema := make(column.Schema, len(columns))
	for i, c := range columns {
		schema[i] = column.Field{Name: c.Name, Type: c.Type}
	}
	return schema
}

// OneSided reports whether e reads columns of just one side of a join, and whether that is left.
func (e *Expr) OneSided(isLeft func(id int) bool) (inLeft, ok bool) {
	if len(e.columns) == 0 {
		return false, false
	}
	inLeft = isLeft(e.columns[0])
	return inLeft, !slices.ContainsFunc(e.columns, func(id int) bool { return isLeft(id) != inLeft })
}

// Across returns e as a comparison of something of a join's left side with something of its right, in that order.
func (e *Expr) Across(isLeft func(id int) bool) (c Comparison, ok bool) {
	if c, ok = e.Comparison(); !ok {
		return c, false
	}
	firstLeft, firstOK := c.Sides[0].OneSided(isLeft)
	secondLeft, secondOK := c.Sides[1].OneSided(isLeft)
	if !firstLeft {
		c = c.Mirrored()
	}
	return c, firstOK && secondOK && firstLeft != secondLeft
}

// Mirrored returns the same comparison with its sides swapped.
func (c Comparison) Mirrored() Comparison {
	c.Outcomes, c.Sides = c.Outcomes.Mirrored(), [2]*Expr{c.Sides[1], c.Sides[0]}
	return c
}

// Unspelt returns the expression as it would be on text in the plain spelling, so that trying it leaves no trace in any file's
// notes and surveys none. It reports whether there is such an expression.
func (e *Expr) Unspelt() (*Expr, bool) {
	plain := e.Rewrite(func(node *Expr) *Expr {
		if node.op.kind != convertOp || node.op.spellings == [2]*column.Spelling{} || node.class == eval.NullClass {
			return node
		}
		bare := *node.args[0]
		bare.Type.Spelling, bare.amounts = nil, nil
		if converted, err := as(&bare, node.class); err == nil {
			return converted
		}
		return node
	})
	return plain, !plain.respells
}
