package write

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// Typing is the step that gives text columns their types on the way to a typed format.
//
// A type is decided by every cell, but rows cannot wait for the last. So the step guesses from the first batch and
// converts as rows pass, while it profiles them all. Once the guess is seen to be wrong, it only profiles, and the
// rows must be sent again, to a Convert with the decided types.
type Typing struct {
	// These are as format.Format has them. They must be set before any row comes.
	ShowsPlaces, KeepsExact bool
	schema                  column.Schema
	next                    exec.Sink
	order                   *exec.Sequencer[[]column.Profile]
	total                   []column.Profile // by column

	once  sync.Once
	first atomic.Pointer[guess]
	wrong atomic.Bool
}

type guess struct {
	profiles []column.Profile
	types    []column.Type
}

// profileBytes is about what a morsel's profile of one column takes.
const profileBytes = 128

// NewTyping returns the step. With a nil next, it makes no guess and only profiles.
func NewTyping(env exec.Env, schema column.Schema, next exec.Sink) *Typing {
	t := &Typing{schema: schema, next: next, total: make([]column.Profile, len(schema))}
	t.order = exec.NewSequencer(min(64*env.Settings.Threads, exec.WaitingRoom(env, 4<<20)/(profileBytes*len(schema)+1)+1), t.merge)
	for _, field := range schema {
		if field.Type.Kind == column.Text {
			field.Type.Spelling.Want()
		}
	}
	if next == nil {
		t.next = new(exec.Count)
		t.wrong.Store(true)
	}
	return t
}

func (t *Typing) merge(morsel []column.Profile) error {
	first := t.first.Load()
	for i := range morsel {
		t.total[i].Merge(&morsel[i])
		if first != nil && t.schema[i].Type.Kind == column.Text && !t.wrong.Load() {
			known := first.profiles[i]
			known.Merge(&t.total[i])
			if decided, _ := t.decide(i, &known); !decided.Equal(first.types[i]) {
				t.wrong.Store(true)
			}
		}
	}
	return nil
}

func (t *Typing) decide(i int, p *column.Profile) (column.Type, string) {
	if t.ShowsPlaces {
		return p.DecideAsDecimal(4, 15, 18)
	} else if t.KeepsExact && t.schema[i].Type.Numeric {
		return p.DecideAsDecimal(column.MaxPrecision, column.MaxPrecision, column.MaxPrecision)
	}
	return p.Decide()
}

// Decide returns, once all rows have passed, the columns with their types, and the reason for each that was text.
func (t *Typing) Decide() (schema column.Schema, reasons []string) {
	schema, reasons = slices.Clone(t.schema), make([]string, len(t.schema))
	for i := range schema {
		if schema[i].Type.Kind == column.Text {
			if t.total[i].InDoubt() {
				schema[i].Type.Spelling.KeepAsText()
			}
			schema[i].Type, reasons[i] = t.decide(i, &t.total[i])
		}
	}
	return schema, reasons
}

// Profiles returns, once all rows have passed, what each column's cells have been.
func (t *Typing) Profiles() []column.Profile { return t.total }

// Assume makes Decide go by profiles that were made elsewhere.
func (t *Typing) Assume(profiles []column.Profile) { t.total = profiles }

// Delivered reports, once all rows have passed, whether the next sink got them all, with the decided types.
func (t *Typing) Delivered() bool { return !t.wrong.Load() }

// Consumer implements Sink.
func (t *Typing) Consumer() exec.Consumer {
	n := len(t.schema)
	return &typer{Consumer: t.next.Consumer(), step: t, flat: make([]*column.Builder, n), casters: make([]column.Caster, n)}
}

type typer struct {
	exec.Consumer
	step     *Typing
	ticket   int
	profiles []column.Profile
	flat     []*column.Builder
	casters  []column.Caster
	batch    column.Batch
}

func (t *typer) Begin() {
	t.ticket, t.profiles = t.step.order.Ticket(), make([]column.Profile, len(t.flat))
	t.Consumer.Begin()
}

func (t *typer) Push(ctx context.Context, batch *column.Batch) error {
	t.batch = column.Batch{Len: batch.Len, Columns: append(t.batch.Columns[:0], batch.Columns...)}
	for i, v := range batch.Columns {
		if v.Type.Kind == column.Text {
			if v.Dict != nil {
				t.batch.Columns[i] = gather.Flatten(column.Made(&t.flat[i]), v)
			}
			t.profiles[i].Observe(t.batch.Columns[i], t.step.schema[i].Type.Spelling)
		}
	}
	if t.step.wrong.Load() {
		return nil
	}
	t.step.once.Do(t.makeGuess)
	if !t.convert(t.step.first.Load().types) {
		t.step.wrong.Store(true)
		return nil
	}
	return t.Consumer.Push(ctx, &t.batch)
}

func (t *typer) makeGuess() {
	first := &guess{profiles: slices.Clone(t.profiles), types: make([]column.Type, len(t.profiles))}
	for i := range first.types {
		first.types[i], _ = t.step.decide(i, &first.profiles[i])
	}
	t.step.first.Store(first)
}

func (t *typer) convert(types []column.Type) bool {
	for i, v := range t.batch.Columns {
		if v.Type.Kind == column.Text {
			c, own := &t.casters[i], t.step.schema[i].Type
			c.To, c.Spelling, c.Exact = types[i], own.Spelling, exec.MustBeFloats(own)
			var err error
			if t.batch.Columns[i], err = c.Cast(v); err != nil {
				return false
			}
		}
	}
	return true
}

func (t *typer) End(ctx context.Context) error {
	if err := t.step.order.Put(ctx, t.ticket, t.profiles, 1, true); err != nil {
		return err
	}
	return t.Consumer.End(ctx)
}
