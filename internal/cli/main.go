// Package cli turns a command line into a job, runs it, and tells the user how it went.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/verb"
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
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	return run(ctx, os.Args[1:], terminal{os.Stdin, os.Stdout, os.Stderr})
}

func run(ctx context.Context, args []string, t terminal) int {
	command, err := newJob(t).execute(ctx, args)
	failure, isTenons := errors.AsType[*spec.Error](err)
	switch {
	case err == nil || isClosedPipe(err):
		return exitDone
	case ctx.Err() != nil:
		t.say("interrupted")
		return exitInterrupted
	case !isTenons: // the flag parser's
		t.say("%s (see %s --help)", strings.Join(strings.Fields(err.Error()), " "), command.CommandPath())
		return exitUsage
	}
	if ofPipeline, ok := errors.AsType[pipelineFailure](err); ok {
		t.say("%v", ofPipeline)
		return ofPipeline.status()
	}
	if t.say("%v", failure); failure.Kind == spec.UsageError {
		return exitUsage
	}
	return exitFailed
}

func isClosedPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }

// say writes a line to standard error, whose own failure there is nowhere to report.
func (t terminal) say(format string, args ...any) {
	_, _ = fmt.Fprintf(t.err, "tenon: "+format+"\n", args...)
}

func (j *job) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "tenon",
		Short: "Join, reshape and convert tables in files",
		Long: "Tenon joins, reshapes and converts tables in CSV, Parquet, Arrow, JSON, Avro, ORC and Excel files.\n" +
			"Cells that are only carried along never change,\n" +
			"rows keep their order, and an output file appears whole or not at all.\n" +
			"Verbs chain with \"then\": the rows so far are the next verb's first input.",
		Example: "  tenon join orders.csv customers.parquet --on customer_id --how left -o out.csv\n" +
			"  tenon filter orders.csv --where 'total > 10' then sort --by total:desc then head",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(j.out)
	root.SetErr(j.err)
	for _, v := range verb.All() {
		root.AddCommand(j.verbCommand(v))
	}
	root.AddCommand(j.checkCommand())
	root.AddCommand(j.runCommand())
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
