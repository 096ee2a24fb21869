package join

import (
	"context"
	"runtime"
	"sync"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/spill"
)

// A build side that does not fit is split by the hash of its keys, as is the probe side, and the parts are joined in turn.

// usualKey is what a key of the probe side is taken to need, if those are held to find repeats.
const usualKey = 100

// Allowance returns how much a build side may hold, out of the room that is left of a limit. The rest is for the buffers of
// the steps before and after the join.
func Allowance(room, limit int64, threads int) int64 {
	const threadBuffers = 128 << 20
	return max(room/2, room-max(limit/8, int64(threads)*threadBuffers))
}

// bytesPerRow returns what a build row takes beyond its cells.
func (r *run) bytesPerRow() int { return BytesPerRow + r.Search.bytesPerRow(r.Build) }

// hashed holds the build side if it can, and spills if it cannot.
func (r *run) hashed(ctx context.Context, want exec.Request, to targets) error {
	if r.Similar != nil {
		return r.joinSimilar(ctx, want, to)
	}
	if kept, err := r.keptBuild(ctx); err != nil {
		return err
	} else if kept != nil && r.mayProbe(kept) {
		defer runtime.KeepAlive(r.Prepared.Builds)
		report, err := r.joinBuilt(ctx, r.Env, r.prober(to), kept, r.input(left, want))
		r.total.add(report)
		return err
	}
	built, err := r.newBuildSide(r.Env)
	if err != nil {
		return err
	}
	defer built.Release()
	room, pieces := r.Env.Pool.Room(), r.inParts()
	filling := &overflow{build: built, allowance: Allowance(room, r.Env.Pool.Limit(), r.Env.Settings.Threads), perRow: r.bytesPerRow()}
	if r.Env.Settings.ForceSpills {
		filling.allowance = forcedAllowance
	}
	// The rows that came after the overflow reach their parts before those that are held, so they have parts of their own.
	parts := &buildParts{hasher: hash.New()}
	defer parts.release(r.Env)
	fanOut := sync.OnceValue(func() int { return r.fanOut(r.expectedSize(filling), room) })
	tail := sync.OnceValue(func() *spill.OrderedPartitions { return parts.newStore(pieces, fanOut()) })
	filling.rest = sync.OnceValue(func() exec.Sink { return pieces.numbering(1<<55, tail()) })
	if err := r.fill(ctx, filling); err != nil {
		return err
	}
	if !filling.full() && r.mayProbe(built) {
		return r.probe(ctx, built, want, to)
	}
	if err := tail().Flush(); err != nil {
		return err
	}
	head := parts.newStore(pieces, fanOut())
	if err := built.Replay(ctx, pieces.numbering(0, head)); err != nil {
		return err
	}
	if built.Release(); r.keepsOrder && len(r.wanted) > 0 {
		return pieces.sortedByOrdinals(ctx, to, func(pieces *run, to targets) error { return r.joinRounds(ctx, pieces, parts, to) })
	}
	return r.joinRounds(ctx, pieces, parts, to)
}

// expectedSize returns what the whole join would hold, by the rows so far and the estimate of all. It is 0 if that is plainly wrong.
func (r *run) expectedSize(filling *overflow) int64 {
	size, probe := float64(filling.held()), &r.Sides[1-r.Build]
	if filling.full() {
		growth := r.Sides[r.Build].Rows / float64(filling.build.arrived.Load())
		if growth < 1 {
			return 0
		}
		size *= growth
	}
	if probe.Unique {
		size += probe.Rows * usualKey
	}
	return 1 + int64(min(size, 1<<60))
}

// numbering gives the build side's rows their ordinals, if they need some and have none.
func (r *run) numbering(first int64, next exec.Sink) exec.Sink {
	if r.numbered || r.readings[r.Build].ordinal == exec.Absent {
		return next
	}
	return &exec.Number{First: first, Next: next}
}

// fill reads the build side. The range of its keys then bounds the probe side.
func (r *run) fill(ctx context.Context, filling *overflow) error {
	// A morsel is held whole or not at all, so those under way must be a small share of the limit.
	const usualRow = 512
	small := exec.Request{MorselRows: 1 + int(min(r.partAllowance()/int64(usualRow*r.Env.Settings.Threads), 1<<30))}
	sinks, keys := exec.Tee{filling}, r.keyRange()
	if keys != nil {
		sinks = append(sinks, keys)
	}
	if err := r.input(r.Build, small)(ctx, sinks); err != nil {
		return err
	}
	if keys != nil {
		r.bound(1-r.Build, format.Bound{Low: keys.Low, High: keys.High})
	}
	return nil
}

// mayProbe reports whether the join can go on in memory, with all the build side built.
func (r *run) mayProbe(built *BuildSide) bool {
	// To validate the probe side is to hold its keys, so they must fit too.
	probe := &r.Sides[1-r.Build]
	probeFits := !probe.Unique || probe.Rows*usualKey < float64(r.Env.Pool.Room())/2
	return probeFits && (r.CacheRows == nil || int64(built.Len()) <= *r.CacheRows)
}

func (r *run) probe(ctx context.Context, built *BuildSide, want exec.Request, to targets) error {
	if r.Loops {
		const morselPairs = 4 << 20 // some tens of milliseconds
		want.MorselRows = 1 + morselPairs/max(built.Len(), 1)
	}
	defer r.sendKeys(built)()
	report, err := r.joinBuilt(ctx, r.Env, r.prober(to), built, r.input(1-r.Build, want))
	r.total.add(report)
	return err
}
