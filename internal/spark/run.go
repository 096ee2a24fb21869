package spark

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/distribute"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/output"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Scheduler runs a job's stages, and returns the result of one attempt of each task, in any order.
// If a task fails for good, it returns that Failure's Err.
type Scheduler func(ctx context.Context, job *Job) ([]Result, error)

// submission is a job that has been cut into stages.
type submission struct {
	spec.Job
	env       exec.Env
	execution *engine.Execution
	plan      *distribute.Plan
	splits    map[*spec.Scan]spec.Splits
}

// prepared cuts a job, calls use, and releases everything that either took.
func prepared(ctx context.Context, e *engine.Engine, job spec.Job, cluster spec.Cluster, use func(*submission) error) (err error) {
	defer diag.Recover(&err)
	if err := check(job); err != nil {
		return err
	}
	s := &submission{Job: job, splits: map[*spec.Scan]spec.Splits{}}
	if s.env, err = e.NewEnv(ctx); err != nil {
		return err
	}
	defer s.env.Close()
	s.execution = engine.NewExecution(s.env, job.Report != nil)
	defer s.execution.Close()
	// Binding starts the side outputs, which here only the tasks are to write.
	sides := outputsOf(job.Query, nil)
	for _, side := range sides {
		side.Writer = io.Discard
	}
	s.plan, err = distribute.New(ctx, s.execution, job, cluster, s.splits)
	for _, side := range sides {
		side.Writer = nil
	}
	if err != nil {
		return err
	}
	return use(s)
}

// check refuses what only one process can read or write, before any of it is read.
func check(job spec.Job) error {
	for _, scan := range spec.All[spec.Scan](job.Query) {
		if scan.Reader != nil {
			return diag.Errorf(diag.UsageError, "a cluster cannot read %s", scan.Path).Hintf("save the rows as a file that every machine can reach")
		}
	}
	if job.Trace != nil {
		return diag.Errorf(diag.UsageError, "a cluster cannot print its rows").Hintf("leave out %v", opt.Debug)
	}
	badRows, writers := map[*spec.Output]bool{}, map[string]*spec.Output{}
	for _, scan := range spec.All[spec.Scan](job.Query) {
		badRows[scan.Options.BadRows] = true
	}
	for _, output := range outputsOf(job.Query, job.Output) {
		other := writers[filepath.Clean(output.Path)]
		switch writers[filepath.Clean(output.Path)] = output; {
		case output.Writer != nil && output != job.Output: // the result's is no hindrance to Explain
			return diag.Errorf(diag.UsageError, "a cluster writes folders, and cannot write to %s", output.Path).Hintf("give this output a name")
		case other != nil && (!badRows[output] || !badRows[other] || other.Path != output.Path):
			return diag.Errorf(diag.UsageError, "two outputs would be written to this one place").In(output.Path)
		}
	}
	return nil
}

// Explain returns a job's plan and its stages, without running it.
func Explain(ctx context.Context, e *engine.Engine, job spec.Job, cluster spec.Cluster) (text string, err error) {
	err = prepared(ctx, e, job, cluster, func(s *submission) error {
		text = s.plan.Explain()
		return nil
	})
	return text, err
}

// Run does a job on a cluster. Each of its outputs is a folder, whose files appear only if all of it succeeds.
func Run(ctx context.Context, e *engine.Engine, job spec.Job, cluster spec.Cluster, schedule Scheduler) (report spec.Report, err error) {
	err = prepared(ctx, e, job, cluster, func(s *submission) (err error) {
		report, err = s.run(ctx, cluster, schedule)
		return err
	})
	return report, err
}

func (s *submission) run(ctx context.Context, cluster spec.Cluster, schedule Scheduler) (report spec.Report, err error) {
	w := work{
		Now: s.env.Settings.Now, Query: s.Query, Output: s.Output, Accountable: s.Report != nil, Cluster: cluster, S3: storage.WithProfile(s.env.Settings.S3), Places: map[string]string{},
	}
	for _, scan := range spec.All[spec.Scan](s.Query) {
		w.Splits = append(w.Splits, s.splits[scan])
	}
	reportFile := io.Discard
	if s.Report != nil {
		if reportFile, err = s.execution.Outputs.AddFile(ctx, s.Report); err != nil {
			return report, err
		}
	}
	outputs, stagings := outputsOf(s.Query, s.Output), map[string]*output.Staging{}
	for _, output := range outputs {
		if stagings[output.Path] != nil {
			continue
		}
		staging, err := s.execution.Outputs.Stage(ctx, output)
		if err != nil {
			return report, err
		}
		defer staging.Discard()
		stagings[output.Path], w.Places[output.Path] = staging, staging.Place()
	}
	job := &Job{Stages: stagesOf(s.plan)}
	if job.Work, err = encode(w); err != nil {
		return report, err
	}
	if err := s.execution.Outputs.CheckSparesInputs(); err != nil {
		return report, err
	}
	results, err := schedule(ctx, job)
	if err == nil {
		report, err = s.addUp(job, results)
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return report, err
	}
	if err := engine.WriteReport(reportFile, report); err != nil {
		return report, err
	}
	return report, s.publish(ctx, outputs, stagings, results)
}

// addUp sorts the results, which must be one for each task, and makes the report of them.
func (s *submission) addUp(job *Job, results []Result) (spec.Report, error) {
	slices.SortFunc(results, func(a, b Result) int { return cmp.Or(a.Stage-b.Stage, a.Task-b.Task) })
	var accounts [][]byte
	var shuffled, broadcast int64
	text, rest := s.plan.Explain(), results
	for _, stage := range job.Stages {
		var sent [2]int64
		for task := range stage.Tasks {
			if len(rest) == 0 || rest[0].Stage != stage.ID || rest[0].Task != task {
				return spec.Report{}, diag.Errorf(diag.InternalError, "internal error: Spark did not give one result for task %d of stage %d", task, stage.ID)
			}
			accounts, sent, rest = append(accounts, rest[0].Account), [2]int64{sent[0] + rest[0].Shuffled, sent[1] + rest[0].Broadcast}, rest[1:]
		}
		shuffled, broadcast = shuffled+sent[0], broadcast+sent[1]
		text += fmt.Sprintf("actual: stage %d shuffled %s and broadcast %s\n", stage.ID, memory.FormatSize(sent[0]), memory.FormatSize(sent[1]))
	}
	if len(rest) > 0 {
		return spec.Report{}, diag.Errorf(diag.InternalError, "internal error: Spark gave a second result for task %d of stage %d", rest[0].Task, rest[0].Stage)
	}
	report, err := s.plan.Report(accounts)
	report.Shuffled, report.Broadcast, report.Plan = shuffled, broadcast, text
	return report, err
}

// publish makes the side outputs appear, then the result, and then the report and the manifest.
func (s *submission) publish(ctx context.Context, outputs []*spec.Output, stagings map[string]*output.Staging, results []Result) (err error) {
	s.execution.Inputs.CloseInputs()
	var paths []string // of the latest, which in the end is the result
	for position, output := range slices.Backward(outputs) {
		var files []spec.StagedFile
		for _, result := range results {
			files = append(files, result.Staged[position]...)
		}
		if staging := stagings[output.Path]; staging != nil {
			if paths, err = staging.Publish(ctx, files); err != nil {
				return err
			}
		}
		delete(stagings, output.Path)
	}
	if s.Manifest != nil {
		if err := engine.AddManifest(ctx, s.execution.Outputs, s.Manifest, paths); err != nil {
			return err
		}
	}
	return s.execution.Outputs.Commit(context.WithoutCancel(ctx)) // the folders have appeared
}
