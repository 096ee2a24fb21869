// Package plan binds a query to its inputs, and decides how it runs.
package plan

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/output"
	"github.com/tenon/tenon/internal/progress"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Request says what is wanted of a node's rows.
type Request = format.Request

// Node is a verb whose columns are known.
type Node interface {
	Schema() column.Schema
	// Name tells the node's rows apart in a message.
	Name() string
	// Run pushes the rows into sink.
	Run(ctx context.Context, want Request, sink exec.Sink) error
}

// Plan owns the inputs and outputs of one run. Close must follow, whatever happens.
type Plan struct {
	Inputs  *files.Catalog
	Outputs *output.Set

	env         exec.Env
	places      *storage.Places
	joins       []*joinNode
	programs    []*programNode
	notes       *spec.Notes
	releases    []func() // of what outlasts one run of a node
	accountable bool
	settings    spec.Settings // the run's; those of env may differ from verb to verb
	watch       *progress.Watch

	// A verb whose columns depend on its rows reads them as it is bound, unless it is unread, since the plan is only to be
	// shown, or sideways, since its cells go straight to an output.
	unread, sideways spec.Query
	// plainNames is the query whose rows go straight to a format that allows only plain names.
	plainNames spec.Query
	// unordered is the query whose rows may come in any order.
	unordered spec.Query

	// spread is nil unless the plan is for a cluster.
	spread *Spread

	// While binding:
	steps      []*step // that no other has taken as an input yet; in the end, only the root
	wantedRows float64 // of the current verb's
}

// New returns an empty plan. With accountable, every join counts all its rows, however few are wanted.
func New(env exec.Env, accountable bool) *Plan {
	p := &Plan{env: env, settings: env.Settings, places: env.Store.Places(env.Pool), notes: new(spec.Notes), accountable: accountable, wantedRows: math.Inf(1)}
	p.Inputs = files.New(env, p.places, p.notes, nil)
	p.Outputs = output.New(env, p.places, p.notes, p.Inputs)
	return p
}

// OnlyShow says, before Bind, that the query's plan is wanted and its rows are not.
func (p *Plan) OnlyShow(query spec.Query) { p.unread = query }

// Aim says, before Bind, that the query's rows go only to an output or, if that is nil, are only counted.
func (p *Plan) Aim(query spec.Query, to *spec.Output) {
	if to != nil {
		f, _ := output.FormatOf(to)
		if f.PlainNames {
			p.plainNames = query
		}
		if f.CreateCells == nil || output.IsFolder(to) {
			return
		}
	}
	p.sideways = query
}

// Bind opens a query's inputs and side outputs, and finds every fault that needs no rows to be read.
func (p *Plan) Bind(ctx context.Context, query spec.Query) (Node, error) {
	if p.env.Settings.Unordered && p.cluster() == nil { // a cluster keeps no order that it does not need
		p.unordered = lastToOrder(query)
	}
	node, err := p.bind(ctx, query)
	if err != nil {
		return nil, err
	}
	return node, p.Inputs.CheckSharedTypes()
}

func (p *Plan) bind(ctx context.Context, query spec.Query) (Node, error) {
	defer func(wanted float64, settings spec.Settings) { p.wantedRows, p.env.Settings = wanted, settings }(p.wantedRows, p.env.Settings)
	switch q := query.(type) {
	case *spec.Head:
		p.wantedRows = min(p.wantedRows, float64(q.Rows))
	case *spec.Sort, *spec.Describe, *spec.Group, *spec.Window, *spec.Fill, *spec.Dedup, *spec.Sample, *spec.Pivot, *spec.Transpose:
		p.wantedRows = math.Inf(1)
	}
	p.sizeBatches()
	earlier := len(p.steps)
	node, err := p.bindVerb(ctx, query)
	if failure, ok := errors.AsType[*spec.Error](err); ok {
		failure.Within = append(failure.Within, query)
	}
	if err != nil {
		return nil, err
	}
	return p.push(node, earlier), nil
}

// push makes a step of node, whose inputs are the steps from the given one on.
func (p *Plan) push(node Node, firstInput int) *step {
	s := &step{Node: node, env: p.env, watch: p.watch, inputs: slices.Clone(p.steps[firstInput:]), traits: traitsOf(node)}
	p.steps = append(p.steps[:firstInput], s)
	return s
}

func (p *Plan) bindVerb(ctx context.Context, query spec.Query) (Node, error) {
	if p.spread != nil && p.spread.gathered[query] != nil {
		return p.spread.gathered[query], nil
	}
	switch q := query.(type) {
	case *spec.Scan:
		return p.Inputs.Open(ctx, p.env, q)
	case *spec.Values:
		return catalog.NewValues(p.env, q), nil
	case *spec.Concat:
		return p.bindConcat(ctx, q)
	case *spec.Head:
		return p.bindHead(ctx, q)
	case *spec.Describe:
		input, err := p.bind(ctx, q.Input)
		return &describeNode{p.env, input}, err
	case *spec.Filter:
		return p.bindFilter(ctx, q)
	case *spec.Select:
		return p.bindSelect(ctx, q)
	case *spec.Sort:
		return p.bindSort(ctx, q)
	case *spec.Cross:
		return p.bindCross(ctx, q)
	case *spec.Join:
		return p.bindJoin(ctx, q)
	case *spec.Stream:
		return p.Inputs.OpenStream(ctx, q)
	case *spec.Group:
		return p.bindGroup(ctx, q)
	case *spec.Window:
		return p.bindWindow(ctx, q)
	case *spec.Fill:
		return p.bindFill(ctx, q)
	case *spec.Dedup:
		return p.bindDedup(ctx, q)
	case *spec.Sample:
		return p.bindSample(ctx, q)
	case *spec.Merge:
		return p.bindMerge(ctx, q)
	case *spec.Explode:
		return p.bindExplode(ctx, q)
	case *spec.Pivot:
		return p.bindPivot(ctx, q)
	case *spec.Unpivot:
		return p.bindUnpivot(ctx, q)
	case *spec.Transpose:
		return p.bindTranspose(ctx, q)
	case *spec.Rewrite:
		return p.bindRewrite(ctx, q)
	case *spec.Present:
		return p.bindPresent(ctx, q)
	case *spec.Lookup:
		return p.bindLookup(ctx, q)
	}
	return nil, spec.Errorf(spec.UsageError, "the query has no input")
}

// Execute runs root into sink and into every output. Where an output guessed a text column's type wrongly, it runs root a
// second time for that output alone, so sink must be fresh on each call. A nil sink drops the rows.
func (p *Plan) Execute(ctx context.Context, root Node, columns []int, sink func() exec.Sink) error {
	err := p.execute(ctx, root, columns, sink, p.Outputs.Outputs())
	for i := 0; i < len(p.programs) && err == nil; i++ {
		err = p.programs[i].writeAside(ctx, p)
	}
	return err
}

// runNow runs all of a node while the plan is being bound. The outputs from the given one on are those of its joins.
func (p *Plan) runNow(ctx context.Context, node Node, sink exec.Sink, firstOutput int) error {
	return p.execute(ctx, node, node.Schema().Positions(), Once(sink), p.Outputs.Outputs()[firstOutput:])
}

// Once returns a function that gives sink on its first call, and nil on later ones.
func Once(sink exec.Sink) func() exec.Sink {
	return func() (first exec.Sink) {
		first, sink = sink, nil
		return first
	}
}

// Close releases the inputs, and discards outputs that were not committed.
func (p *Plan) Close() {
	p.Release()
	p.Inputs.CloseInputs()
	p.Outputs.Discard()
	p.places.Close()
}

// Release frees the rows that nodes have kept.
func (p *Plan) Release() {
	for _, release := range p.releases {
		release()
	}
	p.releases = nil
	p.Outputs.Release()
	p.Inputs.Release()
}

// Watch reports the run's progress, if its settings ask for that, until stop returns. It must come before Bind.
func (p *Plan) Watch() (stop func()) {
	p.watch, stop = progress.Start(p.env)
	p.Inputs = files.New(p.env, p.places, p.notes, p.watch)
	p.Outputs = output.New(p.env, p.places, p.notes, p.Inputs)
	return stop
}

func (p *Plan) execute(ctx context.Context, root Node, columns []int, sink func() exec.Sink, outputs []*output.Output) error {
	return p.Outputs.Run(ctx, outputs, func() error {
		return root.Run(ctx, Request{Columns: columns}, cmp.Or[exec.Sink](sink(), new(exec.Count)))
	})
}

// Rows describes a node to an output.
func (p *Plan) Rows(node Node) output.Rows {
	return output.Rows{
		Relation: node, Order: traitsOf(node).order, Cells: isCells(node), IsResult: len(p.steps) == 1 && node == Node(p.steps[0]),
		ResolveKeys: func(names []string) ([]int, error) { return p.resolveKeys(node, names) },
	}
}

// isCells reports whether a node gives batches of format.CellSchema.
func isCells(rows Node) bool {
	transposed, ok := rows.(*step).Node.(*transposeNode)
	return ok && transposed.schema == nil
}

// MustFinish reports whether stopping early would lose a check, or rows that are set aside.
func (p *Plan) MustFinish() bool {
	return p.setsAside(0) || slices.ContainsFunc(p.joins, (*joinNode).mustFinish)
}
