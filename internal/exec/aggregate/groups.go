// Package aggregate has the operators that group rows.
package aggregate

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/gpu"
	kernel "github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/spill"
)

// Groups keeps aggregates for any number of groups.
//
// Each worker adds rows to a table of its own. A table that grows too large is emptied into partitions, by the hash of its
// keys, and each partition is later merged by itself in the same way. While keys hardly repeat, rows skip the table.
//
// Give rows to the sinks from Feed, call Emit, and in any case Release.
type Groups struct {
	env       exec.Env
	keys      column.Schema
	functions []kernel.Function
	labels    []aggregates.Label
	// originals has, for a key that holds floats, the function that keeps its first value, since -0 and 0 are one group.
	originals map[int]int
	// givesStates says that the groups leave as states, and not as results.
	givesStates bool

	overflow overflowParts
	mutex    sync.Mutex
	idle     []*groupWorker
}

const (
	// trialGroups is when a worker first asks whether keys repeat. One thread merges as many sooner than others could start.
	trialGroups = 128 << 10
	// largestTable keeps a table's offsets well within 31 bits.
	largestTable = 256 << 20
)

// NewGroups returns a table of groups with no rows.
func NewGroups(env exec.Env, keys column.Schema, functions []kernel.Function, labels []aggregates.Label) *Groups {
	g := &Groups{env: env, keys: keys, functions: slices.Clone(functions), labels: labels, originals: map[int]int{}}
	for i, k := range keys {
		if k.Type.Contains(column.Kind.IsFloat) {
			g.originals[i], g.functions = len(g.functions), append(g.functions, kernel.Pick(keys[i:i+1], kernel.Choice{}, false))
		}
	}
	return g
}

// Feed returns a sink for batches whose last column is ordinals.
func (g *Groups) Feed(rows group.Rows) exec.Sink {
	args := map[int][]int{}
	maps.Copy(args, rows.Args)
	for k, function := range g.originals {
		if !rows.Late {
			args[function] = rows.Keys[k : k+1]
		}
	}
	rows.Args = args
	return groupFeed{Groups: g, rows: &rows}
}

type groupFeed struct {
	*Groups
	rows     *group.Rows
	byDevice bool
}

func (f groupFeed) Consumer() exec.Consumer {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if len(f.idle) == 0 {
		f.idle = append(f.idle, f.worker(&f.overflow))
	}
	w := f.idle[len(f.idle)-1]
	f.idle, w.feed, w.byDevice = f.idle[:len(f.idle)-1], f.rows, f.byDevice
	return w
}

// overflowParts is where full tables go, once there is one.
type overflowParts struct {
	once  sync.Once
	parts *spill.Partitions
}

func newStateParts(env exec.Env) *spill.Partitions {
	const mostParts = 256 // of ten million groups, a part then stays in cache
	return spill.NewKeyedPartitions(env, min(spill.AffordableParts(env), mostParts), func() func(*column.Batch) (*column.Vector, error) {
		return func(states *column.Batch) (*column.Vector, error) { return states.Columns[0], nil }
	})
}

func (o *overflowParts) release() {
	if o.parts != nil {
		o.parts.Release()
	}
}

type groupWorker struct {
	exec.NoMorsels
	*Groups
	table    *group.Table
	overflow *overflowParts
	spill    exec.Consumer // of overflow
	feed     *group.Rows
	added    int // rows since the table was empty
	skipping int // rows that are still to skip the table

	byDevice   bool
	summariser *gpu.Summariser
}

func (g *Groups) worker(overflow *overflowParts) *groupWorker {
	hasher := hash.New()
	if g.env.Settings.CollideHashes {
		hasher = hash.Hasher{}
	}
	return &groupWorker{Groups: g, overflow: overflow, table: group.NewTable(g.env.Pool, hasher, g.keys, g.functions)}
}

func (w *groupWorker) Close() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.idle = append(w.idle, w)
}

func (w *groupWorker) Push(ctx context.Context, batch *column.Batch) error {
	if w.skipping > 0 {
		w.skipping -= batch.Len
		if err := w.table.Lift(batch, w.feed); err != nil {
			return aggregates.Explain(err, w.labels, batch)
		}
		return w.empty(ctx)
	}
	before := w.table.Len()
	if err := w.add(ctx, batch); err != nil {
		return aggregates.Explain(err, w.labels, batch)
	}
	// A fiftieth of the trial's rows repeat where a few million groups are evenly spread, and a table still pays.
	w.added += batch.Len
	groups := w.table.Len()
	if repeats := w.added - groups; before < trialGroups && groups >= trialGroups && repeats < groups/50 || w.full() && repeats < groups/4 {
		w.skipping = 16 * w.added
	} else if !w.full() && !w.hoards() {
		return nil
	}
	return w.empty(ctx)
}

// hoards reports whether the table has outgrown the cache with states that merging makes no smaller.
func (w *groupWorker) hoards() bool {
	const mostBytes, groupBytes = 8 << 20, 512
	return w.table.Len() > 1 && w.table.Size() > max(mostBytes, groupBytes*w.table.Len()) &&
		slices.ContainsFunc(w.functions, func(f kernel.Function) bool { return f.Holistic })
}

// full leaves room for a table to double, and for the operators before and after. One group cannot be made smaller.
func (w *groupWorker) full() bool {
	if w.env.Settings.ForceSpills {
		return w.table.Len() > 2
	}
	return w.table.Len() > 1 && int64(w.table.Size()) > min(largestTable, w.env.Pool.Limit()/int64(16*w.env.Settings.Threads))
}

func (w *groupWorker) inBatches(each func(from, to int) error) error {
	step := exec.BatchRows(w.env, w.table.Size()/max(w.table.Len(), 1))
	for from := 0; from < w.table.Len(); from += step {
		if err := each(from, min(from+step, w.table.Len())); err != nil {
			return err
		}
	}
	return nil
}

// empty moves the table's groups to the overflow.
func (w *groupWorker) empty(ctx context.Context) error {
	if w.spill == nil {
		w.overflow.once.Do(func() { w.overflow.parts = newStateParts(w.env) })
		w.spill = w.overflow.parts.Consumer()
	}
	defer w.table.Reset()
	w.added = 0
	return w.inBatches(func(from, to int) error { return w.spill.Push(ctx, w.table.States(from, to)) })
}

// finishSpill leaves all the worker's groups in the overflow.
func (w *groupWorker) finishSpill(ctx context.Context) error {
	if err := w.empty(ctx); err != nil {
		return err
	}
	defer func() { w.spill = nil }()
	return w.spill.End(ctx)
}

func (w *groupWorker) merge(ctx context.Context, states *column.Batch) error {
	if err := w.table.Merge(states); err != nil || !w.full() {
		return err
	}
	return w.empty(ctx)
}

// Emit pushes the groups into sink, in no order: their keys, the functions' values, and the ordinals of their first rows.
// With no keys there is one group, even if there were no rows.
func (g *Groups) Emit(ctx context.Context, sink exec.Sink) error {
	from := column.Positions(0, len(g.keys)+len(g.functions)-len(g.originals))
	for k, function := range g.originals {
		from[k] = len(g.keys) + function
	}
	sink = exec.Pick(append(from, len(g.keys)+len(g.functions)), sink)
	return g.emitAll(ctx, sink)
}

func (g *Groups) emitAll(ctx context.Context, sink exec.Sink) error {
	if err := g.gather(ctx); err != nil {
		return err
	}
	if g.overflow.parts == nil {
		return exec.Run(ctx, g.env, exec.Morsel(g.idle[0].emit), sink)
	}
	err := exec.Parallel(ctx, g.env, len(g.idle), func(i int) error {
		defer g.idle[i].table.Release()
		return g.idle[i].finishSpill(ctx)
	})
	if err != nil {
		return err
	}
	// A part's table takes up to four times its states.
	g.env.Settings.Threads = spill.Workers(g.env, min(4*g.overflow.parts.Part(0).Size(), largestTable))
	return exec.Run(ctx, g.env, exec.Ranges(0, g.overflow.parts.Len(), 1, func() exec.ReadRange {
		w := g.worker(nil)
		w.Close() // so that Release finds it
		return func(part, _ int, push exec.Push) error {
			defer g.overflow.parts.Done(part)
			return w.drain(ctx, g.overflow.parts.Part(part), push)
		}
	}), sink)
}

// gather merges the workers' tables into the first, if that costs least, and otherwise starts the overflow.
func (g *Groups) gather(ctx context.Context) error {
	w := g.worker(&g.overflow)
	if w.Close(); len(g.keys) == 0 {
		if err := w.table.Add(&column.Batch{Len: 1, Columns: []*column.Vector{exec.CountFrom(new(column.Builder), 0, 1)}}, new(group.Rows)); err != nil {
			return err
		}
	}
	groups := 0
	for _, w := range g.idle {
		groups += w.table.Len()
	}
	// Going through partitions costs over twice as much for each group, but the workers share it.
	few := groups-g.idle[0].table.Len() <= max(trialGroups, 2*groups/len(g.idle))
	for i := 1; i < len(g.idle) && g.overflow.parts == nil; i++ {
		w := g.idle[i]
		if !few {
			return w.empty(ctx)
		}
		if err := w.inBatches(func(from, to int) error { return g.idle[0].merge(ctx, w.table.States(from, to)) }); err != nil {
			return err
		}
		w.table.Reset()
	}
	return nil
}

func (w *groupWorker) emit(push exec.Push) error {
	defer w.table.Reset()
	return w.inBatches(func(from, to int) error {
		if w.givesStates {
			return push(w.table.States(from, to))
		}
		results, err := w.table.Results(from, to)
		if err != nil {
			return aggregates.Explain(err, w.labels, nil)
		}
		return push(results)
	})
}

// drain merges and emits the states of one partition, which it splits again if need be.
func (w *groupWorker) drain(ctx context.Context, states spill.Partition, push exec.Push) error {
	overflow := new(overflowParts)
	defer overflow.release()
	w.overflow = overflow
	source := states.Source(w.env, group.StateSchema(len(w.functions)), false)
	if err := exec.ReadInOrder(ctx, source, func(batch *column.Batch) error { return w.merge(ctx, batch) }); err != nil {
		return err
	}
	if overflow.parts == nil {
		return w.emit(push)
	}
	err := w.finishSpill(ctx)
	for part := 0; part < overflow.parts.Len() && err == nil; part++ {
		err = w.drain(ctx, overflow.parts.Part(part), push)
	}
	return err
}

// Release frees the groups. It may be called again.
func (g *Groups) Release() {
	for _, w := range g.idle {
		w.table.Release()
	}
	g.idle = nil
	g.overflow.release()
}
