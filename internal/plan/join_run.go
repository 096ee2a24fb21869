package plan

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
)

// joinRun is one run of a join. However it is cut up, each piece is joined in memory by the same stage.
type joinRun struct {
	*joinNode
	wanted   []int
	bounds   *[2][]format.Bound // by side
	numbered bool               // the rows of each side end in an ordinal, and the result's in both, for sorting back into order
	readings [2]*reading        // by side
	spilled  bool
	admitted *atomic.Int64
	rest     *join.Range // if set, the rows to join, in place of the whole inputs
	total    *account
	// In a task, gives is the kind of join to make of its rows, and keepsOrder says that numbered rows must still leave in order.
	gives      spec.JoinKind
	keepsOrder bool
}

// targets are where a piece's rows go: the result, then each side's unmatched rows, then the result's rows that only the
// build side has if they are to go elsewhere. All but the first may be nil.
type targets [4]exec.Sink

// account adds up the pieces' reports.
type account struct {
	mutex sync.Mutex
	spec.JoinReport
}

func (a *account) add(r spec.JoinReport) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.Left, a.Right = a.Left.Plus(r.Left), a.Right.Plus(r.Right)
	a.Rows, a.ManyToMany = a.Rows+r.Rows, a.ManyToMany || r.ManyToMany
}

func (n *joinNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	return n.newRun(want, false).all(ctx, want, targets{sink, n.sides[left].unmatched.Sink(), n.sides[right].unmatched.Sink()})
}

func (n *joinNode) newRun(want Request, numbered bool) *joinRun {
	r := &joinRun{joinNode: n, wanted: want.Columns, gives: n.kind, admitted: new(atomic.Int64), total: new(account), bounds: new([2][]format.Bound)}
	for side := range r.bounds {
		r.bounds[side] = n.sideBounds(side, want.Bounds)
	}
	return r.withOrdinals(numbered)
}

// all joins the whole inputs, and sets the node's report.
func (r *joinRun) all(ctx context.Context, want Request, to targets) (err error) {
	n, skipped := r.joinNode, r.env.Skipped.Load()
	switch {
	case n.merge != nil:
		err = r.merged(ctx, to)
	case n.reorders():
		err = r.reordered(ctx, to, func(r *joinRun, to targets) error { return r.hashed(ctx, want, to) })
	default:
		err = r.hashed(ctx, want, to)
	}
	r.total.Kind, r.total.Partial = n.report.Kind, err != nil || n.takesBounds() && n.env.Skipped.Load() > skipped && r.bounded()
	n.report = r.total.JoinReport
	return err
}

func (r *joinRun) bounded() bool { return len(r.bounds[left])+len(r.bounds[right]) > 0 }

// withOrdinals returns the run with its readings worked out.
func (r *joinRun) withOrdinals(numbered bool) *joinRun {
	other := *r
	other.numbered = numbered
	for side := range other.readings {
		other.readings[side] = r.reading(side, r.wanted, numbered)
	}
	return &other
}

// feed pushes some rows of a side into a sink.
type feed func(context.Context, exec.Sink) error

func feedOf(env exec.Env, source format.Source) feed {
	return func(ctx context.Context, sink exec.Sink) error { return exec.Run(ctx, env, source, sink) }
}

func (r *joinRun) input(side int, want Request) feed {
	return func(ctx context.Context, sink exec.Sink) error {
		if r.rest != nil {
			source := r.rest.Probe
			if side == r.build {
				source = r.rest.Build
			}
			if r.numbered {
				sink = &exec.Number{Next: sink}
			}
			return exec.Run(ctx, r.env, source, sink)
		}
		return r.readings[side].node.Run(ctx, want.With(r.readings[side].columns, r.bounds[side]...), sink)
	}
}

func (r *joinRun) newHeld(env exec.Env) (*join.BuildSide, error) {
	building := r.readings[r.build]
	held, err := join.NewBuildSide(env, building.side, within(building.columns, building.payload))
	if err == nil {
		held.Loops = r.loops
	}
	return held, err
}

// joinFeeds joins a piece whose build side fits in memory.
func (r *joinRun) joinFeeds(ctx context.Context, env exec.Env, prober *join.Prober, build, probe feed) (spec.JoinReport, error) {
	held, err := r.newHeld(env)
	if err != nil {
		return spec.JoinReport{}, err
	}
	defer held.Release()
	if err := build(ctx, held); err != nil {
		return spec.JoinReport{}, err
	}
	return r.joinHeld(ctx, env, prober, held, probe)
}

func (r *joinRun) joinHeld(ctx context.Context, env exec.Env, prober *join.Prober, held *join.BuildSide, probe feed) (_ spec.JoinReport, err error) {
	if err = r.index(ctx, r.build, held); err == nil && r.checkBuild != nil {
		err = r.checkBuild()
	}
	if prober.Build = held; err == nil {
		err = prober.Start(ctx)
	}
	if err != nil {
		return spec.JoinReport{}, err
	}
	defer prober.Release()
	err = r.stream(ctx, env, probe, prober)
	report, matched := prober.Account()
	if err == nil {
		err = prober.Finish(ctx, matched)
	}
	if r.build == left {
		report.Left, report.Right = report.Right, report.Left
	}
	return report, err
}

// stage returns the join of a piece, less its held side.
func (r *joinRun) stage(to targets) *join.Prober {
	probe, build := 1-r.build, r.build
	probing, building := r.readings[probe], r.readings[build]
	prober := &join.Prober{
		Kind: r.gives, Probe: probing.side, Fetched: building.leaving, MaxRows: r.spec.MaxRows, Admitted: r.admitted, Next: to[0], Last: to[3],
		UnmatchedProbe: probing.own(probing.columns, to[1+probe]), UnmatchedBuild: building.own(building.payload, to[1+build]),
	}
	if mirror, ok := map[spec.JoinKind]spec.JoinKind{spec.Left: spec.Right, spec.Right: spec.Left}[r.gives]; ok && build == left {
		prober.Kind = mirror
	}
	fields, from := r.results()
	for i, field := range fields {
		prober.Columns = append(prober.Columns, join.Column{
			Field: field, Probe: slices.Index(probing.columns, from[i][probe]), Build: slices.Index(building.payload, from[i][build]),
		})
	}
	if points := r.sides[probe].points; points != nil {
		prober.Search = &join.Search{Probe: within(probing.columns, points), Build: within(building.payload, r.sides[build].points), AsOf: r.asOf}
	}
	if len(r.residual) > 0 {
		tested := probing.payload[:probing.tested]
		prober.Residual = &join.Residual{
			Condition: expr.All(r.residual), Probe: within(probing.columns, tested), Loop: r.loops, BuildName: r.sides[build].Name(),
		}
		for _, position := range tested {
			prober.Residual.Layout = append(prober.Residual.Layout, position+r.shift(probe))
		}
		for _, position := range building.payload[:building.tested] {
			prober.Residual.Layout = append(prober.Residual.Layout, position+r.shift(build))
		}
	}
	return prober
}

func (r *joinRun) index(ctx context.Context, side int, held *join.BuildSide) error {
	if err := held.Index(ctx); err != nil || !r.sides[side].unique {
		return err
	}
	err := held.CheckUnique(r.spec.Validate, r.spilled || r.merge != nil || r.cluster != nil)
	if failure, ok := errors.AsType[*spec.Error](err); ok {
		return failure.In(r.sides[side].Name())
	}
	return err
}

// stream runs the probe side into join. To find repeats among its keys, it holds them too.
func (r *joinRun) stream(ctx context.Context, env exec.Env, probe feed, prober *join.Prober) error {
	side := 1 - r.build
	if !r.sides[side].unique {
		return probe(ctx, prober)
	}
	return r.checkKeys(ctx, env, side, func(ctx context.Context, keys exec.Sink) error { return probe(ctx, exec.Tee{keys, prober}) })
}

// checkKeys fails if a key repeats among some rows of a side.
func (r *joinRun) checkKeys(ctx context.Context, env exec.Env, side int, rows feed) error {
	keys, err := join.NewBuildSide(env, r.readings[side].side, ascending(slices.Clone(r.readings[side].side.Keys)))
	if err != nil {
		return err
	}
	defer keys.Release()
	if err := rows(ctx, keys); err != nil {
		return err
	}
	return r.index(ctx, side, keys)
}
