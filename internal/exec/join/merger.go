package join

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/format"
)

// Range is the rows of both sides of a merge join whose keys lie in one range. It can be joined by itself.
type Range struct{ Build, Probe format.Source }

// Merger reads two sorted inputs once, side by side, and cuts them into small ranges, which workers join in parallel.
// A range never splits a run of one key.
type Merger struct {
	Build, Probe *sort.Input
	// Sinks get the ranges' results, in order. Any may be nil.
	Sinks []exec.Sink
	// Join joins a range, on the one thread of env, into sinks that stand for Sinks.
	Join func(ctx context.Context, env exec.Env, w Range, sinks []exec.Sink) error

	// Rest joins all the rows that are left, within the memory limit, once a run of one key is too long for a range.
	Rest func(ctx context.Context, rest Range) error

	overran bool
	env     exec.Env
	claimed [2]sort.Piece // the latest range's build and probe rows
}

// Run does the join.
func (m *Merger) Run(ctx context.Context, env exec.Env) error {
	m.env = env
	defer m.Build.Start(ctx, env)()
	defer m.Probe.Start(ctx, env)()
	if err := exec.Run(ctx, env, m, m); err != nil || !m.overran {
		return err
	}
	return m.Rest(ctx, Range{m.Build, m.Probe})
}

// Reader implements format.Source. A claim leaves its range for the Begin that follows it.
func (m *Merger) Reader() format.Reader { return rangeClaimer{m} }

type rangeClaimer struct{ *Merger }

func (rangeClaimer) Read(func(*column.Batch) error) error { return nil }
func (rangeClaimer) Close()                               {}

func (m rangeClaimer) Claim(ctx context.Context) (_ bool, err error) {
	m.claimed, m.overran, err = sort.Cut(ctx, m.env, [2]*sort.Input{m.Build, m.Probe})
	return len(m.claimed[0])+len(m.claimed[1]) > 0, err
}

// Consumer implements Sink.
func (m *Merger) Consumer() exec.Consumer {
	w := &rangeJoiner{merge: m, sinks: make([]exec.Sink, len(m.Sinks))}
	for i, sink := range m.Sinks {
		if sink != nil {
			consumer := sink.Consumer()
			w.Consumers, w.sinks[i] = append(w.Consumers, consumer), exec.SinkFunc(consumer.Push)
		}
	}
	return w
}

type rangeJoiner struct {
	exec.Consumers
	merge  *Merger
	sinks  []exec.Sink
	pieces [2]sort.Piece
}

func (w *rangeJoiner) Begin() {
	w.pieces = w.merge.claimed
	w.Consumers.Begin()
}

func (w *rangeJoiner) End(ctx context.Context) error {
	env := w.merge.env
	// A range's rows are not used often enough to pay for dictionaries, or for a trip to the GPU.
	env.Settings.Threads, env.Settings.NoDictionaries, env.Device = 1, true, nil
	err := w.merge.Join(ctx, env, Range{w.pieces[0].Source(), w.pieces[1].Source()}, w.sinks)
	slices.Concat(w.pieces[:]...).Release()
	if err != nil {
		return err
	}
	return w.Consumers.End(ctx)
}
