package exec

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
)

// numberSource is a source whose morsels are ranges of the numbers below n.
type numberSource struct {
	n, step int
	// open returns one worker's way to read a range.
	open func() readNumbers
	next int
}

type readNumbers func(from, to int, push func(*column.Batch) error) error

func (s *numberSource) Reader() format.Reader { return &numberReader{source: s} }

type numberReader struct {
	source   *numberSource
	read     readNumbers
	from, to int
}

func (r *numberReader) Claim(context.Context) (bool, error) {
	s := r.source
	r.from, r.to = s.next, min(s.next+s.step, s.n)
	s.next = r.to
	return r.from < r.to, nil
}

func (r *numberReader) Read(push func(*column.Batch) error) error {
	if r.read == nil {
		r.read = r.source.open()
	}
	return r.read(r.from, r.to, push)
}

func (r *numberReader) Close() {}

// Parallel calls work for each number below n, on the run's threads.
func Parallel(ctx context.Context, env Env, n int, work func(int) error) error {
	return Run(ctx, env, &numberSource{n: n, step: 1, open: func() readNumbers {
		return func(i, _ int, _ func(*column.Batch) error) error { return work(i) }
	}}, new(Count))
}

// morselBatches is how many batches make a morsel of rows that are already in memory.
const morselBatches = 16

// Batches returns the given columns of batches as a source.
func Batches(batches []*column.Batch, columns []int) format.Source {
	return &numberSource{n: len(batches), step: morselBatches, open: func() readNumbers {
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
	}}
}

// Morsel returns a source of one morsel.
func Morsel(read func(Push) error) format.Source {
	return &numberSource{n: 1, step: 1, open: func() readNumbers { return func(_, _ int, push Push) error { return read(push) } }}
}
