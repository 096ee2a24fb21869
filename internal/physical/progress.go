package physical

import (
	"sync/atomic"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/exec/sort"
)

// running tells the watch of a run, whose rows are being counted, as are those that filters let it leave out.
func (s *Step) running(count *exec.Count, dropped *atomic.Int64) (end func()) {
	if s.watch == nil {
		return func() {}
	}
	s.count.Store(count)
	title := s.Title()
	var done func() float64
	outOf := func(rows int64) float64 { return float64(count.Rows()+dropped.Load()) / float64(max(rows, 1)) }
	if table := s.Files(); table != nil {
		if title, done = "reading "+table.Name(), table.Progress; s.Exact {
			done = func() float64 { return outOf(s.ExpectedRows()) }
		}
	}
	switch n := s.Operator.(type) {
	case *sort.Sort: // which sets the pace only once its input has ended
		done = func() float64 {
			if input := s.Inputs[0].count.Load(); input != nil {
				return outOf(input.Rows())
			}
			return 0
		}
	case *join.Join:
		title = string(n.Report.Kind) + " join"
	}
	if title == "" {
		return func() {}
	}
	return s.watch.Running(title, count, done)
}
