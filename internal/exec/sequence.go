package exec

import (
	"context"
	"sync"

	"github.com/tenon/tenon/internal/diag"
)

// Sequencer restores order. Each morsel takes a ticket, and its items are delivered after those of earlier tickets, one
// at a time, by whichever worker finds them due. Items that are early wait, up to a limit on their total size.
type Sequencer[T any] struct {
	deliver func(T) error
	limit   int

	mutex      sync.Mutex
	progress   chan struct{} // closed when an item has been delivered; nil if nobody is waiting
	issued     int
	due        int
	parked     map[int][]parcel[T]
	parkedSize int
	delivering bool
	err        error
}

type parcel[T any] struct {
	item T
	size int
	last bool
}

// NewSequencer returns a sequencer in which items of up to limit bytes may wait.
func NewSequencer[T any](limit int, deliver func(T) error) *Sequencer[T] {
	return &Sequencer[T]{deliver: deliver, limit: limit, parked: map[int][]parcel[T]{}}
}

// WaitingRoom returns a limit of perThread bytes for each thread, or less where memory is short.
func WaitingRoom(env Env, perThread int) int {
	return int(min(int64(env.Settings.Threads)*int64(perThread), env.Pool.Limit()/16, 1<<30))
}

// Ticket returns the next ticket.
func (s *Sequencer[T]) Ticket() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.issued++
	return s.issued - 1
}

// Put hands over an item, and says whether it is the ticket's last. It waits while too much is parked, but only after
// parking the item: a worker that gives up must not hold up the others.
func (s *Sequencer[T]) Put(ctx context.Context, ticket int, item T, size int, last bool) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.parked[ticket] = append(s.parked[ticket], parcel[T]{item, size, last})
	s.parkedSize += size
	if !s.delivering {
		s.deliverDue()
	}
	return s.wait(ctx, func() bool { return s.parkedSize <= s.limit || len(s.parked[ticket]) == 0 })
}

// awaitTurn waits until every earlier ticket is finished.
func (s *Sequencer[T]) awaitTurn(ctx context.Context, ticket int) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.wait(ctx, func() bool { return s.due == ticket })
}

// Abort fails every call from now on.
func (s *Sequencer[T]) Abort(err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.err == nil {
		s.err = err
	}
	s.announce()
}

func (s *Sequencer[T]) deliverDue() {
	s.delivering = true
	for s.err == nil && len(s.parked[s.due]) > 0 {
		next := s.parked[s.due][0]
		s.parked[s.due] = s.parked[s.due][1:]
		if err := s.deliverUnlocked(next.item); err != nil {
			s.err = err
		}
		if s.parkedSize -= next.size; next.last {
			delete(s.parked, s.due)
			s.due++
		}
		s.announce()
	}
	s.delivering = false
}

func (s *Sequencer[T]) deliverUnlocked(item T) (err error) {
	s.mutex.Unlock()
	defer s.mutex.Lock()
	defer diag.Recover(&err)
	return s.deliver(item)
}

func (s *Sequencer[T]) announce() {
	if s.progress != nil {
		close(s.progress)
		s.progress = nil
	}
}

func (s *Sequencer[T]) wait(ctx context.Context, ready func() bool) error {
	for s.err == nil && !ready() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if s.progress == nil {
			s.progress = make(chan struct{})
		}
		progress := s.progress
		s.mutex.Unlock()
		select {
		case <-progress:
		case <-ctx.Done():
		}
		s.mutex.Lock()
	}
	return s.err
}

// EmptyItemSize is what an item counts for at least, so that empty ones cannot pile up without bound.
const EmptyItemSize = 1 << 10
