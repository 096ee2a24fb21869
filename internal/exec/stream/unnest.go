package stream

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/reshape"
)

// Unnest gives a row for each element of a list.
type Unnest struct {
	exec.Unary
	Notes    *diag.Notes
	Exploder reshape.Exploder
	List     int // a position in the input
	Fields   column.Schema
	From     []int // each column's position in the input, or one of the two below
}

// The columns that an Unnest makes.
const (
	FromPosition = -1 - iota
	FromElement
)

// Schema implements exec.Operator.
func (n *Unnest) Schema() column.Schema { return n.Fields }

// Needs implements exec.Pipe.
func (n *Unnest) Needs(wanted []int) []int {
	read := []int{n.List}
	for _, c := range wanted {
		if n.From[c] >= 0 {
			read = append(read, n.From[c])
		}
	}
	return column.Ascending(read)
}

// Run implements exec.Operator.
func (n *Unnest) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	read, picked := n.Needs(want.Columns), make([]int, len(want.Columns))
	for i, c := range want.Columns {
		if picked[i] = len(read) - 1 - n.From[c]; n.From[c] >= 0 {
			picked[i], _ = slices.BinarySearch(read, n.From[c])
		}
	}
	var barren atomic.Int64
	err := n.Input.Run(ctx, want.With(read), Exploding(n.Exploder, slices.Index(read, n.List), &barren, exec.Pick(picked, sink)))
	if err == nil && barren.Load() > 0 && !n.Exploder.Outer {
		after := diag.Textf(" with nothing in %q (to keep such rows, %v)", n.Input.Schema()[n.List].Name, opt.Outer.Pass())
		n.Notes.Tally(diag.Tally{Before: "explode left out ", Count: barren.Load(), Noun: "row", After: after})
	}
	return err
}

// Exploding returns the sink that explodes a column, and adds the positions and the elements as two last columns.
// Unless barren is nil, it counts there the rows that have no elements.
func Exploding(rules reshape.Exploder, position int, barren *atomic.Int64, next exec.Sink) exec.Sink {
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
