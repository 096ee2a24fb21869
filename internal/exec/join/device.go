package join

import (
	"context"
	"iter"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/gpu"
	"github.com/tenon/tenon/internal/kernel/gather"
	kernel "github.com/tenon/tenon/internal/kernel/join"
)

// program returns the residual as the GPU would run it.
func (r *Residual) program() *expr.Program {
	return expr.Compile(r.Condition, func(position int) int {
		if slices.Contains(r.Layout[:len(r.Probe)], position) {
			return gpu.ProbeInput
		}
		return gpu.BuildInput
	})
}

// loadCondition puts the residual on the GPU, if the table is there and the candidates are simply its groups.
func (j *Prober) loadCondition(ctx context.Context) (err error) {
	table, r := j.Build.onDevice, j.Residual
	if table == nil || r == nil || j.searcher != nil {
		return nil
	}
	program := r.program()
	if !program.Decides() {
		return nil
	}
	layouts := [2][]int{gpu.ProbeInput: r.Layout[:len(r.Probe)], gpu.BuildInput: r.Layout[len(r.Probe):]}
	fetcher := j.Build.fetcher(len(layouts[gpu.BuildInput]))
	var positions []uint32
	j.condition, err = table.NewCondition(ctx, program, layouts, func(from, to int) *column.Batch {
		positions = gather.Range(positions, from, to)
		return &column.Batch{Len: to - from, Columns: fetcher.fetch(positions, nil)}
	})
	if j.Build.env.Device.FallsBack(err, "a join's condition") {
		return nil
	}
	return err
}

// deviceMatcher returns nil where pairs are made on the CPU. Where no key repeats, the leaders already are the pairs.
func (j *Prober) deviceMatcher() *gpu.Matcher {
	switch table, rows := j.Build.onDevice, j.Build.env.Settings.BatchRows; {
	case j.condition != nil:
		return table.Matcher(j.condition, false, rows)
	case table != nil && !j.byPairs() && !j.Build.index.Unique():
		return table.Matcher(nil, j.keepsUnmatched(), rows)
	}
	return nil
}

// candidates yields the pairs of a batch that may match, from whichever device makes them. p.failure must then be checked.
func (p *probeWorker) candidates(ctx context.Context, leaders []uint32, limit int) iter.Seq[*kernel.Pairs] {
	switch {
	case p.onDevice == nil:
		return p.matcher.Candidates(leaders, p.coordinates, limit)
	case p.judge == nil:
		return p.onDevice.Pairs(ctx, leaders, nil, limit, &p.failure)
	}
	return p.onDevice.Pairs(ctx, leaders, &p.judge.probe, limit, &p.failure)
}
