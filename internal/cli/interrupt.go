package cli

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/storage"
)

// grace is how long an interrupted command has to end by itself. Most take a fraction of it; but nothing can interrupt
// the flushing of a large file, or a file system that does not answer.
const grace = 500 * time.Millisecond

// traces is what a command would leave behind if the process were to end now.
type traces struct {
	files  storage.Tidy
	status atomic.Pointer[screen.Status]
}

// endIfStuck clears the traces and ends the process, if ended has not been called within the grace after ctx ends.
func (j *job) endIfStuck(ctx context.Context) (ended func()) {
	var ending sync.Mutex // held for good by whichever comes first
	forget := context.AfterFunc(ctx, func() {
		time.Sleep(grace)
		if !ending.TryLock() {
			return
		}
		if !j.traces.files.Abandon() {
			ending.Unlock()
			return
		}
		j.traces.status.Load().Cease()
		os.Exit(j.interrupted())
	})
	return func() {
		forget()
		ending.Lock()
	}
}

func (t terminal) interrupted() int {
	t.say("interrupted")
	return exitInterrupted
}
