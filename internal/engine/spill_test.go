package engine_test

import (
	"context"
	"fmt"
	"hash/crc64"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"sync/atomic"
	"testing"

	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// meter is a file system that counts what is done to temporary files.
type meter struct {
	storage.OS
	written, read, reads, live, peak atomic.Int64
}

type meteredFile struct {
	storage.File
	meter *meter
	size  atomic.Int64
}

func (m *meter) metered(file storage.File, err error) (storage.File, error) {
	if err != nil {
		return nil, err
	}
	return &meteredFile{File: file, meter: m}, nil
}

func (m *meter) OpenNameless(dir string) (storage.File, error) {
	return m.metered(m.OS.OpenNameless(dir))
}

func (m *meter) OpenFile(path string, flag int, mode fs.FileMode) (storage.File, error) {
	if flag&os.O_CREATE == 0 {
		return m.OS.OpenFile(path, flag, mode)
	}
	return m.metered(m.OS.OpenFile(path, flag, mode))
}

func (f *meteredFile) WriteAt(data []byte, offset int64) (int, error) {
	m, n := f.meter, int64(len(data))
	f.size.Add(n)
	m.written.Add(n)
	for live, peak := m.live.Add(n), m.peak.Load(); live > peak && !m.peak.CompareAndSwap(peak, live); {
		peak = m.peak.Load()
	}
	return f.File.WriteAt(data, offset)
}

func (f *meteredFile) ReadAt(dst []byte, offset int64) (int, error) {
	f.meter.reads.Add(1)
	f.meter.read.Add(int64(len(dst)))
	return f.File.ReadAt(dst, offset)
}

func (f *meteredFile) Close() error {
	f.meter.live.Add(-f.size.Load())
	return f.File.Close()
}

// runMetered returns a checksum of the result, and what it took.
func runMetered(t *testing.T, settings spec.Settings, query spec.Query) (uint64, spec.Report, *meter) {
	t.Helper()
	sum, m := crc64.New(crc64.MakeTable(crc64.ECMA)), new(meter)
	report, err := engine.New(settings, m).Run(context.Background(), spec.Job{Query: query, Output: &spec.Output{Writer: sum}})
	equal(t, "error", err, nil)
	return sum.Sum64(), report, m
}

// scattered writes a table whose keys are some numbers in no order, over and over. It returns the file's path and size.
func scattered(t *testing.T, rows, firstKey, keys int) (string, int64) {
	t.Helper()
	text := []byte("k,a,b,c,d\n")
	for i := range rows {
		k := firstKey + i*7919%keys
		text = fmt.Appendf(text, "%d,%d,name%d,%d.25,some words\n", k, i%100, k, i)
	}
	path := filepath.Join(t.TempDir(), "in.csv")
	equal(t, "error", os.WriteFile(path, text, 0o600), nil)
	return path, int64(len(text))
}

func joinOfFiles(kind spec.JoinKind, left, right string) *spec.Join {
	return &spec.Join{Kind: kind, Left: &spec.Scan{Path: left}, Right: &spec.Scan{Path: right}, Keys: []spec.Key{{Left: "k", Right: "k"}}}
}

func TestSpilledJoinTakesOnePassInLargeBlocks(t *testing.T) {
	t.Parallel()
	const rows, limit = 500_000, 32 << 20
	left, leftSize := scattered(t, rows, 0, rows)
	right, rightSize := scattered(t, rows, rows/10, rows)
	for _, kind := range []spec.JoinKind{spec.Inner, spec.Full} {
		want, inMemory, _ := runMetered(t, spec.Settings{Threads: 2, MemoryLimit: 1 << 30}, joinOfFiles(kind, left, right))
		equal(t, "spilled with room to spare", inMemory.Spilled, 0)
		for _, settings := range []spec.Settings{{Threads: 2}, {Threads: 16}} {
			settings.MemoryLimit = limit
			got, report, m := runMetered(t, settings, joinOfFiles(kind, left, right))
			equal(t, "rows", got, want)
			equal(t, "summary", reflect.DeepEqual(report.Joins, inMemory.Joins), true)
			if written := m.written.Load(); written < rightSize || written > 2*(leftSize+rightSize) || m.read.Load() > written*4/3 || m.reads.Load() > written/(8<<10) {
				t.Errorf("%s join of %d bytes on %d threads: wrote %d, and read %d in %d calls",
					kind, leftSize+rightSize, settings.Threads, written, m.read.Load(), m.reads.Load())
			}
		}
	}
}

func TestSpilledJoinTakesALongPipeInRounds(t *testing.T) {
	t.Parallel()
	const rows, limit = 100_000, 12 << 20
	left, leftSize := scattered(t, 16*rows, 0, rows)
	right, rightSize := scattered(t, rows, rows/10, rows)
	want, inMemory, _ := runMetered(t, spec.Settings{Threads: 2, MemoryLimit: 1 << 30}, joinOfFiles(spec.Full, left, right))
	file, err := os.Open(left)
	equal(t, "error", err, nil)
	defer func() { _ = file.Close() }()
	join := joinOfFiles(spec.Full, left, right)
	join.Left = &spec.Scan{Path: "in", Reader: struct{ io.Reader }{file}}
	got, report, m := runMetered(t, spec.Settings{Threads: 2, MemoryLimit: limit}, join)
	equal(t, "rows", got, want)
	equal(t, "summary", reflect.DeepEqual(report.Joins, inMemory.Joins), true)
	if m.peak.Load() > 7*rightSize || m.written.Load() < leftSize || m.read.Load() > m.written.Load()*3/2 {
		t.Errorf("for sides of %d and %d bytes: wrote %d, kept up to %d, and read %d", leftSize, rightSize, m.written.Load(), m.peak.Load(), m.read.Load())
	}
}

func TestJoinThatFillsMostOfTheLimitDoesNotSpill(t *testing.T) {
	t.Parallel()
	const limit = 320 << 20
	right, _ := scattered(t, 2_000_000, 0, 2_000_000)
	_, report, _ := runMetered(t, spec.Settings{Threads: 1, MemoryLimit: limit}, joinOfFiles(spec.Inner, right, right))
	if report.Spilled > 0 || report.PeakMemory < limit/2 {
		t.Errorf("it held %d bytes and spilled %d", report.PeakMemory, report.Spilled)
	}
}

func TestManyThreadsSpillNoMoreThanTwo(t *testing.T) {
	t.Parallel()
	path, _ := scattered(t, 2_000_000, 0, 2_000_000)
	for name, query := range map[string]spec.Query{
		"sort":  &spec.Sort{Input: &spec.Scan{Path: path}, Keys: []spec.SortKey{{Column: "b"}}},
		"dedup": &spec.Dedup{Input: &spec.Scan{Path: path}, By: []string{"b"}},
	} {
		want, few, _ := runMetered(t, spec.Settings{Threads: 2, MemoryLimit: 128 << 20}, query)
		got, many, _ := runMetered(t, spec.Settings{Threads: 8, MemoryLimit: 128 << 20}, query)
		// The threads' own buffers leave less of the limit for rows.
		if equal(t, "rows", got, want); few.Spilled == 0 || many.Spilled > few.Spilled+128<<20/3 {
			t.Errorf("%s: 2 threads spilled %d bytes, and 8 spilled %d", name, few.Spilled, many.Spilled)
		}
	}
}
