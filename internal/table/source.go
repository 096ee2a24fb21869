package table

import (
	"iter"
	"runtime"
	"sync"

	"github.com/tenon/tenon/internal/column"
)

// Source is a program's tables, as a spec.Tables. It ranges over them only once, since nothing tells whether a second
// loop would start again or go on from the middle.
type Source struct {
	mu     sync.Mutex
	tables iter.Seq2[*Table, error]
	feed   *Feed[Table] // set once the first table has been asked for
	first  *Table
	schema column.Schema
	err    error
	taken  bool
	unused runtime.Cleanup // ends the loop if no run takes it over
}

// NewSource returns a source that has not yet asked for a table.
func NewSource(tables iter.Seq2[*Table, error]) *Source { return &Source{tables: tables} }

// Schema implements spec.Tables.
func (s *Source) Schema() (column.Schema, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peek()
	return s.schema, s.err
}

func (s *Source) peek() {
	if s.feed != nil {
		return
	}
	s.feed = NewFeed(s.tables)
	switch s.first, s.err = s.feed.Next(); {
	case s.err != nil:
	case s.first == nil:
		s.err = usagef("there are no tables, so the columns are not known").Hintf("give at least one, which may have no rows")
	case len(s.first.Schema) == 0:
		s.err = usagef("table 1 has no columns")
	default:
		s.schema, s.unused = s.first.Schema, runtime.AddCleanup(s, func(f *Feed[Table]) { go f.Stop() }, s.feed)
		return
	}
	s.feed.Stop()
}

// Take implements spec.Tables.
func (s *Source) Take() (next func() (*Table, error), stop func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.peek(); s.err != nil {
		return nil, nil, s.err
	}
	if s.taken {
		return nil, nil, usagef("the stream of tables has already been read").Hintf("to use its rows twice, collect them into a table")
	}
	s.unused.Stop()
	s.taken, s.feed.ahead, s.first = true, s.first, nil
	return s.next, s.feed.Stop, nil
}

// next refuses a table whose cells the first table's spellings would misread.
func (s *Source) next() (*Table, error) {
	t, err := s.feed.Next()
	if t != nil && err == nil {
		err = checkReadAs(t, s.schema)
	}
	return t, err
}

// Feed runs an iterator one table at a time. It has a goroutine of its own because those of iter.Pull cannot
// pass between a goroutine that is locked to its thread and any other.
type Feed[T any] struct {
	asked chan struct{}
	given chan given[T]
	ahead *T // has been given, and put back
	ended bool
}

type given[T any] struct {
	table *T
	err   error
}

// NewFeed returns one that has not yet asked for a table. Stop must follow.
func NewFeed[T any](tables iter.Seq2[*T, error]) *Feed[T] {
	f := &Feed[T]{asked: make(chan struct{}), given: make(chan given[T])}
	go f.run(tables)
	return f
}

func (f *Feed[T]) run(tables iter.Seq2[*T, error]) {
	returned := false
	defer close(f.given)
	defer func() {
		if cause := recover(); cause != nil {
			f.given <- given[T]{err: usagef("the program's source of tables panicked: %v", cause)}
		} else if !returned {
			f.given <- given[T]{err: usagef("the program's source of tables ended its goroutine")}
		}
	}()
	<-f.asked
	for table, err := range tables {
		f.given <- given[T]{table, err}
		if _, more := <-f.asked; !more {
			break
		}
	}
	returned = true
}

// Next returns nil after the last.
func (f *Feed[T]) Next() (table *T, err error) {
	if table, f.ahead = f.ahead, nil; table != nil || f.ended {
		return table, nil
	}
	f.asked <- struct{}{}
	g, more := <-f.given
	f.ended = !more || g.err != nil
	return g.table, g.err
}

// Stop waits for the iterator to return.
func (f *Feed[T]) Stop() {
	f.ended = true
	close(f.asked)
	for more := true; more; {
		_, more = <-f.given
	}
}
