package tenon

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/diagnose"
	"github.com/tenon/tenon/internal/spec"
)

// CheckReport says how the keys of a join would match, and why some would not. Each list of examples has the first or the
// worst few.
type CheckReport struct {
	Left, Right CheckedSide
	// Relation has m for a side on which some key repeats.
	Relation Relation
	// Rows is exactly what each kind of join would give.
	Rows map[JoinKind]int64
	// FanOut has left's keys that give most rows, each with right's as its Like.
	FanOut []KeyExample
	// Causes accounts for every unmatched row once.
	Causes []Cause
	// Candidates has the likeliest keys, if none were given. The report is about the first.
	Candidates []Key
	// Suggested is the options that were given, with the keys and whatever else mends a cause; if anything does, they no
	// longer rely on the inputs' order. SuggestedRows is what each kind of join would then give.
	Suggested     JoinOptions
	SuggestedRows map[JoinKind]int64
	// TrySimilar says that [JoinOptions.Similar] would find some of the keys that are absent.
	TrySimilar bool
	// Warnings and Notes are for people, and their wording may change.
	Warnings, Notes []string
}

// CheckedSide accounts for one input's keys.
type CheckedSide struct {
	SideReport
	// DistinctKeys and RepeatedKeys leave out empty keys, unless those can match.
	DistinctKeys, RepeatedKeys int64
	MostRepeated               []KeyExample
	// Merged has keys that the suggested options would make equal to another of this side, which is their Like.
	Merged []KeyExample
	// DateFormat, if set, is a [ReadOptions.DateFormat] that the suggested join needs for this side.
	DateFormat string
}

// KeyExample is a key of one side, with the cells and the place of the first row that has it.
type KeyExample struct {
	Key  []string
	Rows int64
	Path string
	// Line is of delimited text, and Row of anything else. Both count from 1.
	Line, Row int64
	// Like, if not nil, is a key that this one matches, or could.
	Like *KeyExample
}

// Reason is one way in which a key fails to match.
type Reason string

// The reasons. No option mends those from SerialDate on, but that NullsEqual pairs empty keys.
const (
	OuterSpaces  Reason = "spaces"
	TextFormula  Reason = "formula" // ="007" and 007
	LetterCase   Reason = "case"
	Composition  Reason = "composition" // é as one character, and as two
	Accents      Reason = "accents"
	NumberForm   Reason = "number" // 007 and 7.0
	DateForm     Reason = "date"   // 31/12/2024 and 2024-12-31
	InnerSpaces  Reason = "inner_spaces"
	SerialDate   Reason = "serial"  // a spreadsheet has made a date 45420
	ZeroedID     Reason = "zeroed"  // it has made zeros of an id's digits after the fifteenth
	RoundedID    Reason = "rounded" // a spreadsheet has made it 1.23E+15
	EmptyKey     Reason = "empty"
	NoSimilarKey Reason = "absent"
)

// Cause is the unmatched rows that have the same reasons.
type Cause struct {
	Reasons                     []Reason
	LeftRows, RightRows         int64
	LeftExamples, RightExamples []KeyExample
}

// Check reports on the join of q and right without making its rows. It heeds the options that say how keys compare, and
// refuses Where and AsOf. With no keys, it takes the likeliest pair of columns. Keys that do not fit in memory go to
// temporary files.
func (q Query) Check(ctx context.Context, right Query, options JoinOptions) (CheckReport, error) {
	r, err := diagnose.Run(ctx, q.runner(), spec.Check{Join: *q.join(right, options)})
	if err != nil {
		return CheckReport{}, publicError(err)
	}
	report := CheckReport{
		Left: checkedSideOf(r, 0), Right: checkedSideOf(r, 1), Relation: Relation(r.Relation), Rows: kindRowsOf(r.Rows),
		Suggested: options.comparingAs(&r.Suggestion), SuggestedRows: kindRowsOf(r.Suggestion.Rows), TrySimilar: r.Suggestion.SimilarCommand != "",
		Warnings: slices.Concat(r.Warnings, r.Failures), Notes: slices.Concat(r.Notes),
	}
	for _, m := range r.FanOut {
		report.FanOut = append(report.FanOut, *exampleOf(m.Key))
	}
	for _, c := range r.Causes {
		cause := Cause{nil, c.Left.Rows, c.Right.Rows, examplesOf(c.Left.Examples), examplesOf(c.Right.Examples)}
		for _, reason := range c.Reasons {
			cause.Reasons = append(cause.Reasons, Reason(reason))
		}
		report.Causes = append(report.Causes, cause)
	}
	for _, c := range r.Candidates {
		report.Candidates = append(report.Candidates, Key{Left: c.Left, Right: c.Right})
	}
	return report, nil
}

// comparingAs returns the options with a suggestion's keys, and its way of comparing them.
func (o JoinOptions) comparingAs(s *spec.Suggestion) JoinOptions {
	if len(s.Flags) > 0 { // the inputs' order is not that of the looser keys
		if o.Sorted, o.SortedBy = false, nil; o.Algorithm == MergeJoin {
			o.Algorithm = ""
		}
	}
	j := &s.Join
	o.Trim, o.IgnoreCase, o.IgnoreComposition, o.IgnoreAccents, o.On = j.Trim, j.IgnoreCase, j.IgnoreComposition, j.IgnoreAccents, nil
	o.IgnoreSpaces = j.IgnoreSpaces
	for _, key := range j.Keys {
		o.On = append(o.On, Key(key))
	}
	return o
}

func checkedSideOf(r *spec.CheckReport, side int) CheckedSide {
	s := r.Sides()[side]
	checked := CheckedSide{SideReport(s.SideReport), s.DistinctKeys, s.RepeatedKeys, examplesOf(s.MostRepeated), nil, r.Suggestion.DateFormats[side]}
	for _, merge := range r.Merges {
		if merge.Side == spec.SideNames[side] {
			checked.Merged = append(checked.Merged, examplesOf(merge.Examples)...)
		}
	}
	return checked
}

func kindRowsOf(r spec.KindRows) map[JoinKind]int64 {
	return map[JoinKind]int64{Inner: r.Inner, Left: r.Left, Right: r.Right, Full: r.Full, Semi: r.Semi, Anti: r.Anti}
}

func exampleOf(e *spec.KeyExample) *KeyExample {
	if e == nil {
		return nil
	}
	return &KeyExample{e.Key, e.Rows, e.Path, e.Line, e.Row, exampleOf(e.Like)}
}

func examplesOf(examples []*spec.KeyExample) (converted []KeyExample) {
	for _, e := range examples {
		converted = append(converted, *exampleOf(e))
	}
	return converted
}
