package render

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diagnose/shell"
	"github.com/tenon/tenon/internal/spec"
)

// JSON writes the whole report.
func JSON(out io.Writer, r *spec.CheckReport) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// text is a report being written.
type text struct {
	*spec.CheckReport
	*lines
}

func (t text) linef(format string, args ...any) { t.add(fmt.Sprintf(format, args...)) }

// paragraphf begins a paragraph with a line.
func (t text) paragraphf(format string, args ...any) {
	t.add()
	t.linef(format, args...)
}

// Text writes the report for a terminal. Its last line is the command to run.
func Text(out io.Writer, r *spec.CheckReport) error { return TextWithin(out, r, math.MaxInt) }

// TextWithin is Text with long lines broken at spaces, but for the command, which must stay whole to be copied.
func TextWithin(out io.Writer, r *spec.CheckReport, width int) error {
	t := text{r, new(lines)}
	t.linef("%s (left) and %s (right), on %s", r.Left.Name, r.Right.Name, keyColumns(r))
	for _, warning := range r.Warnings { // first, since they bear on how to read the counts
		t.paragraphf("%s", warning)
	}
	t.candidates()
	t.sides()
	t.repeats()
	t.causes()
	t.warnings()
	which := "this command"
	if command := r.Suggestion.SimilarCommand; command != "" {
		which = "the command below"
		t.paragraphf("%s", similarAdvice)
		t.linef("  %s", diag.Visible(command))
	}
	t.paragraphf("With %s, %s", which, outcome(r))
	_, err := io.WriteString(out, t.within(width)+diag.Visible(r.Suggestion.Command)+"\n")
	return err
}

func (t text) candidates() {
	if len(t.Candidates) > 0 {
		t.paragraphf("No keys were given, so the first of these was taken:")
	}
	for _, c := range t.Candidates {
		t.add("  "+c.Left+" = "+c.Right,
			fmt.Sprintf("about %s of left's rows found; %s unique on the left, %s on the right", share(c.Overlap), share(c.LeftUnique), share(c.RightUnique)))
	}
}

func (t text) sides() {
	l, r := &t.Left, &t.Right
	width := max(len("right"), len(diag.Thousands(max(l.Rows, r.Rows))))
	row := func(name, left, right string) { t.linef("  %-14s %*s  %*s", name, width, left, width, right) }
	counts := func(name string, left, right int64) { row(name, diag.Thousands(left), diag.Thousands(right)) }
	t.add()
	row("", "left", "right")
	counts("rows", l.Rows, r.Rows)
	counts("  matched", l.Matched, r.Matched)
	row("", percent(l.Matched, l.Rows), percent(r.Matched, r.Rows))
	counts("  unmatched", l.Unmatched, r.Unmatched)
	counts("distinct keys", l.DistinctKeys, r.DistinctKeys)
	counts("repeated keys", l.RepeatedKeys, r.RepeatedKeys)
	counts("empty keys", l.EmptyKeys, r.EmptyKeys)

	var rows []string
	for _, kind := range kinds(t.CheckReport) {
		rows = append(rows, fmt.Sprintf("%s %s", kind.Name, diag.Thousands(kind.Rows)))
	}
	t.paragraphf("Relation %s: %s", t.Relation, relationText(t.Relation))
	t.linef("Rows by --how: %s", strings.Join(rows, ", "))
}

func (t text) repeats() {
	if t.Left.RepeatedKeys+t.Right.RepeatedKeys > 0 {
		t.paragraphf("Keys that repeat most")
	}
	for _, side := range t.Sides() {
		for _, e := range few(side.MostRepeated) {
			t.add("  "+place(e), keyText(e.Key), diag.Count(e.Rows, "row"))
		}
	}
	// Unless right's keys repeat, no left row is multiplied.
	if len(t.FanOut) > 0 && t.Right.RepeatedKeys > 0 {
		t.paragraphf("Keys that multiply most")
		for _, m := range few(t.FanOut) {
			t.add("  "+place(m.Key), keyText(m.Key.Key),
				fmt.Sprintf("%s left x %s right = %s", diag.Thousands(m.Key.Rows), diag.Thousands(m.Key.Like.Rows), diag.Count(m.Rows, "row")))
		}
	}
}

func (t text) causes() {
	if len(t.Causes) > 0 {
		t.paragraphf("Why rows did not match")
	}
	for _, cause := range t.Causes {
		var counts []string
		for side, rows := range [2]int64{cause.Left.Rows, cause.Right.Rows} {
			if rows > 0 {
				counts = append(counts, diag.Count(rows, spec.SideNames[side]+" row"))
			}
		}
		remedy := advice(cause)
		if len(cause.Flags) > 0 {
			remedy = "Pass " + shell.Line(cause.Flags)
		}
		t.linef("  %s", strings.TrimSpace(fmt.Sprintf("%s: %s. %s", title(cause), strings.Join(counts, ", "), remedy)))
		for _, e := range causeExamples(cause) {
			t.example(e.KeyExample)
		}
	}
}

func (t text) example(e *spec.KeyExample) {
	if e.Like == nil {
		t.add("    "+place(e), keyText(e.Key))
	} else {
		t.add("    "+place(e), keyText(e.Key), "is like "+keyText(e.Like.Key)+" at "+place(e.Like))
	}
}

func (t text) warnings() {
	if len(t.Merges) > 0 {
		t.paragraphf("Warnings")
	}
	for _, merge := range t.Merges {
		t.linef("  %s", mergeText(merge))
		for _, e := range few(merge.Examples) {
			t.example(e)
		}
	}
}
