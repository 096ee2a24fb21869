package exec

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// Limit is the step that passes only the first rows. Its workers take turns, so the next sink sees no morsel that is
// later abandoned.
type Limit struct {
	next       Sink
	drain      bool
	turns      *Sequencer[struct{}]
	skip, left int64
}

// NewLimit returns a step that passes rows rows. It then fails the run with itself as the error, or, with drain,
// discards the rest.
func NewLimit(rows int64, drain bool, next Sink) *Limit {
	return &Limit{next: next, drain: drain, left: rows, turns: NewSequencer(0, func(struct{}) error { return nil })}
}

// After makes it pass over some rows first.
func (l *Limit) After(offset int64) *Limit {
	l.skip = offset
	return l
}

func (*Limit) Error() string { return "no more rows are wanted" }

// Consumer implements Sink.
func (l *Limit) Consumer() Consumer { return &limiter{Consumer: l.next.Consumer(), step: l} }

type limiter struct {
	Consumer
	step   *Limit
	ticket int
	begun  bool
	rows   []uint32
	taker  gather.Taker
}

func (l *limiter) Begin() { l.ticket, l.begun = l.step.turns.Ticket(), false }

func (l *limiter) Push(ctx context.Context, batch *column.Batch) error {
	if !l.begun {
		if err := l.step.turns.awaitTurn(ctx, l.ticket); err != nil {
			return err
		}
		l.begun = true
		l.Consumer.Begin()
	}
	from := int(min(int64(batch.Len), l.step.skip))
	l.step.skip -= int64(from)
	if n := int(min(int64(batch.Len-from), l.step.left)); n > 0 {
		first := &column.Batch{Len: n}
		if len(batch.Columns) > 0 {
			l.rows = gather.Range(l.rows, from, from+n)
			first = l.taker.Take(batch, l.rows)
		}
		if from == 0 {
			first.Origin = batch.Origin
		}
		l.step.left -= int64(n)
		if err := l.Consumer.Push(ctx, first); err != nil {
			return err
		}
	}
	if l.step.left > 0 || l.step.drain {
		return nil
	}
	if err := l.Consumer.End(ctx); err != nil {
		return err
	}
	return l.step
}

func (l *limiter) End(ctx context.Context) error {
	if l.begun {
		if err := l.Consumer.End(ctx); err != nil {
			return err
		}
	}
	return l.step.turns.Put(ctx, l.ticket, struct{}{}, 0, true)
}
