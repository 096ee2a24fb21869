package join

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/spill"
)

// buildParts is a build side in hash partitions. It lasts through all the rounds of the probe side.
type buildParts struct {
	hasher hash.Hasher
	stores []*spill.OrderedPartitions // that of the last rows first
	parts  []buildPart
}

// buildPart is held whole if it fits, and otherwise split again. One that will not split, since it has only one key, is
// joined a block at a time. The first round decides which.
type buildPart struct {
	rows    spill.Partition
	blocks  []buildBlock
	split   *buildParts // in place of blocks
	matches int64       // the probe rows that have matched, if there are several blocks
}

// buildBlock is rows that can be held at once.
type buildBlock struct {
	rows    spill.Partition
	matched column.Bitmap // in earlier rounds, if there were any
}

// forcedAllowance is what a test's build side may hold.
const forcedAllowance = 600

// partAllowance returns the most that a part of the build side may hold.
func (r *run) partAllowance() int64 {
	if r.Env.Settings.ForceSpills {
		return forcedAllowance
	}
	return min(max(r.Env.Pool.Room()/2, r.Env.Pool.Limit()/32), r.Env.Pool.Limit()/3)
}

// fanOut returns how many parts to make of a build side that would hold so many bytes, or an unknown amount if that is 0.
func (r *run) fanOut(size, room int64) int {
	const threadPart = 8 << 20 // which is near the cache, and yet many morsels
	most := spill.MostOrderedParts(room)
	switch {
	case r.Env.Settings.ForceSpills:
		return 3
	case size == 0:
		return most
	}
	// A part has room to be twice as large as expected.
	part := max(min(room/6, int64(r.Env.Settings.Threads)*threadPart), 1)
	return int(min(size/part+2, int64(most)))
}

// newStore returns the sink for rows that come before those of any other.
func (p *buildParts) newStore(r *run, n int) *spill.OrderedPartitions {
	p.stores = append(p.stores, r.readings[r.Build].side.partitions(r.Env, p.hasher, n))
	return p.stores[len(p.stores)-1]
}

// seal ends the feeding, and returns the number of rows and their bytes.
func (p *buildParts) seal() (rows, bytes int64, err error) {
	p.parts = make([]buildPart, p.stores[0].Len())
	for _, store := range slices.Backward(p.stores) {
		if err := store.Flush(); err != nil {
			return 0, 0, err
		}
		for i := range p.parts {
			p.parts[i].rows, store.All()[i] = slices.Concat(p.parts[i].rows, store.Part(i)), nil // the list is charged for once
		}
		n, size := store.Taken()
		rows, bytes = rows+n, bytes+size
	}
	return rows, bytes, nil
}

// done frees a part's rows.
func (p *buildParts) done(part int) {
	p.parts[part].rows = nil
	for _, store := range p.stores {
		store.Done(part)
	}
}

func (p *buildParts) release(env exec.Env) {
	for _, store := range p.stores {
		store.Release()
	}
	for _, part := range p.parts {
		for _, block := range part.blocks {
			memory.Free(env.Pool, block.matched)
		}
		if part.split != nil {
			part.split.release(env)
		}
	}
	p.parts = nil
}

// partition makes a new source on each call, unlike feedOf, since a join by blocks feeds the same rows many times.
func (r *run) partition(side int, rows spill.Partition, numbered bool) feed {
	return func(ctx context.Context, sink exec.Sink) error {
		return exec.Run(ctx, r.Env, rows.Source(r.Env, r.readings[side].side.Schema, numbered), sink)
	}
}

// joinParts joins each part of the build side with that of a round's probe rows, and frees what no later round needs.
func (r *run) joinParts(ctx context.Context, to targets, build *buildParts, probes *spill.OrderedPartitions, last bool) error {
	if err := probes.Flush(); err != nil {
		return err
	}
	for i := range build.parts {
		part, probe := &build.parts[i], probes.Part(i)
		var err error
		if part.blocks == nil && part.split == nil {
			if err = r.cut(ctx, part); part.split != nil {
				build.done(i)
			}
		} else if len(probe) == 0 && !last {
			continue
		}
		if err == nil {
			err = r.joinPart(ctx, to, part, probe, last)
		}
		if err != nil {
			return err
		}
		if probes.Done(i); last && part.split != nil {
			part.split.release(r.Env)
		} else if last {
			build.done(i)
		}
	}
	return nil
}

// cut decides how a part is to be joined.
func (r *run) cut(ctx context.Context, part *buildPart) error {
	allowance := r.partAllowance()
	blocks := part.rows.Split(allowance, r.bytesPerRow())
	if len(blocks) == 1 || !part.rows.Splits() {
		for _, rows := range blocks {
			part.blocks = append(part.blocks, buildBlock{rows: rows})
		}
		return nil
	}
	part.split = &buildParts{hasher: hash.New()}
	store := part.split.newStore(r, r.fanOut(int64(len(blocks))*allowance, r.Env.Pool.Room()))
	if err := r.partition(r.Build, part.rows, false)(ctx, store); err != nil {
		return err
	}
	_, _, err := part.split.seal()
	return err
}

func (r *run) joinPart(ctx context.Context, to targets, part *buildPart, probe spill.Partition, last bool) error {
	switch {
	case part.split != nil:
		probes := r.readings[1-r.Build].side.partitions(r.Env, part.split.hasher, len(part.split.parts))
		defer probes.Release()
		if err := r.partition(1-r.Build, probe, false)(ctx, probes); err != nil {
			return err
		}
		return r.joinParts(ctx, to, part.split, probes, last)
	case len(part.blocks) > 1:
		return r.joinBlocks(ctx, to, part, probe, last)
	}
	report, err := r.joinBlock(ctx, r.prober(to), &part.blocks[0], r.partition(1-r.Build, probe, false), last)
	r.total.add(report)
	return err
}

// joinBlock holds a block and probes it. Only the last round counts its rows, and gives those that come by themselves.
func (r *run) joinBlock(ctx context.Context, prober *Prober, block *buildBlock, probe feed, last bool) (_ spec.JoinReport, err error) {
	if block.matched == nil && !last {
		if block.matched, err = memory.Zeros[uint64](r.Env.Pool, column.BitmapWords(block.rows.Rows())); err != nil {
			return spec.JoinReport{}, err
		}
	}
	prober.earlier, prober.more = block.matched, !last
	return r.joinFeeds(ctx, r.Env, prober, r.partition(r.Build, block.rows, false), probe)
}
