package plan

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

type scanNode struct {
	env    exec.Env
	spec   *spec.Scan
	input  *storage.Input
	table  format.Table
	schema column.Schema // with the declared types
}

func (p *Plan) bindScan(ctx context.Context, scan *spec.Scan) (Node, error) {
	in, err := p.open(ctx, scan)
	if err != nil {
		return nil, err
	}
	f, err := inputFormat(ctx, in, scan.Options.Format)
	if err != nil {
		return nil, err
	}
	table, err := f.Open(ctx, p.env, in, scan.Options)
	if err != nil {
		return nil, err
	}
	if err := p.adopt(ctx, scan, table); err != nil {
		return nil, err
	}
	if f.Typed && !f.ReadsText && len(scan.Options.Nulls) > 0 {
		p.notef("%s: --null does not apply to %s, which marks its own nulls", scan.Path, f.Name)
	}
	n := &scanNode{p.env, scan, in, table, slices.Clone(table.Schema())}
	p.scans = append(p.scans, n)
	for _, declared := range scan.Options.Types {
		t, err := column.ParseType(declared.Type)
		if err != nil {
			return nil, &spec.Error{Kind: spec.UsageError, Column: declared.Column, Problem: err.Error()}
		}
		if declared.Shared && len(candidates(n.schema, declared.Column)) == 0 {
			continue
		}
		position, err := p.resolve(n, declared.Column)
		if err != nil {
			return nil, err
		}
		if t.Kind.Styles() != 0 {
			n.schema[position].Type.Spelling.Want()
		}
		n.schema[position].Type = t
	}
	return n, nil
}

// open spools a stream that the query reads twice.
func (p *Plan) open(ctx context.Context, scan *spec.Scan) (in *storage.Input, err error) {
	if in, ok := p.inputs[scan]; ok {
		return in, p.env.Store.Spool(ctx, in)
	}
	if scan.Reader != nil {
		in, err = storage.Stream(scan.Path, scan.Reader)
	} else {
		in, err = p.env.Store.Open(scan.Path)
	}
	if err != nil {
		return nil, err
	}
	p.inputs[scan] = in
	return in, nil
}

// checkSharedTypes refuses a type declared for a column that no input has.
func (p *Plan) checkSharedTypes() error {
	for _, scan := range p.scans {
		for _, declared := range scan.spec.Options.Types {
			has := func(n *scanNode) bool { return len(candidates(n.schema, declared.Column)) > 0 }
			if !slices.ContainsFunc(p.scans, has) {
				return missingColumn(scan, declared.Column)
			}
		}
	}
	return nil
}

func (n *scanNode) Schema() column.Schema { return n.schema }
func (n *scanNode) Name() string          { return n.spec.Path }

func (n *scanNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	want.Bounds = slices.DeleteFunc(slices.Clone(want.Bounds), func(b format.Bound) bool {
		return !n.schema[b.Column].Type.Equal(n.table.Schema()[b.Column].Type)
	})
	source, err := n.table.Scan(want)
	if err != nil {
		return err
	}
	if len(n.spec.Options.Types) > 0 {
		schema := n.schema.Select(want.Columns)
		sink = &exec.Project{Source: n.table.Schema().Select(want.Columns), Schema: schema, From: schema.Positions(), Next: sink, Hint: "change --types"}
	}
	return exec.Run(ctx, n.env, source, sink)
}

type valuesNode struct {
	env  exec.Env
	spec *spec.Values
}

func (n *valuesNode) Schema() column.Schema { return n.spec.Schema }
func (n *valuesNode) Name() string          { return "the table" }

func (n *valuesNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	return exec.Run(ctx, n.env, exec.Batches(n.spec.Batches(n.env.Settings.BatchRows), want.Columns), sink)
}
