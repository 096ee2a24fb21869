// Package physical turns a logical plan into operators. It costs the algorithms that could do each node, chooses one, and
// gives expressions the positions of their columns in place of IDs. Unlike a rule, it may depend on memory and on the device.
package physical

import (
	"context"
	"math"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/cluster"
	"github.com/tenon/tenon/internal/exec/diff"
	"github.com/tenon/tenon/internal/exec/profile"
	"github.com/tenon/tenon/internal/exec/reshape"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/exec/subplan"
	"github.com/tenon/tenon/internal/exec/write"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/optimize/estimate"
	"github.com/tenon/tenon/internal/progress"
	"github.com/tenon/tenon/internal/spec"
)

// Planner makes the plans of one run. Release must follow.
type Planner struct {
	Env   exec.Env
	Notes *diag.Notes
	Watch *progress.Watch
	// Cluster is nil unless the plans are for one.
	Cluster *spec.Cluster
	// AddOutput starts a side output of some of a step's rows, and returns the function that gives its sink in each run.
	AddOutput func(context.Context, *spec.Output, *Step) (func() exec.Sink, error)

	// Joins are in the order in which the query has them.
	Joins    []*Join
	Clusters []*cluster.Cluster
	Programs []*stream.Program
	Diffs    []*diff.Changes

	estimates  estimate.Estimator
	steps      map[logical.Node]*Step
	subplans   map[*logical.Subplan]*subplan.Rows
	recursions map[*logical.Recursive]*subplan.Recursive
	pace       format.Pace // of the latest plan
	releases   []func()
}

// Plan returns the step that gives a node's rows. No rule may change the node afterwards.
func (p *Planner) Plan(ctx context.Context, node logical.Node) (*Step, error) {
	if p.steps == nil {
		p.steps, p.subplans, p.recursions = map[logical.Node]*Step{}, map[*logical.Subplan]*subplan.Rows{}, map[*logical.Recursive]*subplan.Recursive{}
	}
	w := widthOf(node)
	for _, shared := range logical.Subplans(node) {
		w = w.plus(widthOf(shared.Root))
	}
	if err := p.Env.ChargeColumns(w.made, w.bytes); err != nil {
		return nil, err
	}
	defer func(env exec.Env) { p.Env = env }(p.Env)
	p.pace = p.Env.PaceFor(w.widest)
	p.Env = p.Env.At(p.pace)
	return p.plan(ctx, node, math.Inf(1))
}

// Release frees the rows that operators have kept.
func (p *Planner) Release() {
	for _, release := range p.releases {
		release()
	}
	p.Forget()
	p.releases = nil
}

// plan is told how many of the node's first rows are wanted.
func (p *Planner) plan(ctx context.Context, node logical.Node, wanted float64) (_ *Step, err error) {
	expected := p.estimates.Of(node)
	s := &Step{Node: node, env: p.Env, watch: p.Watch, Properties: catalog.Properties{Rows: expected.Rows, Exact: expected.Exact, RowBytes: expected.RowBytes}}
	for _, input := range node.Inputs() {
		step, err := p.plan(ctx, *input, wantedOfInput(node, wanted))
		if err != nil {
			return nil, err
		}
		s.Inputs = append(s.Inputs, step)
	}
	var in input
	if len(s.Inputs) > 0 {
		in = inputOf(s.Inputs[0])
	}
	switch n := node.(type) {
	case *logical.Scan:
		known := n.Table.Properties()
		s.Operator, s.Rereadable = &stream.Scan{Table: n.Table, Positions: n.Positions, Fields: n.Output.Schema(), Pace: p.pace}, known.Rereadable
		s.Unsized = known.Unsized
		s.follow(known, func(c int) int { return n.Positions[c] })
	case *logical.Filter:
		p.filter(s, n, in)
	case *logical.Project:
		project := stream.NewProject(in.Step, in.named(n.Output, n.Values))
		s.Operator = project
		s.follow(in.Properties, project.PositionOf)
	case *logical.Number:
		s.passOrder(&stream.Number{Unary: in.unary()})
	case *logical.Limit:
		s.passOrder(&stream.Limit{Unary: in.unary(), Rows: n.Rows, Offset: n.Offset, Drain: logical.MustFinish(n)})
		limitScan(in.Step, n.Rows+n.Offset)
	case *logical.Shared:
		s.Operator, err = p.shared(ctx, n)
	case *logical.Recursive:
		s.Operator = p.recursive(s, n)
	case *logical.Working:
		s.Operator = p.recursion(n.Of).Working(n.All)
	case *logical.Sort:
		p.sort(s, n, in)
	case *logical.Sample:
		s.passOrder(p.sample(n, in))
	case *logical.Union:
		p.union(s, n)
	case *logical.Join:
		err = p.join(ctx, s, n, wanted)
	case *logical.Aggregate:
		s.Operator = p.aggregate(n, in)
	case *logical.Window:
		p.window(s, n, in)
	case *logical.Unnest:
		s.Operator = p.unnest(n, in)
	case *logical.Unpivot:
		s.Operator = &stream.Unpivot{
			Unary: in.unary(), Env: p.Env, Kept: in.positions(n.Kept), Stacked: in.positions(n.Stacked), Labels: n.Stacked.Schema().Names(), Fields: n.Columns().Schema(),
		}
	case *logical.Pivot:
		s.Operator = reshape.NewPivot(p.Env, in.Step, n.Keys.Schema())
	case *logical.Transpose:
		s.Operator = reshape.NewTranspose(p.Env, in.Step, n.Header, n.FirstName, n.SafeNames, n.Cell)
	case *logical.Program:
		program := &stream.Program{Unary: in.unary(), Env: p.Env, Statements: n.Statements, Errors: n.Errors, Rereads: n.Rereads}
		s.Operator, p.Programs = program, append(p.Programs, program)
	case *logical.Changes:
		s.Operator = p.changes(n, in)
	case *logical.Cluster:
		clusters := &cluster.Cluster{Unary: in.unary(), Env: p.Env, Keys: in.positions(n.Keys), Similar: in.positions(n.Similar), MinScore: n.MinScore, Fields: n.Columns().Schema()}
		s.passOrder(clusters)
		p.Clusters = append(p.Clusters, clusters)
	case *logical.Profile:
		s.Operator = &profile.Profile{Unary: in.unary(), Env: p.Env, Keys: in.positions(n.Keys), Fields: n.Output.Schema(), IsFile: in.Files() != nil}
	case *logical.Describe:
		s.Operator = &write.Describe{Unary: in.unary(), Env: p.Env, Fields: n.Output.Schema(), ReadsRows: n.ReadsRows}
	}
	if keeper, ok := s.Operator.(interface{ Release() }); ok {
		p.releases = append(p.releases, keeper.Release)
	}
	p.steps[node] = s
	return s, err
}

// wantedOfInput returns how many of its inputs' first rows a node is likely to read, if so many of its own are wanted.
func wantedOfInput(node logical.Node, wanted float64) float64 {
	if limit, ok := node.(*logical.Limit); ok {
		return min(wanted, float64(limit.Rows)) + float64(limit.Offset)
	} else if logical.Blocks(node) {
		return math.Inf(1)
	}
	return wanted
}
