package spark_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/spark"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/tessellate/pipeline"
	"github.com/tenon/tenon/internal/verb"
)

// Each attempt makes other identifiers, and so deals the rows differently.
func TestAttemptsThatDisagreeFailTheJobOrLoseNoRow(t *testing.T) {
	const text = `{
		"source": {"inputs": ["1.csv"], "schema": {"declared": ["k|int", "v|int"]}},
		"transform": ["^tsid{} +> id", {"dedup": {"by": "id"}}, {"select": {"columns": "v, id > 0 as made"}}],
		"sink": {"output": "OUT", "schema": {"format": "csv"}}
	}`
	failed := 0
	for seed := range uint64(16) {
		r := newTrial(t, seed, spec.Cluster{LeastTasks: 4})
		r.csv(strings.TrimPrefix(table("", 30, numbers), "\n"))
		out := r.path("")
		file, err := pipeline.Load("pipeline.json", r.folder, []byte(strings.ReplaceAll(text, "OUT", filepath.ToSlash(out)+"/")), nil)
		check(t, err)
		job, err := file.Job(pipeline.Surroundings{Chain: new(verb.Chain), Running: verb.NewRunning()})
		check(t, err)
		if _, err = r.distribute(job); err != nil {
			if _, missing := os.Stat(out); !strings.Contains(err.Error(), "are not those that were sent") || missing == nil {
				t.Fatalf("the error is %v, and the output %v", err, missing)
			}
			failed++
			continue
		}
		var rows []string
		for _, content := range contents(t, out) {
			rows = append(rows, strings.Fields(content)...)
		}
		rows = slices.DeleteFunc(rows, func(row string) bool { return row == "v,made" })
		if slices.Sort(rows); len(rows) != 30 || len(slices.Compact(slices.Clone(rows))) != 30 {
			t.Errorf("seed %d gives %q", seed, rows)
		}
	}
	if failed == 0 || failed == 16 {
		t.Errorf("%d jobs of 16 failed, though only some had attempts that disagreed", failed)
	}
}

func TestATaskThatMissesASendersBlocksFailsTheJob(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{LeastTasks: 2, BroadcastBytes: 1}).plain()
	input := r.csv(table("k,v", 40, numbers))
	for _, query := range []spec.Query{
		&spec.Sort{Input: input, Keys: []spec.SortKey{{Column: "k"}}},
		&spec.Group{Input: input, By: []string{"v"}},
		&spec.Join{Left: input, Right: input, Keys: onK},
		&spec.Cross{Inputs: []spec.Query{input, input}},
		&spec.Head{Input: input, Rows: 30},
	} {
		job := spec.Job{Query: query, Output: &spec.Output{Path: r.path(".csv")}}
		_, err := spark.Run(context.Background(), local(), job, r.cluster, func(ctx context.Context, job *spark.Job) ([]spark.Result, error) {
			results, err := r.run(ctx, job)
			check(t, err)
			last := job.Stages[len(job.Stages)-1]
			r.sent[last.Shuffles[0]][0] = [][]frame{nil}
			results[slices.IndexFunc(results, func(r spark.Result) bool { return r.Stage == last.ID && r.Task == 0 })], err = r.runTask(ctx, job, last, 0)
			return results, err
		})
		if _, missing := os.Stat(job.Output.Path); !strings.Contains(fmt.Sprint(err), "are not those that were sent") || missing == nil {
			t.Errorf("a %T gives the error %v, and the output %v", query, err, missing)
		}
	}
}
