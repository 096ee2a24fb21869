package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/page"
	"github.com/tenon/tenon/internal/spec"
)

// Profile draws a description on a terminal: for each group, a table of its columns' figures, and then the remarks.
func Profile(out io.Writer, s screen.Screen, r *spec.ProfileReport) error {
	const mostRows = 2000
	var text strings.Builder
	shown := 0
	for i, g := range r.Groups {
		if shown >= mostRows {
			text.WriteString(s.Faint("Not shown: "+diag.Count(int64(len(r.Groups)-i), "more group")+". To get them all, add -o FILE.") + "\n")
			break
		}
		if shown += len(g.Columns); i > 0 {
			text.WriteByte('\n')
		}
		text.WriteString(s.Bold(diag.Visible(page.GroupTitle(r, g))) + ": " + diag.Count(g.Rows, "row") + ", " + diag.Count(int64(len(g.Columns)), "column") + "\n")
		if err := profileTable(&text, s, g.Columns); err != nil {
			return err
		}
		var remarks lines
		for _, c := range g.Columns {
			if c.Remarks != nil {
				remarks.add(c.Name + ": " + strings.Join(c.Remarks, "; "))
			}
		}
		if remarks != nil {
			text.WriteString("\n" + remarks.within(s.Width))
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// profileTable has what matters most first, since a narrow screen loses the last columns.
func profileTable(out io.Writer, s screen.Screen, columns []spec.ColumnProfile) error {
	rows := [][]string{{"name", "type", "nulls", "distinct", "histogram", "min", "max", "median", "mean", "std", "commonest"}}
	for _, c := range columns {
		kind, _, _ := strings.Cut(c.Type, "(")
		row := []string{s.Cut(diag.Visible(c.Name), s.Width/6), kind, fmt.Sprint(c.Nulls), fmt.Sprint(c.Distinct), s.Bars(c.Bars())}
		for _, bound := range append(slices.Clip(c.Bounds), "", "")[:2] {
			row = append(row, s.Cut(diag.Visible(bound), s.Width/7))
		}
		row = append(row, page.Figure(c.Quartiles[1], c.Numbers > 0), page.Figure(c.Mean, c.Numbers > 0), page.Figure(c.Std, c.Numbers > 1))
		var commonest []string
		for _, f := range c.Commonest {
			commonest = append(commonest, fmt.Sprintf("%s (%s)", f.Value, diag.Thousands(f.Count)))
		}
		rows = append(rows, append(row, strings.Join(commonest, ", ")))
	}
	_, err := io.WriteString(out, screen.Grid(s, rows))
	return err
}
