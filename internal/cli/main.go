// Package cli turns a command line into a job, runs it, and tells the user how it went.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/storage"
)

// The exit statuses.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitDiffers     = 3
	exitInterrupted = 130
)

// terminal is where a command reads and writes.
type terminal struct {
	in       io.Reader
	out, err io.Writer
}

// Main runs the process's command line and returns its exit status.
func Main() int {
	ctx, signalled := listen()
	j := newJob(terminal{os.Stdin, os.Stdout, os.Stderr})
	j.traces.files.MayCommit = signalled
	return j.main(ctx, os.Args[1:])
}

func (j *job) main(ctx context.Context, args []string) int {
	ended := j.endIfStuck(ctx)
	execute := j.execute
	if asksForCompletion(args) {
		execute = j.complete
	}
	command, err := execute(ctx, args)
	ended()
	failure, isTenons := errors.AsType[*diag.Error](err)
	switch {
	case j.differs && (err == nil || isClosedPipe(err)):
		return exitDiffers
	case err == nil || isClosedPipe(err):
		return exitDone
	case ctx.Err() != nil:
		return j.interrupted()
	case !isTenons: // the flag parser's
		j.say("%s (see %s --help)", strings.Join(strings.Fields(err.Error()), " "), command.CommandPath())
		return exitUsage
	}
	if ofPipeline, ok := errors.AsType[pipelineFailure](err); ok {
		j.complain(ofPipeline, failure)
		return ofPipeline.status()
	}
	suggest(failure, j.commands)
	if j.complain(failure, failure); failure.Kind == diag.UsageError {
		return exitUsage
	}
	return exitFailed
}

// complain says a message, and then points at the part of a statement that its cause blames.
func (t terminal) complain(message error, cause *diag.Error) {
	t.say("%v", message)
	if lines := cause.Pointer.Lines(storage.Redact); lines != "" {
		_, _ = fmt.Fprintln(t.err, lines[1:])
	}
}

func isClosedPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }

// say writes a line to standard error, whose own failure there is nowhere to report. The line may quote data
// or arguments, so its control characters are spelt out, and its URLs lose their secrets.
func (t terminal) say(format string, args ...any) {
	_, _ = fmt.Fprintln(t.err, "tenon:", diag.Visible(storage.Redact(fmt.Sprintf(format, args...))))
}
