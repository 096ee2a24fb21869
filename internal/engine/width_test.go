package engine_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/engine/querytest"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// These tests read the process's own counts of memory, so none runs in parallel.

// wideTable has names in capitals, so that a search which folds each one's case shows in the count of allocations.
func wideTable(rows, columns int) string {
	var text strings.Builder
	for row := -1; row < rows; row++ {
		for c := range columns {
			switch {
			case row < 0:
				fmt.Fprint(&text, "C", c)
			case c == 0:
				fmt.Fprint(&text, row)
			case (row+c)%5 != 0:
				fmt.Fprint(&text, (row*31+c)%997)
			}
			text.WriteByte(",\n"[min(c/(columns-1), 1)])
		}
	}
	return text.String()
}

func memoryNow() (m runtime.MemStats) {
	runtime.ReadMemStats(&m)
	return m
}

func bytesAllocated(work func()) uint64 {
	before := memoryNow().TotalAlloc
	work()
	return memoryNow().TotalAlloc - before
}

// heapWatcher is an output that notes the most that is live while it is being written to.
type heapWatcher struct {
	bytes.Buffer
	most uint64
}

func (w *heapWatcher) Write(data []byte) (int, error) {
	runtime.GC()
	w.most = max(w.most, memoryNow().HeapAlloc-uint64(w.Cap()))
	return w.Buffer.Write(data)
}

type wideJob struct {
	query  func(text string) spec.Query
	format string
}

func wideJobs(t *testing.T) map[string]wideJob {
	read := func(text string) spec.Query { return scan(text, spec.Read{}) }
	jobs := map[string]wideJob{
		"fill": {query: func(text string) spec.Query { return &spec.Fill{Input: read(text)} }},
		"join": {query: func(text string) spec.Query {
			return &spec.Join{Left: read(text), Right: read(text), Keys: []spec.Key{{Left: "C0", Right: "C0"}}}
		}},
		"merge": {query: func(text string) spec.Query {
			return &spec.Merge{Inputs: []spec.Query{read(text), read(text)}, Keys: []spec.SortKey{{Column: "C0"}}}
		}},
		"select": {query: func(text string) spec.Query {
			header, _, _ := strings.Cut(text, "\n")
			return &spec.Select{Input: read(text), Drop: strings.Split(strings.ToLower(header), ",")[1:]}
		}},
	}
	for _, name := range []string{"parquet", "avro", "orc", "arrow", "jsonl"} {
		stored := map[string]string{}
		jobs["write "+name] = wideJob{read, name}
		jobs["read "+name] = wideJob{query: func(text string) spec.Query {
			if stored[text] == "" {
				stored[text] = encode(t, spec.Settings{}, read(text), spec.Write{Format: name})
			}
			return scan(stored[text], spec.Read{Format: name})
		}}
	}
	return jobs
}

func TestWideTablesKeepTheLimitAndCostInProportion(t *testing.T) {
	const limit, rows, columns = 32 << 20, 40, 4000
	narrow, wide := wideTable(rows, columns/8), wideTable(rows, columns)
	for name, job := range wideJobs(t) {
		t.Run(name, func(t *testing.T) {
			cost := func(text string) (out string, size uint64) {
				query := job.query(text)
				size = bytesAllocated(func() { out = encode(t, spec.Settings{Threads: 1}, query, spec.Write{Format: job.format}) })
				return out, size
			}
			_, small := cost(narrow)
			want, large := cost(wide)
			if large > 16*small {
				t.Errorf("eight times the columns allocated %d bytes, against %d", large, small)
			}

			var out heapWatcher
			query := job.query(wide)
			runtime.GC()
			before := memoryNow().HeapAlloc
			_, err := engine.New(spec.Settings{MemoryLimit: limit, Threads: 16}, storage.OS{}).Run(t.Context(), spec.Job{
				Query: query, Output: &spec.Output{Path: "out", Writer: &out, Options: spec.Write{Format: job.format}},
			})
			equal(t, "error", err, nil)
			if out.most > before+limit {
				t.Errorf("%d bytes were live", out.most-before)
			}
			readBack := func(stored string) string {
				return encode(t, spec.Settings{}, scan(stored, spec.Read{Format: job.format}), spec.Write{})
			}
			equal(t, "the rows are as without a limit", readBack(out.String()) == readBack(want), true)
		})
	}
}

func TestTooManyColumnsAreRefusedAtOnce(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(packer, strings.Repeat("a,", 4_999_999)+"a\n")
	equal(t, "error", packer.Close(), nil)
	var err error
	size := bytesAllocated(func() {
		_, _, err = tryEncode(spec.Settings{MemoryLimit: 128 << 20}, scan(packed.String(), spec.Read{}), spec.Write{})
	})
	refusal := failure(t, err, diag.MemoryError)
	equal(t, "problem", refusal.Problem.String(), "5,000,000 columns need 4.8GB, and the memory limit of 128MB leaves 128MB")
	equal(t, "hint", refusal.Hint.String(), "try --memory-limit 9.5GB")
	if size > 32<<20 {
		t.Errorf("it allocated %d bytes first", size)
	}

	for _, name := range []string{"csv", "parquet", "avro", "orc", "arrow", "jsonl"} {
		stored := encode(t, spec.Settings{}, scan(wideTable(1, 5000), spec.Read{}), spec.Write{Format: name})
		_, _, err := tryEncode(spec.Settings{MemoryLimit: 4 << 20}, scan(stored, spec.Read{Format: name}), spec.Write{})
		equal(t, name, strings.Contains(failure(t, err, diag.MemoryError).Problem.String(), " columns need 4.9MB"), true)
	}
}

// crowdedFS notes the most files that are open at once.
type crowdedFS struct {
	*watchedFS
	mutex sync.Mutex
	most  int64
}

func (c *crowdedFS) OpenFile(path string, flag int, mode fs.FileMode) (storage.File, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.most = max(c.most, c.open.Load()+1)
	return c.watchedFS.OpenFile(path, flag, mode)
}

func smallFiles(t *testing.T, n int, content func(i int) string) (inputs []spec.Query) {
	folder := t.TempDir()
	for i := range n {
		path := filepath.Join(folder, fmt.Sprintf("%05d.csv", i))
		equal(t, "error", os.WriteFile(path, []byte(content(i)), 0o600), nil)
		inputs = append(inputs, &spec.Scan{Path: path})
	}
	return inputs
}

func TestMergeOfManyFilesHoldsFewOpen(t *testing.T) {
	inputs := smallFiles(t, 600, func(i int) string { return fmt.Sprintf("k,v\n%d,a%d\n%d,b%d\n", i%7, i, 7+i%11, i) })
	keys := []spec.SortKey{{Column: "k"}}
	want := encode(t, spec.Settings{}, &spec.Sort{Input: &spec.Concat{Inputs: inputs}, Keys: keys}, spec.Write{})
	for _, settings := range []spec.Settings{{}, {MemoryLimit: 16 << 20, ForceSpills: true}} { // one pass before the last, and three
		var out strings.Builder
		files := &crowdedFS{watchedFS: &watchedFS{root: os.TempDir()}}
		_, err := engine.New(settings, files).Run(t.Context(), spec.Job{Query: &spec.Merge{Inputs: inputs, Keys: keys}, Output: &spec.Output{Path: "out", Writer: &out}})
		equal(t, "error", err, nil)
		equal(t, "rows", out.String(), want)
		equal(t, "left open", files.open.Load(), 0)
		if files.most > 200 {
			t.Errorf("%d files were open at once", files.most)
		}
	}
}

func TestFilesWithColumnsOfTheirOwnCostInProportion(t *testing.T) {
	cost := func(n int, asFolder bool) uint64 {
		inputs := smallFiles(t, n, func(i int) string { return fmt.Sprintf("k,V%d\n1,2\n", i) })
		var query spec.Query = &spec.Concat{Inputs: inputs}
		if asFolder {
			query = &spec.Scan{Path: filepath.Dir(inputs[0].(*spec.Scan).Path)}
		}
		return bytesAllocated(func() {
			report, err := engine.New(spec.Settings{Threads: 1}, storage.OS{}).Run(t.Context(), spec.Job{Query: query})
			equal(t, "error", err, nil)
			equal(t, "rows", report.Rows, int64(n))
		})
	}
	for _, asFolder := range []bool{false, true} {
		if few, many := cost(200, asFolder), cost(1600, asFolder); many > 12*few {
			t.Errorf("eight times the files allocated %d bytes, against %d", many, few)
		}
	}
}

func TestLongResultsComeAFewRowsAtATime(t *testing.T) {
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "%d\n", 1000+i)
	}
	long := func(last string) spec.Query {
		return &spec.Select{Input: scan("s\n"+text.String()+last, spec.Read{}), Columns: spec.Expression{Text: "repeat(s, 10000) as r, s + 0 as n"}}
	}
	e, rows := engine.New(spec.Settings{}, storage.OS{}), 0
	_, _, err := querytest.Deliver(context.Background(), e, long(""), func(_ column.Schema, batch *column.Batch) error {
		if size := batch.Len * 40_000; size > 3<<20 {
			t.Errorf("a batch has %d bytes", size)
		}
		for i := range batch.Len {
			if got := column.AppendText(nil, batch.Columns[0], i); string(got) != strings.Repeat(fmt.Sprint(1000+rows), 10000) {
				t.Errorf("row %d begins %.12s", rows, got)
			}
			rows++
		}
		return nil
	})
	equal(t, "error", err, nil)
	equal(t, "rows", rows, 1000)
	_, err = e.Run(t.Context(), spec.Job{Query: long("x\n"), Output: &spec.Output{Writer: io.Discard}})
	equal(t, "the line of a bad cell", failure(t, err, diag.DataError).Place.Line, 1002)
}
