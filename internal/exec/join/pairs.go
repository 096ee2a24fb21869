package join

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/gather"
	kernel "github.com/tenon/tenon/internal/kernel/join"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

// Residual is the condition that a pair must meet, beyond what found it.
type Residual struct {
	Condition *expr.Expr
	// Its columns are some of the probe's, and then the first of the payload. Layout gives the positions it knows them by.
	Probe  []int
	Layout []int
	// Loop says that each row is tried against many.
	Loop bool
}

// judge applies a residual for one worker.
type judge struct {
	*Residual
	buildName string
	evaluator *expr.Evaluator
	fetcher   *fetcher
	builders  []column.Builder
	probe     column.Batch
	pairs     *kernel.Pairs
	batch     column.Batch
	passed    []uint32
}

func (r *Residual) judge(h *BuildSide, buildName string) *judge {
	j := &judge{Residual: r, buildName: buildName, evaluator: r.Condition.Evaluator(r.Layout), fetcher: h.fetcher(len(r.Layout) - len(r.Probe))}
	j.builders, j.batch.Origin = make([]column.Builder, len(r.Probe)), j
	return j
}

// start begins a probe batch. In a loop its columns become dictionaries, so that a cell is parsed once, and not for each pair.
func (j *judge) start(batch *column.Batch) error {
	j.probe = column.Batch{Len: batch.Len, Columns: column.Pick(j.probe.Columns, batch.Columns, j.Probe), Origin: batch.Origin}
	if !j.Loop {
		return nil
	}
	for i, v := range j.probe.Columns {
		j.probe.Columns[i] = gather.Flatten(&j.builders[i], v)
	}
	clone, err := gather.Clone(new(memory.Heap), &j.probe)
	if err == nil {
		j.probe.Columns = clone.Columns
	}
	return err
}

// filter leaves the pairs that meet the condition.
func (j *judge) filter(pairs *kernel.Pairs) (err error) {
	j.pairs, j.batch.Len, j.batch.Columns = pairs, len(pairs.Probe), j.batch.Columns[:0]
	take := gather.Take
	if j.Loop {
		take = gather.Refer
	}
	for i, v := range j.probe.Columns {
		j.batch.Columns = append(j.batch.Columns, take(&j.builders[i], v, pairs.Probe, nil))
	}
	j.batch.Columns = append(j.batch.Columns, j.fetcher.fetch(pairs.Build, nil)...)
	if j.passed, err = j.evaluator.Select(j.passed, &j.batch); err == nil {
		pairs.Keep(j.passed)
	}
	return err
}

// Locate implements column.Origin.
func (j *judge) Locate(row int) diag.Place { return j.probe.Locate(int(j.pairs.Probe[row])) }

// LocateCell implements expr.CellOrigin.
func (j *judge) LocateCell(row, c int) diag.Place {
	if c < len(j.Probe) {
		return j.Locate(row)
	}
	return diag.Place{Path: j.buildName}
}

// pushByPairs is the one step that makes every kind of join from any algorithm's candidates. It sets each of leaders to
// None where the row turns out to have no match, and returns how many have one.
func (p *probeWorker) pushByPairs(ctx context.Context, batch *column.Batch, leaders []uint32) (matched int, err error) {
	j := p.step
	if p.judge != nil {
		if err := p.judge.start(batch); err != nil {
			return 0, err
		}
	}
	limit := exec.BatchRows(j.Build.env, j.Build.widest+exec.WidestRow(batch.Columns))
	p.buffer.Start(limit, func(pairs *kernel.Pairs) bool {
		if err = j.admit(len(pairs.Probe)); err == nil {
			err = p.emitPairs(ctx, batch, pairs, pairs.Probe)
		}
		return err == nil
	})
	makesPairs, keepsUnmatched := j.Kind != spec.Semi && j.Kind != spec.Anti, j.keepsUnmatched()
	next := uint32(0) // the first row that has neither matched nor been passed over
	passOver := func(end uint32) bool {
		for ; next < end; next++ {
			if leaders[next] = kernel.None; keepsUnmatched && !p.buffer.Add(next, kernel.None) {
				return false
			}
		}
		return true
	}
	for pairs := range p.candidates(ctx, leaders, limit) {
		if err = ctx.Err(); err == nil && p.judge != nil && !pairs.Settled {
			err = p.judge.filter(pairs)
		}
		if err != nil {
			return 0, err
		}
		p.tally.AddPairs(pairs)
		for i, row := range pairs.Probe {
			if row >= next {
				if !passOver(row) {
					return 0, err
				}
				next, matched = row+1, matched+1
			}
			if makesPairs && !p.buffer.Add(row, pairs.Build[i]) {
				return 0, err
			}
		}
	}
	if p.failure != nil {
		return 0, p.failure
	}
	if passOver(uint32(batch.Len)) {
		p.buffer.Flush()
	}
	p.tally.AddProbes(batch.Len, matched)
	return matched, err
}

// pushByWitnesses is pushByPairs for a join that needs only one match for a row of either side: a semi or anti join, or one that is counted.
func (p *probeWorker) pushByWitnesses(ctx context.Context, batch *column.Batch, leaders []uint32) (matched int, err error) {
	if err := p.judge.start(batch); err != nil {
		return 0, err
	}
	j, rows := p.step, 0
	if j.searcher.counts {
		rows = p.seeker.union.Cursors[0].Pairs()
	}
	limit := exec.BatchRows(j.Build.env, j.Build.widest+exec.WidestRow(batch.Columns))
	matched = j.searcher.witnesses.Find(&p.seeker.union, leaders, limit, func(pairs *kernel.Pairs) bool {
		if err = ctx.Err(); err == nil {
			err = p.judge.filter(pairs)
		}
		if err == nil {
			p.tally.AddPairs(pairs)
		}
		return err == nil
	})
	if err != nil {
		return 0, err
	}
	if p.tally.AddProbes(batch.Len, matched); j.keepsUnmatched() {
		rows += batch.Len - matched
	}
	if err := j.admit(rows); err != nil || rows == 0 {
		return matched, err
	}
	return matched, p.next.Push(ctx, &column.Batch{Len: rows})
}
