package exec

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
)

// Enumerate is the step that adds a last column that counts the rows from 0. A morsel's numbers depend on every morsel
// before it, so its rows are copied while they wait. Where gaps do no harm, Number is cheaper.
type Enumerate struct {
	env   Env
	next  Sink
	turns *Sequencer[struct{}]
	rows  int64
}

// NewEnumerate returns the step.
func NewEnumerate(env Env, next Sink) *Enumerate {
	return &Enumerate{env: env, next: next, turns: NewSequencer(0, func(struct{}) error { return nil })}
}

// From makes the count begin at first, which Rows then includes. It returns e.
func (e *Enumerate) From(first int64) *Enumerate {
	e.rows = first
	return e
}

// Rows returns the rows seen, once all have passed.
func (e *Enumerate) Rows() int64 { return e.rows }

// Consumer implements Sink.
func (e *Enumerate) Consumer() Consumer {
	return &enumerator{Consumer: e.next.Consumer(), step: e, arena: memory.NewArena(e.env.Pool)}
}

type enumerator struct {
	Consumer
	step    *Enumerate
	ticket  int
	arena   *memory.Arena
	waiting []*column.Batch
	numbers column.Builder
}

func (e *enumerator) Begin() {
	e.ticket = e.step.turns.Ticket()
	e.Consumer.Begin()
}

func (e *enumerator) Push(ctx context.Context, batch *column.Batch) error {
	clone, err := gather.Clone(e.arena, batch)
	if e.waiting = append(e.waiting, clone); err != nil || e.arena.Size() < WaitingRoom(e.step.env, 16<<20)/e.step.env.Settings.Threads {
		return err
	}
	return e.flush(ctx, false)
}

func (e *enumerator) End(ctx context.Context) error {
	if err := e.flush(ctx, true); err != nil {
		return err
	}
	return e.Consumer.End(ctx)
}

func (e *enumerator) flush(ctx context.Context, last bool) error {
	if err := e.step.turns.awaitTurn(ctx, e.ticket); err != nil {
		return err
	}
	first := e.step.rows
	for _, batch := range e.waiting {
		e.step.rows += int64(batch.Len)
	}
	err := e.step.turns.Put(ctx, e.ticket, struct{}{}, 0, last)
	for i := 0; i < len(e.waiting) && err == nil; i++ {
		batch := e.waiting[i]
		batch.Columns, first = append(batch.Columns, CountFrom(&e.numbers, first, batch.Len)), first+int64(batch.Len)
		err = e.Consumer.Push(ctx, batch)
	}
	e.waiting = e.waiting[:0]
	e.arena.Release()
	return err
}

func (e *enumerator) Close() {
	e.arena.Release()
	e.Consumer.Close()
}
