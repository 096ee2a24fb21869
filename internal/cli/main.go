// Package cli turns a command line into a job, runs it, and tells the user how it went.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/tenon/tenon/internal/screen"
	"github.com/tenon/tenon/internal/spec"
)

// The exit statuses.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// terminal is where a command reads and writes.
type terminal struct {
	in       io.Reader
	out, err io.Writer
}

// Main runs the process's command line and returns its exit status.
func Main() int {
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is then an error from Write, and the run can clean up
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A second signal ends the process at once, but not before a hasty double press has had time to clean up.
	context.AfterFunc(ctx, func() { time.AfterFunc(2*grace, stop) })
	return run(ctx, os.Args[1:], terminal{os.Stdin, os.Stdout, os.Stderr})
}

func run(ctx context.Context, args []string, t terminal) int {
	j := newJob(t)
	execute := j.execute
	if asksForCompletion(args) {
		execute = j.complete
	}
	command, err := execute(ctx, args)
	failure, isTenons := errors.AsType[*spec.Error](err)
	switch {
	case err == nil || isClosedPipe(err):
		return exitDone
	case ctx.Err() != nil:
		return t.interrupted()
	case !isTenons: // the flag parser's
		t.say("%s (see %s --help)", strings.Join(strings.Fields(err.Error()), " "), command.CommandPath())
		return exitUsage
	}
	suggest(failure, j.commands)
	if t.say("%v", failure); failure.Kind == spec.UsageError {
		return exitUsage
	}
	return exitFailed
}

func (t terminal) interrupted() int {
	t.say("interrupted")
	return exitInterrupted
}

func isClosedPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }

// say writes a line to standard error, whose own failure there is nowhere to report. The line may quote data,
// so its control characters are spelt out.
func (t terminal) say(format string, args ...any) {
	_, _ = fmt.Fprintln(t.err, "tenon:", screen.Visible(fmt.Sprintf(format, args...)))
}
