package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// SimilarSummary returns the lines that account for the scores of a join, if it has any.
func SimilarSummary(s *spec.SimilarReport) []string {
	if s == nil {
		return nil
	}
	lines := []string{fmt.Sprintf("%s sure, %s doubtful, %s absent", diag.Thousands(s.Sure), diag.Thousands(s.Doubtful), diag.Thousands(s.Absent))}
	if s.Tied > 0 {
		lines[0] += fmt.Sprintf(" (%s for a tie, which --top 2 shows)", diag.Thousands(s.Tied))
	}
	cells := func(texts []string) string { return diag.Quote(strings.Join(texts, ", ")) }
	for _, p := range slices.Backward(s.Weakest) {
		lines = append(lines, fmt.Sprintf("  %.3f  took  %s for %s", p.Score, cells(p.Right), cells(p.Left)))
	}
	for _, p := range s.Nearest {
		lines = append(lines, fmt.Sprintf("  %.3f  not   %s for %s", p.Score, cells(p.Right), cells(p.Left)))
	}
	return lines
}
