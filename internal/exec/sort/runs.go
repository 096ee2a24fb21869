package sort

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/radix"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spill"
)

// Emit pushes the sorted rows into sink.
func (s *Sorter) Emit(ctx context.Context, sink exec.Sink) error {
	if err := s.flushAll(ctx); err != nil {
		return err
	}
	if err := s.rekeyStaleRuns(ctx); err != nil {
		return err
	}
	// A range reads two blocks of each run only in part, so there must be few enough runs for that to be a small share.
	if needed := 4 * len(s.runs) * s.usualBlock(); needed > s.runBytes && !s.env.Settings.ForceSpills {
		s.env.Settings.Threads = spill.Workers(s.env, int64(needed))
		s.runBytes = runBytes(s.env)
	}
	for fanIn := max(s.runBytes/s.usualBlock()/4, 2); len(s.runs) > fanIn; {
		if err := s.mergePass(ctx, fanIn); err != nil {
			return err
		}
	}
	return s.eachRange(ctx, s.runs, sink, func(_ int, r *keyRange, push func(*column.Batch) error) error {
		return r.unpack(s.env, r.unpacker, func(_ []radix.Entry, batch *column.Batch) error { return push(batch) })
	})
}

// usualBlock returns the size of a block to plan for, which is more than blockBytes if single rows are much longer.
func (s *Sorter) usualBlock() int {
	size, blocks := 0, 0
	for _, run := range s.runs {
		for _, b := range run.blocks {
			size, blocks = size+b.Size, blocks+1
		}
	}
	return max(s.blockBytes, size/max(blocks, 1)/2)
}

func (s *Sorter) flushAll(ctx context.Context) error {
	makers := s.idle
	err := exec.Parallel(ctx, s.env, len(makers), func(i int) error { return makers[i].flush() })
	for _, m := range makers {
		m.release()
	}
	s.idle = nil
	return err
}

// rekeyStaleRuns sorts again the runs that took a column for times before a cell showed otherwise.
func (s *Sorter) rekeyStaleRuns(ctx context.Context) error {
	final, all := s.currentKeys(nil), s.runs
	s.runs = nil
	var stale []sortedRun
	for _, run := range all {
		if slices.Equal(run.keys, final) {
			s.runs = append(s.runs, run)
		} else {
			stale = append(stale, run)
		}
	}
	for _, run := range stale {
		err := s.eachRange(ctx, []sortedRun{run}, new(exec.Count), func(_ int, r *keyRange, _ func(*column.Batch) error) error {
			m := s.runMaker()
			defer m.Close()
			return r.unpack(s.env, r.unpacker, func(entries []radix.Entry, batch *column.Batch) error {
				m.arrivals = m.arrivals[:0]
				for _, e := range entries {
					key := recordKey(r.at(e.Ref))
					m.arrivals = append(m.arrivals, binary.BigEndian.Uint64(key[len(key)-ordinalSize:]))
				}
				return m.add(batch)
			})
		})
		if err != nil {
			return err
		}
	}
	return s.flushAll(ctx)
}

// mergePass makes one run of every fanIn, in a new store.
func (s *Sorter) mergePass(ctx context.Context, fanIn int) error {
	next := spill.NewStore(s.env)
	defer func() { next.Release() }()
	var merged []sortedRun
	for runs := range slices.Chunk(s.runs, fanIn) {
		parts := make([][]sortedBlock, len(s.splitters(runs)))
		err := s.eachRange(ctx, runs, new(exec.Count), func(i int, r *keyRange, _ func(*column.Batch) error) (err error) {
			parts[i], err = r.save(next, s.blockBytes)
			return err
		})
		if err != nil {
			return err
		}
		merged = append(merged, sortedRun{blocks: slices.Concat(parts...)})
	}
	s.runs, s.store, next = merged, next, s.store
	return nil
}

// splitters returns the first key of each range.
func (s *Sorter) splitters(runs []sortedRun) (splitters [][]byte) {
	var blocks []sortedBlock
	for _, run := range runs {
		blocks = append(blocks, run.blocks...)
	}
	slices.SortFunc(blocks, func(a, b sortedBlock) int { return bytes.Compare(a.first, b.first) })
	// A small range stays in cache, but it must outweigh the blocks that it reads only in part.
	const cachedRange = 2 << 20
	rangeBytes := min(max(cachedRange, 4*len(runs)*s.blockBytes), s.runBytes*3/4)
	size := rangeBytes
	for _, b := range blocks {
		if size >= rangeBytes {
			splitters, size = append(splitters, b.first), 0
		}
		size += b.Size
	}
	return splitters
}

// keyRange is one worker's records of one range.
type keyRange struct {
	records
	arena    *memory.Arena
	unpacker *rows.Unpacker
}

// eachRange runs a source whose morsels are the ranges of runs: visit gets each, sorted, with its number.
func (s *Sorter) eachRange(ctx context.Context, runs []sortedRun, sink exec.Sink, visit func(int, *keyRange, func(*column.Batch) error) error) error {
	splitters := append(s.splitters(runs), nil)
	return exec.Run(ctx, s.env, exec.Ranges(0, len(splitters)-1, 1, func() exec.ReadRange {
		r := &keyRange{records{pool: s.env.Pool}, memory.NewArena(s.env.Pool), rows.NewUnpacker(s.schema)}
		return func(i, _ int, push func(*column.Batch) error) error {
			defer r.arena.Release()
			defer r.release()
			r.reset()
			for _, run := range runs {
				if err := r.load(run.blocks, splitters[i], splitters[i+1]); err != nil {
					return err
				}
			}
			if len(runs) > 1 {
				if err := r.sort(s.order); err != nil {
					return err
				}
			}
			return visit(i, r, push)
		}
	}), sink)
}

// load adds a run's records whose keys are at least low and, unless it is nil, below high.
func (r *keyRange) load(blocks []sortedBlock, low, high []byte) error {
	first := max(sort.Search(len(blocks), func(i int) bool { return bytes.Compare(blocks[i].first, low) > 0 })-1, 0)
	end := sort.Search(len(blocks), func(i int) bool { return high != nil && bytes.Compare(blocks[i].first, high) >= 0 })
	for i := first; i < end; i++ {
		block, err := blocks[i].Load(r.arena)
		if err == nil {
			err = r.reserve(blocks[i].Size / (recordHeader + ordinalSize))
		}
		if err != nil {
			return err
		}
		r.blocks = append(r.blocks, block)
		for at := 0; at < blocks[i].Size; at += spill.RecordSize(block[at:]) {
			if i == end-1 && high != nil && bytes.Compare(recordKey(block[at:]), high) >= 0 {
				break
			}
			if i > first || bytes.Compare(recordKey(block[at:]), low) >= 0 {
				r.add(len(r.blocks)-1, at)
			}
		}
	}
	return nil
}
