package window

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/key"
	kernel "github.com/tenon/tenon/internal/kernel/window"
	"github.com/tenon/tenon/internal/spill"
)

// MaxTopN is the greatest rank that a TopN takes. Its tables have that many words for every partition.
const MaxTopN = 1 << 10

// TopN is the sink that drops most of the rows whose rank in their partition is above some number. It gives the others in
// their order. A window over those alone passes the same rows, with the same ranks, provided that it assumes their Kinds.
//
// Only the abbreviation of the first order key is compared, so rows that tie in it stay or go together. Each worker has a table
// of every partition's cutoff, and buffers the rows that pass it. The tables are merged at the end, and the buffer is sifted
// again. A table that outgrows its share of memory is given up, and the rows that it passed all stay.
//
// Feed it, call Emit, and in any case Release.
type TopN struct {
	env       exec.Env
	schema    column.Schema
	partition []int
	order     []key.SortKey
	leaders   kernel.Leaders  // with no partitions
	kinds     []atomic.Uint32 // by position: the key.CellKinds of untyped order keys
	// buffer has one more column: the number of the table that passed a row, above that of its partition there.
	buffer   *spill.Buffer
	buffered column.Schema

	mutex        sync.Mutex
	tables, idle []*topTable
}

// NewTopN returns the sink for the partitions and order of spec, and ranks from 1 to n, which is at most MaxTopN. The ranking
// is not PercentRank. Keys are compared as an Evaluator compares them, so untyped text must be in the plain spelling.
func NewTopN(env exec.Env, schema column.Schema, spec kernel.Spec, ranking kernel.Ranking, n int) *TopN {
	t := &TopN{env: env, schema: schema, order: spec.Order, kinds: make([]atomic.Uint32, len(schema))}
	for _, k := range spec.Partition {
		t.partition = append(t.partition, k.Position)
	}
	exact := len(t.order) == 0 || len(t.order) == 1 && key.FitsWord(schema[t.order[0].Position].Type.Kind)
	t.leaders = kernel.Leaders{N: n, Distinct: ranking == kernel.DenseRank, FirstWins: exact && ranking == kernel.RowNumber}
	t.buffered = append(slices.Clip(schema), column.Field{Type: column.Of(column.Int64)})
	t.buffer = spill.NewBuffer(env, t.buffered)
	return t
}

// Kinds returns, once all rows have come, what the cells of the untyped order key at a position have been.
func (t *TopN) Kinds(position int) key.CellKinds { return key.CellKinds(t.kinds[position].Load()) }

// Assume says, before Emit, what the cells at a position are elsewhere.
func (t *TopN) Assume(position int, kinds key.CellKinds) { t.kinds[position].Or(uint32(kinds)) }

// The ways to read the first order key.
const (
	asItIs = iota
	byTime
)

// reading returns how the cells so far are read. Those that go by time may yet go as they are.
func (t *TopN) reading() int {
	if len(t.order) > 0 && t.schema[t.order[0].Position].Type.Kind == column.Text && t.Kinds(t.order[0].Position).AllDateTimes() {
		return byTime
	}
	return asItIs
}

// abbreviator returns one worker's way to make the words of a batch.
func (t *TopN) abbreviator(reading int) func(*column.Batch) []uint64 {
	if len(t.order) == 0 {
		var ties []uint64
		return func(batch *column.Batch) []uint64 {
			for len(ties) < batch.Len {
				ties = append(ties, 1) // which is no null's
			}
			return ties[:batch.Len]
		}
	}
	a := key.Abbreviator{Order: t.order[0].Order}
	a.AsDateTimes = reading == byTime
	return func(batch *column.Batch) []uint64 { return a.Words(batch.Columns[t.order[0].Position]) }
}

// Consumer implements exec.Sink.
func (t *TopN) Consumer() exec.Consumer {
	return &topWorker{
		Consumer: t.buffer.Consumer(), top: t, table: t.takeTable(true), passed: coalescer{gather.NewBatchAppender(t.buffered), t.env},
		words: [...]func(*column.Batch) []uint64{t.abbreviator(asItIs), t.abbreviator(byTime)},
	}
}

type topWorker struct {
	exec.Consumer // of the buffer
	top           *TopN
	table         *topTable
	words         [2]func(*column.Batch) []uint64 // by reading
	passed        coalescer

	keys       []*column.Vector
	rows, more []uint32
	tags       column.Builder
	tagged     column.Batch
}

func (w *topWorker) Push(ctx context.Context, batch *column.Batch) error {
	t, table := w.top, w.table
	for _, k := range t.order {
		if t.schema[k.Position].Type.Kind == column.Text {
			t.Assume(k.Position, t.Kinds(k.Position).With(batch.Columns[k.Position]))
		}
	}
	w.keys = column.Pick(w.keys, batch.Columns, t.partition)
	partitions, err := table.finder.Find(w.keys, batch.Len)
	if err == nil {
		err = w.sift(batch, partitions)
	}
	if err != nil || len(w.rows) == 0 {
		return err
	}
	tags := w.tags.Start(column.Of(column.Int64), batch.Len)
	for values, i := column.Values[int64](tags), 0; i < len(w.rows); i++ {
		values[w.rows[i]] = table.number<<32 | int64(partitions[w.rows[i]])
	}
	w.tagged = column.Batch{Len: batch.Len, Columns: append(append(w.tagged.Columns[:0], batch.Columns...), tags)}
	return w.passed.add(&w.tagged, w.rows, w.push(ctx))
}

// sift sets rows to those that pass the table, under any reading that is still possible.
func (w *topWorker) sift(batch *column.Batch, partitions []uint32) error {
	t, table, reading := w.top, w.table, w.top.reading()
	if t.isFull(table, reading) {
		table.release(t.env.Pool)
		w.table, w.rows = t.takeTable(false), gather.Range(w.rows, 0, batch.Len)
		return nil
	}
	for r := range reading + 1 {
		if err := table.leaders[r].Grow(t.env.Pool, table.finder.Len()); err != nil {
			return err
		}
	}
	if w.rows = table.leaders[asItIs].Add(w.rows, partitions, w.words[asItIs](batch)); reading == byTime {
		w.more = table.leaders[byTime].Add(w.more, partitions, w.words[byTime](batch))
		w.rows = append(w.rows, w.more...)
		slices.Sort(w.rows)
		w.rows = slices.Compact(w.rows)
	}
	return nil
}

func (w *topWorker) push(ctx context.Context) exec.Push {
	return func(batch *column.Batch) error { return w.Consumer.Push(ctx, batch) }
}

func (w *topWorker) End(ctx context.Context) error {
	if err := w.passed.flush(w.push(ctx)); err != nil {
		return err
	}
	return w.Consumer.End(ctx)
}

func (w *topWorker) Close() {
	w.Consumer.Close()
	w.top.mutex.Lock()
	defer w.top.mutex.Unlock()
	w.top.idle = append(w.top.idle, w.table)
}

// Emit pushes the rows that stay into sink, in their order.
func (t *TopN) Emit(ctx context.Context, sink exec.Sink) error {
	const morselBatches = 4 * exec.MorselBatches // since most of their rows go
	reading := t.reading()
	if err := t.settle(ctx, reading); err != nil {
		return err
	}
	t.buffer.Seal()
	return exec.Run(ctx, t.env, t.buffer.Ranges(0, int(t.buffer.Len()), morselBatches*t.env.Settings.BatchRows, func(reader *spill.BufferReader) exec.ReadRange {
		wordsOf, kept := t.abbreviator(reading), coalescer{gather.NewBatchAppender(t.schema), t.env}
		var rows []uint32
		return func(from, to int, push exec.Push) error {
			err := reader.Read(int64(from), int64(to), func(batch *column.Batch) error {
				words := wordsOf(batch)
				rows = rows[:0]
				for i, tag := range exec.RowNumbers(batch) {
					if cutoffs := t.tables[tag>>32].cutoffs; cutoffs == nil || words[i] <= cutoffs[uint32(tag)] {
						rows = append(rows, uint32(i))
					}
				}
				return kept.add(batch, rows, push)
			})
			if err != nil {
				return err
			}
			return kept.flush(push)
		}
	}), sink)
}

// Release frees the rows and the tables. It may be called again.
func (t *TopN) Release() {
	for _, table := range t.tables {
		table.release(t.env.Pool)
	}
	t.buffer.Release()
}

// coalescer makes full batches of the few rows that are left of each of many.
type coalescer struct {
	*gather.BatchAppender
	env exec.Env
}

func (c coalescer) add(batch *column.Batch, rows []uint32, push exec.Push) error {
	if c.Len()+len(rows) > c.env.Settings.BatchRows || c.Size() > exec.BatchBytes(c.env) {
		if err := c.flush(push); err != nil {
			return err
		}
	}
	c.Take(batch, rows)
	return nil
}

func (c coalescer) flush(push exec.Push) error {
	if c.Len() == 0 {
		return nil
	}
	defer c.Reset()
	return push(c.Batch())
}
