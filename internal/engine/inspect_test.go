package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/spec"
	"pgregory.net/rapid"
)

// drawVersion returns the CSV of a table whose keys do not repeat, and its rows by key.
func drawVersion(t *rapid.T) (text string, rows map[string]string) {
	cell := rapid.SampledFrom([]string{"", `""`, "1", "1.0", "01", "19.9", "19.90", "NA", "a", "A", "2024-01-05", "2024-01-05T00:00:00", "longer than twelve bytes"})
	text, rows = "k,a,b\n", map[string]string{}
	for _, k := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"", `""`, "1", "1.0", "2", "3", "x", "X", "a key of many bytes"}), rapid.ID).Draw(t, "keys") {
		rows[k] = k + "," + cell.Draw(t, "a") + "," + cell.Draw(t, "b")
		text += rows[k] + "\n"
	}
	return text, rows
}

func TestApplyingADiffToTheOldRowsGivesTheNew(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		was, rows := drawVersion(t)
		is, want := drawVersion(t)
		read, keyed := spec.Read{Delimiter: ',', KeepEmptyRows: true, NoPreamble: true}, rapid.Bool().Draw(t, "keyed")
		q := &spec.Diff{Old: scan(was, read), New: scan(is, read), Exact: true, WholeRows: true}
		if keyed {
			q.Match.Keys = []spec.Key{{Left: "k", Right: "k"}}
		}
		changes, report, err := tryEncode(drawSettings(t), q, spec.Write{NoHeader: true})
		equal(t, "error", err, nil)
		counts := map[string]int64{}
		for line := range strings.Lines(changes) {
			at := strings.LastIndexByte(line, ',')
			row, change := line[:at], strings.TrimSpace(line[at+1:])
			k, _, _ := strings.Cut(row, ",")
			earlier, exists := rows[k]
			equal(t, "the row exists, of "+line, exists, change != spec.Added)
			equal(t, "the row is as it was, of "+line, earlier == row, change == spec.Removed)
			if counts[change]++; change == spec.Removed {
				delete(rows, k)
			} else {
				rows[k] = row
			}
		}
		equal(t, "rows", fmt.Sprint(rows), fmt.Sprint(want))
		d := report.Diffs[0]
		equal(t, "counts", [4]int64{d.Changed, d.Added, d.Removed, d.Same + d.Changed + d.Added}, [4]int64{counts[spec.Changed], counts[spec.Added], counts[spec.Removed], int64(len(want))})
	})
}

func TestADescriptionHasTheFiguresOfAGroup(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		text := "g,v\na,1\n"
		for range rapid.IntRange(0, 60).Draw(t, "rows") {
			value := rapid.SampledFrom([]string{"", "NA", "0", "1", "-3", "2.5", "2.75", "10", "123456789012345", "1e3"}).Draw(t, "v")
			text += rapid.SampledFrom([]string{"a", "b", "", "a group with a long name"}).Draw(t, "g") + "," + value + "\n"
		}
		read, settings := spec.Read{Delimiter: ',', KeepEmptyRows: true, NoPreamble: true}, drawSettings(t)
		got := &spec.Select{Input: &spec.Profile{Input: scan(text, read), By: []string{"g"}}, Columns: spec.Expression{
			Text: "g, nulls, distinct_values, min, max, mean, round(ln(std + 1), 6), q25, median, q75, coalesce(commonest[1].count, least(distinct_values, 1))",
		}}
		counted := &spec.Window{Input: scan(text, read), By: []string{"g", "v"}, Aggregates: spec.Expression{Text: "count(v) as n"}}
		want := &spec.Group{Input: counted, By: []string{"g"}, Aggregates: spec.Expression{
			Text: "count(*) - count(v), count(distinct v), min(v), max(v), mean(v), round(ln(std(v) + 1), 6), quantile(v, 0.25), median(v), quantile(v, 0.75), max(n)",
		}}
		equal(t, "figures", encode(t, settings, got, spec.Write{NoHeader: true}), encode(t, settings, want, spec.Write{NoHeader: true}))
	})
}

func TestADiffFindsTheSameRowsWithAKeyAndWithout(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.SampledFrom([]string{"", `""`, "NA", "1", "1.0", "1.10", "1.1", "01", "+1", "1E1", "10", "six", "Six", "$1", "2024-01-05", "2024-01-05 00:00", "9:30 AM", "09:30"})
		texts := [2]string{"k,v\n", "k,v\n"}
		for k := range rapid.IntRange(1, 6).Draw(t, "rows") {
			for side := range texts {
				texts[side] += fmt.Sprintf("%d,%s\n", k, cell.Draw(t, "cell"))
			}
		}
		var same []int64
		for _, keys := range [][]spec.Key{nil, {{Left: "k", Right: "k"}}} {
			read := spec.Read{Delimiter: ',', NoPreamble: true}
			_, report, err := tryEncode(drawSettings(t), &spec.Diff{Old: scan(texts[0], read), New: scan(texts[1], read), Match: spec.Join{Keys: keys}}, spec.Write{})
			equal(t, "error", err, nil)
			same = append(same, report.Diffs[0].Same)
		}
		equal(t, "rows the same", same[0], same[1])
	})
}

func TestLeadingRowsChangeNoVerdictOfADiff(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ filler, was, is, want string }{
		{"7", "a,\"1,5\"\nb,\"1,234\"\n", "a,1.5\nb,\"1,234\"\n", "b"},
		{"", "a,foo\nb,bar\nc,1.10\n", "a,foo\nb,bar\nc,1.1\n", "c"},
		{"", "a,13/01/2024\nb,01/02/2024\n", "a,01/13/2024\nb,01/02/2024\n", "b"},
	} {
		for _, rows := range []int{0, 100_000} {
			var head strings.Builder
			for i := range rows {
				fmt.Fprintf(&head, "%d,%s\n", i, c.filler)
			}
			read := spec.Read{Delimiter: ',', NoPreamble: true}
			q := &spec.Diff{Old: scan("k,v\n"+head.String()+c.was, read), New: scan("k,v\n"+head.String()+c.is, read), Match: spec.Join{Keys: []spec.Key{{Left: "k", Right: "k"}}}}
			equal(t, fmt.Sprint(c, rows), encode(t, spec.Settings{}, &spec.Select{Input: q, Columns: spec.Expression{Text: "k"}}, spec.Write{NoHeader: true}), c.want+"\n")
		}
	}
}
