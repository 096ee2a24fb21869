package cli

import (
	"context"
	"os"
	"sync"

	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
)

func (j *job) settings() (spec.Settings, error) {
	settings, err := j.running.Settings()
	settings.S3, settings.Progress = j.s3, j.metrics
	return settings, err
}

// engine returns one that follows the running flags, for work that takes no time.
func (j *job) engine() (*engine.Engine, error) {
	settings, err := j.settings()
	return engine.New(settings, &j.traces.files), err
}

func (j *job) readFile(ctx context.Context, path string) ([]byte, error) {
	e, err := j.engine()
	if err != nil {
		return nil, err
	}
	return e.ReadFile(ctx, path)
}

// runner is an engine with what only the owner of a process may add: progress on the terminal, and a bound on Go's heap.
type runner struct {
	*engine.Engine
	settings spec.Settings
	status   *screen.Status
	// stop must be called when the work ends, and before anything else is printed. It may be called again.
	stop func()
}

func (j *job) newRunner() (*runner, error) {
	settings, err := j.settings()
	if err != nil {
		return nil, err
	}
	if folder := settings.TempDir; folder != "" && j.running.Spark.Master == "" { // now, and not on the night that the rows first spill
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return nil, diag.Errorf(diag.UsageError, "--tmp-dir names %q, which is no folder", folder)
		}
	}
	r, stopped := new(runner), make(chan struct{})
	if typing := j.chain.ReadsStdin() && screen.Of(j.in).Terminal; !j.running.Quiet && !typing && j.metrics == nil {
		r.status = screen.NewStatus(j.err)
	}
	if j.traces.status.Store(r.status); r.status != nil {
		settings.Progress = r.status.Show
	}
	r.Engine, r.settings = engine.New(settings, &j.traces.files), settings
	go limitHeap(r.SpareMemory, stopped)
	r.stop = sync.OnceFunc(func() {
		close(stopped)
		r.status.Cease()
	})
	return r, nil
}
