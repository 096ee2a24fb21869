package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

// reading is the columns of one side that a run needs.
type reading struct {
	columns []int // positions in the side's schema, ascending
	side    *exec.Side
	payload []int // positions in columns: those that are needed for more than matching
}

func ascending(positions []int) []int {
	slices.Sort(positions)
	return slices.Compact(positions)
}

// within returns where each of positions is in the ascending list.
func within(list, positions []int) []int {
	found := make([]int, len(positions))
	for i, position := range positions {
		found[i], _ = slices.BinarySearch(list, position)
	}
	return found
}

func (n *joinNode) reading(side int, wanted []int) reading {
	s := &n.sides[side]
	var payload []int
	for _, c := range wanted {
		if position := n.from[c][side]; position != exec.Absent {
			payload = append(payload, position)
		}
	}
	if s.unmatched != nil {
		payload = s.Schema().Positions()
	}
	if s.unique {
		payload = append(payload, s.keys...)
	}
	payload = ascending(payload)
	columns := ascending(slices.Concat(payload, s.keys))
	return reading{columns, &exec.Side{
		Name: sideNames[side], Schema: s.Schema().Select(columns), Keys: within(columns, s.keys), Rules: s.rules,
		NullsEqual: n.spec.NullsEqual,
	}, within(columns, payload)}
}

// Run holds the side whose order the result does not follow, and streams the other.
func (n *joinNode) Run(ctx context.Context, columns []int, sink exec.Sink) error {
	probe, build, kind := left, right, n.kind
	if kind == spec.Right {
		probe, build, kind = right, left, spec.Left
	}
	probing, building := n.reading(probe, columns), n.reading(build, columns)
	held, err := exec.NewHeld(n.env, building.side, building.payload)
	if err != nil {
		return err
	}
	defer held.Release()
	if err = n.sides[build].Run(ctx, building.columns, held); err == nil {
		err = n.index(ctx, build, held)
	}
	if err != nil {
		return n.explainRefusal(err, build)
	}

	join := &exec.Join{
		Kind: kind, Probe: probing.side, Held: held, MaxRows: n.spec.MaxRows, Next: sink,
		UnmatchedProbe: n.sides[probe].unmatched.Sink(), UnmatchedBuild: n.sides[build].unmatched.Sink(),
	}
	for _, c := range columns {
		made := exec.JoinColumn{Field: n.schema[c], Probe: exec.Absent, Build: exec.Absent}
		if position := n.from[c][probe]; position != exec.Absent {
			made.Probe = slices.Index(probing.columns, position)
		}
		if position := n.from[c][build]; position != exec.Absent {
			made.Build = slices.Index(building.payload, slices.Index(building.columns, position))
		}
		join.Columns = append(join.Columns, made)
	}
	if err := join.Start(); err != nil {
		return err
	}
	defer join.Release()
	err = n.stream(ctx, probe, probing, join)
	report, matched := join.Account()
	if err == nil {
		err = join.Finish(ctx, matched)
	}
	if report.Kind, report.Partial = n.kind, err != nil; probe == right {
		report.Left, report.Right = report.Right, report.Left
	}
	n.report = report
	return err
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
func (n *joinNode) stream(ctx context.Context, side int, r reading, join *exec.Join) error {
	if !n.sides[side].unique {
		return n.sides[side].Run(ctx, r.columns, join)
	}
	keys, err := exec.NewHeld(n.env, r.side, ascending(slices.Clone(r.side.Keys)))
	if err != nil {
		return err
	}
	defer keys.Release()
	if err := n.sides[side].Run(ctx, r.columns, exec.Tee{keys, join}); err != nil {
		return err
	}
	return n.index(ctx, side, keys)
}

func (n *joinNode) explainRefusal(err error, held int) error {
	if failure, ok := errors.AsType[*spec.Error](err); ok && memory.Refused(err) && failure.Place.Path == "" {
		return failure.In(n.sides[held].Name()).Hintf("this join holds its %s side in memory: put the smaller input there, or raise --memory-limit",
			sideNames[held])
	}
	return err
}
