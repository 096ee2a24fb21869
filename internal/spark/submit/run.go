// Package submit has Spark schedule a job's stages, through spark-submit and an embedded driver.
package submit

import (
	"context"
	"os"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spark"
	"github.com/tenon/tenon/internal/spec"
)

// Submitter does jobs on a cluster.
type Submitter struct {
	// Engine binds jobs. Its Settings are those of each task.
	Engine   *engine.Engine
	Settings spec.Settings
	Spark    spec.Spark
	// Version is that which tasks must have.
	Version string
	// Starting is called before Spark is started, after which an interrupted run must be given time to stop it.
	Starting func()
	// Tell passes on a note that cannot wait for the report.
	Tell func(note string)
}

// Explain returns a job's plan and stages. It needs no Spark.
func (s *Submitter) Explain(ctx context.Context, job spec.Job) (string, error) {
	c, err := newCluster(s.Spark, s.Settings)
	if err != nil {
		return "", err
	}
	return spark.Explain(ctx, s.Engine, job, c.Cluster)
}

// Run does a job. Its files appear only if all of it succeeds.
func (s *Submitter) Run(ctx context.Context, job spec.Job) (report spec.Report, err error) {
	if _, isEmpty := job.Query.(*spec.Values); isEmpty { // a pipeline whose manifest lists no input
		return s.Engine.Run(ctx, job)
	}
	if job.Output != nil && job.Output.Writer != nil {
		return report, diag.Errorf(diag.UsageError, "a cluster writes a folder, and cannot write to %s", job.Output.Path).Hintf("name the folder with %v", opt.Output)
	}
	c, err := newCluster(s.Spark, s.Settings)
	if err != nil {
		return report, err
	}
	// Binding may read much, so what would stop the job is looked for first.
	program, err := findSubmit()
	if err == nil {
		err = c.reach(ctx)
	}
	if err != nil {
		return report, err
	}
	task := taskSettings{Version: s.Version, Threads: c.threads, MemoryLimit: c.TaskMemory, TempDir: s.Settings.TempDir}
	task.Folder, _ = os.Getwd() // without one, only relative paths fail
	return spark.Run(ctx, s.Engine, job, c.Cluster, func(ctx context.Context, stages *spark.Job) ([]spark.Result, error) {
		s.Starting()
		return s.submit(ctx, program, c, jobFile{stages, task})
	})
}
