package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

// reading is the columns of one side that a run needs. They are known by their positions in the side's schema, which the
// hidden columns follow.
type reading struct {
	node    Node
	columns []int // ascending
	side    *exec.Side
	// payload is those needed for more than finding the key: first the ones that the residual reads, then the ones that
	// leave the join, then the rest. Whoever fetches rows can thus stop early.
	payload         []int
	tested, leaving int // how many of payload are in the first group, and in the first two
}

func ascending(positions []int) []int {
	slices.Sort(positions)
	return slices.Compact(positions)
}

// within returns where each of positions is in list.
func within(list, positions []int) []int {
	places := make(map[int]int, len(list))
	for i, position := range list {
		places[position] = i
	}
	found := make([]int, len(positions))
	for i, position := range positions {
		found[i] = places[position]
	}
	return found
}

func (r *reading) need(positions ...int) {
	for _, position := range positions {
		if position != exec.Absent && !slices.Contains(r.payload, position) {
			r.payload = append(r.payload, position)
		}
	}
}

func (n *joinNode) reading(side int, wanted []int) *reading {
	s := &n.sides[side]
	r := &reading{node: s.Node}
	if s.hidden != nil {
		r.node = newComputeNode(s.Node, append(references(s.Schema(), n.shift(side)), s.hidden...), n.shift(side))
	}
	for _, e := range n.residual {
		for _, position := range e.Columns() {
			if position -= n.shift(side); position >= 0 && position < len(s.Schema()) {
				r.need(position)
			}
		}
	}
	r.tested = len(r.payload)
	for _, c := range wanted {
		r.need(n.from[c][side])
	}
	if s.unmatched != nil {
		r.need(s.Schema().Positions()...)
	}
	r.leaving = len(r.payload)
	if r.need(s.points...); s.unique {
		r.need(s.keys...)
	}
	r.columns = ascending(slices.Concat(r.payload, s.keys))
	r.side = &exec.Side{
		Name: sideNames[side], Schema: r.node.Schema().Select(r.columns), Keys: within(r.columns, s.keys), Rules: s.rules,
		NullsEqual: n.spec.NullsEqual,
	}
	return r
}

// roles holds the side whose order the result does not follow, and streams the other.
func (n *joinNode) roles() (probe, build int) {
	if n.kind == spec.Right {
		return right, left
	}
	return left, right
}

func (n *joinNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	probe, build := n.roles()
	probing, building := n.reading(probe, want.Columns), n.reading(build, want.Columns)
	held, err := exec.NewHeld(n.env, building.side, within(building.columns, building.payload))
	if err != nil {
		return err
	}
	defer held.Release()
	held.Loops = n.loops
	if err = building.node.Run(ctx, Request{Columns: building.columns}, held); err == nil {
		err = n.index(ctx, build, held)
	}
	if err == nil && n.checkBuild != nil {
		err = n.checkBuild()
	}
	join := n.stage(probing, building, want.Columns)
	if join.Held, join.Next = held, sink; err == nil {
		err = join.Start(ctx)
	}
	if err != nil {
		return n.explainRefusal(err, build)
	}
	defer join.Release()

	if want = want.With(probing.columns); n.loops {
		const morselPairs = 4 << 20 // some tens of milliseconds
		want.MorselRows = 1 + morselPairs/max(held.Len(), 1)
	}
	err = n.stream(ctx, probe, probing, want, join)
	report, matched := join.Account()
	if err == nil {
		err = join.Finish(ctx, matched)
	}
	if report.Kind, report.Partial = n.report.Kind, err != nil; probe == right {
		report.Left, report.Right = report.Right, report.Left
	}
	n.report = report
	return err
}

// stage returns the join, less its held side and its sink.
func (n *joinNode) stage(probing, building *reading, wanted []int) *exec.Join {
	probe, build := n.roles()
	join := &exec.Join{
		Kind: n.kind, Probe: probing.side, Fetched: building.leaving, MaxRows: n.spec.MaxRows,
		UnmatchedProbe: n.sides[probe].unmatchedSink(probing.columns), UnmatchedBuild: n.sides[build].unmatchedSink(building.payload),
	}
	if n.kind == spec.Right {
		join.Kind = spec.Left
	}
	for _, c := range wanted {
		join.Columns = append(join.Columns, exec.JoinColumn{
			Field: n.schema[c], Probe: slices.Index(probing.columns, n.from[c][probe]), Build: slices.Index(building.payload, n.from[c][build]),
		})
	}
	if points := n.sides[probe].points; points != nil {
		join.Search = &exec.Search{Probe: within(probing.columns, points), Build: within(building.payload, n.sides[build].points), AsOf: n.asOf}
	}
	if len(n.residual) > 0 {
		tested := probing.payload[:probing.tested]
		join.Residual = &exec.Residual{
			Condition: expr.All(n.residual), Probe: within(probing.columns, tested), Loop: n.loops, BuildName: n.sides[build].Name(),
		}
		for _, position := range tested {
			join.Residual.Layout = append(join.Residual.Layout, position+n.shift(probe))
		}
		for _, position := range building.payload[:building.tested] {
			join.Residual.Layout = append(join.Residual.Layout, position+n.shift(build))
		}
	}
	return join
}

// unmatchedSink returns where the side's unmatched rows go, if anywhere, from batches that have the given columns.
func (s *joinSide) unmatchedSink(columns []int) exec.Sink {
	if s.unmatched == nil {
		return nil
	}
	return &exec.Project{Schema: s.Schema(), From: within(columns, s.Schema().Positions()), Next: s.unmatched.Sink()}
}

func (n *joinNode) index(ctx context.Context, side int, held *exec.Held) error {
	if err := held.Index(ctx); err != nil || !n.sides[side].unique {
		return err
	}
	err := held.CheckUnique(n.spec.Validate)
	if failure, ok := errors.AsType[*spec.Error](err); ok {
		return failure.In(n.sides[side].Name())
	}
	return err
}

// stream runs the probe side into join. To find repeats among its keys, it holds them too.
func (n *joinNode) stream(ctx context.Context, side int, r *reading, want Request, join *exec.Join) error {
	if !n.sides[side].unique {
		return r.node.Run(ctx, want, join)
	}
	keys, err := exec.NewHeld(n.env, r.side, ascending(slices.Clone(r.side.Keys)))
	if err != nil {
		return err
	}
	defer keys.Release()
	if err := r.node.Run(ctx, want, exec.Tee{keys, join}); err != nil {
		return err
	}
	return n.index(ctx, side, keys)
}

func (n *joinNode) explainRefusal(err error, held int) error {
	if failure, ok := errors.AsType[*spec.Error](err); ok && memory.Refused(err) && failure.Place.Path == "" {
		return failure.In(n.sides[held].Name()).
			Hintf("this join holds its %s side in memory: put the smaller input there, or raise --memory-limit", sideNames[held])
	}
	return err
}
