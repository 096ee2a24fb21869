package engine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/optimize"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func fileWith(t failer, folder, name, content string) string {
	path := filepath.Join(folder, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// withPlan binds a query, as the submitter of a job does.
func withPlan(t failer, settings spec.Settings, query spec.Query, use func(*engine.Execution)) {
	env, err := engine.New(settings, storage.OS{}).NewEnv(context.Background())
	must(t, err)
	defer env.Pool.Close()
	p := engine.NewExecution(env, false)
	defer p.Close()
	_, err = p.Plan(context.Background(), query, optimize.Rows)
	must(t, err)
	use(p)
}

// sharesOf returns a scan of each split, which has been through JSON as it would be on its way to a task.
func sharesOf(t failer, settings spec.Settings, query spec.Query, whole *spec.Scan, size int64) (shares []*spec.Scan) {
	var splits spec.Splits
	withPlan(t, settings, query, func(p *engine.Execution) {
		cut, err := p.Inputs.Split(context.Background(), whole, size)
		must(t, err)
		text, err := json.Marshal(cut)
		must(t, err)
		must(t, json.Unmarshal(text, &splits))
	})
	for i := range splits.List {
		shares = append(shares, &spec.Scan{Path: whole.Path, Options: whole.Options, Share: splits.Share(i, i+1)})
	}
	return shares
}

// checkSplits requires the splits' rows, in turn, to be the input's. It returns their number.
func checkSplits(t failer, settings spec.Settings, whole *spec.Scan, size int64) int {
	t.Helper()
	var rows strings.Builder
	options := spec.Write{NoHeader: true, Null: "∅"}
	shares := sharesOf(t, settings, whole, whole, size)
	for _, share := range shares {
		rows.WriteString(encode(t, settings, share, options))
	}
	equal(t, "rows", rows.String(), encode(t, settings, whole, options))
	return len(shares)
}

func TestSplitsOfDelimitedTextHaveItsRows(t *testing.T) {
	folder := t.TempDir()
	quotedLines := &spec.Scan{Path: fileWith(t, folder, "in.csv", "a,b\n"+strings.Repeat("\"\n1,2\n\",x\n", 40))}
	if n := checkSplits(t, spec.Settings{}, quotedLines, 25); n < 10 {
		t.Errorf("there are only %d splits", n)
	}
	cell := rapid.SampledFrom([]string{"", "a", "12", `""`, `5"`, `"x,y"`, "\"\n\"", "\"a\r\nb,c\n\"", "\"\"\"\n\"\"\"", "\",\n,\"", "\"\n1,2\n3,4\n\"", "é"})
	rapid.Check(t, func(t *rapid.T) {
		width, ending := rapid.IntRange(1, 3).Draw(t, "width"), rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "ending")
		text := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark") + strings.Join([]string{"a", "b", "c"}[:width], ",") + ending
		for _, row := range rapid.SliceOfN(rapid.SliceOfN(cell, width, width), 0, 40).Draw(t, "rows") {
			text += strings.Join(row, ",") + ending
		}
		if rapid.Bool().Draw(t, "unended") {
			text = strings.TrimSuffix(text, ending)
		}
		options := rapid.SampledFrom([]spec.Read{{}, {KeepEmptyRows: true}, {NoHeader: true}, {Encoding: "latin1"},
			{Literal: &spec.Literal{}}, {Literal: &spec.Literal{}, NoHeader: true}}).Draw(t, "options")
		options.Delimiter = ','
		whole := &spec.Scan{Path: fileWith(t, folder, "in.csv", text), Options: options}
		checkSplits(t, drawSettings(t), whole, int64(rapid.IntRange(1, 40).Draw(t, "size")))
	})
}

// numbered returns CSV of so many rows, in which id is the row's number, and v is too but in the last row.
func numbered(rows int, last string) string {
	var text strings.Builder
	text.WriteString("id,v,note\n")
	for i := 1; i < rows; i++ {
		fmt.Fprintf(&text, "%d,%d,row %d\n", i, i, i)
	}
	return text.String() + fmt.Sprintf("%d,%s,end\n", rows, last)
}

func TestSplitsOfEveryFormatHaveItsRowsAndPlaces(t *testing.T) {
	settings := spec.Settings{RowGroupRows: 100, MorselBytes: 2000, BatchRows: 50}
	for _, name := range []string{"csv", "tsv", "jsonl", "json", "parquet", "orc", "avro", "arrow"} {
		t.Run(name, func(t *testing.T) {
			whole := &spec.Scan{Path: filepath.Join(t.TempDir(), "in."+name)}
			job := spec.Job{Query: scan(numbered(2000, "x"), spec.Read{}), Output: &spec.Output{Path: whole.Path}}
			_, err := engine.New(settings, storage.OS{}).Run(t.Context(), job)
			must(t, err)
			content, err := os.ReadFile(whole.Path)
			must(t, err)
			if n := checkSplits(t, settings, whole, int64(len(content)/4+1)); n != 4 {
				t.Fatalf("there are %d splits, and not 4", n)
			}
			whole.Options.Types = []spec.ColumnType{{Column: "v", Type: "int64"}}
			_, _, want := tryEncode(settings, whole, spec.Write{})
			_, _, got := tryEncode(settings, sharesOf(t, settings, whole, whole, int64(len(content)/4+1))[3], spec.Write{})
			equal(t, "error", failure(t, got, diag.DataError).Error(), want.Error())
		})
	}
}

func TestSplitsShareWhatTheWholeInputShows(t *testing.T) {
	filler := strings.Repeat("1,x\n", 10_000) // more than the sample
	for name, c := range map[string]struct{ content, types string }{
		"dates.csv": {"a,b\n03/04/2024,x\n" + strings.Repeat("01/02/2024,x\n", 4000) + "25/04/2024,x\n", "date"},
		"late.csv":  {"a,b\n" + filler + "\"1,500\",x\n" + filler + "\"2,5\",x\n", "float64"},
		"shapes.jsonl": {`{"a":1,"n":{"x":[1]}}` + "\n" + strings.Repeat(`{"a":2}`+"\n", 4000) +
			`{"a":2.5,"n":{"x":["s"],"y":{}},"late":true}` + "\n", ""},
	} {
		whole := &spec.Scan{Path: fileWith(t, t.TempDir(), name, c.content)}
		if c.types != "" {
			whole.Options.Types = []spec.ColumnType{{Column: "a", Type: c.types}}
		}
		if n := checkSplits(t, spec.Settings{MorselBytes: 1000}, whole, 10_000); n < 4 {
			t.Errorf("%s has %d splits", name, n)
		}
	}
}

func TestSplitsOfAFolder(t *testing.T) {
	folder := t.TempDir()
	fileWith(t, folder, "k=1/a.csv", numbered(500, "x"))
	fileWith(t, folder, "k=1/b.csv", "extra,id\ne,1\n")
	fileWith(t, folder, "k=2/c.csv.gz", encode(t, spec.Settings{}, scan(numbered(900, "x"), spec.Read{}), spec.Write{Compression: "gzip"}))
	fileWith(t, folder, "k=2/empty.csv", "")
	last := fileWith(t, folder, "k=3/d.csv", "id\n7\n")
	whole := &spec.Scan{Path: folder}
	equal(t, "splits", checkSplits(t, spec.Settings{}, whole, 3000), 5)

	shares := sharesOf(t, spec.Settings{}, &spec.Filter{Input: whole, Where: spec.Expression{Text: "k = 3"}}, whole, 3000)
	equal(t, "splits that a filter needs", len(shares), 1)
	must(t, os.RemoveAll(filepath.Join(folder, "k=1")))
	equal(t, "rows, with other files gone", encode(t, spec.Settings{}, shares[0], spec.Write{}), "id,v,note,k,extra\n7,,,3,\n")
	must(t, os.WriteFile(last, []byte("id\n78\n"), 0o600))
	_, _, err := tryEncode(spec.Settings{}, shares[0], spec.Write{})
	equal(t, "a changed file", failure(t, err, diag.DataError).Problem, "the file changed while it was being read")
}

func TestSplitsOfTextWithoutNearbyQuotes(t *testing.T) {
	const size = 3 << 19
	for name, c := range map[string]struct {
		content string
		splits  int
	}{
		"plain": {"a,b\n" + strings.Repeat("1,22\n", 2*size/5-1), 2},
		"prose": {"a,b\n1,\"" + strings.Repeat("words\n", 2*size/6-2) + "\"\n", 1},
	} {
		whole := &spec.Scan{Path: fileWith(t, t.TempDir(), "in.csv", c.content)}
		equal(t, name, checkSplits(t, spec.Settings{}, whole, size), c.splits)
	}
	whole := &spec.Scan{Path: fileWith(t, t.TempDir(), "in.csv", "a,b\n1,\""+strings.Repeat("1,22\n", 2*size/5-2)+"\"\n")}
	_, _, err := tryEncode(spec.Settings{}, sharesOf(t, spec.Settings{}, whole, whole, size)[0], spec.Write{})
	if e := failure(t, err, diag.DataError); e.Place.Line != 2 || !strings.Contains(e.Problem.String(), "cannot be shared among tasks") {
		t.Errorf("a cell that passes for rows gives %v", err)
	}
}

func TestStreamsAreNotSplit(t *testing.T) {
	stream := scan("a\n1\n", spec.Read{})
	withPlan(t, spec.Settings{}, stream, func(p *engine.Execution) {
		_, err := p.Inputs.Split(t.Context(), stream, 1)
		equal(t, "problem", failure(t, err, diag.UsageError).Problem, "a cluster cannot read standard input or a pipe")
	})
}
