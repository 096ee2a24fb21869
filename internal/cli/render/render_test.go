package render

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// reportOf returns a report that has every section, with the same data wherever a report can have any.
func reportOf(data string) *spec.CheckReport {
	list := []string{data}
	key := &spec.KeyExample{Key: list, Rows: 2, Path: data, Line: 2, Like: &spec.KeyExample{Key: list, Rows: 2, Path: data, Row: 1}}
	keys := []*spec.KeyExample{key}
	side := spec.CheckedSide{
		Name: data, Columns: list, SideReport: spec.SideReport{Rows: 4, Matched: 2}, RepeatedKeys: 1, MostRepeated: keys,
		Matches: []spec.MatchRange{{Rows: 2}},
	}
	return &spec.CheckReport{
		Left: side, Right: side, Relation: "m:m", FanOut: []spec.Multiplier{{Key: key, Rows: 4}},
		Causes:     []spec.Cause{{Reasons: []spec.Reason{spec.LetterCase}, Flags: list, Left: spec.Unmatched{Rows: 2, Examples: keys}}},
		Merges:     []spec.KeyMerge{{Flags: list, Side: "left", Keys: 1, Examples: keys}},
		Candidates: []spec.Candidate{{Left: data, Right: data}}, Suggestion: spec.Suggestion{Flags: list, Command: data},
		Warnings: list, Notes: list, Failures: list,
	}
}

func shown(t *testing.T, form func(io.Writer, *spec.CheckReport) error, r *spec.CheckReport) string {
	t.Helper()
	var out strings.Builder
	if err := form(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestDataStaysText(t *testing.T) {
	tags := regexp.MustCompile(`<[^>]*>?`)
	plain := reportOf("a")
	for _, data := range []string{
		"</title></pre><script>alert(1)</script>", `"><img src=x onerror='a'>`, "<!--", "&lt;", "{}", "%s%!",
		"\x1b[2J", "a\nb\tc\r", "\u009b2J", "\u202e", "\xff\x00",
	} {
		page, text := shown(t, Page, reportOf(data)), shown(t, Text, reportOf(data))
		if !slices.Equal(tags.FindAllString(page, -1), tags.FindAllString(shown(t, Page, plain), -1)) || strings.Contains(page, ">&lt;<") {
			t.Errorf("%q became markup:\n%s", data, page)
		}
		if strings.Count(text, "\n") != strings.Count(shown(t, Text, plain), "\n") {
			t.Errorf("%q became lines:\n%q", data, text)
		}
		for line := range strings.SplitSeq(text+strings.ReplaceAll(page, "\t", ""), "\n") {
			if line != diag.Visible(line) {
				t.Errorf("%q is hidden in %q", data, line)
			}
		}
	}
}

func TestLongLinesBreakAtSpaces(t *testing.T) {
	const width = 30
	r := reportOf("a")
	r.Suggestion.Command = "tenon join left.csv right.csv --on id --trim"
	narrow := shown(t, func(out io.Writer, r *spec.CheckReport) error { return TextWithin(out, r, width) }, r)
	prose, whole := strings.CutSuffix(narrow, "\n"+r.Suggestion.Command+"\n")
	if !whole || !slices.Equal(strings.Fields(narrow), strings.Fields(shown(t, Text, r))) {
		t.Errorf("words or the command were broken:\n%s", narrow)
	}
	for line := range strings.SplitSeq(prose, "\n") {
		if screen.Width(line) > width {
			t.Errorf("%q is too long", line)
		}
	}
}

func TestOneKeyIsSingular(t *testing.T) {
	r := reportOf("a")
	r.SharedKeys = 1
	if page := shown(t, Page, r); !strings.Contains(page, "<b>1</b> key on both sides") {
		t.Error(page)
	}
}

func TestWideKeysLineUp(t *testing.T) {
	r := reportOf("東京")
	r.Right.MostRepeated = reportOf("Rome!").Right.MostRepeated
	const want = "  東京:2   \"東京\"   2 rows\n  Rome!:2  \"Rome!\"  2 rows\n"
	if got := shown(t, Text, r); !strings.Contains(got, want) {
		t.Errorf("got\n%s\nwant in it\n%s", got, want)
	}
}
