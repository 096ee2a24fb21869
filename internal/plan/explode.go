package plan

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/reshape"
	"github.com/tenon/tenon/internal/spec"
)

type explodeNode struct {
	Node
	plan     *Plan
	exploder reshape.Exploder
	column   int
	schema   column.Schema
	from     []int // each column's place in the input, or one of the two below
}

const (
	fromPosition = -1 - iota
	fromElement
)

func (p *Plan) bindExplode(ctx context.Context, e *spec.Explode) (Node, error) {
	input, err := p.bind(ctx, e.Input)
	if err != nil {
		return nil, err
	}
	if e.Column == "" {
		return nil, spec.Errorf(spec.UsageError, "explode needs --column")
	}
	n := &explodeNode{Node: input, plan: p, schema: slices.Clone(input.Schema()), from: input.Schema().Positions()}
	n.exploder = reshape.Exploder{Separator: []byte(e.Split), Outer: e.Outer, Limit: p.env.Settings.BatchRows}
	if n.column, err = p.Inputs.Resolve(input, e.Column); err != nil {
		return nil, err
	}
	field := &n.schema[n.column]
	switch kind := field.Type.Kind; {
	case kind.HasViews() && e.Split == "":
		return nil, spec.Errorf(spec.UsageError, "column %q is text, and not a list", field.Name).Hintf("say what divides its parts, as in --split ';'")
	case !kind.HasViews() && e.Split != "":
		return nil, spec.Errorf(spec.UsageError, "--split is for text, and column %q is %s", field.Name, field.Type)
	case !kind.HasViews() && kind != column.List && kind != column.Map:
		return nil, spec.Errorf(spec.UsageError, "column %q is %s, and not a list, a map or text", field.Name, field.Type)
	case e.Position != "" && slices.Contains(n.schema.Names(), e.Position):
		return nil, spec.Errorf(spec.UsageError, "there is already a column %q", e.Position).Hintf("choose another name for --position")
	}
	if field.Type, n.from[n.column] = reshape.ElementType(field.Type), fromElement; e.Position != "" {
		n.schema = slices.Insert(n.schema, n.column, column.Field{Name: e.Position, Type: column.Of(column.Int64)})
		n.from = slices.Insert(n.from, n.column, fromPosition)
	}
	return n, nil
}

func (n *explodeNode) Schema() column.Schema { return n.schema }

func (n *explodeNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	read, picked := []int{n.column}, make([]int, len(want.Columns))
	for _, c := range want.Columns {
		if n.from[c] >= 0 {
			read = append(read, n.from[c])
		}
	}
	read = ascending(read)
	for i, c := range want.Columns {
		if picked[i] = len(read) - 1 - n.from[c]; n.from[c] >= 0 {
			picked[i] = slices.Index(read, n.from[c])
		}
	}
	var barren atomic.Int64
	err := n.Node.Run(ctx, want.With(read), exploding(n.exploder, slices.Index(read, n.column), &barren, exec.Pick(picked, sink)))
	if err == nil && barren.Load() > 0 && !n.exploder.Outer {
		after := fmt.Sprintf(" with nothing in %q (to keep such rows, pass --outer)", n.Node.Schema()[n.column].Name)
		n.plan.notes.Tally(spec.Tally{Before: "explode left out ", Count: barren.Load(), Noun: "row", After: after})
	}
	return err
}

// exploding returns the stage that explodes a column, and adds the positions and the elements as two last columns.
// Unless barren is nil, it counts there the rows that have no elements.
func exploding(rules reshape.Exploder, position int, barren *atomic.Int64, next exec.Sink) exec.Sink {
	return &exec.Transform{Next: next, Start: func(push exec.Push) exec.Push {
		exploder := rules
		var taker gather.Taker
		return func(batch *column.Batch) error {
			rows, err := exploder.Explode(batch.Columns[position], func(run *reshape.Exploded) error {
				out := taker.Take(batch, run.Rows)
				out.Columns = append(out.Columns, run.Positions, run.Elements)
				return push(out)
			})
			if barren != nil {
				barren.Add(int64(rows))
			}
			return err
		}
	}}
}
