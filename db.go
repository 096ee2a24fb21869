package tenon

import (
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Config holds run settings.
type Config struct {
	// Threads is how many threads one query works on. The default is GOMAXPROCS.
	Threads int
	// MemoryLimit is the bytes that the DB's running queries may hold between them. The default is four fifths of the
	// machine's or the cgroup's memory. Tables that have been handed to the caller do not count.
	MemoryLimit int64
	// TmpDir is where temporary files go. The default is the system's.
	TmpDir string
	// Device is where joins, sorts and groups run. The default is [CPU].
	Device Device
	// Unordered lets a join or a group that only filters and selections follow give its rows in any order, where that is
	// faster. The rows are the same.
	Unordered bool
	// Progress, if not nil, is called a few times a second while a query runs, and never once it has returned. Each run
	// calls it from a goroutine of its own, and waits for a call that is under way before it returns.
	Progress func(Progress)
	// Functions are Go functions that the DB's expressions and statements can call, by these names in any case. Arguments convert
	// as in [Values], and the result, which an error may follow, as in [Column]. Where an argument is null and its type cannot be,
	// the result is null without a call.
	//
	// A function must be safe for concurrent use, and give the same for the same arguments: it may be called for a row twice, or not at all.
	// Its error or panic ends the run. So does a name that Tenon has, or a signature that no column fits.
	Functions map[string]any
}

// Device is a kind of processor. Every one gives the same rows in the same order.
type Device string

// The devices.
const (
	CPU Device = "cpu"
	// GPU is the first NVIDIA card, and the CPU for whatever that cannot do. It needs Linux, the NVIDIA driver, and a
	// program built with -tags cuda: without one of those, every run fails with a [UsageError] that says which.
	GPU Device = "gpu"
)

// DB is run settings and a memory budget. It holds no data, needs no closing, and is safe for concurrent use.
// The zero value has the default settings.
type DB struct{ engine *engine.Engine }

// New returns a DB.
func New(config Config) *DB {
	settings := spec.Settings{
		Threads: config.Threads, MemoryLimit: config.MemoryLimit, TempDir: config.TmpDir, Device: spec.Device(config.Device), Unordered: config.Unordered,
		Terms: goTerms,
	}
	settings.Functions, settings.Fault = functionsOf(config.Functions)
	if config.Progress != nil {
		settings.Progress = func(p spec.Progress) { config.Progress(progressOf(p)) }
	}
	return &DB{engine.New(settings, storage.OS{})}
}

func (db *DB) start(query spec.Query) Query {
	if db == nil {
		return Query{spec: query}
	}
	return Query{db.engine, query}
}

func (db *DB) runner() *engine.Engine { return db.start(nil).runner() }
