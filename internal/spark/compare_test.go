package spark_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/engine/querytest"
	"github.com/tenon/tenon/internal/spark"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// trial runs jobs in a folder of its own, both locally and on a scheduler.
type trial struct {
	t       failer
	folder  string
	files   int
	cluster spec.Cluster
	*scheduler
	mayFail bool // on its rows, though never by being a wrong request
	// unaccounted asks for no report, which would be a wall for rules, and reorders has every join reordered that can be.
	unaccounted, reorders bool
	wantNotes             []string // of the latest local run
}

func newTrial(t failer, seed uint64, cluster spec.Cluster) *trial {
	folder, err := os.MkdirTemp("", "tenon-spark")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(folder)) })
	random := rand.New(rand.NewPCG(seed, 0))
	r := &trial{t: t, folder: folder, cluster: cluster}
	// Tasks of one job differ in everything that must not change a result.
	settings := func() spec.Settings {
		return spec.Settings{
			MemoryLimit: 1 << 30, Threads: 1 + random.IntN(3), BatchRows: []int{1, 3, 64, 0}[random.IntN(4)], MorselBytes: []int{17, 200, 0}[random.IntN(3)],
			RowGroupRows: []int{4, 0}[random.IntN(2)], ForceSpills: random.IntN(4) == 0, NoDictionaries: random.IntN(2) == 0,
			PreferReorder: r.reorders,
		}
	}
	r.scheduler = &scheduler{random: random, settings: settings, unruly: true}
	return r
}

// drawTrial draws a cluster on which a few dozen rows take every path.
func drawTrial(t *rapid.T) *trial {
	r := newTrial(t, rapid.Uint64().Draw(t, "seed"), spec.Cluster{
		Slots: rapid.IntRange(1, 3).Draw(t, "slots"), TaskBytes: 1 << 30, TaskPairs: rapid.SampledFrom([]int64{50, 0}).Draw(t, "pairs"),
		LeastTasks: rapid.SampledFrom([]int{3, 2, 5, 1}).Draw(t, "tasks"), BroadcastBytes: rapid.SampledFrom([]int64{1, 0}).Draw(t, "broadcast"),
		HotRows: rapid.SampledFrom([]int{2, 0}).Draw(t, "hot"), BlockBytes: rapid.SampledFrom([]int{40, 0}).Draw(t, "block"),
		ManyTasks: rapid.SampledFrom([]int{0, 1}).Draw(t, "many"), MarkBytes: rapid.SampledFrom([]int64{0, 0, 1}).Draw(t, "marks"),
	})
	r.mayFail = true
	return r
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func (r *trial) path(extension string) string {
	r.files++
	return filepath.Join(r.folder, strconv.Itoa(r.files)+extension)
}

func (r *trial) csv(content string) *spec.Scan {
	path := r.path(".csv")
	check(r.t, os.WriteFile(path, []byte(content), 0o600))
	return &spec.Scan{Path: path, Options: spec.Read{Delimiter: ',', KeepEmptyRows: true, Encoding: "utf-8"}}
}

func local() *engine.Engine {
	return engine.New(spec.Settings{Threads: 1, MemoryLimit: 1 << 30}, storage.OS{})
}

// parquet saves a query's rows in small row groups.
func (r *trial) parquet(query spec.Query) *spec.Scan {
	output := &spec.Output{Path: r.path(".parquet"), Options: spec.Write{RowGroupRows: 4}}
	_, err := local().Run(context.Background(), spec.Job{Query: query, Output: output})
	check(r.t, err)
	return &spec.Scan{Path: output.Path}
}

// lines returns the columns with their types, and then the rows, of a file or a folder.
func (r *trial) lines(path string) []string {
	r.t.Helper()
	scan := &spec.Scan{Path: path}
	if filepath.Ext(path) == ".csv" {
		scan.Options = spec.Read{Delimiter: ',', KeepEmptyRows: true, Encoding: "utf-8"}
	}
	var lines []string
	schema, _, err := querytest.Deliver(context.Background(), local(), scan, func(_ column.Schema, batch *column.Batch) error {
		for row := range batch.Len {
			var line []byte
			for _, v := range batch.Columns {
				if !v.IsNull(row) {
					line = strconv.AppendQuote(line, string(column.AppendText(nil, v, row)))
				}
				line = append(line, ',')
			}
			lines = append(lines, string(line))
		}
		return nil
	})
	check(r.t, err)
	return append([]string{column.StructOf(schema...).String()}, lines...)
}

func (r *trial) explain(job spec.Job) string {
	text, err := spark.Explain(context.Background(), local(), job, r.cluster)
	return fmt.Sprint(text, err)
}

func (r *trial) distribute(job spec.Job) (spec.Report, error) {
	return spark.Run(context.Background(), engine.New(spec.Settings{Threads: 1, MemoryLimit: 1 << 30, PreferReorder: r.reorders}, storage.OS{}), job, r.cluster, r.run)
}

// agree fails unless a query does on the cluster what it does locally: the same error, or the same rows, side outputs and
// report. With no extension, the rows are only counted. It returns the cluster's report.
func (r *trial) agree(query spec.Query, extension string) spec.Report {
	r.t.Helper()
	job := spec.Job{Query: query, Report: &spec.Output{Path: r.path(".json")}}
	if r.unaccounted {
		job.Report = nil
	}
	outputs := spec.All[spec.Output](query)
	if extension != "" {
		job.Output = &spec.Output{Path: r.path(extension)}
		outputs = append(outputs, job.Output)
	}
	want, wantErr := local().Run(context.Background(), job)
	var localPaths []string
	for _, output := range outputs {
		localPaths, output.Path = append(localPaths, output.Path), r.path(filepath.Ext(output.Path))
	}
	got, err := r.distribute(job)
	if wantErr != nil || err != nil {
		r.agreeOnFailure(job, outputs, err, wantErr)
		return got
	}
	for i, output := range outputs {
		gotLines, wantLines := r.lines(output.Path), r.lines(localPaths[i])
		if _, isSort := query.(*spec.Sort); !isSort || output != job.Output {
			slices.Sort(gotLines[1:])
			slices.Sort(wantLines[1:])
		}
		if !slices.Equal(gotLines, wantLines) {
			r.t.Fatalf("output %d has:\n%s\nand locally:\n%s\n%s", i, strings.Join(gotLines, "\n"), strings.Join(wantLines, "\n"), got.Plan)
		}
	}
	if r.wantNotes = want.Notes; got.Rows != want.Rows || !r.unaccounted && !slices.Equal(got.Joins, want.Joins) {
		r.t.Fatalf("the report has %d rows and %+v\nand locally %d and %+v\n%s", got.Rows, got.Joins, want.Rows, want.Joins, got.Plan)
	}
	return got
}

func (r *trial) agreeOnFailure(job spec.Job, outputs []*spec.Output, err, wantErr error) {
	r.t.Helper()
	got, _ := errors.AsType[*diag.Error](err)
	want, _ := errors.AsType[*diag.Error](wantErr)
	if got == nil || want == nil || got.Kind != want.Kind || !r.mayFail || got.Kind != diag.DataError && got.Kind != diag.CheckError {
		r.t.Fatalf("the error is %v\nand locally %v\n%s", err, wantErr, r.explain(job))
	}
	for _, output := range outputs {
		if _, err := os.Stat(output.Path); err == nil {
			r.t.Fatalf("a job that failed published %s", output.Path)
		}
	}
}
