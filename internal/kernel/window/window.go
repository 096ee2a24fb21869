// Package window works out, for each row of a sorted table, functions of the rows around it.
//
// The rows lie in pages, of which a worker needs only a few at a time. A first pass surveys each page, and after that any
// worker can evaluate any page. So one partition may be larger than memory, and still occupy every thread.
package window

import (
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/memory"
)

// Spec describes a window over rows that are sorted by Partition and then by Order.
type Spec struct {
	Partition, Order []key.SortKey
	Frame            Frame
	// MinPeriods is how many values a frame must have for its functions not to be null.
	MinPeriods int64
	Functions  []Function
	// SliceBytes is about the most long text and elements that one function makes at a time. One value may be larger.
	SliceBytes int
}

// Sorted is what the workers on one window share. Survey every page, call Seal, and then evaluate.
type Sorted struct {
	Spec
	pool *memory.Pool
	// timed has the positions of untyped text that is ordered by time.
	timed map[int]bool

	charged   atomic.Int64
	usesPeers bool
	surveys   []survey
	folds     []fold
	evaluates []func(*Worker) evaluate
}

// fold is an aggregate that slides over the columns at some positions.
type fold struct {
	aggregate.Sliding
	args []int
}

// New returns a window over the given number of pages. Release must follow.
func New(pool *memory.Pool, spec Spec, pages int, timed map[int]bool) *Sorted {
	s := &Sorted{Spec: spec, pool: pool, timed: timed, usesPeers: spec.Frame.Range, surveys: make([]survey, pages)}
	for _, f := range spec.Functions {
		s.evaluates = append(s.evaluates, s.withMinPeriods(f))
	}
	return s
}

// Worker is the state of one goroutine.
type Worker struct {
	*Sorted
	pages     aggregate.Pages
	sliders   []aggregate.Slider
	evaluates []evaluate

	// Of the current page: its first row and, for each row, its partition, its peers, its dense rank and its frame.
	first                     int64
	partitions, peers, frames []aggregate.Frame
	denseRanks                []int64

	starts       [2][]uint32 // the rows of the current page that begin a partition, and a set of peers
	unlike       []uint32
	changed      column.Bitmap
	edges        [2]edgeFinder
	bytes, other []byte
	pieces       []piece // of each function
	results      []*column.Vector
}

// piece is a function's values for some rows of the current page.
type piece struct {
	values   *column.Vector
	from, to int
}

// Worker returns a worker that reads the rows from pages.
func (s *Sorted) Worker(pages aggregate.Pages) *Worker {
	w := &Worker{Sorted: s, pages: pages, pieces: make([]piece, len(s.evaluates)), results: make([]*column.Vector, len(s.evaluates))}
	for _, f := range s.folds {
		w.sliders = append(w.sliders, f.Slider(pages, f.args))
	}
	for _, start := range s.evaluates {
		w.evaluates = append(w.evaluates, start(w))
	}
	return w
}

// Release takes the memory of the workers so far off the budget.
func (s *Sorted) Release() { _ = s.pool.Charge(-s.charged.Swap(0)) } // which cannot fail

// Evaluate passes each function's values for the rows of a page, a slice of the rows at a time, since a page may repeat
// one large value in every row. They are valid until each returns. A function's error is an *aggregate.Failure.
func (w *Worker) Evaluate(page int, each func(from, to int, results []*column.Vector) error) error {
	if err := w.place(page); err != nil {
		return err
	}
	if err := w.frame(); err != nil {
		return err
	}
	clear(w.pieces)
	for from := 0; from < len(w.frames); {
		to := len(w.frames)
		for i, evaluate := range w.evaluates {
			if w.pieces[i].to == from {
				values, err := evaluate(from)
				if err != nil {
					return &aggregate.Failure{Function: i, Err: err}
				}
				w.pieces[i] = piece{values, from, from + values.Len}
			}
			to = min(to, w.pieces[i].to)
		}
		for i, p := range w.pieces {
			w.results[i] = p.values.Slice(from-p.from, to-p.from)
		}
		if err := each(from, to, w.results); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// cell returns the vector and the row in it that have a column's value for a row. They are valid until another page is read.
func (w *Worker) cell(position int, row int64) (*column.Vector, int, error) {
	page := w.pages.PageOf(row)
	batch, err := w.pages.Page(page)
	if err != nil {
		return nil, 0, err
	}
	return batch.Columns[position], int(row - w.pages.Starts()[page]), nil
}
