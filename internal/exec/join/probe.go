// Package join has the operators that join two inputs.
package join

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/gpu"
	"github.com/tenon/tenon/internal/kernel/gather"
	kernel "github.com/tenon/tenon/internal/kernel/join"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// Prober is the step that probes a build side. Rows come out in probe order, each with its matches in build order.
// Here Left keeps the probe rows that match nothing, and Right the build rows, which come last. A semi or anti join gives
// rows of the side that is named left.
//
// Call Start, feed it the probe side, call Finish, and in any case Release.
type Prober struct {
	Kind      spec.JoinKind
	Probe     *Side
	Build     *BuildSide // indexed
	BuildName string     // of its input, whose lines are no longer known
	// Beyond having equal keys, a pair may have to be found by a searcher, and to meet a residual. Either may be nil.
	searcher *searcher
	ranking  *ranking // if not nil, in place of a searcher
	Residual *Residual
	Columns  []Column
	Fetched  int // how many of the payload's first columns Columns needs
	MaxRows  *int64
	Next     exec.Sink
	// Admitted counts rows against MaxRows, for all the pieces of a join.
	Admitted *atomic.Int64
	// Last, if set, gets the rows that would come after all the probe's.
	Last exec.Sink
	// These get the rows of each side that match nothing: whole probe batches, and the payload. Either may be nil.
	UnmatchedProbe, UnmatchedBuild exec.Sink

	// earlier, if not nil, has the build rows that matched in earlier rounds, and more says that another round will follow.
	earlier column.Bitmap
	more    bool

	silent    bool           // it gives no probe rows, though it is a semi or anti join
	condition *gpu.Condition // the residual, if it is on the device
	indicator *column.Vector
	rows      atomic.Int64
	empty     atomic.Int64
	mutex     sync.Mutex
	tally     *kernel.Tally
}

// Start prepares the step.
func (j *Prober) Start(ctx context.Context) (err error) {
	if j.searcher != nil {
		if err = j.searcher.start(ctx, j.Build, len(j.Columns) == 0 && !j.Kind.LeftOnly()); err != nil {
			return err
		}
	}
	if j.ranking != nil {
		if err = j.ranking.start(ctx, j.Build); err != nil {
			return err
		}
	}
	j.indicator = indicatorValues(j.Probe, j.Build.side)
	if j.tally, err = j.Build.index.Tally(); err != nil {
		return err
	}
	return j.loadCondition(ctx)
}

// Release frees what Start took.
func (j *Prober) Release() {
	if j.tally != nil {
		j.tally.Release()
	}
	if j.searcher != nil {
		j.searcher.release()
	}
	if j.ranking != nil {
		j.ranking.index.Release()
	}
	if j.condition != nil {
		j.condition.Release()
	}
}

func (j *Prober) keepsUnmatched() bool { return j.Kind == spec.Left || j.Kind == spec.Full }

// byPairs reports whether only the pairs themselves can tell which rows match.
func (j *Prober) byPairs() bool { return j.searcher != nil || j.ranking != nil || j.Residual != nil }

// Account reports on the rows probed so far, with the probe side as Left. Call it once, when probing has stopped.
func (j *Prober) Account() (report spec.JoinReport, matched column.Bitmap) {
	matched, report.ManyToMany = j.tally.Finish(j.byPairs())
	if j.ranking != nil {
		report.Similar = j.ranking.report(j.Build)
	}
	if j.earlier != nil {
		report.ManyToMany = j.recall(matched) || report.ManyToMany
	}
	side := func(rows, matched, empty int64) spec.SideReport {
		return spec.SideReport{Rows: rows, Matched: matched, Unmatched: rows - matched, EmptyKeys: empty}
	}
	report.Left = side(j.tally.ProbeRows, j.tally.ProbeMatched, j.empty.Load())
	if report.Rows = j.rows.Load(); !j.more {
		report.Right = side(int64(j.Build.Len()), int64(matched.Count(j.Build.Len())), j.Build.empty)
		report.Rows += int64(j.lastRows(matched))
	}
	return report, matched
}

// recall makes both matched and earlier the union of the two. It reports whether a key that repeats was in both.
func (j *Prober) recall(matched column.Bitmap) (manyToMany bool) {
	if index := j.Build.index; !index.Unique() && !j.byPairs() {
		for row := 0; row < index.Len() && !manyToMany; row++ {
			manyToMany = matched.Get(row) && j.earlier.Get(row) && len(index.Group(uint32(row))) > 1
		}
	}
	for w := range j.earlier {
		j.earlier[w] |= matched[w]
	}
	copy(matched, j.earlier)
	return manyToMany
}

func (j *Prober) givesBuildRows() bool {
	return (j.Kind == spec.Semi || j.Kind == spec.Anti) && j.Build.side.Name == "left"
}

// lastRows returns how many build rows come by themselves, after the probe's.
func (j *Prober) lastRows(matched column.Bitmap) int {
	switch n := matched.Count(j.Build.Len()); {
	case j.givesBuildRows() && j.Kind == spec.Semi:
		return n
	case j.givesBuildRows() || j.Kind == spec.Right || j.Kind == spec.Full:
		return j.Build.Len() - n
	}
	return 0
}

// Finish sends on the build rows that come by themselves, and those that match nothing.
func (j *Prober) Finish(ctx context.Context, matched column.Bitmap) error {
	if j.more {
		return nil
	}
	rows := j.lastRows(matched)
	err := j.admit(rows)
	if err == nil && rows > 0 {
		err = exec.Run(ctx, j.Build.env, j.Build.marked(matched, j.Kind == spec.Semi), buildOnly{j})
	}
	if err == nil && j.UnmatchedBuild != nil {
		err = exec.Run(ctx, j.Build.env, j.Build.marked(matched, false), j.UnmatchedBuild)
	}
	return err
}

// OfBlock makes the join fit for one block of the build side, of which there are more. It then gives nothing that depends
// on a probe row's matching in none of them, and tells alone of the rows that match nothing in this one.
func (j *Prober) OfBlock(alone exec.Sink, buildIsLeft bool) *Prober {
	switch j.UnmatchedProbe = alone; j.Kind {
	case spec.Left:
		j.Kind = spec.Inner
	case spec.Full:
		j.Kind = spec.Right
	case spec.Semi, spec.Anti:
		j.silent = !buildIsLeft
	}
	return j
}

// admit counts rows before they are made.
func (j *Prober) admit(rows int) error {
	j.rows.Add(int64(rows))
	if total := j.Admitted.Add(int64(rows)); j.MaxRows != nil && total > *j.MaxRows {
		return TooManyRows(*j.MaxRows)
	}
	return nil
}

// TooManyRows is the error of a join that gives more rows than --max-rows allows.
func TooManyRows(most int64) error {
	return diag.Errorf(diag.CheckError, "the join gives more than %s", diag.Count(most, "row")).
		Hintf("raise %v, or look for repeated keys with %v", opt.MaxRows, opt.Validate)
}

// Consumer implements Sink.
func (j *Prober) Consumer() exec.Consumer {
	index := j.Build.index
	p := &probeWorker{
		step: j, next: j.Next.Consumer(), assembler: j.assembler(), fetcher: j.Build.fetcher(j.Fetched),
		finder:  index.Finder(key.NewEncoder(j.Probe.Rules, j.Probe.NullsEqual)),
		matcher: index.Pairer(j.keepsUnmatched() && !j.byPairs()), onDevice: j.deviceMatcher(),
	}
	if j.searcher != nil {
		p.seeker = &seeker{searcher: j.searcher, groups: p.matcher}
	}
	if j.Residual != nil {
		p.judge = j.Residual.judge(j.Build, j.BuildName)
	}
	if j.ranking != nil {
		p.ranker = &ranker{ranking: j.ranking, searcher: j.ranking.index.Searcher()}
	}
	p.Consumers = exec.Consumers{p.next}
	if j.UnmatchedProbe != nil {
		p.unmatched = j.UnmatchedProbe.Consumer()
		p.Consumers = append(p.Consumers, p.unmatched)
	}
	return p
}

type probeWorker struct {
	exec.Consumers  // of next and unmatched, for their Begin and End
	step            *Prober
	next, unmatched exec.Consumer

	finder    *kernel.Finder
	tally     *kernel.Tally
	fetcher   *fetcher
	assembler *assembler
	taker     gather.Taker
	keys      []*column.Vector
	selected  []uint32

	seeker      *seeker
	ranker      *ranker
	matcher     kernel.Matcher
	onDevice    *gpu.Matcher // if not nil, in place of matcher
	failure     error        // of onDevice
	judge       *judge
	buffer      kernel.Buffer
	coordinates []*column.Vector
}

func (p *probeWorker) Push(ctx context.Context, batch *column.Batch) (err error) {
	j := p.step
	if p.tally == nil {
		if p.tally, err = j.Build.index.Tally(); err != nil {
			return err
		}
	}
	p.keys = column.Pick(p.keys, batch.Columns, j.Probe.Keys)
	leaders, empty, err := p.finder.Find(p.keys)
	if err != nil {
		return j.Probe.KeyError(batch, err)
	}
	push := p.pushByKeys
	if j.ranking != nil {
		push = p.pushBySimilarity
	} else if j.byPairs() {
		push = p.pushByPairs
	}
	if p.seeker != nil {
		safe := p.seeker.prepare(batch, leaders)
		if !safe && batch.Len > 1 && slices.ContainsFunc(leaders, func(leader uint32) bool { return leader != kernel.None }) {
			return p.pushHalves(ctx, batch)
		}
		if p.matcher, p.coordinates, err = p.seeker.seek(ctx, batch, leaders, safe); err != nil {
			return err
		}
		if safe && j.searcher.witnesses != nil {
			push = p.pushByWitnesses
		}
	}
	j.empty.Add(int64(empty))
	matched, err := push(ctx, batch, leaders)
	if err == nil && p.unmatched != nil && matched < batch.Len {
		p.selected = kernel.Select(p.selected, leaders, false)
		err = p.unmatched.Push(ctx, p.taker.Take(batch, p.selected))
	}
	if err != nil || j.Kind != spec.Semi && j.Kind != spec.Anti || j.givesBuildRows() || j.silent {
		return err
	}
	p.selected = kernel.Select(p.selected, leaders, j.Kind == spec.Semi)
	if err := j.admit(len(p.selected)); err != nil || len(p.selected) == 0 {
		return err
	}
	return p.emit(ctx, joined{len: len(p.selected), probe: batch, probeRows: p.selected})
}

// pushHalves narrows down the rows that a search cannot take, so that only they are tried against all.
func (p *probeWorker) pushHalves(ctx context.Context, batch *column.Batch) error {
	var taker gather.Taker
	if err := p.Push(ctx, taker.Take(batch, gather.Range(nil, 0, batch.Len/2))); err != nil {
		return err
	}
	return p.Push(ctx, taker.Take(batch, gather.Range(nil, batch.Len/2, batch.Len)))
}

// pushByKeys is pushByPairs for a join that its keys settle. It counts rows without making their pairs.
func (p *probeWorker) pushByKeys(ctx context.Context, batch *column.Batch, leaders []uint32) (matched int, err error) {
	j := p.step
	matched, rows := p.tally.Add(leaders)
	switch j.Kind {
	case spec.Semi, spec.Anti:
		return matched, nil
	case spec.Left, spec.Full:
		rows += batch.Len - matched
	}
	if err := j.admit(rows); err != nil || rows == 0 {
		return matched, err
	}
	if len(j.Columns) == 0 {
		return matched, p.next.Push(ctx, &column.Batch{Len: rows})
	}
	widest, unique := j.Build.widest, j.Build.index.Unique()
	if !unique {
		widest += exec.WidestRow(batch.Columns)
	}
	for pairs := range p.candidates(ctx, leaders, exec.BatchRows(j.Build.env, widest)) {
		probeRows := pairs.Probe
		if unique && len(probeRows) == batch.Len {
			probeRows = nil
		}
		if err := p.emitPairs(ctx, batch, pairs, probeRows); err != nil {
			return matched, err
		}
	}
	return matched, p.failure
}

func (p *probeWorker) emitPairs(ctx context.Context, batch *column.Batch, pairs *kernel.Pairs, probeRows []uint32) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return p.emit(ctx, joined{len(pairs.Probe), batch, probeRows, p.fetcher.fetch(pairs.Build, pairs.Matched), pairs.Matched})
}

func (p *probeWorker) emit(ctx context.Context, rows joined) error {
	batch, err := p.assembler.assemble(rows)
	if err != nil {
		return err
	}
	return p.next.Push(ctx, batch)
}

func (p *probeWorker) Close() {
	if p.Consumers.Close(); p.ranker != nil {
		p.ranker.close()
	}
	if p.tally != nil {
		p.step.mutex.Lock()
		defer p.step.mutex.Unlock()
		p.step.tally.Absorb(p.tally)
	}
}

// buildOnly is the step that turns unmatched build rows into rows of the result.
type buildOnly struct{ prober *Prober }

func (b buildOnly) Consumer() exec.Consumer {
	return &buildOnlyRows{cmp.Or(b.prober.Last, b.prober.Next).Consumer(), b.prober.assembler()}
}

type buildOnlyRows struct {
	exec.Consumer
	assembler *assembler
}

func (b *buildOnlyRows) Push(ctx context.Context, payload *column.Batch) error {
	batch, err := b.assembler.assemble(joined{len: payload.Len, build: payload.Columns})
	if err != nil {
		return err
	}
	return b.Consumer.Push(ctx, batch)
}
