package spark_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/spark"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

func TestATasksErrorIsTenonsOwn(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{LeastTasks: 3, BroadcastBytes: 1})
	input := r.csv(table("k,v", 40, numbers) + "seven,many\n")
	for _, query := range []spec.Query{
		&spec.Group{Input: input, By: []string{"k"}, Aggregates: sql("sum(v)")},
		&spec.Join{Left: input, Right: r.csv(table("k,w", 7, numbers)), Keys: []spec.Key{{Left: "k", Right: "k", Type: "number"}}},
	} {
		job := spec.Job{Query: query, Output: &spec.Output{Path: r.path(".csv")}}
		_, want := local().Run(context.Background(), job)
		before, _ := os.ReadDir(r.folder)
		_, err := r.distribute(job)
		after, _ := os.ReadDir(r.folder)
		if fmt.Sprint(err) != fmt.Sprint(want) || !strings.Contains(fmt.Sprint(err), ".csv:42: ") || len(after) != len(before) {
			t.Errorf("the error is %v, and locally %v; the folder had %v, and has %v", err, want, before, after)
		}
	}
}

func TestWhatAClusterCannotDoIsRefused(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{})
	input, out := r.csv("k\n1\n"), &spec.Output{Path: r.path(".csv")}
	unmatched := func(output *spec.Output) spec.Query {
		return &spec.Join{Left: input, Right: input, Keys: onK, UnmatchedLeft: output}
	}
	for want, job := range map[string]spec.Job{
		"cannot read standard input":      {Query: &spec.Scan{Path: "standard input", Reader: strings.NewReader("k\n")}},
		"cannot print its rows":           {Query: input, Trace: out},
		"cannot write to standard output": {Query: unmatched(&spec.Output{Path: "standard output", Writer: new(bytes.Buffer)})},
		"this one place":                  {Query: unmatched(&spec.Output{Path: out.Path}), Output: out},
		"declare every column":            {Query: unmatched(&spec.Output{Path: r.path(".parquet")})},
		"no such column":                  {Query: selecting(input, "nothing")},
	} {
		_, err := r.distribute(job)
		if failure, ok := errors.AsType[*diag.Error](err); !ok || failure.Kind != diag.UsageError || !strings.Contains(err.Error(), want) || r.attempts > 0 {
			t.Errorf("got %v after %d attempts, want %q before any", err, r.attempts, want)
		}
	}
}

func TestResultsMustBeOneForEachTask(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{LeastTasks: 2})
	job := spec.Job{Query: r.csv(table("k,v", 40, numbers)), Output: &spec.Output{Path: r.path(".csv")}}
	for _, kept := range [][]int{{0}, {0, 0}, {0, 1, 1}} {
		_, err := spark.Run(context.Background(), local(), job, r.cluster, func(ctx context.Context, job *spark.Job) (results []spark.Result, _ error) {
			all, err := r.run(ctx, job)
			for _, i := range kept {
				results = append(results, all[i])
			}
			return results, err
		})
		if _, missing := os.Stat(job.Output.Path); !strings.Contains(fmt.Sprint(err), "result for task") || missing == nil {
			t.Errorf("the results %v gave %v, and the output %v", kept, err, missing)
		}
	}
}

func TestATaskRefusesDamagedInput(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{LeastTasks: 2})
	query := &spec.Window{Input: r.csv(table("k,v", 40, numbers)), Aggregates: sql("sum(v) as s")}
	_, err := spark.Run(context.Background(), local(), spec.Job{Query: query, Output: &spec.Output{Path: r.path(".csv")}}, r.cluster,
		func(ctx context.Context, job *spark.Job) ([]spark.Result, error) {
			results, err := r.run(ctx, job)
			check(t, err)
			block := r.sent[0][0][0][0]
			framed := func(kind spark.Kind, payload []byte) []byte {
				var in bytes.Buffer
				check(t, spark.WriteFrame(&in, spark.Header{Kind: kind, Side: block.Side}, payload))
				return in.Bytes()
			}
			whole, cut := framed(spark.BlockFrame, block.payload), &spark.Job{Stages: job.Stages, Work: job.Work[:len(job.Work)/2]}
			for _, c := range []struct {
				job  *spark.Job
				in   []byte
				want string
			}{
				{job, whole[:10], "cut off"}, {job, whole[:spark.HeaderSize], "cut off"}, {job, whole[:len(whole)-1], "cut off"},
				{job, framed(spark.BlockFrame, block.payload[:len(block.payload)/2]), "is damaged"},
				{job, framed(spark.ErrorFrame, nil), "a frame of kind 3"}, {cut, whole, "job file is damaged"},
			} {
				var out bytes.Buffer
				check(t, spark.RunTask(ctx, r.settings(), storage.OS{}, c.job, spark.Attempt{Stage: 1}, bytes.NewReader(c.in), &out))
				if frames, _ := readFrames(&out); len(frames) != 1 || frames[0].Kind != spark.ErrorFrame || !bytes.Contains(frames[0].payload, []byte(c.want)) {
					t.Errorf("got %v, want an error frame that says %q", frames, c.want)
				}
			}
			return results, nil
		})
	check(t, err)
}

// Results travel as JSON, which changes text that is not UTF-8.
func TestAnOutputMayHaveAnyName(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{LeastTasks: 2})
	output := &spec.Output{Path: r.path("caf\xe9.csv")}
	if os.WriteFile(output.Path, nil, 0o600) != nil || os.Remove(output.Path) != nil {
		t.Skip("this file system takes only UTF-8 names")
	}
	_, err := r.distribute(spec.Job{Query: r.csv(table("k,v", 40, numbers)), Output: output})
	check(t, err)
	if lines := r.lines(output.Path); len(lines) != 41 {
		t.Errorf("the output has %q", lines)
	}
}

func TestAFailureKeepsItsMentionsOfOptions(t *testing.T) {
	want := diag.Errorf(diag.DataError, "%q is bad", "--null").At(diag.Place{Path: "a.csv", Line: 2}).Hintf("%v", opt.Null.Pass(`"x"`))
	var got spark.Failure
	if sent, err := json.Marshal(spark.FailureOf(want)); err != nil || json.Unmarshal(sent, &got) != nil {
		t.Fatalf("sent %s, and got %v", sent, err)
	}
	if got.Err().Message() != want.Message() || !got.Err().Hint.Mentions(opt.Null) || got.Err().Problem.Mentions(opt.Null) {
		t.Errorf("got %q, want %q", got.Err(), want)
	}
}
