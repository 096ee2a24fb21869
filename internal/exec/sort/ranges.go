package sort

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
)

// Ranges reads sorted inputs once, side by side, and cuts them into small ranges of keys, which workers take in parallel.
// A range never splits a run of one key.
type Ranges struct {
	Inputs []*Input
	// Sinks get the ranges' results, in order. Any may be nil.
	Sinks []exec.Sink
	// Each is given each input's rows in a range. It works on the one thread of env, into sinks that stand for Sinks.
	Each func(ctx context.Context, env exec.Env, rows []format.Source, sinks []exec.Sink) error
	// Rest is given all the rows that are left, once a run of one key is too long for a range.
	Rest func(ctx context.Context, rows []format.Source) error

	overran bool
	env     exec.Env
	claimed []Piece // the latest range
}

// Run does the work.
func (m *Ranges) Run(ctx context.Context, env exec.Env) error {
	m.env = env
	var rest []format.Source
	for _, in := range m.Inputs {
		defer in.Start(ctx, env)()
		rest = append(rest, in)
	}
	if err := exec.Run(ctx, env, m, m); err != nil || !m.overran {
		return err
	}
	return m.Rest(ctx, rest)
}

// Reader implements format.Source. A claim leaves its range for the Begin that follows it.
func (m *Ranges) Reader() format.Reader { return rangeClaimer{m} }

type rangeClaimer struct{ *Ranges }

func (rangeClaimer) Read(func(*column.Batch) error) error { return nil }
func (rangeClaimer) Close()                               {}

func (m rangeClaimer) Claim(ctx context.Context) (_ bool, err error) {
	m.claimed, m.overran, err = cut(ctx, m.env, m.Inputs)
	return slices.ContainsFunc(m.claimed, func(p Piece) bool { return len(p) > 0 }), err
}

// Consumer implements Sink.
func (m *Ranges) Consumer() exec.Consumer {
	w := &rangeWorker{ranges: m, sinks: make([]exec.Sink, len(m.Sinks))}
	for i, sink := range m.Sinks {
		if sink != nil {
			consumer := sink.Consumer()
			w.Consumers, w.sinks[i] = append(w.Consumers, consumer), exec.SinkFunc(consumer.Push)
		}
	}
	return w
}

type rangeWorker struct {
	exec.Consumers
	ranges *Ranges
	sinks  []exec.Sink
	pieces []Piece
}

func (w *rangeWorker) Begin() {
	w.pieces = w.ranges.claimed
	w.Consumers.Begin()
}

func (w *rangeWorker) End(ctx context.Context) error {
	env, rows := w.ranges.env, make([]format.Source, len(w.pieces))
	// A range's rows are not used often enough to pay for dictionaries, or for a trip to the GPU.
	env.Settings.Threads, env.Settings.NoDictionaries, env.Device = 1, true, nil
	for i, piece := range w.pieces {
		rows[i] = piece.Source()
	}
	err := w.ranges.Each(ctx, env, rows, w.sinks)
	slices.Concat(w.pieces...).Release()
	if err != nil {
		return err
	}
	return w.Consumers.End(ctx)
}
