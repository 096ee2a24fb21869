package spill

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/rows"
)

// Runs is the sink that keeps rows which come as a few runs, each in the order of its ordinals, and merges them stably.
//
// One or two columns of ordinals follow a row's own, and it goes by the first that is not null: the rows that have the first
// come before the others. A run ends wherever the next row would go earlier.
//
// Feed it, call Emit, and in any case Release.
type Runs struct {
	env        exec.Env
	schema     column.Schema
	store      *Store
	blockBytes int
	tickets    atomic.Int64
	mutex      sync.Mutex
	blocks     []*runBlock
}

// runBlock is rows in order: their records, and then for each two varints, its size and the step from the ordinal before.
type runBlock struct {
	Block
	ticket      int64
	cells, rows int // the bytes of the records, and their number
	marks       []mark
	last        uint64 // ordinal

	number int // in the order of arrival, once all have come
	loaded *loadedRun
}

// mark is a row at which the merge may be cut. A block's first row is one.
type mark struct {
	ordinal     uint64
	row, weight int32 // the weight is that of the rows up to the next
}

// The weight of some rows is their bytes, and rowWeight each for what the merge keeps of them.
const rowWeight = 16

// NewRuns returns an empty sink, for about n runs of rows that have the given schema and then their ordinals.
func NewRuns(env exec.Env, schema column.Schema, n int) *Runs {
	r := &Runs{env: env, schema: schema, store: NewStore(env), blockBytes: blockSize(env, n)}
	r.store.DiskOnly = r.store.DiskOnly || !roomy(env)
	return r
}

// Release frees the rows. It may be called again.
func (r *Runs) Release() {
	for _, b := range r.blocks {
		if b.loaded != nil { // the merge was cut short
			b.loaded.arena.Release()
		}
	}
	r.blocks = nil
	r.store.Release()
}

// Emit pushes the rows into sink, in order. A last column has each row's ordinal, which is negative if it was not the first.
func (r *Runs) Emit(ctx context.Context, sink exec.Sink) error {
	for {
		slices.SortStableFunc(r.blocks, func(a, b *runBlock) int { return cmp.Compare(a.ticket, b.ticket) })
		var starts []int // of the runs
		for i, b := range r.blocks {
			if b.number = i; i == 0 || b.marks[0].ordinal < r.blocks[i-1].last {
				starts = append(starts, i)
			}
		}
		// Where the runs are in step, the merge holds two blocks of each, and lists the rows between two marks of each.
		fanIn := max(int(r.env.Pool.Room()/3*2/int64(2*r.blockBytes+3*leastBlock)), 2)
		if r.env.Settings.ForceSpills {
			fanIn = 4
		}
		if len(starts) <= fanIn {
			return r.merge(ctx, r.blocks, sink)
		}
		if err := r.mergePass(ctx, starts, fanIn); err != nil {
			return err
		}
	}
}

// mergePass makes one run of every fanIn.
func (r *Runs) mergePass(ctx context.Context, starts []int, fanIn int) error {
	fewer := NewRuns(r.env, r.schema, len(starts)/fanIn+1)
	defer fewer.Release()
	starts = append(starts, len(r.blocks))
	for run, runs := 0, len(starts)-1; run < runs; run += fanIn {
		if err := r.merge(ctx, r.blocks[starts[run]:starts[min(run+fanIn, runs)]], fewer); err != nil {
			return err
		}
	}
	r.blockBytes, r.blocks, r.store, fewer.blocks, fewer.store = fewer.blockBytes, fewer.blocks, fewer.store, r.blocks, r.store
	return nil
}

// Consumer implements Sink.
func (r *Runs) Consumer() exec.Consumer { return &runWriter{Runs: r} }

type runWriter struct {
	*Runs
	ticket         int64
	packer         rows.Packer
	records, steps []byte
	open           runBlock
	weight, marked int // of the open block, and of its rows before the latest mark
}

func (w *runWriter) Begin()                    { w.ticket = w.tickets.Add(1) }
func (w *runWriter) End(context.Context) error { return w.flush() }
func (w *runWriter) Close()                    {}

func (w *runWriter) Push(_ context.Context, batch *column.Batch) error {
	markWeight := leastBlock
	if w.env.Settings.ForceSpills {
		markWeight = w.blockBytes / 4
	}
	if _, err := w.packer.Load(batch.Columns[:len(w.schema)], batch.Len); err != nil {
		return err
	}
	ordinals, b := batch.Columns[len(w.schema):], &w.open
	for i := range batch.Len {
		ordinal, room := ordinalOf(ordinals, i), w.packer.Room(i)
		if ordinal < b.last || w.weight+room+rowWeight > w.blockBytes {
			if err := w.flush(); err != nil {
				return err
			}
		}
		if b.rows == 0 || w.weight-w.marked >= markWeight {
			w.weigh()
			b.marks = append(b.marks, mark{ordinal: ordinal, row: int32(b.rows)})
		}
		at := len(w.records)
		if at+room > cap(w.records) {
			w.records = slices.Grow(w.records, at+room)
		}
		w.records = w.records[:w.packer.Put(w.records[:cap(w.records)], at, i)]
		w.steps = binary.AppendUvarint(binary.AppendUvarint(w.steps, uint64(len(w.records)-at)), ordinal-b.last)
		b.rows++
		b.last, w.weight = ordinal, len(w.records)+len(w.steps)+b.rows*rowWeight
	}
	return nil
}

func ordinalOf(columns []*column.Vector, row int) uint64 {
	var second uint64
	v := columns[0]
	if v.IsNull(row) {
		v, second = columns[1], 1<<63
	}
	v, row = v.Entry(row)
	return second | column.Values[uint64](v)[row]
}

// weigh ends the rows of the latest mark.
func (w *runWriter) weigh() {
	if n := len(w.open.marks); n > 0 {
		w.open.marks[n-1].weight, w.marked = int32(w.weight-w.marked), w.weight
	}
}

func (w *runWriter) flush() (err error) {
	const blockEntry, markEntry = 150, 40 // here and in the merge's plan
	if w.open.rows == 0 {
		return nil
	}
	w.weigh()
	b := w.open
	b.ticket, b.cells = w.ticket, len(w.records)
	w.records = append(w.records, w.steps...)
	if b.Block, err = w.store.Put(w.records); err != nil {
		return err
	}
	w.records, w.steps, w.open, w.weight, w.marked = w.records[:0], w.steps[:0], runBlock{}, 0, 0
	w.mutex.Lock()
	w.blocks = append(w.blocks, &b)
	w.mutex.Unlock()
	w.store.index(blockEntry + markEntry*len(b.marks))
	return nil
}
