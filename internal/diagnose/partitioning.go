package diagnose

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/progress"
	"github.com/tenon/tenon/internal/spill"
)

// partitioning is rows of both sides in hash partitions, so that all those with one key are in one part, in no order.
type partitioning struct {
	env     exec.Env
	schemas [2]column.Schema
	keyer   func(side int) *keyer
	n       int
	parts   [2]*spill.Partitions
	sinks   [2]exec.Sink
}

// newPartitioning returns a partitioning for about the given number of keys. Feed its sinks, call seal, and in any case release.
func newPartitioning(env exec.Env, schemas [2]column.Schema, keys int64, keyer func(side int) *keyer) *partitioning {
	s, hasher := &partitioning{env: env, schemas: schemas, keyer: keyer, n: spill.PartsFor(env, keys)}, hash.New()
	for side := range s.parts {
		s.parts[side] = spill.NewHashedPartitions(env, s.n, func() spill.HashRows { return hashKeys(hasher, keyer(side)) })
		s.sinks[side] = s.parts[side].Unordered()
	}
	return s
}

// partitioningOf returns a sealed partitioning of what feed gives for each side. If it fails, there is nothing to release.
func partitioningOf(
	ctx context.Context, env exec.Env, schemas [2]column.Schema, keys int64, keyer func(side int) *keyer, feed func(side int, to exec.Sink) error,
) (*partitioning, error) {
	s := newPartitioning(env, schemas, keys, keyer)
	for side, sink := range s.sinks {
		err := feed(side, sink)
		if err == nil {
			err = s.seal(ctx)
		}
		if err != nil {
			s.release()
			return nil, err
		}
	}
	return s, nil
}

func hashKeys(hasher hash.Hasher, k *keyer) spill.HashRows {
	var hashes, ofPart []uint64
	return func(batch *column.Batch) ([]uint64, error) {
		parts, err := k.encode(batch)
		if err != nil {
			return nil, err
		}
		hashes, ofPart = column.Resize(hashes, batch.Len), column.Resize(ofPart, batch.Len)
		hasher.Views(hashes, parts[0].Views(), parts[0].Buffers)
		for _, part := range parts[1:] {
			hasher.Views(ofPart, part.Views(), part.Buffers)
			for i, hash := range ofPart {
				hashes[i] = hasher.Words(hashes[i], hash)
			}
		}
		return hashes, nil
	}
}

// seal brings the rows so far to their parts.
func (s *partitioning) seal(ctx context.Context) error {
	if err := s.parts[left].Flush(ctx); err != nil {
		return err
	}
	return s.parts[right].Flush(ctx)
}

func (s *partitioning) release() {
	s.parts[left].Release()
	s.parts[right].Release()
}

// by returns the same rows, partitioned by other keys.
func (s *partitioning) by(ctx context.Context, keys int64, keyer func(side int) *keyer) (*partitioning, error) {
	return partitioningOf(ctx, s.env, s.schemas, keys, keyer, func(side int, to exec.Sink) error {
		var all spill.Partition
		for part := range s.n {
			all = append(all, s.parts[side].Part(part)...)
		}
		return exec.Run(ctx, s.env, all.Source(s.env, s.schemas[side], false), to)
	})
}

// piece is both sides' rows of some keys.
type piece struct {
	*partitioning
	spools [2]spill.Partition
	part   int // of the partitioning that was visited
	// whole says that splitting did not make the piece smaller, so it must be taken at any size.
	whole bool
}

func (s *partitioning) piece(part int) piece {
	return piece{partitioning: s, spools: [2]spill.Partition{s.parts[left].Part(part), s.parts[right].Part(part)}, part: part}
}

func (p piece) rows() int { return p.spools[left].Rows() + p.spools[right].Rows() }

// read passes a side's rows, in the same order each time.
func (p piece) read(ctx context.Context, side int, push exec.Push) error {
	return exec.ReadInOrder(ctx, p.spools[side].Source(p.env, p.schemas[side], false), push)
}

// allowance returns the bytes that a worker may hold of the piece. It leaves room for tables to double, and for the partitionings.
func (p piece) allowance() int64 {
	const largest = 256 << 20 // which keeps a table's offsets well within 31 bits
	switch {
	case p.whole:
		return 1 << 62
	case p.env.Settings.ForceSpills:
		return 600
	}
	return min(largest, p.env.Pool.Limit()/int64(16*p.env.Settings.Threads))
}

// worker takes one piece after another. It declines, having recorded nothing of it, one that is beyond its allowance.
type worker interface {
	take(context.Context, piece) (taken bool, err error)
	release()
}

// visit shares a partitioning's parts among workers, and returns those. A part that is declined is split by another hash.
// The plan's progress shows the title meanwhile.
func visit[W worker](ctx context.Context, watch *progress.Watch, title string, s *partitioning, hire func() W) ([]W, error) {
	var visited atomic.Int64
	defer watch.Preparing(title, func() float64 { return float64(visited.Load()) / float64(s.n) })()
	var mutex sync.Mutex
	var idle []W
	err := exec.Parallel(ctx, s.env, s.n, func(part int) error {
		mutex.Lock()
		if len(idle) == 0 {
			idle = append(idle, hire())
		}
		w := idle[len(idle)-1]
		idle = slices.Delete(idle, len(idle)-1, len(idle))
		mutex.Unlock()
		defer func() {
			visited.Add(1)
			mutex.Lock()
			defer mutex.Unlock()
			idle = append(idle, w)
		}()
		return s.piece(part).give(ctx, w)
	})
	for _, w := range idle {
		w.release()
	}
	return idle, err
}

func (p piece) give(ctx context.Context, w worker) error {
	if taken, err := w.take(ctx, p); taken || err != nil {
		return err
	}
	alone := p.env
	alone.Settings.Threads = 1
	const fewestKeys = 1 << 20 // which asks for 16 parts
	split, err := partitioningOf(ctx, p.env, p.schemas, max(int64(p.rows()), fewestKeys), p.keyer, func(side int, to exec.Sink) error {
		return exec.Run(ctx, alone, p.spools[side].Source(p.env, p.schemas[side], false), to)
	})
	if err != nil {
		return err
	}
	defer split.release()
	for part := range split.n {
		smaller := split.piece(part)
		smaller.part, smaller.whole = p.part, smaller.rows() == p.rows()
		if err := smaller.give(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

func newHasher(env exec.Env) hash.Hasher {
	if env.Settings.CollideHashes {
		return hash.Hasher{}
	}
	return hash.New()
}
