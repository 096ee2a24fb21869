package join

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/spill"
)

// joinBlocks runs the probe part against each block of a build part. Only after the last is it known which probe rows
// stand alone; they are then joined to nothing.
func (r *run) joinBlocks(ctx context.Context, to targets, part *buildPart, probe spill.Partition, last bool) error {
	rows := probe.Rows()
	words := column.BitmapWords(rows)
	bits, err := memory.Zeros[uint64](r.Env.Pool, 3*words)
	if err != nil {
		return err
	}
	defer memory.Free(r.Env.Pool, bits)
	alone, tried, missed := column.Bitmap(bits[:words]).Filled(rows), column.Bitmap(bits[words:]).Filled(rows), bits[2*words:]
	probes := r.partition(1-r.Build, probe, true)
	marked := func(bits column.Bitmap, set bool) feed {
		return func(ctx context.Context, sink exec.Sink) error {
			return probes(ctx, &exec.Marked{Bits: bits, Set: set, Next: sink})
		}
	}
	// With --nulls-equal, a row with an empty key need not stand alone, so those are counted in a pass that tries every row.
	winners, empty, err := r.closestBlocks(ctx, part.blocks, probes, rows)
	if err != nil {
		return err
	}
	defer memory.Free(r.Env.Pool, winners)
	for i := range part.blocks {
		for row, winner := range winners {
			if tried.Clear(row); int(winner) == i+1 {
				tried.Set(row)
			}
		}
		clear(missed)
		prober := r.prober(to).OfBlock(exec.Mark(missed), r.Build == left)
		report, err := r.joinBlock(ctx, prober, &part.blocks[i], marked(tried, true), last)
		if err != nil {
			return err
		}
		for w := range alone {
			alone[w] &= missed[w] | ^tried[w]
		}
		empty, *r.probeSide(&report) = max(empty, r.probeSide(&report).EmptyKeys), spec.SideReport{}
		r.total.add(report)
	}

	nothing, prober := r.partition(r.Build, nil, false), r.prober(to)
	report, err := r.joinFeeds(ctx, r.Env, prober, nothing, marked(alone, true))
	if err == nil && prober.Kind == spec.Semi && r.Build == right { // a row that matched is one that an anti join with nothing keeps
		prober = r.prober(to)
		prober.Kind, prober.UnmatchedProbe = spec.Anti, nil
		var matches spec.JoinReport
		matches, err = r.joinFeeds(ctx, r.Env, prober, nothing, marked(alone, false))
		report.Rows = matches.Rows
	}
	probed := r.probeSide(&report)
	probed.Rows, probed.Matched, probed.EmptyKeys = int64(rows), int64(rows)-probed.Unmatched, empty
	whole := part.rows
	part.matches += probed.Matched
	report.ManyToMany = whole.Repeats() && part.matches > 1 && !prober.byPairs()
	r.total.add(report)
	if err == nil && whole.Repeats() && r.Sides[r.Build].Unique { // no block had two of them, so there are few
		return r.checkKeys(ctx, r.Env, r.Build, r.partition(r.Build, whole, false))
	}
	return err
}

func (n *Join) probeSide(report *spec.JoinReport) *spec.SideReport {
	if n.Build == left {
		return &report.Right
	}
	return &report.Left
}

// closestBlocks returns, for an as-of join, the block in which each probe row has its match, counting from 1, or 0.
// It also counts the probe rows that have empty keys.
func (r *run) closestBlocks(ctx context.Context, blocks []buildBlock, probes feed, rows int) (_ []int32, empty int64, err error) {
	if r.AsOf == nil {
		return nil, 0, nil
	}
	closest := &Closest{Rule: r.AsOf}
	if closest.Coordinates, err = memory.Zeros[column.Coordinate](r.Env.Pool, rows); err != nil {
		return nil, 0, err
	}
	defer memory.Free(r.Env.Pool, closest.Coordinates)
	if closest.Winners, err = memory.Zeros[int32](r.Env.Pool, rows); err != nil {
		return nil, 0, err
	}
	for i := 0; i < len(blocks) && err == nil; i++ {
		prober := r.prober(targets{closest})
		at := func(side int) int { return slices.Index(prober.searcher.layouts[side], r.Search.columns(side)[0]) }
		coordinate := prober.Probe.Schema[at(1-r.Build)]
		prober.Kind, prober.MaxRows, prober.Admitted, prober.Fetched = spec.Inner, nil, new(atomic.Int64), len(r.readings[r.Build].payload)
		prober.Columns = []Column{
			{Field: coordinate, Probe: at(1 - r.Build), Build: exec.Absent},
			{Field: coordinate, Probe: exec.Absent, Build: at(r.Build)},
			{Field: exec.OrdinalField, Probe: len(prober.Probe.Schema), Build: exec.Absent},
		}
		closest.Block++
		var report spec.JoinReport
		report, err = r.joinFeeds(ctx, r.Env, prober, r.partition(r.Build, blocks[i].rows, false), probes)
		empty = r.probeSide(&report).EmptyKeys
	}
	return closest.Winners, empty, err
}
