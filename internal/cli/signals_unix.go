//go:build unix

package cli

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// lostAfter is when a signal is taken never to arrive. Giving up on one that is only slow could commit a result cut short.
const lostAfter = 10 * time.Second

// flushSignals waits for the signals that are on their way. They arrive in order of number, so it sends a harmless one
// that comes after them.
func flushSignals() {
	arrived := make(chan os.Signal, 1)
	signal.Notify(arrived, syscall.SIGWINCH)
	defer signal.Stop(arrived)
	if syscall.Kill(os.Getpid(), syscall.SIGWINCH) == nil {
		select {
		case <-arrived:
		case <-time.After(lostAfter):
		}
	}
}
