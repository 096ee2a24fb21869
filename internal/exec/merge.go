package exec

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// Window is the rows of both sides of a merge join whose keys lie in one range. It can be joined by itself.
type Window struct{ Build, Probe format.Source }

// Merge reads two sorted inputs once, side by side, and cuts them into small windows, which workers join in parallel.
// A window never splits a run of one key, so such a run is the most that need be held.
type Merge struct {
	Build, Probe *SortedInput
	// Sinks get the windows' results, in order. Any may be nil.
	Sinks []Sink
	// Join joins a window, on the one thread of env, into sinks that stand for Sinks.
	Join func(ctx context.Context, env Env, w Window, sinks []Sink) error

	env     Env
	claimed [2][]span // the latest window's build and probe rows
}

// windowBytes keeps a window's index and rows in the cache.
func windowBytes(env Env) int {
	if env.Settings.ForceSpills {
		return 1
	}
	return int(min(1<<20, env.Pool.Limit()/int64(64*env.Settings.Threads)))
}

// Run does the join.
func (m *Merge) Run(ctx context.Context, env Env) error {
	m.env = env
	defer m.Build.start(ctx, env)()
	defer m.Probe.start(ctx, env)()
	return Run(ctx, env, m, m)
}

// Reader implements format.Source. A claim leaves its window for the Begin that follows it.
func (m *Merge) Reader() format.Reader { return windowClaimer{m} }

type windowClaimer struct{ *Merge }

func (windowClaimer) Read(func(*column.Batch) error) error { return nil }
func (windowClaimer) Close()                               {}

func (m windowClaimer) Claim(ctx context.Context) (bool, error) {
	buildBound, buildErr := m.Build.keyAfter(ctx, windowBytes(m.env))
	bound, probeErr := m.Probe.keyAfter(ctx, windowBytes(m.env))
	if bound == nil || buildBound != nil && bytes.Compare(buildBound, bound) < 0 {
		bound = buildBound
	}
	if err := cmp.Or(buildErr, probeErr); err != nil {
		return false, err
	}
	m.claimed[0], buildErr = m.Build.takeThrough(ctx, bound)
	m.claimed[1], probeErr = m.Probe.takeThrough(ctx, bound)
	return len(m.claimed[0])+len(m.claimed[1]) > 0, cmp.Or(buildErr, probeErr)
}

// keyAfter returns the key that about size bytes of rows lead up to, or nil if fewer are left.
func (in *SortedInput) keyAfter(ctx context.Context, size int) ([]byte, error) {
	for i := 0; ; i++ {
		if more, err := in.fill(ctx, i); !more {
			return nil, err
		}
		c := in.pending[i]
		if size -= c.size; size <= 0 {
			return append([]byte{}, c.key(c.batch.Len-1)...), nil
		}
	}
}

// Consumer implements Sink.
func (m *Merge) Consumer() Consumer {
	w := &windowJoiner{merge: m, sinks: make([]Sink, len(m.Sinks))}
	for i, sink := range m.Sinks {
		if sink != nil {
			consumer := sink.Consumer()
			w.tee, w.sinks[i] = append(w.tee, consumer), withinMorsel{consumer: consumer}
		}
	}
	return w
}

type windowJoiner struct {
	tee
	merge *Merge
	sinks []Sink
	spans [2][]span
}

func (w *windowJoiner) Begin() {
	w.spans = w.merge.claimed
	w.tee.Begin()
}

func (w *windowJoiner) End(ctx context.Context) error {
	env := w.merge.env
	env.Settings.Threads, env.Settings.NoDictionaries = 1, true // a window's rows are not used often enough to pay for them
	err := w.merge.Join(ctx, env, Window{spanSource(w.spans[0]), spanSource(w.spans[1])}, w.sinks)
	for _, s := range slices.Concat(w.spans[:]...) {
		s.release()
	}
	if err != nil {
		return err
	}
	return w.tee.End(ctx)
}

func spanSource(spans []span) format.Source {
	return &numberSource{n: len(spans), step: len(spans), open: func() readNumbers {
		return func(_, _ int, push func(*column.Batch) error) error {
			for _, s := range spans {
				batch := s.batch
				if s.to-s.from < batch.Len {
					batch = new(gather.Taker).Take(batch, gather.Range(nil, s.from, s.to))
				}
				if err := push(batch); err != nil {
					return err
				}
			}
			return nil
		}
	}}
}

// withinMorsel is a sink for a run on one thread, all of whose rows belong to the morsel that a consumer has begun.
type withinMorsel struct {
	counter
	consumer Consumer
}

func (w withinMorsel) Consumer() Consumer { return w }

func (w withinMorsel) Push(ctx context.Context, batch *column.Batch) error {
	return w.consumer.Push(ctx, batch)
}
