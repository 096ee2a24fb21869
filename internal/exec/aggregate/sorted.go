package aggregate

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/format"
)

// runSorted sums up one small range of keys at a time, so that it holds few groups, and gives the first before it has read the last.
func (n *Aggregate) runSorted(ctx context.Context, want exec.Request, sink exec.Sink) error {
	columns, order := n.Needs(nil), slices.Clone(n.SortedBy)
	for i := range order {
		order[i].Position = slices.Index(columns, n.Keys[order[i].Position])
	}
	hint := diag.Textf("sort the input on the keys, or leave out %v; if it is in another order, %v", opt.Sorted, opt.SortedBy.Pass())
	in := sort.NewInput(n.Input.Schema().Select(columns), order, hint)
	in.Run = func(ctx context.Context, sink exec.Sink) error {
		return n.Input.Run(ctx, exec.Request{Columns: columns}, sink)
	}
	sum := func(ctx context.Context, env exec.Env, rows format.Source, sink exec.Sink) error {
		part := *n
		part.Env, part.SortedBy, part.ExactRows, part.Input = env, nil, 0, someRows{n.Input, env, rows, columns}
		return part.Run(ctx, exec.Request{Columns: want.Columns}, sink)
	}
	// Whether text is in the order of times depends on all its cells, which no range could tell.
	if slices.ContainsFunc(n.Calls, aggregates.Call.OrdersText) {
		defer in.Start(ctx, n.Env)()
		return sum(ctx, n.Env, in, sink)
	}
	return (&sort.Ranges{
		Inputs: []*sort.Input{in}, Sinks: []exec.Sink{sink},
		Each: func(ctx context.Context, env exec.Env, rows []format.Source, sinks []exec.Sink) error {
			return sum(ctx, env, rows[0], sinks[0])
		},
		Rest: func(ctx context.Context, rows []format.Source) error { return sum(ctx, n.Env, rows[0], sink) },
	}).Run(ctx, n.Env)
}

// someRows stands for an operator, with some of its rows and columns.
type someRows struct {
	exec.Operator
	env     exec.Env
	rows    format.Source
	columns []int
}

func (s someRows) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	return exec.Run(ctx, s.env, s.rows, exec.Pick(column.Within(s.columns, want.Columns), sink))
}
