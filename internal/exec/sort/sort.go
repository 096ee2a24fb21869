package sort

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
)

// Sort gives its input's rows in order.
type Sort struct {
	exec.Unary
	Env  exec.Env
	Keys []key.SortKey
	// Top, unless it is 0, is how many of the first rows it gives.
	Top int64
	// Kinds is, by key, what its cells are in other tasks.
	Kinds []key.CellKinds
}

// withKeys returns the wanted columns together with those of keys, and the keys by their positions among them.
func withKeys(wanted []int, keys []key.SortKey) (columns []int, moved []key.SortKey) {
	columns, moved = slices.Clone(wanted), slices.Clone(keys)
	for _, k := range keys {
		columns = append(columns, k.Position)
	}
	columns = column.Ascending(columns)
	for i := range moved {
		moved[i].Position, _ = slices.BinarySearch(columns, moved[i].Position)
	}
	return columns, moved
}

// Needs implements exec.Pipe.
func (n *Sort) Needs(wanted []int) []int {
	if len(wanted) == 0 { // rows that are only counted need no order
		return nil
	}
	columns, _ := withKeys(wanted, n.Keys)
	return columns
}

// Run implements exec.Operator.
func (n *Sort) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	if len(want.Columns) == 0 {
		return n.Input.Run(ctx, exec.Request{}, n.limited(sink))
	}
	columns, keys := withKeys(want.Columns, n.Keys)
	schema, request := n.Schema().Select(columns), exec.Request{Columns: columns}
	var sorter interface {
		exec.Sink
		Assume([]key.CellKinds)
		UseDevice(context.Context)
		Emit(context.Context, exec.Sink) error
		Release()
	}
	if n.Top > 0 {
		top := NewTopN(n.Env, schema, keys, n.Top)
		if sorter = top; n.Env.SendsTests() {
			request.Filters = format.Filters{top.filter(n.Keys[0].Position)}
		}
	} else {
		sorter, request.Filters = NewSorter(n.Env, schema, keys), want.Filters.Costly()
	}
	if slices.ContainsFunc(keys, func(k key.SortKey) bool { return schema[k.Position].Type.Untyped() }) { // whose order every cell has a say in
		request.Filters = nil
	}
	defer sorter.Release()
	sorter.Assume(n.Kinds)
	sorter.UseDevice(ctx)
	if err := n.Input.Run(ctx, request, sorter); err != nil {
		return err
	}
	return sorter.Emit(ctx, exec.Pick(column.Within(columns, want.Columns), sink))
}

func (n *Sort) limited(sink exec.Sink) exec.Sink {
	if n.Top == 0 {
		return sink
	}
	return exec.NewLimit(n.Top, true, sink)
}

// Placement implements exec.Placed.
func (n *Sort) Placement() []string {
	return []string{exec.OnGPU + "the order of the keys", exec.OnCPU + "making the keys and moving the rows", exec.TooFew(n.Env)}
}

// Merge gives the rows of inputs that are each in order, in that order.
type Merge struct {
	*stream.Union
	Env  exec.Env
	Keys []key.SortKey
}

// Run implements exec.Operator.
func (n *Merge) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	columns, keys := withKeys(want.Columns, n.Keys)
	shared := NewInput(n.Fields.Select(columns), keys, diag.Textf("sort each input by the same %v first, or use sort in place of merge", opt.By))
	runs := make([]func(context.Context, exec.Sink) error, len(n.Inputs))
	for i := range runs {
		runs[i] = func(ctx context.Context, sink exec.Sink) error {
			return n.RunInput(ctx, i, exec.Request{Columns: columns}, sink)
		}
	}
	return collate(ctx, n.Env, *shared, runs, exec.Pick(column.Within(columns, want.Columns), sink))
}

// InOrder lets work push rows in any order, each with an ordinal from number after the columns of schema. It brings them
// back into order for sink, with their numbers in place of the ordinals.
func InOrder(ctx context.Context, env exec.Env, schema column.Schema, number *exec.Number, sink exec.Sink, work func(unordered exec.Sink) error) error {
	if len(schema) == 0 { // rows that are only counted need no order
		return work(sink)
	}
	restore := NewRestore(env, schema, number)
	defer restore.Release()
	if err := work(restore); err != nil {
		return err
	}
	return restore.Emit(ctx, sink)
}
