package reshape

import (
	"context"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/aggregate"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	folds "github.com/tenon/tenon/internal/kernel/aggregate"
	kernel "github.com/tenon/tenon/internal/kernel/reshape"
	"github.com/tenon/tenon/internal/spill"
)

// maxPivotColumns is far more than anyone reads, and catches a pivot by a column of ids.
const maxPivotColumns = 10_000

// Pivot lays out cells. Its input has a row for each: the keys, the name, the value and, if a cell may have only one row, the numbers
// of its first and last. It makes a list of the cells of each key, and spreads that over the columns. Load it, and in any case Release.
type Pivot struct {
	exec.Unary
	env    exec.Env
	keys   int
	names  map[string]int // the number of each new column
	cells  *spill.Buffer
	schema column.Schema
	// evidence is that of each new column, which is read by its own cells and not by all the values.
	evidence []column.Evidence
}

// NewPivot returns the operator, which has only the keys for columns until it is loaded.
func NewPivot(env exec.Env, input exec.Operator, keys column.Schema) *Pivot {
	return &Pivot{Unary: exec.Over(input), env: env, keys: len(keys), names: map[string]int{}, cells: spill.NewBuffer(env, input.Schema()), schema: keys}
}

// Release frees the cells.
func (n *Pivot) Release() { n.cells.Release() }

// Load takes the input's rows from read, and makes a column of each name.
func (n *Pivot) Load(ctx context.Context, read func(exec.Sink) error) error {
	if err := read(n.cells); err != nil {
		return err
	}
	if n.cells.Seal(); n.keys == 0 && n.cells.Len() == 0 {
		return diag.Errorf(diag.DataError, "there are no rows and no keys, so the pivot would have no columns").In(n.Input.Name())
	}
	err := exec.ReadInOrder(ctx, n.cells.Source(0, n.cells.Len()), n.addColumns)
	for i, evidence := range n.evidence {
		t := &n.schema[n.keys+i].Type
		t.Spelling = t.Spelling.Narrowed(evidence)
	}
	return err
}

// addColumns adds a column for each name that is new among some cells.
func (n *Pivot) addColumns(cells *column.Batch) error {
	var name []byte
	for row := range cells.Len {
		if extra := cells.Columns[n.keys+2:]; len(extra) > 0 && extra[0].Int(row) != extra[1].Int(row) {
			return n.repeatedCell(cells, row, extra[0].Int(row), extra[1].Int(row))
		}
		name = kernel.AppendName(name[:0], cells.Columns[n.keys], row)
		if number, known := n.names[string(name)]; known {
			n.observe(number, cells, row)
			continue
		}
		field := column.Field{Name: "null", Type: n.Input.Schema()[n.keys+1].Type}
		if len(name) > 0 {
			field.Name = string(name[1:])
		}
		failure := &diag.Error{Kind: diag.DataError, Column: n.Input.Schema()[n.keys].Name, Value: field.Name}
		if len(n.names) == maxPivotColumns {
			failure.Problem = diag.Textf("it has more than %s values, and a pivot makes at most so many columns", diag.Thousands(maxPivotColumns))
			return failure.Hintf("check %v, or filter the rows first", opt.Names)
		}
		if (field.Name == "null" || slices.Contains(n.schema[:n.keys].Names(), field.Name)) && slices.Contains(n.schema.Names(), field.Name) {
			failure.Problem = diag.Textf("two columns would be named %s", diag.Quote(field.Name))
			return failure.Hintf("change the value or the column's name first, with select")
		}
		n.names[string(name)], n.schema = len(n.names), append(n.schema, field)
		n.evidence = append(n.evidence, column.Evidence{})
		n.observe(len(n.evidence)-1, cells, row)
	}
	return nil
}

func (n *Pivot) observe(number int, cells *column.Batch, row int) {
	if spelling, v := n.Input.Schema()[n.keys+1].Type.Spelling, cells.Columns[n.keys+1]; spelling != nil && !v.IsNull(row) {
		flat, entry := v.Entry(row)
		n.evidence[number].Observe(flat.Bytes(entry), spelling.Dates)
	}
}

func (n *Pivot) repeatedCell(cells *column.Batch, row int, first, last int64) error {
	var parts []string
	for c, v := range cells.Columns[:n.keys+1] {
		text := "null"
		if !v.IsNull(row) {
			text = diag.Quote(string(column.AppendText(nil, v, row)))
		}
		parts = append(parts, n.Input.Schema()[c].Name+" = "+text)
	}
	return diag.Errorf(diag.DataError, "rows %s and %s both have %s, and a cell takes one value", diag.Thousands(first+1),
		diag.Thousands(last+1), strings.Join(parts, ", ")).Hintf("say how to combine them, %v", opt.Agg.AsIn("sum"))
}

// Schema implements exec.Operator.
func (n *Pivot) Schema() column.Schema { return n.schema }

// Name implements exec.Operator.
func (n *Pivot) Name() string { return "the pivot" }

// Run implements exec.Operator.
func (n *Pivot) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	cells, list := n.Input.Schema(), aggregates.Call{Kind: aggregates.Fold}
	for position := n.keys; position < n.keys+2; position++ {
		list.Args = append(list.Args, expr.Reference(position, cells[position]))
	}
	list.Fold = folds.List(cells[n.keys:n.keys+2], false)
	rows := &aggregate.Aggregate{
		Unary: exec.Over(catalog.NewBuffered(n.env, n.cells, cells)), Env: n.env, Keys: column.Positions(0, n.keys),
		Fields: append(cells[:n.keys:n.keys], column.Field{Type: list.Fold.Type}), Calls: []aggregates.Call{list},
	}
	return rows.Run(ctx, exec.Request{Columns: rows.Fields.Positions()}, &exec.Transform{Next: exec.Pick(want.Columns, sink), Start: func(push exec.Push) exec.Push {
		pivoter := kernel.NewPivoter(n.names)
		return func(batch *column.Batch) error { return pivoter.Pivot(batch, push) }
	}})
}
