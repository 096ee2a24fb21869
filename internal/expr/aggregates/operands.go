package aggregates

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
)

// Operands are the columns that an operator works out for its keys and for its calls' arguments.
type Operands struct {
	List []expr.Named
	// plain has the position of each that is merely a column, of which there may be thousands, and computed those of the others.
	plain    map[int]int
	computed []int
}

// Add returns the position of e, which it appends unless the same is there.
func (o *Operands) Add(e *expr.Expr) int {
	if id, isColumn := e.Column(); isColumn {
		if position, ok := o.plain[id]; ok {
			return position
		}
	} else if at := slices.IndexFunc(o.computed, func(position int) bool { return expr.Same(o.List[position].Expr, e) }); at >= 0 {
		return o.computed[at]
	}
	return o.Append(e)
}

// Append appends e, and returns its position.
func (o *Operands) Append(e *expr.Expr) int {
	position := len(o.List)
	if id, isColumn := e.Column(); !isColumn {
		o.computed = append(o.computed, position)
	} else if o.plain == nil {
		o.plain = map[int]int{id: position}
	} else {
		o.plain[id] = position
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
