package engine_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// faultyFS fails one call, and counts the files that are open.
type faultyFS struct {
	storage.OS
	countdown, open atomic.Int64
	renamed         atomic.Bool
}

func (f *faultyFS) or(call func() error) error {
	if f.countdown.Add(-1) == 0 {
		return syscall.ENOSPC
	}
	return call()
}

func (f *faultyFS) OpenFile(path string, flag int, mode fs.FileMode) (file storage.File, err error) {
	if err = f.or(func() error { file, err = f.OS.OpenFile(path, flag, mode); return err }); err != nil {
		return nil, err
	}
	f.open.Add(1)
	return faultyFile{file, f}, nil
}

func (f *faultyFS) Rename(from, to string) error {
	return f.or(func() error { f.renamed.Store(true); return f.OS.Rename(from, to) })
}

type faultyFile struct {
	storage.File
	fs *faultyFS
}

func (f faultyFile) Write(data []byte) (n int, err error) {
	err = f.fs.or(func() error { n, err = f.File.Write(data); return err })
	return n, err
}

func (f faultyFile) WriteAt(data []byte, offset int64) (n int, err error) {
	err = f.fs.or(func() error { n, err = f.File.WriteAt(data, offset); return err })
	return n, err
}

func (f faultyFile) ReadAt(data []byte, offset int64) (n int, err error) {
	err = f.fs.or(func() error { n, err = f.File.ReadAt(data, offset); return err })
	return n, err
}

func (f faultyFile) Sync() error { return f.fs.or(f.File.Sync) }

func (f faultyFile) Close() error {
	f.fs.open.Add(-1)
	err := f.File.Close()
	return f.fs.or(func() error { return err })
}

func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	equal(t, "error", err, nil)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		equal(t, "error", err, nil)
		if files[entry.Name()] = string(content); strings.HasPrefix(string(content), "PAR1") { // where its row groups end may vary
			files[entry.Name()] = encode(t, spec.Settings{}, scan(string(content), spec.Read{}), spec.Write{})
		}
	}
	return files
}

func TestAnyFailedCallLeavesFilesAsTheyWere(t *testing.T) {
	t.Parallel()
	left := "k,v\n" + strings.Repeat("1,1\n2,2\n", 25) + "3,0.5\n"
	right := encode(t, spec.Settings{}, typed("k,w\n1,one\n4,four\n"), spec.Write{Format: "parquet"})
	for _, name := range []string{"out.csv", "out.parquet"} {
		var whole map[string]string
		for call, failures := int64(0), 0; ; call++ {
			dir, faulty := t.TempDir(), new(faultyFS)
			in := func(name string) string { return filepath.Join(dir, name) }
			for file, content := range map[string]string{"right.parquet": right, name: "earlier", "lost.csv": "earlier"} {
				equal(t, "error", os.WriteFile(in(file), []byte(content), 0o600), nil)
			}
			before := snapshot(t, dir)
			faulty.countdown.Store(call) // with 0, nothing fails
			join := &spec.Join{
				Left: &spec.Sort{Input: typed(left), Keys: []spec.SortKey{{Column: "k"}}}, Right: &spec.Scan{Path: in("right.parquet")}, Kind: spec.Full, Keys: []spec.Key{{Left: "k", Right: "k"}},
				UnmatchedLeft: &spec.Output{Path: in("lost.csv")},
			}
			settings := spec.Settings{Threads: 3, MorselBytes: 64, RowGroupRows: 16, TempDir: dir, ForceSpills: true}
			_, err := engine.New(settings, faulty).Run(context.Background(), spec.Job{Query: join, Output: &spec.Output{Path: in(name)}})
			after := snapshot(t, dir)
			equal(t, "open files", faulty.open.Load(), 0)
			switch {
			case call == 0:
				equal(t, "error", err, nil)
				whole = after
			case err == nil: // the call was one whose failure harms nothing, such as closing an input
				equal(t, "result", maps.Equal(after, whole), true)
			default:
				failures++
				equal(t, fmt.Sprint("cause of ", err), errors.Is(failure(t, err, spec.IOError), syscall.ENOSPC), true)
				if faulty.renamed.Load() { // only the second of two renames failed
					before["lost.csv"] = whole["lost.csv"]
				}
				equal(t, fmt.Sprint("files after ", err), maps.Equal(after, before), true)
			}
			if faulty.countdown.Load() > 0 {
				equal(t, "enough calls failed", failures > 15, true)
				break
			}
		}
	}
}

func TestMemoryLimitIsKeptAndReturned(t *testing.T) {
	t.Parallel()
	const limit = 16 << 20
	e := engine.New(spec.Settings{MemoryLimit: limit, Threads: 2}, storage.OS{})
	job := func(left, right int) spec.Job {
		rows := func(n int) spec.Query { return typed("k,v\n" + strings.Repeat("1,some text to carry along\n", n)) }
		return spec.Job{
			Query:  &spec.Join{Left: rows(left), Right: rows(right), Keys: []spec.Key{{Left: "k", Right: "k"}}},
			Output: &spec.Output{Writer: io.Discard},
		}
	}
	for range 2 { // a leak would starve the later rounds
		_, err := e.Run(context.Background(), spec.Job{Query: typed("k\n" + strings.Repeat("x", 2*limit))})
		equal(t, "hint", strings.Contains(failure(t, err, spec.MemoryError).Hint, "--memory-limit"), true)
		report, err := e.Run(context.Background(), job(2, 300_000)) // one key holds every row
		equal(t, "error", err, nil)
		equal(t, "within the limit", report.PeakMemory <= limit && report.Spilled > limit && report.Rows == 600_000, true)
	}
}

// stalled is a stream that, after its first rows, cancels a run and then never answers.
type stalled struct {
	io.Reader
	cancel  func()
	release chan struct{}
}

func (s stalled) Read(data []byte) (int, error) {
	n, err := s.Reader.Read(data)
	if err != nil {
		s.cancel()
		<-s.release
	}
	return n, err
}

func TestCancellingStopsAStalledRead(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(context.Background())
	in := stalled{strings.NewReader(strings.Repeat("a,b\n", 200_000)), cancel, make(chan struct{})}
	defer close(in.release)
	dir := t.TempDir()
	job := spec.Job{Query: &spec.Scan{Reader: in}, Output: &spec.Output{Path: filepath.Join(dir, "new", "out.csv")}}
	_, err := engine.New(spec.Settings{}, storage.OS{}).Run(ctx, job)
	equal(t, "cancelled", errors.Is(err, context.Canceled), true)
	equal(t, "files", len(snapshot(t, dir)), 0)
}
