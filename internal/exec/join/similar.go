package join

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
	kernel "github.com/tenon/tenon/internal/kernel/join"
	"github.com/tenon/tenon/internal/kernel/similar"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

// Similar has a left row take the right rows whose cells are most like its own, among those that have its key and meet the residual.
// The build side is the right one, and is never split, since a score depends on all its rows.
type Similar struct {
	*spec.Similar
	// Positions are those of each side's columns.
	Positions [2][]int
}

func (s *Similar) columns(side int) []int {
	if s == nil {
		return nil
	}
	return s.Positions[side]
}

// ranking is a Similar in a run.
type ranking struct {
	*Similar
	// probe has where the columns are in the probe side's batches, and build in the payload.
	probe, build []int
	index        *similar.Index

	mutex sync.Mutex
	all   scoreTally
}

// joinSimilar is hashed for a join that has a Similar.
func (r *run) joinSimilar(ctx context.Context, want exec.Request, to targets) error {
	const morselRows = 4 << 10 // some tens of milliseconds
	want.MorselRows = morselRows
	report, err := r.joinFeeds(ctx, r.Env, r.prober(to), r.input(right, exec.Request{}), r.input(left, want))
	r.total.add(report)
	if failure, ok := errors.AsType[*diag.Error](err); ok && memory.Refused(err) {
		failure.Problem += "; the right side and its index must fit"
	}
	return err
}

func (k *ranking) start(ctx context.Context, built *BuildSide) error {
	k.index = similar.NewIndex(built.env.Pool)
	blocks, err := memory.Zeros[uint32](built.env.Pool, built.Len())
	if err != nil {
		return err
	}
	defer memory.Free(built.env.Pool, blocks)
	for i := range blocks {
		blocks[i] = kernel.None // which rows keep whose keys match nothing
	}
	built.index.Leaders(blocks)
	var cells similar.Cells
	fetcher := built.fetcher(slices.Max(k.build) + 1)
	for from := 0; from < built.Len(); from += built.env.Settings.BatchRows {
		rows := gather.Range(nil, from, min(from+built.env.Settings.BatchRows, built.Len()))
		columns := column.Pick(nil, fetcher.fetch(rows, nil), k.build)
		for i, row := range rows {
			if err := cmp.Or(k.index.Add(blocks[row], cells.Of(columns, i)), ctx.Err()); err != nil {
				return err
			}
		}
	}
	return k.index.Finish(false)
}

// ranker is a worker's part of a ranking.
type ranker struct {
	*ranking
	searcher *similar.Searcher
	cells    similar.Cells
	pairs    kernel.Pairs
	scores   []float64
	tried    kernel.Pairs
	tally    scoreTally
}

// pushBySimilarity is pushByPairs for a join that has a Similar.
func (p *probeWorker) pushBySimilarity(ctx context.Context, batch *column.Batch, leaders []uint32) (matched int, err error) {
	j, k := p.step, p.ranker
	if p.judge != nil {
		if err := p.judge.start(batch); err != nil {
			return 0, err
		}
	}
	columns, limit := column.Pick(nil, batch.Columns, k.probe), exec.BatchRows(j.Build.env, j.Build.widest+exec.WidestRow(batch.Columns))
	for row := range batch.Len {
		cells := k.cells.Of(columns, row)
		ranked, err := p.rank(uint32(row), leaders[row], cells)
		if err != nil {
			return 0, err
		}
		taken := k.passing(ranked)
		if k.tally.add(cells, ranked, len(taken) > 0); len(taken) > 0 {
			matched++
		} else if leaders[row] = kernel.None; j.keepsUnmatched() {
			taken = []similar.Match{{Row: kernel.None}}
		}
		for _, m := range taken {
			k.pairs.Probe, k.pairs.Build, k.scores = append(k.pairs.Probe, uint32(row)), append(k.pairs.Build, m.Row), append(k.scores, m.Score)
		}
		if len(k.scores) >= limit || row == batch.Len-1 {
			if err := p.emitRanked(ctx, batch); err != nil {
				return 0, err
			}
		}
	}
	p.tally.AddProbes(batch.Len, matched)
	return matched, nil
}

func (p *probeWorker) rank(row, leader uint32, cells [][]byte) ([]similar.Match, error) {
	k := p.ranker
	if leader == kernel.None {
		return nil, nil
	}
	rows := k.searcher.Find(leader, cells, max(k.Top, 1), p.judge != nil)
	if p.judge != nil && len(rows) > 0 {
		k.tried.Probe, k.tried.Build = column.Resize(k.tried.Probe, len(rows)), append(k.tried.Build[:0], rows...)
		for i := range k.tried.Probe {
			k.tried.Probe[i] = row
		}
		if err := p.judge.filter(&k.tried); err != nil {
			return nil, err
		}
		rows = k.tried.Build
	}
	return k.searcher.Rank(rows), nil
}

// passing returns the matches that a row takes.
func (k *ranking) passing(ranked []similar.Match) []similar.Match {
	ranked = ranked[:min(len(ranked), max(k.Top, 1))]
	var together float64
	for i, m := range ranked {
		if together += m.Score; k.MinScore != nil && m.Score < *k.MinScore || k.MinScore == nil && m.Score == 0 {
			ranked = ranked[:i]
			break
		}
	}
	if k.MinScore == nil && together < similar.Bar {
		return nil
	}
	return ranked
}

func (p *probeWorker) emitRanked(ctx context.Context, batch *column.Batch) error {
	j, k := p.step, p.ranker
	pairs, scores := k.pairs, k.scores
	k.pairs.Probe, k.pairs.Build, k.scores = pairs.Probe[:0], pairs.Build[:0], scores[:0]
	k.tried.Probe, k.tried.Build = k.tried.Probe[:0], k.tried.Build[:0]
	for i, row := range pairs.Build {
		if row != kernel.None {
			k.tried.Probe, k.tried.Build = append(k.tried.Probe, pairs.Probe[i]), append(k.tried.Build, row)
			continue
		} else if pairs.Matched == nil {
			pairs.Matched = pairs.Matched.Filled(len(scores))
		}
		pairs.Build[i] = 0
		pairs.Matched.Clear(i)
	}
	if p.tally.AddPairs(&k.tried); j.Kind.LeftOnly() || len(scores) == 0 {
		return ctx.Err()
	} else if err := cmp.Or(ctx.Err(), j.admit(len(scores))); err != nil {
		return err
	}
	p.assembler.scores = scores
	return p.emitPairs(ctx, batch, &pairs, pairs.Probe)
}
