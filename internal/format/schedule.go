package format

import (
	"context"
	"math"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

// Consumer receives one worker's morsels.
type Consumer interface {
	// Begin starts a morsel. Across a sink's consumers, it is called in row order, one call at a time. It must not block.
	Begin()
	// Push takes a batch, which is not empty, and is valid until Push returns.
	Push(ctx context.Context, batch *column.Batch) error
	// End finishes the morsel. After an error it is not called.
	End(ctx context.Context) error
	// Close releases the worker's state.
	Close()
}

// Schedule reads all of source on up to so many threads, each of which pushes its morsels into a consumer of its own.
// Calls to newConsumer come one at a time.
//
// If morsels fail, the error is that of the earliest, whichever worker met its own first: later morsels are abandoned,
// and earlier ones run to their end.
func Schedule(ctx context.Context, threads int, source Source, newConsumer func() Consumer) error {
	s := &schedule{source: source, newConsumer: newConsumer, threads: threads, failed: math.MaxInt}
	s.work(s.hire(ctx))
	s.running.Wait()
	if s.err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return s.err
}

type schedule struct {
	source      Source
	newConsumer func() Consumer
	threads     int
	running     sync.WaitGroup

	claiming  sync.Mutex
	exhausted bool

	mutex   sync.Mutex
	workers []*worker
	next    int // morsel
	failed  int // the earliest morsel that failed
	err     error
}

type worker struct {
	parent, ctx context.Context
	cancel      context.CancelFunc
	morsel      int
	reader      Reader
	consumer    Consumer
}

func (s *schedule) hire(ctx context.Context) *worker {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.workers) == s.threads {
		return nil
	}
	w := &worker{parent: ctx}
	w.ctx, w.cancel = context.WithCancel(ctx)
	s.workers = append(s.workers, w)
	return w
}

func (s *schedule) work(w *worker) {
	defer w.cancel()
	if err := s.consume(w); err != nil {
		s.fail(w.morsel, err)
	}
}

func (s *schedule) consume(w *worker) (err error) {
	defer diag.Recover(&err)
	w.reader = s.source.Reader()
	defer func() {
		if w.reader.Close(); w.consumer != nil {
			w.consumer.Close()
		}
	}()
	push := func(batch *column.Batch) error {
		if err := w.ctx.Err(); err != nil {
			return err
		}
		return w.consumer.Push(w.ctx, batch)
	}
	for {
		if claimed, err := s.claim(w); !claimed {
			return err
		}
		if err := w.reader.Read(push); err != nil {
			return err
		}
		if err := w.consumer.End(w.ctx); err != nil {
			return err
		}
	}
}

// claim gives w the next morsel. A worker's first starts another worker, so a small input never occupies many.
func (s *schedule) claim(w *worker) (claimed bool, err error) {
	s.claiming.Lock()
	defer s.claiming.Unlock()
	if s.exhausted || !s.number(w) {
		return false, nil
	}
	s.exhausted = true // unless the claim succeeds
	if err := w.ctx.Err(); err != nil {
		return false, err
	}
	if claimed, err = w.reader.Claim(w.ctx); !claimed || err != nil {
		return false, err
	}
	s.exhausted = false
	if w.consumer == nil {
		w.consumer = s.newConsumer()
		if another := s.hire(w.parent); another != nil {
			s.running.Go(func() { s.work(another) })
		}
	}
	w.consumer.Begin()
	return true, nil
}

func (s *schedule) number(w *worker) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	w.morsel = s.next
	s.next++
	return s.err == nil
}

func (s *schedule) fail(morsel int, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if morsel < s.failed {
		s.failed, s.err = morsel, err
	}
	for _, w := range s.workers {
		if w.morsel > morsel {
			w.cancel()
		}
	}
}
