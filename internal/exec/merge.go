package exec

import (
	"bytes"
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
)

// Stretch is the rows of both sides of a merge join whose keys lie in one range. It can be joined by itself.
type Stretch struct{ Build, Probe format.Source }

// Merge reads two sorted inputs once, side by side, and cuts them into small stretches, which workers join in parallel.
// A stretch never splits a run of one key.
type Merge struct {
	Build, Probe *SortedInput
	// Sinks get the stretches' results, in order. Any may be nil.
	Sinks []Sink
	// Join joins a stretch, on the one thread of env, into sinks that stand for Sinks.
	Join func(ctx context.Context, env Env, w Stretch, sinks []Sink) error

	// Rest joins all the rows that are left, within the memory limit, once a run of one key is too long for a stretch.
	Rest func(ctx context.Context, rest Stretch) error

	overran bool
	env     Env
	claimed [2][]span // the latest stretch's build and probe rows
}

// stretchBytes keeps a stretch's index and rows in the cache.
func stretchBytes(env Env) int {
	return int(min(4*int64(env.Settings.MorselBytes), env.Pool.Limit()/int64(64*env.Settings.Threads)))
}

func largestStretch(env Env) int {
	if env.Settings.ForceSpills {
		return 1 << 10
	}
	return int(min(1<<30, env.Pool.Limit()/int64(16*env.Settings.Threads)))
}

// Run does the join.
func (m *Merge) Run(ctx context.Context, env Env) error {
	m.env = env
	defer m.Build.start(ctx, env)()
	defer m.Probe.start(ctx, env)()
	if err := Run(ctx, env, m, m); err != nil || !m.overran {
		return err
	}
	return m.Rest(ctx, Stretch{m.Build, m.Probe})
}

// Reader implements format.Source. A claim leaves its stretch for the Begin that follows it.
func (m *Merge) Reader() format.Reader { return stretchClaimer{m} }

type stretchClaimer struct{ *Merge }

func (stretchClaimer) Read(func(*column.Batch) error) error { return nil }
func (stretchClaimer) Close()                               {}

// Claim always takes some rows while any are left: the side that sets the bound has the row that it came from.
func (m stretchClaimer) Claim(ctx context.Context) (_ bool, err error) {
	inputs, size := [2]*SortedInput{m.Build, m.Probe}, stretchBytes(m.env)
	m.claimed = [2][]span{}
	var bound []byte
	for side, in := range inputs {
		// Rows without keys need nothing of the other side.
		m.claimed[side], err = in.takeWhile(ctx, size, func(c *chunk) bool { return c.first == nil })
		if len(m.claimed[side]) > 0 || err != nil {
			return true, err
		}
		key, err := in.keyAfter(ctx, size)
		if err != nil {
			return false, err
		}
		if bound == nil || key != nil && bytes.Compare(key, bound) < 0 {
			bound = key
		}
	}
	for _, in := range inputs {
		if fits, err := in.fitsThrough(ctx, bound, largestStretch(m.env)); !fits || err != nil {
			m.overran = true
			return false, err
		}
	}
	m.claimed = [2][]span{m.Build.takeThrough(bound), m.Probe.takeThrough(bound)}
	return len(m.claimed[0])+len(m.claimed[1]) > 0, nil
}

// Consumer implements Sink.
func (m *Merge) Consumer() Consumer {
	w := &stretchJoiner{merge: m, sinks: make([]Sink, len(m.Sinks))}
	for i, sink := range m.Sinks {
		if sink != nil {
			consumer := sink.Consumer()
			w.tee, w.sinks[i] = append(w.tee, consumer), withinMorsel{consumer: consumer}
		}
	}
	return w
}

type stretchJoiner struct {
	tee
	merge *Merge
	sinks []Sink
	spans [2][]span
}

func (w *stretchJoiner) Begin() {
	w.spans = w.merge.claimed
	w.tee.Begin()
}

func (w *stretchJoiner) End(ctx context.Context) error {
	env := w.merge.env
	// A stretch's rows are not used often enough to pay for dictionaries, or for a trip to the GPU.
	env.Settings.Threads, env.Settings.NoDictionaries, env.Device = 1, true, nil
	err := w.merge.Join(ctx, env, Stretch{spanSource(w.spans[0]), spanSource(w.spans[1])}, w.sinks)
	releaseAll(slices.Concat(w.spans[:]...))
	if err != nil {
		return err
	}
	return w.tee.End(ctx)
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
