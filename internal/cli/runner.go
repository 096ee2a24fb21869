package cli

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/screen"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// grace is how long an interrupted run has to end by itself. Most take a tenth of it; but nothing can interrupt the opening
// of a pipe that has no other end, or the sort of one huge key's rows.
const grace = 500 * time.Millisecond

// runner is an engine with what only the owner of a process may add: progress on the terminal, a bound on Go's heap,
// and a prompt end when it is interrupted.
type runner struct {
	*engine.Engine
	status *screen.Status
	// stop must be called when the work ends, and before anything else is printed. It may be called again.
	stop func()
}

// newRunner follows the running flags. The output may be nil.
func (j *job) newRunner(ctx context.Context, output *spec.Output) (*runner, error) {
	settings, err := j.running.Settings()
	if err != nil {
		return nil, err
	}
	r, files, stopped := new(runner), new(storage.Tidy), make(chan struct{})
	if typing := j.readsStdin && screen.Of(j.in).Terminal; !j.running.Quiet && !typing {
		r.status = screen.NewStatus(j.err)
	}
	if r.status != nil {
		settings.Progress = r.status.Show
	}
	r.Engine = engine.New(settings, files)
	go limitHeap(r.SpareMemory, stopped)
	var ending sync.Mutex // held for good by an exit
	forget := context.AfterFunc(ctx, func() {
		select {
		case <-stopped:
		case <-time.After(grace):
			ending.Lock()
			defer ending.Unlock()
			// Only the run can take back what it has sent to a bucket.
			if (output == nil || !isFar(output.Path)) && files.Abandon() {
				r.status.Cease()
				os.Exit(j.interrupted())
			}
		}
	})
	r.stop = sync.OnceFunc(func() {
		ending.Lock()
		defer ending.Unlock()
		forget()
		close(stopped)
		r.status.Cease()
	})
	return r, nil
}
