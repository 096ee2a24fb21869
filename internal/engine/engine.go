// Package engine runs jobs and reports on them.
package engine

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/invariants"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/plan"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

const (
	// morselBytes of text stay in a core's cache from the read to the write.
	morselBytes = 256 << 10
	// rowGroupRows is enough for dictionaries to pay, and few enough for a reader to skip by.
	rowGroupRows = 128 << 10
)

// Engine is settings and a memory budget, which its concurrent jobs share.
type Engine struct {
	settings spec.Settings
	budget   *memory.Budget
	store    *storage.Store
}

// New returns an engine over a file system.
func New(settings spec.Settings, fs storage.FS) *Engine {
	settings.Threads = cmp.Or(settings.Threads, runtime.GOMAXPROCS(0))
	budget := memory.NewBudget(settings.MemoryLimit)
	settings.Scale = deviceScale(settings, budget.Limit())
	settings.BatchRows = cmp.Or(settings.BatchRows, settings.Scale*column.BatchRows)
	settings.MorselBytes = cmp.Or(settings.MorselBytes, settings.Scale*morselBytes)
	settings.RowGroupRows = cmp.Or(settings.RowGroupRows, rowGroupRows)
	return &Engine{settings, budget, &storage.Store{FS: fs, TempDir: settings.TempDir, S3: settings.S3}}
}

// SpareMemory returns the bytes of the budget that no job holds.
func (e *Engine) SpareMemory() int64 { return e.budget.Limit() - e.budget.Used() }

// NewEnv returns what one piece of work needs. The caller must close it.
func (e *Engine) NewEnv(ctx context.Context) (exec.Env, error) {
	if e.settings.Threads < 0 || e.settings.MemoryLimit < 0 {
		return exec.Env{}, spec.Errorf(spec.UsageError, "the number of threads and the memory limit cannot be negative")
	}
	if err := spec.CheckContext(ctx); err != nil {
		return exec.Env{}, err
	}
	device, err := openDevice(e.settings)
	if err != nil {
		return exec.Env{}, err
	}
	return exec.Env{
		Pool: memory.NewPool(e.budget), Store: e.store, Settings: e.settings, Device: device, Spilled: new(atomic.Int64), Skipped: new(atomic.Int64),
	}, nil
}

// run is one query from binding to its end.
type run struct {
	env  exec.Env
	plan *plan.Plan
	root plan.Node
}

// with binds a job's query, after prepare if that is not nil, calls work, and releases everything that either took.
func (e *Engine) with(ctx context.Context, job spec.Job, prepare func(*plan.Plan), work func(run) error) (err error) {
	defer spec.Recover(&err)
	var r run
	if r.env, err = e.NewEnv(ctx); err != nil {
		return err
	}
	defer r.env.Close()
	r.plan = plan.New(r.env, job.Report != nil)
	defer r.plan.Close()
	defer r.plan.Watch()()
	if prepare != nil {
		prepare(r.plan)
	}
	if r.root, err = r.plan.Bind(ctx, job.Query); err != nil {
		return err
	}
	if err = work(r); err == nil && invariants.Enabled {
		r.plan.Release()
		r.env.Pool.AssertIdle()
	}
	return err
}

// Schema returns a query's columns. It reads no rows but those that a pivot or a transpose makes columns of.
func (e *Engine) Schema(ctx context.Context, query spec.Query) (schema column.Schema, err error) {
	err = e.with(ctx, spec.Job{Query: query}, nil, func(r run) error {
		schema = r.root.Schema()
		return nil
	})
	return schema, err
}

// Explain returns a query's plan without running it.
func (e *Engine) Explain(ctx context.Context, query spec.Query) (string, error) {
	return e.ExplainInto(ctx, query, nil)
}

// ExplainInto is Explain for a query whose rows would go to an output, which may be nil.
func (e *Engine) ExplainInto(ctx context.Context, query spec.Query, output *spec.Output) (text string, err error) {
	err = e.with(ctx, spec.Job{Query: query}, func(p *plan.Plan) { p.OnlyShow(query) }, func(r run) (err error) {
		if text, err = r.plan.Outputs.ExplainFolder(output, r.plan.Rows(r.root)); err == nil {
			text += plan.Explain(r.root)
		}
		return err
	})
	return text, err
}

// Deliver passes a query's rows to receive, in order and one batch at a time, on any goroutine. The batches are the
// receiver's to keep.
func (e *Engine) Deliver(
	ctx context.Context, query spec.Query, receive func(column.Schema, *column.Batch) error,
) (schema column.Schema, report spec.Report, err error) {
	err = e.with(ctx, spec.Job{Query: query}, nil, func(r run) (err error) {
		schema = r.root.Schema()
		sink := exec.NewDeliver(r.env, func(batch *column.Batch) error { return receive(schema, batch) })
		report, err = r.execute(ctx, schema.Positions(), plan.Once(sink))
		if err != nil {
			return err
		}
		return r.commit(ctx)
	})
	return schema, report, err
}

// Collect returns all a query's rows, on Go's heap.
func (e *Engine) Collect(ctx context.Context, query spec.Query) (rows *spec.Values, report spec.Report, err error) {
	err = e.with(ctx, spec.Job{Query: query}, nil, func(r run) (err error) {
		schema := r.root.Schema()
		sink := exec.NewCollect(r.env, schema, plan.ExpectedRows(r.root))
		if report, err = r.execute(ctx, schema.Positions(), plan.Once(sink)); err != nil {
			return err
		}
		rows = &spec.Values{Schema: slices.Clone(schema), Rows: sink.Batch()}
		for i, v := range rows.Rows.Columns {
			rows.Schema[i].Type.Spelling = schema[i].Type.Spelling.Kept(v)
		}
		return r.commit(ctx)
	})
	return rows, report, err
}

// execute sends the rows to sink, which is asked for on each pass and may be nil.
func (r run) execute(ctx context.Context, columns []int, sink func() exec.Sink) (spec.Report, error) {
	if err := r.plan.Execute(ctx, r.root, columns, sink); err != nil {
		return spec.Report{}, err
	}
	return r.plan.Report(), nil
}

func (r run) commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if device := r.env.Device; device != nil {
		if invariants.Enabled && device.Used() != 0 {
			panic("the run still holds memory on the GPU")
		}
		if err := device.Close(); err != nil {
			return err
		}
	}
	r.plan.Inputs.CloseInputs()
	return r.plan.Outputs.Commit(ctx)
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
		return nil, spec.Errorf(spec.UsageError, "one file is wanted, and not a folder or a glob").In(path)
	}
	defer in.Close()
	for size := 64 << 10; size <= limit; size *= 4 {
		if text, err := in.Peek(ctx, size); err != nil || len(text) < size {
			return text, err
		}
	}
	return nil, spec.Errorf(spec.DataError, "the file is larger than %s", memory.FormatSize(limit)).In(in.Path)
}
