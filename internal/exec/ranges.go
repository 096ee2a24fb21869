package exec

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
)

// Ranges returns a source whose morsels are the numbers from up to to, step at a time. It calls open once for each worker.
func Ranges(from, to, step int, open func() ReadRange) format.Source {
	return &rangeSource{next: from, n: to, step: step, open: open}
}

type rangeSource struct {
	n, step int
	open    func() ReadRange
	next    int
}

// ReadRange is one worker's way to read a range.
type ReadRange func(from, to int, push func(*column.Batch) error) error

func (s *rangeSource) Reader() format.Reader { return &rangeReader{source: s} }

type rangeReader struct {
	source   *rangeSource
	read     ReadRange
	from, to int
}

func (r *rangeReader) Claim(context.Context) (bool, error) {
	s := r.source
	r.from, r.to = s.next, min(s.next+s.step, s.n)
	s.next = r.to
	return r.from < r.to, nil
}

func (r *rangeReader) Read(push func(*column.Batch) error) error {
	if r.read == nil {
		r.read = r.source.open()
	}
	return r.read(r.from, r.to, push)
}

func (r *rangeReader) Close() {}

// Parallel calls work for each number below n, on the run's threads.
func Parallel(ctx context.Context, env Env, n int, work func(int) error) error {
	return Run(ctx, env, Ranges(0, n, 1, func() ReadRange {
		return func(i, _ int, _ func(*column.Batch) error) error { return work(i) }
	}), new(Count))
}

// Batches returns the given columns of batches as a source.
func Batches(batches []*column.Batch, columns []int) format.Source {
	return Ranges(0, len(batches), MorselBatches, func() ReadRange {
		picked := column.Batch{Columns: make([]*column.Vector, len(columns))}
		return func(from, to int, push func(*column.Batch) error) error {
			for _, batch := range batches[from:to] {
				for i, position := range columns {
					picked.Columns[i] = batch.Columns[position]
				}
				if picked.Len = batch.Len; picked.Len > 0 {
					if err := push(&picked); err != nil {
						return err
					}
				}
			}
			return nil
		}
	})
}

// Morsel returns a source of one morsel.
func Morsel(read func(Push) error) format.Source {
	return Ranges(0, 1, 1, func() ReadRange { return func(_, _ int, push Push) error { return read(push) } })
}
