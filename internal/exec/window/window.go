package window

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/kernel/key"
	kernel "github.com/tenon/tenon/internal/kernel/window"
	"github.com/tenon/tenon/internal/spill"
)

// Window gives its input's columns, and then one for each call.
//
// Only the operands are sorted. The results are brought back into input order, and set beside the other columns.
type Window struct {
	exec.Unary
	Env exec.Env
	// By has positions in the input, by which Order and the calls know its columns too.
	By         []int
	Order      []Key
	Frame      kernel.Frame
	MinPeriods int64
	Calls      []aggregates.Call
	// Checks are called once the cells have been seen.
	Checks []func() error
	// Top, unless it is 0, allows rows to be left out that are further down than that in Ranking.
	Top     int
	Ranking kernel.Ranking

	ExpectedRows int64
	// Reread says that the input gives the same morsels again, for less than it would cost to keep them.
	Reread bool
	// Kinds is, for each of Texts, what its cells are in other tasks.
	Kinds []key.CellKinds
}

// Key is a value to order rows by.
type Key struct {
	Value *expr.Expr
	key.Order
}

// Schema implements exec.Operator.
func (n *Window) Schema() column.Schema {
	schema := slices.Clip(n.Input.Schema())
	for _, c := range n.Calls {
		schema = append(schema, column.Field{Name: c.Text, Type: c.Type})
	}
	return schema
}

// split divides some columns into the input's and the calls'.
func (n *Window) split(columns []int) (carried, made []int) {
	own, _ := slices.BinarySearch(columns, len(n.Input.Schema()))
	return columns[:own], columns[own:]
}

// Needs implements exec.Pipe.
func (n *Window) Needs(wanted []int) []int {
	carried, made := n.split(wanted)
	if len(made) == 0 {
		return carried
	}
	return column.Ascending(slices.Concat(carried, n.compile().operands.Columns()))
}

// Texts returns the untyped text whose order matters.
func (n *Window) Texts() (texts []expr.Named) {
	p := n.compile()
	evaluator := p.newEvaluator()
	defer evaluator.Release()
	for _, position := range evaluator.Texts() {
		texts = append(texts, p.operands.List[position-1])
	}
	return texts
}

// Run implements exec.Operator.
func (n *Window) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	carried, made := n.split(want.Columns)
	switch {
	case len(made) == 0:
		return n.Input.Run(ctx, want.With(carried), sink)
	case n.Top > 0:
		return n.runOnTop(ctx, want, sink)
	case n.Reread:
		return n.compile().runTwice(ctx, carried, made, sink)
	}
	buffer := spill.NewBuffer(n.Env, n.Input.Schema().Select(carried))
	defer buffer.Release()
	return n.compile().evaluate(ctx, carried, buffer, made, func(*exec.Number) exec.Sink {
		buffer.Seal()
		return buffer.Beside(sink)
	})
}

// runTwice reads the operands, and keeps only the results while it reads the other columns.
func (p *program) runTwice(ctx context.Context, carried, made []int, sink exec.Sink) error {
	results := spill.NewBuffer(p.Env, p.Schema().Select(made))
	defer results.Release()
	var first *exec.Number
	if err := p.evaluate(ctx, nil, new(exec.Count), made, func(number *exec.Number) exec.Sink {
		first = number
		return exec.WithoutLast(results)
	}); err != nil {
		return err
	}
	if results.Seal(); len(carried) == 0 {
		return exec.Run(ctx, p.Env, results.Source(0, results.Len()), sink)
	}
	swapped := slices.Concat(column.Positions(len(made), len(made)+len(carried)), column.Positions(0, len(made)))
	return first.Again(p.Name(), results.Beside(exec.Pick(swapped, sink)), func(again exec.Sink) error {
		return p.Input.Run(ctx, exec.Request{Columns: carried}, again)
	})
}

// evaluate reads the input, and gives the carried columns to kept. It then pushes some calls' values in input order, and after
// them the rows' numbers, into the sink that next returns.
func (p *program) evaluate(ctx context.Context, carried []int, kept exec.Sink, made []int, next func(*exec.Number) exec.Sink) error {
	// The rows have the carried columns, then the operands, and then the ordinal.
	rows := stream.NewProject(p.Input, slices.Concat(expr.ReferencesAt(p.Input.Schema(), carried), p.operands.List))
	sorted, width := p.newEvaluator(), len(rows.Schema())
	defer sorted.Release()
	page := append([]int{width}, column.Positions(len(carried), width)...)
	number := &exec.Number{Next: exec.Tee{exec.Pick(column.Positions(0, len(carried)), kept), exec.Pick(page, sorted)}}
	err := rows.Run(ctx, exec.Request{Columns: rows.Schema().Positions()}, number)
	for i := 0; i < len(p.Checks) && err == nil; i++ {
		err = p.Checks[i]()
	}
	if err != nil {
		return err
	}
	sorted.Assume(p.Kinds) // which come with the rows
	first, own, sink := 1+len(p.operands.List), len(p.Input.Schema()), next(number)
	var numbers, results []int
	for i, c := range p.Calls {
		if c.Kind == aggregates.Locate { // whose values are ordinals, until they are made row numbers
			numbers = append(numbers, first+i)
		}
	}
	for _, c := range made {
		results = append(results, first+c-own)
	}
	if !sorted.Sorts() {
		return sorted.Emit(ctx, number.Renumber(append(numbers, 0), exec.Pick(append(results, 0), sink)))
	}
	return sort.InOrder(ctx, p.Env, p.Schema().Select(made), number, sink, func(unordered exec.Sink) error {
		defer sorted.Release()
		return sorted.Emit(ctx, number.Renumber(numbers, exec.Pick(append(results, 0), unordered)))
	})
}
