package physical

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/memory"
)

// Explain returns the plan under root as an indented tree, with what each step did if it has run.
func (p *Planner) Explain(root *Step) string {
	return logical.Format(root.Node, func(node logical.Node) logical.Annotation { return p.steps[node].annotation() })
}

func (s *Step) annotation() logical.Annotation {
	a := logical.Annotation{Title: s.title, Summary: diag.Count(s.ExpectedRows(), "row"), Details: slices.Clip(s.details)}
	if !s.Exact {
		a.Summary = "about " + a.Summary
	}
	if s.Order != nil {
		names, columns := make([]string, len(s.Order)), s.Node.Columns()
		for i, k := range s.Order {
			names[i] = logical.SortKey{Column: columns[k.Position], Order: k.Order}.String()
		}
		a.Summary += ", in order of " + strings.Join(names, ", ")
	}
	if table := s.Files(); table != nil {
		a.Details = append(a.Details, table.Details(s.Node.(*logical.Scan).Positions)...)
	}
	if s.env.Device != nil {
		a.Details = append(a.Details, s.placement()...)
	}
	if did := s.actual; did != nil {
		a.Summary += "; actual: " + diag.Count(did.rows, "row")
		a.Details = append(a.Details, fmt.Sprintf("gave %d of %s, done in %v, with %s spilled by then",
			did.columns, diag.Count(int64(len(s.Schema())), "column"), did.elapsed.Round(time.Millisecond), memory.FormatSize(did.spilled)))
		if did.dropped > 0 {
			a.Details = append(a.Details, "left out by filters from above: "+diag.Count(did.dropped, "row"))
		}
	}
	return a
}

func (s *Step) placement() []string {
	scan, _ := s.Node.(*logical.Scan)
	if placed, ok := s.Operator.(exec.Placed); ok && (scan == nil || scan.Origin == nil) && placed.Placement() != nil {
		return placed.Placement()
	}
	return []string{exec.OnCPU + "all of it, since no kernel does this step"}
}
