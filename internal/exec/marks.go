package exec

import (
	"context"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// Mark is the sink that sets the bit of each row, whose number is its last column.
type Mark column.Bitmap

// Consumer implements Sink.
func (m Mark) Consumer() Consumer { return SinkFunc(m.push).Consumer() }

func (m Mark) push(_ context.Context, batch *column.Batch) error {
	for _, row := range RowNumbers(batch) {
		atomic.OrUint64(&m[row/64], 1<<(row%64))
	}
	return nil
}

// Marked is the step that keeps the rows whose bit has a value. A row's number is its last column.
type Marked struct {
	Bits column.Bitmap
	Set  bool
	Next Sink
}

// Consumer implements Sink.
func (m *Marked) Consumer() Consumer { return &markedRows{Consumer: m.Next.Consumer(), step: m} }

type markedRows struct {
	Consumer
	step  *Marked
	rows  []uint32
	taker gather.Taker
}

func (m *markedRows) Push(ctx context.Context, batch *column.Batch) error {
	m.rows = m.rows[:0]
	for i, row := range RowNumbers(batch) {
		if m.step.Bits.Get(int(row)) == m.step.Set {
			m.rows = append(m.rows, uint32(i))
		}
	}
	if len(m.rows) == 0 {
		return nil
	}
	return m.Consumer.Push(ctx, m.taker.Take(batch, m.rows))
}
