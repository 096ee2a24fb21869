package tenon

import (
	"slices"

	"github.com/tenon/tenon/internal/spec"
)

// Report accounts for a run.
type Report struct {
	// Rows is the number of rows in the result.
	Rows int64
	// Joins has an entry for each join, after those of the joins that feed it.
	Joins []JoinReport
	// Diffs has an entry for each diff.
	Diffs []DiffReport
	// Notes tells what had to be decided, skipped or renamed. They are for people, and their wording may change.
	Notes []string
	// PeakMemory is the most bytes that the run held against the memory limit.
	PeakMemory int64
	// Spilled is the bytes that went to temporary files for lack of memory.
	Spilled int64
	// Plan is what [Query.Explain] gives, with the rows, time and spill of each step.
	Plan string
}

// Progress tells how far a run has come with one step: the one that is now setting its pace.
type Progress struct {
	// Step is, for example, "reading orders.csv" or "sort". It is for people, and its wording may change.
	Step string
	// Rows is how many the step has given so far.
	Rows int64
	// Done is the share of the step that is done, below 1. It is 0 where that is not known, as for a stream.
	Done float64
	// Spilled is the bytes that the run has so far sent to temporary files.
	Spilled int64

	_ growing
}

// JoinReport accounts for the rows of one join.
type JoinReport struct {
	Kind        JoinKind
	Left, Right SideReport
	Rows        int64
	// ManyToMany is set if a key that matched repeats on both sides.
	ManyToMany bool
	// Partial is set if the join did not read rows that were not wanted. Its counts then cover what it saw.
	Partial bool
	// Similar is nil unless the join is on [JoinOptions.Similar].
	Similar *SimilarReport

	_ growing
}

// SimilarReport accounts for the best score of each left row.
type SimilarReport struct {
	// Sure rows matched with a score of 0.9 or more, and Doubtful ones with less.
	Sure, Doubtful, Absent int64
	// Scores counts the rows in each twentieth of the range from 0 to 1.
	Scores [20]int64

	_ growing
}

// SideReport accounts for one input of a join. Rows is Matched plus Unmatched.
type SideReport struct {
	Rows, Matched, Unmatched int64
	// EmptyKeys counts the rows in which some part of the key is null or empty.
	EmptyKeys int64
}

func progressOf(p spec.Progress) Progress {
	return Progress{Step: p.Step, Rows: p.Rows, Done: p.Done, Spilled: p.Spilled}
}

func reportOf(r spec.Report) Report {
	report := Report{Rows: r.Rows, Notes: slices.Concat(r.Notes), PeakMemory: r.PeakMemory, Spilled: r.Spilled, Plan: r.Plan}
	for _, j := range r.Joins {
		report.Joins = append(report.Joins, JoinReport{
			Kind: JoinKind(j.Kind), Left: SideReport(j.Left), Right: SideReport(j.Right), Rows: j.Rows, ManyToMany: j.ManyToMany, Partial: j.Partial,
		})
		if s := j.Similar; s != nil {
			report.Joins[len(report.Joins)-1].Similar = &SimilarReport{Sure: s.Sure, Doubtful: s.Doubtful, Absent: s.Absent, Scores: s.Scores}
		}
	}
	for _, d := range r.Diffs {
		report.Diffs = append(report.Diffs, diffReportOf(d))
	}
	return report
}
