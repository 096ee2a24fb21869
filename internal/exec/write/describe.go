package write

import (
	"cmp"
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
)

// Describe gives a row for each column of its input: its name, the type that a typed format would give it, and why.
type Describe struct {
	exec.Unary
	Env       exec.Env
	Fields    column.Schema
	ReadsRows bool
}

// Name implements exec.Operator.
func (n *Describe) Name() string { return "the schema" }

// Schema implements exec.Operator.
func (n *Describe) Schema() column.Schema { return n.Fields }

// Run implements exec.Operator.
func (n *Describe) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	typing := NewTyping(n.Env, n.Input.Schema(), nil)
	if n.ReadsRows {
		if err := n.Input.Run(ctx, exec.Request{Columns: n.Input.Schema().Positions()}, typing); err != nil {
			return err
		}
	}
	decided, reasons := typing.Decide()
	types := make([]string, len(decided))
	for i, field := range decided {
		types[i], reasons[i] = field.Type.String(), cmp.Or(reasons[i], "its input gives it, or "+string(opt.Types))
	}
	batch := &column.Batch{Len: len(decided), Columns: []*column.Vector{column.TextVector(decided.Names()), column.TextVector(types), column.TextVector(reasons)}}
	return exec.Run(ctx, n.Env, exec.Batches([]*column.Batch{batch}, want.Columns), sink)
}
