package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// listen returns a context that the signals to stop will end, and a function that returns its error if one has been sent,
// even a moment ago. Ctrl-C ends a whole pipeline, so the early end of an input can be noticed before the signal is.
func listen() (ctx context.Context, signalled func() error) {
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is then an error from Write, and the run can clean up
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	heard := make(chan os.Signal, 1)
	signal.Notify(heard, signals...)
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() {
		// A second signal ends the process at once, but a hasty double press must not cut the cleaning short.
		time.Sleep(2 * grace)
		signal.Stop(heard)
		stop()
	})
	return ctx, func() error {
		if flushSignals(); len(heard) > 0 {
			<-ctx.Done()
		}
		return ctx.Err()
	}
}
