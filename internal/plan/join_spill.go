package plan

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/join"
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
	parts, hasher, spooled := r.spilling().parts, hash.New(), r.withOrdinals(true).readings[r.build].side
	head, tail := join.NewPartitions(r.env, spooled, hasher, parts), join.NewPartitions(r.env, spooled, hasher, parts)
	defer head.Release()
	defer tail.Release()
	whole, err := r.hold(ctx, held, r.numbering(1<<62, tail))
	if err != nil {
		return err
	}
	if whole && r.mayProbe(held) {
		return r.probe(ctx, held, want, to)
	}
	if err := held.Replay(ctx, r.numbering(0, head)); err != nil {
		return err
	}
	held.Release()
	return r.joinSpilled(ctx, hasher, to, func(i int) spill.Partition { return slices.Concat(head.Part(i), tail.Part(i)) })
}

// numbering gives rows their ordinals, unless they have them.
func (r *joinRun) numbering(first int64, next exec.Sink) exec.Sink {
	if r.numbered {
		return next
	}
	return &exec.Number{First: first, Next: next}
}

// hold reads the build side into held for as long as it fits, and sends the rest on. The range of its keys then bounds the probe side.
func (r *joinRun) hold(ctx context.Context, held *join.BuildSide, rest exec.Sink) (whole bool, err error) {
	s := r.spilling()
	overflow := &join.Overflow{Build: held, Allowance: r.env.Pool.Room() / 2, ExtraPerRow: s.extraPerRow, Rest: rest}
	if r.env.Settings.ForceSpills {
		overflow.Allowance = s.allowance
	}
	// A morsel is held whole or not at all, so those under way must be a small share of the allowance.
	const usualRow = 512
	small := Request{MorselRows: 1 + int(min(s.allowance/int64(usualRow*r.env.Settings.Threads), 1<<30))}
	sinks, keys := exec.Tee{overflow}, r.keyRange()
	if keys != nil {
		sinks = append(sinks, keys)
	}
	if err := r.input(r.build, small)(ctx, sinks); err != nil {
		return false, err
	}
	if probe := 1 - r.build; keys != nil {
		r.bounds[probe] = append(r.bounds[probe], format.Bound{Column: r.sides[probe].keys[0], Low: keys.Low, High: keys.High})
	}
	return !overflow.Full(), nil
}

// mayProbe reports whether the join can go on in memory, with all the build side held.
func (r *joinRun) mayProbe(held *join.BuildSide) bool {
	// To validate the probe side is to hold its keys, so they must fit too.
	const usualKey = 100
	probe := &r.sides[1-r.build]
	probeFits := !probe.unique || traitsOf(probe.Node).rows*usualKey < float64(r.env.Pool.Room())/2
	return probeFits && (r.cacheRows == nil || int64(held.Len()) <= *r.cacheRows)
}

func (r *joinRun) probe(ctx context.Context, held *join.BuildSide, want Request, to targets) error {
	if r.loops {
		const morselPairs = 4 << 20 // some tens of milliseconds
		want.MorselRows = 1 + morselPairs/max(held.Len(), 1)
	}
	report, err := r.joinHeld(ctx, r.env, r.stage(to), held, r.input(1-r.build, want))
	r.total.add(report)
	return err
}

// joinSpilled joins the probe side with a build side that is in parts.
func (r *joinRun) joinSpilled(ctx context.Context, hasher hash.Hasher, to targets, part func(int) spill.Partition) error {
	r.spilled = true
	if r.report.Kind == spec.CrossKind && len(r.wanted) > 0 && !r.numbered {
		return r.streamPastParts(ctx, hasher, to, part)
	}
	return r.reordered(ctx, to, func(r *joinRun, to targets) error {
		return r.joinParts(ctx, hasher, to, r.input(1-r.build, Request{}), part)
	})
}

// streamPastParts rereads the parts for each small piece of a cross join's main input, so that neither that input nor the
// product is ever stored whole.
func (r *joinRun) streamPastParts(ctx context.Context, hasher hash.Hasher, to targets, part func(int) spill.Partition) error {
	matched := new(join.Distinct)
	err := sort.InPieces(ctx, r.env, r.input(left, Request{}), func(piece format.Source) error {
		other := *r
		other.rest = &join.Range{Probe: piece}
		return other.reordered(ctx, to, func(r *joinRun, to targets) error {
			return r.joinParts(ctx, hasher, targets{exec.Tee{matched, to[0]}}, r.input(left, Request{}), part)
		})
	})
	r.total.Right = spec.SideReport{Matched: matched.Len()}
	for i := range r.spilling().parts {
		r.total.Right.Rows += int64(part(i).Rows())
	}
	r.total.Right.Unmatched = r.total.Right.Rows - r.total.Right.Matched
	return err
}

// spool makes a new source on each call, unlike feedOf, since a join by blocks feeds the same rows many times.
func (r *joinRun) spool(side int, spool spill.Partition, numbered bool) feed {
	return func(ctx context.Context, sink exec.Sink) error {
		return exec.Run(ctx, r.env, spool.Source(r.env, r.readings[side].side.Schema, numbered), sink)
	}
}

// joinParts splits the probe side as the build side has been, and joins each pair of parts.
func (r *joinRun) joinParts(ctx context.Context, hasher hash.Hasher, to targets, probe feed, build func(int) spill.Partition) error {
	s := r.spilling()
	probes := join.NewPartitions(r.env, r.readings[1-r.build].side, hasher, s.parts)
	defer probes.Release()
	if err := probe(ctx, probes); err != nil {
		return err
	}
	for i := range s.parts {
		var err error
		switch blocks := build(i).Split(s.allowance, join.BytesPerRow+s.extraPerRow); {
		case len(blocks) == 1:
			var report spec.JoinReport
			report, err = r.joinFeeds(ctx, r.env, r.stage(to), r.spool(r.build, blocks[0], false), r.spool(1-r.build, probes.Part(i), false))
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

func (r *joinRun) splitAgain(ctx context.Context, to targets, build, probe spill.Partition) error {
	hasher := hash.New()
	parts := join.NewPartitions(r.env, r.readings[r.build].side, hasher, r.spilling().parts)
	defer parts.Release()
	if err := r.spool(r.build, build, false)(ctx, parts); err != nil {
		return err
	}
	return r.joinParts(ctx, hasher, to, r.spool(1-r.build, probe, false), parts.Part)
}
