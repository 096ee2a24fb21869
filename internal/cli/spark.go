package cli

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spark"
	"github.com/tenon/tenon/internal/spark/submit"
	"github.com/tenon/tenon/internal/spec"
)

// submitter returns what does an engine's work on the cluster that the flags name.
func (j *job) submitter(r *runner) *submit.Submitter {
	return &submit.Submitter{
		Engine: r.Engine, Settings: r.settings, Spark: j.running.Spark, Version: taskVersion(), Starting: j.traces.files.Await,
		Tell: func(note string) {
			if !j.running.Quiet {
				terminal{err: r.status.Above(j.err)}.say("note: %s", note)
			}
		},
	}
}

// explain returns the plan of some work, which for a cluster is its stages.
func (j *job) explain(ctx context.Context, r *runner, work spec.Job) (string, error) {
	if j.running.Spark.Master != "" {
		return j.submitter(r).Explain(ctx, work)
	}
	return r.Explain(ctx, work)
}

// taskVersion is the version without the system, in which a submitter and its tasks may differ.
func taskVersion() string { return strings.Fields(version())[0] }

// sparkTaskCommand returns the command that Spark's executors run. ATTEMPT only tells their processes apart.
func (j *job) sparkTaskCommand() *cobra.Command {
	return &cobra.Command{
		Use: "spark-task JOB STAGE TASK ATTEMPT", Hidden: true, Args: cobra.ExactArgs(4),
		Short: "Run one task of a job on Spark, with frames on standard input and output",
		RunE: func(command *cobra.Command, args []string) (err error) {
			var numbers [3]int
			for i, arg := range args[1:] {
				if numbers[i], err = strconv.Atoi(arg); err != nil || numbers[i] < 0 {
					return diag.Errorf(diag.UsageError, "%q is not a whole number", arg)
				}
			}
			return j.runTask(command.Context(), args[0], spark.Attempt{Stage: numbers[0], Task: numbers[1]})
		},
	}
}

func (j *job) runTask(ctx context.Context, jobPath string, attempt spark.Attempt) error {
	stages, settings, err := submit.EnterTask(jobPath, attempt.Task, taskVersion())
	if err != nil {
		return err
	}
	const garbage = 32 << 20 // which the executor's overhead allows for, beside the limit
	go limitHeap(func() int64 { return garbage }, ctx.Done())
	return spark.RunTask(ctx, settings, &j.traces.files, stages, attempt, j.in, j.out)
}
