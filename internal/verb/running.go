package verb

import (
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

// Running is the flags that bound a run, and say what to tell of it.
type Running struct {
	Flags                   *pflag.FlagSet
	base                    spec.Settings
	memoryLimit, Report     string
	Quiet, Explain, Analyze bool
}

// NewRunning defines the flags.
func NewRunning() *Running {
	flags := newFlags()
	f := &Running{Flags: flags}
	flags.StringVar(&f.memoryLimit, "memory-limit", "", "use at most `SIZE`, such as 256MB (default: 80% of memory)")
	flags.StringVar(&f.base.TempDir, "tmp-dir", "", "keep temporary files in `FOLDER`")
	flags.IntVar(&f.base.Threads, "threads", 0, "work on `N` threads (default: one for each processor)")
	flags.StringVar((*string)(&f.base.Device), "device", "", "run joins, sorts and groups on `DEVICE`: cpu (the default) or gpu")
	flags.StringVar(&f.Report, "report", "", "write the counts and notes to `FILE` as JSON")
	flags.BoolVar(&f.Explain, "explain", false, "print the plan, with each algorithm's bid, and do not run it")
	flags.BoolVar(&f.Analyze, "analyze", false, "run, and print the plan with each step's rows, time and spill; rows go only to -o")
	flags.BoolVarP(&f.Quiet, "quiet", "q", false, "show no progress, notes or summary")
	return f
}

// Settings returns the bounds that the flags give.
func (f *Running) Settings() (settings spec.Settings, err error) {
	if settings = f.base; f.memoryLimit != "" {
		if settings.MemoryLimit, err = memory.ParseSize(f.memoryLimit); err != nil {
			return settings, spec.Errorf(spec.UsageError, "--memory-limit: %v", err)
		}
	}
	return settings, settings.Device.Check()
}
