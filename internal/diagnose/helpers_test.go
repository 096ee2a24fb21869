package diagnose_test

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/diagnose"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// file is an input that can be read any number of times, each as a stream.
type file struct {
	content string
	options spec.Read
}

// tableOf returns CSV with the key columns k0, k1 and so on, and then a note. Every third note has a line break.
func tableOf(width int, keys [][]string) file {
	var text strings.Builder
	w := csv.NewWriter(&text)
	for i := range width {
		fmt.Fprintf(&text, "k%d,", i)
	}
	text.WriteString("note\n")
	for i, key := range keys {
		_ = w.Write(append(key[:width:width], []string{"a", "b", "two\nlines"}[i%3])) // a builder cannot fail
	}
	w.Flush()
	return file{text.String(), spec.Read{Delimiter: ',', Encoding: "utf-8"}}
}

// lineOf returns the line of a row of tableOf.
func lineOf(row int) int64 { return int64(2 + row + row/3) }

func listOf(cells ...string) file {
	keys := make([][]string, len(cells))
	for i := range cells {
		keys[i] = cells[i : i+1]
	}
	return tableOf(1, keys)
}

func (f file) scan(name string) *spec.Scan {
	return &spec.Scan{Path: name, Reader: strings.NewReader(f.content), Options: f.options}
}

// as returns the file in another format, with the type of its first column declared.
func (f file) as(t rapid.TB, format, keyType string) file {
	t.Helper()
	var out strings.Builder
	f.options.Types = []spec.ColumnType{{Column: "k0", Type: keyType}}
	job := spec.Job{Query: f.scan("in"), Output: &spec.Output{Path: "out", Writer: &out, Options: spec.Write{Format: format}}}
	if _, err := engine.New(spec.Settings{RowGroupRows: 2}, storage.OS{}).Run(context.Background(), job); err != nil {
		t.Fatalf("%v", err)
	}
	return file{out.String(), spec.Read{Format: format}}
}

func onColumns(width int) (join spec.Join) {
	for i := range width {
		join.Keys = append(join.Keys, spec.Key{Left: fmt.Sprint("k", i), Right: fmt.Sprint("k", i)})
	}
	return join
}

func tryCheck(settings spec.Settings, files [2]file, join spec.Join) (*spec.CheckReport, error) {
	join.Left, join.Right = files[0].scan("left"), files[1].scan("right")
	return diagnose.Run(context.Background(), engine.New(settings, storage.OS{}), spec.Check{Join: join})
}

func check(t rapid.TB, settings spec.Settings, files [2]file, join spec.Join) *spec.CheckReport {
	t.Helper()
	report, err := tryCheck(settings, files, join)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return report
}

// joinRows runs each kind of join, and returns its rows and the account of the full one.
func joinRows(t rapid.TB, files [2]file, join spec.Join) (rows spec.KindRows, full spec.JoinReport) {
	t.Helper()
	for kind, count := range map[spec.JoinKind]*int64{
		spec.Inner: &rows.Inner, spec.Left: &rows.Left, spec.Right: &rows.Right, spec.Full: &rows.Full, spec.Semi: &rows.Semi, spec.Anti: &rows.Anti,
	} {
		join.Left, join.Right, join.Kind = files[0].scan("left"), files[1].scan("right"), kind
		report, err := engine.New(spec.Settings{Threads: 1}, storage.OS{}).Run(context.Background(), spec.Job{Query: &join})
		if err != nil {
			t.Fatalf("%s join: %v", kind, err)
		}
		if *count = report.Rows; kind == spec.Full {
			full = report.Joins[0]
		}
	}
	return rows, full
}

// agreesWithJoin compares a report with the join that was checked.
func agreesWithJoin(t rapid.TB, report *spec.CheckReport, files [2]file, join spec.Join) {
	t.Helper()
	rows, full := joinRows(t, files, join)
	equal(t, "rows", report.Rows, rows)
	equal(t, "sides", []spec.SideReport{report.Left.SideReport, report.Right.SideReport}, []spec.SideReport{full.Left, full.Right})
}

// keepsItsPromise compares a report with the join that it suggests.
func keepsItsPromise(t rapid.TB, report *spec.CheckReport, files [2]file) {
	t.Helper()
	s := &report.Suggestion
	for side, format := range s.DateFormats {
		files[side].options.DateFormat += format
	}
	rows, full := joinRows(t, files, s.Join)
	equal(t, "suggested rows", s.Rows, rows)
	equal(t, "suggested matches", []int64{s.LeftMatched, s.RightMatched}, []int64{full.Left.Matched, full.Right.Matched})
}

// causesOf returns the rows of each side, by reasons.
func causesOf(report *spec.CheckReport) map[string][2]int64 {
	causes := map[string][2]int64{}
	for _, c := range report.Causes {
		reasons := strings.Trim(fmt.Sprint(c.Reasons), "[]")
		causes[reasons] = [2]int64{causes[reasons][0] + c.Left.Rows, causes[reasons][1] + c.Right.Rows}
	}
	return causes
}

// equal compares values as JSON, which follows pointers.
func equal[T any](t rapid.TB, what string, got, want T) {
	t.Helper()
	gotText, _ := json.Marshal(got)
	if wantText, err := json.Marshal(want); err != nil || string(gotText) != string(wantText) {
		t.Fatalf("%s:\n got: %s\nwant: %s", what, gotText, wantText)
	}
}
