package render

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/tenon/tenon/internal/spec"
)

// JSON writes the whole report.
func JSON(out io.Writer, r *spec.CheckReport) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// text is a report being written. Cells that end in tabs line up with those of the lines beside them.
type text struct {
	*spec.CheckReport
	lines *tabwriter.Writer
}

func (t text) linef(format string, args ...any) { _, _ = fmt.Fprintf(t.lines, format+"\n", args...) }

// Text writes the report for a terminal. Its last line is the command to run.
func Text(out io.Writer, r *spec.CheckReport) error {
	var whole strings.Builder
	t := text{r, tabwriter.NewWriter(&whole, 0, 0, 2, ' ', 0)}
	t.linef("%s (left) and %s (right), on %s", visible(r.Left.Name), visible(r.Right.Name), keyColumns(r))
	t.candidates()
	t.sides()
	t.repeats()
	t.causes()
	t.warnings()
	_ = t.lines.Flush() // a builder cannot fail
	_, err := fmt.Fprintf(out, "%s\nWith this command, %s\n%s\n", &whole, outcome(r), r.Suggestion.Command)
	return err
}

func (t text) candidates() {
	if len(t.Candidates) > 0 {
		t.linef("\nNo keys were given, so the first of these was taken:")
	}
	for _, c := range t.Candidates {
		t.linef("  %s = %s\tabout %s overlap; %s unique on the left, %s on the right",
			visible(c.Left), visible(c.Right), share(c.Overlap), share(c.LeftUnique), share(c.RightUnique))
	}
}

func (t text) sides() {
	l, r := &t.Left, &t.Right
	width := max(len("right"), len(spec.Thousands(max(l.Rows, r.Rows))))
	row := func(name, left, right string) { t.linef("  %-14s %*s  %*s", name, width, left, width, right) }
	counts := func(name string, left, right int64) { row(name, spec.Thousands(left), spec.Thousands(right)) }
	t.linef("")
	row("", "left", "right")
	counts("rows", l.Rows, r.Rows)
	counts("  matched", l.Matched, r.Matched)
	row("", percent(l.Matched, l.Rows), percent(r.Matched, r.Rows))
	counts("  unmatched", l.Unmatched, r.Unmatched)
	counts("distinct keys", l.DistinctKeys, r.DistinctKeys)
	counts("repeated keys", l.RepeatedKeys, r.RepeatedKeys)
	counts("empty keys", l.EmptyKeys, r.EmptyKeys)

	var rows []string
	for _, kind := range kinds(t.Rows) {
		rows = append(rows, fmt.Sprintf("%s %s", kind.Name, spec.Thousands(kind.Rows)))
	}
	t.linef("\nRelation %s: %s\nRows by --how: %s", t.Relation, relationText(t.Relation), strings.Join(rows, ", "))
}

func (t text) repeats() {
	if t.Left.RepeatedKeys+t.Right.RepeatedKeys > 0 {
		t.linef("\nKeys that repeat most")
	}
	for _, side := range t.Sides() {
		for _, e := range few(side.MostRepeated) {
			t.linef("  %s\t%s\t%s", place(e), keyText(e.Key), spec.Count(e.Rows, "row"))
		}
	}
	// Unless right's keys repeat, no left row is multiplied.
	if len(t.FanOut) > 0 && t.Right.RepeatedKeys > 0 {
		t.linef("\nKeys that multiply most")
		for _, m := range few(t.FanOut) {
			t.linef("  %s\t%s\t%s left x %s right = %s", place(m.Key), keyText(m.Key.Key), spec.Thousands(m.Key.Rows),
				spec.Thousands(m.Key.Like.Rows), spec.Count(m.Rows, "row"))
		}
	}
}

func (t text) causes() {
	if len(t.Causes) > 0 {
		t.linef("\nWhy rows did not match")
	}
	for _, cause := range t.Causes {
		var counts []string
		for side, rows := range [2]int64{cause.Left.Rows, cause.Right.Rows} {
			if rows > 0 {
				counts = append(counts, spec.Count(rows, spec.SideNames[side]+" row"))
			}
		}
		remedy := advice(cause)
		if len(cause.Flags) > 0 {
			remedy = "Pass " + strings.Join(cause.Flags, " ")
		}
		t.linef("  %s", strings.TrimSpace(fmt.Sprintf("%s: %s. %s", title(cause), strings.Join(counts, ", "), remedy)))
		for _, e := range causeExamples(cause) {
			t.example(e.KeyExample)
		}
	}
}

func (t text) example(e *spec.KeyExample) {
	if e.Like == nil {
		t.linef("    %s\t%s", place(e), keyText(e.Key))
	} else {
		t.linef("    %s\t%s\tis like %s at %s", place(e), keyText(e.Key), keyText(e.Like.Key), place(e.Like))
	}
}

func (t text) warnings() {
	if len(t.Warnings)+len(t.Merges) > 0 {
		t.linef("\nWarnings")
	}
	for _, warning := range t.Warnings {
		t.linef("  %s", warning)
	}
	for _, merge := range t.Merges {
		t.linef("  %s", mergeText(merge))
		for _, e := range few(merge.Examples) {
			t.example(e)
		}
	}
}
