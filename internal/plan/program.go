package plan

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/output"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/spill"
	"github.com/tenon/tenon/internal/statement"
	"github.com/tenon/tenon/internal/storage"
)

// programNode applies a pipeline's declarations and statements.
type programNode struct {
	Node
	env     exec.Env
	title   string
	program *statement.Program
	schema  column.Schema
	rereads bool // its source's rows, which an earlier program accounts for

	// Bad rows wait on a tape until the plan has run, since the node may run twice, and no rows make no file.
	errors *spec.Output
	aside  *spill.Buffer // of the latest run that ended
	bad    int64
}

func (p *Plan) newProgramNode(input Node, title string, program *statement.Program, records *spec.Records) *programNode {
	n := &programNode{Node: input, env: p.env, title: title, program: program, schema: program.Schema()}
	if records != nil {
		n.errors = records.Errors
	}
	p.programs, p.releases = append(p.programs, n), append(p.releases, func() { n.keep(nil) })
	return n
}

func (p *Plan) bindRewrite(ctx context.Context, r *spec.Rewrite) (Node, error) {
	input, err := p.bind(ctx, r.Input)
	if err != nil {
		return nil, err
	}
	program := statement.New(input.Schema())
	var title []string
	if r.Source != nil {
		title, err = append(title, "the source's schema"), program.Declare(r.Source)
	}
	if len(r.Statements) > 0 {
		title = append(title, spec.Count(int64(len(r.Statements)), "statement"))
	}
	for i := 0; i < len(r.Statements) && err == nil; i++ {
		err = program.Apply(r.Statements[i], storage.URI)
	}
	if err != nil {
		return nil, err
	}
	if len(program.Schema()) == 0 && len(r.Statements) > 0 {
		return nil, &spec.Error{Kind: spec.UsageError, Asked: r.Statements[len(r.Statements)-1].At, Problem: "every column is dropped"}
	}
	n := p.newProgramNode(input, strings.Join(title, " and "), program, r.Source)
	n.rereads = r.Source != nil && slices.IndexFunc(p.Inputs.Tables(), func(scan *files.Table) bool { return spec.Query(scan.Spec()) == r.Input }) < len(p.Inputs.Tables())-1
	return n, nil
}

func (p *Plan) bindPresent(ctx context.Context, present *spec.Present) (Node, error) {
	input, err := p.bind(ctx, present.Input)
	if err != nil {
		return nil, err
	}
	program := statement.New(input.Schema())
	if err := program.Present(&present.Sink); err != nil {
		return nil, err
	}
	return p.newProgramNode(input, "the sink's schema", program, &present.Sink), nil
}

// setsAside reports whether a program, from the given one on, sets bad rows aside.
func (p *Plan) setsAside(first int) bool {
	return slices.ContainsFunc(p.programs[first:], func(n *programNode) bool { return n.errors != nil })
}

func (n *programNode) Schema() column.Schema { return n.schema }

func (n *programNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	n.program.Reset()
	aside := spill.NewBuffer(n.env, n.program.AsideSchema())
	sink = &exec.Sift{Next: sink, Aside: aside, Start: func(push, aside exec.Push) exec.Push { return n.program.Start(want.Columns, push, aside) }}
	if n.program.InOrder {
		sink = exec.NewLimit(math.MaxInt64, true, sink)
	}
	if err := n.Node.Run(ctx, want.With(n.program.Needs(want.Columns)), sink); err != nil {
		aside.Release()
		return err
	}
	aside.Seal()
	n.keep(aside)
	n.bad = aside.Len()
	return nil
}

func (n *programNode) keep(aside *spill.Buffer) {
	if n.aside != nil {
		n.aside.Release()
	}
	n.aside = aside
}

// writeAside adds the output of the bad rows, if there were any.
func (n *programNode) writeAside(ctx context.Context, p *Plan) (err error) {
	defer spec.MarkFlowing(&err)
	if n.bad == 0 {
		return nil
	}
	rows := &step{Node: catalog.NewBuffered(n.env, n.aside, n.program.AsideSchema()), env: n.env}
	out, err := p.Outputs.Add(ctx, n.errors, p.Rows(rows))
	if err != nil {
		return err
	}
	return p.execute(ctx, rows, rows.Schema().Positions(), out.Sink, []*output.Output{out})
}

// tallies returns the notes that tell a number.
func (n *programNode) tallies() []spec.Tally {
	if n.bad == 0 {
		return n.program.Tallies()
	}
	return append(n.program.Tallies(), spec.Tally{Before: "wrote ", Count: n.bad, Noun: "bad row", After: " to " + n.errors.Path})
}

func (n *programNode) notes() []string {
	notes := n.program.Notes()
	for _, t := range n.tallies()[len(n.program.Tallies()):] {
		notes = append(notes, t.String())
	}
	return notes
}
