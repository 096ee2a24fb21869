package window

import (
	"bytes"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/key"
)

// A run is consecutive rows that tie: on the partition's keys, or on the order's too.
const (
	partitionRuns = iota
	peerRuns
)

// survey is what other pages need to know of one.
type survey struct {
	// starts has, for each kind of run, the first and the last row that begins one, or -1. Seal turns that into the start
	// of the run that reaches into the page, and the end of the one that reaches out of it.
	starts [2]aggregate.Frame
	// peers counts the sets of peers that begin from the last partition's start. Seal turns that into those before the page.
	peers int64
}

// Survey is the first pass over a page.
func (w *Worker) Survey(page int) error {
	if err := w.findStarts(page); err != nil {
		return err
	}
	s, lastPartition := &w.surveys[page], uint32(0)
	for kind, starts := range w.starts {
		if s.starts[kind] = (aggregate.Frame{From: -1, To: -1}); len(starts) > 0 {
			s.starts[kind] = aggregate.Frame{From: w.first + int64(starts[0]), To: w.first + int64(starts[len(starts)-1])}
		}
	}
	if starts := w.starts[partitionRuns]; len(starts) > 0 {
		lastPartition = starts[len(starts)-1]
	}
	for _, start := range w.starts[peerRuns] {
		if start >= lastPartition {
			s.peers++
		}
	}
	for i := 0; i < len(w.sliders) && w.Frame.spansPages(); i++ {
		if err := w.sliders[i].Summarise(page); err != nil {
			return err
		}
	}
	return nil
}

// Seal ends the first pass over the given number of rows.
func (s *Sorted) Seal(rows int64) {
	firsts, before := make([][2]int64, len(s.surveys)), survey{}
	for page := range s.surveys {
		own := s.surveys[page]
		s.surveys[page] = before
		if own.starts[partitionRuns].From >= 0 {
			before.peers = 0
		}
		before.peers += own.peers
		for kind, starts := range own.starts {
			firsts[page][kind], before.starts[kind].From = starts.From, max(before.starts[kind].From, starts.To)
		}
	}
	for page, ends := len(s.surveys)-1, [2]int64{rows, rows}; page >= 0; page-- {
		for kind, first := range firsts[page] {
			if s.surveys[page].starts[kind].To = ends[kind]; first >= 0 {
				ends[kind] = first
			}
		}
	}
	for i := 0; i < len(s.folds) && s.Frame.spansPages(); i++ {
		s.folds[i].Seal()
	}
}

// place makes a page the current one, and sets each row's partition and peers.
func (w *Worker) place(page int) error {
	if err := w.findStarts(page); err != nil {
		return err
	}
	n, around := int(w.pages.Starts()[page+1]-w.first), &w.surveys[page]
	if w.partitions = w.runs(w.partitions, n, w.starts[partitionRuns], around.starts[partitionRuns]); !w.usesPeers {
		return nil
	}
	w.peers, w.denseRanks = w.runs(w.peers, n, w.starts[peerRuns], around.starts[peerRuns]), column.Resize(w.denseRanks, n)
	for i, rank := 0, around.peers; i < n; i++ {
		switch w.first + int64(i) {
		case w.partitions[i].From:
			rank = 1
		case w.peers[i].From:
			rank++
		}
		w.denseRanks[i] = rank
	}
	return nil
}

// runs returns the run of each of n rows, in the memory of dst.
func (w *Worker) runs(dst []aggregate.Frame, n int, starts []uint32, around aggregate.Frame) []aggregate.Frame {
	dst = column.Resize(dst, n)
	run, row := around, 0
	for next := 0; row < n; next++ {
		end := n
		if run.To = around.To; next < len(starts) {
			end, run.To = int(starts[next]), w.first+int64(starts[next])
		}
		for ; row < end; row++ {
			dst[row] = run
		}
		run.From = run.To
	}
	return dst
}

func (w *Worker) findStarts(page int) error {
	w.first = w.pages.Starts()[page]
	n := int(w.pages.Starts()[page+1] - w.first)
	w.changed = column.Resize(w.changed, column.BitmapWords(n))
	if clear(w.changed); page == 0 {
		w.changed.Set(0)
	}
	for kind, keys := range [2][]key.SortKey{w.Partition, w.Order} {
		for i := 0; i < len(keys) && (kind == partitionRuns || w.usesPeers); i++ {
			if err := w.markChanges(page, keys[i]); err != nil {
				return err
			}
		}
		w.starts[kind] = w.changed.Ones(w.starts[kind], n)
	}
	return nil
}

// markChanges sets the bit of each row of a page whose key does not tie with that of the row before.
func (w *Worker) markChanges(page int, by key.SortKey) error {
	by.AsDateTimes = w.timed[by.Position] && !by.ByBytes
	v, row, err := w.cell(by.Position, max(w.first-1, 0))
	if err != nil {
		return err
	}
	w.other = by.Append(w.other[:0], v, row)
	batch, err := w.pages.Page(page)
	if err != nil {
		return err
	}
	v = batch.Columns[by.Position]
	differs := func(row int) bool {
		w.bytes = by.Append(w.bytes[:0], v, row)
		return !bytes.Equal(w.bytes, w.other)
	}
	if differs(0) {
		w.changed.Set(0)
	}
	for _, row := range w.suspects(v) {
		if i := int(row); !w.changed.Get(i) {
			if w.other = by.Append(w.other[:0], v, i-1); differs(i) {
				w.changed.Set(i)
			}
		}
	}
	return nil
}

// suspects returns the rows that may not tie with the one before. Those that are alike in their bytes do.
func (w *Worker) suspects(v *column.Vector) []uint32 {
	switch width := v.Width(); {
	case v.Valid != nil || v.Type.Kind.IsNested() || width < 4:
		w.unlike = gather.Range(w.unlike, 1, v.Len)
	case width == 4:
		w.unlike = unlike(w.unlike[:0], column.Values[uint32](v))
	case width == 8:
		w.unlike = unlike(w.unlike[:0], column.Values[uint64](v))
	default:
		w.unlike = unlike(w.unlike[:0], v.Views())
	}
	return w.unlike
}

func unlike[T comparable](rows []uint32, values []T) []uint32 {
	for i := 1; i < len(values); i++ {
		if values[i] != values[i-1] {
			rows = append(rows, uint32(i))
		}
	}
	return rows
}
