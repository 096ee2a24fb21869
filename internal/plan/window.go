package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	execaggregate "github.com/tenon/tenon/internal/exec/aggregate"
	execwindow "github.com/tenon/tenon/internal/exec/window"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/window"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/spill"
)

// windowNode gives its input's columns, and then one for each function.
//
// Only the operands are sorted. The results are brought back into input order, and set beside the other columns.
type windowNode struct {
	Node
	env      exec.Env
	schema   column.Schema
	operands operands // in a page they follow the ordinal
	spec     window.Spec
	labels   []execaggregate.Label
	numbers  []int           // the functions whose values are ordinals, until they are made row numbers
	checks   []func() error  // to make once the cells have been seen
	kinds    []key.CellKinds // of the untyped text whose order matters, in other tasks
}

func partitionKeys(positions []int) (keys []key.SortKey) {
	for _, position := range positions {
		keys = append(keys, key.SortKey{Position: position, Order: key.Order{ByBytes: true}})
	}
	return keys
}

// newWindowNode returns a node with no functions, and the positions in input of its keys and of its order.
func (p *Plan) newWindowNode(input Node, by []string, order []spec.SortKey) (_ *windowNode, keys []int, sorted []key.SortKey, err error) {
	if keys, err = p.resolveKeys(input, by); err != nil {
		return nil, nil, nil, err
	}
	if sorted, err = p.sortKeys(input, order); err != nil {
		return nil, nil, nil, err
	}
	n := &windowNode{Node: input, env: p.env, schema: slices.Clip(input.Schema())}
	for _, position := range keys {
		n.spec.Partition = append(n.spec.Partition, partitionKeys([]int{n.operand(n.reference(position)).Position})...)
	}
	return n, keys, sorted, nil
}

// orderBy lets numbers in untyped text tie when they are equal, however they are spelt.
func (n *windowNode) orderBy(keys []key.SortKey) {
	for _, k := range keys {
		k.Position, k.ByValue = n.operand(n.reference(k.Position).Ordered()).Position, true
		n.spec.Order = append(n.spec.Order, k)
	}
}

func (n *windowNode) reference(position int) *expr.Expr {
	return expr.Reference(position, n.schema[position])
}

func (n *windowNode) operand(e *expr.Expr) window.Column {
	return window.Column{Position: 1 + n.operands.add(e), Type: e.Type}
}

func (p *Plan) bindWindow(ctx context.Context, w *spec.Window) (Node, error) {
	input, err := p.bind(ctx, w.Input)
	if err != nil {
		return nil, err
	}
	switch {
	case w.Aggregates.Text == "":
		return nil, spec.Errorf(spec.UsageError, "window needs --agg")
	case w.MinPeriods < 0:
		return nil, spec.Errorf(spec.UsageError, "--min-periods cannot be negative")
	}
	n, _, order, err := p.newWindowNode(input, w.By, w.Order)
	if err != nil {
		return nil, err
	}
	if err := n.bindFrame(w, order); err != nil {
		return nil, err
	}
	n.spec.MinPeriods = w.MinPeriods
	functions := aggregateFunctions()
	maps.Copy(functions, windowFunctions(n))
	added, err := p.bindAggregates(w.Aggregates, input, p.scope(input), n, functions)
	if err != nil {
		return nil, err
	}
	result := newComputeNode(n, append(references(input.Schema(), 0), added...), 0)
	return &titledNode{result, "window"}, checkNewNames(result.schema, len(input.Schema()), "name the new one otherwise, with \"as\"")
}

// bindFill takes, for each cell, the last or the first value of a frame that ends or begins with it.
func (p *Plan) bindFill(ctx context.Context, f *spec.Fill) (Node, error) {
	direction := cmp.Or(f.Direction, spec.Forward)
	if direction != spec.Forward && direction != spec.Backward {
		return nil, spec.Errorf(spec.UsageError, "%q is not a direction", direction).Hintf("--direction takes forward or backward")
	}
	input, err := p.bind(ctx, f.Input)
	if err != nil {
		return nil, err
	}
	n, used, order, err := p.newWindowNode(input, f.By, f.Order)
	if err != nil {
		return nil, err
	}
	n.orderBy(order)
	filled, err := p.Inputs.ResolveAll(input, f.Columns)
	if len(filled) == 0 {
		for _, k := range order {
			used = append(used, k.Position)
		}
		filled = others(input.Schema(), used)
	}
	position := int64(-1)
	if n.spec.Frame.Edges = [2]window.Edge{{Unbounded: true}}; direction == spec.Backward {
		position, n.spec.Frame.Edges = 0, [2]window.Edge{1: {Unbounded: true}}
	}
	columns := references(input.Schema(), 0)
	for _, c := range filled {
		columns[c].Expr = n.add(execaggregate.Label{Text: columns[c].Name}, window.Nth(n.operand(columns[c].Present()), position, true))
	}
	return &titledNode{newComputeNode(n, columns, 0), "fill"}, err
}

// windowFunctions returns the functions that only a window has.
func windowFunctions(n *windowNode) map[string]signature {
	ranking := func(r window.Ranking) signature {
		return signature{bind: func(_ aggregator, c expr.Call) (*expr.Expr, error) { return n.add(labelOf(c), r.Function()), nil }}
	}
	shift := func(sign int64) signature {
		return signature{1, 3, false, func(_ aggregator, c expr.Call) (*expr.Expr, error) {
			rows, err := wholeArgument(c, 1, 1, -maxOffset)
			value := n.add(labelOf(c), window.Shift(n.operand(c.Args[0]), sign*rows))
			if err != nil || len(c.Args) < 3 {
				return value, err
			}
			return value.Otherwise(n.add(labelOf(c), window.Shift(ordinalColumn, sign*rows)), c.Args[2])
		}}
	}
	return map[string]signature{
		"row_number": ranking(window.RowNumber), "rank": ranking(window.Rank), "dense_rank": ranking(window.DenseRank),
		"percent_rank": ranking(window.PercentRank), "lead": shift(1), "lag": shift(-1),
	}
}

var ordinalColumn = window.Column{Type: ordinalField.Type}

func (n *windowNode) add(label execaggregate.Label, f window.Function) *expr.Expr {
	n.spec.Functions, n.labels = append(n.spec.Functions, f), append(n.labels, label)
	n.schema = append(n.schema, column.Field{Name: label.Text, Type: f.Type})
	return n.reference(len(n.schema) - 1)
}

func (n *windowNode) fold(c expr.Call, f aggregate.Function, arg *expr.Expr) *expr.Expr {
	switch {
	case arg == nil:
		return n.add(labelOf(c), window.Count())
	case c.Name == "count":
		return n.add(labelOf(c), window.Count(n.operand(arg).Position))
	}
	return n.add(labelOf(c), window.Fold(f, n.operand(arg).Position))
}

func (n *windowNode) pick(c expr.Call, value, by *expr.Expr, order key.Order) *expr.Expr {
	picked := ordinalColumn
	if value == nil {
		n.numbers = append(n.numbers, len(n.labels))
	} else {
		picked = n.operand(value)
	}
	return n.add(labelOf(c), window.Pick(picked, n.operand(by), aggregate.Choice{By: &order}))
}

func (n *windowNode) nth(c expr.Call, position int64) *expr.Expr {
	return n.add(labelOf(c), window.Nth(n.operand(c.Args[0]), position, c.IgnoreNulls))
}

func (n *windowNode) quantile(c expr.Call, floats *expr.Expr, q aggregate.Quantile) *expr.Expr {
	return n.add(labelOf(c), window.FrameQuantile(n.operand(floats).Position, q))
}

func (n *windowNode) collect(c expr.Call, how collecting) (*expr.Expr, error) {
	switch {
	case how.nested || how.tallied:
		return nil, c.Errorf("%s works on groups, and not on frames", c.Name).Hintf("use group")
	case how.counted:
		return n.add(labelOf(c), window.CountDistinct(n.operand(c.Args[0]), how.Gathering)), nil
	}
	return n.add(labelOf(c), window.List(n.operand(c.Args[0]), how.Gathering)), nil
}

func (n *windowNode) Schema() column.Schema { return n.schema }

func (n *windowNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	own := len(n.Node.Schema())
	split, _ := slices.BinarySearch(want.Columns, own)
	carried, wanted := want.Columns[:split], want.Columns[split:]
	if len(wanted) == 0 {
		return n.Node.Run(ctx, want.With(carried), sink)
	}
	if rereadable(n.Node) {
		return n.runTwice(ctx, carried, wanted, sink)
	}
	tape := spill.NewBuffer(n.env, n.schema.Select(carried))
	defer tape.Release()
	return n.evaluate(ctx, carried, tape, wanted, func(*exec.Number) exec.Sink {
		tape.Seal()
		return tape.Beside(sink)
	})
}

// rereadable reports whether a node gives the same morsels again, for less than it would cost to keep them.
func rereadable(node Node) bool {
	table, ok := node.(*step).Node.(catalog.Table)
	return ok && table.Properties().Rereadable
}

// runTwice reads the operands, and keeps only the results while it reads the other columns.
func (n *windowNode) runTwice(ctx context.Context, carried, wanted []int, sink exec.Sink) error {
	results := spill.NewBuffer(n.env, n.schema.Select(wanted))
	defer results.Release()
	var first *exec.Number
	if err := n.evaluate(ctx, nil, new(exec.Count), wanted, func(number *exec.Number) exec.Sink {
		first = number
		return withoutLast(results)
	}); err != nil {
		return err
	}
	results.Seal()
	if len(carried) == 0 {
		return exec.Run(ctx, n.env, results.Source(0, results.Len()), sink)
	}
	swapped := slices.Concat(column.Positions(len(wanted), len(wanted)+len(carried)), column.Positions(0, len(wanted)))
	return first.Again(n.Name(), results.Beside(exec.Pick(swapped, sink)), func(again exec.Sink) error {
		return n.Node.Run(ctx, Request{Columns: carried}, again)
	})
}

// evaluate reads the input, and gives the carried columns to kept. It then pushes the wanted functions' values in input
// order, and after them the rows' numbers, into the sink that next returns.
func (n *windowNode) evaluate(ctx context.Context, carried []int, kept exec.Sink, wanted []int, next func(*exec.Number) exec.Sink) error {
	// The rows have the carried columns, then the operands, and then the ordinal.
	rows := newComputeNode(n.Node, slices.Concat(pickNamed(references(n.Node.Schema(), 0), carried), n.operands), 0)
	sorted := n.newWindow()
	defer sorted.Release()
	page := append([]int{len(rows.schema)}, column.Positions(len(carried), len(rows.schema))...)
	number := &exec.Number{Next: exec.Tee{exec.Pick(column.Positions(0, len(carried)), kept), exec.Pick(page, sorted)}}
	err := rows.Run(ctx, Request{Columns: rows.schema.Positions()}, number)
	for i := 0; i < len(n.checks) && err == nil; i++ {
		err = n.checks[i]()
	}
	if err != nil {
		return err
	}
	sorted.Assume(n.kinds) // which come with the rows
	return n.emit(ctx, sorted, number, wanted, next(number))
}

func (n *windowNode) newWindow() *execwindow.Evaluator {
	page := slices.Concat(column.Schema{ordinalField}, newComputeNode(n.Node, n.operands, 0).schema)
	return execwindow.NewEvaluator(n.env, page, n.spec, n.labels, whole(traitsOf(n.Node).rows))
}

func (n *windowNode) emit(ctx context.Context, sorted *execwindow.Evaluator, number *exec.Number, wanted []int, sink exec.Sink) error {
	first := 1 + len(n.operands)
	var numbers, results []int
	for _, function := range n.numbers {
		numbers = append(numbers, first+function)
	}
	for _, c := range wanted {
		results = append(results, first+c-len(n.Node.Schema()))
	}
	if !sorted.Sorts() {
		return sorted.Emit(ctx, number.Renumber(append(numbers, 0), exec.Pick(append(results, 0), sink)))
	}
	return inOrder(ctx, n.env, n.schema.Select(wanted), number, sink, func(unordered exec.Sink) error {
		defer sorted.Release()
		return sorted.Emit(ctx, number.Renumber(numbers, exec.Pick(append(results, 0), unordered)))
	})
}

func pickNamed(columns []expr.Named, positions []int) (picked []expr.Named) {
	for _, position := range positions {
		picked = append(picked, columns[position])
	}
	return picked
}
