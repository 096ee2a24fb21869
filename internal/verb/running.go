package verb

import (
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

// Running is the flags that bound a run, and say what to tell of it.
type Running struct {
	Flags                   *pflag.FlagSet
	base                    spec.Settings
	memoryLimit, Report     string
	Quiet, Explain, Analyze bool
	Spark                   spec.Spark
}

// NewRunning defines the flags.
func NewRunning() *Running {
	flags := newFlags()
	f := &Running{Flags: flags}
	flags.StringVar(&f.memoryLimit, "memory-limit", "", "use at most `SIZE`, such as 256MB (default: 80% of memory)")
	flags.StringVar(&f.base.TempDir, "tmp-dir", "", "keep temporary files in `FOLDER`")
	flags.IntVar(&f.base.Threads, "threads", 0, "work on `N` threads (default: one for each processor)")
	flags.StringVar((*string)(&f.base.Device), "device", "", "run joins, sorts and groups on `DEVICE`: cpu (the default), or gpu in a build with -tags cuda")
	flags.BoolVar(&f.base.Unordered, "unordered", false, "let a final join or group give its rows in any order, where that is faster")
	flags.StringVar(&f.Spark.Master, "spark", "", "run on the Spark cluster of `MASTER`; -o then names a folder, and --memory-limit and --threads are for each task")
	flags.StringArrayVar(&f.Spark.Options, "spark-option", nil, "give spark-submit an option or a property, as `NAME=VALUE`; repeat it for more")
	flags.StringVar(&f.Spark.Binary, "spark-binary", "", "ship the tenon in `FILE`, for executors of another system (default: this one)")
	flags.StringVar(&f.Report, "report", "", "write the counts and notes to `FILE` as JSON")
	flags.BoolVar(&f.Explain, "explain", false, "print the plan, with its estimates and each algorithm's cost, and do not run it")
	flags.BoolVar(&f.Analyze, "analyze", false, "run, and print the plan with each step's rows, time and spill; rows go only to -o")
	flags.BoolVarP(&f.Quiet, "quiet", "q", false, "show no progress, notes or summary")
	Offer(flags, "device", string(spec.CPU), string(spec.GPU))
	return f
}

// Settings returns the bounds that the flags give.
func (f *Running) Settings() (settings spec.Settings, err error) {
	if f.Spark.Master == "" && (f.Flags.Changed("spark") || f.Spark.Options != nil || f.Spark.Binary != "") {
		return settings, diag.Errorf(diag.UsageError, "no cluster is named").Hintf("pass --spark MASTER, such as spark://HOST:7077 or yarn")
	}
	if f.Spark.Master != "" && f.base.Device == spec.GPU {
		return settings, diag.Errorf(diag.UsageError, "tasks on Spark run on the CPU").Hintf("leave out --device gpu")
	}
	if settings = f.base; f.memoryLimit != "" {
		if settings.MemoryLimit, err = memory.ParseSize(f.memoryLimit); err != nil {
			return settings, diag.Errorf(diag.UsageError, "--memory-limit: %v", err)
		}
	}
	return settings, settings.Device.Check()
}
