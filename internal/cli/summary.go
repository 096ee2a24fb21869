package cli

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/cli/render"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diagnose"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/verb"
)

const seeCheck = "; see tenon check --help"

// summarise prints a run's notes, a line for each join, and a few for each diff.
func (j *job) summarise(report spec.Report) {
	for _, note := range report.Notes {
		j.say("note: %s", note)
	}
	pointers := j.checkPointers
	for _, join := range report.Joins {
		pointer := seeCheck // for a pipeline's joins, which are not on the command line
		if join.Kind != spec.CrossKind && len(pointers) > 0 {
			pointer, pointers = pointers[0], pointers[1:]
		}
		j.say("%s join: left %s; right %s; %s out%s", join.Kind, describeSide(join.Left), describeSide(join.Right),
			diag.Count(join.Rows, "row"), caveat(join, pointer))
		for _, line := range render.SimilarSummary(join.Similar) {
			j.say("similar: %s", line)
		}
	}
	for _, d := range report.Diffs {
		for _, line := range render.DiffSummary(d) {
			j.say("diff: %s", line)
		}
	}
}

func describeSide(side spec.SideReport) string {
	return fmt.Sprintf("%s (%s matched, %s unmatched, %s)", diag.Count(side.Rows, "row"),
		diag.Thousands(side.Matched), diag.Thousands(side.Unmatched), diag.Count(side.EmptyKeys, "empty key"))
}

func caveat(join spec.JoinReport, pointer string) (text string) {
	matched := "nothing matched"
	if join.Partial {
		text, matched = "; cut short, so these count only the rows that had to be read", "none of those matched"
		if join.Left.Unmatched+join.Right.Unmatched > 0 {
			text += ", and a row may be unmatched only because a later step has no use for its match"
		}
	}
	switch {
	case join.Kind == spec.CrossKind:
	case join.Left.Matched == 0 && join.Left.Rows > 0 && join.Right.Rows > 0:
		text += "; warning: " + matched + pointer
	case join.ManyToMany && join.Kind != spec.Semi && join.Kind != spec.Anti:
		text += "; warning: keys are many-to-many, so rows multiply" + pointer
	}
	return text
}

// checkPointers takes the last join that a verb made of its inputs, and returns the end of a warning for each of its joins.
// That is the check of the same keys, or nothing if there are none.
func checkPointers(join *spec.Join, inputs []verb.Input, reading *inputFlags, chained bool) (pointers []string) {
	for i, right := range inputs {
		switch {
		case i == 0 && !chained: // the left side
		case len(join.Keys) == 0 || join.Similar != nil:
			pointers = append(pointers, "")
		case i == 1 && !chained:
			words := reading.words([]string{inputs[0].Name, right.Name})
			pointers = append(pointers, "; to see why, run: "+diagnose.Command(slices.Concat([]string{"tenon", "check"}, words), join))
		case right.Name == verb.StandardStream: // which the left rows would need too
			pointers = append(pointers, seeCheck)
		default:
			words := append([]string{"tenon", "check", verb.StandardStream, pathWord(right.Name)}, flagWords("--right-", right.Reading.Flags)...)
			pointers = append(pointers, "; to see why, pipe its left rows to: "+diagnose.Command(words, join))
		}
	}
	return pointers
}
