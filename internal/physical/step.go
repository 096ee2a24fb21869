package physical

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/reshape"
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

// MostRows is an estimate that counts on no filter or group to leave fewer rows.
func (s *Step) MostRows() float64 {
	rows := s.Rows
	for i := 0; i < len(s.Inputs) && !s.Exact; i++ {
		rows = max(rows, s.Inputs[i].MostRows())
	}
	if limit, ok := s.Node.(*logical.Limit); ok {
		return min(rows, float64(limit.Rows))
	} else if sorted, ok := s.Node.(*logical.Sort); ok && sorted.Top > 0 {
		return min(rows, float64(sorted.Top))
	}
	return rows
}

// Unbounded reports whether the step may have any number of rows, since some come from an input whose size nothing tells.
func (s *Step) Unbounded() bool {
	return s.Unsized || slices.ContainsFunc(s.Inputs, (*Step).Unbounded)
}
