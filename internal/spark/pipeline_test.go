package spark_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/engine/querytest"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/tessellate/pipeline"
	"github.com/tenon/tenon/internal/verb"
)

// pipelineRows runs a pipeline file, in which OUT stands for a new folder. It returns the sorted rows of the folders rows and
// errors within that, and the report.
func (r *trial) pipelineRows(t *testing.T, text string, run func(spec.Job) (spec.Report, error)) ([]string, spec.Report) {
	t.Helper()
	out := r.path("")
	file, err := pipeline.Load("pipeline.json", r.folder, []byte(strings.ReplaceAll(text, "OUT", filepath.ToSlash(out))), nil)
	check(t, err)
	job, err := file.Job(pipeline.Surroundings{Chain: new(verb.Chain), Running: verb.NewRunning()})
	check(t, err)
	report, err := run(job)
	check(t, err)
	var rows []string
	check(t, filepath.WalkDir(out, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == "_SUCCESS" {
			return err
		}
		folder, _, _ := strings.Cut(strings.TrimPrefix(filepath.ToSlash(filepath.Dir(path)), filepath.ToSlash(out)), "/errors-")
		_, _, err = querytest.Deliver(context.Background(), local(), &spec.Scan{Path: path, Options: spec.Read{NoHeader: true, Delimiter: '\t', Quote: spec.NoQuote}},
			func(_ column.Schema, batch *column.Batch) error {
				for row := range batch.Len {
					rows = append(rows, folder+": "+string(column.AppendText(nil, batch.Columns[0], row)))
				}
				return nil
			})
		return err
	}))
	for i, note := range report.Notes {
		report.Notes[i] = strings.ReplaceAll(note, filepath.ToSlash(out), "OUT")
	}
	slices.Sort(rows)
	slices.Sort(report.Notes)
	return rows, report
}

func TestPipelinesGiveALocalRunsFiles(t *testing.T) {
	const file = `{
		"source": {"inputs": ["1.csv"], "schema": {"declared": ["k|int", "v|int"]}, "errorPath": "OUT/errors/"},
		"sources": {"names": {"inputs": ["2.csv"], "schema": {"declared": ["k|int", "name|string"]}, "errorPath": "OUT/errors/"}},
		"transform": [%s],
		"sink": {"output": "OUT/rows/", "schema": {"format": "csv"}, "partitions": [%s]}
	}`
	cases := [][2]string{
		{`"^sourcePath{} +> path", "^tsid{} +> id", {"select": {"columns": "k, v, path, id > 0 as made"}}`, ""},
		{`"names(k) rows(k) +inner{} -> name", "name -> first", "names(k) rows(v) +right{} -> name"`, `"first"`},
		{`"names(k) rows(k) +outer{} +> name"`, ""},
	}
	for _, kind := range []string{"inner", "left", "right", "outer"} {
		cases = append(cases, [2]string{`"names(k) rows(k) +` + kind + `{} -> name", {"window": {"agg": "row_number() as n"}}`, ""})
	}
	for i, c := range cases {
		for _, broadcast := range []int64{0, 1} {
			r := newTrial(t, uint64(i), spec.Cluster{LeastTasks: 3, BroadcastBytes: broadcast, HotRows: 2})
			r.csv(strings.TrimPrefix(table("", 30, func(i int) string { return numbers(i) + []string{"", "", "", "x"}[i%4] }), "\n"))
			r.csv("1,one\n2,two\nthree,3\n2,deux\n9,nine\n,none\n")
			text := fmt.Sprintf(file, c[0], c[1])
			want, wantReport := r.pipelineRows(t, text, func(job spec.Job) (spec.Report, error) { return local().Run(context.Background(), job) })
			got, report := r.pipelineRows(t, text, r.distribute)
			if len(want) < 10 || !slices.Equal(got, want) || !slices.Equal(report.Joins, wantReport.Joins) || !slices.Equal(report.Notes, wantReport.Notes) {
				t.Errorf("%s gives\n%q\n%+v %q\nand locally\n%q\n%+v %q\n%s", c[0], got, report.Joins, report.Notes, want, wantReport.Joins, wantReport.Notes, report.Plan)
			}
		}
	}
}

func TestAPipelineAddsNoRowsBesideAnEarlierRuns(t *testing.T) {
	const text = `{
		"source": {"inputs": ["1.csv"], "schema": {"declared": ["k|int", "v|int"]}, "errorPath": "%s"},
		"sink": {"output": "rows/", "schema": {"format": "csv"}, "partitions": [%s]}
	}`
	for _, partitions := range []string{"", `"k"`} {
		for order := range 4 {
			r := newTrial(t, 1, spec.Cluster{LeastTasks: 3})
			r.csv(strings.TrimPrefix(table("", 30, numbers), "\n") + "bad,row\n")
			run := func(onCluster bool) error {
				errorPath := filepath.ToSlash(filepath.Join(r.folder, fmt.Sprint("errors-", onCluster)))
				file, err := pipeline.Load("pipeline.json", r.folder, fmt.Appendf(nil, text, errorPath, partitions), nil)
				check(t, err)
				job, err := file.Job(pipeline.Surroundings{Chain: new(verb.Chain), Running: verb.NewRunning()})
				check(t, err)
				if onCluster {
					_, err = r.distribute(job)
				} else {
					_, err = local().Run(t.Context(), job)
				}
				return err
			}
			check(t, run(order&1 != 0))
			if err := run(order&2 != 0); !errors.Is(err, fs.ErrExist) || !strings.Contains(err.Error(), "rows/") {
				t.Errorf("with partitions [%s], in order %d, the second run gave %v", partitions, order, err)
			}
		}
	}
}
