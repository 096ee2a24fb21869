package join

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// run is one run of a join. However it is cut up, each piece is joined in memory by the same prober.
type run struct {
	*Join
	wanted   []int
	filters  *[2]format.Filters // by side
	numbered bool               // the rows of each side end in an ordinal, and the result's in both, for sorting back into order
	merges   bool               // the result ends in the ordinals that the readings have, for merging the parts' rows
	readings [2]*reading        // by side
	spilled  bool
	admitted *atomic.Int64
	rest     *Range // if set, the rows to join, in place of the whole inputs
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
	cut atomic.Bool // a filter has left out rows that could not be counted
}

func (a *account) add(r spec.JoinReport) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.Left, a.Right = a.Left.Plus(r.Left), a.Right.Plus(r.Right)
	a.Rows, a.ManyToMany, a.Similar = a.Rows+r.Rows, a.ManyToMany || r.ManyToMany, r.Similar
}

// Run implements exec.Operator.
func (n *Join) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	return n.newRun(want, false).all(ctx, want, targets{sink, n.Sides[left].unmatchedSink(), n.Sides[right].unmatchedSink()})
}

// RunPiece joins some of the rows, as a given kind, for a caller that puts the pieces together. Each side's unmatched rows end in
// their ordinals, and the result in those of both sides. It is in their order if ordered is set.
func (n *Join) RunPiece(ctx context.Context, kind spec.JoinKind, ordered bool, want exec.Request, sink exec.Sink, unmatched [2]exec.Sink) error {
	r := n.newRun(want, true)
	r.gives, r.keepsOrder = kind, ordered
	return r.all(ctx, want, targets{sink, unmatched[left], unmatched[right]})
}

func (n *Join) newRun(want exec.Request, numbered bool) *run {
	r := &run{Join: n, wanted: want.Columns, gives: n.Kind, admitted: new(atomic.Int64), total: new(account), filters: new([2]format.Filters)}
	for side := range r.filters {
		r.filters[side] = r.passing(side, want.Filters)
	}
	return r.withOrdinals(numbered)
}

// all joins the whole inputs, and sets the node's report.
func (r *run) all(ctx context.Context, want exec.Request, to targets) (err error) {
	n := r.Join
	switch {
	case n.Merge != nil:
		err = r.merged(ctx, to)
	case n.Build == n.Leading:
		err = r.reordered(ctx, to, func(r *run, to targets) error { return r.hashed(ctx, want, to) })
	default:
		err = r.hashed(ctx, want, to)
	}
	r.total.Kind, r.total.Partial = n.Report.Kind, err != nil || r.total.cut.Load()
	r.total.ManyToMany = r.total.ManyToMany && n.FindsManyToMany()
	n.Report = r.total.JoinReport
	return err
}

// withOrdinals returns the run with its readings worked out.
func (r *run) withOrdinals(numbered bool) *run {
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

func (r *run) input(side int, want exec.Request) feed {
	return func(ctx context.Context, sink exec.Sink) error {
		if r.rest != nil {
			source := r.rest.Probe
			if side == r.Build {
				source = r.rest.Build
			}
			if r.numbered {
				sink = &exec.Number{Next: sink}
			}
			return exec.Run(ctx, r.Env, source, sink)
		}
		return r.readings[side].node.Run(ctx, want.With(r.readings[side].columns, r.filters[side]...), sink)
	}
}

func (r *run) newBuildSide(env exec.Env) (*BuildSide, error) {
	building := r.readings[r.Build]
	built, err := NewBuildSide(env, building.side, column.Within(building.columns, building.payload))
	if err == nil {
		built.Loops, built.Collides = r.Loops, r.Algorithm == spec.LoopJoin
	}
	return built, err
}

// joinFeeds joins a piece whose build side fits in memory.
func (r *run) joinFeeds(ctx context.Context, env exec.Env, prober *Prober, build, probe feed) (spec.JoinReport, error) {
	built, err := r.newBuildSide(env)
	if err != nil {
		return spec.JoinReport{}, err
	}
	defer built.Release()
	if err := build(ctx, built); err != nil {
		return spec.JoinReport{}, err
	}
	return r.joinBuilt(ctx, env, prober, built, probe)
}

func (r *run) joinBuilt(ctx context.Context, env exec.Env, prober *Prober, built *BuildSide, probe feed) (_ spec.JoinReport, err error) {
	if err = r.index(ctx, r.Build, built); err == nil && r.CheckBuild != nil {
		err = r.CheckBuild()
	}
	if prober.Build = built; err == nil {
		defer prober.Release()
		err = prober.Start(ctx)
	}
	if err != nil {
		return spec.JoinReport{}, err
	}
	report, matched, err := r.stream(ctx, env, probe, prober)
	if err == nil {
		err = prober.Finish(ctx, matched)
	}
	if r.Build == left {
		report.Left, report.Right = report.Right, report.Left
	}
	return report, err
}

// prober returns the join of a piece, less its build side.
func (r *run) prober(to targets) *Prober {
	probe, build := 1-r.Build, r.Build
	probing, building := r.readings[probe], r.readings[build]
	prober := &Prober{
		BuildName: r.Sides[r.Build].Name(),
		Kind:      r.gives, Probe: probing.side, Fetched: building.leaving, MaxRows: r.Options.MaxRows, Admitted: r.admitted, Next: to[0], Last: to[3],
		UnmatchedProbe: probing.own(probing.columns, to[1+probe]), UnmatchedBuild: building.own(building.payload, to[1+build]),
	}
	if build == left {
		prober.Kind = r.gives.Mirrored()
	}
	fields, from := r.results()
	for i, field := range fields {
		prober.Columns = append(prober.Columns, Column{
			Field: field, Probe: slices.Index(probing.columns, from[i][probe]), Build: slices.Index(building.payload, from[i][build]),
		})
	}
	if r.Search != nil {
		prober.searcher = &searcher{Search: r.Search, asOf: r.AsOf, side: build}
		prober.searcher.layouts[probe], prober.searcher.layouts[build] = probing.columns, building.payload
	}
	if s := r.Similar; s != nil {
		prober.ranking = &ranking{Similar: s, probe: column.Within(probing.columns, s.Positions[probe]), build: column.Within(building.payload, s.Positions[build])}
	}
	if len(r.Residual) > 0 {
		tested := probing.payload[:probing.tested]
		prober.Residual = &Residual{
			Condition: expr.All(r.Residual), Probe: column.Within(probing.columns, tested), Loop: r.Loops,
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

func (r *run) index(ctx context.Context, side int, built *BuildSide) error {
	if err := built.Index(ctx); err != nil || !r.Sides[side].Unique {
		return err
	}
	err := built.CheckUnique(r.Options, r.spilled || r.Merge != nil || r.OnCluster)
	if failure, ok := errors.AsType[*diag.Error](err); ok {
		return failure.In(r.Sides[side].Name())
	}
	return err
}

// stream runs the probe side into join, and returns its Account. To find repeats among its keys, it holds them too.
func (r *run) stream(ctx context.Context, env exec.Env, probe feed, prober *Prober) (report spec.JoinReport, matched column.Bitmap, err error) {
	side := 1 - r.Build
	switch s := &r.Sides[side]; {
	case !s.Unique:
		err = probe(ctx, prober)
	case s.Rereadable && !r.spilled && r.Merge == nil && !r.OnCluster && prober.Build.index.Unique() && !prober.byPairs() && prober.UnmatchedProbe == nil:
		// If each row that matches has a partner of its own, only the others can repeat. So all are held only to name those that do.
		repeats := r.checkKeys(ctx, env, side, func(ctx context.Context, keys exec.Sink) error {
			prober.UnmatchedProbe = keys
			err = probe(ctx, prober)
			return err
		})
		if report, matched = prober.Account(); err == nil && (repeats != nil || report.Left.Matched != report.Right.Matched) {
			err = cmp.Or(r.checkKeys(ctx, env, side, probe), repeats, storage.Changed(s.Name()))
		}
		return report, matched, err
	default:
		err = r.checkKeys(ctx, env, side, func(ctx context.Context, keys exec.Sink) error { return probe(ctx, exec.Tee{keys, prober}) })
	}
	report, matched = prober.Account()
	return report, matched, err
}

// checkKeys fails if a key repeats among some rows of a side.
func (r *run) checkKeys(ctx context.Context, env exec.Env, side int, rows feed) error {
	keys, err := NewBuildSide(env, r.readings[side].side, column.Ascending(slices.Clone(r.readings[side].side.Keys)))
	if err != nil {
		return err
	}
	defer keys.Release()
	if err := rows(ctx, keys); err != nil {
		return err
	}
	return r.index(ctx, side, keys)
}
