package plan

import (
	"context"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	execaggregate "github.com/tenon/tenon/internal/exec/aggregate"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/reshape"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/spill"
)

// maxPivotColumns is far more than anyone reads, and catches a pivot by a column of ids.
const maxPivotColumns = 10_000

// pivotNode groups twice. The first time, while the plan is bound, makes a row for each cell and finds the columns.
// The second makes a list of the cells of each row, which is then spread out.
type pivotNode struct {
	env    exec.Env
	input  Node
	keys   int
	names  map[string]int // the number of each new column
	cells  catalog.Table  // the keys, the name and the value
	rows   *groupNode
	schema column.Schema
	// evidence is that of each new column, which is read by its own cells and not by all the values.
	evidence []column.Evidence
}

func (p *Plan) bindPivot(ctx context.Context, pivot *spec.Pivot) (Node, error) {
	outputs := len(p.Outputs.Outputs())
	input, err := p.bind(ctx, pivot.Input)
	if err != nil {
		return nil, err
	}
	cells, keys, err := p.bindCells(input, pivot)
	if err != nil {
		return nil, err
	}
	n := &pivotNode{env: p.env, input: input, keys: keys, names: map[string]int{}, schema: slices.Clone(cells.schema[:keys])}
	keepMarks(n.schema)
	tape := spill.NewBuffer(p.env, cells.schema)
	n.cells = catalog.NewBuffered(p.env, tape, cells.schema)
	p.releases = append(p.releases, tape.Release)
	n.rows = p.newGroupNode(n.cells, column.Positions(0, keys))
	pair := references(cells.schema, 0)[keys:]
	n.rows.measure(execaggregate.Label{}, aggregate.List(cells.schema[keys:keys+2], false), pair[0].Expr, pair[1].Expr)
	if p.unread == pivot {
		return n, nil
	}
	for _, field := range cells.schema { // later verbs are bound too late to say so
		field.Type.Spelling.Want()
	}
	if err := p.runNow(ctx, cells, tape, outputs); err != nil {
		return nil, err
	}
	tape.Seal()
	if keys == 0 && tape.Len() == 0 {
		return nil, spec.Errorf(spec.DataError, "there are no rows and no keys, so the pivot would have no columns").In(input.Name())
	}
	err = exec.ReadInOrder(ctx, tape.Source(0, tape.Len()), n.addColumns)
	for i, evidence := range n.evidence {
		t := &n.schema[keys+i].Type
		t.Spelling = t.Spelling.Narrowed(evidence)
	}
	return n, err
}

// bindCells returns rows of the keys, the name and the value. Without an aggregate, the numbers of the cell's first and last
// rows follow.
func (p *Plan) bindCells(input Node, pivot *spec.Pivot) (_ *computeNode, keyCount int, err error) {
	source, values, err := p.pivotAggregate(input, pivot)
	if err != nil {
		return nil, 0, err
	}
	name, err := p.Inputs.Resolve(input, pivot.Names)
	if err != nil {
		return nil, 0, err
	}
	keys, err := p.Inputs.ResolveAll(input, pivot.By)
	if err != nil {
		return nil, 0, err
	}
	if len(keys) == 0 && source.Text != "" { // the aggregate is bound once just to see which columns it reads
		trial := p.newGroupNode(input, nil)
		if _, err := p.bindMeasures(trial, nil, source); err != nil {
			return nil, 0, err
		}
		for _, operand := range trial.operands {
			values = append(values, operand.Columns()...)
		}
	}
	if len(keys) == 0 {
		keys = others(input.Schema(), append(values, name))
	}
	keys = append(keys, name)
	if err := checkKeys(input, keys...); err != nil {
		return nil, 0, err
	}
	groups := p.newGroupNode(input, keys)
	columns := references(groups.schema, 0)
	if source.Text != "" {
		measures, err := p.bindMeasures(groups, keys, source)
		if err == nil && len(measures) > 1 {
			err = spec.Errorf(spec.UsageError, "a pivot takes one aggregate, and --agg has %d", len(measures))
		}
		return newComputeNode(groups, append(columns, measures...), 0), len(keys) - 1, err
	}
	value, last := expr.Reference(values[0], input.Schema()[values[0]]), aggregate.Choice{Last: true}
	groups.measure(execaggregate.Label{}, aggregate.Pick(fieldOf(value), aggregate.Choice{}, false), value)
	groups.rowNumber(execaggregate.Label{}, aggregate.Pick(column.Schema{ordinalField}, aggregate.Choice{}, false), nil)
	groups.rowNumber(execaggregate.Label{}, aggregate.Pick(column.Schema{ordinalField}, last, false), nil)
	return newComputeNode(groups, references(groups.schema, 0), 0), len(keys) - 1, nil
}

// pivotAggregate returns the expression for a cell, if there is one, and the position of the values, if they are named.
func (p *Plan) pivotAggregate(input Node, pivot *spec.Pivot) (source spec.Expression, values []int, err error) {
	source, isName := pivot.Aggregate, pivot.Function != ""
	switch {
	case pivot.Names != "" && pivot.Values == "" && strings.EqualFold(pivot.Function, "count"):
		source.Text, isName = "count(*)", false
	case pivot.Names == "" || pivot.Values == "" && (isName || source.Text == ""):
		return source, nil, spec.Errorf(spec.UsageError, "pivot needs --names and --values")
	}
	if pivot.Values == "" {
		return source, nil, nil
	}
	position, err := p.Inputs.Resolve(input, pivot.Values)
	if isName && err == nil {
		source.Text = pivot.Function + `("` + strings.ReplaceAll(input.Schema()[position].Name, `"`, `""`) + `")`
	}
	return source, []int{position}, err
}

// addColumns adds a column for each name that is new among some cells.
func (n *pivotNode) addColumns(cells *column.Batch) error {
	var name []byte
	for row := range cells.Len {
		if extra := cells.Columns[n.keys+2:]; len(extra) > 0 && extra[0].Int(row) != extra[1].Int(row) {
			return n.repeatedCell(cells, row, extra[0].Int(row), extra[1].Int(row))
		}
		name = reshape.AppendName(name[:0], cells.Columns[n.keys], row)
		if number, known := n.names[string(name)]; known {
			n.observe(number, cells, row)
			continue
		}
		field := column.Field{Name: "null", Type: n.cells.Schema()[n.keys+1].Type}
		if len(name) > 0 {
			field.Name = string(name[1:])
		}
		failure := &spec.Error{Kind: spec.DataError, Column: n.cells.Schema()[n.keys].Name, Value: field.Name}
		if len(n.names) == maxPivotColumns {
			failure.Problem = "it has more than " + spec.Thousands(maxPivotColumns) + " values, and a pivot makes at most so many columns"
			return failure.Hintf("check --names, or filter the rows first")
		}
		if (field.Name == "null" || slices.Contains(n.schema[:n.keys].Names(), field.Name)) && slices.Contains(n.schema.Names(), field.Name) {
			failure.Problem = "two columns would be named " + spec.Quote(field.Name)
			return failure.Hintf("change the value or the column's name first, with select")
		}
		n.names[string(name)], n.schema = len(n.names), append(n.schema, field)
		n.evidence = append(n.evidence, column.Evidence{})
		n.observe(len(n.evidence)-1, cells, row)
	}
	return nil
}

func (n *pivotNode) observe(number int, cells *column.Batch, row int) {
	if spelling, v := n.cells.Schema()[n.keys+1].Type.Spelling, cells.Columns[n.keys+1]; spelling != nil && !v.IsNull(row) {
		flat, entry := v.Entry(row)
		n.evidence[number].Observe(flat.Bytes(entry), spelling.Dates)
	}
}

func (n *pivotNode) repeatedCell(cells *column.Batch, row int, first, last int64) error {
	var parts []string
	for c, v := range cells.Columns[:n.keys+1] {
		text := "null"
		if !v.IsNull(row) {
			text = spec.Quote(string(column.AppendText(nil, v, row)))
		}
		parts = append(parts, n.cells.Schema()[c].Name+" = "+text)
	}
	return spec.Errorf(spec.DataError, "rows %s and %s both have %s, and a cell takes one value", spec.Thousands(first+1),
		spec.Thousands(last+1), strings.Join(parts, ", ")).Hintf("say how to combine them, as in --agg sum")
}

func (n *pivotNode) Schema() column.Schema { return n.schema }
func (n *pivotNode) Name() string          { return "the pivot" }

func (n *pivotNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	return n.rows.Run(ctx, Request{Columns: n.rows.schema.Positions()}, &exec.Transform{Next: exec.Pick(want.Columns, sink), Start: func(push exec.Push) exec.Push {
		spreader := reshape.NewSpreader(n.names)
		return func(batch *column.Batch) error { return spreader.Spread(batch, push) }
	}})
}
