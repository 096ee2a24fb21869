package join

import (
	"context"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/spec"
)

// joinRounds joins the probe side with a build side that is in parts, by the run that inParts has returned.
//
// It takes the probe side a round at a time, and reads the build side again for each. A round is twice the size of the build
// side, so the time stays linear, and temporary files stay a few times the build side however long the probe side is.
func (r *run) joinRounds(ctx context.Context, pieces *run, build *buildParts, to targets) error {
	rows, bytes, err := build.seal()
	if err != nil {
		return err
	}
	s := &rounds{ctx: ctx, start: func() *round { return r.newRound(pieces, build, to) }, size: 2 * (bytes + rows*BytesPerRow)}
	defer s.release()
	var want exec.Request
	switch {
	case r.Sides[1-r.Build].Unique: // repeats are found only within a round
		s.size = 1 << 62
	case pieces.merges && r.Report.Kind == spec.CrossKind: // each row is answered by the whole build side
		s.size, want.MorselRows = 1, r.Env.Settings.BatchRows
	case !r.Env.Settings.ForceSpills:
		s.size = max(s.size, r.Env.Pool.Limit())
	}
	if pieces.merges {
		s.answer = bytes / max(rows, 1)
	}
	s.pending = []*round{s.start()}
	if err := r.input(1-r.Build, want)(ctx, s); err != nil {
		return err
	}
	for i, round := range s.pending {
		if err := round.joinOnce(ctx, i == len(s.pending)-1); err != nil {
			return err
		}
	}
	return nil
}

// rounds is the sink that cuts the probe side into rounds, between morsels. A round is joined once its morsels have ended, by
// the first worker to end a later one, while the others wait. The last is left to the caller.
type rounds struct {
	// ctx is the join's own. A worker's ends if an earlier morsel is the last that is wanted, which must not cut a round short.
	ctx    context.Context
	start  func() *round
	size   int64 // the bytes at which a round is full
	answer int64 // the bytes that each of its rows is expected to add to the result

	mutex   sync.Mutex
	pending []*round // not yet joined, or failed; the last is the one that takes new morsels
}

func (s *rounds) release() {
	for _, round := range s.pending {
		round.release()
	}
}

// enter returns the round of the next morsel.
func (s *rounds) enter() *round {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	current := s.pending[len(s.pending)-1]
	if rows, bytes := current.taken(); bytes+rows*s.answer >= s.size {
		current.leave()
		current = s.start()
		s.pending = append(s.pending, current)
	}
	current.users.Add(1)
	return current
}

// before returns the earliest round that is still to be joined, if that comes before the given one.
func (s *rounds) before(own *round) *round {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.pending[0].joined.Load() {
		s.pending[0], s.pending = nil, s.pending[1:]
	}
	if own.joined.Load() || s.pending[0] == own {
		return nil
	}
	return s.pending[0]
}

func (s *rounds) Consumer() exec.Consumer { return &roundWorker{rounds: s} }

type roundWorker struct {
	rounds   *rounds
	round    *round
	consumer exec.Consumer // of round
}

func (w *roundWorker) Begin() {
	if round := w.rounds.enter(); round != w.round {
		w.Close()
		w.round, w.consumer = round, round.sink.Consumer()
	}
	w.consumer.Begin()
}

func (w *roundWorker) Push(ctx context.Context, batch *column.Batch) error {
	return w.consumer.Push(ctx, batch)
}

func (w *roundWorker) End(ctx context.Context) error {
	if err := w.consumer.End(ctx); err != nil {
		return err
	}
	w.round.leave()
	for earlier := w.rounds.before(w.round); earlier != nil; earlier = w.rounds.before(w.round) {
		select {
		case <-earlier.fed:
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := earlier.joinOnce(w.rounds.ctx, false); err != nil {
			return err
		}
	}
	return nil
}

func (w *roundWorker) Close() {
	if w.consumer != nil {
		w.consumer.Close()
	}
}
