package plan

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/spill"
)

// joinBlocks runs the probe part against each block of a build part. Only after the last is it known which probe rows
// stand alone; they are then joined to nothing.
func (r *joinRun) joinBlocks(ctx context.Context, to targets, blocks []spill.Partition, probe spill.Partition) error {
	rows := probe.Rows()
	words := column.BitmapWords(rows)
	bits, err := memory.Zeros[uint64](r.env.Pool, 3*words)
	if err != nil {
		return err
	}
	defer memory.Free(r.env.Pool, bits)
	alone, tried, missed := column.Bitmap(bits[:words]).Filled(rows), column.Bitmap(bits[words:]).Filled(rows), bits[2*words:]
	probes := r.spool(1-r.build, probe, true)
	marked := func(bits column.Bitmap, set bool) feed {
		return func(ctx context.Context, sink exec.Sink) error {
			return probes(ctx, &join.Marked{Bits: bits, Set: set, Next: sink})
		}
	}
	// With --nulls-equal, a row with an empty key need not stand alone, so those are counted in a pass that tries every row.
	winners, empty, err := r.closestBlocks(ctx, blocks, probes, rows)
	if err != nil {
		return err
	}
	defer memory.Free(r.env.Pool, winners)
	for i, block := range blocks {
		for row, winner := range winners {
			if tried.Clear(row); int(winner) == i+1 {
				tried.Set(row)
			}
		}
		clear(missed)
		prober := r.stage(to).OfBlock(join.Mark(missed), r.build == left)
		report, err := r.joinFeeds(ctx, r.env, prober, r.spool(r.build, block, false), marked(tried, true))
		if err != nil {
			return err
		}
		for w := range alone {
			alone[w] &= missed[w] | ^tried[w]
		}
		empty, *r.probeSide(&report) = max(empty, r.probeSide(&report).EmptyKeys), spec.SideReport{}
		r.total.add(report)
	}

	nothing, prober := r.spool(r.build, nil, false), r.stage(to)
	report, err := r.joinFeeds(ctx, r.env, prober, nothing, marked(alone, true))
	if err == nil && prober.Kind == spec.Semi && r.build == right { // a row that matched is one that an anti join with nothing keeps
		prober = r.stage(to)
		prober.Kind, prober.UnmatchedProbe = spec.Anti, nil
		var matches spec.JoinReport
		matches, err = r.joinFeeds(ctx, r.env, prober, nothing, marked(alone, false))
		report.Rows = matches.Rows
	}
	probed := r.probeSide(&report)
	probed.Rows, probed.Matched, probed.EmptyKeys = int64(rows), int64(rows)-probed.Unmatched, empty
	whole := slices.Concat(blocks...)
	report.ManyToMany = whole.Repeats() && probed.Matched > 1 && prober.Search == nil && prober.Residual == nil
	r.total.add(report)
	if err == nil && whole.Repeats() && r.sides[r.build].unique { // no block had two of them, so there are few
		return r.checkKeys(ctx, r.env, r.build, r.spool(r.build, whole, false))
	}
	return err
}

func (n *joinNode) probeSide(report *spec.JoinReport) *spec.SideReport {
	if n.build == left {
		return &report.Right
	}
	return &report.Left
}

// closestBlocks returns, for an as-of join, the block in which each probe row has its match, counting from 1, or 0.
// It also counts the probe rows that have empty keys.
func (r *joinRun) closestBlocks(ctx context.Context, blocks []spill.Partition, probes feed, rows int) (_ []int32, empty int64, err error) {
	if r.asOf == nil {
		return nil, 0, nil
	}
	closest := &join.Closest{Rule: r.asOf}
	if closest.Points, err = memory.Zeros[column.Point](r.env.Pool, rows); err != nil {
		return nil, 0, err
	}
	defer memory.Free(r.env.Pool, closest.Points)
	if closest.Winners, err = memory.Zeros[int32](r.env.Pool, rows); err != nil {
		return nil, 0, err
	}
	for i := 0; i < len(blocks) && err == nil; i++ {
		prober := r.stage(targets{closest})
		point := prober.Probe.Schema[prober.Search.Probe[0]]
		prober.Kind, prober.MaxRows, prober.Admitted, prober.Fetched = spec.Inner, nil, new(atomic.Int64), len(r.readings[r.build].payload)
		prober.Columns = []join.Column{
			{Field: point, Probe: prober.Search.Probe[0], Build: exec.Absent},
			{Field: point, Probe: exec.Absent, Build: prober.Search.Build[0]},
			{Field: ordinalField, Probe: len(prober.Probe.Schema), Build: exec.Absent},
		}
		closest.Block++
		var report spec.JoinReport
		report, err = r.joinFeeds(ctx, r.env, prober, r.spool(r.build, blocks[i], false), probes)
		empty = r.probeSide(&report).EmptyKeys
	}
	return closest.Winners, empty, err
}
