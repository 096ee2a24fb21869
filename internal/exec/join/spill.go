package join

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/spill"
)

// A build side that does not fit is split by the hash of its keys, as is the probe side, and the parts are joined in turn.
// A part that still does not fit is split again. One that will not split, since it has only one key, is joined a block at a time.

// spilling is how large the pieces of a run may be.
type spilling struct {
	allowance   int64 // for a part of the build side
	extraPerRow int
	parts       int
}

func (r *run) spilling() spilling {
	// The rest of the limit is for the sort that restores order, and for what comes before and after the join.
	s := spilling{allowance: r.Env.Pool.Limit() / 4, extraPerRow: r.Search.bytesPerRow(r.Build), parts: 32}
	if r.Env.Settings.ForceSpills {
		s.allowance, s.parts = 600, 3
	}
	return s
}

// hashed holds the build side if it can, and spills if it cannot.
func (r *run) hashed(ctx context.Context, want exec.Request, to targets) error {
	built, err := r.newBuildSide(r.Env)
	if err != nil {
		return err
	}
	defer built.Release()
	parts, hasher, partitioned := r.spilling().parts, hash.New(), r.withOrdinals(true).readings[r.Build].side
	head, tail := NewPartitions(r.Env, partitioned, hasher, parts), NewPartitions(r.Env, partitioned, hasher, parts)
	defer head.Release()
	defer tail.Release()
	whole, err := r.fill(ctx, built, r.numbering(1<<62, tail))
	if err != nil {
		return err
	}
	if whole && r.mayProbe(built) {
		return r.probe(ctx, built, want, to)
	}
	if err := built.Replay(ctx, r.numbering(0, head)); err != nil {
		return err
	}
	built.Release()
	return r.joinSpilled(ctx, hasher, to, func(i int) spill.Partition { return slices.Concat(head.Part(i), tail.Part(i)) })
}

// numbering gives rows their ordinals, unless they have them.
func (r *run) numbering(first int64, next exec.Sink) exec.Sink {
	if r.numbered {
		return next
	}
	return &exec.Number{First: first, Next: next}
}

// fill reads the build side into built for as long as it fits, and sends the rest on. The range of its keys then bounds the probe side.
func (r *run) fill(ctx context.Context, built *BuildSide, rest exec.Sink) (whole bool, err error) {
	s := r.spilling()
	overflow := &Overflow{Build: built, Allowance: r.Env.Pool.Room() / 2, ExtraPerRow: s.extraPerRow, Rest: rest}
	if r.Env.Settings.ForceSpills {
		overflow.Allowance = s.allowance
	}
	// A morsel is held whole or not at all, so those under way must be a small share of the allowance.
	const usualRow = 512
	small := exec.Request{MorselRows: 1 + int(min(s.allowance/int64(usualRow*r.Env.Settings.Threads), 1<<30))}
	sinks, keys := exec.Tee{overflow}, r.keyRange()
	if keys != nil {
		sinks = append(sinks, keys)
	}
	if err := r.input(r.Build, small)(ctx, sinks); err != nil {
		return false, err
	}
	if keys != nil {
		r.bound(1-r.Build, format.Bound{Low: keys.Low, High: keys.High})
	}
	return !overflow.Full(), nil
}

// mayProbe reports whether the join can go on in memory, with all the build side built.
func (r *run) mayProbe(built *BuildSide) bool {
	// To validate the probe side is to hold its keys, so they must fit too.
	const usualKey = 100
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

// joinSpilled joins the probe side with a build side that is in parts.
func (r *run) joinSpilled(ctx context.Context, hasher hash.Hasher, to targets, part func(int) spill.Partition) error {
	r.spilled = true
	if r.Report.Kind == spec.CrossKind && len(r.wanted) > 0 && !r.numbered {
		return r.streamPastParts(ctx, hasher, to, part)
	}
	return r.reordered(ctx, to, func(r *run, to targets) error {
		return r.joinParts(ctx, hasher, to, r.input(1-r.Build, exec.Request{}), part)
	})
}

// streamPastParts rereads the parts for each small piece of a cross join's main input, so that neither that input nor the
// product is ever stored whole.
func (r *run) streamPastParts(ctx context.Context, hasher hash.Hasher, to targets, part func(int) spill.Partition) error {
	matched := new(Distinct)
	err := sort.InPieces(ctx, r.Env, r.input(left, exec.Request{}), func(piece format.Source) error {
		other := *r
		other.rest = &Range{Probe: piece}
		return other.reordered(ctx, to, func(r *run, to targets) error {
			return r.joinParts(ctx, hasher, targets{exec.Tee{matched, to[0]}}, r.input(left, exec.Request{}), part)
		})
	})
	r.total.Right = spec.SideReport{Matched: matched.Len()}
	for i := range r.spilling().parts {
		r.total.Right.Rows += int64(part(i).Rows())
	}
	r.total.Right.Unmatched = r.total.Right.Rows - r.total.Right.Matched
	return err
}

// partition makes a new source on each call, unlike feedOf, since a join by blocks feeds the same rows many times.
func (r *run) partition(side int, rows spill.Partition, numbered bool) feed {
	return func(ctx context.Context, sink exec.Sink) error {
		return exec.Run(ctx, r.Env, rows.Source(r.Env, r.readings[side].side.Schema, numbered), sink)
	}
}

// joinParts splits the probe side as the build side has been, and joins each pair of parts.
func (r *run) joinParts(ctx context.Context, hasher hash.Hasher, to targets, probe feed, build func(int) spill.Partition) error {
	s := r.spilling()
	probes := NewPartitions(r.Env, r.readings[1-r.Build].side, hasher, s.parts)
	defer probes.Release()
	if err := probe(ctx, probes); err != nil {
		return err
	}
	for i := range s.parts {
		var err error
		switch blocks := build(i).Split(s.allowance, BytesPerRow+s.extraPerRow); {
		case len(blocks) == 1:
			var report spec.JoinReport
			report, err = r.joinFeeds(ctx, r.Env, r.prober(to), r.partition(r.Build, blocks[0], false), r.partition(1-r.Build, probes.Part(i), false))
			r.total.add(report)
		case build(i).Splits():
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

func (r *run) splitAgain(ctx context.Context, to targets, build, probe spill.Partition) error {
	hasher := hash.New()
	parts := NewPartitions(r.Env, r.readings[r.Build].side, hasher, r.spilling().parts)
	defer parts.Release()
	if err := r.partition(r.Build, build, false)(ctx, parts); err != nil {
		return err
	}
	return r.joinParts(ctx, hasher, to, r.partition(1-r.Build, probe, false), parts.Part)
}
