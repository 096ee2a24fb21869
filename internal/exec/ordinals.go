package exec

import (
	"context"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/storage"
)

// CountFrom returns the n numbers that begin with first.
func CountFrom(b *column.Builder, first int64, n int) *column.Vector {
	v := b.Start(column.Of(column.Int64), n)
	values := column.Values[int64](v)
	for i := range values {
		values[i] = first + int64(i)
	}
	return v
}

// Number is the step that adds a last column of ordinals: numbers that ascend with the rows, with gaps, so that a sort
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

// Total returns the number of rows, once all have passed.
func (n *Number) Total() (rows int64) {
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
	if again.Total() != n.Total() {
		return changed
	}
	return nil
}

// Renumber returns the step that turns the ordinals at some positions into row numbers, once all rows have passed n.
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
func (n *Number) Consumer() Consumer { return &numberer{Consumer: n.Next.Consumer(), step: n} }

type numberer struct {
	Consumer
	step    *Number
	next    int64
	builder column.Builder
	batch   column.Batch
}

func (n *numberer) Begin() {
	n.step.mutex.Lock()
	n.next, n.step.rows = n.step.First+int64(len(n.step.rows))<<32, append(n.step.rows, 0)
	n.step.mutex.Unlock()
	n.Consumer.Begin()
}

// surplus returns how many more rows the morsel has had than were expected.
func (n *numberer) surplus() int64 {
	if n.step.changed == nil {
		return 0
	}
	if morsel := int(n.next >> 32); morsel < len(n.step.expected) {
		return int64(uint32(n.next)) - n.step.expected[morsel]
	}
	return 1
}

func (n *numberer) End(ctx context.Context) error {
	if n.surplus() != 0 {
		return n.step.changed
	}
	n.step.mutex.Lock()
	n.step.rows[(n.next-n.step.First)>>32] = int64(uint32(n.next))
	n.step.mutex.Unlock()
	return n.Consumer.End(ctx)
}

func (n *numberer) Push(ctx context.Context, batch *column.Batch) error {
	columns := append(append(n.batch.Columns[:0], batch.Columns...), CountFrom(&n.builder, n.next, batch.Len))
	n.batch = column.Batch{Len: batch.Len, Columns: columns, Origin: batch.Origin}
	if n.next += int64(batch.Len); n.surplus() > 0 {
		return n.step.changed
	}
	return n.Consumer.Push(ctx, &n.batch)
}

// RowNumbers returns the numbers in a batch's last column.
func RowNumbers(batch *column.Batch) []int64 {
	return column.Values[int64](batch.Columns[len(batch.Columns)-1])
}

// OrdinalField is a column of ordinals.
var OrdinalField = column.Field{Name: "ordinal", Type: column.Of(column.Int64)}
