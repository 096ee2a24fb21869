package window

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/radix"
	kernel "github.com/tenon/tenon/internal/kernel/window"
	"github.com/tenon/tenon/internal/spill"
)

// input is the sink that gives a window's rows to its parts or to its sort, as the first batch suggests.
type input struct{ *Evaluator }

func (w *input) Consumer() exec.Consumer { return &feeder{Evaluator: w.Evaluator} }

type feeder struct {
	exec.NoMorsels
	*Evaluator
	next exec.Consumer
}

func (f *feeder) Push(ctx context.Context, batch *column.Batch) error {
	if f.next == nil {
		if f.once.Do(func() { f.chooseParts(batch) }); f.parts != nil {
			f.next = f.parts.Unordered().Consumer()
		} else {
			f.next = f.sort.Consumer()
		}
	}
	return f.next.Push(ctx, batch)
}

func (f *feeder) Close() {
	if f.next != nil {
		f.next.Close()
	}
}

func (w *Evaluator) partitionKeys() func(*column.Batch) (*column.Vector, error) {
	var encoder group.Encoder
	var picked []*column.Vector
	return func(batch *column.Batch) (*column.Vector, error) {
		picked = picked[:0]
		for _, k := range w.spec.Partition {
			picked = append(picked, batch.Columns[k.Position])
		}
		return encoder.Encode(picked, batch.Len)
	}
}

// smallPart is the most bytes of records that one thread takes by itself. It holds about four times as many.
func (w *Evaluator) smallPart() int64 {
	if w.env.Settings.ForceSpills {
		return 1 << 10
	}
	return min(16<<20, w.env.Pool.Limit()/int64(32*w.env.Settings.Threads))
}

// chooseParts makes parts if there seem to be rows and keys enough for most of them to be small.
func (w *Evaluator) chooseParts(first *column.Batch) {
	const partRows, usualRow = 16 << 10, 40
	keys, err := w.partitionKeys()(first)
	if err != nil {
		return
	}
	distinct := map[string]bool{}
	for row := range keys.Len {
		distinct[string(keys.Bytes(row))] = true
	}
	n := int(min(w.expected/partRows, int64(spill.AffordableParts(w.env))))
	if w.env.Settings.PreferReorder {
		n = 3
	}
	if n > 1 && w.expected*usualRow/int64(min(n, len(distinct))) < w.smallPart() {
		w.parts = spill.NewKeyedPartitions(w.env, n, w.partitionKeys)
	}
}

// emitSmallParts leaves the rows of the other parts in the sort.
func (w *Evaluator) emitSmallParts(ctx context.Context, timed map[int]bool, sink exec.Sink) error {
	defer w.parts.Release()
	if err := w.parts.Flush(ctx); err != nil {
		return err
	}
	keys := slices.Clone(w.keys)
	for i, k := range keys {
		keys[i].AsDateTimes = timed[k.Position] && !k.ByBytes
	}
	var large spill.Partition
	err := exec.Run(ctx, w.env, exec.Ranges(0, w.parts.Len(), 1, func() exec.ReadRange {
		p := &smallPart{Evaluator: w, keys: keys, unsorted: gather.NewBatchAppender(w.schema)}
		return func(part, _ int, push exec.Push) error {
			if partition := w.parts.All()[part]; partition.Size() <= w.smallPart() {
				defer w.parts.Done(part)
				return p.emit(ctx, partition, timed, push)
			}
			return nil
		}
	}), sink)
	for _, partition := range w.parts.All() {
		if partition.Size() > w.smallPart() {
			large = append(large, partition...)
		}
	}
	if err != nil {
		return err
	}
	return exec.Run(ctx, w.env, large.Source(w.env, w.schema, false), w.sort)
}

// smallPart is one worker's memory for sorting a part as columns.
type smallPart struct {
	*Evaluator
	keys     []key.SortKey
	made     key.SortKeys
	sorter   radix.Sorter
	unsorted *gather.BatchAppender
	taker    gather.Taker
}

func (p *smallPart) sorted(ctx context.Context, partition spill.Partition) (*column.Batch, error) {
	p.unsorted.Reset()
	err := exec.ReadInOrder(ctx, partition.Source(p.env, p.schema, false), func(batch *column.Batch) error {
		p.unsorted.Append(batch, 0, batch.Len)
		p.made.Of(batch, p.keys, column.Values[uint64](batch.Columns[0]))
		p.sorter.Add(p.made.Bytes, p.made.Ends)
		return nil
	})
	return p.taker.Take(p.unsorted.Batch(), p.sorter.Sort()), err
}

func (p *smallPart) emit(ctx context.Context, partition spill.Partition, timed map[int]bool, push exec.Push) error {
	rows, err := p.sorted(ctx, partition)
	if err != nil {
		return err
	}
	buffer := spill.BufferOf(rows, p.env.Settings.BatchRows)
	sorted, pages := kernel.New(p.env.Pool, p.spec, buffer.Pages(), timed), buffer.Reader()
	defer sorted.Release()
	worker := sorted.Worker(cancellable{ctx, pages})
	for page := 0; page < buffer.Pages() && err == nil; page++ {
		err = worker.Survey(page)
	}
	sorted.Seal(buffer.Len())
	for page := 0; page < buffer.Pages() && err == nil; page++ {
		err = p.evaluate(worker, pages, page, push)
	}
	return err
}
