package plan

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	execaggregate "github.com/tenon/tenon/internal/exec/aggregate"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/spill"
)

// groupNode gives each distinct key, and then a column for each aggregate.
type groupNode struct {
	env          exec.Env
	input        Node
	operands     operands // the keys come first
	keys         int
	dropNullKeys bool
	byDevice     bool
	unordered    bool
	schema       column.Schema

	functions    []aggregate.Function
	labels       []execaggregate.Label
	args         map[int][]int // by function, for those that take the rows as they come
	numbers      []int         // the columns whose values are ordinals, until they are made row numbers
	followsOrder bool          // some function's value depends on the order of the rows
	// The other functions get their rows from a pass of their own.
	passes    []pass
	quantiles map[int]*quantilePass // by the column of the input
}

// ordinalArg stands for the ordinal among the positions of operands.
const ordinalArg = -1

func (p *Plan) newGroupNode(input Node, keys []int) *groupNode {
	n := &groupNode{env: p.env, input: input, keys: len(keys), schema: input.Schema().Select(keys), args: map[int][]int{}, quantiles: map[int]*quantilePass{}}
	for i, position := range keys {
		n.operands = append(n.operands, expr.Named{Name: n.schema[i].Name, Expr: expr.Reference(position, n.schema[i])})
	}
	return n
}

func (p *Plan) bindGroup(ctx context.Context, g *spec.Group) (Node, error) {
	input, err := p.bind(ctx, g.Input)
	if err != nil {
		return nil, err
	}
	if len(g.By) == 0 && g.Aggregates.Text == "" {
		return nil, spec.Errorf(spec.UsageError, "group needs --by, --agg or both")
	}
	keys, err := p.resolveKeys(input, g.By)
	if err != nil {
		return nil, err
	}
	n := p.newGroupNode(input, keys)
	keepMarks(n.schema)
	n.dropNullKeys, n.byDevice, n.unordered = g.DropNullKeys, true, p.unordered == g
	columns := references(n.schema, 0)
	if g.Aggregates.Text != "" {
		measures, err := p.bindMeasures(n, keys, g.Aggregates)
		if err != nil {
			return nil, err
		}
		columns = append(columns, measures...)
	}
	result := newComputeNode(n, columns, 0)
	return &titledNode{result, "group"}, checkNewNames(result.schema, len(keys), "name one otherwise, with \"as\"")
}

// keepMarks keeps the marks of keys text in a typed format, since they tell rows apart.
func keepMarks(keys column.Schema) {
	for i := range keys {
		keys[i].Type.Spelling = keys[i].Type.Spelling.AsGroupKey()
	}
}

// bindMeasures binds expressions of n's aggregates, and of its keys, which are at the given positions of the input.
func (p *Plan) bindMeasures(n *groupNode, keys []int, source spec.Expression) ([]expr.Named, error) {
	outside := func(qualifier, name string) (int, column.Field, error) {
		position, field, err := p.scope(n.input)(qualifier, name)
		if at := slices.Index(keys, position); err != nil || at >= 0 {
			return at, field, err
		}
		return 0, field, spec.Errorf(spec.UsageError, "%q is not a key, so a group has many values of it", field.Name).
			Hintf("put it in --by, or in an aggregate such as first or max")
	}
	functions := aggregateFunctions()
	for name, f := range windowFunctions(nil) {
		f.bind = func(_ aggregator, c expr.Call) (*expr.Expr, error) {
			return nil, c.Errorf("%s has a value for each row, and not for a group", c.Name).Hintf("use window")
		}
		functions[name] = f
	}
	return p.bindAggregates(source, n.input, outside, n, functions)
}

// add adds a function, and returns its number and a reference to its results.
func (n *groupNode) add(label execaggregate.Label, f aggregate.Function) (int, *expr.Expr) {
	n.functions, n.labels = append(n.functions, f), append(n.labels, label)
	n.schema = append(n.schema, column.Field{Name: label.Text, Type: f.Type})
	return len(n.functions) - 1, expr.Reference(len(n.schema)-1, n.schema[len(n.schema)-1])
}

// measure adds a function of the rows as they come. A nil argument is the ordinal.
func (n *groupNode) measure(label execaggregate.Label, f aggregate.Function, args ...*expr.Expr) *expr.Expr {
	number, result := n.add(label, f)
	n.args[number] = make([]int, len(args))
	for i, arg := range args {
		if n.args[number][i] = ordinalArg; arg != nil {
			n.args[number][i] = n.operands.add(arg)
		}
	}
	return result
}

// rowNumber adds a function whose value is a row's ordinal, and gives the row's number in its place.
func (n *groupNode) rowNumber(label execaggregate.Label, f aggregate.Function, args ...*expr.Expr) *expr.Expr {
	n.numbers = append(n.numbers, len(n.schema))
	return n.measure(label, f, args...)
}

func fieldOf(e *expr.Expr) column.Schema { return column.Schema{{Type: e.Type}} }

func (n *groupNode) fold(c expr.Call, f aggregate.Function, arg *expr.Expr) *expr.Expr {
	if arg == nil {
		return n.measure(labelOf(c), f)
	}
	return n.measure(labelOf(c), f, arg)
}

func (n *groupNode) pick(c expr.Call, value, by *expr.Expr, order key.Order) *expr.Expr {
	choice, byText := aggregate.Choice{By: &order}, by.Type.Kind == column.Text
	n.followsOrder = n.followsOrder || value != by || byText || by.Type.Contains(column.Kind.IsFloat)
	if value == nil {
		return n.rowNumber(labelOf(c), aggregate.Pick(column.Schema{ordinalField}, choice, byText), nil, by)
	}
	return n.measure(labelOf(c), aggregate.Pick(fieldOf(value), choice, byText), value, by)
}

func (n *groupNode) nth(c expr.Call, position int64) *expr.Expr {
	n.followsOrder = true
	f := aggregate.Nth(fieldOf(c.Args[0])[0], int(position), c.IgnoreNulls)
	if position == 0 || position == -1 {
		f = aggregate.Pick(fieldOf(c.Args[0]), aggregate.Choice{Last: position < 0, SkipNulls: c.IgnoreNulls}, false)
	}
	return n.measure(labelOf(c), f, c.Args[0])
}

func (n *groupNode) Schema() column.Schema { return n.schema }
func (n *groupNode) Name() string          { return "the groups" }

func (n *groupNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	operands := newComputeNode(n.input, n.operands, 0)
	groups := execaggregate.NewGroups(n.env, n.schema[:n.keys], n.functions, n.labels)
	defer groups.Release()
	tape := spill.NewBuffer(n.env, operands.schema)
	defer tape.Release()

	feed := groups.Feed
	if n.byDevice {
		feed = groups.FeedByDevice
	}
	sinks := exec.Tee{feed(n.rows())}
	if n.passes != nil {
		sinks = append(sinks, exec.Pick(operands.schema.Positions(), tape))
	}
	number := &exec.Number{Next: n.grouped(column.Positions(0, n.keys), sinks)}
	if err := operands.Run(ctx, Request{Columns: operands.schema.Positions()}, number); err != nil {
		return err
	}
	tape.Seal()
	for _, pass := range n.passes {
		if err := pass.run(ctx, &laterRows{n.env, tape, operands.schema, n.keys, groups}); err != nil {
			return err
		}
	}
	tape.Release()
	emit := func(unordered exec.Sink) error {
		defer groups.Release()
		return groups.Emit(ctx, number.Renumber(n.numbers, exec.Pick(append(slices.Clip(want.Columns), len(n.schema)), unordered)))
	}
	if n.unordered {
		return emit(withoutLast(sink))
	}
	return inOrder(ctx, n.env, n.schema.Select(want.Columns), number, withoutLast(sink), emit)
}

// rows says what batches of the operands and an ordinal are to the functions.
func (n *groupNode) rows() group.Rows {
	rows := group.Rows{Keys: column.Positions(0, n.keys), Args: map[int][]int{}}
	for function, args := range n.args {
		rows.Args[function] = slices.Clone(args)
		if at := slices.Index(args, ordinalArg); at >= 0 {
			rows.Args[function][at] = len(n.operands)
		}
	}
	return rows
}

// grouped returns the stage that keeps the rows that are in a group, given where their keys are.
func (n *groupNode) grouped(keys []int, next exec.Sink) exec.Sink {
	if !n.dropNullKeys {
		return next
	}
	return exec.Keep(func(batch *column.Batch, row int) bool {
		return !slices.ContainsFunc(keys, func(position int) bool { return batch.Columns[position].IsNull(row) })
	}, next)
}

// inOrder lets work push rows in any order, each with an ordinal from number after the columns of schema. It brings them
// back into order for sink, with their numbers in place of the ordinals.
func inOrder(ctx context.Context, env exec.Env, schema column.Schema, number *exec.Number, sink exec.Sink, work func(unordered exec.Sink) error) error {
	if len(schema) == 0 { // rows that are only counted need no order
		return work(sink)
	}
	restore := sort.NewRestore(env, schema, number)
	defer restore.Release()
	if err := work(restore); err != nil {
		return err
	}
	return restore.Emit(ctx, sink)
}

// withoutLast returns the stage that drops the last column.
func withoutLast(next exec.Sink) exec.Sink {
	return exec.Rearrange(func(dst, columns []*column.Vector) []*column.Vector { return append(dst, columns[:len(columns)-1]...) }, next)
}
