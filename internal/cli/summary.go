package cli

import (
	"fmt"

	"github.com/tenon/tenon/internal/spec"
)

// summarise prints a run's notes, and a line for each join.
func (t terminal) summarise(report spec.Report) {
	for _, note := range report.Notes {
		t.say("note: %s", note)
	}
	for _, join := range report.Joins {
		t.say("%s join: left %s; right %s; %s out%s", join.Kind, describeSide(join.Left), describeSide(join.Right),
			spec.Count(join.Rows, "row"), caveat(join))
	}
}

func describeSide(side spec.SideReport) string {
	return fmt.Sprintf("%s (%s matched, %s unmatched, %s)", spec.Count(side.Rows, "row"),
		spec.Thousands(side.Matched), spec.Thousands(side.Unmatched), spec.Count(side.EmptyKeys, "empty key"))
}

func caveat(join spec.JoinReport) string {
	switch {
	case join.Partial:
		return "; cut short, so these count only the rows that had to be read"
	case join.Kind == spec.CrossKind:
	case join.Left.Matched == 0 && join.Left.Rows > 0 && join.Right.Rows > 0:
		return "; warning: nothing matched (try --trim, --ignore-case or --key-type, or see tenon check)"
	case join.ManyToMany && join.Kind != spec.Semi && join.Kind != spec.Anti:
		return "; warning: keys are many-to-many, so rows multiply (--validate names the keys, or see tenon check)"
	}
	return ""
}
