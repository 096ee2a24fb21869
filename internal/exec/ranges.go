package exec

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
)

// rangeSource is a source whose morsels are ranges of the numbers below n.
type rangeSource struct {
	n, step int
	// open returns one worker's way to read a range.
	open func() readRange
	next int
}

type readRange func(from, to int, push func(*column.Batch) error) error

func (s *rangeSource) Reader() format.Reader { return &rangeReader{source: s} }

type rangeReader struct {
	source   *rangeSource
	read     readRange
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

// morselBatches is how many batches make a morsel of rows that are already in memory.
const morselBatches = 16

// Batches returns the given columns of batches as a source.
func Batches(batches []*column.Batch, columns []int) format.Source {
	return &rangeSource{n: len(batches), step: morselBatches, open: func() readRange {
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
