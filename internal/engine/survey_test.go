package engine_test

import (
	"bytes"
	"compress/gzip"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// The mark in the first row asks for a survey, with nowhere to put a temporary file.
func TestOnlyAStreamIsCopiedForASurvey(t *testing.T) {
	t.Parallel()
	text := "k,v\na,NA\n" + strings.Repeat("b,2\n", 50_000) + "c,\"1,000.50\"\n"
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, err := zipper.Write([]byte(text))
	must(t, err)
	must(t, zipper.Close())
	dir := t.TempDir()
	settings := spec.Settings{TempDir: filepath.Join(dir, "missing"), Threads: 3, MorselBytes: 4 << 10}
	sum := func(input *spec.Scan) spec.Query {
		return &spec.Group{Input: input, Aggregates: spec.Expression{Text: "count(v) as n, sum(v) as total"}}
	}
	for _, path := range []string{fileWith(t, dir, "all/in.csv.gz", packed.String()), filepath.Join(dir, "all")} {
		expect(t, path, outcome(settings, sum(&spec.Scan{Path: path})), "n,total\n50001,101000.50\n")
	}
	settings.Threads = 1 // or other workers may have read all the rest before the survey begins
	for _, stream := range []string{text, packed.String()} {
		_, _, err := tryEncode(settings, sum(scan(stream, spec.Read{})), spec.Write{})
		if got := failure(t, err, diag.IOError).Error(); !strings.Contains(got, "temporary file") || strings.Contains(got, "header") || strings.Contains(got, "--null") {
			t.Errorf("a stream fails with: %s", got)
		}
	}
}
