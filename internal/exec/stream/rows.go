// Package stream has the operators that pass rows on as they come, and keep none.
package stream

import (
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/format"
)

// Scan gives some columns of a table.
type Scan struct {
	catalog.Table
	Positions []int // ascending
	Fields    column.Schema
	Pace      format.Pace
}

// Schema implements exec.Operator.
func (n *Scan) Schema() column.Schema { return n.Fields }

// Run implements exec.Operator.
func (n *Scan) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	inTable := func(c int) int { return n.Positions[c] }
	read := make([]int, len(want.Columns))
	for i, c := range want.Columns {
		read[i] = inTable(c)
	}
	want.Pace = n.Pace
	return n.Table.Run(ctx, want.With(read, want.Filters.Moved(inTable)...), exec.Sifting(want, sink))
}

// Placement implements exec.Placed.
func (n *Scan) Placement() []string { return []string{exec.OnCPU + "reading, which always is"} }

// Filter keeps the rows for which a condition is true.
type Filter struct {
	exec.Unary
	Env       exec.Env
	Condition *expr.Expr
	// Bounds are those that the condition puts on the columns.
	Bounds []format.Bound
	// Lenient keeps every row of a batch in which the condition fails.
	Lenient bool
}

// Needs implements exec.Pipe.
func (n *Filter) Needs(wanted []int) []int {
	return column.Ascending(slices.Concat(wanted, n.Condition.Columns()))
}

// Run implements exec.Operator.
func (n *Filter) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	read := n.Needs(want.Columns)
	return n.Input.Run(ctx, want.With(read, n.filters(want.Filters)...), &exec.Filter{
		Env: n.Env, Layout: read, Condition: n.Condition, Lenient: n.Lenient, Keep: column.Within(read, want.Columns), Next: sink,
	})
}

// filters returns its own, and then those of later that can pass it.
func (n *Filter) filters(later format.Filters) (filters format.Filters) {
	for _, b := range n.Bounds {
		filters = append(filters, b.Filter())
	}
	columns := n.Condition.Columns()
	if n.Condition.CanFail() || len(columns) == 0 || !n.Env.SendsTests() {
		return append(filters, later.Bounds()...)
	}
	own := &format.Test{Condition: true, Start: func() format.Select {
		var rows []uint32
		evaluator := n.Condition.Evaluator(columns)
		return func(batch *column.Batch) (_ []uint32, err error) {
			rows, err = evaluator.Select(rows, batch)
			return rows, err
		}
	}}
	return append(append(filters, format.Filter{Columns: columns, Test: own}), later...)
}

// Placement implements exec.Placed.
func (n *Filter) Placement() []string {
	return []string{exec.OnGPU + "selecting the rows and gathering their values", exec.OnCPU + "the condition, which kernels try only in a join", exec.TooFew(n.Env)}
}

// Project makes a column of each of some expressions. It works out only those that are asked for.
type Project struct {
	exec.Unary
	columns []expr.Named
	schema  column.Schema
}

// NewProject returns the operator. The expressions know the input's columns by their positions.
func NewProject(input exec.Operator, columns []expr.Named) *Project {
	return &Project{exec.Over(input), columns, expr.SchemaOf(columns)}
}

// Schema implements exec.Operator.
func (n *Project) Schema() column.Schema { return n.schema }

// Needs implements exec.Pipe.
func (n *Project) Needs(wanted []int) (read []int) {
	for _, c := range wanted {
		read = append(read, n.columns[c].Columns()...)
	}
	return column.Ascending(read)
}

// PositionOf returns where a column is in the input, if it is simply there, or else exec.Absent.
func (n *Project) PositionOf(c int) int {
	if position, ok := n.columns[c].Column(); ok {
		return position
	}
	return exec.Absent
}

// Run implements exec.Operator.
func (n *Project) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	compute := &exec.Compute{Layout: n.Needs(want.Columns), Next: sink}
	for _, c := range want.Columns {
		compute.Columns = append(compute.Columns, n.columns[c].Expr)
		if n.columns[c].CanFail() {
			want.Filters = want.Filters.Bounds()
		}
	}
	return n.Input.Run(ctx, want.With(compute.Layout, want.Filters.Moved(n.PositionOf)...), compute)
}

// Number adds a last column of ordinals.
type Number struct {
	exec.Unary
	// Step, if not nil, returns what adds them in place of an exec.Number.
	Step func(next exec.Sink) exec.Sink
}

// Schema implements exec.Operator.
func (n *Number) Schema() column.Schema {
	return append(slices.Clip(n.Input.Schema()), exec.OrdinalField)
}

// Needs implements exec.Pipe.
func (n *Number) Needs(wanted []int) []int {
	own, _ := slices.BinarySearch(wanted, len(n.Input.Schema()))
	return wanted[:own]
}

// Run implements exec.Operator.
func (n *Number) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	read := n.Needs(want.Columns)
	if len(read) < len(want.Columns) && n.Step != nil {
		sink, want.Filters = n.Step(sink), want.Filters.Bounds() // another run must give each row the same ordinal
	} else if len(read) < len(want.Columns) {
		sink = &exec.Number{Next: sink}
	}
	own := len(n.Input.Schema())
	return n.Input.Run(ctx, want.With(read, want.Filters.Moved(func(c int) int {
		if c == own {
			return exec.Absent
		}
		return c
	})...), sink)
}

// Limit gives the first rows after an offset.
type Limit struct {
	exec.Unary
	Rows, Offset int64
	// Drain says that an operator below must see all its rows.
	Drain bool
}

// Run implements exec.Operator.
func (n *Limit) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	if n.Rows == 0 && !n.Drain {
		return nil
	}
	limit := exec.NewLimit(n.Rows, n.Drain, sink).After(n.Offset)
	if err := n.Input.Run(ctx, want.With(want.Columns), limit); !errors.Is(err, limit) {
		return err
	}
	return nil
}
