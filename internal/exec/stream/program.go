package stream

import (
	"context"
	"math"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/spill"
	"github.com/tenon/tenon/internal/tessellate/statement"
)

// Program applies a pipeline's declarations and statements. Release must follow.
type Program struct {
	exec.Unary
	Env        exec.Env
	Statements *statement.Program
	// Errors, if not nil, is where the bad rows go. They wait until the plan has run, since it may run twice, and no rows make no file.
	Errors *spec.Output
	// Rereads says that an earlier program accounts for the same source's rows.
	Rereads bool

	aside *spill.Buffer // of the latest run that ended
	bad   int64
}

// Schema implements exec.Operator.
func (n *Program) Schema() column.Schema { return n.Statements.Schema() }

// Needs implements exec.Pipe.
func (n *Program) Needs(wanted []int) []int { return n.Statements.Needs(wanted) }

// Run implements exec.Operator.
func (n *Program) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	n.Statements.Reset()
	aside := spill.NewBuffer(n.Env, n.Statements.AsideSchema())
	sink = &exec.Sift{Next: sink, Aside: aside, Start: func(push, aside exec.Push) exec.Push { return n.Statements.Start(want.Columns, push, aside) }}
	if n.Statements.InOrder {
		sink = exec.NewLimit(math.MaxInt64, true, sink)
	}
	if err := n.Input.Run(ctx, want.With(n.Needs(want.Columns)), sink); err != nil {
		aside.Release()
		return err
	}
	aside.Seal()
	n.Release()
	n.aside, n.bad = aside, aside.Len()
	return nil
}

// Release frees the bad rows.
func (n *Program) Release() {
	if n.aside != nil {
		n.aside.Release()
		n.aside = nil
	}
}

// BadRows returns those of the latest run, or nil if there were none.
func (n *Program) BadRows() catalog.Table {
	if n.bad == 0 {
		return nil
	}
	return catalog.NewBuffered(n.Env, n.aside, n.Statements.AsideSchema())
}

// Tallies returns the notes that tell a number.
func (n *Program) Tallies() []diag.Tally {
	if n.bad == 0 {
		return n.Statements.Tallies()
	}
	return append(n.Statements.Tallies(), diag.Tally{Before: "wrote ", Count: n.bad, Noun: "bad row", After: diag.Textf(" to %s", n.Errors.Path)})
}

// Notes returns all its notes.
func (n *Program) Notes() []diag.Text {
	notes := n.Statements.Notes()
	for _, t := range n.Tallies()[len(n.Statements.Tallies()):] {
		notes = append(notes, t.Text())
	}
	return notes
}
