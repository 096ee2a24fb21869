package physical

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/exec/reshape"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/progress"
)

// Step is an operator with its place in the plan, what was expected of it, and what its latest run did.
type Step struct {
	exec.Operator
	catalog.Properties
	// Node is what it gives the rows of. It is nil for a step that is only a part of that work.
	Node   logical.Node
	Inputs []*Step

	env     exec.Env
	watch   *progress.Watch
	title   string   // in place of the node's
	details []string // of what was chosen
	count   atomic.Pointer[exec.Count]
	actual  *actual
}

// actual is what a run did.
type actual struct {
	rows, dropped, spilled int64
	columns                int
	elapsed                time.Duration
}

// NewStep returns a step that no plan shows.
func NewStep(env exec.Env, operator exec.Operator, properties catalog.Properties) *Step {
	return &Step{Operator: operator, Properties: properties, env: env}
}

// Name implements exec.Operator.
func (s *Step) Name() string {
	if s.Node != nil {
		return s.Node.Name()
	}
	return s.Operator.Name()
}

// Run implements exec.Operator.
func (s *Step) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	count, start, spilled := new(exec.Count), time.Now(), s.env.Spilled.Load()
	var dropped atomic.Int64
	if _, ok := s.Operator.(*stream.Scan); ok {
		want.Filters = want.Filters.Watched(func(rows int64) bool {
			dropped.Add(rows)
			return true
		})
	}
	defer s.running(count, &dropped)()
	err := s.Operator.Run(ctx, want, exec.Tee{count, sink})
	s.actual = &actual{count.Rows(), dropped.Load(), s.env.Spilled.Load() - spilled, len(want.Columns), time.Since(start)}
	if rows, ok := s.CellRows(); ok {
		s.actual.rows = rows
	}
	return err
}

// CellRows returns how many rows its cells make up, if it gives batches of format.CellSchema.
func (s *Step) CellRows() (rows int64, givesCells bool) {
	if t, ok := s.Operator.(*reshape.Transpose); ok {
		return t.CellRows()
	}
	return 0, false
}

// ActualRows returns how many rows its latest run gave.
func (s *Step) ActualRows() int64 {
	if s.actual == nil {
		return 0
	}
	return s.actual.rows
}

// ExpectedRows returns about how many rows it has.
func (s *Step) ExpectedRows() int64 { return whole(s.Rows) }

func whole(estimate float64) int64 { return int64(min(math.Ceil(estimate), 1e18)) }

// Title returns what a plan calls the step, which is nothing if a plan does not show it.
func (s *Step) Title() string {
	if s.title != "" || s.Node == nil {
		return s.title
	}
	return logical.Title(s.Node)
}

// Files returns the files that the step merely reads, or nil.
func (s *Step) Files() (table *files.Table) {
	if scan, ok := s.Operator.(*stream.Scan); ok {
		table, _ = scan.Table.(*files.Table)
	}
	return table
}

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

// table is a step's rows as a table of which nothing else is known.
type table struct {
	exec.Operator
	properties catalog.Properties
}

// TableOf returns the table of an operator's rows.
func TableOf(operator exec.Operator, properties catalog.Properties) catalog.Table {
	return table{operator, properties}
}

func (t table) Properties() catalog.Properties { return t.properties }

func (table) Statistics(int) catalog.ColumnStatistics { return catalog.ColumnStatistics{} }
