// Package engine runs jobs and reports on them.
package engine

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/optimize"
	"github.com/tenon/tenon/internal/physical"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

const (
	// morselBytes of text stay in a core's cache from the read to the write.
	morselBytes = 256 << 10
	// rowGroupRows is enough for dictionaries to pay, and few enough for a reader to skip by.
	rowGroupRows = 128 << 10
	// threadBytes of the memory limit are the least in which a thread's buffers leave room for the work.
	threadBytes = 16 << 20
)

// Engine is settings and a memory budget, which its concurrent jobs share.
type Engine struct {
	settings spec.Settings
	budget   *memory.Budget
	store    *storage.Store
}

// New returns an engine over a file system.
func New(settings spec.Settings, fs storage.FS) *Engine {
	budget := memory.NewBudget(settings.MemoryLimit)
	settings.Threads = int(min(int64(cmp.Or(settings.Threads, runtime.GOMAXPROCS(0))), max(budget.Limit()/threadBytes, 2)))
	settings.Scale = deviceScale(settings, budget.Limit())
	settings.BatchRows = cmp.Or(settings.BatchRows, settings.Scale*column.BatchRows)
	settings.MorselBytes = cmp.Or(settings.MorselBytes, settings.Scale*morselBytes)
	settings.RowGroupRows = cmp.Or(settings.RowGroupRows, rowGroupRows)
	return &Engine{settings, budget, &storage.Store{FS: fs, TempDir: settings.TempDir, S3: settings.S3}}
}

// SpareMemory returns the bytes of the budget that no job holds.
func (e *Engine) SpareMemory() int64 { return e.budget.Limit() - e.budget.Used() }

// Functions returns the program's own.
func (e *Engine) Functions() map[string]*spec.Function { return e.settings.Functions }

// NewEnv returns what one piece of work needs. The caller must close it.
func (e *Engine) NewEnv(ctx context.Context) (exec.Env, error) {
	if e.settings.Threads < 0 || e.settings.MemoryLimit < 0 {
		return exec.Env{}, diag.Errorf(diag.UsageError, "the number of threads and the memory limit cannot be negative")
	}
	if err := cmp.Or(e.settings.Fault, diag.CheckContext(ctx)); err != nil {
		return exec.Env{}, err
	}
	device, err := openDevice(e.settings)
	if err != nil {
		return exec.Env{}, err
	}
	settings := e.settings
	settings.Now = cmp.Or(settings.Now, time.Now().UnixMicro())
	return exec.Env{
		Pool: memory.NewPool(e.budget), Store: e.store, Settings: settings, Device: device, Spilled: new(atomic.Int64),
	}, nil
}

// with plans a job's query for a goal, after prepare if that is not nil, calls work, and releases everything that either took.
func (e *Engine) with(ctx context.Context, job spec.Job, goal optimize.Goal, prepare func(*Execution), work func(*Execution, *physical.Step) error) (err error) {
	defer diag.Recover(&err)
	env, err := e.NewEnv(ctx)
	if err != nil {
		return err
	}
	defer env.Close()
	if s := &env.Settings; s.Scale > 1 && len(spec.All[spec.Head](job.Query)) > 0 {
		// With the CPU's batches, a head reads no further than it would there, and meets no bad cell that it would not.
		s.BatchRows, s.MorselBytes = s.BatchRows/s.Scale, s.MorselBytes/s.Scale
	}
	x := NewExecution(env, job.Report != nil)
	defer x.Close()
	if prepare != nil {
		prepare(x)
	}
	if goal == optimize.Rows && env.Settings.Unordered {
		goal = optimize.UnorderedRows
	}
	root, err := x.Plan(ctx, job.Query, goal)
	if err == nil {
		err = x.Inputs.CheckSharedTypes()
	}
	if err == nil {
		err = work(x, root)
	}
	if err == nil {
		x.AssertIdle()
	}
	return err
}

// Schema returns a query's columns. It reads no rows but those that a pivot or a transpose makes columns of.
func (e *Engine) Schema(ctx context.Context, query spec.Query) (schema column.Schema, err error) {
	err = e.with(ctx, spec.Job{Query: query}, optimize.Rows, nil, func(_ *Execution, root *physical.Step) error {
		schema = root.Schema()
		return nil
	})
	return schema, err
}

// Explain returns the plan of a job without running it. With no output, that is the plan of a count.
func (e *Engine) Explain(ctx context.Context, job spec.Job) (text string, err error) {
	err = e.with(ctx, job, GoalOf(job), func(x *Execution) { x.Binder.Unread = job.Query }, func(x *Execution, root *physical.Step) (err error) {
		if text, err = x.Outputs.ExplainFolder(job.Output, x.Rows(root, true)); err == nil {
			text += x.Planner.Explain(root)
		}
		return err
	})
	return text, err
}

// Feed runs a query into a sink, which open chooses, with the columns that it wants, once those are known.
// It commits any side outputs only if accept, which is called when the sink has all the rows, agrees.
func (e *Engine) Feed(
	ctx context.Context, query spec.Query, open func(exec.Env, column.Schema) ([]int, exec.Sink, error), accept func() error,
) (report spec.Report, err error) {
	err = e.with(ctx, spec.Job{Query: query}, optimize.Rows, nil, func(x *Execution, root *physical.Step) error {
		columns, sink, err := open(x.Env, root.Schema())
		if err == nil {
			err = x.Execute(ctx, root, columns, Once(sink))
		}
		if err == nil {
			err = accept()
		}
		if err != nil {
			return err
		}
		report = x.Report(root)
		return x.Commit(ctx)
	})
	return report, err
}

// Collect returns all a query's rows, on Go's heap.
func (e *Engine) Collect(ctx context.Context, query spec.Query) (rows *spec.Values, report spec.Report, err error) {
	if l := e.lookupOf(query); l != nil {
		return l.collect(ctx)
	}
	err = e.with(ctx, spec.Job{Query: query}, optimize.Rows, nil, func(x *Execution, root *physical.Step) (err error) {
		schema := root.Schema()
		sink := exec.NewCollect(x.Env, schema, root.ExpectedRows())
		if err := x.Execute(ctx, root, schema.Positions(), Once(sink)); err != nil {
			return err
		}
		report, rows = x.Report(root), collected(schema, sink)
		return x.Commit(ctx)
	})
	return rows, report, err
}

func collected(schema column.Schema, sink *exec.Collect) *spec.Values {
	rows := &spec.Values{Schema: slices.Clone(schema), Rows: sink.Batch()}
	for i, v := range rows.Rows.Columns {
		rows.Schema[i].Type.Spelling = schema[i].Type.Spelling.Kept(v)
	}
	return rows
}

// ReadFile returns all of a small file, from any place.
func (e *Engine) ReadFile(ctx context.Context, path string) ([]byte, error) {
	const limit = 256 << 20
	env, err := e.NewEnv(ctx)
	if err != nil {
		return nil, err
	}
	defer env.Close()
	places := e.store.Places(env.Pool)
	defer places.Close()
	in, _, err := places.Find(ctx, path)
	if err != nil {
		return nil, err
	}
	if in == nil {
		return nil, diag.Errorf(diag.UsageError, "one file is wanted, and not a folder or a glob").In(path)
	}
	defer in.Close()
	for size := 64 << 10; size <= limit; size *= 4 {
		if text, err := in.Peek(ctx, size); err != nil || len(text) < size {
			return text, err
		}
	}
	return nil, diag.Errorf(diag.DataError, "the file is larger than %s", memory.FormatSize(limit)).In(in.Path)
}
