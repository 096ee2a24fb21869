package plan

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/progress"
	"github.com/tenon/tenon/internal/spec"
)

// step is a node with its place in the plan, what was expected of it, and what its latest run did.
type step struct {
	Node
	env    exec.Env
	inputs []*step
	traits traits
	watch  *progress.Watch
	count  atomic.Pointer[exec.Count] // of the latest run

	ran     bool
	columns int
	rows    int64
	elapsed time.Duration
	spilled int64
}

func (s *step) Run(ctx context.Context, want Request, sink exec.Sink) error {
	count, start, spilled := new(exec.Count), time.Now(), s.env.Spilled.Load()
	defer s.running(count)()
	err := s.Node.Run(ctx, want, exec.Tee{count, sink})
	s.ran, s.columns, s.rows, s.elapsed, s.spilled = true, len(want.Columns), count.Rows(), time.Since(start), s.env.Spilled.Load()-spilled
	if transposed, ok := s.Node.(*transposeNode); ok && transposed.schema == nil { // it gave cells
		s.rows = int64(len(transposed.values))
	}
	return err
}

// Explain returns the plan under root as an indented tree, with what each step did if it has run.
func Explain(root Node) string {
	var text strings.Builder
	if s, ok := root.(*step); ok {
		s.explain(&text, "")
	}
	return text.String()
}

func (s *step) explain(text *strings.Builder, indent string) {
	title, details := describe(s.Node)
	if s.env.Device != nil {
		details = append(details, placementOf(s.Node)...)
	}
	rows := spec.Count(whole(s.traits.rows), "row")
	if !s.traits.exact {
		rows = "about " + rows
	}
	fmt.Fprintf(text, "%s%s: %s", indent, escaped(title), rows)
	if s.traits.order != nil {
		fmt.Fprintf(text, ", in order of %s", escaped(describeOrder(s.Schema(), s.traits.order)))
	}
	if s.ran {
		details = append(details, fmt.Sprintf("actual: %s, %d of %s, done in %v, with %s spilled by then", spec.Count(s.rows, "row"),
			s.columns, spec.Count(int64(len(s.Schema())), "column"), s.elapsed.Round(time.Millisecond), memory.FormatSize(s.spilled)))
	}
	for _, detail := range details {
		fmt.Fprintf(text, "\n%s  | %s", indent, escaped(detail))
	}
	text.WriteByte('\n')
	for _, input := range s.inputs {
		input.explain(text, indent+"  ")
	}
}

// escaped spells out control characters, with which a name could forge a line of the plan or command a terminal.
func escaped(text string) string {
	quoted := strconv.QuoteToGraphic(text)
	return strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(quoted[1 : len(quoted)-1])
}

func describeOrder(schema column.Schema, order []key.SortKey) string {
	names := make([]string, len(order))
	for i, k := range order {
		if names[i] = schema[k.Position].Name; k.Descending {
			names[i] += ":desc"
		}
	}
	return strings.Join(names, ", ")
}

// titledNode is a verb that is made of several nodes.
type titledNode struct {
	Node
	title string
}

func describe(node Node) (title string, details []string) {
	switch n := node.(type) {
	case *files.Table:
		return "scan " + n.Name(), n.Details()
	case *concatNode:
		return "concatenate", nil
	case *describeNode:
		return "schema", nil
	case *headNode:
		return "head", nil
	case *filterNode:
		return "filter", nil
	case *computeNode:
		return "select", nil
	case *sortNode:
		return "sort", nil
	case *titledNode:
		return n.title, nil
	case *programNode:
		return n.title, nil
	case *dedupNode:
		return "dedup", nil
	case *mergeNode:
		return "merge", nil
	case *explodeNode:
		return "explode", nil
	case *pivotNode:
		return "pivot", nil
	case *unpivotNode:
		return "unpivot", nil
	case *transposeNode:
		return "transpose", nil
	case *joinNode:
		for i, b := range n.bids {
			if details = append(details, b.String()); i == n.chosen {
				details[i] += " (chosen)"
			}
		}
		for _, e := range n.residual {
			details = append(details, "tried on each pair: "+e.String())
		}
		if n.isLookup() {
			return fmt.Sprintf("lookup by %s, with the main rows as left", n.bids[n.chosen].algorithm), details
		}
		return fmt.Sprintf("%s join by %s", n.report.Kind, n.bids[n.chosen].algorithm), details
	}
	return "table", nil
}

// Doing tells of work that is no step's, until end is called. done returns its share, and may be called on any goroutine.
func (p *Plan) Doing(title string, done func() float64) (end func()) {
	return p.watch.Preparing(title, done)
}

// running tells of a step, whose rows are being counted.
func (s *step) running(count *exec.Count) (end func()) {
	if s.watch == nil {
		return func() {}
	}
	s.count.Store(count)
	title, _ := describe(s.Node)
	var done func() float64
	outOf := func(rows int64) float64 { return float64(count.Rows()) / float64(max(rows, 1)) }
	switch n := s.Node.(type) {
	case *files.Table:
		if title, done = "reading "+n.Name(), n.Progress; s.traits.exact {
			done = func() float64 { return outOf(int64(s.traits.rows)) }
		}
	case *sortNode: // which sets the pace only once its input has ended
		done = func() float64 {
			if input := s.inputs[0].count.Load(); input != nil {
				return outOf(input.Rows())
			}
			return 0
		}
	case *joinNode:
		title = string(n.report.Kind) + " join"
	}
	return s.watch.Running(title, count, done)
}
