// Package subplan has the operators that keep rows, so that other parts of a plan can read them.
package subplan

import (
	"context"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/spill"
)

// Rows keeps those of an operator from the first time that they are read. Release must follow.
type Rows struct {
	exec.Unary
	Env exec.Env

	mutex sync.Mutex
	kept  *spill.Buffer
}

// Release frees the rows, which the next reader will make again.
func (r *Rows) Release() {
	if r.kept != nil {
		r.kept.Release()
		r.kept = nil
	}
}

func (r *Rows) get(ctx context.Context) (_ *spill.Buffer, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.kept == nil {
		r.kept, err = keep(ctx, r.Env, r.Input)
	}
	return r.kept, err
}

// keep returns a sealed buffer of all an operator's rows.
func keep(ctx context.Context, env exec.Env, rows exec.Operator) (*spill.Buffer, error) {
	buffer := spill.NewBuffer(env, rows.Schema())
	if err := rows.Run(ctx, exec.Request{Columns: rows.Schema().Positions()}, buffer); err != nil {
		buffer.Release()
		return nil, err
	}
	buffer.Seal()
	return buffer, nil
}

// Shared gives some columns of rows that are kept.
type Shared struct {
	Rows      *Rows
	Positions []int // ascending
	Fields    column.Schema
	Title     string
}

// Schema implements exec.Operator.
func (n *Shared) Schema() column.Schema { return n.Fields }

// Name implements exec.Operator.
func (n *Shared) Name() string { return n.Title }

// Needs returns the columns of the rows that make the wanted ones.
func (n *Shared) Needs(wanted []int) []int {
	read := make([]int, len(wanted))
	for i, c := range wanted {
		read[i] = n.Positions[c]
	}
	return read
}

// Run implements exec.Operator.
func (n *Shared) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	rows, err := n.Rows.get(ctx)
	if err != nil {
		return err
	}
	return exec.Run(ctx, n.Rows.Env, rows.Source(0, rows.Len()), exec.Pick(n.Needs(want.Columns), sink))
}
