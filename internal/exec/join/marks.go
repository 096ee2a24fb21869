package join

import (
	"context"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// Mark is the sink that sets the bit of each row, whose number is its last column.
type Mark column.Bitmap

// Consumer implements Sink.
func (m Mark) Consumer() exec.Consumer { return exec.SinkFunc(m.push).Consumer() }

func (m Mark) push(_ context.Context, batch *column.Batch) error {
	for _, row := range exec.RowNumbers(batch) {
		atomic.OrUint64(&m[row/64], 1<<(row%64))
	}
	return nil
}

// Marked is the step that keeps the rows whose bit has a value. A row's number is its last column.
type Marked struct {
	Bits column.Bitmap
	Set  bool
	Next exec.Sink
}

// Consumer implements Sink.
func (m *Marked) Consumer() exec.Consumer { return &markedRows{Consumer: m.Next.Consumer(), step: m} }

type markedRows struct {
	exec.Consumer
	step  *Marked
	rows  []uint32
	taker gather.Taker
}

func (m *markedRows) Push(ctx context.Context, batch *column.Batch) error {
	m.rows = m.rows[:0]
	for i, row := range exec.RowNumbers(batch) {
		if m.step.Bits.Get(int(row)) == m.step.Set {
			m.rows = append(m.rows, uint32(i))
		}
	}
	if len(m.rows) == 0 {
		return nil
	}
	return m.Consumer.Push(ctx, m.taker.Take(batch, m.rows))
}

// Distinct is the sink that counts the different ordinals in its last column.
type Distinct struct {
	mutex sync.Mutex
	words map[int64]uint64
}

// Consumer implements Sink.
func (d *Distinct) Consumer() exec.Consumer { return exec.SinkFunc(d.push).Consumer() }

func (d *Distinct) push(_ context.Context, batch *column.Batch) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.words == nil {
		d.words = map[int64]uint64{}
	}
	for i := range batch.Len {
		v, row := batch.Columns[len(batch.Columns)-1].Entry(i)
		d.words[v.Int(row)/64] |= 1 << (v.Int(row) % 64)
	}
	return nil
}

// Len returns the count.
func (d *Distinct) Len() (n int64) {
	for _, word := range d.words {
		n += int64(bits.OnesCount64(word))
	}
	return n
}
