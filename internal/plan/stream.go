package plan

import (
	"cmp"
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/spill"
)

// streamNode reads a program's tables. They come only once, so they go on a tape if they will be wanted again.
type streamNode struct {
	plan   *Plan
	schema column.Schema
	source spec.Tables
	next   func() (*spec.Values, error)
	stop   func()
	unread []*column.Batch
	tables int
	kept   *tapeNode
}

func (p *Plan) bindStream(ctx context.Context, s *spec.Stream) (Node, error) {
	if n := p.streams[s]; n != nil {
		return n, n.keep(ctx)
	}
	schema, err := s.Tables.Schema()
	n := &streamNode{plan: p, source: s.Tables, schema: schema}
	p.streams[s], p.releases = n, append(p.releases, n.release)
	return n, err
}

func (n *streamNode) begun() bool { return n.stop != nil }

func (n *streamNode) release() {
	if n.begun() {
		n.stop()
	}
}

func (n *streamNode) pull() (more bool, err error) {
	table, err := n.next()
	if table == nil || err != nil {
		return false, err
	}
	if n.tables++; len(table.Schema) == 0 {
		return false, spec.Errorf(spec.UsageError, "table %d has no columns", n.tables)
	}
	if !column.StructOf(table.Schema...).Equal(column.StructOf(n.schema...)) {
		return false, spec.Errorf(spec.DataError, "table %d is %s, and the first is %s", n.tables,
			column.StructOf(table.Schema...), column.StructOf(n.schema...))
	}
	n.unread = table.Batches(n.plan.env.Settings.BatchRows)
	return true, nil
}

// keep lets the rows be read any number of times.
func (n *streamNode) keep(ctx context.Context) error {
	if n.kept != nil {
		return nil
	}
	tape := spill.NewBuffer(n.plan.env, n.schema)
	n.plan.releases = append(n.plan.releases, tape.Release)
	err := n.Run(ctx, Request{Columns: n.schema.Positions()}, tape)
	tape.Seal()
	n.kept = &tapeNode{n.plan.env, tape, n.schema}
	return err
}

func (n *streamNode) Schema() column.Schema { return n.schema }
func (n *streamNode) Name() string          { return "the tables" }

func (n *streamNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	if n.kept != nil {
		return n.kept.Run(ctx, want, sink)
	}
	next, stop, err := n.source.Take()
	if err != nil {
		return err
	}
	n.next, n.stop = next, stop
	return exec.Run(ctx, n.plan.env, n, exec.Pick(want.Columns, sink))
}

// Reader implements format.Source.
func (n *streamNode) Reader() format.Reader { return &streamReader{streamNode: n} }

type streamReader struct {
	*streamNode
	claimed []*column.Batch
}

func (r *streamReader) Claim(ctx context.Context) (bool, error) {
	const morselBatches = 16
	for len(r.unread) == 0 {
		if more, err := r.pull(); !more || ctx.Err() != nil {
			return false, cmp.Or(err, ctx.Err())
		}
	}
	n := min(len(r.unread), morselBatches)
	r.claimed, r.unread = r.unread[:n], r.unread[n:]
	return true, nil
}

func (r *streamReader) Read(push exec.Push) (err error) {
	for i := 0; i < len(r.claimed) && err == nil; i++ {
		err = push(r.claimed[i])
	}
	return err
}

func (*streamReader) Close() {}
