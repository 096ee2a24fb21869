package pipeline_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
	"github.com/tenon/tenon/internal/tessellate/pipeline"
	"github.com/tenon/tenon/internal/verb"
)

// settings put the edges of batches and morsels everywhere in a small table.
var settings = []spec.Settings{
	{},
	{Threads: 3, BatchRows: 1, MorselBytes: 1, ForceSpills: true, NoDictionaries: true},
	{Threads: 2, BatchRows: 2, MorselBytes: 17, CollideHashes: true, PreferReorder: true},
}

// runWith returns what a pipeline prints and then its notes, or else "error: " and its message.
func runWith(s spec.Settings, file, stdin string) string {
	var out strings.Builder
	f, err := pipeline.Load("p.json", ".", []byte(file), nil)
	var job spec.Job
	var report spec.Report
	if err == nil {
		chain := &verb.Chain{Stdin: strings.NewReader(stdin), Stdout: &out}
		chain.ReadFile = os.ReadFile
		job, err = f.Job(pipeline.Surroundings{Chain: chain, Running: verb.NewRunning()})
	}
	if err == nil {
		report, err = engine.New(s, storage.OS{}).Run(context.Background(), job)
	}
	if failure, ok := errors.AsType[*diag.Error](err); ok && f != nil {
		f.Explain(failure)
	}
	if err != nil {
		return "error: " + err.Error()
	}
	for _, note := range report.Notes {
		out.WriteString("note: " + note + "\n")
	}
	return out.String()
}

// check runs a pipeline under every setting. In stdin and want, " / " ends a line. Of an error, want has only a part.
func check(t *testing.T, file, stdin, want string) {
	t.Helper()
	for _, s := range settings {
		got := runWith(s, file, lines(stdin))
		part, isError := strings.CutPrefix(want, "error: ")
		if isError && (!strings.HasPrefix(got, "error: ") || !strings.Contains(got, part)) || !isError && got != lines(want) {
			t.Errorf("%s\nof %q, with %+v\n got: %s\nwant: %s", file, stdin, s, strings.ReplaceAll(got, "\n", " / "), want)
			return
		}
	}
}

func lines(text string) string {
	if text == "" {
		return ""
	}
	return strings.ReplaceAll(text, " / ", "\n") + "\n"
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// transforming returns the pipeline from CSV with a header on standard input to the same on standard output.
func transforming(statements ...string) string {
	const header = `"schema": {"format": "csv", "embedsSchema": true}`
	return fmt.Sprintf(`{"source": {"inputs": ["-"], %s}, "transform": %s, "sink": {%[1]s}}`, header, asJSON(statements))
}

// inFolder makes the test's working folder a new one that has some files, given as names and contents by turns.
func inFolder(t *testing.T, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		if err := errors.Join(os.MkdirAll(filepath.Dir(files[i]), 0o777), os.WriteFile(files[i], []byte(lines(files[i+1])), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}
