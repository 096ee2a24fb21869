package exec

import (
	"context"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/storage"
)

func countFrom(b *column.Builder, first int64, n int) *column.Vector {
	v := b.Start(column.Of(column.Int64), n)
	values := column.Values[int64](v)
	for i := range values {
		values[i] = first + int64(i)
	}
	return v
}

// Number is the stage that adds a last column of ordinals: numbers that ascend with the rows, with gaps, so that a Sort
// can later bring the rows back into their order.
type Number struct {
	// First is the least ordinal.
	First int64
	Next  Sink
	mutex sync.Mutex
	rows  []int64 // of each morsel

	// If changed is not nil, it is the error for a morsel that has other than the expected rows.
	expected []int64
	changed  error
}

// Rows returns, once all rows have passed, the function that turns an ordinal into the number of rows before it.
func (n *Number) Rows() func(ordinal int64) int64 {
	before := make([]int64, len(n.rows)+1)
	for i, rows := range n.rows {
		before[i+1] = before[i] + rows
	}
	return func(ordinal int64) int64 { return before[(ordinal-n.First)>>32] + int64(uint32(ordinal)) }
}

func (n *Number) total() (rows int64) {
	for _, own := range n.rows {
		rows += own
	}
	return rows
}

// Again has read push the same morsels a second time, once all rows have passed n, and adds their numbers for next.
// It fails if they are not the same, or not all come, which shows that the named input has changed.
func (n *Number) Again(input string, next Sink, read func(Sink) error) error {
	changed := storage.Changed(input)
	again := &Number{expected: n.rows, changed: changed, Next: n.Renumber([]int{-1}, next)}
	if err := read(again); err != nil {
		return err
	}
	if again.total() != n.total() {
		return changed
	}
	return nil
}

// Renumber returns the stage that turns the ordinals at some positions into row numbers, once all rows have passed n.
// The position -1 is the last.
func (n *Number) Renumber(positions []int, next Sink) Sink {
	rowOf := n.Rows()
	return &Transform{Next: next, Start: func(push Push) Push {
		builders, out := make([]column.Builder, len(positions)), column.Batch{}
		return func(batch *column.Batch) error {
			out.Len, out.Columns = batch.Len, append(out.Columns[:0], batch.Columns...)
			for i, position := range positions {
				position = (position + len(batch.Columns)) % len(batch.Columns)
				v := builders[i].StartCopy(batch.Columns[position])
				for row, values := 0, column.Values[int64](v); row < v.Len; row++ {
					if !v.IsNull(row) {
						values[row] = rowOf(values[row])
					}
				}
				out.Columns[position] = v
			}
			return push(&out)
		}
	}}
}

// Consumer implements Sink.
func (n *Number) Consumer() Consumer { return &numberer{Consumer: n.Next.Consumer(), stage: n} }

type numberer struct {
	Consumer
	stage   *Number
	next    int64
	builder column.Builder
	batch   column.Batch
}

func (n *numberer) Begin() {
	n.stage.mutex.Lock()
	n.next, n.stage.rows = n.stage.First+int64(len(n.stage.rows))<<32, append(n.stage.rows, 0)
	n.stage.mutex.Unlock()
	n.Consumer.Begin()
}

// surplus returns how many more rows the morsel has had than were expected.
func (n *numberer) surplus() int64 {
	if n.stage.changed == nil {
		return 0
	}
	if morsel := int(n.next >> 32); morsel < len(n.stage.expected) {
		return int64(uint32(n.next)) - n.stage.expected[morsel]
	}
	return 1
}

func (n *numberer) End(ctx context.Context) error {
	if n.surplus() != 0 {
		return n.stage.changed
	}
	n.stage.mutex.Lock()
	n.stage.rows[(n.next-n.stage.First)>>32] = int64(uint32(n.next))
	n.stage.mutex.Unlock()
	return n.Consumer.End(ctx)
}

func (n *numberer) Push(ctx context.Context, batch *column.Batch) error {
	columns := append(append(n.batch.Columns[:0], batch.Columns...), countFrom(&n.builder, n.next, batch.Len))
	n.batch = column.Batch{Len: batch.Len, Columns: columns, Origin: batch.Origin}
	if n.next += int64(batch.Len); n.surplus() > 0 {
		return n.stage.changed
	}
	return n.Consumer.Push(ctx, &n.batch)
}

func rowNumbers(batch *column.Batch) []int64 {
	return column.Values[int64](batch.Columns[len(batch.Columns)-1])
}

// Mark is the sink that sets the bit of each row, whose number is its last column.
type Mark column.Bitmap

// Consumer implements Sink.
func (m Mark) Consumer() Consumer { return marker{bits: m} }

type marker struct {
	counter
	bits Mark
}

func (m marker) Push(_ context.Context, batch *column.Batch) error {
	for _, row := range rowNumbers(batch) {
		atomic.OrUint64(&m.bits[row/64], 1<<(row%64))
	}
	return nil
}

// Marked is the stage that keeps the rows whose bit has a value. A row's number is its last column.
type Marked struct {
	Bits column.Bitmap
	Set  bool
	Next Sink
}

// Consumer implements Sink.
func (m *Marked) Consumer() Consumer { return &markedRows{Consumer: m.Next.Consumer(), stage: m} }

type markedRows struct {
	Consumer
	stage *Marked
	rows  []uint32
	taker gather.Taker
}

func (m *markedRows) Push(ctx context.Context, batch *column.Batch) error {
	m.rows = m.rows[:0]
	for i, row := range rowNumbers(batch) {
		if m.stage.Bits.Get(int(row)) == m.stage.Set {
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
	counter
	mutex sync.Mutex
	words map[int64]uint64
}

// Consumer implements Sink.
func (d *Distinct) Consumer() Consumer { return d }

// Push implements Consumer.
func (d *Distinct) Push(_ context.Context, batch *column.Batch) error {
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
