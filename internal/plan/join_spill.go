package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

// A build side that does not fit is split by the hash of its keys, as is the probe side, and the parts are joined in turn.
// A part that still does not fit is split again. One that will not split, since one key fills it, is joined a block at a time.

// spilling is how large the pieces of a run may be.
type spilling struct {
	allowance   int64 // for a held part
	extraPerRow int
	parts       int
}

func (r *joinRun) spilling() spilling {
	// The rest of the limit is for the sort that restores order, and for what comes before and after the join.
	s := spilling{allowance: r.env.Pool.Limit() / 4, parts: 32}
	if points := len(r.sides[r.build].points); points > 0 {
		s.extraPerRow = 56 + 64*points
	}
	if r.env.Settings.ForceSpills {
		s.allowance, s.parts = 600, 3
	}
	return s
}

// hashed holds the build side if it can, and spills if it cannot.
func (r *joinRun) hashed(ctx context.Context, want Request, to targets) error {
	held, err := r.newHeld(r.env)
	if err != nil {
		return err
	}
	defer held.Release()
	s, hasher, spooled := r.spilling(), hash.New(), r.withOrdinals(true).readings[r.build].side
	head, tail := exec.NewPartitions(r.env, spooled, hasher, s.parts), exec.NewPartitions(r.env, spooled, hasher, s.parts)
	defer head.Release()
	defer tail.Release()
	numbering := func(first int64, next exec.Sink) exec.Sink {
		if r.numbered {
			return next
		}
		return &exec.Number{First: first, Next: next}
	}
	overflow := &exec.Overflow{Held: held, Allowance: r.env.Pool.Room() / 2, ExtraPerRow: s.extraPerRow, Rest: numbering(1<<62, tail)}
	if r.env.Settings.ForceSpills {
		overflow.Allowance = s.allowance
	}
	// A morsel is held whole or not at all, so those under way must be a small share of the allowance.
	const usualRow = 512
	small := Request{MorselRows: 1 + int(min(s.allowance/int64(usualRow*r.env.Settings.Threads), 1<<30))}
	if err := r.input(r.build, small)(ctx, overflow); err != nil {
		return err
	}
	if !overflow.Full() && (r.cacheRows == nil || int64(held.Len()) <= *r.cacheRows) {
		if r.loops {
			const morselPairs = 4 << 20 // some tens of milliseconds
			want.MorselRows = 1 + morselPairs/max(held.Len(), 1)
		}
		report, err := r.joinHeld(ctx, r.env, r.stage(to), held, r.input(1-r.build, want))
		r.total.add(report)
		return err
	}
	if err := held.Replay(ctx, numbering(0, head)); err != nil {
		return err
	}
	held.Release()
	return r.reordered(ctx, to, func(r *joinRun, to targets) error {
		return r.joinParts(ctx, hasher, to, r.input(1-r.build, Request{}), func(i int) exec.Spool { return slices.Concat(head.Part(i), tail.Part(i)) })
	})
}

func (r *joinRun) spool(side int, spool exec.Spool, numbered bool) feed {
	return func(ctx context.Context, sink exec.Sink) error {
		return exec.Run(ctx, r.env, spool.Source(r.env, r.readings[side].side.Schema, numbered), sink)
	}
}

// joinParts splits the probe side as the build side has been, and joins each pair of parts.
func (r *joinRun) joinParts(ctx context.Context, hasher hash.Hasher, to targets, probe feed, build func(int) exec.Spool) error {
	s := r.spilling()
	probes := exec.NewPartitions(r.env, r.readings[1-r.build].side, hasher, s.parts)
	defer probes.Release()
	if err := probe(ctx, probes); err != nil {
		return err
	}
	total := 0
	for i := range s.parts {
		total += build(i).Rows()
	}
	for i := range s.parts {
		var err error
		switch blocks := build(i).Split(s.allowance, s.extraPerRow); {
		case len(blocks) == 1:
			var report spec.JoinReport
			report, err = r.joinFeeds(ctx, r.env, r.stage(to), r.spool(r.build, blocks[0], false), r.spool(1-r.build, probes.Part(i), false))
			r.total.add(report)
		case build(i).Rows() < total/10*9:
			err = r.splitAgain(ctx, to, build(i), probes.Part(i))
		default:
			err = r.joinBlocks(ctx, to, blocks, probes.Part(i))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *joinRun) splitAgain(ctx context.Context, to targets, build, probe exec.Spool) error {
	hasher := hash.New()
	parts := exec.NewPartitions(r.env, r.readings[r.build].side, hasher, r.spilling().parts)
	defer parts.Release()
	if err := r.spool(r.build, build, false)(ctx, parts); err != nil {
		return err
	}
	return r.joinParts(ctx, hasher, to, r.spool(1-r.build, probe, false), parts.Part)
}

// joinBlocks runs the whole probe part against each block. Only after the last is it known which probe rows stand alone;
// they are then joined to nothing.
func (r *joinRun) joinBlocks(ctx context.Context, to targets, blocks []exec.Spool, probe exec.Spool) error {
	if r.asOf != nil {
		return r.joinClosestOfBlocks(ctx, to, blocks, probe)
	}
	words := column.BitmapWords(probe.Rows())
	bits, err := memory.Zeros[uint64](r.env.Pool, 2*words)
	if err != nil {
		return err
	}
	defer memory.Free(r.env.Pool, bits)
	alone, aloneInBlock := column.Bitmap(bits[:words]).Filled(probe.Rows()), bits[words:]
	probes := r.spool(1-r.build, probe, true)
	var probed spec.SideReport
	for _, block := range blocks {
		clear(aloneInBlock)
		report, err := r.joinFeeds(ctx, r.env, r.stage(to).OfBlock(exec.Mark(aloneInBlock), r.build == left), r.spool(r.build, block, false), probes)
		if err != nil {
			return err
		}
		for w := range alone {
			alone[w] &= aloneInBlock[w]
		}
		probed, *r.probeSide(&report) = *r.probeSide(&report), spec.SideReport{}
		r.total.add(report)
	}
	var rest spec.JoinReport
	for _, isAlone := range []bool{true, false} {
		join := r.stage(to)
		if !isAlone && (join.Kind != spec.Semi || r.build == left) {
			continue
		} else if !isAlone { // a row that matched is one that an anti join with nothing keeps
			join.Kind, join.UnmatchedProbe = spec.Anti, nil
		}
		report, err := r.joinFeeds(ctx, r.env, join, r.spool(r.build, nil, false), func(ctx context.Context, sink exec.Sink) error {
			return probes(ctx, &exec.Marked{Bits: alone, Set: isAlone, Next: sink})
		})
		if rest.Rows += report.Rows; err != nil {
			return err
		}
	}
	probed.Unmatched = int64(alone.Count(probe.Rows()))
	probed.Matched = probed.Rows - probed.Unmatched
	*r.probeSide(&rest) = probed
	r.total.add(rest)
	return nil
}

func (n *joinNode) probeSide(report *spec.JoinReport) *spec.SideReport {
	if n.build == left {
		return &report.Right
	}
	return &report.Left
}

// joinClosestOfBlocks has to hold the whole part, since the closest row may be in any block.
func (r *joinRun) joinClosestOfBlocks(ctx context.Context, to targets, blocks []exec.Spool, probe exec.Spool) error {
	report, err := r.joinFeeds(ctx, r.env, r.stage(to), r.spool(r.build, slices.Concat(blocks...), false), r.spool(1-r.build, probe, false))
	r.total.add(report)
	if failure, ok := errors.AsType[*spec.Error](err); ok && memory.Refused(err) {
		return failure.In(r.sides[r.build].Name()).Hintf("an as-of join holds all the right rows of one key: raise --memory-limit")
	}
	return err
}
