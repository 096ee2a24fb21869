// Package render shows a check's report as text, as JSON and as a web page. It is apart from package diagnose so that a
// program that wants only the value does not link the forms.
package render

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diagnose/shell"
	"github.com/tenon/tenon/internal/spec"
)

// This file has the wording that the text and the page share.

var reasonTitles = map[spec.Reason]string{
	spec.OuterSpaces:  "outer spaces",
	spec.TextFormula:  `a spreadsheet's ="…" around the key`,
	spec.LetterCase:   "letter case",
	spec.Composition:  "Unicode composition",
	spec.Accents:      "accents",
	spec.NumberForm:   "a number spelt otherwise (leading zeros, a trailing .0)",
	spec.DateForm:     "a date spelt otherwise",
	spec.InnerSpaces:  "spaces within the key",
	spec.SerialDate:   "a date that a spreadsheet made a serial number",
	spec.ZeroedID:     "a long id whose last digits a spreadsheet made zeros",
	spec.RoundedID:    "an id that a spreadsheet rounded",
	spec.EmptyKey:     "an empty key",
	spec.NoSimilarKey: "no such key on the other side",
}

func title(cause spec.Cause) string {
	titles := make([]string, len(cause.Reasons))
	for i, reason := range cause.Reasons {
		titles[i] = reasonTitles[reason]
	}
	text := strings.Join(titles, " and ")
	return strings.ToUpper(text[:1]) + text[1:]
}

// advice returns what there is to say of a cause that has no flags.
func advice(cause spec.Cause) string {
	switch cause.Reasons[0] {
	case spec.SerialDate:
		return "Make dates of the numbers first, with serial_date() or serial_timestamp() in select."
	case spec.RoundedID, spec.ZeroedID:
		return "No flag can mend it, since the digits are lost: export the column again, as text."
	case spec.EmptyKey:
		return "It matches nothing, unless --nulls-equal is passed."
	case spec.NoSimilarKey:
		return ""
	}
	if len(cause.Flags) > 0 {
		return ""
	}
	return "No flag is suggested, since it would also unmatch rows that match now."
}

// sidedExample is an example, and the sides of its key and of the key that it is like.
type sidedExample struct {
	*spec.KeyExample
	Side, LikeSide string
}

// causeExamples returns a few of each side's, or of left's alone if those show right's keys too.
func causeExamples(cause spec.Cause) (examples []sidedExample) {
	for side, unmatched := range []spec.Unmatched{cause.Left, cause.Right} {
		for _, e := range few(unmatched.Examples) {
			examples = append(examples, sidedExample{e, spec.SideNames[side], spec.SideNames[1-side]})
		}
		if len(examples) > 0 && examples[0].Like != nil {
			break
		}
	}
	return examples
}

// few returns as much of a list as lets a report fit a screen or two.
func few[T any](all []T) []T { return all[:min(len(all), 3)] }

// keyText quotes each cell. What cannot be seen is escaped, as is an accent that is a character of its own.
func keyText(key []string) string {
	var text strings.Builder
	for i, cell := range key {
		if i > 0 {
			text.WriteString(", ")
		}
		for _, r := range diag.Quote(cell) {
			if r >= '\u0300' && r <= '\u036f' {
				fmt.Fprintf(&text, `\u%04x`, r)
			} else {
				text.WriteRune(r)
			}
		}
	}
	return text.String()
}

func place(e *spec.KeyExample) string {
	if e.Line > 0 {
		return fmt.Sprintf("%s:%d", e.Path, e.Line)
	}
	return fmt.Sprintf("%s row %d", e.Path, e.Row)
}

// percent never rounds to none or to all what is not.
func percent(part, whole int64) string {
	if part == whole && whole > 0 {
		return "100%"
	}
	tenths := math.Floor(float64(part) * 1000 / float64(max(whole, 1)))
	if tenths == 0 && part > 0 {
		return "<0.1%"
	}
	return strconv.FormatFloat(min(tenths, 999)/10, 'f', -1, 64) + "%"
}

// noun returns the word to follow a count that is shown apart from it.
func noun(count int64, singular string) string {
	if count == 1 {
		return singular
	}
	return singular + "s"
}

func share(fraction float64) string { return fmt.Sprintf("%.0f%%", 100*fraction) }

func keyColumns(r *spec.CheckReport) string {
	pairs := make([]string, len(r.Left.Columns))
	for i, name := range r.Left.Columns {
		if pairs[i] = name; name != r.Right.Columns[i] {
			pairs[i] += " = " + r.Right.Columns[i]
		}
	}
	return strings.Join(pairs, ", ")
}

func relationText(relation spec.Relation) string {
	switch relation {
	case spec.OneToOne:
		return "no key repeats"
	case spec.OneToMany:
		return "keys repeat on the right"
	case spec.ManyToOne:
		return "keys repeat on the left"
	}
	return "keys repeat on both sides"
}

// kind is a kind of join, with its rows as it was checked and as it is suggested.
type kind struct {
	Name                spec.JoinKind
	Rows, SuggestedRows int64
}

func kinds(report *spec.CheckReport) []kind {
	r, s := report.Rows, report.Suggestion.Rows
	return []kind{
		{spec.Inner, r.Inner, s.Inner}, {spec.Left, r.Left, s.Left}, {spec.Right, r.Right, s.Right},
		{spec.Full, r.Full, s.Full}, {spec.Semi, r.Semi, s.Semi}, {spec.Anti, r.Anti, s.Anti},
	}
}

func mergeText(m spec.KeyMerge) string {
	return fmt.Sprintf("%s would also merge keys that differ within the %s side, leaving %s.",
		shell.Line(m.Flags), m.Side, diag.Count(m.Keys, "fewer distinct key"))
}

// meets reports whether keys repeat only where a relation, if there is one, allows.
func meets(found, asked spec.Relation) bool {
	return asked == "" || found == asked || found == spec.OneToOne
}

// outcome says what the suggested join gives.
func outcome(r *spec.CheckReport) string {
	s := &r.Suggestion
	text := fmt.Sprintf("%s of left's %s would match (%s), giving %s", diag.Thousands(s.LeftMatched), diag.Count(r.Left.Rows, "row"),
		percent(s.LeftMatched, r.Left.Rows), diag.Count(s.Rows.Inner, "row"))
	if s.Relation != r.Relation {
		text += fmt.Sprintf(", and the relation would be %s", s.Relation)
	}
	if asked := s.Join.Validate; !meets(s.Relation, asked) {
		text += fmt.Sprintf("; but --validate %s would stop it", asked)
	}
	return text + "."
}

const similarAdvice = "Some absent keys nearly match one on the other side. This join takes the likeliest row for each, with a score:"
