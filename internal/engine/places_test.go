package engine_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// countingFS counts the files that are open, and spares the tests the wait for the disk.
type countingFS struct {
	storage.OS
	open, most atomic.Int64
}

type countedFile struct {
	storage.File
	fs *countingFS
}

func (c *countingFS) OpenFile(path string, flag int, mode fs.FileMode) (storage.File, error) {
	file, err := c.OS.OpenFile(path, flag, mode)
	if err != nil {
		return nil, err
	}
	if open := c.open.Add(1); open > c.most.Load() {
		c.most.Store(open)
	}
	return countedFile{file, c}, nil
}

func (f countedFile) Sync() error { return nil }

func (f countedFile) Close() error {
	f.fs.open.Add(-1)
	return f.File.Close()
}

func TestPartitionedFoldersReadBack(t *testing.T) {
	root, values := t.TempDir(), []string{"", `""`, "1", "1.0", "..", "a/b", "%41", "A", "__HIVE_DEFAULT_PARTITION__"}
	rapid.Check(t, func(t *rapid.T) {
		content := "id,j,k\n"
		for id := range rapid.IntRange(0, 12).Draw(t, "rows") {
			content += fmt.Sprintf("%d,%s,%s\n", id, rapid.SampledFrom(values[:3]).Draw(t, "j"), rapid.SampledFrom(values).Draw(t, "k"))
		}
		settings := drawSettings(t)
		out := &spec.Output{Path: filepath.Join(root, "out"), Options: spec.Write{
			Format: rapid.SampledFrom([]string{"csv", "parquet"}).Draw(t, "format"), PartitionBy: []string{"j", "k"}, Overwrite: true,
		}}
		if rapid.Bool().Draw(t, "parts") {
			out.Parts = &spec.Parts{Count: 3}
		}
		if _, err := engine.New(settings, new(countingFS)).Run(t.Context(), spec.Job{Query: typed(content), Output: out}); err != nil {
			t.Fatal(err)
		}
		where := spec.Expression{Text: rapid.SampledFrom([]string{"true", "k is null", "k = 'A' or j is null", "j = '1' and k <> '..'"}).Draw(t, "where")}
		result := func(input spec.Query) string {
			return encode(t, settings, &spec.Sort{Input: &spec.Filter{Input: input, Where: where}, Keys: []spec.SortKey{{Column: "id"}}}, spec.Write{})
		}
		equal(t, "rows", result(&spec.Scan{Path: out.Path}), result(typed(content)))
	})
}

func TestManyFilesKeepToTheLimits(t *testing.T) {
	const files = 500
	var content, got strings.Builder
	content.WriteString("v,k\n")
	for i := range files {
		fmt.Fprintf(&content, "%d,%04d\n", i, i)
	}
	folder, counted := filepath.Join(t.TempDir(), "out"), new(countingFS)
	e := engine.New(spec.Settings{Threads: 4, MemoryLimit: 64 << 20}, counted)
	for _, job := range []spec.Job{
		{Query: typed(content.String()), Output: &spec.Output{Path: folder, Options: spec.Write{Format: "parquet", PartitionBy: []string{"k"}}}},
		{Query: &spec.Scan{Path: folder}, Output: &spec.Output{Writer: &got}},
		{Query: &spec.Head{Input: &spec.Scan{Path: folder}, Rows: 3}},
	} {
		if _, err := e.Run(t.Context(), job); err != nil || counted.most.Load() > 32 || counted.open.Load() != 0 {
			t.Fatalf("%v, with %d files open at once and %d left open", err, counted.most.Load(), counted.open.Load())
		}
	}
	equal(t, "rows", got.String(), content.String())
}

func TestFilesAreMatchedAsConcatDoes(t *testing.T) {
	folder, concat := t.TempDir(), new(spec.Concat)
	for name, content := range []string{
		encode(t, spec.Settings{}, typed("a,b\n1,2024-01-01\n", "int8", "date"), spec.Write{Format: "parquet"}),
		encode(t, spec.Settings{}, typed("C,a\nx,70000\n", "", "int32"), spec.Write{Format: "parquet"}), "c,b\ny,soon\n",
	} {
		path := filepath.Join(folder, fmt.Sprint(name, ".csv"))
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		concat.Inputs = append(concat.Inputs, &spec.Scan{Path: path})
	}
	equal(t, "rows", encode(t, spec.Settings{}, &spec.Scan{Path: folder}, spec.Write{}), encode(t, spec.Settings{}, concat, spec.Write{}))
}

func TestURLsGiveTheFormatByTheirPath(t *testing.T) {
	content := "a,b\n" + strings.Repeat("1,some text\n2,more\n", 9000)
	parquet := encode(t, spec.Settings{}, typed(content), spec.Write{Format: "parquet"})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := map[string]string{"/a.csv": content, "/a.parquet": parquet}[r.URL.Path]
		if r.URL.Query().Has("whole") {
			r.Header.Del("Range")
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(body))
	}))
	defer server.Close()
	for _, path := range []string{"/a.csv?SECRET.parquet", "/a.parquet?SECRET", "/a.csv?whole&SECRET", "/a.parquet?whole&SECRET"} {
		got, report, err := tryEncode(spec.Settings{}, &spec.Scan{Path: server.URL + path, Options: spec.Read{Nulls: []string{"NA"}}}, spec.Write{})
		if err != nil || got != content || strings.Contains(fmt.Sprint(report), "SECRET") {
			t.Errorf("%s: %v, with the report %v", path, err, report)
		}
	}
}
