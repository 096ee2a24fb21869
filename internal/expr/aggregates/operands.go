package aggregates

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
)

// Operands are the columns that an operator works out for its keys and for its calls' arguments.
type Operands struct {
	List []expr.Named
	// plain has the position of each that is merely a column, and computed those of the others.
	plain    map[int]int
	computed map[expr.Key]int
}

// Add returns the position of e, which it appends unless the same is there.
func (o *Operands) Add(e *expr.Expr) int {
	if id, isColumn := e.Column(); isColumn {
		if position, ok := o.plain[id]; ok {
			return position
		}
	} else if position, ok := o.computed[e.Key()]; ok {
		return position
	}
	return o.Append(e)
}

// Append appends e, and returns its position.
func (o *Operands) Append(e *expr.Expr) int {
	position := len(o.List)
	if o.plain == nil {
		o.plain, o.computed = map[int]int{}, map[expr.Key]int{}
	}
	if id, isColumn := e.Column(); isColumn {
		o.plain[id] = position
	} else if _, known := o.computed[e.Key()]; !known {
		o.computed[e.Key()] = position
	}
	o.List = append(o.List, expr.Named{Name: e.String(), Expr: e})
	return position
}

// Columns returns the columns that they read, ascending.
func (o *Operands) Columns() (read []int) {
	for _, operand := range o.List {
		read = append(read, operand.Columns()...)
	}
	return column.Ascending(read)
}
