package exec

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/radix"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/kernel/window"
)

// windowInput is the sink that gives a window's rows to its parts or to its sort, as the first batch suggests.
type windowInput struct{ *Window }

func (w *windowInput) Consumer() Consumer { return &windowFeeder{Window: w.Window} }

type windowFeeder struct {
	*Window
	next Consumer
}

func (f *windowFeeder) Begin()                    {}
func (f *windowFeeder) End(context.Context) error { return nil }

func (f *windowFeeder) Push(ctx context.Context, batch *column.Batch) error {
	if f.next == nil {
		if f.once.Do(func() { f.chooseParts(batch) }); f.parts != nil {
			f.next = f.parts.Unordered().Consumer()
		} else {
			f.next = f.sort.Consumer()
		}
	}
	return f.next.Push(ctx, batch)
}

func (f *windowFeeder) Close() {
	if f.next != nil {
		f.next.Close()
	}
}

func (w *Window) partitionKeys() func(*column.Batch) (*column.Vector, error) {
	packer := rows.Packer{Canonical: true}
	var records column.Builder
	var picked []*column.Vector
	return func(batch *column.Batch) (*column.Vector, error) {
		picked = picked[:0]
		for _, k := range w.spec.Partition {
			picked = append(picked, batch.Columns[k.Position])
		}
		return packer.Records(&records, picked, batch.Len)
	}
}

// smallPart is the most bytes of records that one thread takes by itself. It holds about four times as many.
func (w *Window) smallPart() int64 {
	if w.env.Settings.ForceSpills {
		return 1 << 10
	}
	return min(16<<20, w.env.Pool.Limit()/int64(32*w.env.Settings.Threads))
}

// chooseParts makes parts if there seem to be rows and keys enough for most of them to be small.
func (w *Window) chooseParts(first *column.Batch) {
	const partRows, usualRow = 16 << 10, 40
	keys, err := w.partitionKeys()(first)
	if err != nil {
		return
	}
	distinct := map[string]bool{}
	for row := range keys.Len {
		distinct[string(keys.Bytes(row))] = true
	}
	n := int(min(w.expected/partRows, int64(affordableParts(w.env))))
	if w.env.Settings.PreferReorder {
		n = 3
	}
	if n > 1 && w.expected*usualRow/int64(min(n, len(distinct))) < w.smallPart() {
		w.parts = newHashPartitions(w.env, n, w.partitionKeys)
	}
}

// emitSmallParts leaves the rows of the other parts in the sort.
func (w *Window) emitSmallParts(ctx context.Context, timed map[int]bool, sink Sink) error {
	defer w.parts.Release()
	if err := w.parts.Flush(ctx); err != nil {
		return err
	}
	keys := slices.Clone(w.keys)
	for i, k := range keys {
		keys[i].AsMoments = timed[k.Position] && !k.ByBytes
	}
	var large Spool
	err := Run(ctx, w.env, &numberSource{n: len(w.parts.parts), step: 1, open: func() readNumbers {
		p := newSmallPart(w, keys)
		return func(part, _ int, push Push) error {
			if spool := w.parts.parts[part]; spool.size() <= w.smallPart() {
				defer w.parts.done(part)
				return p.emit(ctx, spool, timed, push)
			}
			return nil
		}
	}}, sink)
	for _, spool := range w.parts.parts {
		if spool.size() > w.smallPart() {
			large = append(large, spool...)
		}
	}
	if err != nil {
		return err
	}
	return Run(ctx, w.env, large.Source(w.env, w.schema, false), w.sort)
}

// smallPart is one worker's memory for sorting a part as columns.
type smallPart struct {
	*Window
	keys     []SortKey
	made     key.SortKeys
	sorter   radix.Sorter
	unsorted []*column.Appender
	taker    gather.Taker
}

func newSmallPart(w *Window, keys []SortKey) *smallPart {
	p := &smallPart{Window: w, keys: keys}
	for _, field := range w.schema {
		p.unsorted = append(p.unsorted, column.NewAppender(field.Type))
	}
	return p
}

func (p *smallPart) sorted(ctx context.Context, spool Spool) (*column.Batch, error) {
	for _, out := range p.unsorted {
		out.Reset()
	}
	err := ReadInOrder(ctx, spool.Source(p.env, p.schema, false), func(batch *column.Batch) error {
		for i, v := range batch.Columns {
			p.unsorted[i].Rows(v, 0, v.Len)
		}
		p.made.Of(batch, p.keys, column.Values[uint64](batch.Columns[0]))
		p.sorter.Add(p.made.Bytes, p.made.Ends)
		return nil
	})
	var all column.Batch
	for _, out := range p.unsorted {
		all.Columns = append(all.Columns, out.Finish())
	}
	return p.taker.Take(&all, p.sorter.Sort()), err
}

func (p *smallPart) emit(ctx context.Context, spool Spool, timed map[int]bool, push Push) error {
	rows, err := p.sorted(ctx, spool)
	if err != nil {
		return err
	}
	tape := tapeOf(rows, p.env.Settings.BatchRows)
	sorted, pages := window.New(p.env.Pool, p.spec, len(tape.pages), timed), tape.Reader()
	defer sorted.Release()
	worker := sorted.Worker(cancellable{ctx, pages})
	for page := 0; page < len(tape.pages) && err == nil; page++ {
		err = worker.Survey(page)
	}
	sorted.Seal(tape.Len())
	for page := 0; page < len(tape.pages) && err == nil; page++ {
		err = p.evaluate(worker, pages, page, push)
	}
	return err
}
